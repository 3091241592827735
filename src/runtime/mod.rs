//! What a launch runs on: its class path, its Java and its Python. Nothing is run to find out.

pub mod artifact;
pub mod class_file;
pub mod class_path;
pub mod comet;
pub mod contents;
pub mod disk;
pub mod ivy;
pub mod java;
mod launch;
pub mod library;
mod machine;
pub mod providers;
pub mod python;
mod samples;
mod service;

pub use launch::{Runtime, items};
pub use machine::{Jar, Listing, Machine, Unopened};
pub use service::Service;
