//! Tests in which real Spark, real cluster managers and real callers are the judge. `scripts/test` runs them.

#[path = "../support/mod.rs"]
mod support;

mod catalog;
mod checks;
mod class_archive;
mod cluster;
mod code;
mod dependencies;
mod failures;
mod findings;
mod formats;
mod jobs;
mod keep_warm;
mod probe;
mod probe_jar;
mod profiles;
mod properties;
mod records;
mod review;
mod runtime;
mod secrets;
mod sessions;
mod speed;
mod tls;
