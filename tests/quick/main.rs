//! Tests of the built program that need no Spark.

#[path = "../support/mod.rs"]
mod support;

mod bad_input;
mod checks;
mod cluster;
mod code;
mod explaining;
mod exports;
mod generated;
mod jobs;
mod kinds;
mod launch;
mod layers;
mod manual;
mod output;
mod precedence;
mod profiles;
mod records;
mod review;
mod runtime;
mod secrets;
mod sessions;
mod shipping;
mod sizing;
mod sizing_properties;
mod speed;
mod trust;
mod watch;
mod wrappers;
