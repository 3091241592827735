use snapbox::{assert_data_eq, str};

use super::machine;
use crate::support::{Ran, Sandbox};

#[test]
fn it_shows_what_a_launch_would_run_on() {
    let ran = machine("3.5.10").profiles("").run("doctor").succeeds();
    assert_data_eq!(
        ran.stdout,
        str![[r#"
Launcher      [ROOT]/spark/bin/spark-submit
Spark         3.5.10, [ROOT]/spark
Scala         2.12
Hadoop        3.3.4
Java          17.0.9, [ROOT]/jdk/bin/java
Class archive none; `sparkrig warm` builds one, and local launches then start faster
Python        3.11, [ROOT]/venv/bin/python3
Conf folder   [ROOT]/conf, with spark-defaults.conf
Profile files [ROOT]/sparkrig.toml
File systems  none
Formats       parquet
JDBC drivers  none
Not there     delta, iceberg, comet, hudi, kafka, avro, s3a, azure, gcs, postgresql, mysql, mariadb, sqlserver, oracle, sqlite, h2

Nothing was found that would stop Spark from starting.

"#]]
    );
}

#[test]
fn it_fails_where_spark_could_not_start() {
    let without_hadoop = machine("4.3.0");
    std::fs::remove_file(without_hadoop.path("spark/jars/hadoop-client-api-3.5.0.jar")).unwrap();
    let old_java = machine("4.3.0").file("jdk/release", "JAVA_VERSION=\"11\"");
    let verdict = |ran: Ran| ran.stdout.split_once("\n\n").unwrap().1.to_owned();
    let mut verdicts = String::new();
    for machine in [
        Sandbox::empty(),
        machine("4.3.0").env("JAVA_HOME", "/none"),
        old_java.site("spark.master yarn\nspark.submit.deployMode cluster"),
        machine("4.3.0").env("SPARK_HOME", "venv"),
        without_hadoop,
        machine("4.3.0").site("spark.driver.memory 1.5g"),
    ] {
        verdicts += &verdict(machine.run("doctor").exits(1));
    }
    verdicts += &verdict(machine("4.3.0").run("doctor --conf spark.driver.memory=1.5g").exits(1));
    // Scala and Java jobs need no Python.
    verdicts += &verdict(machine("4.3.0").env("PYSPARK_PYTHON", "none").run("doctor").succeeds());
    assert_data_eq!(
        verdicts,
        str![[r#"
sparkrig: error: no spark-submit was found
  fix: put Spark's bin folder on PATH, or set SPARK_HOME
sparkrig: error: JAVA_HOME is /none, which has no bin/java that can be run
  fix: set JAVA_HOME to the folder of a Java 17 to 25: the one that holds bin/java
sparkrig: error: Spark 4.3 cannot run on Java 11, which is the version of [ROOT]/jdk/bin/java
  fix: set JAVA_HOME to the folder of a Java 17 to 25: the one that holds bin/java
sparkrig: error: venv has no jars of Spark's
  fix: set SPARK_HOME to the folder that holds Spark's bin and jars, or unset it
sparkrig: error: this Spark was built without Hadoop, and the class path has none
  fix: export SPARK_DIST_CLASSPATH=$(hadoop classpath)
sparkrig: error: spark.driver.memory=1.5g (spark-defaults.conf:1) is a fraction, and Spark takes whole numbers only
  fix: write `spark.driver.memory 1536m` at spark-defaults.conf:1
sparkrig: error: spark.driver.memory=1.5g (--conf) is a fraction, and Spark takes whole numbers only
  fix: --conf spark.driver.memory=1536m
note: PySpark cannot start, since none is not on this machine
Nothing was found that would stop Spark from starting.

"#]]
    );
}
