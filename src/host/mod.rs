//! This machine: its files, its Spark install, its network and its terminal.

pub mod http;
pub mod terminal;
