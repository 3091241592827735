//! A review, a comparison or a list of runs, as one screen or as JSON.

pub mod compare;
mod costliest;
pub mod history;
pub mod json;
mod layout;
mod operators;
pub mod screen;
mod snippet;
mod speed;
mod time;
