//! The command line.

pub mod review;
