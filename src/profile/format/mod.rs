//! The format of a `sparkrig.toml`: `file` declares its fields, and `read` turns its text into them.

pub mod deferred;
pub mod field;
pub mod file;
pub mod node;
pub mod properties;
pub mod read;
mod report;
pub mod table;
