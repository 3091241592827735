//! Finds the logs that a path, an id or `last` names. A `store` is a `folder` or a `history_server`.

mod filter;
mod folder;
mod history_server;
mod lookup;
mod references;
mod store;

pub use filter::{Application, Which};
pub use lookup::{Listing, LogName, Lookup, list, read};
pub use store::Store;
