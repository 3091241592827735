//! Each way of installing gives a program that runs the example, outside the checkout.

mod support;

use std::path::Path;
use std::process::Command;

use support::{REPOSITORY, SPARK_4, Sandbox, provide, python};

#[track_caller]
fn run(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?}");
}

/// Cargo tells a test about its package. Build scripts watch those variables, and would build again for each checkout.
fn build(program: &str) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|start| name.to_string_lossy().starts_with(start)) {
            command.env_remove(name);
        }
    }
    command
}

fn machine() -> Sandbox {
    let machine = Sandbox::with_spark(SPARK_4);
    run(Command::new("cp").arg("-R").arg(format!("{REPOSITORY}/examples/.")).arg(machine.root()));
    machine
}

#[track_caller]
fn assert_runs_example(machine: &Sandbox, program: &Path) {
    let ran = machine
        .run_program(program, "--profile etl,geospatial --conf spark.sql.shuffle.partitions=4 word_count.py")
        .succeeds();
    ran.says("--conf, over 100").says("profile geospatial").says("| the|    4|").says("shuffle partitions: 4");
}

/// Unoptimised builds, which take a third of the time and link the same way.
#[test]
fn cargo_install_from_git() {
    let machine = machine();
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let mut install = build(env!("CARGO"));
    run(install
        .args(["install", "--quiet", "--locked", "--debug", "--git", &format!("file://{REPOSITORY}"), "--root"])
        .arg(machine.root())
        .arg("--target-dir")
        .arg(target));
    assert_runs_example(&machine, &machine.path("bin/sparkrig"));
}

#[test]
fn pip_install_of_a_wheel_that_runs_on_an_old_glibc() {
    let machine = machine();
    run(build(&format!("{REPOSITORY}/scripts/wheel"))
        // It shares nothing with the other builds. In a folder of its own, it need not wait for them.
        .env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("wheel"))
        .args(["--quiet", "--profile", "dev", "--out"])
        .arg(machine.path("dist")));
    let mut install = Command::new(python());
    run(install
        .args(["-m", "pip", "install", "--quiet", "--no-index", "sparkrig", "--find-links", "dist", "--target", "."])
        .env("PIP_ROOT_USER_ACTION", "ignore")
        .current_dir(machine.root()));
    assert_runs_example(&machine, &machine.path("bin/sparkrig"));
    assert!(machine.path("sparkrig/py.typed").exists());
    let session = "import sys, glob, os; home = os.environ.pop('SPARK_HOME'); \
        sys.path += [os.path.dirname(home), *glob.glob(home + '/python/lib/py4j*')]; \
        import sparkrig, pyspark; sparkrig.activate('etl'); \
        print('zone', pyspark.SparkContext().getConf().get('spark.sql.session.timeZone'))";
    machine.finish(machine.command(python()).args(["-c", session])).succeeds().says("profile etl").says("zone UTC");
    if cfg!(target_os = "linux") {
        let glibc = provide("old-glibc", &[]);
        let line = format!(
            "--inhibit-cache --library-path {} bin/sparkrig --profile nightly --dry-run word_count.py",
            glibc.display()
        );
        machine
            .env("HADOOP_CONF_DIR", "conf")
            .run_program(glibc.join("ld-2.17.so"), &line)
            .succeeds()
            .says("29 executors");
    }
}
