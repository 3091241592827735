//! Hosted platforms, which have no `spark-submit`. A job for one is exported in the platform's own format.

mod dataproc;
mod description;
mod emr_serverless;
mod emr_step;
mod json;
mod remarks;
mod screening;
mod spark_operator;
mod submission;

pub use description::{Platform, Workers};
pub use remarks::Warning;
pub use submission::Submission;

pub static PLATFORMS: [&Platform; 4] =
    [&spark_operator::PLATFORM, &dataproc::PLATFORM, &emr_step::PLATFORM, &emr_serverless::PLATFORM];
