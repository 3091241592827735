//! Turns a shape, earlier runs and the values that someone set into the values that no one did.
//!
//! `fill` takes a `request`, and fills `partitions`, `executors`, their `count` and the `driver` in turn. The `sizer`
//! chooses one executor, by `placement`'s arithmetic. On a `shared` cluster, only what leaves the job no worse is kept.
//! Where a profile asks, `off_heap` splits the heap, and `hash_joins` and `java` tune what runs in it.

mod advice;
mod cluster;
mod count;
mod driver;
mod driver_limits;
mod executors;
mod fill;
mod filled;
mod hash_joins;
mod java;
pub mod machine;
mod off_heap;
mod partitions;
pub mod placement;
mod request;
mod shared;
mod sizer;
mod summary;

pub use advice::{Advice, Amount, Bound, Learned, NEARLY};
pub use driver_limits::DriverLimits;
pub use fill::{SIZES, fill};
pub use filled::{Filled, Sizing};
pub use java::java_options;
pub use off_heap::MIN_OFF_HEAP;
pub use partitions::PARTITION;
pub use request::{Capacity, Request, Scope};
pub use summary::Summary;
