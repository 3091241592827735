//! `fast-sql` and `with-comet` in local mode. `scripts/bench sql` times them.

use std::fs;

use serde_json::{Value, json};

use crate::support::{REPOSITORY, SPARK_3, SPARK_4, SPARK_WITH_COMET, Sandbox, provide};

/// Sizing gives a local job 2g.
fn machine(spark: &str) -> Sandbox {
    Sandbox::with_spark(spark)
        .env("SLURM_MEM_PER_NODE", "8192")
        .env("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1")
        .site("spark.master local[2]\nspark.ui.enabled false\n")
}

/// So that Comet is fetched once.
pub fn kept_ivy() -> String {
    format!("--conf spark.jars.ivy={}", provide("spark", &[SPARK_WITH_COMET]).join("../../ivy").display())
}

pub fn comet_jar() -> String {
    provide("maven", &["org.apache.datafusion", "comet-spark-spark4.1_2.13", "1.2.0"]).display().to_string()
}

/// Runs `orders.py`, and checks its rows. It gives what Comet ran of the join.
#[track_caller]
pub fn run_orders(user: &Sandbox, options: &str) -> Value {
    user.write("seen.json", "");
    let line = format!("{options} {REPOSITORY}/tests/apps/speed/orders.py {}", user.root().display());
    user.run(&line).succeeds().never_says("warning[");
    let seen: Value = serde_json::from_slice(&fs::read(user.path("seen.json")).unwrap()).unwrap();
    let rows = ["join", "first", "zero", "wide"].map(|name| seen[name]["rows"].clone());
    let sums = json!([[0, 1_498_500], [1, 1_499_500], [2, 1_500_500]]);
    assert_eq!(rows, [sums, json!([[0, 0], [1, 1], [2, 2]]), json!([[3000]]), json!([[45]])]);
    seen["join"]["native"].clone()
}

#[test]
fn comet_comes_from_maven_and_a_review_says_what_it_left_to_spark() {
    let user = machine(SPARK_WITH_COMET);
    let options = format!("--watch --profile with-comet {}", kept_ivy());
    assert_eq!(run_orders(&user, &options), json!(["Exchange", "HashAggregate"]));

    let review = user.run("review last --format json").json();
    let sizes = ["spark.driver.memory", "spark.memory.offHeap.size"].map(|key| review["properties"][key].clone());
    assert_eq!(sizes, ["1g", "1g"]);
    assert_eq!(review["changed_by_application"], json!({}));
    let comet = &review["comet"];
    let [native, all] = ["native_operators", "operators"].map(|field| comet[field].as_u64().unwrap());
    assert!(10 < native && native < all, "{comet}");
    let fallbacks = comet["fallbacks"].as_array().unwrap();
    let of_first = fallbacks.iter().find(|fallback| fallback["operator"] == "HashAggregate").unwrap();
    assert_eq!(of_first["reason"], "Unsupported aggregate expression, First is turned off");
    user.run("review last").says("operators ran natively");
}

/// Only the file's own metadata says which calendar it has, as with a file from Spark 2.
#[test]
fn comet_gets_old_dates_from_sparks_reader() {
    let start = "from pyspark.sql import SparkSession\nspark = SparkSession.builder.getOrCreate()\n";
    let write = "spark.sql(\"SELECT DATE '0001-01-01' AS day\").write.parquet('old')";
    let read = "rows = spark.read.parquet('old').where(\"day < DATE '1000-01-01'\").selectExpr('string(day)')\n\
                print(rows.collect()[0][0], 'CometFilter' in rows._jdf.queryExecution().executedPlan().toString())";
    let user =
        machine(SPARK_WITH_COMET).file("write.py", [start, write].concat()).file("read.py", [start, read].concat());
    user.run("--conf spark.sql.parquet.datetimeRebaseModeInWrite=LEGACY write.py").succeeds();
    let ran = user.run(&format!("--profile with-comet --jars {} read.py", comet_jar())).succeeds();
    assert_eq!(ran.stdout, "0001-01-01 True\n");
}

#[test]
fn a_join_is_hashed_only_where_it_fits_however_well_it_compresses() {
    let with_comet = format!("fast-sql,with-comet --jars {}", comet_jar());
    for (spark, profiles, joins) in [
        (SPARK_3, "fast-sql", ["ShuffledHashJoin", "SortMergeJoin"]),
        (SPARK_4, "fast-sql", ["ShuffledHashJoin", "SortMergeJoin"]),
        (SPARK_WITH_COMET, &with_comet, ["CometHashJoin", "CometSortMergeJoin"]),
    ] {
        let ran = machine(spark).run(&format!("--profile {profiles} {REPOSITORY}/tests/apps/speed/padded.py ."));
        assert_eq!(ran.succeeds().json(), json!({"joins": joins, "collector": "PS MarkSweep"}), "{spark}");
    }
}

#[test]
fn the_sites_collector_stays() {
    let job = "from pyspark import SparkContext\nfactory = SparkContext()._jvm.java.lang.management.ManagementFactory\n\
               print(factory.getGarbageCollectorMXBeans()[0].getName())\n";
    let user = machine(SPARK_4).env("JAVA_TOOL_OPTIONS", "-XX:+UseSerialGC").file("app.py", job);
    assert_eq!(user.run("--profile fast-sql app.py").succeeds().stdout, "Copy\n");
}
