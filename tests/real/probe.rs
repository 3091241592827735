//! The trace is true: what the plan says is what a probe application receives from real Spark.

use std::io::Write;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::probe_jar::{machine, on_both_sparks, report, start_waiting};
use crate::support::{SPARK_4, SPARKRIG, Sandbox, provide, python};

on_both_sparks!(
    the_line_the_site_file_and_a_profile,
    flags_that_local_mode_drops,
    flags_that_standalone_drops,
    sizing_and_lists_on_yarn,
    a_properties_file_hides_the_site,
    indirect_ways_to_set_a_key,
    spark_env_and_variables,
    spark_env_has_the_same_effects,
    carriage_returns_and_a_value_that_is_never_checked,
    status_input_and_arguments,
    sigterm,
    exported_properties_read_back,
);

/// What spark-submit adds by itself.
const SPARKS_OWN: [&str; 7] = [
    "spark.app.name",
    "spark.app.submitTime",
    "spark.jars",
    "spark.submit.pyFiles",
    "spark.repl.local.jars",
    "spark.kubernetes.submitInDriver",
    "spark.driver.defaultExtraClassPath",
];

/// Launches the line, and holds all that the probe received against all that the dry run says, and against `expected`.
#[track_caller]
fn assert_true_trace(machine: &Sandbox, line: &str, expected: Value) -> Value {
    let plan = machine.plan(line);
    let report = report(&machine.run(line).succeeds());
    let planned = plan["properties"].as_object().unwrap();
    let received = report["properties"].as_object().unwrap();
    // Spark turns the files that it ships into URLs, and adds the application to its jars and Python files to its files.
    let as_typed = |value: &Value| {
        let value = value.as_str()?.replace(machine.root().to_str().unwrap(), "[ROOT]");
        Some(
            value
                .replace("file:///", "/")
                .replace("file://", "")
                .replace("file:", "")
                .replace(",[ROOT]/probe.jar", "")
                .replace("[ROOT]/", "")
                .replace(",a.py", ""),
        )
    };
    for key in planned.keys().chain(received.keys().filter(|key| !SPARKS_OWN.contains(&key.as_str()))) {
        assert_eq!(
            as_typed(&plan["properties"][key]["value"]),
            as_typed(&report["properties"][key]),
            "{key} in {line}"
        );
    }
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(as_typed(&report["properties"][key]), as_typed(value), "{key} in {line}");
    }
    report
}

fn the_line_the_site_file_and_a_profile(version: &str) {
    let site = "\u{feff}spark.lost 1\r\nspark.equals=a\nspark.colon : b\n! comment\nspark.inline c # stays\nspark.long d,\\\n   e\n\
                spark.quoted \"f\"\nspark.plain $HOME\nspark.escaped \\u00e9\\tg\\n  \nspark.over site\nother.key 1\n\
                spark.executor.extraJavaOptions -Da\nspark.driver.extraLibraryPath /site\n";
    let profiles = "[profile.default]\nconf = {'spark.over' = 'profile', 'spark.typed' = 'profile', 'spark.shop' = 'Café'}\n\
                    append = {'spark.executor.extraJavaOptions' = '-Db', 'spark.driver.extraJavaOptions' = '-Db'}";
    let line = "--name first --conf spark.app.name=conf --name=-last -c spark.typed=1 --conf=spark.typed=2 --conf 'spark. pad = x ' --conf other=1 \
                --conf spark.driver.memory=900m --driver-memory 600m --conf spark.driver.memory=700m --driver-java-options=-Dc \
                --conf spark.driver.extraClassPath=/conf --driver-class-path /flag --driver-library-path /flag --conf spark.driver.extraLibraryPath=/conf probe.jar";
    let expected = json!({
        "spark.lost": null, "spark.inline": "c # stays", "spark.long": "d,e", "spark.escaped": "é\tg\n", "spark.over": "profile",
        "spark.app.name": "-last", "spark.typed": "2", "spark. pad ": " x ", "spark.driver.memory": "700m",
        "spark.executor.extraJavaOptions": "-Da -Db", "spark.driver.extraJavaOptions": "-Db -Dc",
        "spark.driver.extraClassPath": "/flag", "spark.driver.extraLibraryPath": "/conf", "spark.master": "local[*]",
        "spark.shop": "Café",
    });
    let machine = machine(version).env("LANG", "C.UTF-8").site(site).profiles(profiles);
    let report = assert_true_trace(&machine, line, expected);
    let heap = report["heap_mib"].as_u64().unwrap();
    let command = report["command"].as_str().unwrap();
    assert!(command.contains("--conf spark.shop=Café ") && !command.contains("--properties-file"), "{command}");
    assert!((650..=700).contains(&heap), "{heap}");
}

const EVERY_SIZE: &str = "--executor-memory 3g --executor-cores 3 --num-executors 3 --total-executor-cores 3 --driver-cores 3 --queue q --supervise";

fn flags_that_local_mode_drops(version: &str) {
    let machine = machine(version).env("SPARK_EXECUTOR_CORES", "2").file("a.txt", "").file("a.py", "");
    let line =
        format!("--master local {EVERY_SIZE} --conf spark.executor.memory=2g --files a.txt --py-files a.py probe.jar");
    assert_true_trace(
        &machine,
        &line,
        json!({"spark.executor.memory": "2g", "spark.executor.cores": null, "spark.files": "a.txt"}),
    );
}

fn flags_that_standalone_drops(version: &str) {
    let line = format!("--master spark://127.0.0.1:1 {EVERY_SIZE} --conf spark.executor.memory=2g probe.jar");
    assert_true_trace(
        &machine(version),
        &line,
        json!({"spark.executor.memory": "3g", "spark.cores.max": "3", "spark.executor.instances": null}),
    );
    let line = format!("--master k8s://https://127.0.0.1:1 {EVERY_SIZE} probe.jar");
    assert_true_trace(
        &machine(version),
        &line,
        json!({"spark.executor.instances": "3", "spark.cores.max": null, "spark.yarn.queue": null}),
    );
}

fn sizing_and_lists_on_yarn(version: &str) {
    let machine =
        machine(version).unset("SPARKRIG_NO_SIZING").site("spark.yarn.dist.files site.txt\nspark.executor.cores 2");
    let machine = machine
        .file("site.txt", "")
        .file("a.txt", "")
        .file("a.jar", "")
        .file("b.jar", "")
        .profiles("profile.default.append.'spark.jars' = 'a.jar'");
    let line = "--master yarn --cluster 10x16x64g --resize --queue q --total-executor-cores 9 --files a.txt --jars b.jar probe.jar";
    let expected = json!({
        "spark.executor.instances": "29", "spark.executor.cores": "5", "spark.executor.memory": "19g", "spark.yarn.queue": "q",
        "spark.yarn.dist.files": "site.txt,a.txt", "spark.yarn.dist.jars": "a.jar,b.jar", "spark.cores.max": null,
    });
    assert_true_trace(&machine, line, expected);
}

fn a_properties_file_hides_the_site(version: &str) {
    let machine = machine(version)
        .site("spark.site 1")
        .file("first.conf", "spark.first 1")
        .file("own.conf", "spark.own 1\nspark.over own");
    let machine = machine.profiles("profile.default.conf = {'spark.over' = 'profile', 'spark.team' = 1}");
    let expected = json!({"spark.site": null, "spark.first": null, "spark.over": "own", "spark.team": "1"});
    assert_true_trace(&machine, "--properties-file first.conf --properties-file own.conf probe.jar", expected);
}

#[test]
fn the_options_of_spark_4() {
    let machine =
        machine(SPARK_4).site("spark.site 1\nspark.a site").file("own.conf", "spark.a own\nspark.b own\nspark.c own");
    let machine = machine.file("1.conf", "spark.b first\nspark.c first\nspark.list a").file("2.conf", "spark.c second");
    let machine = machine.profiles("profile.default.append.'spark.list' = 'é'");
    let line = "--extra-properties-file 1.conf --extra-properties-file 2.conf --properties-file own.conf --load-spark-defaults --driver-default-class-path /d probe.jar";
    assert_true_trace(
        &machine,
        line,
        json!({"spark.site": "1", "spark.a": "own", "spark.b": "first", "spark.c": "second", "spark.list": "é,a"}),
    );
}

fn indirect_ways_to_set_a_key(version: &str) {
    let profiles = "profile.default.conf = {'spark.d' = 'profile', 'spark.executor.memoryOverhead' = '1g'}";
    let machine = machine(version).site("spark.site site").profiles(profiles);
    let options = format!("{} -Dspark.third=submit -Dspark.last=submit", machine.variable("SPARK_SUBMIT_OPTS"));
    let machine = machine
        .env("JAVA_TOOL_OPTIONS", "-Dspark.first=C:\\tool -Dspark.second=tool")
        .env("JDK_JAVA_OPTIONS", "-Dspark.second='j d k' -Dspark.third=jdk")
        .env("SPARK_SUBMIT_OPTS", options)
        .env("_JAVA_OPTIONS", "-Dspark.last=java -Dspark.site=java");
    let line = "--driver-java-options '-Dspark.d=java -Dspark.site=java -Dspark.typed=java' --conf spark.typed=conf --conf spark.yarn.executor.memoryOverhead=2g probe.jar";
    let expected = json!({
        "spark.d": "java", "spark.site": "site", "spark.typed": "conf", "spark.executor.memoryOverhead": null,
        "spark.first": "C:\\tool", "spark.second": "j d k", "spark.third": "submit", "spark.last": "java",
    });
    assert_true_trace(&machine, line, expected);
}

#[test]
fn a_heap_size_that_java_reads_last_beats_the_drivers_memory() {
    let machine = machine(SPARK_4).env("_JAVA_OPTIONS", "-Xmx600m").env("JAVA_TOOL_OPTIONS", "-Xmx500m");
    let line = "--driver-memory 2g probe.jar";
    assert_eq!(machine.plan(line)["properties"]["spark.driver.memory"]["value"], "600m");
    let heap = report(&machine.run(line).succeeds())["heap_mib"].as_u64().unwrap();
    assert!((550..=600).contains(&heap), "{heap}");
}

fn spark_env_and_variables(version: &str) {
    let script = "echo once >>\"$HOME/loads\"\nMARK=set\nSPARK_EXECUTOR_MEMORY=3g\nSPARK_CONF_DIR=$HOME/moved\n";
    let machine = machine(version)
        .file("conf/spark-env.sh", script)
        .file("moved/spark-defaults.conf", "spark.executor.cores 4")
        .site("spark.unmoved 1");
    let variables = [
        ("MASTER", "yarn"),
        ("DEPLOY_MODE", "client"),
        ("SPARK_DRIVER_MEMORY", "600m"),
        ("SPARK_EXECUTOR_MEMORY", "2g"),
        ("SPARK_EXECUTOR_CORES", "2"),
    ];
    let machine = variables.into_iter().fold(machine, |machine, (name, value)| machine.env(name, value));
    let expected = json!({"spark.master": "yarn", "spark.executor.memory": "3g", "spark.executor.cores": "4", "spark.driver.memory": "600m"});
    assert_eq!(assert_true_trace(&machine, "probe.jar", expected)["mark"], "set");
    assert_eq!(std::fs::read_to_string(machine.path("loads")).unwrap(), "once\nonce\n", "one dry run and one launch");
}

fn spark_env_has_the_same_effects(version: &str) {
    // What Spark itself needs on `PATH` after the file has run, which is not bash.
    let script = "echo once >>\"$HOME/loads\"\nMARK=\"${0##*/} $* $PYTHONHASHSEED\"\nPYTHONHASHSEED=123\n\
                  JAVA_HOME=${JAVA_HOME:-$(dirname \"$(dirname \"$(readlink -f \"$(command -v java)\")\")\")}\nPATH=/nowhere\n";
    let machine = machine(version).file("conf/spark-env.sh", script);
    let ours = report(&machine.run("--quiet --name n probe.jar a").succeeds());
    assert_eq!(std::fs::read_to_string(machine.path("loads")).unwrap(), "once\n");
    let sparks = report(&machine.run_program("spark-submit", "--name n probe.jar a").succeeds());
    assert_eq!((&ours["mark"], &ours["environment"]), (&sparks["mark"], &sparks["environment"]));
    assert_eq!(ours["environment"]["PYTHONHASHSEED"], "123");
}

fn carriage_returns_and_a_value_that_is_never_checked(version: &str) {
    let line = "--master 'local\r' --driver-memory '600m\r' --conf 'spark.a\r=b\rc' \
                --conf spark.executor.memory=1.5g --executor-memory 2g 'probe.jar\r' 'x\r'";
    let expected = json!({"spark.master": "local", "spark.driver.memory": "600m", "spark.a": "bc", "spark.executor.memory": "1.5g"});
    assert_eq!(assert_true_trace(&machine(version), line, expected)["arguments"], json!(["x"]));
}

#[test]
fn a_pip_install_with_no_spark_home() {
    let installed = provide("spark", &[SPARK_4]).parent().unwrap().to_owned();
    let path = format!(
        "{}/bin:{}:{}",
        installed.display(),
        python().parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let machine =
        machine(SPARK_4).unset("SPARK_HOME").unset("SPARK_CONF_DIR").env("PATH", path).env("PYTHONPATH", &installed);
    let spark = machine.plan("probe.jar")["spark"].clone();
    assert_eq!([&spark["home"], &spark["version"]], [&json!(installed.join("pyspark")), &json!(SPARK_4)]);
    assert_eq!([&spark["scala"], &spark["hadoop"]], ["2.13", "3.5.0"]);
    assert_true_trace(&machine.profiles("profile.default.conf.'spark.a' = 1"), "probe.jar", json!({"spark.a": "1"}));
}

#[test]
fn a_script_in_front() {
    let machine = machine(SPARK_4)
        .file("etc/spark-defaults.conf", "spark.master yarn")
        .file("etc/spark-env.sh", "MARK=$VENDOR${JAVA_HOME:+/bin}");
    let finder = format!("for place in {}; do\n  export JAVA_HOME=$place\ndone\n", machine.variable("JAVA_HOME"));
    let machine = machine.file("bigtop-detect-javahome", finder).unset("JAVA_HOME");
    let script = format!(
        "#!/bin/bash\n. $HOME/bigtop-detect-javahome\nexport VENDOR=yes SPARK_HOME={}\nexport SPARK_CONF_DIR=${{SPARK_CONF_DIR:-$HOME/etc}}\nexec $SPARK_HOME/bin/spark-submit \"$@\"\n",
        machine.variable("SPARK_HOME")
    );
    let path = format!("{}:{}", machine.path("vendor").display(), std::env::var("PATH").unwrap());
    let machine =
        machine.script("vendor/spark-submit", &script).unset("SPARK_HOME").unset("SPARK_CONF_DIR").env("PATH", path);
    assert_eq!(assert_true_trace(&machine, "probe.jar", json!({"spark.master": "yarn"}))["mark"], "yes/bin");
}

fn status_input_and_arguments(version: &str) {
    let machine = machine(version);
    let ran = machine.run("probe.jar exit 7 --dry-run --conf 'a  b' '' '*' é").exits(7);
    assert_eq!(report(&ran)["arguments"], json!(["exit", "7", "--dry-run", "--conf", "a  b", "", "*", "é"]));
    let (output, mut input) = std::io::pipe().unwrap();
    input.write_all(b"typed\n").unwrap();
    drop(input);
    assert_eq!(
        report(&machine.finish(machine.command(SPARKRIG).args(["probe.jar", "read"]).stdin(output)).succeeds())["input"],
        "typed\n"
    );
}

fn sigterm(version: &str) {
    let machine = machine(version);
    let (mut child, _) = start_waiting(&machine);
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    // The JVM's own answer to the signal, which shows that it was the JVM that got it.
    assert_eq!(child.wait().unwrap().code(), Some(143));
}

fn exported_properties_read_back(version: &str) {
    let profiles = "profile.a.conf = {'spark.a b:c' = \"é 🙂 \\\\ # = \\\"\\nx\", 'spark.empty' = ''}";
    let machine = machine(version).site("spark.site 1").profiles(profiles);
    let line = "--profile a,geospatial --master yarn --executor-memory 2g probe.jar";
    let planned = machine.plan(line);
    let exported = machine.run(&format!("--dry-run --format properties {line}")).succeeds().stdout;
    let received = report(
        &machine
            .file("exported.conf", exported)
            .env("LANG", "C")
            .run_program("spark-submit", "--properties-file exported.conf probe.jar"),
    );
    for (key, property) in planned["properties"].as_object().unwrap() {
        assert_eq!(received["properties"][key], property["value"], "{key}");
    }
}

#[test]
fn only_the_flag_supervises_a_standalone_driver() {
    let line =
        "--verbose --master spark://127.0.0.1:1 --deploy-mode cluster --conf spark.driver.supervise=true probe.jar";
    machine(SPARK_4).run(line).says("no --supervise, over true").says("(spark.driver.supervise,false)");
}

#[test]
fn the_c_locale_garbles_what_is_typed() {
    let ran = machine(SPARK_4).env("LANG", "C").run("--conf spark.city=Zürich probe.jar").says("warning[bad-value]");
    assert_eq!(report(&ran)["properties"]["spark.city"], "Z??rich");
}
