//! Hosted platforms, which have no `spark-submit`. A job for one is exported in the platform's own format.
//!
//! A plan reaches the code in `export` only through `Platform::write`, so nothing else here imports it.

mod description;
mod export;
mod hosted;
mod remarks;
mod screening;
mod submission;

pub use description::{Platform, Workers};
pub use export::PLATFORMS;
pub use remarks::Warning;
pub use submission::Submission;
