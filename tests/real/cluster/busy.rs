//! Behind the alias alone, a job on a busy cluster gets at least what plain Spark would.

use std::collections::BTreeMap;

use serde_json::Value;

use super::harness::{Cluster, Job, Plan, QUICK_JVMS, fixture, settles_at};
use super::yarn::Yarn;
use crate::support::{REPOSITORY, SPARK_4, SPARKRIG, Sandbox};

fn page(user: &Sandbox, url: &str) -> Value {
    user.run_program("curl", &format!("-fs {url}")).succeeds().json()
}

/// A job whose session is built in a module that it imports.
fn project_job(user: &Sandbox, launcher: &str, options: &str) -> Job {
    Job::start(user, launcher, options, &format!("{REPOSITORY}/tests/apps/orders/report.py"), 1)
}

/// Each key and value in the trace that a launch printed.
fn traced(log: &str) -> BTreeMap<&str, &str> {
    let rows = log.lines().filter_map(|line| line.strip_prefix("  ")).filter(|row| row.starts_with("spark."));
    let cells = rows.map(|row| row.split("  ").map(str::trim).filter(|cell| !cell.is_empty()));
    cells.map(|mut cells| (cells.next().unwrap(), cells.next().unwrap())).collect()
}

#[test]
fn a_project_on_standalone_starts_on_the_free_cores_and_grows_with_a_true_trace() {
    let user = Sandbox::with_spark(SPARK_4).env("SPARK_USER", "analyst");
    let cluster = Cluster::up("standalone", SPARK_4, &[], "1 8 16g");
    let [master, ui] = &cluster.lines[..] else { panic!("{:?}", cluster.lines) };
    let port = ui.rsplit(':').next().unwrap();
    let user = user.site(&format!("{QUICK_JVMS}spark.master {master}\nspark.master.ui.port {port}"));
    let in_use = || {
        let state = page(&user, &format!("{ui}/json/"));
        ["coresused", "memoryused"].map(|field| state[field].as_u64().unwrap())
    };
    let other = project_job(&user, "spark-submit", "--total-executor-cores 6");
    settles_at([6, 1024], in_use);

    let job = project_job(&user, SPARKRIG, "--conf spark.sql.shuffle.partitions=400");
    settles_at([8, 1024 + 2304], in_use);
    drop(other);
    settles_at([8, 2 * 2304], in_use);

    let log = job.log();
    let received = job.read("received.json");
    let trace = traced(&log);
    let received: BTreeMap<&str, String> = serde_json::from_str(&received).unwrap();
    for (key, value) in [("spark.executor.memory", "2304m"), ("spark.sql.shuffle.partitions", "7")] {
        assert_eq!(trace.get(key), Some(&value), "{log}");
    }
    for (key, value) in &trace {
        // Spark puts its own options for the JVM before the user's.
        let has_sparks_options = key.ends_with("JavaOptions") && received[key].ends_with(value);
        assert!(received[key] == *value || has_sparks_options, "{key} is {} in the job:\n{log}", received[key]);
    }
    assert!(!received.contains_key("spark.executor.cores") && !received.contains_key("spark.cores.max"));
}

#[test]
fn a_job_on_yarn_is_sized_while_there_is_room_and_keeps_sparks_defaults_when_there_is_little() {
    Yarn::with_plain_cluster(sized_while_there_is_room);
}

fn sized_while_there_is_room(yarn: &Yarn) {
    let user = &yarn.user;
    // Containers granted, their GiB, and containers still asked for. Each application master has 1g.
    let containers = || {
        let [granted, mib, pending] = yarn.containers();
        [granted, mib / 1024, pending]
    };
    let _other = project_job(user, "spark-submit", "--num-executors 1 --executor-memory 9g");
    settles_at([2, 11, 0], containers);

    // One container of 8g is sure to fit, wherever YARN puts the application master.
    let sized = Job::hold(user, "", 1);
    settles_at([4, 11 + 9, 0], containers);
    let log = sized.log();
    let sizes = ["instances", "cores", "memory", "memoryOverhead"].map(|name| format!("spark.executor.{name}"));
    assert_eq!(sizes.map(|key| traced(&log)[key.as_str()]), ["1", "4", "6656m", "1536m"]);

    // Now none is, but Spark's own two executors of 2g still start.
    let notes = Plan::of(user, "").0["notes"].to_string();
    assert!(notes.contains("there is room for 0 now; --cluster auto would give"), "{notes}");
    let _plain = Job::hold(user, "", 2);
    settles_at([7, 11 + 9 + 5, 0], containers);
}

#[test]
fn a_local_job_runs_with_its_filled_heap_under_ulimit() {
    // The same machine wherever this runs. A quarter of it, 6g, is more than the whole limit.
    let user = Sandbox::with_spark(SPARK_4).env("SLURM_MEM_PER_NODE", "24576").env("MALLOC_ARENA_MAX", "4");
    let script = "ulimit -v 6000000 && exec \"$0\" \"$1\" 0 .";
    let user = user.site(QUICK_JVMS).file("release", "");
    let ran = user.finish(user.command("bash").args(["-c", script, SPARKRIG, &fixture("hold.py")])).succeeds();
    assert!(traced(&ran.stderr).contains_key("spark.driver.memory"), "{}", ran.stderr);
}
