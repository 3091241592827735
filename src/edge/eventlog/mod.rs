//! Finds a run's event log, and reads it into measurements.
//!
//! A `store` finds a `log`, which orders its files. `stream` takes each through `codec`, `lines` and `parse` to
//! events, and `tally` folds those into a `Run`.

mod cause;
mod codec;
mod earlier;
mod event;
mod failures;
mod filter;
mod folder;
mod history;
mod label;
mod lines;
mod log;
mod lookup;
mod parse;
mod progress;
mod references;
mod skim;
mod stages;
mod store;
mod stream;
mod tally;
mod workload;

pub use earlier::earlier_runs;
pub use filter::Application;
pub use lookup::{Lookup, NO_RUN_FIX, read, recent};
