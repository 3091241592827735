//! Jobs really run out of memory on YARN, and the next launch has enough.

use std::fs;

use serde_json::json;

use super::yarn::Yarn;
use crate::support::REPOSITORY;

const PROFILES: &str = r#"
[profile.default]
sizing = { from = "last" }
conf = { "spark.eventLog.enabled" = true, "spark.eventLog.dir" = "events", "spark.task.maxFailures" = 1, "spark.executor.instances" = 1 }

[profile.emr]
append = { "spark.executor.extraJavaOptions" = "-XX:OnOutOfMemoryError='kill -9 %p'" }
"#;

#[test]
fn each_kind_of_memory_that_runs_out_is_named_and_then_grown() {
    Yarn::with_plain_cluster(each_kind_runs_out);
}

fn each_kind_runs_out(yarn: &Yarn) {
    let user = &yarn.user;
    user.run_program("javac", &format!("-d . {REPOSITORY}/tests/apps/review/Heap.java")).succeeds();
    user.run_program("jar", "cf heap.jar Heap.class").succeeds();
    user.write("sparkrig.toml", PROFILES);
    user.write("memory.py", fs::read(format!("{REPOSITORY}/tests/apps/review/memory.py")).unwrap());
    fs::create_dir(user.path("events")).unwrap();
    let fails = |line: &str, sign: &str, key: &str, grown: &str| {
        user.run(line).exits(1);
        let review = user.run("review last --format json").succeeds().json();
        assert_eq!(review["application"]["outcome"], "failed", "{review:#}");
        assert!(review["findings"][0]["message"].as_str().unwrap().contains(sign), "{review:#}");
        assert_eq!(review["findings"][1]["check"], "out-of-memory");
        assert_eq!(review["suggested"], json!({key: grown}));
    };

    // Each launch gets past the step at which the one before it failed.
    let steps = "--jars heap.jar memory.py overhead heap driver";
    fails(&format!("--no-sizing {steps}"), "exceeding physical memory", "spark.executor.memoryOverhead", "1536m");
    fails(steps, "Exit status: 143", "spark.executor.memory", "2g");
    fails(steps, "Java heap space", "spark.driver.memory", "2g");
    user.run(steps).succeeds();

    fails(
        "--profile emr --no-sizing --jars heap.jar memory.py heap",
        "Exit status: 137",
        "spark.executor.memory",
        "2g",
    );
    assert_eq!(user.plan("--profile emr memory.py heap")["properties"]["spark.executor.memory"]["value"], "2g");
}
