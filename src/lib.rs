//! sparkrig stands where `spark-submit` stood. `docs/architecture.md` is the map of this crate.

pub mod cli;
pub mod cluster;
pub mod code;
pub mod env;
pub mod error;
pub mod eventlog;
pub mod finding;
pub mod host;
pub mod render;
pub mod review;
pub mod secret;
pub mod shape;
pub mod spark;
