//! The probe application, built once.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use serde_json::Value;

use crate::support::{REPOSITORY, Ran, SPARKRIG, Sandbox};

pub static JAR: LazyLock<PathBuf> = LazyLock::new(|| {
    let sources = Path::new(REPOSITORY).join("tests/apps/probe");
    let built = Path::new(env!("CARGO_TARGET_TMPDIR")).join("probe");
    let jar = built.with_extension("jar");
    let compiled = Command::new("javac")
        .arg("-d")
        .arg(&built)
        .args(["Probe.java", "ReadProperties.java", "Submit.java"])
        .current_dir(sources)
        .status();
    assert!(compiled.unwrap().success());
    assert!(
        Command::new("jar").arg("cfe").arg(&jar).args(["Probe", "."]).current_dir(built).status().unwrap().success()
    );
    jar
});

/// Real Spark, with `probe.jar` at hand. In client mode the probe needs no cluster, whatever the master.
pub fn machine(version: &str) -> Sandbox {
    let sandbox = Sandbox::with_spark(version).file("probe.jar", std::fs::read(&*JAR).unwrap());
    let hadoop = sandbox.path("conf");
    sandbox.env("HADOOP_CONF_DIR", hadoop).env("SPARKRIG_NO_SIZING", "1")
}

#[track_caller]
pub fn report(ran: &Ran) -> Value {
    let line = ran
        .stdout
        .lines()
        .find(|line| line.starts_with('{'))
        .unwrap_or_else(|| panic!("no report in:\n{}", ran.output()));
    serde_json::from_str(line).unwrap()
}

/// Launches a probe that waits, and gives it with its report.
pub fn start_waiting(machine: &Sandbox) -> (Child, Value) {
    let mut child = machine
        .command(SPARKRIG)
        .args(["probe.jar", "wait"])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let line =
        BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap).find(|line| line.starts_with('{'));
    (child, serde_json::from_str(&line.unwrap()).unwrap())
}

/// Runs a test on Spark 3.5 and on the newest 4.x.
macro_rules! on_both_sparks {
    ($($test:ident),* $(,)?) => {
        mod spark_3 {
            $(#[test] fn $test() { super::$test(crate::support::SPARK_3) })*
        }
        mod spark_4 {
            $(#[test] fn $test() { super::$test(crate::support::SPARK_4) })*
        }
    };
}
pub(crate) use on_both_sparks;
