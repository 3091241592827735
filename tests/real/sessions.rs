//! Sessions that Python, pytest, a kernel and Spark's own scripts start get their profiles.

use std::fs;
use std::net::TcpListener;
use std::path::PathBuf;
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use snapbox::{assert_data_eq, str};

use crate::support::{REPOSITORY, SPARK_3, SPARK_4, SPARKRIG, Sandbox, provide};

const PROFILES: &str = r#"
[profile.dev]
conf = { "spark.master" = "local[1]", "spark.ui.enabled" = false, "spark.acme.stage" = "dev", "spark.acme.day" = "never" }

[profile.prod]
extends = ["dev"]
conf = { "spark.acme.stage" = "prod" }

[profile.token]
from_env."spark.connect.authenticate.token" = "TEAM_PASS"

[profile.client]
extends = ["token"]
conf = { "spark.remote" = "sc://localhost:${{ port }}", "spark.sql.shuffle.partitions" = 7 }

[profile.tools]
env = { PYSPARK_PYTHON = "${{ root }}/team-python", PYTHONPATH = ["${{ root }}/lib"] }
"#;

/// Python has one Spark's package, and no `SPARK_HOME` says so.
pub fn machine(of_python: &str) -> Sandbox {
    let home = provide("spark", &[of_python]);
    let libraries = fs::read_dir(home.join("python/lib")).unwrap().map(|entry| entry.unwrap().path());
    let py4j = libraries.into_iter().find(|path| path.to_str().unwrap().contains("py4j-")).unwrap();
    let packages = format!("{}:{}", home.parent().unwrap().display(), py4j.display());
    Sandbox::with_spark(of_python).unset("SPARK_HOME").env("PYTHONPATH", packages).profiles(PROFILES)
}

/// Python can also import `sparkrig`.
pub fn with_module(machine: Sandbox) -> Sandbox {
    let packages = format!("{REPOSITORY}/python:{}", machine.variable("PYTHONPATH"));
    let path = format!("{}:{}", machine.path("bin").display(), machine.variable("PATH"));
    let machine =
        machine.env("PYTHONPATH", packages).env("PYTHONDONTWRITEBYTECODE", "1").env("PATH", path).file("bin/.keep", "");
    std::os::unix::fs::symlink(SPARKRIG, machine.path("bin/sparkrig")).unwrap();
    machine
}

pub fn connect_python() -> PathBuf {
    provide("python", &["connect"]).join("python")
}

#[test]
fn two_suites_at_once_each_get_their_profile_and_their_own_spark() {
    let pytest = provide("python", &["notebook"]).join("pytest");
    let sparks = [SPARK_3, SPARK_4];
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
    let tools = provide("python", &["notebook"]);
    let machine = with_module(machine(SPARK_3));
    let ran = machine.run_program(tools.join("python"), &format!("{REPOSITORY}/tests/apps/sessions/notebook.py"));
    let ran = ran.succeeds().says("1 sparkrig: Spark 3.5.10 on local[1] (client), profile").says("2 dev 2 6\n");
    let ran = ran.says("3 sparkrig: a session is already running, with these same options");
    assert_eq!(ran.says("4 Error: a Spark session is already running").stdout.matches("sparkrig: Spark").count(), 1);
}

#[test]
fn a_connect_server_gets_the_profile_and_python_reaches_it() {
    let machine = with_module(machine(SPARK_4)).file("events/.keep", "").env("TEAM_PASS", "hollyhock");
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let root = machine.root().to_owned();
    let machine = machine.env("SPARK_LOG_DIR", &root).env("SPARK_PID_DIR", &root);
    let scripts = provide("spark", &[SPARK_4]).join("sbin");
    let logging = ["enabled=true", "dir=events", "compress=false", "rolling.enabled=false"]
        .map(|it| format!("--conf spark.eventLog.{it}"));
    let binding =
        format!("--conf spark.connect.grpc.binding.address=127.0.0.1 --conf spark.connect.grpc.binding.port={port}");
    let start = scripts.join("start-connect-server.sh");
    machine
        .run(&format!("exec --profile prod,token {} -- {} {binding}", logging.join(" "), start.display()))
        .succeeds();

    let deadline = Instant::now() + Duration::from_secs(180);
    let has_started = || machine.run_program("sh", "-c 'grep -l \"Connect server started\" *.out'").status == Some(0);
    while !has_started() && Instant::now() < deadline {
        sleep(Duration::from_millis(300));
    }
    let has_started = has_started();
    let client = format!("{} {REPOSITORY}/tests/apps/sessions/client.py", connect_python().display());
    let clients = [
        machine.run(&format!("exec --profile client --var port={port} -- {client}")),
        machine.run(&format!("exec --remote 'sc://localhost:{port}/;token=hollyhock' -- {client}")),
        machine.run_program("env", &format!("{client} --profile=client --var=port={port}")),
    ];
    let review = machine.run("review last --conf spark.eventLog.dir=events --format json");
    machine.run_program(scripts.join("stop-connect-server.sh"), "").succeeds();
    let log = machine.run_program("sh", "-c 'cat *.out'").says("sparkrig: Spark 4.3.0 on local[1]").stdout;
    assert!(has_started, "{log}");
    assert_data_eq!(
        clients.map(|ran| ran.succeeds().stdout).concat(),
        str![[r#"
pyspark.sql.connect.session prod 7
pyspark.sql.connect.session prod 200
pyspark.sql.connect.session prod 7

"#]]
    );
    assert_eq!(review.succeeds().json()["properties"]["spark.acme.stage"], "prod");
}

#[test]
fn a_session_that_findspark_leads_elsewhere_gets_the_profile_and_its_python() {
    let python = connect_python();
    let team_python = format!("#!/bin/sh\nexport STARTED_BY=team\nexec {} \"$@\"\n", python.display());
    // The Spark on PATH is not the one that the code chooses.
    let machine = Sandbox::with_spark(SPARK_4).profiles(PROFILES).script("team-python", &team_python);
    let machine = machine.file("lib/shared.py", "");
    let home = provide("spark", &[SPARK_3]);
    let job = format!("{REPOSITORY}/tests/apps/sessions/with_findspark.py {}", home.display());
    let machine = machine.env("PYTHONPATH", home.parent().unwrap());
    let ran = machine.run(&format!("exec --profile dev,tools -- {} {job}", python.display())).succeeds();
    assert_data_eq!(
        ran.stdout,
        str![[r#"
3.5.10 dev
lists: ['[ROOT]/lib']
module: [ROOT]/lib/shared.py
worker: team

"#]]
    );
}

#[test]
fn a_pipeline_gets_the_profile() {
    let source = "from pyspark.sql import SparkSession\n\
                  print('stage:', *map(SparkSession.active().conf.get, ['spark.acme.stage', 'spark.master']))";
    let machine = machine(SPARK_4).env("PYSPARK_PYTHON", connect_python()).file(
        "steps/a.py",
        format!(
            "{source}\nfrom pyspark import pipelines\n\
         @pipelines.materialized_view\ndef numbers(): return SparkSession.active().range(3)"
        ),
    );
    let storage = machine.path("storage");
    let spec =
        format!("name: p\nstorage: file://{}\nlibraries:\n  - glob:\n      include: steps/**\n", storage.display());
    // This makes Spark bind its own server to any free port.
    let machine = machine.file("p.yml", spec).env("SPARK_TESTING", "1");
    let binding = "--conf spark.connect.grpc.binding.address=127.0.0.1";
    let ran = machine.run(&format!("exec --profile dev {binding} -- spark-pipelines dry-run --spec p.yml")).succeeds();
    ran.says("stage: dev local\n").says("Run is COMPLETED");
}
