//! The committed catalog against the Sparks that it was taken from.

use std::process::Command;

use crate::support::{REPOSITORY, SPARK_3, SPARK_4, Sandbox, provide};

#[test]
fn the_catalog_is_not_stale() {
    // The generator would install them too, but not one at a time with the other tests.
    for version in [SPARK_3, SPARK_4] {
        provide("spark", &[version]);
    }
    let mut generator = Command::new(format!("{REPOSITORY}/scripts/catalog/generate.py"));
    Sandbox::empty().finish(generator.args(["--check", SPARK_3, SPARK_4])).succeeds();
}
