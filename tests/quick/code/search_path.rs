//! Where modules are found on a real disk, and what a launch says when they cannot be read.

use serde_json::Value;

use super::jar::jar;
use crate::support::{Sandbox, won};

const NOT_READ: &str = "was not fully read";

fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    jar(&files.iter().map(|(name, text)| (*name, text.as_bytes().to_vec())).collect::<Vec<_>>())
}

fn session(name: &str) -> String {
    format!("def get():\n    return SparkSession.builder.appName('{name}').getOrCreate()\n")
}

/// The module `shared` is in every place, and names the application after that place.
fn machine() -> Sandbox {
    Sandbox::with_fake_spark("4.3.0")
        .file("jobs/job.py", "import pandas\nimport shared\nspark = shared.get()\n")
        .file("one/shared.py", session("one"))
        .file("two/shared.py", session("two"))
        .file("deps.zip", zip(&[("shared/__init__.py", &session("zip")), ("src/shared.py", &session("inside"))]))
        .file("deps.egg", zip(&[("shared.py", &session("egg"))]))
}

#[track_caller]
fn found_in(machine: &Sandbox, line: &str) -> String {
    let plan = machine.plan(line);
    assert!(!notes(&plan).contains(NOT_READ), "{}", notes(&plan));
    won(&plan, "spark.app.name").replace(" code", "")
}

fn notes(plan: &Value) -> String {
    plan["notes"].to_string()
}

#[test]
fn the_order_is_beside_then_py_files_then_pythonpath() {
    let machine = machine().env("PYTHONPATH", "missing:two:one");
    for (py_files, expected) in [
        ("app.py", "two"),
        ("deps.zip,deps.egg", "zip"),
        ("deps.egg,one/shared.py", "egg"),
        ("one", "one"),
        // All `.py` files share the place of the first.
        ("app.py,deps.zip,one/shared.py", "one"),
    ] {
        assert_eq!(found_in(&machine, &format!("--py-files {py_files} jobs/job.py")), expected);
    }
    let machine = machine.env("PYTHONPATH", "deps.zip/src");
    assert_eq!(found_in(&machine, "jobs/job.py"), "inside");
    let machine = machine.file("jobs/shared.py", session("beside"));
    machine.run_program("ln", "-s jobs/job.py link.py").succeeds();
    assert_eq!(found_in(&machine, "--py-files deps.zip link.py"), "beside");
}

#[test]
fn the_path_comes_from_any_source() {
    assert_eq!(found_in(&machine(), "--conf spark.submit.pyFiles=deps.egg jobs/job.py"), "egg");
    assert_eq!(found_in(&machine().site("spark.submit.pyFiles deps.zip"), "jobs/job.py"), "zip");
    let profiles = "[profile.a.conf]\n'spark.submit.pyFiles' = 'deps.egg'\n[profile.b.env]\nPYTHONPATH = 'one'\n";
    let machine = machine().profiles(profiles);
    assert_eq!(found_in(&machine, "--profile a jobs/job.py"), "egg");
    assert_eq!(found_in(&machine, "--profile b jobs/job.py"), "one");
}

#[test]
fn an_origin_is_the_modules_own_file_and_line() {
    let machine = machine();
    let line = "--name line --py-files deps.zip jobs/job.py";
    assert_eq!(machine.plan(line)["properties"]["spark.app.name"]["origin"], "[ROOT]/deps.zip/shared/__init__.py:2");
    machine.run("--name line --py-files deps.egg jobs/job.py").succeeds().says("shared.py:2, over line from --name");
}

#[test]
fn cluster_mode_has_only_what_is_shipped() {
    let machine = machine().file("jobs/shared.py", session("beside")).env("PYTHONPATH", "two");
    let yarn = "--master yarn";
    let kubernetes = "--master k8s://127.0.0.1:1";
    let line = |master: &str, rest: &str| format!("--no-sizing {master} --deploy-mode cluster {rest} jobs/job.py");
    assert!(notes(&machine.plan(&line(yarn, ""))).contains("job.py:2 imports shared, and it is not in --py-files"));
    assert_eq!(found_in(&machine, &line(yarn, "--py-files deps.zip,one/shared.py")), "one");
    assert_eq!(found_in(&machine, &line(kubernetes, "--py-files deps.zip,one/shared.py")), "zip");
    let folder = machine.path("two");
    let plan = machine.env("PYTHONPATH", folder).plan(&line(yarn, "--py-files deps.zip"));
    assert!(notes(&plan).contains("on the cluster's nodes"));
}

#[test]
fn a_note_tells_of_unread_code_even_where_nothing_is_sized() {
    let machine = machine().file("old.py", "print 'two'\nSparkContext()");
    for (line, reason) in [
        ("jobs/job.py", "job.py:2 imports shared, and it is not beside the application"),
        (
            "--py-files s3a://b/deps.zip,deps.egg jobs/job.py",
            "it may be in deps.zip, which is not a file on this machine",
        ),
        ("'https://me:hunter2@example.com/job.py?sig=hunter2#a.py'", "job.py is not a file on this machine"),
        ("--py-files '*.zip' jobs/job.py", "it may be in *.zip, a pattern that sparkrig does not expand"),
        ("old.py", "old.py does not parse"),
    ] {
        let notes = notes(&machine.plan(&format!("--no-sizing {line}")));
        assert!(notes.contains(NOT_READ) && notes.contains(reason) && !notes.contains("hunter2"), "{notes}");
    }
    machine.run("--no-sizing jobs/job.py").succeeds().says(NOT_READ);
    assert_eq!(found_in(&machine, "--py-files s3a://b/other.py,deps.egg,s3a://b/deps.zip jobs/job.py"), "egg");
}

#[test]
fn well_known_packages_are_not_looked_for_in_archives() {
    let source = "import boto3, pandas\nfrom airflow.models import Variable\nSparkContext(appName='own')";
    let machine = machine().file("own.py", source).file("damaged.zip", "no");
    assert_eq!(found_in(&machine, "--py-files s3a://b/deps.zip,damaged.zip own.py"), "own");
}

#[test]
fn pipes_bombs_and_damaged_archives_end_in_a_note() {
    let whole = zip(&[("shared.py", &session("zip"))]);
    let mut bad_data = whole.clone();
    bad_data[45..55].fill(0xff);
    let machine = machine()
        .file("cut.zip", &whole[..whole.len() - 10])
        .file("bad-data.zip", bad_data)
        .file("empty.zip", "")
        .file("ends.zip", whole[whole.len() - 22..].repeat(20_000))
        .file("bomb.zip", zip(&[("shared.py", &" ".repeat(3 << 20))]));
    machine.run_program("mkfifo", "pipe.zip pipe.py jobs/shared.py").succeeds();
    for (py_files, reason) in [
        ("cut.zip", "cut.zip cannot be read"),
        ("bad-data.zip", "shared.py cannot be read"),
        ("empty.zip", "empty.zip cannot be read"),
        ("ends.zip", "ends.zip cannot be read"),
        ("bomb.zip", "shared.py is larger than the limit"),
        ("pipe.zip", "it is not beside the application"),
    ] {
        let notes = notes(&machine.plan(&format!("--py-files {py_files} jobs/job.py")));
        assert!(notes.contains(reason), "{notes}");
    }
    assert!(notes(&machine.plan("pipe.py")).contains("it is not a regular file"));
}

#[test]
fn nothing_is_run() {
    let machine = machine().file("jobs/shared.py", format!("open('ran', 'w')\n{}", session("beside")));
    assert_eq!(found_in(&machine, "jobs/job.py"), "beside");
    assert!(!machine.path("ran").exists());
}

#[test]
fn an_option_that_an_imported_module_parses_is_the_applications() {
    let machine = machine().file("jobs/shared.py", format!("{}parser.add_argument('--dry-run')", session("beside")));
    machine.run("jobs/job.py --dry-run").succeeds().never_says("after-application");
}

#[test]
fn a_computed_key_that_cannot_be_a_size_puts_only_its_own_kind_in_doubt() {
    let source = "SparkSession.builder.config('spark.sql.catalog.%s.type' % name, 'hive').getOrCreate()";
    let line = "--conf spark.sql.catalog.lake.type=rest --conf spark.sql.ansi.enabled=true own.py";
    let plan = machine().file("own.py", source).plan(line);
    let in_doubt: Vec<_> = plan["may_override"].as_array().unwrap().iter().map(|setting| &setting["key"]).collect();
    assert_eq!(in_doubt, ["spark.sql.catalog.lake.type"]);
    assert!(!notes(&plan).contains(NOT_READ), "{}", notes(&plan));
}

#[test]
fn a_module_that_two_archives_hold_is_not_known_once_the_session_runs() {
    let machine = machine().file("late.py", "SparkContext()\nimport shared");
    let notes = notes(&machine.plan("--py-files deps.zip,deps.egg late.py"));
    assert!(notes.contains("late.py:2 imports shared, and --py-files holds it twice"), "{notes}");
}
