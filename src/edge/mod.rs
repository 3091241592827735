//! The edges read the world into plain values, and act on it.

pub mod application;
pub mod class_archive;
pub mod cluster;
pub mod eventlog;
pub mod host;
pub mod launch;
pub mod runtime;
pub mod session;
