//! Sessions that Python, pytest, a kernel and Spark's own scripts start get their profiles.

use std::fs;
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use crate::support::{REPOSITORY, SPARK_3, SPARK_4, SPARKRIG, Sandbox, provide};

const PROFILES: &str = r#"
[profile.dev]
conf = { "spark.master" = "local[1]", "spark.ui.enabled" = false, "spark.acme.stage" = "dev", "spark.acme.day" = "never" }

[profile.prod]
extends = ["dev"]
conf = { "spark.acme.stage" = "prod" }
"#;

/// Python has one Spark's package, and no `SPARK_HOME` says so.
fn machine(of_python: &str) -> Sandbox {
    let home = provide("spark", &[of_python]);
    let libraries = fs::read_dir(home.join("python/lib")).unwrap().map(|entry| entry.unwrap().path());
    let py4j = libraries.into_iter().find(|path| path.to_str().unwrap().contains("py4j-")).unwrap();
    let packages = format!("{}:{}", home.parent().unwrap().display(), py4j.display());
    Sandbox::with_spark(of_python).unset("SPARK_HOME").env("PYTHONPATH", packages).profiles(PROFILES)
}

#[test]
fn two_suites_at_once_each_get_their_profile_and_their_own_spark() {
    let (pytest, sparks) = (provide("python", &["notebook"]).join("pytest"), [SPARK_3, SPARK_4]);
    let shared = Sandbox::empty();
    let run = |own: usize, profile: &str| {
        let machine = machine(sparks[own]).env("XDG_DATA_HOME", shared.root());
        // The same Spark is first on both paths, so the two share one stand-in.
        let path = format!("{}/bin:{}", provide("spark", &[SPARK_4]).display(), machine.variable("PATH"));
        let suite = fs::read(format!("{REPOSITORY}/tests/apps/sessions/test_session.py")).unwrap();
        let machine = machine.env("PATH", path).file("test_session.py", suite);
        let ran = machine.run(&format!("exec --profile {profile} -- {} -s -q", pytest.display())).succeeds();
        ran.says(&format!("session: {} {profile} day-True kept", sparks[own]))
            .never_says("too-late")
            .never_says("not-a-spark-key");
    };
    scope(|scope| {
        scope.spawn(|| run(0, "dev"));
        scope.spawn(|| run(1, "prod"));
    });
}

#[test]
fn a_notebook_shows_the_trace_in_the_cell_that_starts_the_session() {
    let (tools, machine) = (provide("python", &["notebook"]), machine(SPARK_3));
    let packages = format!("{REPOSITORY}/python:{}", machine.variable("PYTHONPATH"));
    let path = format!("{}:{}", machine.path("bin").display(), machine.variable("PATH"));
    let machine =
        machine.env("PYTHONPATH", packages).env("PYTHONDONTWRITEBYTECODE", "1").env("PATH", path).file("bin/.keep", "");
    std::os::unix::fs::symlink(SPARKRIG, machine.path("bin/sparkrig")).unwrap();
    let ran = machine.run_program(tools.join("python"), &format!("{REPOSITORY}/tests/apps/sessions/notebook.py"));
    let ran = ran.succeeds().says("1 sparkrig: Spark 3.5.10 on local[1] (client), profile").says("2 dev 2 6\n");
    let ran = ran.says("3 sparkrig: a session is already running, with these same options");
    assert_eq!(ran.says("4 Error: a Spark session is already running").stdout.matches("sparkrig: Spark").count(), 1);
}

#[test]
fn a_connect_server_gets_the_profile() {
    let machine = Sandbox::with_spark(SPARK_4).unset("SPARK_HOME").profiles(PROFILES).file("events/.keep", "");
    let root = machine.root().to_owned();
    let machine = machine.env("SPARK_LOG_DIR", &root).env("SPARK_PID_DIR", &root);
    let scripts = provide("spark", &[SPARK_4]).join("sbin");
    let logging = ["enabled=true", "dir=events", "compress=false", "rolling.enabled=false"]
        .map(|it| format!("--conf spark.eventLog.{it}"));
    let binding = "--conf spark.connect.grpc.binding.address=127.0.0.1 --conf spark.connect.grpc.binding.port=0";
    let start = scripts.join("start-connect-server.sh");
    machine.run(&format!("exec --profile prod {} -- {} {binding}", logging.join(" "), start.display())).succeeds();

    let deadline = Instant::now() + Duration::from_secs(180);
    let has_started = || machine.run_program("sh", "-c 'grep -l \"Connect server started\" *.out'").status == Some(0);
    while !has_started() && Instant::now() < deadline {
        sleep(Duration::from_millis(300));
    }
    let has_started = has_started();
    machine.run_program(scripts.join("stop-connect-server.sh"), "").succeeds();
    let log = machine.run_program("sh", "-c 'cat *.out'").says("sparkrig: Spark 4.3.0 on local[1]").stdout;
    assert!(has_started, "{log}");
    let review = machine.run("review last --conf spark.eventLog.dir=events --format json").succeeds().json();
    assert_eq!(review["properties"]["spark.acme.stage"], "prod");
}
