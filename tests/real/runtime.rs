//! On real Spark, each kind of finding about the runtime is a launch that fails, and its fix one that runs.
//!
//! `scripts/prove-libraries.py` does the same for each row of the table of libraries, which takes too long for CI.

use serde_json::json;

use crate::support::{SPARK_3, SPARK_4, Sandbox, findings, provide};

const SESSION: &str = "from pyspark.sql import SparkSession\nspark = SparkSession.builder.getOrCreate()\n";

fn machine(version: &str) -> Sandbox {
    // Ivy's cache outlives the test, as a user's does.
    let ivy = provide("spark", &[version]).join("../../ivy");
    let site = format!("spark.master local[1]\nspark.ui.enabled false\nspark.jars.ivy {}\n", ivy.display());
    Sandbox::with_spark(version).site(&site).env("SPARKRIG_NO_SIZING", "1")
}

/// The fix of the line's one finding.
#[track_caller]
fn fix(machine: &Sandbox, line: &str, finding: &str) -> String {
    let plan = machine.plan(line);
    assert_eq!(findings(&plan), [finding], "{line}: {}", plan["findings"]);
    plan["findings"][0]["fix"].as_str().unwrap().to_owned()
}

#[track_caller]
fn assert_fails(machine: &Sandbox, line: &str, cause: &str) {
    assert_ne!(machine.run_program("spark-submit", line).says(cause).status, Some(0));
}

#[track_caller]
fn assert_runs(machine: &Sandbox, line: &str) {
    machine.run(&format!("--strict {line}")).succeeds();
}

#[test]
fn a_missing_format_and_driver_run_with_their_fixes() {
    let avro = "spark.range(1).write.format('avro').save('rows')\n";
    let jdbc = "spark.read.format('jdbc').option('url', 'jdbc:h2:mem:').option('query', 'select 1').load()\n";
    let machine = machine(SPARK_4).file("avro.py", [SESSION, avro].concat()).file("jdbc.py", [SESSION, jdbc].concat());
    let packages = fix(&machine, "avro.py", "warning class-not-found");
    let both = fix(&machine, &format!("{packages} jdbc.py"), "warning class-not-found");
    let (both, _) = both.split_once(", and add the option \"driver\", \"org.h2.Driver\"").unwrap();
    assert_fails(&machine, "avro.py", "Failed to find data source: avro");
    assert_fails(&machine, &format!("{both} jdbc.py"), "No suitable driver");
    let named = jdbc.replace(".load", ".option('driver', 'org.h2.Driver').load");
    assert_runs(&machine.file("app.py", [SESSION, avro, &named].concat()), &format!("{both} app.py"));
}

#[test]
fn a_jar_for_another_scala_is_known_by_its_contents() {
    let other = provide("spark", &[SPARK_3]).join(format!("jars/spark-mllib-local_2.12-{SPARK_3}.jar"));
    let machine = machine(SPARK_4).file("app.py", "").file("renamed.jar", std::fs::read(other).unwrap());
    assert_eq!(fix(&machine, "--jars renamed.jar app.py", "warning incompatible"), "use its build for Scala 2.13");
}

#[test]
fn sparks_own_jars_earn_no_finding_and_doctor_lists_them() {
    for version in [SPARK_3, SPARK_4] {
        let machine = machine(version).file("app.py", format!("{SESSION}spark.read.format('libsvm').load('a')\n"));
        let jars = format!("'{}/jars/*'", machine.variable("SPARK_HOME"));
        let listener = "--conf spark.extraListeners=org.apache.spark.scheduler.StatsReportListener";
        assert_eq!(machine.plan(&format!("--jars {jars} {listener} app.py"))["findings"], json!([]));
        fix(&machine, "gs://bucket/app.py", "warning class-not-found");
        machine
            .run("doctor")
            .succeeds()
            .says(version)
            .says("hdfs, http")
            .says("binaryFile, console, csv")
            .says("derby");
    }
}

#[test]
fn a_main_class_that_java_cannot_start() {
    let source =
        "package acme; public class Job { public static void main(String[] a) {} public static class Part {} }";
    let machine = machine(SPARK_4).file("Job.java", source);
    let build = "javac -d . Job.java && jar cf app.jar acme && cp app.jar signed.jar \
        && keytool -genkeypair -keyalg EC -alias a -dname CN=a -keystore keys -storepass made-up \
        && jarsigner -keystore keys -storepass made-up signed.jar a \
        && jar xf signed.jar && jar cf fat.jar acme META-INF";
    machine.finish(machine.command("sh").args(["-c", build])).succeeds();
    for (line, finding, cause) in [
        ("--class Job app.jar", "warning class-not-found", "Failed to load class"),
        ("--class 'acme.Job$Part' app.jar", "warning class-not-found", "NoSuchMethodException"),
        ("--class acme.Job fat.jar", "warning incompatible", "SecurityException"),
    ] {
        fix(&machine, line, finding);
        assert_fails(&machine, line, cause);
    }
    assert_runs(&machine, &format!("{} signed.jar", fix(&machine, "--class Job app.jar", "warning class-not-found")));
}

/// One launch has all that sparkrig could misjudge: plain Spark runs it, and so must sparkrig, with no finding.
#[test]
fn a_launch_that_hadoops_files_and_bash_env_make_valid() {
    let source = "public class Files extends org.apache.hadoop.fs.RawLocalFileSystem {
        java.net.URI uri = java.net.URI.create(\"file:///\");
        public void initialize(java.net.URI u, org.apache.hadoop.conf.Configuration c) throws java.io.IOException {
            super.initialize(u, c); uri = java.net.URI.create(u.getScheme() + \":///\"); }
        public java.net.URI getUri() { return uri == null ? super.getUri() : uri; }
        public static void main(String[] a) { System.out.println(\"ran \" + System.getenv(\"LARGE_11\").length()); } }";
    let property = |scheme: &str, inside: &str| format!("<property><name>fs.{scheme}.impl</name>{inside}</property>");
    let site = [
        property("twice", "<value>Gone</value>"),
        property("twice", "<value>Files</value>"),
        property("final", "<value>Files</value><final>true</final>"),
        property("final", "<value>Gone</value>"),
        property("empty", "<value>Files</value>"),
        property("empty", "<value></value>"),
        property("cdata", "<value><![CDATA[Files]]></value>"),
        "<property name='fs.short.impl' value='Files'/>".to_owned(),
    ];
    let mut machine = machine(SPARK_4)
        .file("Files.java", source)
        .file("conf/core-site.xml", format!("<configuration>{}</configuration>", site.concat()))
        .file("conf/spark-env.sh", "MARK=1");
    let jars = format!("{}/jars/*", machine.variable("SPARK_HOME"));
    machine.run_program("javac", &format!("-proc:none -cp '{jars}' Files.java")).succeeds();
    machine.run_program("jar", "cf files.jar Files.class").succeeds();
    machine.run_program("jar", "cf thin.jar Files.java").succeeds();
    for number in 0..12 {
        machine = machine.env(&format!("LARGE_{number}"), "x".repeat(100_000));
    }
    let root = machine.root().display().to_string();
    let files = ["twice", "final", "empty", "cdata", "short"].map(|scheme| format!("{scheme}://{root}/Files.java"));
    let line = format!("--strict --files {} --class Files thin.jar", files.join(","));
    let runs = |machine: &Sandbox, options: &str| {
        assert_eq!(machine.run(&format!("{options} {line}")).succeeds().stdout, "ran 100000\n");
    };

    let java = format!("{}/bin", machine.variable("JAVA_HOME"));
    let machine = machine.unset("PATH").unset("PYSPARK_PYTHON");
    runs(&machine, &format!("--driver-java-options '-cp conf:files.jar:{jars}'"));

    // Only `BASH_ENV` puts a Java on this `PATH`.
    let machine = machine.file("bin/.keep", "").file("startup.sh", format!("PATH={java}:/usr/bin:/bin"));
    std::os::unix::fs::symlink("/bin/bash", machine.path("bin/bash")).unwrap();
    let machine =
        machine.unset("JAVA_HOME").env("PATH", format!("{root}/bin")).env("BASH_ENV", format!("{root}/startup.sh"));
    runs(&machine, "--driver-class-path files.jar");

    // An agent's jar joins the class path.
    let agent = "public class Agent { public static void premain(String options) {} }";
    machine.write("Agent.java", agent);
    machine.write("manifest", "Premain-Class: Agent\n");
    let build = "javac Agent.java && jar cfm agent.jar manifest Agent.class Files.class";
    assert!(std::process::Command::new("sh").args(["-c", build]).current_dir(&root).status().unwrap().success());
    runs(&machine.file("conf/java-opts", "-javaagent:agent.jar\n"), "");
}
