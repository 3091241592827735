//! What a person sees.

use snapbox::{assert_data_eq, str};

use super::logs::{GIB, Story, Task, operator, orders, real, scan, task};
use crate::support::Sandbox;

#[test]
fn a_review_is_one_screen() {
    let ran = Sandbox::empty().file("log", real("zstd")).run("review log").succeeds();
    assert_eq!(ran.stderr, "");
    assert_data_eq!(
        ran.stdout,
        str![[r#"
spill  local-1798752080452, Spark 4.3.0, ran 25s
Outcome   ended: the exit status is not known, and the driver's own errors leave
          no mark in the log

Time        9.9s  40%  the driver alone                 ██████████
            9.6s  38%  full work                        █████████
            2.8s  11%  planning                         ███
            2.1s   8%  starting                         ██
           585ms   2%  stages too narrow for the cores  █

Query 0   13s in save
  wrote   600,000 rows
  5.9s    stage 0 (8 tasks): Exchange (600,000 rows), Range (600,000 rows)
  4.3s    stage 2 (2 tasks): Sort, OverwriteByExpression (600,000 rows)

Settings  spark.master=local[2], spark.driver.memory=512m,
          spark.sql.shuffle.partitions=200 (default)
Measured  10 tasks, 32 MiB shuffle, 34 MiB spill, 11% GC, 106 MiB peak heap
Faster    try --profile fast-sql: SQL's joins, aggregates and sorts had 45% of
          the time

No findings.

"#]]
    );
}

#[test]
fn the_manual_shows_the_time_and_the_costliest_queries() {
    let screen = Sandbox::empty().file("log", orders()).run("review log").succeeds().stdout;
    let (start, _) = screen.split_once("\nSettings").unwrap();
    assert_data_eq!(
        start,
        str![[r#"
orders  app-7, Spark 3.5.1, ran 4m26s
Outcome   ended: the exit status is not known, and the driver's own errors leave
          no mark in the log

Time       3m56s  89%  full work         █████████████████████
             12s   5%  starting          █
            9.0s   3%  listing files     █
            7.0s   3%  the driver alone  █
            2.0s   1%  planning

Query 0   3m32s in save at orders.py:31
  read    s3://shop/orders, parquet, 800,000,000 rows, 80 GiB in 640 files
  read    s3://shop/customers, csv, 4,000,000 rows, 1.0 GiB in 8 files
  wrote   s3://shop/daily, 800,000,000 rows, 60 GiB in 16 files
  2m00s   stage 3 (16 tasks): SortMergeJoin (800,000,000 rows),
          InsertIntoHadoopFsRelationCommand (800,000,000 rows)
  1m20s   stage 1 (64 tasks): Exchange (800,000,000 rows),
          Scan parquet (800,000,000 rows)
Query 1   30s in count, 30 times; the longest took 1.0s
  read    s3://shop/daily, parquet, 800 rows
  1.0s    stage 4 (8 tasks): Scan parquet (800 rows)

"#]]
    );
    assert!(include_str!("../../../docs/review.md").contains(start));
}

#[test]
fn json_has_the_time_and_the_queries() {
    let review = super::logs::review(orders());
    let shown = serde_json::json!({"time": review["time"], "query": review["queries"][0]});
    assert_data_eq!(
        format!("{shown:#}"),
        str![[r#"
{
  "query": {
    "description": null,
    "duration_ms": 212000,
    "file": "/srv/orders.py",
    "id": 0,
    "line": 31,
    "name": "save at orders.py:31",
    "operators": [
      {
        "metrics": {
          "number of output rows": 800000000
        },
        "name": "SortMergeJoin",
        "rows": 800000000,
        "stage": 3,
        "stage_time_ms": 120000
      },
      {
        "metrics": {
          "number of output rows": 800000000,
          "number of written files": 16,
          "written output": 64424509440
        },
        "name": "Execute InsertIntoHadoopFsRelationCommand",
        "rows": 800000000,
        "stage": 3,
        "stage_time_ms": 120000
      },
      {
        "metrics": {
          "shuffle records written": 800000000
        },
        "name": "Exchange",
        "rows": 800000000,
        "stage": 1,
        "stage_time_ms": 80000
      },
      {
        "metrics": {
          "number of files read": 640,
          "number of output rows": 800000000,
          "size of files read": 85899345920
        },
        "name": "Scan parquet",
        "rows": 800000000,
        "stage": 1,
        "stage_time_ms": 80000
      },
      {
        "metrics": {
          "shuffle records written": 4000000
        },
        "name": "Exchange",
        "rows": 4000000,
        "stage": 2,
        "stage_time_ms": 6000
      },
      {
        "metrics": {
          "number of files read": 8,
          "number of output rows": 4000000,
          "size of files read": 1073741824
        },
        "name": "Scan csv",
        "rows": 4000000,
        "stage": 2,
        "stage_time_ms": 6000
      }
    ],
    "reads": [
      {
        "bytes": 85899345920,
        "files": 640,
        "format": "parquet",
        "location": "s3://shop/orders",
        "rows": 800000000,
        "table": null
      },
      {
        "bytes": 1073741824,
        "files": 8,
        "format": "csv",
        "location": "s3://shop/customers",
        "rows": 4000000,
        "table": null
      }
    ],
    "stage_ids": [
      1,
      2,
      3
    ],
    "start_ms": 1700000024000,
    "write": {
      "bytes": 64424509440,
      "files": 16,
      "partitions": null,
      "rows": 800000000,
      "target": "s3://shop/daily"
    }
  },
  "time": {
    "driver_ms": 7000,
    "full_work_ms": 236000,
    "listing_files_ms": 9000,
    "narrow_stages_ms": 0,
    "planning_ms": 2000,
    "starting_ms": 12000,
    "unknown_ms": 0,
    "waiting_for_executors_ms": 0
  }
}
"#]]
    );
}

#[test]
fn what_a_plan_holds_is_hidden_and_escaped() {
    let query = "Scan JDBCRelation((select * from t where password = 'hunter1') q) [numPartitions=1]";
    let scans = [
        scan("csv", "s3a://ana:hunter2@shop/\x1b[2J]?sig=hunter3hunter3", 0),
        operator(query, "", &[("number of output rows", 10)], &[]),
    ];
    let filter = operator("Filter", "(aes_encrypt(a#1, hunter4))", &[("number of output rows", 20)], &scans);
    let write = operator("Execute SaveIntoDataSourceCommand", "Map(path -> abfs://ana:hunter5@x/\x07)", &[], &[filter]);
    let reading = Task { updates: vec![(0, 5), (10, 5), (20, 5)], ..task(1) };
    let story = Story::new("").executors(1, 1);
    let log = story.query("SET token=hunter6", &write, &[], |story| story.stage(&[(1, reading)])).log();
    let sandbox = Sandbox::empty().file("log", log);
    for format in ["text", "json"] {
        let ran = sandbox.run(&format!("review log --format {format}")).succeeds().never_says("hunter");
        let ran = ran.says("s3a://").says("abfs://").says("select *");
        assert!(!ran.stdout.contains(|c: char| c.is_control() && c != '\n'), "{:?}", ran.stdout);
    }
}

#[test]
fn the_snippet_is_a_new_profile_however_often_it_is_pasted() {
    let story = Story::of("app-0452", "spill", "ana", 0, "").executors(2, 4);
    let story = story.stage(&[(200, Task { read: GIB, spilled: GIB, memory: GIB, ..task(20) })]);
    let sandbox = Sandbox::empty().file("log", story.die(super::logs::FULL_CONTAINER).log());
    let suggested = sandbox.run("review log --format json").json()["suggested"].clone();
    let mut file = "[profile.spill.conf]\n\"spark.default.parallelism\" = 2\n".to_owned();
    for name in ["spill-0452", "spill-0452-2"] {
        sandbox.write("sparkrig.toml", &file);
        let screen = sandbox.run("review log").stdout;
        file += &screen[screen.find("[profile.").unwrap()..];
        sandbox.write("sparkrig.toml", &file);
        let plan = sandbox.plan(&format!("--profile spill,{name} --master yarn job.py"));
        for (key, value) in suggested.as_object().unwrap() {
            assert_eq!(&plan["properties"][key]["value"], value);
        }
    }
}

#[test]
fn secrets_are_hidden_and_control_characters_shown() {
    let settings = "hadoop.fs.azure.account.key.x=hunter2 jdbc=pg://ana:hunter3@db master=spark://\x1b[2J:1";
    let story = Story::of("app-\x07", "etl\x1b[2J hunter2", "ana", 0, settings).executors(1, 1);
    let story = story.stage_of("JDBCRDD", "OPTIONS (password 'hunter4')", &[(1, task(1))]);
    let sandbox =
        Sandbox::empty().file("log", story.stage_of("JDBCRDD", "\u{9b}2J token=hunter5", &[(1, task(1))]).log());
    for format in ["text", "json"] {
        let ran =
            sandbox.run(&format!("review log --format {format}")).succeeds().says("(redacted)").never_says("hunter");
        assert!(!ran.stdout.contains(|c: char| c.is_control() && c != '\n'), "{:?}", ran.stdout);
    }
    sandbox.run("review log").says("etl\\u{1b}[2J");
}

#[test]
fn a_pattern_that_spark_hid_from_its_own_log_hides_nothing_more() {
    let log = Story::new("redaction.regex=*********(redacted) executor.memory=4g").log();
    Sandbox::empty().file("log", log).run("review log").succeeds().says("spark.executor.memory=4g");
}
