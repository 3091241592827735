//! `sparkrig doctor`: what a launch on this machine would run on.

pub mod report;
pub mod screen;
