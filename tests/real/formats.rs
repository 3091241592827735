//! What we write for other programs, judged by those programs.

mod exports;

use crate::support::{REPOSITORY, Ran, SPARKRIG, Sandbox, provide, python};

fn validate(machine: &Sandbox, script: &str) -> Ran {
    machine.finish(machine.command(provide("python", &["validators"]).join("python")).args(["-c", script, REPOSITORY]))
}

#[test]
fn the_schema_accepts_our_files_and_refuses_a_typo() {
    let script = r#"
import glob, json, sys, tomllib, jsonschema
schema = json.load(open(sys.argv[1] + "/sparkrig.schema.json"))
for path in glob.glob(sys.argv[1] + "/profiles/*.toml") + [sys.argv[1] + "/examples/sparkrig.toml", "sparkrig.toml"]:
    jsonschema.validate(tomllib.load(open(path, "rb")), schema)
"#;
    let machine = Sandbox::empty();
    machine.run("init").succeeds();
    validate(&machine, script).succeeds();
    validate(&machine.profiles("profile.etl.extend = ['a']"), script).exits(1).says("'extend' was unexpected");
}

/// Each line is typed under the alias, with a Tab at its end; `expected` is the line that then runs.
const COMPLETED: [(&str, &str); 8] = [
    ("--executor-m", "--executor-memory"),
    ("--dry", "--dry-run"),
    ("--profile dynamic,nig", "--profile dynamic,nightly"),
    ("--cluster=pr", "--cluster=prod"),
    ("--conf spark.sql.shuffle.parti", "--conf spark.sql.shuffle.partitions="),
    ("--conf spark.eventLog.enabled=t", "--conf spark.eventLog.enabled=true"),
    ("--master yarn word_", "--master yarn word_count.py"),
    ("word_count.py --dry", "word_count.py --dry"),
];

fn assert_completes(shell: &str, arguments: &str, setup: &str) {
    // Completions reach the real program; a finished line only gets recorded.
    let program =
        format!("#!/bin/sh\n[ \"$1\" = __complete ] && exec {SPARKRIG} \"$@\"\necho \"$*\" >>\"$HOME/lines\"\n");
    let profiles = std::fs::read_to_string(format!("{REPOSITORY}/examples/sparkrig.toml")).unwrap();
    let machine = Sandbox::empty()
        .script("bin/sparkrig", &program)
        .profiles(&profiles)
        .file("word_count.py", "")
        .file("lines", "")
        .env("TERM", "dumb");
    let path = format!("{}:/usr/bin:/bin", machine.path("bin").display());
    let machine = machine.env("PATH", path).env("COMPLETIONS", format!("{REPOSITORY}/completions"));
    let mut typist = machine.command(python());
    typist
        .arg(format!("{REPOSITORY}/tests/apps/type_into_shell.py"))
        .arg(provide("program", &[shell]))
        .args([arguments, setup]);
    let screen =
        machine.finish(typist.args(COMPLETED.map(|(typed, _)| format!("spark-submit {typed}\t")))).succeeds().stdout;
    let lines = std::fs::read_to_string(machine.path("lines")).unwrap();
    assert_eq!(lines.lines().skip(1).collect::<Vec<_>>(), COMPLETED.map(|(_, expected)| expected), "{screen}");
}

#[test]
fn bash_completes() {
    assert_completes("bash", "--norc", "source $COMPLETIONS/sparkrig.bash; alias spark-submit=sparkrig");
}

#[test]
fn zsh_completes() {
    assert_completes(
        "zsh",
        "-f",
        "fpath+=$COMPLETIONS; autoload -U compinit; compinit -u; alias spark-submit=sparkrig",
    );
}

#[test]
fn fish_completes() {
    assert_completes("fish", "--no-config", "source $COMPLETIONS/sparkrig.fish; alias spark-submit=sparkrig");
}
