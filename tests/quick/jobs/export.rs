//! `--dry-run --format toml`.

use std::collections::BTreeMap;

use serde_json::Value;
use snapbox::{assert_data_eq, str};

use super::{job_plan, machine};
use crate::support::{SPARKRIG, Sandbox};

const TEAM: &str = r#"
[profile.etl]
conf = { "spark.a" = "etl", "spark.executor.memoryOverhead" = "1g", "spark.day" = "${{ day or 'none' }}" }
append."spark.driver.extraJavaOptions" = "-Detl"
[job.app]
application = "app.py"
arguments = ["${{ day or 'none' }}"]
options = ["--proxy-user", "etl", "--driver-memory", "2g"]
"#;

fn team() -> Sandbox {
    let machine =
        machine(TEAM).unset("SPARKRIG_NO_SIZING").site("spark.site 1\nspark.a site\nspark.yarn.dist.files a.txt");
    ["a.jar", "a.txt", "b.txt"]
        .iter()
        .fold(machine, |machine, name| machine.file(name, ""))
        .file("own.conf", "spark.a own\nspark.b own")
}

/// The values, then the application's arguments.
fn outcome(plan: &Value) -> (BTreeMap<&String, &Value>, Vec<&Value>) {
    let properties =
        plan["properties"].as_object().unwrap().iter().filter(|(key, _)| !key.starts_with("spark.sparkrig."));
    let is_option = |word: &&Value| ["app.py", "a.jar"].iter().all(|name| !word.as_str().unwrap().ends_with(name));
    let arguments = plan["command"].as_array().unwrap().iter().rev().take_while(is_option);
    (properties.map(|(key, property)| (key, &property["value"])).collect(), arguments.collect())
}

#[test]
fn the_printed_job_has_the_plan_of_its_line() {
    for line in [
        "app.py",
        "--profile etl --var day=1 -c spark.a=line --driver-java-options -Dline app.py -x '' 'a b'",
        "--master yarn --cluster 10x16x64g --shuffle-size 100g --queue q --jars a.jar --files b.txt --proxy-user etl app.py",
        "--executor-memory 2g --conf spark.executor.memory=3g --num-executors 2 --driver-memory 1g -c spark.driver.memory=2g app.py",
        "--master spark://127.0.0.1:1 --deploy-mode cluster --no-sizing --supervise --executor-cores 2 -c spark.executor.cores=3 --class a.B a.jar",
        "--profile etl --properties-file own.conf --conf spark.b=line app.py",
        "--conf spark.sparkrig.profile=etl --conf spark.sparkrig.var.day=2 app.py",
        "--name 'Daily \"é\"' --conf 'spark.t=${{ a }} $${{ ${env:A} \\ \u{1b}[0m\n' app.py '${{ b }}' '\u{202e}'",
    ] {
        let machine = team();
        let plan = machine.plan(line);
        let printed = machine.run(&format!("--dry-run --format toml {line}")).succeeds().stdout;
        assert!(
            !printed.contains("site") && !printed.contains("instances") && !printed.contains("[ROOT]"),
            "{printed}"
        );
        let name = printed.strip_prefix("[job.").unwrap().split(']').next().unwrap();
        let machine = machine.profiles(&format!("{TEAM}{printed}"));
        assert_eq!(outcome(&job_plan(&machine, name)), outcome(&plan), "{printed}");
    }
}

#[test]
fn a_run_prints_a_job_that_extends_its_own() {
    let machine = team();
    let line = "app --profile etl --var day=1 --queue q -- more";
    let plan = job_plan(&machine, line);
    let printed = machine.run(&format!("run --dry-run --format toml {line}")).stdout;
    let machine = machine.profiles(&format!("{TEAM}{printed}"));
    machine.run("run app-2").succeeds().says("--proxy-user\netl\n");
    assert_eq!(outcome(&job_plan(&machine, "app-2")), outcome(&plan), "{printed}");
}

#[test]
fn secrets_become_names_and_paths_start_at_the_project() {
    let machine = team().file("jobs/orders.py", "");
    let line = "--dry-run --format toml --master yarn --strict --var db_password=tigerlily --py-files lib.zip \
                --conf spark.hadoop.fs.s3a.secret.key=tigerlily --conf spark.yarn.executor.memoryOverhead=512 \
                --profile etl --size-from last --resize orders.py --day 1";
    let ran = machine.finish(machine.command(SPARKRIG).args(line.split(' ')).current_dir(machine.path("jobs")));
    assert_data_eq!(
        ran.succeeds().output(),
        str![[r#"
[job.orders]
extends = ["etl"]
application = "jobs/orders.py"
arguments = ["--day", "1"]

[job.orders.vars]
db_password = "${{ env.DB_PASSWORD }}"

[job.orders.conf]
"spark.executor.memoryOverhead" = "512"
"spark.master" = "yarn"
"spark.submit.pyFiles" = "lib.zip"

[job.orders.from_env]
"spark.hadoop.fs.s3a.secret.key" = "FS_S3A_SECRET_KEY"

[job.orders.sizing]
resize = true
from = "last"
note: the job reads its secrets from the environment; set DB_PASSWORD and FS_S3A_SECRET_KEY
note: the paths from --py-files start at the working folder; to run the job from any other, start them with ${{ root }}
note: a job cannot hold --strict; add that to `sparkrig run`

"#]]
    );
}

#[test]
fn a_line_that_cannot_be_a_job_prints_nothing() {
    let lines = ["--master yarn", "--executor-memroy 2g app.py", "app.py --password tigerlily"];
    let printed = lines.map(|line| team().run(&format!("--dry-run --format toml {line}")).exits(1).output());
    assert_data_eq!(
        printed.concat(),
        str![[r#"
sparkrig: error: nothing is exported, since a job runs an application and this line has none
  fix: end the line with a .py file or a jar; for a shell, write a profile
sparkrig: error: nothing is exported, since the line has an option that cannot be read
  fix: run the same line with --dry-run alone, and mend what that finds
sparkrig: error: nothing is exported, since an argument is a secret: --password *********(redacted)
  fix: have the application read it from a variable, a file or a Spark property; to print it all the same, add --allow secret-exposed

"#]]
    );
}

#[test]
fn a_profiles_secret_is_known_where_the_line_repeats_it() {
    let machine = machine("profile.default.from_env.'spark.pin' = 'PIN'").env("PIN", "tigerlily");
    machine.run("--dry-run --format toml --conf spark.x=tigerlily app.py").succeeds().says("\"spark.x\" = \"X\"");
    machine.run("--dry-run --format toml app.py tigerlily").exits(1).never_says("tigerlily");
}

#[test]
fn a_job_with_more_arguments_keeps_its_variables() {
    machine("job.a = { application = 'app.py', arguments = ['${{ today }}', '${{ user }}'] }")
        .run("run a --dry-run --format toml -- more")
        .succeeds()
        .says(r#"arguments = ["${{ today }}", "${{ user }}", "more"]"#);
}
