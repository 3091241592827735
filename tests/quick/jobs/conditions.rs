//! `when`, `requires`, `group` and `--spark-version`.

use snapbox::{assert_data_eq, str};

use super::{job_plan, machine, value};
use crate::support::{Sandbox, findings};

#[test]
fn a_range_compares_as_many_parts_as_it_has() {
    for (range, applies) in [
        (">=3.5", true),
        (">=3.5.11", false),
        (">=3.5.9", true),
        (">3.5", false),
        ("<=3.5", true),
        ("<4", true),
        ("3.5", true),
        ("== 3.4", false),
        ("3.x", true),
        ("!=3.5", false),
        (">=3.4, <4.0", true),
        (">=3.3 <3.5", false),
    ] {
        let plan = machine(&format!("[[profile.default.when]]\nspark = '{range}'\nconf.'spark.x' = 1")).plan("app.py");
        assert_eq!(value(&plan, "spark.x") == "1", applies, "{range}");
    }
    let tables =
        ["spark = 4.0", "spark = '=>4'", "spark = '<3.5, >4'", "conf.'spark.x' = 1", "spark = '4'\nextends = 'a'"];
    let printed =
        tables.map(|text| machine(&format!("[[profile.default.when]]\n{text}")).run("app.py").exits(1).output());
    assert_data_eq!(
        printed.concat(),
        str![[r#"
sparkrig: error: `spark` must be text
 --> [ROOT]/sparkrig.toml:2:9
  |
2 | spark = 4.0
  |         ^^^
  fix: write it in quotes, as in ">=3.5", "<4", "3.5" or ">=3.4, <4.0"
sparkrig: error: `=>4` is not a range of Spark's versions
 --> [ROOT]/sparkrig.toml:2:9
  |
2 | spark = '=>4'
  |         ^^^^^
  fix: write it in quotes, as in ">=3.5", "<4", "3.5" or ">=3.4, <4.0"
sparkrig: error: `<3.5, >4` includes no Spark
 --> [ROOT]/sparkrig.toml:2:9
  |
2 | spark = '<3.5, >4'
  |         ^^^^^^^^^^
  fix: a Spark must meet all the parts of a range, so widen or split it
sparkrig: error: this `when` table does not say which Sparks it is for
 --> [ROOT]/sparkrig.toml:1:1
  |
1 | [[profile.default.when]]
  | ^^^^^^^^^^^^^^^^^^^^^^^^
  fix: add a line such as spark = ">=4.0"
sparkrig: error: a when table has no field `extends`
 --> [ROOT]/sparkrig.toml:3:1
  |
3 | extends = 'a'
  | ^^^^^^^
  fix: the choices are spark, cluster, watch, keep_warm, ship, dependencies, upload, allow, locked, vars, conf, append, from_env, from_file, env and sizing

"#]]
    );
}

#[test]
fn a_when_table_holds_any_table_and_beats_its_profile() {
    let machine = machine(
        r#"
        [job.a]
        application = "app.py"
        vars.jar = "old"
        conf = { "spark.x" = "all", "spark.jar" = "${{ jar }}" }
        append."spark.list" = "all"
        [[job.a.when]]
        spark = ">=4.0"
        vars.jar = "new"
        conf."spark.x" = "4"
        append."spark.list" = "4"
        from_env."spark.pin" = "PIN"
        env.TZ = "UTC"
        [profile.later.conf]
        "spark.x" = "later"
        "#,
    )
    .env("PIN", "1");
    let values = |line| {
        ["x", "jar", "list", "pin"].map(|key| value(&job_plan(&machine, line), &format!("spark.{key}")).to_owned())
    };
    assert_eq!(values("a"), ["all", "old", "all", "unset"]);
    assert_eq!(values("a --spark-version 4.0.1"), ["4", "new", "all,4", "*********(redacted)"]);
    assert_eq!(values("a --spark-version 4.0.1 --profile later")[0], "later");
    assert_eq!(job_plan(&machine, "a --spark-version 4.1")["env"]["TZ"], "UTC");
}

#[test]
fn a_stronger_file_beats_a_weaker_ones_when_table() {
    let machine = machine("include = 'base.toml'\n[profile.default]\nconf.'spark.x' = 'own'\nappend.'spark.list' = 'own'").file(
        "base.toml",
        "[[profile.default.when]]\nspark = '3'\nconf = { 'spark.x' = 'base', 'spark.y' = 'base' }\nappend.'spark.list' = 'base'",
    );
    let plan = machine.plan("app.py");
    assert_eq!(["spark.x", "spark.y", "spark.list"].map(|key| value(&plan, key)), ["own", "base", "own"]);
}

#[test]
fn requires_stops_only_the_launches_that_use_it() {
    let machine =
        machine("[profile.new]\nrequires = { spark = '>=4.0' }\n[job.a]\nextends = 'new'\napplication = 'app.py'");
    for line in ["--profile new app.py", "run a", "run a --dry-run"] {
        assert_data_eq!(
            machine.run(line).exits(1).output(),
            str![[r#"
sparkrig: error: profile new requires Spark >=4.0, and this is Spark 3.5.10
 --> [ROOT]/sparkrig.toml:2:22
  |
2 | requires = { spark = '>=4.0' }
  |                      ^^^^^^^
  fix: launch it with such a Spark; with --dry-run, --spark-version plans for one that is not installed

"#]]
        );
    }
    machine.run("app.py").succeeds().never_says("warning");
    machine.run("run a --dry-run --spark-version 4.0.0").succeeds();
    machine.run("profiles").succeeds();
    assert_data_eq!(
        machine.run("profiles new").succeeds().output(),
        str![[r#"
applies   new
requires  spark >=4.0
note: a launch would stop at [ROOT]/sparkrig.toml:2: profile new requires Spark >=4.0, and this is Spark 3.5.10

"#]]
    );
}

#[test]
fn a_launch_takes_one_profile_of_a_group() {
    let text = "profile.dev.group = 'stage'\nprofile.prod.group = 'stage'\nprofile.big.group = 'size'\n\
                job.a = { application = 'app.py', extends = 'dev' }";
    for line in ["--profile dev,prod app.py", "run a --profile prod", "profiles dev,prod"] {
        assert_data_eq!(
            machine(text).run(line).exits(1).output(),
            str![[r#"
sparkrig: error: profile dev and profile prod are both of the group `stage`, and a launch takes one
 --> [ROOT]/sparkrig.toml:2:22
  |
2 | profile.prod.group = 'stage'
  |                      ^^^^^^^
  fix: leave one out; look in --profile, in SPARKRIG_PROFILE and in each `extends`

"#]]
        );
    }
    machine(text).run("run a --profile dev,big --profile dev").succeeds();
    machine(text).run("profiles").succeeds();
    machine(&format!("{text}\nprofile.both.extends = ['dev', 'prod']")).run("profiles").exits(1).says("group `stage`");
}

#[test]
fn a_stated_version_plans_and_never_mislabels_a_launch() {
    let text = "profile.default.conf.'spark.x' = '${{ spark }}'";
    let plan = Sandbox::empty().profiles(text).site("spark.y 1").plan("--spark-version 3.4.4");
    assert_eq!(
        (value(&plan, "spark.x"), &plan["spark"]["version"], findings(&plan)),
        ("3.4.4", &"3.4.4".into(), vec![])
    );
    assert!(!plan["notes"].to_string().contains("assumes"));
    let installed = machine(text).site("spark.y site");
    assert_eq!(value(&installed.plan("--spark-version 4.0.1 app.py"), "spark.y"), "site");
    installed.run("--spark-version 4.0.1 app.py").exits(1).prints(str![[r#"
sparkrig: error: --spark-version is 4.0.1, but this launch would start Spark 3.5.10
  fix: add --dry-run to plan for it, or set SPARKRIG_SPARK_SUBMIT to that Spark's spark-submit

"#]]);
    installed.run("--spark-version 3.5 app.py").succeeds().says("spark.x=3.5.10");
    installed.run("--spark-version three app.py").exits(1).prints(str![[r#"
sparkrig: error: invalid value 'three' for '--spark-version <VERSION>': write it as in 3.5.10
  fix: `sparkrig --help` lists the options

"#]]);

    let unknown = machine(text).file("spark/RELEASE", "");
    unknown.run("app.py").exits(1).prints(str![[r#"
sparkrig: error: the variable `spark` is not known on this machine
 --> [ROOT]/sparkrig.toml:1:35
  |
1 | profile.default.conf.'spark.x' = '${{ spark }}'
  |                                   ^^^^^^^^^^^^
  fix: state Spark's version, as in --spark-version 3.5.10

"#]]);
    unknown.run("--spark-version 3.4.1 app.py").succeeds().says("spark.x=3.4.1");
}
