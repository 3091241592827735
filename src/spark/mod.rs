//! Spark's own rules: its command line, its keys and their values, its files, and the resources that it asks for.

pub mod build;
pub mod catalog;
pub mod conf;
pub mod java;
pub mod key;
pub mod line;
pub mod master;
pub mod options;
pub mod path;
pub mod properties;
pub mod quantity;
pub mod reference;
pub mod resources;
pub mod size;
pub mod time;
pub mod version;
