//! Java uses the archive of `sparkrig warm`, and a job cannot tell.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;

use crate::support::{REPOSITORY, Ran, SPARK_4, SPARKRIG, Sandbox, provide, python};

const LOG_SETTINGS: &str = "rootLogger.level = error\nrootLogger.appenderRef.0.ref = out\nappender.0.type = Console\n\
    appender.0.name = out\nappender.0.layout.type = PatternLayout\nappender.0.layout.pattern = the site's log: %m%n\n";
/// The user's jar has a resource that the conf folder has too, and the conf folder has one of Hadoop's.
const LINE: &str = "--driver-class-path lib/*:classes --driver-java-options -Xlog:class+load:file=loaded:none:filecount=0 \
    --class Surroundings lib/own.jar";

/// Whether the last JVM took Spark's classes from the archive.
fn used_archive(machine: &Sandbox) -> bool {
    let loaded = fs::read_to_string(machine.path("loaded")).unwrap();
    fs::remove_file(machine.path("loaded")).unwrap();
    loaded.contains("org.apache.spark.SparkConf source: shared objects file")
}

/// A machine on which `warm` runs `python` for each of its jobs, with `$REAL` for the interpreter.
fn machine(python_script: &str) -> Sandbox {
    let machine = Sandbox::with_spark(SPARK_4)
        .unset("JAVA_HOME")
        .unset("SPARK_SUBMIT_OPTS")
        .script("for-warm/python", &format!("#!/bin/sh\nREAL={}\n{python_script}\n", python().display()))
        .file("conf/log4j2.properties", LOG_SETTINGS)
        .file("conf/hive-site.xml", "<configuration/>")
        .file("conf/core-default.xml", "<configuration/>")
        .file("classes/hive-site.xml", "<configuration/>")
        .file("lib/.keep", "");
    let home = machine.variable("SPARK_HOME");
    let compile = format!("-d classes -cp {home}/jars/* {REPOSITORY}/tests/apps/probe/Surroundings.java");
    machine.run_program("javac", &format!("-proc:none --release 17 {compile}")).succeeds();
    machine.run_program("jar", "cf lib/own.jar -C classes .").succeeds();
    let cache = machine.path("the user's cache");
    machine.env("XDG_CACHE_HOME", cache)
}

fn warm(machine: &Sandbox) -> Ran {
    let mut command = machine.command(SPARKRIG);
    machine.finish(command.arg("warm").env("PYSPARK_PYTHON", machine.path("for-warm/python"))).succeeds()
}

/// Gives what the job prints.
fn assert_same_with_archive(machine: &Sandbox) -> String {
    let plain = machine.run_program("spark-submit", LINE).succeeds().says("the site's log: logged").output();
    assert!(!used_archive(machine));
    assert_eq!(machine.run(&format!("--no-sizing --quiet {LINE}")).succeeds().output(), plain);
    assert!(used_archive(machine));
    plain
}

/// Each Java checks an archive's class path by rules of its own. To load `spark-submit` is training enough to show them.
#[test]
fn newer_javas_take_the_archive() {
    for version in ["21", "25"] {
        let machine = machine("").env("JAVA_HOME", provide("jdk", &[version]));
        warm(&machine).says(&format!("Java {version}"));
        assert_same_with_archive(&machine);
    }
}

/// One test, since the archive takes a minute to build.
#[test]
fn a_job_is_the_same_with_the_archive_and_after_it_is_damaged() {
    // The sample runs once, in the training's warm JVM. Its two timed runs would each start a session.
    let machine = machine(
        "case $1 in *train.py) $REAL \"$1\" && exec $REAL sample.py;; *sample.py) ;; *) exec $REAL \"$@\";; esac",
    );
    let home = provide("spark", &[SPARK_4]);
    warm(&machine).says("Training: Parquet").says("times as fast");
    let plain = assert_same_with_archive(&machine);

    let session = "import pyspark; print(pyspark.SparkContext().getConf().get('spark.ui.enabled'))";
    let session = format!("import sys, glob; sys.path += glob.glob('{}/python/lib/*.zip'); {session}", home.display());
    let mut exec = machine.command(SPARKRIG);
    exec.args("exec --profile fast-start --driver-java-options -Xlog:class+load:file=loaded --".split(' '));
    machine.finish(exec.arg(python()).args(["-c", &session])).succeeds().says("with the class archive").says("false\n");
    assert!(used_archive(&machine));

    // The damage comes after the plan, so Java itself must notice it.
    let plan = machine.plan(&format!("--no-sizing {LINE}")).to_string();
    let plan: serde_json::Value =
        serde_json::from_str(&plan.replace("[ROOT]", machine.root().to_str().unwrap())).unwrap();
    let words: Vec<_> = plan["command"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect();
    let class_path = plan["properties"]["spark.driver.extraClassPath"]["value"].as_str().unwrap();
    let archive = class_path.split_once("empty.jar").unwrap().0.to_owned() + "classes.jsa";
    let archive = File::options().write(true).open(archive).unwrap();
    archive.write_all_at(&[0x55; 1 << 20], 20 << 20).unwrap();
    assert_eq!(machine.finish(machine.command(words[0]).args(&words[1..])).succeeds().output(), plain);
    assert!(!used_archive(&machine));

    // Java crashes on an archive that is cut off, whatever its options, so sparkrig must notice that.
    archive.set_len(50 << 20).unwrap();
    assert_eq!(machine.run(&format!("--no-sizing --quiet {LINE}")).succeeds().output(), plain);
    machine.run("doctor").says("not used, since it is damaged");
}
