//! `keep-warm` reuses a server, and only one that started as this session's would.

use serde_json::{Value, json};

use crate::sessions::{connect_python, machine, with_module};
use crate::support::{REPOSITORY, SPARK_4, SPARKRIG, Sandbox};

/// Stops its servers when dropped.
struct User(Sandbox);

impl Drop for User {
    fn drop(&mut self) {
        self.0.run("warm --stop");
    }
}

impl User {
    /// What the session saw, its server's id, and whether the trace said that the server was running.
    #[track_caller]
    fn run(&self, variables: &str, values: &str) -> (Value, Value, bool) {
        let python = format!("{} {REPOSITORY}/tests/apps/sessions/kept.py {values}", connect_python().display());
        let exec = format!("{SPARKRIG} exec --profile dev,keep-warm --");
        let front = if variables.contains("WITH_ACTIVATE") { "" } else { &exec };
        let ran = self.0.run_program("env", &format!("{variables} {front} {python}")).succeeds();
        let mut seen = ran.json();
        let id = seen.as_object_mut().unwrap().remove("app.id").unwrap();
        (seen, id, ran.says("the code's session builder").stderr.contains("uses the Spark that is running"))
    }
}

#[test]
fn a_server_is_reused_until_its_settings_jars_or_variables_differ() {
    let user = with_module(machine(SPARK_4)).unset("PYSPARK_PYTHON").site("spark.acme.site kept\n");
    let path = format!("{}:{}", user.variable("PYTHONPATH"), user.path("own").display());
    let user = user.env("PYTHONPATH", path).file("own/sitecustomize.py", "import sys\nsys.has_own_hook = True\n");
    let user = User(
        user.file("rates.py", "RATE = 1\n")
            .file("lib.jar", b"PK\x05\x06".iter().chain(&[0; 18]).copied().collect::<Vec<_>>()),
    );
    let expected = |rate: u8, stage: &str, variable: &str| {
        json!({
            "master": "local[2]", "acme.site": "kept", "acme.stage": stage, "has_own_hook": true,
            "worker": format!("{rate} {variable}"), "file": format!("RATE = {rate}"),
        })
    };
    let jar = "spark.jars=lib.jar";
    let (seen, first, was_running) = user.run("", jar);
    assert_eq!((seen, was_running), (expected(1, "dev", "None"), false));

    user.0.run_program("grep", "-rl larkspur .").exits(1);
    user.0.run_program("ps", "-ww -C java -o args").says("SparkConnectServer").never_says("larkspur");

    // Neither a worker's modules nor the cache outlive a run.
    user.0.write("rates.py", "RATE = 2\n");
    assert_eq!(user.run("TERM=vt100 PYTEST_CURRENT_TEST=a", jar), (expected(2, "dev", "None"), first.clone(), true));

    let (seen, second, was_running) = user.run("WITH_ACTIVATE=1 STAGE=b", jar);
    assert_eq!((seen, was_running), (expected(2, "dev", "b"), false));
    let (seen, third, was_running) = user.run("", &format!("{jar} spark.acme.stage=own"));
    assert_eq!((seen, was_running), (expected(2, "own", "None"), false));
    user.0.run_program("touch", "lib.jar").succeeds();
    let (_, fourth, was_running) = user.run("", jar);
    assert!(!was_running && [second, third, fourth].iter().all(|id| *id != first));

    user.0.run("warm --stop").prints("Stopped 3 Spark servers.\n");
    user.0.run_program("pgrep", &format!("-f {}", user.0.path("conf").display())).exits(1);
}

#[test]
fn a_session_with_files_for_its_code_starts_as_usual() {
    let job =
        "from pyspark.sql import SparkSession\nSparkSession.builder.getOrCreate()\nimport rates\nprint(rates.RATE)\n";
    let user = User(machine(SPARK_4).file("app.py", job).file("lib/rates.py", "RATE = 3\n"));
    let line = format!("exec --profile keep-warm --py-files lib/rates.py -- {} app.py", connect_python().display());
    let ran = user.0.run(&line).succeeds().says("not kept warm, since a session of Spark Connect would not get");
    assert_eq!(ran.stdout, "3\n");
}
