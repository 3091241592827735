//! Turns plans, shapes and reviews into text, one file a format. Nothing here prints.

pub mod cluster;
pub mod diagnostic;
pub mod doctor;
pub mod explain;
pub mod json;
pub mod platform;
pub mod profiles;
pub mod properties;
pub mod review;
pub mod shell;
pub mod text;
pub mod trace;
