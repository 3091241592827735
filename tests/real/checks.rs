//! Real Spark refuses what a check calls an error, and ignores what a check says it ignores.
//! `probe.rs` shows the dropped flags and keys, and `code.rs` what code sets too late.

use crate::probe_jar::{machine, on_both_sparks};
use crate::support::{SPARK_3, SPARK_4, Sandbox, findings};

on_both_sparks!(refused_words, refused_before_spark_submit_runs, refused_values_and_combinations);

/// Takes rows of `line => check => Spark's own words`, and gives the lines and words once sparkrig has refused each.
#[track_caller]
fn refused_by_us<'a>(machine: &Sandbox, table: &'a str) -> Vec<(&'a str, &'a str)> {
    let mut rows = Vec::new();
    for row in table.lines() {
        let [line, check, sparks_words] = row.trim().split(" => ").collect::<Vec<_>>()[..] else { panic!("{row}") };
        machine.run(line).exits(1).says(&format!("error[{check}]")).says("nothing was launched");
        rows.push((line, sparks_words));
    }
    rows
}

#[track_caller]
fn assert_refused(machine: &Sandbox, table: &str) {
    for (line, sparks_words) in refused_by_us(machine, table) {
        let sparks = machine.run_program("spark-submit", line).says(sparks_words);
        assert_ne!(sparks.status, Some(0), "{line}");
    }
}

/// The same for lines that Spark's launcher passes on to the class SparkSubmit, which one JVM can call for them all.
#[track_caller]
fn assert_refused_in_one_jvm(machine: &Sandbox, table: &str) {
    let rows = refused_by_us(machine, table);
    let mut java = machine.command(format!("{}/bin/java", machine.variable("JAVA_HOME")));
    java.args(["-cp", &format!("{}/jars/*:probe.jar", machine.variable("SPARK_HOME"))]);
    java.args(machine.variable("SPARK_SUBMIT_OPTS").split(' ')).arg("Submit").args(rows.iter().map(|(line, _)| line));
    let ran = machine.finish(&mut java).succeeds();
    assert_eq!(ran.stdout.lines().count(), rows.len(), "{}", ran.output());
    for ((line, sparks_words), printed) in rows.iter().zip(ran.stdout.lines()) {
        let refusal: Option<String> = serde_json::from_str(printed).unwrap();
        assert!(refusal.as_ref().is_some_and(|words| words.contains(sparks_words)), "{line}: {refusal:?}");
    }
}

fn refused_words(version: &str) {
    assert_refused(
        &machine(version),
        "--executor-mem 4g probe.jar => unknown-option => Unrecognized option
         -cspark.a=b probe.jar => unknown-option => Unrecognized option
         --name= probe.jar => unknown-option => Unrecognized option
         --name => unknown-option => Missing argument
         --driver-java-options -Da -Db probe.jar => split-argument => Unrecognized option
         --conf spark.a = b probe.jar => split-argument => Invalid argument
         --driver-memory --conf spark.a=b probe.jar => split-argument => Invalid maximum heap size
         --master local => missing => Missing application resource",
    );
}

fn refused_before_spark_submit_runs(version: &str) {
    assert_refused(
        &machine(version),
        "--driver-memory 1gb probe.jar => bad-value => Invalid maximum heap size
         --driver-memory 2048 probe.jar => bad-value => Too small maximum heap
         --driver-java-options -Xmx1g probe.jar => bad-value => Not allowed to specify max heap
         --driver-java-options '\"-Da' probe.jar => bad-value => Invalid option string",
    );
}

fn refused_values_and_combinations(version: &str) {
    assert_refused_in_one_jvm(
        &machine(version).file("app.py", ""),
        "--master yarn --executor-memory 1.5g probe.jar => bad-value => Executor memory must be
         --master yarn --conf spark.executor.cores=0.5 probe.jar => bad-value => Executor cores must be
         --master yarn --num-executors 0 probe.jar => bad-value => Number of executors must be
         --total-executor-cores x probe.jar => bad-value => Total executor cores must be
         --driver-cores 0 probe.jar => bad-value => Driver cores must be
         --master yarn-client probe.jar => bad-value => Master must either be
         --deploy-mode Client probe.jar => bad-value => must be either
         --deploy-mode cluster probe.jar => contradiction => not compatible with master
         --master spark://127.0.0.1:1 --deploy-mode cluster app.py => contradiction => not supported for python
         --master yarn --deploy-mode cluster pyspark-shell => contradiction => not applicable to Spark shells
         --proxy-user a --principal b probe.jar => contradiction => Only one of",
    );
    // The launcher reads --remote itself, and the last line needs other variables.
    assert_refused(
        &machine(version).unset("HADOOP_CONF_DIR"),
        "--master local --remote sc://127.0.0.1:1 probe.jar => contradiction => Remote cannot be specified
         --master yarn probe.jar => missing => HADOOP_CONF_DIR",
    );
}

#[test]
fn refused_only_by_an_older_spark() {
    assert_refused(
        &machine(SPARK_3),
        "--load-spark-defaults probe.jar => unknown-option => Unrecognized option
         --master yarn --executor-memory 4Gi probe.jar => bad-value => Executor memory must be",
    );
    machine(SPARK_4).run("--master yarn --executor-memory 4Gi probe.jar").succeeds().never_says("bad-value");
}

#[test]
fn a_local_file_stops_a_driver_pod_with_no_upload_path() {
    let line = "--master k8s://https://127.0.0.1:1 --deploy-mode cluster --conf spark.kubernetes.container.image=i \
                --class Probe --jars probe.jar local:///app.jar";
    machine(SPARK_4)
        .run(line)
        .exits(1)
        .says("warning[missing]")
        .says("Please specify spark.kubernetes.file.upload.path");
}

#[test]
fn what_is_called_ignored_or_fatal_to_a_session_is() {
    let cases = [
        ("spark.memory.offHeap.enabled=true", "contradiction"),
        ("spark.executor.heartbeatInterval=120s", "contradiction"),
        ("spark.executor.extraJavaOptions=-Xmx1g", "bad-value"),
        ("spark.memory.fraction=80", "bad-value"),
        ("spark.executor.memory=256m", "bad-value"),
        ("spark.eventLog.enabled=true spark.eventLog.dir=none", "missing"),
    ];
    let machine = machine(SPARK_4).file("app.py", include_str!("../apps/probe/ignored.py"));
    for (settings, check) in cases {
        let line: String = settings.split(' ').map(|setting| format!("--conf {setting} ")).collect();
        assert!(
            findings(&machine.plan(&format!("{line} probe.jar"))).contains(&format!("warning {check}")),
            "{settings}"
        );
    }
    let ignored = "--conf spark.sql.shuffle.partition=7 --conf fs.probe=1 --conf spark.executor.memory=8g \
                   --conf spark.sql.execution.arrow.enabled=true --conf spark.sql.execution.arrow.pyspark.enabled=false";
    let fatal = cases.map(|(settings, _)| format!("'{settings}'")).join(" ");
    let ran = machine
        .run(&format!("--master local --conf spark.ui.enabled=false {ignored} app.py {fatal} --driver-memory 2g"))
        .succeeds();
    for check in ["unknown-key", "not-a-spark-key", "no-effect", "old-key", "after-application"] {
        assert!(ran.stderr.contains(&format!("warning[{check}]")), "{check}: {}", ran.stderr);
    }
    assert_eq!(ran.stdout, "partitions 200\nhadoop None\nheap under 1g True\narrow false\nrefused 6 of 6\n");
}

#[test]
fn what_is_called_too_late_is() {
    let ran = machine(SPARK_3)
        .file("app.py", include_str!("../apps/probe/too_late.py"))
        .run("--master local --conf spark.ui.enabled=false app.py")
        .exits(1);
    assert_eq!(ran.stderr.matches("warning[too-late]").count(), 5, "{}", ran.stderr);
    assert_eq!(
        ran.stdout,
        "shown 3g\nheap under 1g True\noption None\nclass path False\nrefused with AnalysisException\n"
    );
}
