//! Turns plans, shapes and reviews into text. Nothing here prints.

pub mod cluster;
pub mod diagnostic;
pub mod review;
pub mod text;
