//! What a launch runs on, as plain values.

pub mod library;
