//! Secrets, shims and callers, on real Spark.

use serde_json::{Value, json};

use crate::probe_jar::{machine, on_both_sparks, report, start_waiting};
use crate::support::{REPOSITORY, SPARK_3, SPARK_4, SPARK_WITH_COMET, SPARKRIG, Sandbox, provide};

on_both_sparks!(
    a_secret_arrives_and_is_neither_in_ps_nor_on_disk,
    a_secret_reaches_spark_in_the_background,
    pyspark_has_the_profile_and_its_secret
);

const PROFILE: &str = "[profile.default]\nfrom_env.'spark.pin' = 'PIN'\nconf = {'spark.city' = 'Zürich', 'spark.sql.shuffle.partitions' = 7}";

/// As cron has it: shims on `PATH`, and no locale. The secret is the sandbox's own, so no other test's can be taken for it.
fn with_shims(version: &str) -> (Sandbox, String) {
    // The user's own file: a shell has no application that would vouch for a project's.
    let machine = machine(version)
        .file(".config/sparkrig/sparkrig.toml", PROFILE)
        .site("spark.site 1\nspark.master local\nspark.ui.enabled false")
        .file("tmp/.keep", "");
    machine.run("shims shims").succeeds();
    let secret = format!("pin{}é", machine.root().file_name().unwrap().display());
    let path = format!("{}:{}", machine.path("shims").display(), machine.variable("PATH"));
    let tmp = machine.path("tmp");
    let options = format!("{} -Djava.io.tmpdir={}", machine.variable("SPARK_SUBMIT_OPTS"), tmp.display());
    (
        machine
            .env("PATH", path)
            .env("LANG", "C")
            .env("PIN", &secret)
            .env("TMPDIR", tmp)
            .env("SPARK_SUBMIT_OPTS", options),
        secret,
    )
}

fn a_secret_arrives_and_is_neither_in_ps_nor_on_disk(version: &str) {
    let (machine, secret) = with_shims(version);
    let ascii = secret.trim_end_matches('é');
    let (mut child, waiting) = start_waiting(&machine);
    let processes = machine.run_program("ps", &format!("-ww -o args -p {}", child.id()));
    child.kill().and_then(|()| child.wait()).unwrap();
    let received = &waiting["properties"];
    assert_eq!([&received["spark.pin"], &received["spark.city"], &received["spark.site"]], [&secret, "Zürich", "1"]);
    processes.says("SparkSubmit").never_says(ascii);
    machine.run_program("grep", &format!("-rl {ascii} .")).exits(1);

    let received =
        &report(&machine.file("own.conf", "spark.own 1").run("--properties-file own.conf probe.jar"))["properties"];
    assert_eq!(
        [&received["spark.pin"], &received["spark.own"], &received["spark.site"]],
        [&json!(secret), &json!("1"), &Value::Null]
    );
}

fn a_secret_reaches_spark_in_the_background(version: &str) {
    let machine = machine(version).profiles(PROFILE).site("spark.site 1").env("PIN", "tigerlily");
    let script = format!("#!/bin/sh\nnohup {}/bin/spark-submit \"$@\" &\n", machine.variable("SPARK_HOME"));
    let path = format!("{}:{}", machine.path("front").display(), std::env::var("PATH").unwrap());
    let machine = machine.script("front/spark-submit", &script).env("PATH", path).unset("SPARK_HOME");
    // A shell waits for sparkrig, so that the script's process is gone when Spark reads the secret.
    let ran = machine.finish(machine.command("sh").args(["-c", "\"$0\" probe.jar && echo ended", SPARKRIG]));
    assert!(ran.stdout.starts_with("ended\n"), "{}", ran.output());
    let report = report(&ran.never_says("tigerlily"));
    let received = &report["properties"];
    assert_eq!(
        [&received["spark.pin"], &received["spark.city"], &received["spark.site"]],
        ["tigerlily", "Zürich", "1"]
    );
    assert!(!report["command"].as_str().unwrap().contains("tigerlily"));
}

fn pyspark_has_the_profile_and_its_secret(version: &str) {
    let (machine, secret) = with_shims(version);
    let query = "print('answer', spark.conf.get('spark.sql.shuffle.partitions'), spark.range(4).count(), ascii(spark.conf.get('spark.pin')))\nspark.stop()\n";
    let machine = machine.file("query.py", query).file("events/.keep", "");
    let mut pyspark = machine.command("pyspark");
    // Python starts the shell's session only when it is interactive, and pip would have put the package on its path.
    pyspark.env("PYSPARK_DRIVER_PYTHON_OPTS", "-i").env("PYTHONPATH", format!("{}/..", machine.variable("SPARK_HOME")));
    pyspark.args([
        "--conf=spark.eventLog.enabled=true",
        "--conf=spark.eventLog.dir=events",
        "--conf=spark.eventLog.compress=false",
    ]);
    let ascii = secret.trim_end_matches('é');
    machine
        .finish(pyspark.stdin(std::fs::File::open(machine.path("query.py")).unwrap()))
        .succeeds()
        .says(&format!("answer 7 4 '{ascii}\\xe9'"));
    machine.run_program("grep", "-rl spark.pin events").succeeds();
    machine.run_program("grep", &format!("-rl {ascii} .")).exits(1);
}

#[test]
fn spark_sql_has_the_profile_and_hiveconf_beats_it() {
    let (machine, _) = with_shims(SPARK_4);
    let line = "-e 'SET spark.sql.shuffle.partitions; SET spark.sql.session.timeZone' --hiveconf spark.sql.session.timeZone=Asia/Tokyo --conf spark.sql.session.timeZone=UTC";
    let ran = machine.run_program("spark-sql", line).succeeds().says("--hiveconf, over UTC");
    assert_eq!(ran.stdout, "spark.sql.shuffle.partitions\t7\nspark.sql.session.timeZone\tAsia/Tokyo\n");
}

#[test]
fn spark_shell_has_the_profile() {
    let (machine, _) = with_shims(SPARK_3);
    let machine = machine.file("query.scala", "println(\"answer \" + sc.getConf.get(\"spark.sql.shuffle.partitions\") + sc.getConf.contains(\"spark.pin\"))\n");
    machine.run_program("spark-shell", "-I query.scala").says("answer 7true");
}

#[test]
fn a_job_that_calls_spark_submit_gets_a_plan_of_its_own() {
    let (machine, _) = with_shims(SPARK_4);
    let job =
        "import subprocess, sys\nsys.exit(subprocess.call(['spark-submit', '--profile', 'geospatial', 'probe.jar']))\n";
    let ran = machine.file("job.py", job).run_program("spark-submit", "job.py").succeeds();
    assert_eq!(
        (&report(&ran)["properties"]["spark.memory.offHeap.size"], ran.output().matches("sparkrig:").count()),
        (&json!("512m"), 2)
    );
}

#[test]
fn airflow_sees_success_and_failure() {
    let (machine, secret) = with_shims(SPARK_4);
    let machine = machine.env("AIRFLOW_CONN_SPARK_DEFAULT", r#"{"conn_type": "spark", "host": "local"}"#);
    let ran = machine.run_program(
        provide("python", &["airflow"]).join("python"),
        &format!("{REPOSITORY}/tests/apps/probe/airflow_hook.py"),
    );
    ran.succeeds()
        .says("exit 0: succeeded")
        .says("exit 3: failed")
        .says("profiles default + geospatial")
        .never_says(secret.trim_end_matches('é'));
}

/// A standalone worker starts a driver without the option that makes Java ignore what it does not know.
#[test]
fn java_takes_the_options_of_every_shipped_profile() {
    let mut tried = 0;
    for file in std::fs::read_dir(format!("{REPOSITORY}/profiles")).unwrap() {
        let name = file.unwrap().path().file_stem().unwrap().display().to_string();
        let machine = Sandbox::with_spark(if name == "with-comet" { SPARK_WITH_COMET } else { SPARK_4 });
        let plan = machine.plan(&format!("--profile {name}"));
        for (_, options) in
            plan["properties"].as_object().unwrap().iter().filter(|(key, _)| key.ends_with("JavaOptions"))
        {
            let ran = machine.run_program("java", &format!("{} -version", options["value"].as_str().unwrap()));
            let stderr = ran.succeeds().stderr;
            assert!(!stderr.contains("warning"), "{name}: {stderr}");
            tried += 1;
        }
    }
    assert!(tried > 0);
}
