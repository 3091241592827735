//! Tests of the built program that need no Spark.

#[path = "../support/mod.rs"]
mod support;

mod cluster;
mod code;
mod review;
mod sizing;
mod sizing_properties;
