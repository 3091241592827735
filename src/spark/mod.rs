//! Spark's own rules.

pub mod catalog;
pub mod conf;
pub mod key;
pub mod master;
pub mod quantity;
pub mod size;
pub mod version;
