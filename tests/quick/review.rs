//! `sparkrig review`, on a log that real Spark wrote and on logs of imagined runs.

mod compare;
mod earlier_runs;
mod failures;
mod findings;
mod history;
mod learning;
mod learning_properties;
pub mod logs;
mod lookup;
mod reading;
mod screen;
pub mod speed;
mod time;
