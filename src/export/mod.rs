//! A launch for another program: a properties file, a job's table, or a hosted platform's document.

pub mod job;
mod notes;
pub mod platform;
pub mod properties;
pub mod toml;

pub use notes::notes;
