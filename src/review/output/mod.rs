//! A review, a comparison or a list of runs, as one screen or as JSON.

mod chart;
pub mod compare;
pub mod history;
pub mod json;
mod layout;
pub mod screen;
mod snippet;
