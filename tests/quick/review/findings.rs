//! Each finding, on both sides of its threshold.

use serde_json::{Value, json};
use snapbox::{assert_data_eq, str};

use super::logs::{MIB, Story, Task, described, real_text, review, task};

#[track_caller]
fn earns(story: Story, checks: &[&str], suggested: Value) {
    let review = review(story.log());
    let found: Vec<_> = review["findings"].as_array().unwrap().iter().map(|it| it["check"].as_str().unwrap()).collect();
    assert_eq!((found.as_slice(), &review["suggested"]), (checks, &suggested), "{}", review["findings"]);
}

fn cluster(settings: &str) -> Story {
    Story::new(&format!("executor.instances=4 executor.cores=4 executor.memory=8g {settings}")).executors(4, 4)
}

fn spilling(read_mib: u64) -> Task {
    Task { read: read_mib * MIB, spilled: 500 * MIB, memory: 1000 * MIB, ..task(10) }
}

#[test]
fn a_busy_even_run_earns_nothing() {
    earns(cluster("").stage(&[(200, Task { gc_millis: 1000, heap: 5000 * MIB, ..task(10) })]), &[], json!({}));
}

#[test]
fn spill_doubles_the_partitions_or_more() {
    let partitions = |count: &str| json!({"spark.sql.shuffle.partitions": count});
    earns(cluster("").stage(&[(200, spilling(1000))]), &["spill"], partitions("400"));
    earns(cluster("").stage(&[(200, Task { memory: 100 * MIB, ..spilling(1000) })]), &["spill"], partitions("1600"));
}

#[test]
fn spill_keeps_adaptive_execution_from_merging_the_new_partitions() {
    let both = json!({"spark.sql.shuffle.partitions": "400", "spark.default.parallelism": "400"});
    earns(cluster("").stage(&[(200, spilling(50))]), &["spill"], both);
    let plain = cluster("sql.adaptive.enabled=false").stage(&[(200, spilling(50))]);
    earns(plain, &["spill"], json!({"spark.sql.shuffle.partitions": "400"}));
}

#[test]
fn spill_turns_to_the_setting_that_reaches_the_stage() {
    let memory = json!({"spark.executor.memory": "16g"});
    let rdd = |settings| cluster(settings).stage_of("ShuffledRDD", "", &[(32, spilling(900))]);
    earns(rdd(""), &["spill"], json!({"spark.default.parallelism": "64"}));
    earns(rdd("default.parallelism=64"), &["spill"], memory.clone());
    earns(cluster("").stage(&[(32, spilling(900))]), &["spill"], memory.clone());
    earns(cluster("").stage(&[(2, spilling(900)), (198, task(10))]), &["spill"], memory.clone());
    earns(cluster("sql.shuffle.partitions=2000").stage(&[(2000, spilling(8))]), &["spill"], memory);
    let files = json!({"spark.executor.memory": "16g", "spark.sql.files.maxPartitionBytes": "64m"});
    earns(cluster("").stage_of("FileScanRDD", "", &[(32, spilling(0))]), &["spill"], files);
}

#[test]
fn spill_knows_when_the_code_set_the_partitions() {
    let log = real_text().replace(r#""spark.sql.execution.id""#, r#""spark.sql.shuffle.partitions":"6","a""#);
    let fix = "the code sets the partitions, so raise them there: \
               spark.default.parallelism=16 and spark.sql.shuffle.partitions=16";
    assert_eq!(review(log)["findings"][0]["fix"], fix);
}

#[test]
fn gc_pressure_grows_the_heap_and_then_takes_cores_away() {
    let tasks = [(32, Task { gc_millis: 1100, ..task(10) })];
    earns(cluster("").stage(&tasks), &["gc-pressure"], json!({"spark.executor.memory": "16g"}));
    earns(cluster("executor.memory=30g").stage(&tasks), &["gc-pressure"], json!({"spark.executor.cores": "2"}));
    let roomy = Task { heap: 1000 * MIB, ..tasks[0].1.clone() };
    earns(cluster("").stage(&[(64, roomy)]), &["gc-pressure"], json!({}));
    earns(cluster("").stage(&[(16, Task { gc_millis: 400, heap: 1000 * MIB, ..task(3) })]), &[], json!({}));
    let local = Story::new("master=local[4] driver.memory=2g").executors(1, 4);
    earns(local.clone().stage(&tasks), &["gc-pressure"], json!({"spark.driver.memory": "4g"}));
    earns(local.stage(&[(4, Task { gc_millis: 300, ..task(1) })]), &[], json!({}));
}

#[test]
fn idle_cores_answers_its_cause() {
    let dynamic =
        json!({"spark.dynamicAllocation.enabled": "true", "spark.dynamicAllocation.shuffleTracking.enabled": "true"});
    earns(cluster("").stage(&[(16, task(10))]).wait(60), &["idle-cores"], dynamic);
    let few = cluster("sql.shuffle.partitions=4").stage(&[(4, Task { read: 4000 * MIB, ..task(60) })]);
    earns(few, &["idle-cores"], json!({"spark.sql.shuffle.partitions": "32"}));
    let narrow = |settings| cluster(settings).stage_of("JDBCRDD", "", &[(4, task(60))]);
    earns(narrow(""), &["idle-cores"], json!({"spark.executor.instances": "2"}));
    earns(narrow("master=spark://m:7077"), &["idle-cores"], json!({"spark.cores.max": "8"}));
}

#[test]
fn a_short_run_earns_no_advice_on_idle_cores_or_skew() {
    earns(cluster("").wait(1).stage(&[(1, task(7)), (5, task(1))]), &[], json!({}));
    earns(cluster("").wait(9).stage(&[(1, task(3))]), &[], json!({}));
}

#[test]
fn skew_counts_only_where_the_run_waited_for_it() {
    earns(cluster("").stage(&[(199, task(10)), (1, task(80))]), &["skew"], json!({}));
    earns(cluster("").stage(&[(1, task(80)), (199, task(10))]), &[], json!({}));
    earns(cluster("").stage(&[(199, task(10)), (1, task(35))]), &[], json!({}));
    earns(cluster("").stage(&[(15, task(1)), (1, task(9))]).stage(&[(160, task(30))]), &[], json!({}));
    let unaided = cluster("sql.adaptive.enabled=false").stage(&[(199, task(10)), (1, task(80))]);
    earns(unaided, &["skew"], json!({"spark.sql.adaptive.enabled": "true"}));
}

#[test]
fn unused_memory_needs_peaks_and_leaves_room_for_the_tasks() {
    let peaking = |heap_mib: u64, task_mib: u64| Task { heap: heap_mib * MIB, memory: task_mib * MIB, ..task(10) };
    earns(cluster("").stage(&[(64, peaking(2560, 0))]), &["unused-memory"], json!({"spark.executor.memory": "3g"}));
    earns(cluster("").stage(&[(64, peaking(2560, 600))]), &[], json!({}));
    earns(cluster("").stage(&[(64, peaking(0, 0))]), &[], json!({}));
    earns(cluster("").stage(&[(16, peaking(2560, 0))]), &[], json!({}));
    let polled = cluster("executor.metrics.pollingInterval=1s").stage(&[(16, peaking(100, 0))]);
    earns(polled, &["unused-memory"], json!({"spark.executor.memory": "1408m"}));
}

#[test]
fn out_of_memory_is_found_in_a_run_that_did_not_fail() {
    let throwing = |class: &str| {
        let failure = Some(json!({"Reason": "ExceptionFailure", "Class Name": class, "Description": null}));
        cluster("").stage(&[(16, Task { failure, ..task(5) })])
    };
    earns(throwing("java.lang.OutOfMemoryError"), &["out-of-memory"], json!({"spark.executor.memory": "16g"}));
    earns(throwing("java.io.IOException"), &[], json!({}));
}

#[test]
fn a_runs_overhead_follows_the_rules_of_its_own_manager() {
    for (settings, doubled) in [
        ("kubernetes.memoryOverheadFactor=0.5", "1664m"),
        ("kubernetes.memoryOverheadFactor=0.5 master=k8s://https://k", "8g"),
        ("yarn.executor.memoryOverhead=2048", "4g"),
    ] {
        let killed = cluster(settings)
            .stage(&[(16, task(5))])
            .lose_executor("Container killed by YARN for exceeding memory limits");
        earns(killed, &["out-of-memory"], json!({"spark.executor.memoryOverhead": doubled}));
    }
}

#[test]
fn a_busy_cluster_is_no_reason_to_ask_for_less() {
    let asking = |settings| cluster(settings).stage(&[(16, task(5))]);
    earns(asking("executor.instances=10"), &["not-granted"], json!({}));
    earns(asking("master=spark://m:7077 cores.max=40"), &["not-granted"], json!({}));
    earns(
        cluster("executor.instances=10").stage_of("JDBCRDD", "", &[(4, task(60))]),
        &["not-granted", "idle-cores"],
        json!({}),
    );
    earns(asking("master=spark://m:7077 cores.max=18"), &[], json!({}));
    earns(asking("dynamicAllocation.enabled=true dynamicAllocation.maxExecutors=50"), &[], json!({}));
    earns(Story::new("executor.instances=2").wait(600), &["not-granted"], json!({}));
}

#[test]
fn a_task_of_two_cores_keeps_two_busy() {
    let review = review(cluster("task.cpus=2").stage(&[(8, task(60))]).log());
    assert_eq!(review["measured"]["busy_fraction"], 1.0);
}

#[test]
fn a_long_stage_with_too_few_tasks_is_found_in_a_busy_run_too() {
    let busy = || cluster("sql.shuffle.partitions=8").stage_of("FileScanRDD", "", &[(64, task(60))]);
    let narrow = busy().stage(&[(8, Task { read: 4000 * MIB, ..task(200) })]);
    earns(narrow.clone(), &["idle-cores"], json!({"spark.sql.shuffle.partitions": "32"}));
    assert_data_eq!(
        described(&review(narrow.log())["findings"]),
        str![[r#"
idle-cores: 16 cores granted, busy 77% of the time; stage 1 ran only 8 tasks for 3m20s
  fix: give every core a task: spark.sql.shuffle.partitions=32

"#]]
    );
    earns(busy().stage_of("JDBCRDD", "", &[(8, task(200))]), &["idle-cores"], json!({}));
    earns(busy().stage(&[(8, task(50))]), &[], json!({}));
}

#[test]
fn waiting_in_a_queue_is_no_lack_of_partitions() {
    let info = json!({"Stage ID": 0, "Number of Tasks": 4, "Submission Time": 1_700_000_000_000u64});
    let submitted = |story: Story| story.event("StageSubmitted", json!({"Stage Info": info})).wait(900);
    let ran = |story: Story| {
        // The story submits the stage again when its tasks start.
        let log = story.stage(&[(4, task(2))]).log();
        let mut lines: Vec<_> = log.lines().collect();
        lines.remove(lines.iter().rposition(|line| line.contains("StageSubmitted")).unwrap());
        review(lines.join("\n"))["findings"].clone()
    };
    assert_eq!(ran(submitted(Story::new("sql.shuffle.partitions=4")).executors(4, 4)), json!([]));
    assert_eq!(ran(submitted(cluster("sql.shuffle.partitions=4"))), json!([]));
}

#[test]
fn shells_and_streams_are_not_judged_as_batch_jobs() {
    let idle = |story: Story| story.executors(4, 4).stage(&[(64, Task { heap: 500 * MIB, ..task(10) })]).wait(3600);
    let named = |name, settings| idle(Story::of("app-1", name, "ana", 0, &format!("executor.memory=8g {settings}")));
    assert_eq!(review(named("etl", "").log())["findings"].as_array().unwrap().len(), 2);
    earns(named("PySparkShell", ""), &[], json!({}));
    earns(named("mine", "repl.class.uri=spark://h:1/classes"), &[], json!({}));
    earns(named("etl", "").sql("streaming.StreamingQueryListener$QueryStartedEvent", json!({})), &[], json!({}));
    let batch = json!({"Stage Info": {"Stage ID": 9}, "Properties": {"spark.streaming.internal.batchTime": "1"}});
    earns(named("etl", "").event("StageCompleted", batch), &[], json!({}));
}
