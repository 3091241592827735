//! `sparkrig run`.

use serde_json::json;
use snapbox::{assert_data_eq, str};

use super::{job_plan, machine, value};
use crate::support::{SPARKRIG, Sandbox, findings, won};

const TEAM: &str = r#"
[profile.default.conf]
"spark.a" = "default"
[profile.lake.conf]
"spark.a" = "lake"
"spark.b" = "lake"
[profile.prod.conf]
"spark.b" = "prod"
"spark.executor.memory" = "8g"

[job.orders]
description = "Load a day's orders"
extends = ["lake"]
application = "jobs/orders.py"
arguments = ["--day", "${{ day }}", 7]
options = ["--proxy-user", "etl"]
conf = { "spark.a" = "job", "spark.b" = "job" }
"#;

fn team() -> Sandbox {
    machine(TEAM).file("jobs/orders.py", "")
}

fn lines(text: &str) -> Vec<&str> {
    text.lines().collect()
}

#[test]
fn a_job_becomes_a_line() {
    let machine = team();
    let words = ["run", "--name", "--", "orders", "--var", "day=a b", "--", "--dry-run", "--", ""];
    let ran = machine.finish(machine.command(SPARKRIG).args(words).current_dir(machine.path("jobs")));
    let ran = ran.succeeds().says("job orders, profiles default + lake").says("job orders, sparkrig.toml:17");
    let options = ["--conf", "spark.a=job", "--conf", "spark.b=job", "--proxy-user", "etl", "--name", "--"];
    let rest = ["[ROOT]/jobs/orders.py", "--day", "a b", "7", "--dry-run", "--", ""];
    assert_eq!(lines(&ran.stdout), [&options[..], &rest].concat());
}

#[test]
fn a_job_ranks_between_its_bases_and_the_profiles_that_are_asked_for() {
    for (line, expected) in [
        ("", ["job", "job"]),
        ("--profile prod", ["job", "prod"]),
        ("--profile lake", ["lake", "lake"]),
        ("--profile prod --conf spark.b=line", ["job", "line"]),
    ] {
        let plan = job_plan(&team(), &format!("orders --var day=1 {line}"));
        assert_eq!(([value(&plan, "spark.a"), value(&plan, "spark.b")], &plan["job"]), (expected, &json!("orders")));
    }
}

#[test]
fn options_that_have_keys_rank_with_the_job_and_reach_spark_as_flags() {
    let job = "[job.flags]\napplication = 'app.py'\n\
               options = ['--master=yarn', '--executor-memory', '2g', '--jars', 'a.jar', '-c', 'spark.b=job', '--supervise']";
    let machine = machine(&format!("{TEAM}{job}")).file("a.jar", "");
    let ran = machine.run("run flags").succeeds().says("--executor-memory of job flags");
    assert!(
        ran.stdout.contains("--executor-memory\n2g\n--jars\na.jar\n--master\nyarn\n")
            && !ran.stdout.contains("supervise")
    );
    let plan = job_plan(&machine, "flags --profile prod");
    let keys = ["spark.executor.memory", "spark.b", "spark.yarn.dist.jars", "spark.jars"];
    assert_eq!(keys.map(|key| value(&plan, key)), ["8g", "prod", "a.jar", "unset"]);
    assert_eq!(won(&job_plan(&machine, "flags --conf spark.executor.memory=3g"), "spark.executor.memory"), "3g conf");
    machine
        .run("run flags --master spark://127.0.0.1:1 --deploy-mode cluster --dry-run")
        .says("spark.driver.supervise = true");
}

#[test]
fn a_jobs_properties_file_ranks_just_below_it() {
    let job = "[job.file]\nextends = 'lake'\napplication = 'app.py'\nconf.'spark.c' = 'job'\n\
               options = ['--properties-file', '${{ root }}/job.conf']";
    let machine = machine(&format!("{TEAM}{job}")).file("job.conf", "spark.a file\nspark.b file\nspark.c file");
    let values = |line| ["spark.a", "spark.b", "spark.c"].map(|key| value(&job_plan(&machine, line), key).to_owned());
    assert_eq!(values("file --profile prod"), ["file", "prod", "job"]);
    assert_eq!(values("file --profile prod --properties-file job.conf"), ["file"; 3]);
}

#[test]
fn a_job_may_extend_a_job_and_share_a_profiles_name() {
    let more = "[job.backfill]\nextends = 'orders'\narguments = ['--all']\noptions = ['--verbose']\n\
                [job.lake]\nextends = 'lake'\napplication = 's3a://code/a.jar'\nclass = 'a.Main'";
    let machine = machine(&format!("{TEAM}{more}")).file("jobs/orders.py", "");
    machine.run("run backfill").succeeds().says("--proxy-user\netl\n--verbose\n[ROOT]/jobs/orders.py\n--all\n");
    machine.run("run lake").succeeds().says("spark.b=lake\n--class\na.Main\ns3a://code/a.jar\n");
}

#[test]
fn the_application_is_relative_to_the_file_that_names_it_and_is_read() {
    let code = "from pyspark.sql import SparkSession\nSparkSession.builder.appName('in code').getOrCreate()";
    let machine = machine("include = 'team/jobs.toml'\njob.a.arguments = ['x']")
        .file("team/jobs.toml", "job.a.application = './sub/a.py'")
        .file("team/sub/a.py", code)
        .file("team/sub/sparkrig.toml", "profile.default.conf.'spark.near' = 1");
    let plan = job_plan(&machine, "a");
    assert_eq!([won(&plan, "spark.app.name"), won(&plan, "spark.near")], ["in code code", "1 profile"]);
    machine.run("run a").succeeds().says("[ROOT]/team/sub/a.py\nx\n");
}

#[test]
fn a_job_exports_as_its_line_does() {
    let machine =
        machine("[job.a]\napplication = 's3://code/a.py'\narguments = ['${{ day }}']\nconf.'spark.x' = '${{ spark }}'");
    let ran = machine.run("run a --var day=1 --dry-run --format emr-serverless").succeeds().says("--spark-version");
    assert_eq!(ran.json()["jobDriver"]["sparkSubmit"]["entryPointArguments"], json!(["1"]));
    let stated = machine.run("run a --var day=1 --dry-run --format emr-serverless --spark-version 3.5.5");
    stated.succeeds().says("spark.x=3.5.5").never_says("assumes");
    machine
        .run("run a --var day=1 --dry-run --format shell")
        .succeeds()
        .says("--conf spark.x=3.5.10 s3://code/a.py 1\n");
}

#[test]
fn a_job_runs_behind_spark_env_and_from_a_pipe() {
    let machine = machine("").file("conf/spark-env.sh", "DAY=from-spark-env");
    let script = "\"$0\" run a --profiles-file <(echo \"job.a = { application = '$PWD/app.py', arguments = ['\\${{ env.DAY }}'] }\") -- x";
    machine
        .finish(machine.command("bash").args(["-c", script, SPARKRIG]))
        .succeeds()
        .says("app.py\nfrom-spark-env\nx\n");
}

#[test]
fn a_shim_has_no_run_but_takes_variables() {
    let machine = machine("profile.default.conf.'spark.x' = '${{ day }}'");
    machine.run("shims bin").succeeds();
    let shim = machine.path("bin/spark-submit");
    machine.run_program(&shim, "run orders").exits(1).prints(str![[r#"
sparkrig: error: the variable `day` is not set
 --> [ROOT]/sparkrig.toml:1:35
  |
1 | profile.default.conf.'spark.x' = '${{ day }}'
  |                                   ^^^^^^^^^^
  fix: add --var day=VALUE, or give it a value under [vars]; $${{ writes ${{ as text

"#]]);
    let ran = machine.run_program(&shim, "--conf spark.sparkrig.var.day=1 app.py");
    assert_eq!(ran.succeeds().stdout, "--conf\nspark.x=1\napp.py\n");
}

#[test]
fn a_wrong_line_says_how_to_mend_it() {
    for (line, expected) in [
        ("run", "needs the name of a job"),
        ("run order", "did you mean `orders`?"),
        ("run lake", "that is a profile"),
        ("--profile orders app.py", "`sparkrig run orders`"),
        ("run orders --day 1", "put it after --"),
        ("run orders --profil prod", "did you mean --profile?"),
        ("run orders other", "takes one job"),
        ("run orders --name", "--name has no value"),
        ("run orders --kill x", "would not run the job"),
    ] {
        assert_eq!(team().run(line).exits(1).says(expected).stdout, "", "{line}");
    }
    machine("").run("run orders").exits(1).prints(str![[r#"
sparkrig: error: there is no job `orders`
  fix: run this in or below a folder whose sparkrig.toml has a [job.NAME] table, or add --profiles-file

"#]]);
    team().env("SPARKRIG_DISABLE", "1").run("run orders --var day=1").exits(1).prints(str![[r#"
sparkrig: error: SPARKRIG_DISABLE is set, and a job cannot run without its profiles
  fix: unset it; `sparkrig run JOB --dry-run --format shell` then prints a line for plain spark-submit

"#]]);
    team().run("run --help").succeeds().says("sparkrig run JOB");
}

#[test]
fn an_error_in_a_job_names_its_line_and_stops_only_that_job() {
    let fields = [
        "aplication = 'a'",
        "arguments = '--day 1'",
        "options = ['--proxy-usr', 'a']",
        "options = ['--proxy-user a']",
        "options = ['--proxy-user']",
        "options = ['--dry-run']",
        "options = ['other.py']",
        "options = ['--kill', 'x']",
        "extends = 'nothing'",
    ];
    let printed = fields.map(|text| {
        let machine = machine(&format!("[job.a]\n{text}\napplication = 'app.py'"));
        assert_eq!(findings(&machine.plan("app.py")), ["warning profile-fault"]);
        machine.run("run a").exits(1).output()
    });
    assert_data_eq!(
        printed.concat(),
        str![[r#"
sparkrig: error: a job has no field `aplication`
 --> [ROOT]/sparkrig.toml:2:1
  |
2 | aplication = 'a'
  | ^^^^^^^^^^
  fix: did you mean `application`?
sparkrig: error: `arguments` must be a list
 --> [ROOT]/sparkrig.toml:2:13
  |
2 | arguments = '--day 1'
  |             ^^^^^^^^^
  fix: write each word as an item, as in ["--day", "2027-01-01"]
sparkrig: error: this is not an option of spark-submit: --proxy-usr
 --> [ROOT]/sparkrig.toml:2:12
  |
2 | options = ['--proxy-usr', 'a']
  |            ^^^^^^^^^^^^^
  fix: did you mean `--proxy-user`?
sparkrig: error: this is not an option of spark-submit: --proxy-user
 --> [ROOT]/sparkrig.toml:2:12
  |
2 | options = ['--proxy-user a']
  |            ^^^^^^^^^^^^^^^^
  fix: write the option and its value as two items of the list
sparkrig: error: --proxy-user has no value
 --> [ROOT]/sparkrig.toml:2:12
  |
2 | options = ['--proxy-user']
  |            ^^^^^^^^^^^^^^
  fix: write "--proxy-user", "USER"
sparkrig: error: this is not an option of spark-submit: --dry-run
 --> [ROOT]/sparkrig.toml:2:12
  |
2 | options = ['--dry-run']
  |            ^^^^^^^^^^^
  fix: it is sparkrig's own; use the job's `extends`, `vars`, `cluster`, `sizing` or `allow`
sparkrig: error: this word of `options` is not an option of spark-submit
 --> [ROOT]/sparkrig.toml:2:12
  |
2 | options = ['other.py']
  |            ^^^^^^^^^^
  fix: give each value after its option; the application's own words go under `arguments`
sparkrig: error: with --kill, Spark would not run the job
 --> [ROOT]/sparkrig.toml:2:12
  |
2 | options = ['--kill', 'x']
  |            ^^^^^^^^
  fix: remove it
sparkrig: error: there is no profile `nothing` to extend
 --> [ROOT]/sparkrig.toml:2:11
  |
2 | extends = 'nothing'
  |           ^^^^^^^^^
  fix: the choices are dynamic, emr-geospatial, emr-serverless, fast-sql, fast-start, gc-log, geospatial, keep-warm, rdd, requester-pays, with-avro, with-comet and 4 more

"#]]
    );
    machine("[job.a]").run("run a").exits(1).prints(str![[r#"
sparkrig: error: this job has no application
 --> [ROOT]/sparkrig.toml:1:6
  |
1 | [job.a]
  |      ^
  fix: add application = "PATH", or make it a profile

"#]]);
    machine("[job.a]").run("profiles").exits(1).says("has no application");
    machine("profile.a.application = 'a'").run("--profile a app.py").exits(1).prints(str![[r#"
sparkrig: error: a profile has no field `application`
 --> [ROOT]/sparkrig.toml:1:11
  |
1 | profile.a.application = 'a'
  |           ^^^^^^^^^^^
  fix: it is a field of a job: [job.NAME]

"#]]);
}

#[test]
fn completions_offer_jobs_and_variables() {
    for (typed, expected) in [
        ("sparkrig run ", "orders\tLoad a day's orders\n"),
        ("sparkrig run --profile prod o", "orders\tLoad a day's orders\n"),
        ("sparkrig run orders ", ""),
        ("sparkrig run orders --profile pr", "prod\t\n"),
        ("sparkrig run orders --var d", "day=\t\n"),
        ("sparkrig run orders -- --dry", ""),
        ("sparkrig profiles prod,or", "prod,orders\tLoad a day's orders\n"),
    ] {
        assert_eq!(team().run(&format!("__complete '{typed}'")).stdout, expected, "{typed}");
    }
    team().run("__complete 'sparkrig run orders --dry'").says("--dry-run\t");
}
