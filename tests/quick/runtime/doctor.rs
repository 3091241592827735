use snapbox::{assert_data_eq, str};

use super::machine;
use crate::support::Sandbox;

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
Not there     delta, iceberg, hudi, kafka, avro, s3a, azure, gcs, postgresql, mysql, mariadb, sqlserver, oracle, sqlite, h2

Nothing was found that would stop Spark from starting.

"#]]
    );
}

#[test]
fn it_fails_where_spark_could_not_start() {
    Sandbox::empty().run("doctor").exits(1).says("no spark-submit");
    machine("4.3.0").env("JAVA_HOME", "/none").run("doctor").exits(1).says("JAVA_HOME is /none");
    let old_java = machine("4.3.0").file("jdk/release", "JAVA_VERSION=\"11\"");
    old_java.site("spark.master yarn\nspark.submit.deployMode cluster").run("doctor").exits(1).says("Java 11");
    machine("4.3.0").env("SPARK_HOME", "venv").run("doctor").exits(1).says("has no jars");
    let without_hadoop = machine("4.3.0");
    std::fs::remove_file(without_hadoop.path("spark/jars/hadoop-client-api-3.5.0.jar")).unwrap();
    without_hadoop.run("doctor").exits(1).says("SPARK_DIST_CLASSPATH");
    machine("4.3.0").site("spark.driver.memory 1.5g").run("doctor").exits(1).says("spark.driver.memory=1.5g");
    machine("4.3.0").run("doctor --conf spark.driver.memory=1.5g").exits(1).says("1536m");
    // Scala and Java jobs need no Python.
    machine("4.3.0").env("PYSPARK_PYTHON", "none").run("doctor").succeeds().says("PySpark cannot start");
}
