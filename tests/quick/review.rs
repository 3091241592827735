//! `sparkrig review`, on a log that real Spark wrote and on logs of imagined runs.

mod advice;
mod findings;
mod logs;
mod lookup;
mod reading;
mod screen;
