//! What a review says of Comet, and when it suggests the profiles for SQL.

use serde_json::{Value, json};
use snapbox::{assert_data_eq, str};

use super::logs::{MIB, Story, Task, described, operator, review, scan, task};
use crate::support::Sandbox;

const ROWS: &str = "number of output rows";
pub const COMET: &str = "plugins=org.apache.spark.CometPlugin memory.offHeap.enabled=true";
pub const COMETS_ERROR: &str = "org.apache.comet.CometNativeException: Resources exhausted: Additional allocation \
    failed for HashJoinInput[0] with top memory consumers (across reservations) as:";

/// One stage for each list of accumulators, which takes so many seconds.
fn running(settings: &str, plan: &Value, stages: &[(u64, &[u64])]) -> Story {
    Story::new(settings).executors(1, 2).query("save at job.py:7", plan, &[], |story| {
        stages.iter().fold(story, |story, &(seconds, counted)| {
            let updates = counted.iter().map(|&id| (id, 1000)).collect();
            story.stage(&[(2, Task { updates, ..task(seconds) })])
        })
    })
}

fn over(name: &str, id: u64, input: Value) -> Value {
    operator(name, "", &[(ROWS, id)], &[input])
}

/// Comet scans and shuffles for 30 seconds, and Spark's window then takes 10.
pub fn with_a_window() -> String {
    let mut scan = scan("parquet", "/orders", 10);
    scan["nodeName"] = "CometNativeScan parquet ".into();
    let sorted = over("CometSort", 2, over("CometExchange", 1, scan));
    let plan = over("Project", 4, over("Window", 3, operator("CometColumnarToRow", "", &[], &[sorted])));
    running(COMET, &plan, &[(30, &[10, 1]), (10, &[2, 3, 4])]).log()
}

fn suggested(log: String) -> Value {
    review(log)["faster"]["profiles"].clone()
}

#[test]
fn it_names_the_operator_at_which_spark_took_over() {
    let screen = Sandbox::empty().file("log", with_a_window()).run("review log").succeeds().stdout;
    assert_data_eq!(
        &screen[screen.find("\nComet").unwrap()..],
        str![[r#"

Comet     3 of 5 operators ran natively; 75% of the task time was in stages that
          are native after the scan
  Spark   ran Window in query 0: the log has no reason;
          spark.comet.explain.fallback.enabled=true prints it
Faster    try --profile fast-sql: SQL's joins, aggregates and sorts had 75% of
          the time

No findings.

"#]]
    );
    assert_eq!(review(running("", &scan("parquet", "/orders", 10), &[(30, &[10])]).log())["comet"], Value::Null);
}

#[test]
fn a_scan_that_spark_runs_for_comet_hides_no_later_fallback() {
    let converted = operator("CometSparkColumnarToColumnar", "", &[], &[scan("parquet", "/orders", 10)]);
    let plan = over("Project", 3, over("Window", 2, over("CometExchange", 1, converted)));
    let settings = format!("{COMET} comet.convert.parquet.enabled=true");
    let comet = review(running(&settings, &plan, &[(30, &[10, 1]), (10, &[2, 3])]).log())["comet"].clone();
    let fallbacks = Vec::from_iter(comet["fallbacks"].as_array().unwrap().iter().map(|it| &it["operator"]));
    assert_eq!(fallbacks, ["Scan parquet", "Window"]);
    assert_eq!([&comet["native_operators"], &comet["operators"]], [1, 4]);
    assert_eq!(comet["native_fraction"], 0.75);
}

#[test]
fn the_profiles_are_suggested_for_sql_on_parquet() {
    let summing = |settings, format| {
        running(settings, &over("HashAggregate", 1, scan(format, "/a", 10)), &[(60, &[1, 10])]).log()
    };
    assert_eq!(suggested(summing("", "parquet")), json!(["fast-sql", "with-comet"]));
    assert_eq!(suggested(summing("", "orc")), json!(["fast-sql"]));
    assert_eq!(suggested(summing("", "parquet").replace("3.5.1", "4.3.0")), json!(["fast-sql"]));
    assert_eq!(suggested(summing(COMET, "parquet")), json!(["fast-sql"]));
    let fast = "sql.optimizer.runtime.bloomFilter.applicationSideScanSizeThreshold=64m";
    assert_eq!(suggested(summing(fast, "parquet")), json!(["with-comet"]));
    assert_eq!(suggested(summing("", "json")), Value::Null);
    let short = running("", &over("HashAggregate", 1, scan("orc", "/a", 10)), &[(8, &[1, 10])]);
    assert_eq!(suggested(short.wait(9).stage(&[(1, task(1))]).log()), json!(["fast-sql"]));
}

#[test]
fn they_are_not_suggested_where_the_time_went_elsewhere() {
    let parquet = || scan("parquet", "/a", 10);
    let sum = over("HashAggregate", 1, parquet());
    for story in [
        running("", &over("HashAggregate", 1, over("ArrowEvalPython", 2, parquet())), &[(60, &[1, 2, 10])]),
        running("", &over("Sort", 1, operator("Scan ExistingRDD", "", &[(ROWS, 2)], &[])), &[(60, &[1, 2])]),
        running("", &sum, &[(20, &[1, 10])]).stage_of("PythonRDD", "map at job.py:9", &[(2, task(30))]),
        running("", &sum, &[(20, &[1, 10])]).wait(45).stage(&[(1, task(1))]),
        running("", &sum, &[(2, &[1, 10])]),
    ] {
        assert_eq!(suggested(story.log()), Value::Null);
    }
}

#[test]
fn more_memory_means_off_heap_memory_and_keeps_the_rest_of_the_split() {
    let sizes = "executor.memory=4g memory.offHeap.size=6g executor.memoryOverhead=1g";
    let filled = format!("sparkrig.run.filled=spark.{}", sizes.replace(' ', ",spark."));
    let split = || Story::new(&format!("{COMET} {sizes} {filled}")).executors(4, 4);
    let spilling = Task { read: 900 * MIB, spilled: 500 * MIB, memory: 1000 * MIB, ..task(10) };
    let logs = [split().throw(COMETS_ERROR), split().stage(&[(32, spilling)])].map(|story| review(story.log()));
    assert_data_eq!(
        logs.map(|review| described(&review["findings"])).concat(),
        str![[r#"
failed: the run failed in stage 0: org.apache.comet.CometNativeException: Resources exhausted: Additional allocation failed for HashJoinInput[0] with top memory consumers (across reservations) as:
  fix: memory ran out: see out-of-memory, or launch with --size-from last, which adds memory
out-of-memory: 1 task died when the off-heap memory of 6g ran out
  fix: give each task more memory: spark.executor.memory=4g and spark.executor.memoryOverhead=1g and spark.memory.offHeap.size=12g
spill: stage 0 spilled 16 GiB to disk (16 GiB in memory) in 32 of 32 tasks, in sum at job.py:7; costs about 10s
  fix: no setting decides this stage's partitions: double them in the code, or give them more memory (spark.executor.memory=4g and spark.executor.memoryOverhead=1g and spark.memory.offHeap.size=12g)

"#]]
    );
}

#[test]
fn two_runs_pair_the_scans_of_one_table_whichever_started_first() {
    let join = operator("SortMergeJoin", "", &[], &[scan("parquet", "/items", 10), scan("parquet", "/orders", 20)]);
    let machine = Sandbox::empty()
        .file("a", running("", &join, &[(5, &[20]), (60, &[10])]).log())
        .file("b", running("", &join, &[(20, &[10]), (2, &[20])]).log());
    let pairs = machine.run("review a b --format json").succeeds().json()["stages"].clone();
    let ids = [0, 1].map(|at| ["before", "after"].map(|side| pairs[at][side]["id"].clone()));
    assert_eq!(ids, [[1, 0], [0, 1]]);
}
