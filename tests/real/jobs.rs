//! Launch scripts become jobs, and real Spark gives the application the same from both.

use serde_json::Value;

use crate::probe_jar::{JAR, machine, report};
use crate::support::{REPOSITORY, SPARK_3, SPARK_4, SPARKRIG, Sandbox};

const TEAM: &str = include_str!("jobs/team.toml");
/// The first differs at each launch, and a job adds the keys of its secrets to the second.
const MAY_DIFFER: [&str; 2] = ["spark.app.submitTime", "spark.redaction.regex"];

fn repository(version: &str) -> Sandbox {
    let machine = machine(version).profiles(TEAM);
    let jar = std::fs::read(&*JAR).unwrap();
    machine.run_program("sh", &format!("-c 'cp \"$0\"/tests/real/jobs/*.sh .' {REPOSITORY}")).succeeds();
    machine
        .site("spark.ui.enabled false\nspark.executor.memory 1g")
        .file("lib/udfs-3.5.jar", &jar)
        .file("lib/udfs-4.3.jar", &jar)
        .file("lib/features.py", "")
        .file("settings/dev.ini", "")
        .file("settings/prod.ini", "")
        .file("settings/stream.conf", "spark.sql.shuffle.partitions 8\nspark.locality.wait 0s")
        .env("SPARK_VERSION", version)
        .env("USER", "ana")
        .env("IMAGE_TAG", "1.4.2")
        .env("S3_SECRET", "not-a-real-secret")
        .env("FS_S3A_SECRET_KEY", "not-a-real-secret")
}

/// What the probe received: its settings, its arguments, and the size of its heap.
fn received(mut report: Value) -> [Value; 3] {
    report["properties"].as_object_mut().unwrap().retain(|key, _| !MAY_DIFFER.contains(&key.as_str()));
    ["properties", "arguments", "heap_mib"].map(|part| report[part].take())
}

/// Runs the script with plain Spark, and then the job. Gives the script's report.
#[track_caller]
fn assert_same(machine: &Sandbox, script: &str, job: &str) -> Value {
    let expected = report(&machine.run_program("bash", script).succeeds());
    assert!(expected["properties"].as_object().unwrap().len() > 15, "{expected}");
    let actual = report(&machine.run(&format!("run {job}")).succeeds());
    assert_eq!(actual["mark"], expected["mark"]);
    assert_eq!(received(actual), received(expected.clone()));
    expected
}

/// Has sparkrig print the script's line as a job, and runs that.
#[track_caller]
fn assert_printed_job_is_same(machine: Sandbox, script: &str, expected: Value) {
    let printer = format!("#!/bin/sh\nPATH=${{PATH#*:}} exec {SPARKRIG} --dry-run --format toml \"$@\"\n");
    let machine = machine.profiles("").script("printer/spark-submit", &printer);
    let path = format!("{}:{}", machine.path("printer").display(), machine.variable("PATH"));
    let output = machine.command("bash").args(script.split(' ')).env("PATH", path).output().unwrap();
    let job = String::from_utf8(output.stdout).unwrap();
    let name = job.strip_prefix("[job.").and_then(|rest| rest.split(']').next()).unwrap();
    let actual = report(&machine.profiles(&job).run(&format!("run {name}")).succeeds());
    assert_eq!(received(actual), received(expected), "{job}");
}

#[test]
fn a_daily_load_on_yarn_with_spark_3() {
    let machine = repository(SPARK_3);
    let script = "orders.sh prod 2027-01-01 --full";
    let report = assert_same(&machine, script, "orders --profile prod --var day=2027-01-01 -- --full");
    assert_printed_job_is_same(machine, script, report);
}

#[test]
fn the_same_load_in_another_stage_with_spark_4() {
    assert_same(&repository(SPARK_4), "orders.sh dev 2027-01-02", "orders --profile dev --var day=2027-01-02");
}

#[test]
fn scoring_on_kubernetes() {
    let machine = repository(SPARK_4);
    let script = "scoring.sh churn";
    let report = assert_same(&machine, script, "scoring --conf spark.sparkrig.var.model=churn");
    assert_printed_job_is_same(machine, script, report);
}

#[test]
fn a_stream_on_standalone() {
    assert_same(&repository(SPARK_3), "clicks.sh web", "clicks --var topic=web");
}

#[test]
fn a_job_runs_in_a_folder_whose_name_spark_would_misread() {
    let code = "import helper\nfrom pyspark import SparkContext, SparkFiles\n\
                folder = SparkContext()._jvm.System.getProperty('folder')\n\
                print('read', open(SparkFiles.get('a.ini')).read(), folder)";
    let job = r#"
        [job.lists]
        application = "a.py"
        conf."spark.files" = ["${{ root }}/*.ini"]
        conf."spark.submit.pyFiles" = "${{ root }}/lib/helper.py"
        conf."spark.driver.extraJavaOptions" = "-Dfolder=${{ root }}/x"
        conf."spark.eventLog.enabled" = true
        conf."spark.eventLog.dir" = "${{ root }}/lib"
        [job.jar]
        application = "probe.jar"
    "#;
    for version in [SPARK_3, SPARK_4] {
        let machine = machine(version).site("spark.ui.enabled false\nspark.master local[1]");
        let run = |folder: &str, name: &str| {
            for (file, text) in [("sparkrig.toml", job), ("a.py", code), ("a.ini", "ini"), ("lib/helper.py", "")] {
                machine.write(&format!("{folder}/{file}"), text);
            }
            machine.write(&format!("{folder}/probe.jar"), std::fs::read(&*JAR).unwrap());
            let mut command = machine.command(SPARKRIG);
            machine
                .finish(command.args(["run", name]).current_dir(machine.path(folder)))
                .succeeds()
                .never_says("warning[")
        };
        run("c#1 {e}*%20", "lists").says("read ini [ROOT]/c#1 {e}*%20/x\n");
        assert!(report(&run("c#2,a?[1]*%", "jar"))["properties"]["spark.jars"].is_string());
    }
}
