//! What `fast-sql`, `with-comet` and `keep-warm` plan. `tests/real` runs them.

use serde_json::Value;
use snapbox::{assert_data_eq, str};

use crate::support::{Sandbox, findings, won};

const YARN: &str = "--master yarn --cluster 10x16x64g";
const LIMIT: &str = "spark.sql.adaptive.maxShuffledHashJoinLocalMapThreshold";
const PACKAGE: &str = "org.apache.datafusion:comet-spark-spark4.1_2.13:1.2.0";

/// Sizing gives a local job 2g.
fn machine(spark: &str) -> Sandbox {
    let machine = Sandbox::with_fake_spark(spark).env("SLURM_MEM_PER_NODE", "8192");
    let java_home = machine.path("jdk");
    with_java(machine.script("jdk/bin/java", "").env("JAVA_HOME", java_home), "21.0.1")
}

fn with_java(machine: Sandbox, release: &str) -> Sandbox {
    machine.file("jdk/release", format!("JAVA_VERSION=\"{release}\"\n"))
}

fn value(plan: &Value, key: &str) -> String {
    plan["properties"][key]["value"].as_str().unwrap_or("-").to_owned()
}

/// The heap, the off-heap memory and the overhead of the JVM that runs the tasks.
fn memory(plan: &Value) -> String {
    let heap = if plan["sizing"].is_null() { "spark.driver.memory" } else { "spark.executor.memory" };
    [heap, "spark.memory.offHeap.size", "spark.executor.memoryOverhead"].map(|key| value(plan, key)).join(" ")
}

#[test]
fn the_dry_run_gives_the_reason_for_each_value() {
    let ran = machine("4.1.4").run(&format!("--dry-run --profile fast-sql,with-comet {YARN} app.py")).succeeds();
    let sizing = ran.stdout.split("\n\n").find(|section| section.starts_with("Sizing")).unwrap();
    assert_data_eq!(
        sizing,
        str![[r#"
Sizing
  node    15 cores and 63g to use, after 1 core and 1g for its system
  cores   5 for each executor, so 3 on a node
  memory  19g heap + 1945m overhead = 21401m, in a slot of 21g
  count   29: 30 fit, less room for the application master
  driver  2g: a quarter of this machine
  split   19g = 7808m heap + 11648m off the heap, which is the tasks' part of it
  parts   290: 2 for each of 145 cores
  joins   hashed up to 18m, which with Snappy always fits a task's 2329m
  java    the parallel collector, later optimising
  result  29 executors x 5 cores x 7808m heap, plus 11648m off-heap and 1945m overhead each
  a task  1615 to 3230 MiB; 290 partitions take 2 waves
"#]]
    );
}

#[test]
fn partitions_follow_the_cores_unless_the_data_or_someone_asks_for_others() {
    let machine = machine("3.5.10")
        .profiles("profile.large.sizing.shuffle_size = '10g'\nprofile.small.sizing.shuffle_size = '1m'");
    for (options, expected) in [
        ("--master local", "8 sizing"),
        ("--master local[3,2]", "24 sizing"),
        ("--master local[2] --profile large", "80 sizing"),
        ("--master local[2] --profile small", "16 sizing"),
        ("--master local[2] --conf spark.sql.shuffle.partitions=7", "7 conf"),
        ("--master yarn --cluster 4x16x64g", "200 sizing"),
        (YARN, "290 sizing"),
        ("--master local[2] --no-sizing", "unset"),
    ] {
        let plan = machine.plan(&format!("--profile fast-sql {options} app.py"));
        assert_eq!(won(&plan, "spark.sql.shuffle.partitions"), expected, "{options}");
    }
}

#[test]
fn partitions_stay_where_unread_code_may_choose_the_executors() {
    let machine = machine("3.5.10");
    let partitions = |options: &str| {
        let plan = machine.plan(&format!("--profile fast-sql {options} --class a.B s3a://code/app.jar"));
        won(&plan, "spark.sql.shuffle.partitions")
    };
    let unsized_executors = "--master yarn --conf spark.executor.resource.gpu.amount=1";
    assert_eq!(partitions(unsized_executors), "unset");
    assert_eq!(partitions(&format!("{unsized_executors} --num-executors 3")), "24 sizing");
}

#[test]
fn joins_are_hashed_only_where_the_size_of_a_partition_bounds_its_memory() {
    for (site, options, expected) in [
        ("", "", "4m snappy 4m"),
        ("", "--driver-memory 31g", "73m snappy -"),
        ("", "--driver-memory 1g", "- - -"),
        ("", "--profile fast-start", "- - -"),
        ("", "--conf spark.sql.shuffle.partitions=2001", "- - -"),
        ("spark.io.compression.codec zstd", "", "- zstd -"),
        ("spark.sql.adaptive.advisoryPartitionSizeInBytes 128m", "", "- - 128m"),
        (&format!("{LIMIT} 1g"), "", "1g - -"),
    ] {
        let plan = machine("4.3.0").site(site).plan(&format!("--profile fast-sql --master local[2] {options} app.py"));
        let keys = [LIMIT, "spark.io.compression.codec", "spark.sql.adaptive.advisoryPartitionSizeInBytes"];
        assert_eq!(keys.map(|key| value(&plan, key)).join(" "), expected, "{site} {options}");
    }
}

#[test]
fn the_parallel_collector_never_joins_another() {
    let has_ours = |machine: Sandbox, options: &str| {
        let plan = machine.plan(&format!("--profile fast-sql {options} app.py"));
        ["driver", "executor"]
            .map(|role| value(&plan, &format!("spark.{role}.extraJavaOptions")).contains("+UseParallelGC"))
    };
    let spark = || machine("3.3.4");
    assert_eq!(has_ours(spark(), ""), [true, false]);
    assert_eq!(has_ours(spark(), "--profile gc-log"), [true, false]);
    assert_eq!(has_ours(spark().site("spark.driver.extraJavaOptions -XX:+UseG1GC"), YARN), [false, true]);
    let code = "from pyspark.sql import SparkSession\n\
                SparkSession.builder.config('spark.executor.defaultJavaOptions', '-XX:+UseZGC').getOrCreate()";
    let locked = "[profile.default]\nlocked = ['spark.driver.extraJavaOptions']";
    for (machine, options) in [
        (spark().site("spark.driver.defaultJavaOptions -XX:+UseG1GC"), ""),
        (spark().site("spark.executor.extraJavaOptions -XX:G1HeapRegionSize=32m"), YARN),
        (spark().site("spark.executorEnv.JAVA_TOOL_OPTIONS -XX:+UseSerialGC"), YARN),
        (spark().env("JAVA_TOOL_OPTIONS", "-XX:+UseShenandoahGC"), ""),
        (spark().env("SPARK_SUBMIT_OPTS", "@more.options"), ""),
        (spark().file("app.py", code), YARN),
        (spark().file("app.py", code.replace("default", "extra").replace("-XX:+UseZGC", "-Da")), YARN),
        (spark().site("spark.executor.extraJavaOptions -XX:InitiatingHeapOccupancyPercent=35"), YARN),
        (spark().file("conf/java-opts", "-XX:+UseSerialGC"), "--master spark://m:7077 --cluster 4x8x32g"),
        (spark().profiles(locked), ""),
        (spark(), "--profile fast-start"),
        (spark(), "--driver-memory 500m"),
    ] {
        assert_eq!(has_ours(machine, options), [false; 2], "{options}");
    }
}

#[test]
fn locks_are_biased_only_on_the_java_that_can_and_does_not() {
    for (java, site, expected) in [
        ("17.0.9", "", true),
        ("11.0.2", "", false),
        ("21.0.1", "", false),
        ("17.0.9", "spark.driver.defaultJavaOptions -XX:-UseBiasedLocking", false),
        ("17.0.9", "spark.driver.defaultJavaOptions -XX:-PrintWarnings", false),
    ] {
        let plan = with_java(machine("3.5.10"), java).site(site).plan("--profile fast-sql app.py");
        assert_eq!(value(&plan, "spark.driver.extraJavaOptions").contains("+UseBiased"), expected, "{java} {site}");
    }
}

#[test]
fn the_users_own_java_options_stay_and_come_last() {
    let machine = machine("4.3.0").site("spark.driver.extraJavaOptions -Dsite");
    let ran = machine.run("--quiet --profile fast-sql --driver-java-options -XX:TieredStopAtLevel=1 app.py").succeeds();
    let options = Vec::from_iter(ran.stdout.lines().filter(|word| word.contains("-XX")));
    assert_eq!(options.len(), 1, "{options:?}");
    assert!(options[0].ends_with("-XX:-UseG1GC -XX:+UseParallelGC -XX:TieredStopAtLevel=1"), "{options:?}");
}

#[test]
fn comet_gets_a_part_of_the_same_container() {
    let machine = machine("4.1.4");
    for shape in ["10x16x64g", "6x8x32g", "4x48x256g", "3x4x8g"] {
        for master in ["yarn", "spark://m:7077", "k8s://https://127.0.0.1:1 --conf spark.kubernetes.container.image=a"]
        {
            let [without, with] = ["", "--profile with-comet"].map(|profile| {
                let plan = machine.plan(&format!("--master {master} --cluster {shape} {profile} app.py"));
                let mib = |field: &str| plan["sizing"][field].as_u64().unwrap_or(0);
                let overhead = if master.starts_with("spark:") { 0 } else { mib("overhead_mib") };
                (mib("executors"), mib("cores"), mib("heap_mib") + mib("off_heap_mib"), overhead, findings(&plan))
            });
            assert_eq!(with, without, "{shape} {master}");
        }
    }
    assert_eq!(memory(&machine.plan("--profile with-comet app.py")), "1g 1g -");
}

#[test]
fn a_heap_that_is_set_stays_and_the_off_heap_memory_comes_on_top() {
    let machine = machine("4.1.4").site("spark.executor.memory 8g");
    let plan = |options: &str| machine.plan(&format!("--profile with-comet {options} app.py"));
    assert_eq!(memory(&plan(YARN)), "8g 4864m -");
    assert_data_eq!(
        plan(YARN)["notes"][0].as_str().unwrap(),
        str![
            "4864m of off-heap memory comes on top of spark.executor.memory=8g, since that is set; to stay in the same memory, leave it to sizing or set spark.memory.offHeap.size too"
        ]
    );
    assert_eq!(memory(&plan(&format!("{YARN} --resize"))), "7808m 11648m 1945m");
    assert_eq!(memory(&plan(&format!("{YARN} --conf spark.memory.offHeap.size=3g"))), "8g 3g -");
    assert_eq!(memory(&plan("--driver-memory 5g")), "5g 1g -");

    let tight = plan("--master yarn --cluster 4x4x12g");
    assert_eq!((memory(&tight), findings(&tight)), ("8g 2176m -".to_owned(), Vec::new()));
}

#[test]
fn comet_has_memory_to_start_with_whatever_else_is_set() {
    let defaults = "spark.memory.offHeap.enabled false\nspark.memory.offHeap.size 0";
    for (site, options, expected, note) in [
        ("", "--no-sizing", "- 1g -", "Comet gets 1g on top of the heap"),
        (defaults, "--no-sizing", "- 1g -", "Comet gets 1g on top of the heap"),
        (defaults, YARN, "7808m 11648m 1945m", ""),
        ("", "--no-sizing --profile fast-sql", "- 1g -", "sizing is off, so no profile tunes"),
        ("", &format!("{YARN} --profile geospatial"), "18g 512m -", "a task has only 102m off the heap"),
        ("", "--conf spark.memory.offHeap.enabled=false", "2g - -", "Comet will turn itself off"),
    ] {
        let plan = machine("4.1.4").site(site).plan(&format!("--profile with-comet {options} app.py"));
        assert_eq!((memory(&plan), findings(&plan)), (expected.to_owned(), Vec::new()), "{site} {options}");
        assert!(plan["notes"].to_string().contains(note), "{}", plan["notes"]);
    }
}

#[test]
fn a_shuffle_that_someone_chose_stays_and_comet_does_without_its_own() {
    const MANAGER: &str = "spark.shuffle.manager";
    let storage = "spark.shuffle.sort.io.plugin.class";
    for (site, options, expected) in [
        (format!("{MANAGER} sort"), String::new(), "CometShuffleManager -"),
        (
            format!("{MANAGER} org.apache.spark.shuffle.celeborn.SparkShuffleManager"),
            String::new(),
            "SparkShuffleManager false",
        ),
        (String::new(), format!("--conf {MANAGER}=sort"), "sort false"),
        (String::new(), format!("--conf {MANAGER}=a.CometCelebornShuffleManager"), "CometCelebornShuffleManager -"),
        (format!("{storage} org.apache.spark.shuffle.KubernetesLocalDiskShuffleDataIO"), String::new(), "- false"),
    ] {
        let plan = machine("4.1.4").site(&site).plan(&format!("--profile with-comet {YARN} {options} app.py"));
        let seen = format!("{} {}", value(&plan, MANAGER), value(&plan, "spark.comet.shuffle.enabled"));
        assert_eq!(seen.rsplit('.').next(), Some(expected), "{site} {options}");
    }
}

#[test]
fn the_release_fits_the_spark_unless_the_launch_has_a_jar() {
    let jar = "comet-spark-spark4.1_2.13-1.3.0-SNAPSHOT.jar";
    let spark = || machine("4.1.4").file(jar, b"PK\x05\x06\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0");
    let packages = |machine: Sandbox, options: &str| {
        value(&machine.plan(&format!("--profile with-comet {options} app.py")), "spark.jars.packages")
    };
    assert_eq!(packages(spark(), "--packages a:b:1"), format!("{PACKAGE},a:b:1"));
    assert_eq!(packages(spark(), "--spark-version 3.5.10"), "org.apache.datafusion:comet-spark-spark3.5_2.12:1.2.0");
    assert_eq!(packages(spark(), &format!("--jars {jar}")), "-");
    assert_eq!(packages(spark(), &format!("--spark-version 4.3.0 --jars {jar}")), "-");
    assert_eq!(packages(spark().file(&format!("spark/jars/{jar}"), ""), ""), "-");
    assert_eq!(packages(spark().site(&format!("spark.jars {jar}")), "--jars app.py"), PACKAGE);
    let older = PACKAGE.replace("1.2.0", "1.1.0");
    assert_eq!(packages(spark(), &format!("--packages {older}")), older);
}

#[test]
fn an_executor_of_spark_3_has_the_jar_as_it_starts_or_goes_without_comets_shuffle() {
    let standalone = "--master spark://m:7077 --cluster 10x16x64g";
    for (spark, options, expected) in [
        ("3.5.10", YARN.to_owned(), "org.apache.datafusion_comet-spark-spark3.5_2.12-1.2.0.jar true"),
        ("3.5.10", format!("{YARN} --jars hdfs:///lib/comet-spark.jar"), "comet-spark.jar true"),
        ("3.5.10", format!("{standalone} --jars local:///opt/comet-spark.jar"), "/opt/comet-spark.jar true"),
        ("3.5.10", standalone.to_owned(), "- false"),
        ("3.5.10", String::new(), "- true"),
        ("4.0.1", standalone.to_owned(), "- true"),
    ] {
        let plan = machine(spark).plan(&format!("--profile with-comet {options} app.py"));
        let has_shuffle = value(&plan, "spark.shuffle.manager").ends_with("CometShuffleManager");
        assert_eq!(format!("{} {has_shuffle}", value(&plan, "spark.executor.extraClassPath")), expected, "{options}");
        assert_eq!(value(&plan, "spark.comet.shuffle.enabled") == "false", !has_shuffle);
    }
}

#[test]
fn a_launch_stops_where_comet_cannot_run_or_would_leak() {
    machine("4.3.0").run("--profile with-comet app.py").exits(1).prints(str![[r#"
sparkrig: error: profile with-comet: no release of Comet exists for Spark 4.3.0 with Scala 2.13, as far as sparkrig knows
  fix: use one of Spark 3.5, 4.0 and 4.1, or name a jar built for this Spark with --jars, or leave this profile out

"#]]);
    let encrypting = machine("4.1.4").site("spark.io.encryption.enabled true");
    encrypting.run("--profile with-comet app.py").exits(1).prints(str![[r#"
sparkrig: error: profile with-comet cannot keep spark.io.encryption.enabled=true ([ROOT]/conf/spark-defaults.conf:1): Comet writes its shuffle files in plain text
  fix: leave the profile out

"#]]);
    with_java(machine("3.5.10"), "11.0.2").run("--profile with-comet app.py").exits(1).prints(str![[r#"
sparkrig: error: profile with-comet: Comet's release needs Java 17 or later, and this is Java 11
  fix: set JAVA_HOME to such a Java

"#]]);
}

#[test]
fn encryption_that_the_code_asks_for_stops_a_launch_with_comet() {
    let code = "from pyspark.sql import SparkSession\n\
                SparkSession.builder.config('spark.io.encryption.enabled', True).getOrCreate()";
    let machine = machine("4.1.4").file("app.py", code);
    machine
        .run("--profile with-comet app.py")
        .exits(1)
        .says("cannot keep spark.io.encryption.enabled=true ([ROOT]/app.py:2)");
    machine.run("--profile fast-sql app.py").succeeds();
}

#[test]
fn a_files_own_profile_of_such_a_name_keeps_its_meaning() {
    for name in ["fast-sql", "with-comet", "keep-warm"] {
        let machine = machine("3.4.4").profiles(&format!("profile.{name}.conf.'spark.own' = 1"));
        let ran = machine.run(&format!("--profile {name} --driver-memory 1g app.py")).succeeds();
        assert_eq!(ran.stdout, "--conf\nspark.own=1\n--driver-memory\n1g\napp.py\n", "{name}");
    }
}

#[test]
fn keep_warm_says_where_it_has_no_effect() {
    machine("4.3.0").run("--profile keep-warm app.py").succeeds().says("note: this Spark is not kept warm");
    machine("4.1.4").run("--profile keep-warm app.py").exits(1).says("requires Spark >=4.3");
    machine("4.3.0").run("warm --stop").succeeds().prints("No Spark is being kept warm.\n");
}
