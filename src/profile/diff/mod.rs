//! `sparkrig diff`: what a change to the profiles does to each job and profile.

pub mod compare;
pub mod output;
pub mod revisions;
mod secrets;
