//! Writes each platform's document.

mod dataproc;
mod emr_serverless;
mod emr_step;
mod json;
mod spark_operator;

use super::description::Platform;
use super::hosted;

pub static PLATFORMS: [&Platform; 4] = [
    &hosted::spark_operator(spark_operator::write),
    &hosted::dataproc(dataproc::write),
    &hosted::emr_step(emr_step::write),
    &hosted::emr_serverless(emr_serverless::write),
];
