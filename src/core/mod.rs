//! The core decides everything, and touches no file, network, clock or environment. It imports no edge.

pub mod check;
pub mod code;
pub mod common;
pub mod merge;
pub mod plan;
pub mod platform;
pub mod profile;
pub mod record;
pub mod render;
pub mod request;
pub mod review;
pub mod runtime;
pub mod secret;
pub mod settings;
pub mod shape;
pub mod sizing;
pub mod spark;
