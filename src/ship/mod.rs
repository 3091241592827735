//! Packs a Python project's own code and its dependencies, and keeps the results in the cache.

mod cache;
mod code;
mod dependencies;
mod digest;
mod inputs;
mod references;
mod shipped;
pub mod tree;
mod uv;
mod zip;

pub use cache::{Cache, Entry, Use};
pub use code::Code;
pub use dependencies::Dependencies;
pub use digest::Digest;
pub use shipped::{Shipped, ShippedDependencies};
pub use uv::{Target, find as find_uv};
