//! Scripts in front of Spark, each run by real bash against a Spark that prints what it gets.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};
use snapbox::{assert_data_eq, str};

use crate::support::{SPARKRIG, Sandbox, python, won};

/// These two have the shape of Spark's own.
const SUBMIT: &str = r#"#!/bin/bash
if [ -z "${SPARK_HOME}" ]; then
  source "$(dirname "$0")"/find-spark-home
fi
export PYTHONHASHSEED=0
exec "${SPARK_HOME}"/bin/spark-class org.apache.spark.deploy.SparkSubmit "$@"
"#;
const SPARK_CLASS: &str = r#"#!/bin/bash
export SPARK_CONF_DIR=${SPARK_CONF_DIR:-$HOME/spark/conf}
if [[ -z $SPARK_ENV_LOADED && -f $SPARK_CONF_DIR/spark-env.sh ]]; then set -a; . "$SPARK_CONF_DIR/spark-env.sh"; fi
echo "$(realpath "$SPARK_CONF_DIR") [$MASTER$SPARK_EXECUTOR_CORES$SEEN] ${*:2}"
for name in ${!SPARKRIG_CARRIED@}; do echo "$name"; done
"#;
const FOLLOWS_LINKS: &str = r#"SOURCE="${BASH_SOURCE[0]}"
  BIN_DIR="$( dirname "$SOURCE" )"
  while [ -h "$SOURCE" ]
  do
    SOURCE="$(readlink "$SOURCE")"
    [[ $SOURCE != /* ]] && SOURCE="$DIR/$SOURCE"
    BIN_DIR="$( cd -P "$( dirname "$SOURCE"  )" && pwd )"
  done
  BIN_DIR="$( cd -P "$( dirname "$SOURCE" )" && pwd )""#;
const LINE: &str = "--cluster 10x16x64g app.py";

/// In a script, `ROOT` is the machine's folder, `SUBMIT` is Spark's launcher and `CALL` hands the line to it.
fn behind(script: &str) -> Sandbox {
    let machine = Sandbox::with_fake_spark("4.3.0").unset("SPARK_CONF_DIR");
    let root = machine.root().display().to_string();
    let shebang = if script.starts_with("#!") { "" } else { "#!/bin/bash\n" };
    let script = script.replace("CALL", "exec SUBMIT \"$@\"").replace("SUBMIT", "ROOT/spark/bin/spark-submit");
    let script = script.replace("ROOT", &root).replace("PYTHON3", python().to_str().unwrap());
    let site = |folder| format!("spark.master yarn\nspark.folder {folder}\nspark.jars local:/site.jar");
    machine
        .script("spark/bin/spark-submit", SUBMIT)
        .script("spark/bin/spark-submit.distro", SUBMIT)
        .script("spark/bin/spark-class", SPARK_CLASS)
        .file("spark/bin/find-spark-home", "export SPARK_HOME=$HOME/spark")
        .file("spark/conf/spark-defaults.conf", site("spark/conf"))
        .file("other/spark-defaults.conf", site("other"))
        .file("site.env", format!("export SPARK_CONF_DIR={root}/other"))
        .file("bigtop-detect-javahome", include_str!("../fixtures/detect-javahome.sh"))
        .script("vendor/spark-submit", &format!("{shebang}{script}\n"))
        .env("SPARKRIG_SPARK_SUBMIT", format!("{root}/vendor/spark-submit"))
}

fn with_named_folder(machine: Sandbox) -> Sandbox {
    let folder = machine.path("other");
    machine.env("SPARK_CONF_DIR", folder)
}

fn is_sized(plan: &Value) -> bool {
    won(plan, "spark.executor.cores").ends_with("sizing")
}

/// The launch is sized, and its trace names the Spark and the site's file that bash arrives at.
#[track_caller]
fn assert_read(machine: &Sandbox, script: &str) {
    let plan = machine.plan(LINE);
    assert!(is_sized(&plan), "{script}\n{}", plan["notes"]);
    assert_eq!(plan["spark"]["version"], "4.3.0");
    let folder = won(&plan, "spark.folder").replace(" site", "");
    assert_eq!(machine.run("--no-sizing app.py").succeeds().stdout, format!("[ROOT]/{folder} [] app.py\n"), "{script}");
}

#[test]
fn the_real_shapes_are_read() {
    for script in [
        // Homebrew
        "JAVA_HOME=\"${JAVA_HOME:-/opt/jdk@17}\" exec \"SUBMIT\"  \"$@\"",
        // Bigtop, EMR and Dataproc
        ". ROOT/bigtop-detect-javahome\n\nCALL",
        "if [ -e ROOT/none/bigtop-detect-javahome ]; then\n . ROOT/none/bigtop-detect-javahome\n\
         elif [ -e ROOT/bigtop-detect-javahome ]; then\n . ROOT/bigtop-detect-javahome\nfi\nCALL",
        // Cloudera
        &format!(
            "{FOLLOWS_LINKS}\nTOP=$BIN_DIR/..\n. $TOP/bigtop-detect-javahome\nexec $TOP/spark/bin/spark-submit \"$@\""
        ),
        // HDP
        "export SPARK_HOME=${SPARK_HOME:-ROOT/spark}\nexport HDP_VERSION=${HDP_VERSION:-3.1}\nexec SUBMIT.distro \"$@\"",
        // A site's own
        "set -euo pipefail\nREAL=SUBMIT # not $(which spark-submit) --master local\n\"$REAL\" \"$@\"\nexit $?",
        "SPARK_CONF_DIR=ROOT/other;export SPARK_CONF_DIR\nCALL",
        "SPARK_CONF_DIR=ROOT/other\nCALL",
        "export SPARK_CONF_DIR=\"${SPARK_CONF_DIR:-\"${HOME}\"/other}\"\nCALL",
        "D=ROOT/other\nexport D=/none SPARK_CONF_DIR=$D\nCALL",
        "D=/none\nD=ROOT/other SPARK_CONF_DIR=$D CALL",
        "source ROOT/site.env\nCALL",
        "exec env SPARK_CONF_DIR='ROOT/other' bash SUBMIT \\\n \"$@\"",
        "exec \"$(dirname \"$0\")\"/../spark/bin/spark-submit \"$@\"",
        "exec ROOT/spark/bin/spark-class org.apache.spark.deploy.SparkSubmit \"$@\"",
    ] {
        let machine = behind(script);
        assert_read(&machine, script);
    }
}

#[test]
fn clouderas_script_is_read_through_its_links() {
    let script = format!("{FOLLOWS_LINKS}\nexec $BIN_DIR/../spark/bin/spark-submit \"$@\"");
    let machine = behind(&script).file("usr/bin/.keep", "");
    let link = machine.path("usr/bin/spark-submit");
    symlink(machine.path("vendor/spark-submit"), &link).unwrap();
    assert_read(&machine.env("SPARKRIG_SPARK_SUBMIT", link), &script);
}

#[test]
fn hdps_choice_of_a_spark_is_followed_where_it_is_certain() {
    let script = "CURRENT_DIR=\"$(cd \"`dirname \"$0\"`\"; pwd)\"\n. \"${CURRENT_DIR}\"/spark-script-wrapper.sh\n\
                  EXECUTABLE=$(find_script $0)\nexec \"${EXECUTABLE}\" \"$@\"";
    let machine = behind(script).file("current/.keep", "");
    let current = machine.path("current").display().to_string();
    let chooser =
        format!("find_script() {{ echo \"{current}\"/spark${{SPARK_MAJOR_VERSION:-3}}-client/bin/spark-submit; }}");
    let machine = machine.file("vendor/spark-script-wrapper.sh", chooser);
    symlink(machine.path("spark"), machine.path("current/spark3-client")).unwrap();
    assert_read(&machine, script);
    let machine = machine.script("current/spark2-client/bin/spark-submit", "#!/bin/sh\n");
    assert!(!is_sized(&machine.plan(LINE)));
    assert_read(&machine.env("SPARK_MAJOR_VERSION", "3"), script);
}

#[test]
fn every_other_script_is_unread_and_still_gets_the_line() {
    for script in [
        "# spark-env.sh has the rest\nexport SPARK_EXECUTOR_MEMORY=$(echo 2g)\nCALL",
        "# source \"$(dirname \"$0\")\"/find-spark-home, SPARK_ENV_LOADED\nexec SUBMIT --master local \"$@\"",
        "ARGS=(--master local[3])\nARGS+=(\"$@\")\nexec SUBMIT \"${ARGS[@]}\"",
        "RUN='SUBMIT --master local'; $RUN \"$@\"",
        "set -- --master local \"$@\"; CALL",
        "set -a; SPARK_CONF_DIR=ROOT/other; CALL",
        "#!/bin/bash -a\nSPARK_CONF_DIR=ROOT/other; CALL",
        "export SPARK_DRIVER_MEMORY=${SHLVL}g; CALL",
        "main() { CALL; }; main \"$@\"",
        "eval \"SUBMIT $*\"",
        "out=$(SUBMIT \"$@\"); echo \"$out\"",
        "[ -d ROOT/other ] && export SPARK_CONF_DIR=ROOT/other; CALL",
        "export MASTER=local | cat\nCALL",
        "export SPARK_CONF_DIR=~/other; CALL",
        "export SPARK_CONF_DIR=$PWD/other; CALL",
        "cd ROOT/spark; exec bin/spark-submit \"$@\"",
        "exec spark-submit \"$@\"",
        ". ROOT/none.sh\nCALL",
        "cat <<END >/dev/null\nDon't.\nEND\nCALL",
        "#!PYTHON3\nimport os, sys\nos.execv('SUBMIT', sys.argv)",
        "exec PYTHON3 -c 'import os, sys; os.execv(\"SUBMIT\", sys.argv)' \"$@\"",
    ] {
        let machine = behind(script).env("MASTER", "yarn").env("SPARK_EXECUTOR_MEMORY", "3g");
        let plan = machine.plan(LINE);
        assert_eq!([&plan["properties"], &plan["findings"]], [&json!({}), &json!([])], "{script}");
        assert_eq!(plan["notes"].as_array().unwrap().len(), 1, "{script}\n{}", plan["notes"]);
        assert!(!is_sized(&with_named_folder(behind(script)).plan(LINE)), "{script}");
        let plain = machine.run_program(machine.path("vendor/spark-submit"), "app.py").succeeds();
        assert_eq!(machine.run(LINE).succeeds().stdout, plain.stdout, "{script}");
    }
}

#[test]
fn an_unread_script_has_one_note() {
    let machine = behind("export SPARK_EXECUTOR_MEMORY=$(echo 2g)\nexec SUBMIT --jars local:/front.jar \"$@\"");
    assert_data_eq!(
        machine.run(LINE).succeeds().stderr,
        str![[r#"
sparkrig: Spark 4.3.0 on an unknown master
note: nothing is sized, since the script [ROOT]/vendor/spark-submit was not read, and what it sets is not shown; set SPARK_CONF_DIR to see the site's values
application: app.py

"#]]
    );
    // The user's word gives the site's values, but for those that the script names.
    let machine = with_named_folder(machine);
    assert_data_eq!(
        machine.run(LINE).succeeds().stderr,
        str![[r#"
sparkrig: Spark 4.3.0 on an unknown master, declared cluster (10 nodes, 16 cores, 64g)
  spark.folder  other  spark-defaults.conf:2
  spark.master  yarn   spark-defaults.conf:1
note: nothing is sized, since the script [ROOT]/vendor/spark-submit was not read, and what it sets is not shown
application: app.py

"#]]
    );
    assert_data_eq!(
        behind("exec \"$HOME\"/spark/bin/spark-submit -v \"$@\"").run(LINE).succeeds().stderr,
        str![[r#"
sparkrig: Spark 4.3 on an unknown master
note: nothing is sized, since the script [ROOT]/vendor/spark-submit was not read, and what it sets is not shown; this assumes Spark 4.3; set SPARK_CONF_DIR to see the site's values
application: app.py

"#]]
    );
}

#[test]
fn a_secret_or_an_append_goes_through_an_unread_script_only_where_it_loses_nothing() {
    let profiles = "profile.adds.append.'spark.jars' = 'local:/a.jar'\nprofile.secret.from_env.'spark.pin' = 'PIN'";
    let mut outcomes = String::new();
    for script in [
        "true\nCALL",
        "true\nexport SPARK_CONF_DIR=ROOT/conf\nCALL",
        "exec SUBMIT --jars local:/front.jar \"$@\"",
        "exec SUBMIT --properties-file ROOT/site.env \"$@\"",
        "exec sudo -u etl SUBMIT \"$@\"",
        "exec SUBMIT --conf spark.redaction.regex=x \"$@\"",
        "# sudo spark-submit --properties-file --jars\nsudo mkdir logs\necho sudo \"$@\"\nCALL",
    ] {
        let machine = with_named_folder(behind(script)).profiles(profiles).env("PIN", "tigerlily");
        outcomes += &format!("{}\n", script.replace('\n', "; "));
        for profile in ["adds", "secret"] {
            let ran =
                machine.run(&format!("--dry-run --format json --profile {profile} app.py")).never_says("tigerlily");
            let outcome = if ran.status == Some(0) { ran.json()["command"].to_string() } else { ran.stderr };
            outcomes += &format!("  {}\n", outcome.trim());
        }
    }
    assert_data_eq!(
        outcomes,
        str![[r#"
true; CALL
  ["[ROOT]/vendor/spark-submit","--conf","spark.jars=local:/site.jar,local:/a.jar","app.py"]
  ["[ROOT]/vendor/spark-submit","--properties-file","(private file)","app.py"]
true; export SPARK_CONF_DIR=ROOT/conf; CALL
  sparkrig: error: spark.jars (profile adds, [ROOT]/sparkrig.toml:1) is appended to the site's value, but the launcher's conf folder cannot be located
  fix: set SPARK_CONF_DIR to the folder that holds spark-defaults.conf, often /etc/spark/conf
  sparkrig: error: spark.pin (profile secret, [ROOT]/sparkrig.toml:2) is a secret, and its private file must also hold the site's defaults, but the launcher's conf folder cannot be located
  fix: set SPARK_CONF_DIR to the folder that holds spark-defaults.conf, often /etc/spark/conf
exec SUBMIT --jars local:/front.jar "$@"
  sparkrig: error: spark.jars (profile adds, [ROOT]/sparkrig.toml:1) is appended to the site's value, but the script [ROOT]/vendor/spark-submit names that key
  fix: call sparkrig inside that script, or set SPARKRIG_SPARK_SUBMIT to Spark's own spark-submit
  ["[ROOT]/vendor/spark-submit","--properties-file","(private file)","app.py"]
exec SUBMIT --properties-file ROOT/site.env "$@"
  sparkrig: error: spark.jars (profile adds, [ROOT]/sparkrig.toml:1) is appended to the site's value, but the script [ROOT]/vendor/spark-submit names --properties-file
  fix: call sparkrig inside that script, or set SPARKRIG_SPARK_SUBMIT to Spark's own spark-submit
  sparkrig: error: spark.pin (profile secret, [ROOT]/sparkrig.toml:2) is a secret, and its private file must also hold the site's defaults, but the script [ROOT]/vendor/spark-submit names --properties-file
  fix: call sparkrig inside that script, or set SPARKRIG_SPARK_SUBMIT to Spark's own spark-submit
exec sudo -u etl SUBMIT "$@"
  ["[ROOT]/vendor/spark-submit","--conf","spark.jars=local:/site.jar,local:/a.jar","app.py"]
  sparkrig: error: spark.pin (profile secret, [ROOT]/sparkrig.toml:2) is a secret, and cannot reach Spark safely: the launcher's script may start Spark as another user or in a separate session
  fix: call sparkrig inside that script, or set SPARKRIG_SPARK_SUBMIT to Spark's own spark-submit
exec SUBMIT --conf spark.redaction.regex=x "$@"
  ["[ROOT]/vendor/spark-submit","--conf","spark.jars=local:/site.jar,local:/a.jar","app.py"]
  sparkrig: error: spark.pin (profile secret, [ROOT]/sparkrig.toml:2) is a secret, and cannot reach Spark safely: the launcher's script may set its own spark.redaction.regex
  fix: call sparkrig inside that script, or set SPARKRIG_SPARK_SUBMIT to Spark's own spark-submit
# sudo spark-submit --properties-file --jars; sudo mkdir logs; echo sudo "$@"; CALL
  ["[ROOT]/vendor/spark-submit","--conf","spark.jars=local:/site.jar,local:/a.jar","app.py"]
  ["[ROOT]/vendor/spark-submit","--properties-file","(private file)","app.py"]

"#]]
    );
}

#[test]
fn a_script_that_starts_no_other_program_is_itself_the_launcher() {
    for script in [
        "exit 7",
        "printf '%s\\n' spark-submit \"$@\" \"$SPARK_HOME\" >ROOT/spark-submit.log; env | grep SPARK_CONF_DIR",
        "for word in \"$@\"; do case $word in --properties-file) cat \"$2\";; esac; done",
        "exec python3 -c 'import os, sys; print(\"--conf\" in sys.argv, os.getenv(\"SPARK_HOME\"))' \"$@\"",
        "#!PYTHON3\n'''A spark-submit that's fake.'''\nimport json, sys\njson.dump(sys.argv, sys.stdout)",
    ] {
        assert!(is_sized(&with_named_folder(behind(script)).plan(LINE)), "{script}");
    }
}

#[test]
fn python_that_a_plain_script_calls_is_unread_if_it_starts_a_program() {
    let machine = with_named_folder(behind("exec python3 ROOT/submit.py \"$@\""));
    assert!(!is_sized(&machine.file("submit.py", "status = subprocess.call(real + sys.argv)").plan(LINE)));
}

#[test]
fn no_script_makes_the_reader_run_away() {
    let doubling = format!("A=a\n{}CALL", "A=$A$A\n".repeat(64));
    let nested = format!("A={}a{}\nCALL", "${B:-".repeat(5000), "}".repeat(5000));
    for script in [&doubling, &nested, ". ROOT/vendor/spark-submit\nCALL", "exec ROOT/vendor/spark-submit \"$@\""] {
        assert!(!is_sized(&with_named_folder(behind(script)).plan(LINE)));
    }
}

#[test]
fn bigtops_java_reaches_spark_env_and_its_defaults_are_read() {
    let machine = behind(". ROOT/bigtop-detect-javahome\nCALL")
        .file("jvm/17/bin/java", "")
        .file("spark/conf/spark-env.sh", "echo loaded\nSEEN=$JAVA_HOME");
    assert_eq!(machine.run("--no-sizing app.py").stdout, "loaded\n[ROOT]/spark/conf [[ROOT]/jvm/17] app.py\n");
    let defaults = machine.path("default");
    let machine = machine.env("BIGTOP_DEFAULTS_DIR", defaults);
    assert_read(&machine.file("default/bigtop-utils", "export SPARK_CONF_DIR=$HOME/other"), "defaults");
}

#[test]
fn spark_alone_loads_spark_env_behind_an_unread_script() {
    let machine = with_named_folder(behind("export TOOLS=$(pwd)\nCALL"));
    let machine = machine.file("other/spark-env.sh", "echo loaded\nSEEN=$TOOLS/bin");
    assert_eq!(machine.run("app.py").succeeds().stdout, "loaded\n[ROOT]/other [[ROOT]/bin] app.py\n");
    let machine = machine.file("own.toml", "[profile.own.env]\nSEEN = 'mine'");
    assert_data_eq!(
        machine.plan("--profiles-file own.toml --profile own app.py")["notes"][0].as_str().unwrap(),
        str!["Spark loads spark-env.sh after sparkrig here, so the file may replace the profile's SEEN"]
    );
}

#[test]
fn a_script_that_calls_sparkrig_is_never_taken_for_spark() {
    let script = format!("#!/bin/sh\nulimit -c 0\nexec {SPARKRIG} --quiet \"$@\"\n");
    let machine = behind("").unset("SPARKRIG_SPARK_SUBMIT").script("front/spark-submit", &script);
    let path = format!("{}:{}", machine.path("front").display(), machine.variable("PATH"));
    assert_read(&machine.env("PATH", path), &script);
}

#[test]
fn a_large_environment_passes_spark_env_unchanged() {
    let script = "export SEEN=${SEEN}a\nCALL";
    let mut machine = behind(script).env("LIST", "x");
    for number in 0..12 {
        machine = machine.env(&format!("LARGE_{number}"), "x".repeat(100_000));
    }
    // Spark loads the second file again, since it changes what the script sets.
    for (file, seen) in [("MASTER=${#LARGE_11}", "100000a"), ("LIST+=y NEW=${NEW}z; SEEN=$SEEN$LIST$NEW", "axyz")] {
        machine.write("spark/conf/spark-env.sh", file);
        let ran = machine.run("--no-sizing --master yarn app.py").succeeds();
        assert_eq!(ran.stdout, format!("[ROOT]/spark/conf [{seen}] --master yarn app.py\n"));
    }
}

#[test]
fn what_bash_env_sets_is_seen_and_not_added_twice() {
    let machine =
        behind("CALL").file("startup.sh", "echo started\nexport MASTER=yarn SEEN=${SEEN}a HADOOP_CONF_DIR=/h");
    let startup = machine.path("startup.sh");
    let machine = machine.env("BASH_ENV", startup).unset("HADOOP_CONF_DIR").file("spark/conf/spark-defaults.conf", "");
    let line = "--deploy-mode cluster app.py";
    let plan = machine.plan(&format!("--no-sizing {line}"));
    assert_eq!((won(&plan, "spark.master"), &plan["findings"]), ("yarn environment".to_owned(), &json!([])));
    let plain = machine.run_program(machine.path("vendor/spark-submit"), line).succeeds();
    assert_eq!(machine.run(&format!("--no-sizing {line}")).succeeds().stdout, plain.stdout);
}

#[test]
fn a_kept_server_is_not_reused_once_the_script_or_its_conf_folder_changes() {
    let script = "#!/bin/bash\nexport SPARK_CONF_DIR=$HOME/other\nexec $HOME/spark/bin/spark-submit \"$@\"\n";
    let machine = behind(script).env("SPARKRIG_WHICH_SERVER", "1");
    let server = || machine.run("--master local[2] app.py").succeeds().json()["folder"].as_str().unwrap().to_owned();
    let first = server();
    assert_eq!(server(), first);
    machine.write("other/hive-site.xml", "<configuration/>");
    let second = server();
    assert_ne!(second, first);
    machine.write("vendor/spark-submit", script.replace("exec", "export TZ=UTC\nexec"));
    assert_ne!(server(), second);
}
