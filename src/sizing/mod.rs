//! Turns a shape and the values that someone set into the values that no one did. `docs/sizing.md` states the rules.

mod advice;
mod cluster;
mod driver_limits;
mod executor;
mod fill;
mod learned;
mod local;
pub mod machine;
pub mod placement;
mod request;
mod shared;
mod summary;

pub use advice::{Advice, Amount, Bound, Learned, NEARLY};
pub use driver_limits::DriverLimits;
pub use fill::{PARTITION, SIZES, fill};
pub use request::{Capacity, Filled, Request, Scope, Sizing};
pub use summary::Summary;
