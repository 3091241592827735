//! A review, a comparison or a list of runs, as one screen or as JSON.

mod chart;
pub mod compare;
pub mod history;
mod json;
mod screen;
mod snippet;
mod table;

pub use json::json;
pub use screen::screen;
