//! Finding Spark, and what its launcher is handed.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::process::Stdio;

use snapbox::{IntoData, assert_data_eq, str};

use crate::support::{SPARKRIG, Sandbox, won};

/// Stands in for Spark's own launcher.
const STOCK: &str = "#!/bin/sh\nprintf '%s\\n' \"$@\"\n";
/// Loads `spark-env.sh` as Spark does, and prints `SEEN` and its arguments.
const LOADS_SPARK_ENV: &str = "#!/bin/sh\nset -a\n[ -n \"$SPARK_ENV_LOADED\" ] || . \"${SPARK_CONF_DIR:-$HOME/spark/conf}/spark-env.sh\"\n\
                               echo \"$SEEN $*\"\nenv | grep CARRIED\nexit 0\n";
const PROFILE: &str = "[profile.default.conf]\n'spark.team' = 1";

fn machine() -> Sandbox {
    Sandbox::with_fake_spark("4.3.0")
}

fn first_on_path(sandbox: Sandbox, folder: &str) -> Sandbox {
    let path = format!("{}:{}", sandbox.path(folder).display(), sandbox.variable("PATH"));
    sandbox.env("PATH", path)
}

#[test]
fn the_users_words_follow_ours_as_typed() {
    let ran = machine()
        .profiles(PROFILE)
        .run("--name=a --quiet -c spark.x=y --profile default app.py --quiet 'two words' ''")
        .succeeds();
    assert_eq!(
        (ran.stdout.as_str(), ran.stderr.as_str()),
        ("--conf\nspark.team=1\n--name=a\n-c\nspark.x=y\napp.py\n--quiet\ntwo words\n\n", "")
    );
}

#[test]
fn words_that_are_not_utf8_arrive_byte_for_byte() {
    let machine = machine().profiles("[profile.default.append]\n'spark.driver.extraJavaOptions' = '-Da'");
    let words =
        [&b"--name"[..], b"caf\xe9", b"--driver-java-options=-D\xff", b"app.py", b"\xff\xfe"].map(OsStr::from_bytes);
    let launched = machine.command(SPARKRIG).args(words).output().unwrap().stdout;
    assert_eq!(launched, b"--name\ncaf\xe9\n--driver-java-options=-Da -D\xff\napp.py\n\xff\xfe\n");
    let exported = machine
        .finish(machine.command(SPARKRIG).args(["--dry-run", "--format", "shell"]).args(words))
        .succeeds()
        .stdout;
    let script = exported.replace("[ROOT]", machine.root().to_str().unwrap());
    assert_eq!(machine.command("bash").args(["-c", &script]).output().unwrap().stdout, launched);
    assert_data_eq!(
        machine.finish(machine.command(SPARKRIG).arg("--profile").arg(words[1])).exits(1).output(),
        str![[r#"
sparkrig: error: invalid UTF-8 was detected in one or more arguments
  fix: `sparkrig --help` lists the options

"#]]
    );
}

#[test]
fn the_launcher_keeps_our_process_and_gives_the_exit_status() {
    let machine = machine().script("spark/bin/spark-submit", "#!/bin/sh\necho $$\nexit 42\n");
    let child = machine.command(SPARKRIG).args(["--quiet", "app.py"]).stdout(Stdio::piped()).spawn().unwrap();
    let id = child.id();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.stdout, output.status.code()), (format!("{id}\n").into_bytes(), Some(42)));
}

#[test]
fn the_variable_beats_path_which_beats_spark_home() {
    let says = |name: &str| format!("#!/bin/sh\necho {name}\n");
    let machine = Sandbox::empty()
        .script("home/bin/spark-submit", &says("home"))
        .script("path/spark-submit", &says("path"))
        .script("named", &says("named"));
    assert_data_eq!(
        machine.run("app.py").exits(127).output(),
        str![[r#"
sparkrig: error: found no real spark-submit through SPARKRIG_SPARK_SUBMIT (not set), PATH (/usr/bin:/bin) and SPARK_HOME (not set)
  fix: install Spark, as with `pip install pyspark`, or set SPARK_HOME

"#]]
    );
    let home = machine.path("home");
    let named = machine.path("named");
    let machine = machine.env("SPARK_HOME", home);
    assert_eq!(machine.run("app.py").stdout, "home\n");
    let machine = first_on_path(machine, "path");
    assert_eq!(machine.run("app.py").stdout, "path\n");
    let machine = machine.env("SPARKRIG_SPARK_SUBMIT", named);
    assert_eq!(machine.run("app.py").stdout, "named\n");
    assert_data_eq!(
        machine.env("SPARKRIG_SPARK_SUBMIT", "/no/such").run("app.py").exits(127).output(),
        str![[r#"
sparkrig: error: SPARKRIG_SPARK_SUBMIT is /no/such, which is not Spark's launcher or cannot be executed
  fix: set it to the path of Spark's own spark-submit

"#]]
    );
}

#[test]
fn a_dry_run_needs_no_spark() {
    let plan = Sandbox::empty().file("app.py", "").plan("app.py");
    assert_eq!(
        (&plan["spark"]["version"], &plan["notes"][0]),
        (&"4.3.0".into(), &"no Spark is installed, so this assumes Spark 4.3".into())
    );
}

#[test]
fn a_pip_install_is_found_behind_pyenv() {
    let package = "pyenv/versions/3.11/lib/python3.11/site-packages/pyspark";
    let machine = Sandbox::empty().unset("SPARK_CONF_DIR");
    let shim = format!(
        "#!/usr/bin/env bash\nprogram=\"${{0##*/}}\"\nexport PYENV_ROOT=\"{}\"\nexec pyenv exec \"$program\" \"$@\"\n",
        machine.path("pyenv").display()
    );
    let machine = machine
        .script("pyenv/shims/spark-submit", &shim)
        .file("pyenv/version", "3.11\n")
        .script("pyenv/versions/3.11/bin/spark-submit", STOCK)
        .file("pyenv/versions/3.11/bin/find_spark_home.py", "")
        .file(&format!("{package}/jars/spark-core_2.12-3.5.1.jar"), "")
        .file(&format!("{package}/conf/spark-defaults.conf"), "spark.site 1");
    let plan = first_on_path(machine, "pyenv/shims").plan("app.py");
    let spark = ["home", "version", "scala"].map(|field| plan["spark"][field].as_str().unwrap());
    assert_eq!(spark, [&format!("[ROOT]/{package}"), "3.5.1", "2.12"]);
    assert_eq!(won(&plan, "spark.site"), "1 site");
}

/// A vendor's script in front of the fake Spark, on a machine with no `SPARK_CONF_DIR`.
fn behind(script: &str) -> Sandbox {
    let machine = machine().unset("SPARK_CONF_DIR").site("spark.executor.memory 2g");
    let script = format!("#!/bin/sh\n{}\n", script.replace("ROOT", machine.root().to_str().unwrap()));
    first_on_path(machine.script("vendor/spark-submit", &script), "vendor")
}

const HIDES_THE_SITE: &str = "export SPARK_CONF_DIR=$(echo ROOT/conf)\nexec ROOT/spark/bin/spark-submit \"$@\"";

#[test]
fn no_master_is_claimed_that_may_not_be_the_launchs() {
    let line = "--executor-memory 2g --driver-memory 64gb --driver-cores 2 --queue q --conf spark.driver.memoryOverhead=1g app.py";
    let adds_master = "exec ROOT/spark/bin/spark-submit --master yarn \"$@\"";
    for machine in [behind(HIDES_THE_SITE), behind(adds_master)] {
        machine.run(line).succeeds().says("Spark 4.3.0 on an unknown master\n").never_says("no-effect");
        machine.run(&format!("--dry-run {line}")).succeeds().never_says("local").never_says("client");
        let plan = machine.plan(line);
        assert_eq!([won(&plan, "spark.master"), won(&plan, "spark.submit.deployMode")], ["unset"; 2]);
        machine.run("--deploy-mode cluster app.py").succeeds().never_says("warning");
        // The mode is still unknown, and may be one in which the driver's cores count.
        machine.run(&format!("--master yarn {line}")).says("on yarn\n").never_says("warning");
        machine.run("--master yarn --total-executor-cores 2 app.py").says("is ignored on YARN;");
        machine.env("MASTER", "local").run(line).says("on an unknown master").never_says("warning");
    }
}

#[test]
fn a_plain_script_in_front_is_followed() {
    let machine = behind("export SPARK_CONF_DIR=${SPARK_CONF_DIR:-ROOT/conf}\nexec ROOT/spark/bin/spark-submit \"$@\"");
    let plan = machine.plan("--master yarn --cluster 10x16x64g app.py");
    assert_eq!([won(&plan, "spark.executor.memory"), won(&plan, "spark.executor.cores")], ["2g site", "1 sizing"]);
    // The script may accept what Spark does not, so Spark decides.
    machine.run("--vendor-option app.py").succeeds().says("warning[unknown-option]");
}

#[test]
fn nothing_is_put_over_a_site_that_cannot_be_seen() {
    let profiles = "[profile.adds.append]\n'spark.jars' = 'a'\n[profile.secret.from_env]\n'spark.pin' = 'HOME'";
    let machine = behind(HIDES_THE_SITE).profiles(profiles);
    let line = "--master yarn --cluster 10x16x64g app.py";
    assert_data_eq!(
        machine.run(line).succeeds().output(),
        str![[r#"
--master
yarn
app.py
sparkrig: Spark 4.3.0 on yarn, declared cluster (10 nodes, 16 cores, 64g)
  spark.master  yarn  --master
note: nothing is sized, since the script [ROOT]/vendor/spark-submit was not read, and what it sets is not shown; set SPARK_CONF_DIR to see the site's values
application: app.py

"#]]
    );
    let refusals =
        ["adds", "secret"].map(|profile| machine.run(&format!("--profile {profile} app.py")).exits(1).output());
    assert_data_eq!(
        refusals.concat(),
        str![[r#"
sparkrig: error: spark.jars (profile adds, [ROOT]/sparkrig.toml:2) is appended to the site's value, but the launcher's conf folder cannot be located
  fix: set SPARK_CONF_DIR to the folder that holds spark-defaults.conf, often /etc/spark/conf
sparkrig: error: spark.pin (profile secret, [ROOT]/sparkrig.toml:4) is a secret, and its private file must also hold the site's defaults, but the launcher's conf folder cannot be located
  fix: set SPARK_CONF_DIR to the folder that holds spark-defaults.conf, often /etc/spark/conf

"#]]
    );
    let unread = behind("exec ROOT/spark/bin/spark-submit --executor-cores 2 \"$@\"");
    assert_data_eq!(
        unread.run(line).succeeds().output(),
        str![[r#"
--executor-cores
2
--master
yarn
app.py
sparkrig: Spark 4.3.0 on yarn, declared cluster (10 nodes, 16 cores, 64g)
  spark.master  yarn  --master
note: nothing is sized, since the script [ROOT]/vendor/spark-submit was not read, and what it sets is not shown; set SPARK_CONF_DIR to see the site's values
application: app.py

"#]]
    );
}

#[test]
fn spark_env_runs_once_with_all_its_effects() {
    let launcher = "#!/bin/sh\n[ -n \"$SPARK_ENV_LOADED\" ] || . \"$SPARK_CONF_DIR/spark-env.sh\"\necho \"$(umask) $FROM_ENV $*\"\n";
    let script = "echo loaded\numask 027\nFROM_ENV=yes\nMASTER=local[3]\nSPARK_CONF_DIR=$HOME/moved\nset -- changed\n";
    let machine = machine()
        .script("spark/bin/spark-submit", launcher)
        .file("conf/spark-env.sh", script)
        .file("moved/spark-defaults.conf", "spark.site moved");
    assert_eq!(machine.run("app.py 'a b'").succeeds().stdout, "loaded\n0027 yes app.py a b\n");
    let plan = machine.plan("app.py");
    assert_eq!([won(&plan, "spark.master"), won(&plan, "spark.site")], ["local[3] environment", "moved site"]);
}

#[test]
fn spark_env_sees_the_arguments_that_spark_would_give_it() {
    let machine = machine()
        .script("spark/bin/spark-submit", LOADS_SPARK_ENV)
        .file("conf/spark-env.sh", "set -eu\nSEEN=\"${0##*/} $PYTHONHASHSEED $# $* |\"\nIFS=:");
    assert_eq!(
        machine.run("--quiet --name n --profile default app.py --quiet").succeeds().stdout,
        "spark-class 0 5 org.apache.spark.deploy.SparkSubmit --name n app.py --quiet | --name n app.py --quiet\n"
    );
}

#[test]
fn spark_env_beats_a_script_in_front_and_nothing_is_added_twice() {
    let script =
        "export SPARK_CONF_DIR=ROOT/conf MASTER=yarn SEEN=\"${SEEN}a\"\nexec ROOT/spark/bin/spark-submit \"$@\"";
    let machine = behind(script).script("spark/bin/spark-submit", LOADS_SPARK_ENV);
    let machine = machine.file("conf/spark-env.sh", "echo loaded");
    assert_eq!(machine.run("--no-sizing app.py").succeeds().stdout, "loaded\na app.py\n");
    let machine = machine.file("conf/spark-env.sh", "MASTER=local\nSEEN=$SEEN$MASTER");
    assert_eq!(machine.run("--no-sizing app.py").succeeds().says("on local (client)").stdout, "alocal app.py\n");
}

#[test]
fn carriage_returns_are_handed_on_and_left_out_of_the_plan() {
    let machine = machine().file("job.py", "from pyspark import SparkContext\nSparkContext(appName='job')");
    let line = "--driver-memory '1g\r' --master 'yarn\r' --cluster='10x16x64g\r' -c 'spark.a\r=b\r' 'job.py\r'";
    let plan = machine.plan(line);
    assert_eq!(
        ["spark.driver.memory", "spark.a", "spark.app.name", "spark.executor.cores"].map(|key| won(&plan, key)),
        ["1g flag", "b conf", "job code", "5 sizing"]
    );
    assert_eq!(plan["findings"], serde_json::json!([]));
    assert!(machine.run(line).succeeds().stdout.ends_with("spark.a\r=b\r\njob.py\r\n"));
    machine.run("--master local --deploy-mode 'client\r' app.py").succeeds().says("without its memory");
    assert_data_eq!(
        machine.run("'--verbose\r' app.py").exits(1).output(),
        str![[r#"
sparkrig: Spark 4.3.0 on local[*] (client)
application: app.py
error[unknown-option]: Spark refuses the option --verbose with a carriage return in the same word
  fix: save the script, and any file that it reads, with Unix line ends
sparkrig: error: nothing was launched
  fix: fix the errors above, or silence a check with --allow CHECK

"#]]
    );
    machine.env("SPARK_DRIVER_MEMORY", "1g\r").run("app.py").succeeds().never_says("warning");
}

#[test]
fn a_dry_run_never_runs_the_launcher() {
    let machine = machine()
        .script("spark/bin/spark-submit", "#!/bin/sh\nexit 9")
        .script("spark/bin/pyspark", "#!/bin/sh\nexit 9");
    machine.run("shims shims").succeeds();
    machine.run("--dry-run --version").succeeds().says("sparkrig 0.").says("spark-submit --version");
    machine.run("--usage-error --dry-run").succeeds();
    machine.run_program(machine.path("shims/pyspark"), "--help --dry-run").succeeds().says("pyspark --help");
    assert_eq!(machine.plan("--version")["command"][1], "--version");
    let machine = machine.env("SPARKRIG_DISABLE", "1");
    let ran = machine.run("--dry-run --format shell --profile x app.py").succeeds();
    assert_eq!(ran.stdout, "[ROOT]/spark/bin/spark-submit app.py\n");
    machine.run("--dry-run -c spark.db.password=hunter2 app.py").succeeds().never_says("hunter2");
    machine.run("--dry-run --format shell -c spark.db.password=hunter2 app.py").exits(1).never_says("hunter2");
}

#[test]
fn profiles_are_checked_with_what_they_inherit() {
    let base =
        "[profile.base.conf]\n'spark.memory.offHeap.size' = '1g'\n'spark.network.timeout' = '20s'\n'spark.app.a' = 1\n";
    let child =
        |setting: &str| machine().profiles(&format!("{base}[profile.child]\nextends = ['base']\nconf.{setting}"));
    child("'spark.memory.offHeap.enabled' = true").run("profiles").succeeds();
    assert_data_eq!(
        child("'spark.executor.heartbeatInterval' = '30s'").run("profiles").exits(1).stderr,
        str![[r#"
error[contradiction]: spark.executor.heartbeatInterval=30s (profile child, sparkrig.toml:7) is not below spark.network.timeout=20s (profile base, sparkrig.toml:3), and Spark will not start
  fix: write "spark.network.timeout" = "120s" at sparkrig.toml:3

"#]]
    );
}

#[test]
fn help_is_a_command() {
    let machine = machine();
    assert_eq!(machine.run("help").succeeds().stdout, machine.run("--help").stdout);
    assert_eq!(machine.run("help size").succeeds().stdout, machine.run("size --help").stdout);
    assert_data_eq!(
        machine.run("help sise").exits(1).output(),
        str![[r#"
sparkrig: error: there is no command `sise`
  fix: did you mean `size`?

"#]]
    );
}

#[test]
fn a_launch_starts_no_other_program() {
    let machine = machine().profiles(PROFILE).site("spark.master yarn");
    let only_spark = machine.path("spark/bin");
    machine.env("PATH", only_spark).run("--cluster 10x16x64g app.py").succeeds().says("spark.executor.cores=5");
}

#[test]
fn two_installs_and_a_script_that_leads_back_plan_once() {
    let machine = machine()
        .profiles("[profile.default.append]\n'spark.list' = 'once'")
        .script("back/spark-submit", "#!/bin/sh\nshims/spark-submit -v \"$@\"\n");
    machine.run("shims shims").succeeds();
    std::fs::create_dir(machine.path("copy")).unwrap();
    machine.run_program("cp", &format!("{SPARKRIG} copy/spark-submit")).succeeds();
    let machine = machine.script("front/spark-submit", &format!("#!/bin/sh\nexec {SPARKRIG} \"$@\"\n"));
    let machine = ["back", "front", "copy", "shims"].into_iter().fold(machine, first_on_path);
    let ran = machine.run_program(machine.path("shims/spark-submit"), "app.py").succeeds();
    assert_eq!(
        (ran.stdout.as_str(), ran.stderr.matches("sparkrig:").count()),
        ("-v\n--conf\nspark.list=once\napp.py\n", 1)
    );
}

#[test]
fn a_loop_with_no_spark_in_it_ends() {
    let machine =
        first_on_path(Sandbox::empty().script("back/spark-submit", "#!/bin/sh\nshims/spark-submit \"$@\"\n"), "back");
    machine.run("shims shims").succeeds();
    assert_data_eq!(
        machine.run("app.py").exits(127).output(),
        str![[r#"
sparkrig: Spark 4.3 on an unknown master
note: nothing is sized, since the script [ROOT]/back/spark-submit was not read, and what it sets is not shown; this assumes Spark 4.3
application: app.py
warning[missing]: the application app.py does not exist
  fix: check its name; a relative path starts at the working folder
sparkrig: error: found no real spark-submit through SPARKRIG_SPARK_SUBMIT (not set), PATH ([ROOT]/back:/usr/bin:/bin) and SPARK_HOME (not set); [ROOT]/back/spark-submit only led back to sparkrig
  fix: install Spark, as with `pip install pyspark`, or set SPARK_HOME

"#]]
    );
}

#[test]
fn kill_and_version_reach_spark_untraced() {
    let machine = machine().file("conf/sparkrig.toml", PROFILE);
    let killed = machine.run("--master spark://m:7077 --cluster 10x16x64g --kill driver-1").succeeds();
    assert_eq!(
        (killed.stdout.as_str(), killed.stderr.as_str()),
        ("--conf\nspark.team=1\n--master\nspark://m:7077\n--kill\ndriver-1\n", "")
    );
    assert_eq!(
        machine.run("--version").succeeds().stdout,
        format!("sparkrig {}\n--version\n", env!("CARGO_PKG_VERSION"))
    );
    Sandbox::empty().run("--version").succeeds().says("sparkrig 0.");
}

#[test]
fn disabled_it_adds_nothing_and_says_what_it_ignores() {
    let machine = machine().profiles("not toml").env("SPARKRIG_DISABLE", "1");
    let ran = machine.run("--quiet --bad app.py --profile x").succeeds();
    assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), ("--bad\napp.py\n--profile\nx\n", ""));
    let ran = machine.env("SPARKRIG_PROFILE", "y").run("--profile x --shuffle-size=bad app.py").succeeds();
    assert_data_eq!(
        ran.output(),
        str![[r#"
app.py
note: SPARKRIG_DISABLE is set, so sparkrig ignores --profile, --shuffle-size and SPARKRIG_PROFILE

"#]]
    );
}

#[test]
fn a_shim_wraps_its_own_program_and_has_no_subcommands() {
    let machine =
        machine().file("conf/sparkrig.toml", PROFILE).script("spark/bin/spark-sql", "#!/bin/sh\necho sql \"$@\"\n");
    machine.run("shims shims").succeeds();
    let run = |name: &str, line| machine.run_program(machine.path(&format!("shims/{name}")), line).succeeds().stdout;
    assert_eq!(
        run("spark-sql", "-e 'select 1' --quiet --master local"),
        "sql --conf spark.team=1 -e select 1 --master local\n"
    );
    assert_eq!([run("spark-submit", "size"), run("spark3-submit", "size")], ["--conf\nspark.team=1\nsize\n"; 2]);
    assert_eq!(run("spark-submit", "run-example SparkPi"), "run-example\n--conf\nspark.team=1\nSparkPi\n");
}

#[test]
fn shims_replace_only_their_own_links() {
    let machine = Sandbox::empty().file("bin/pyspark", "mine");
    symlink("/bin/true", machine.path("bin/spark-sql")).unwrap();
    assert_data_eq!(
        machine.run("shims bin").exits(1).output(),
        str![[r#"
sparkrig: error: nothing is changed, since sparkrig did not make [ROOT]/bin/pyspark and [ROOT]/bin/spark-sql
  fix: use a separate folder for the links, and put that before Spark's on PATH

"#]]
    );
    assert_eq!(
        (std::fs::read_dir(machine.path("bin")).unwrap().count(), std::fs::read(machine.path("bin/pyspark")).unwrap()),
        (2, b"mine".into())
    );
    for _ in 0..2 {
        machine.run("shims new/bin").succeeds();
    }
    assert_eq!(std::fs::read_dir(machine.path("new/bin")).unwrap().count(), 5);
}

#[test]
fn a_file_that_cannot_be_used_is_named_with_its_cause() {
    let machine = machine().file("bad.conf", "a 1\nspark.local.dir C:\\users\n");
    std::fs::File::create(machine.path("huge")).unwrap().set_len((16 << 20) + 1).unwrap();
    machine.write("crowded.conf", "a\n".repeat(100_001));
    let options = [
        "--properties-file bad.conf",
        "--properties-file none.conf",
        "--properties-file conf",
        "--properties-file huge",
        "--properties-file crowded.conf",
        "--profiles-file huge",
        "--profiles-file /dev/zero",
    ];
    let printed = options.map(|option| machine.run(&format!("{option} app.py")).exits(1).output());
    assert_data_eq!(
        printed.concat(),
        str![[r#"
sparkrig: error: Spark refuses this file: `\u` must be followed by four hex digits
 --> [ROOT]/bad.conf:2:19
  |
2 | spark.local.dir C:\users
  |                   ^^
  fix: write each backslash twice, or use `/` in paths
sparkrig: error: cannot read none.conf: No such file or directory (os error 2)
  fix: check its path, its permissions and that it is the file you mean
sparkrig: error: cannot read conf: --properties-file takes only a regular file
  fix: check its path, its permissions and that it is the file you mean
sparkrig: error: cannot read huge: it is larger than the limit of 16 MiB
  fix: check its path, its permissions and that it is the file you mean
sparkrig: error: [ROOT]/crowded.conf has more keys than the limit of 100000
  fix: check that it is the properties file you mean
sparkrig: error: cannot read [ROOT]/huge: it is larger than the limit of 16 MiB
  fix: check its path, its permissions and that it is the file you mean
sparkrig: error: cannot read /dev/zero: it is larger than the limit of 16 MiB
  fix: check its path, its permissions and that it is the file you mean

"#]]
        .raw()
    );
    machine.site("\\u").file("own.conf", "").run("--properties-file own.conf app.py").succeeds();
}

#[test]
fn a_closed_pipe_is_a_message_and_stops_no_launch() {
    let closed = || std::io::pipe().unwrap().1;
    let machine = machine();
    assert_data_eq!(
        machine.finish(machine.command(SPARKRIG).args(["--dry-run", "app.py"]).stdout(closed())).exits(1).output(),
        str![[r#"
sparkrig: error: cannot write to standard output: Broken pipe (os error 32)

"#]]
    );
    assert_eq!(machine.finish(machine.command(SPARKRIG).arg("app.py").stderr(closed())).succeeds().stdout, "app.py\n");
}

#[test]
fn a_format_without_a_dry_run_launches_nothing() {
    assert_data_eq!(
        machine().run("--format json app.py").exits(1).output(),
        str![[r#"
sparkrig: error: the following required arguments were not provided: --dry-run
  fix: `sparkrig --help` lists the options

"#]]
    );
}

#[test]
fn a_mistyped_command_or_a_bare_job_starts_no_jvm() {
    let machine = Sandbox::with_fake_spark("4.3.0").profiles("[job.orders]\napplication = 'app.py'");
    let machine = machine.file("orders/__init__.py", "");
    let printed = ["reveiw last", "orders", "--dry-run ordres", "--quiet run orders"]
        .map(|line| machine.run(line).exits(1).output());
    assert_data_eq!(
        printed.concat(),
        str![[r#"
sparkrig: error: there is no file `reveiw` to launch
  fix: did you mean `sparkrig review`?
sparkrig: error: there is no file `orders` to launch
  fix: did you mean `sparkrig run orders`?
sparkrig: error: there is no file `ordres` to launch
  fix: did you mean `sparkrig run orders`?
sparkrig: error: there is no file `run` to launch
  fix: write the command first, as in `sparkrig run ...`, and its options after it

"#]]
    );
    assert_data_eq!(
        Sandbox::empty().run("profile").exits(1).output(),
        str![[r#"
sparkrig: error: there is no file `profile` to launch
  fix: did you mean `sparkrig profiles`?

"#]]
    );
    // Spark runs these: a jar may have any name, and a class may come from the class path.
    machine.run("--class a.Main reveiw").succeeds();
    machine.file("reveiw", "").run("reveiw").succeeds();
}

#[test]
fn the_help_starts_with_examples() {
    assert_data_eq!(
        Sandbox::empty().run("--help").succeeds().stdout,
        str![[r#"
A drop-in spark-submit that merges team profiles, sizes executors and shows which value won

Usage: sparkrig [OPTIONS] APPLICATION [ITS ARGUMENTS]
       sparkrig COMMAND ...

Examples:
  sparkrig --dry-run --master yarn job.py    Explain a launch
  sparkrig --watch job.py                    Launch, and explain a failure
  sparkrig --profile fast-sql job.py         Launch with a profile for speed
  sparkrig run orders --var day=2027-01-01   Launch a job from sparkrig.toml
  sparkrig exec --profile dev -- pytest      Give a test suite a profile
  sparkrig review last                       See why a run failed or was slow

Commands:
  run          Launch a job that a profiles file defines
  exec         Run a program, such as pytest, so that each Spark in it goes through sparkrig
  env          Print the variables that do the same for a shell or a kernel
  init         Write a first sparkrig.toml here
  profiles     List, show and check the profiles and jobs
  diff         Show how each job and profile differs from a git revision
  doctor       Show this machine's Spark, Java and Python, and whether Spark could start
  warm         Make local launches start faster, or stop the servers of keep-warm
  cluster      Show the detected cluster: its nodes, its limits and your share
  size         Work out executor sizes for a cluster's shape; needs no Spark
  review       Show why a run failed or was slow, or compare two runs
  history      List your recent runs, with their outcomes, sizes and costs
  shims        Link Spark's program names to sparkrig, for cron and Airflow
  completions  Print a completion script
  help         Print this help, or a command's

sparkrig's options:
      --dry-run                   Explain the launch, and launch nothing
      --format <FORMAT>           What the dry run prints: text, json, shell, toml or an export
      --watch                     Stay as Spark's parent: record the run, and say why it failed
      --no-watch                  Do not watch, whatever a profile says
      --profile <NAME>            Apply profiles; later ones win
      --profiles-file <FILE>      One more profiles file, the strongest
      --var <NAME=VALUE>          Set a variable of the profiles
      --each <NAME=VALUES>        With `run`: launch once for each value, as
                                  day=2027-01-01..2027-01-31 or region=eu,us
      --keep-going                With --each: go on after a launch that fails
      --ship <PATH>               Pack a Python package or module, and add it to --py-files
      --dependencies <FILE>       Install a file's packages with uv, and ship them
      --python-version <VERSION>  The cluster's Python, for the dependencies
      --python-platform <NAME>    The cluster's platform, such as linux
      --upload <URL>              Where an export expects the shipped files
      --spark-version <VERSION>   Plan for a Spark that is not installed
      --cluster <SHAPE>           Size for a shape (10x16x64g), a named cluster, or auto
      --shuffle-size <SIZE>       How much data the job's largest shuffle moves
      --size-from <LOG>           Learn sizes from earlier runs: last, one run, or none
      --history-server <URL>      Where --size-from looks for runs
      --no-sizing                 Fill nothing and contact no cluster
      --resize                    Let sizing also replace the site's sizes
      --quiet                     Print no trace; findings still print
      --allow <CHECK>             Silence checks
      --strict                    Treat warnings as errors, the site file's too

spark-submit's options:
  --master --deploy-mode --remote --class --name --conf --properties-file
  --extra-properties-file --load-spark-defaults --jars --py-files --files
  --archives --packages --exclude-packages --repositories --driver-memory
  --driver-cores --driver-java-options --driver-class-path
  --driver-default-class-path --driver-library-path --executor-memory
  --executor-cores --num-executors --total-executor-cores --queue --principal
  --keytab --proxy-user --supervise --kill --status --verbose --version --help

SPARKRIG_DISABLE=1 hands the line to Spark with nothing added.

"#]]
    );
}

#[test]
fn a_profiles_variable_beats_a_scripts_default_and_no_other_export() {
    let script = "export A=${A:-default}\nexport B=fixed\nexport SPARK_CONF_DIR=ROOT/conf\nexec ROOT/spark/bin/spark-submit \"$@\"";
    let machine = behind(script)
        .script("spark/bin/spark-submit", "#!/bin/sh\necho $A $B")
        .profiles("[profile.p.env]\nA = 'mine'\nB = 'mine'");
    assert_data_eq!(
        machine.run("--no-sizing --profile p app.py").succeeds().output(),
        str![[r#"
mine fixed
sparkrig: Spark 4.3.0 on local[*] (client), profile p
  spark.executor.memory  2g     spark-defaults.conf:1
  env A                  mine   profile p, sparkrig.toml:2
  env B                  fixed  the launcher's script, over mine from profile p, sparkrig.toml:3
application: app.py

"#]]
    );
    let machine = machine.file("conf/spark-env.sh", "A=site");
    assert_data_eq!(
        machine.run("--no-sizing --profile p app.py").stderr,
        str![[r#"
sparkrig: Spark 4.3.0 on local[*] (client), profile p
  spark.executor.memory  2g     spark-defaults.conf:1
  env A                  mine   profile p, sparkrig.toml:2, over site from the environment
  env B                  fixed  the launcher's script, over mine from profile p, sparkrig.toml:3
note: Spark loads spark-env.sh after sparkrig here, so the file may replace the profile's A
application: app.py

"#]]
    );
}
