//! Finds a run's event log, and reads it into measurements.
//!
//! A `store` finds a `log`, which orders its files. `stream` takes each through `codec`, `lines` and `parse` to
//! events, and `tally` folds those into a `Run`.

mod cause;
mod codec;
mod event;
mod failures;
pub mod filter;
mod folder;
mod history;
mod label;
mod lines;
mod log;
pub mod lookup;
mod parse;
pub mod progress;
mod references;
mod skim;
mod stages;
pub mod store;
mod stream;
mod tally;
mod workload;

pub use filter::Application;
pub use lookup::{Lookup, NO_RUN_FIX, read, recent};
