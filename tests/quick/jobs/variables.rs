//! `${{ name }}`.

use serde_json::json;
use snapbox::{assert_data_eq, str};

use super::{machine, value};
use crate::support::{SPARKRIG, Sandbox, findings};

fn with_value(text: &str) -> Sandbox {
    machine(&format!("[vars]\nstage = 'dev'\n[profile.default.conf]\n'spark.x' = '''{text}'''\n"))
}

#[test]
fn variables_rank_as_settings_do() {
    let machine = machine(
        "include = 'base.toml'\nvars = { stage = 'file', bucket = 's3a://${{ stage }}' }\n\
         profile.a.vars.stage = 'a'\nprofile.b.vars.stage = 'b'\nprofile.default.conf.'spark.x' = '${{bucket}}/${{ n }}'",
    )
    .file("base.toml", "vars = { stage = 'included', n = 7 }");
    for (line, stage) in [
        ("", "file"),
        ("--profile a", "a"),
        ("--profile b,a", "a"),
        ("--profile a --conf spark.sparkrig.var.stage=conf", "conf"),
        ("--var stage=first --var=stage=var --conf spark.sparkrig.var.stage=conf", "var"),
    ] {
        let plan = machine.plan(&format!("{line} app.py"));
        assert_eq!((value(&plan, "spark.x"), findings(&plan)), (&*format!("s3a://{stage}/7"), vec![]), "{line}");
        assert_eq!(plan["variables"]["stage"]["value"], stage);
    }
    machine.run("--dry-run --profile a app.py").succeeds().says("Variables that were replaced\n  bucket = s3a://a ");
}

#[test]
fn the_built_in_variables_describe_this_launch() {
    let text = "${{ user }} ${{ root }} ${{ spark }} ${{ spark_minor }} ${{ scala }} ${{ hadoop }}";
    let machine = with_value(text).env("HADOOP_USER_NAME", "hdfs");
    assert_eq!(value(&machine.plan("app.py"), "spark.x"), "ana [ROOT] 3.5.10 3.5 2.12 3.3.4");
    assert_eq!(
        value(&machine.plan("--spark-version 4.0.1 --var user=etl app.py"), "spark.x"),
        "etl [ROOT] 4.0.1 4.0 2.13 3.4.1"
    );
    let machine = machine
        .file("spark/RELEASE", "Spark 3.5.1-amzn-0 built for Hadoop")
        .file("spark/jars/spark-core_2.13-3.5.1-amzn-0.jar", "")
        .file("spark/jars/hadoop-client-api-3.3.6-amzn-3.jar", "");
    assert_eq!(value(&machine.plan("app.py"), "spark.x"), "ana [ROOT] 3.5.1 3.5 2.13 3.3.6");
    machine.run("--var spark=4 app.py").exits(1).prints(str![[r#"
sparkrig: error: the variable `spark` is built in, and cannot be set
  fix: --spark-version plans for another Spark

"#]]);
    machine.file("spark/RELEASE", "").file("spark/jars/x", "").run("--var root=/ app.py").exits(1).prints(str![[r#"
sparkrig: error: the variable `root` is built in, and cannot be set
  fix: give yours another name

"#]]);
}

#[test]
fn today_is_the_local_date() {
    // These zones are 26 hours apart, so they never share a date.
    let dates = ["AAA-14", "BBB+12"].map(|zone| {
        let machine = with_value("${{ today }}").env("TZ", zone);
        let date = || machine.run_program("date", "+%F").stdout.trim().to_owned();
        let before = date();
        let plan = machine.plan("app.py");
        let after = date();
        assert!([before, after].contains(&value(&plan, "spark.x").to_owned()));
        value(&plan, "spark.x").to_owned()
    });
    assert_ne!(dates[0], dates[1]);
}

#[test]
fn root_is_the_folder_of_the_file_that_names_it() {
    let machine =
        machine("include = '${{ root }}/lib/base.toml'\nprofile.default.conf.'spark.x' = '${{ root }} ${{ lib }}'")
            .file("lib/base.toml", "vars.lib = '${{ root }}'");
    assert_eq!(value(&machine.plan("app.py"), "spark.x"), "[ROOT] [ROOT]/lib");
    machine.profiles("vars.a = 'b'\ninclude = '${{ a }}.toml'").run("app.py").exits(1).prints(str![[r#"
sparkrig: error: the files are read before any variable but `root` is known
 --> [ROOT]/sparkrig.toml:2:12
  |
2 | include = '${{ a }}.toml'
  |            ^^^^^^^^
  fix: write the path in full; to choose among settings, use profiles or `when`

"#]]);
}

#[test]
fn the_environment_has_defaults() {
    let machine =
        with_value("${{ env.SET or \"no\" }}|${{ env.EMPTY or 'a }} b' }}|${{ env.EMPTY or '' }}|${{ day or '' }}");
    assert_eq!(value(&machine.env("SET", "yes").env("EMPTY", "").plan("app.py"), "spark.x"), "yes|a }} b||");
    assert_data_eq!(
        with_value("${{ env.REGION }}").run("app.py").exits(1).output(),
        str![[r#"
sparkrig: error: the environment variable REGION is not set
 --> [ROOT]/sparkrig.toml:4:16
  |
4 | 'spark.x' = '''${{ env.REGION }}'''
  |                ^^^^^^^^^^^^^^^^^
  fix: export REGION=VALUE, or give it a default: ${{ env.REGION or 'VALUE' }}

"#]]
    );
}

#[test]
fn text_from_outside_is_literal_and_other_braces_pass() {
    let text = "$(touch ran) `touch ran` ${{ stage }} $${{ a' \"b\" *";
    let machine =
        with_value("${{ env.TEXT }}|${{ a }}|${{ b }}|$${{ stage }}|${env:HOME}|{{APP_ID}}|$$").env("TEXT", text);
    let line = ["--var", &format!("a={text}"), "--conf", &format!("spark.sparkrig.var.b={text}"), "app.py"];
    let expected = format!("\nspark.x={text}|{text}|{text}|${{{{ stage }}}}|${{env:HOME}}|{{{{APP_ID}}}}|$$\n");
    machine.finish(machine.command(SPARKRIG).args(line)).succeeds().says(&expected).never_says("warning");
    assert!(!machine.path("ran").exists());
}

#[test]
fn every_kind_of_value_takes_variables() {
    let machine = machine(
        r#"
        vars = { stage = "dev", nodes = 10, size = "100g", most = 20, none = "", check = "many-waves" }
        cluster.dev = { master = "${{ master or 'yarn' }}", nodes = "${{ nodes }}", cores = 16, memory = "${{ memory or '64g' }}" }
        profile.on-dev.conf."spark.base" = "dev"
        [profile.etl]
        description = "On ${{ stage }}"
        extends = "on-${{ stage }}"
        cluster = "${{ stage }}"
        allow = "${{ check }}"
        conf."spark.driver.extraClassPath" = ["${{ none }}", "/${{ stage }}", "/b"]
        append."spark.executor.extraJavaOptions" = "-Dstage=${{ stage }}"
        from_env."spark.pin" = "PIN_${{ nodes }}"
        from_file."spark.licence" = "${{ stage }}/licence"
        env.STAGE = "${{ stage }}"
        sizing = { shuffle_size = "${{ size }}", max_executors = "${{ most }}", enabled = "${{ on or 'true' }}", key = "${{ stage }}" }
        "#,
    );
    let machine = machine.unset("SPARKRIG_NO_SIZING").env("PIN_10", "1").file("dev/licence", "l");
    let plan = machine.plan("--profile etl app.py");
    let keys = [
        "base",
        "master",
        "driver.extraClassPath",
        "executor.extraJavaOptions",
        "executor.instances",
        "sql.shuffle.partitions",
    ];
    assert_eq!(
        keys.map(|key| value(&plan, &format!("spark.{key}"))),
        ["dev", "yarn", "/dev:/b", "-Dstage=dev", "20", "800"]
    );
    assert_eq!((&plan["env"], findings(&plan)), (&json!({"STAGE": "dev"}), vec![]));
    machine.run("profiles etl").succeeds().says("On dev").says("max_executors = 20, key = dev");
    assert_eq!(machine.run("size dev --var nodes=4 --format json").json()["sizing"]["executors"], 11);
    assert_eq!(value(&machine.plan("--profile etl --var on=false app.py"), "spark.executor.instances"), "unset");
    let variables = ["most=many", "size=100", "nodes=0", "stage=prod"];
    let printed = variables.map(|given| machine.run(&format!("--profile etl --var {given} app.py")).exits(1).output());
    assert_data_eq!(
        printed.concat(),
        str![[r#"
sparkrig: error: `max_executors` must be a whole number from 1 to 2147483647, not `many`
  --> [ROOT]/sparkrig.toml:15:66
   |
15 |         sizing = { shuffle_size = "${{ size }}", max_executors = "${{ most }}", enabled = "${{ on or 'true' }}", key = "${{ stage }}" }
   |                                                                  ^^^^^^^^^^^^^
  fix: give its variable such a value
sparkrig: error: `100` has no unit, such as m or g
  --> [ROOT]/sparkrig.toml:15:35
   |
15 |         sizing = { shuffle_size = "${{ size }}", max_executors = "${{ most }}", enabled = "${{ on or 'true' }}", key = "${{ stage }}" }
   |                                   ^^^^^^^^^^^^^
  fix: write a size with its unit, in quotes: "64g"
sparkrig: error: `nodes` must be a whole number from 1 to 2147483647, not `0`
 --> [ROOT]/sparkrig.toml:3:69
  |
3 |         cluster.dev = { master = "${{ master or 'yarn' }}", nodes = "${{ nodes }}", cores = 16, memory = "${{ memory or '64g' }}" }
  |                                                                     ^^^^^^^^^^^^^^
  fix: give its variable such a value
sparkrig: error: there is no profile `on-prod` to extend
 --> [ROOT]/sparkrig.toml:7:19
  |
7 |         extends = "on-${{ stage }}"
  |                   ^^^^^^^^^^^^^^^^^
  fix: the choices are dynamic, emr-geospatial, emr-serverless, etl, fast-sql, fast-start, gc-log, geospatial, keep-warm, on-dev, rdd, requester-pays and 6 more

"#]]
    );
}

#[test]
fn a_stronger_file_replaces_a_size_that_holds_a_variable() {
    let machine = machine("include = 'base.toml'\nprofile.default.sizing.max_executors = 3")
        .file("base.toml", "profile.default.sizing.max_executors = '${{ unset }}'");
    machine.run("app.py").succeeds();
}

#[test]
fn a_base_cannot_change_the_variable_that_chose_it() {
    let text = "vars.s = 'a'\nprofile.a.vars.s = 'b'\nprofile.b = {}\nprofile.top.extends = '${{ s }}'";
    machine(text).run("--profile top app.py").exits(1).prints(str![[r#"
sparkrig: error: a profile that this brings in changes the variable that chose it
 --> [ROOT]/sparkrig.toml:4:23
  |
4 | profile.top.extends = '${{ s }}'
  |                       ^^^^^^^^^^
  fix: set the variable only under [vars], or with --var

"#]]);
    assert_eq!(machine(text).plan("--profile top --var s=a app.py")["profiles"], json!(["a", "top"]));
}

#[test]
fn an_unset_variable_stops_only_a_launch_that_uses_it() {
    let machine = machine(
        "vars.unused = '${{ nothing }}'\n[profile.daily.conf]\n'spark.sql.warehouse.dir' = 's3a://lake/${{ day }}'\n\
         [profile.daily.env]\nTZ = '${{ zone }}'\n",
    );
    assert_data_eq!(
        machine.run("--profile daily --var zone=UTC app.py").exits(1).stderr,
        str![[r#"
sparkrig: error: the variable `day` is not set
 --> [ROOT]/sparkrig.toml:3:41
  |
3 | 'spark.sql.warehouse.dir' = 's3a://lake/${{ day }}'
  |                                         ^^^^^^^^^^
  fix: add --var day=VALUE, or give it a value under [vars]; $${{ writes ${{ as text

"#]]
    );
    machine.run("--profile daily --dry-run app.py").exits(1).prints(str![[r#"
sparkrig: error: 2 variables have no value: `day` (sparkrig.toml:3), `zone` (sparkrig.toml:5)
  fix: add --var day=VALUE --var zone=VALUE

"#]]);
    machine.run("--profile daily --var day=1 app.py").exits(1).prints(str![[r#"
sparkrig: error: the variable `zone` is not set
 --> [ROOT]/sparkrig.toml:5:7
  |
5 | TZ = '${{ zone }}'
  |       ^^^^^^^^^^^
  fix: add --var zone=VALUE, or give it a value under [vars]; $${{ writes ${{ as text

"#]]);
    machine.run("app.py").succeeds().never_says("warning");
    machine.run("profiles daily").succeeds().prints(str![[r#"
applies  daily
env      TZ = ${{ zone }}

From profile daily, [ROOT]/sparkrig.toml
  spark.sql.warehouse.dir = s3a://lake/${{ day }}             line 3, at startup

"#]]);
    machine.run("--profile daily --kill driver-1").succeeds().never_says("s3a:").prints(str![[r#"
--kill
driver-1
note: a launch would stop at [ROOT]/sparkrig.toml:3: the variable `day` is not set

"#]]);
    machine.run("--profile daily --var zone=UTC --conf spark.sql.warehouse.dir=/w app.py").succeeds();
}

#[test]
fn a_cycle_is_named_and_can_be_broken() {
    let machine = machine("[vars]\na = '${{ b }}'\nb = 'x${{ a }}'\n[profile.p.conf]\n'spark.x' = '${{ a }}'\n");
    assert_data_eq!(
        machine.run("--profile p app.py").exits(1).output(),
        str![[r#"
sparkrig: error: variables are set from each other in a cycle: a -> b -> a
 --> [ROOT]/sparkrig.toml:3:7
  |
3 | b = 'x${{ a }}'
  |       ^^^^^^^^
  fix: give one of them a value of its own, or add --var a=VALUE

"#]]
    );
    machine.run("app.py").succeeds();
    assert_eq!(value(&machine.plan("--profile p --var b=1 app.py"), "spark.x"), "1");
    assert_data_eq!(
        machine.run("profiles p").succeeds().output(),
        str![[r#"
applies  p

From profile p, [ROOT]/sparkrig.toml
  spark.x = ${{ a }}                                          line 5, at startup
note: a launch would stop at [ROOT]/sparkrig.toml:2: variables are set from each other in a cycle: b -> a -> b
note: a launch would stop at [ROOT]/sparkrig.toml:3: variables are set from each other in a cycle: a -> b -> a

"#]]
    );
}

#[test]
fn variables_that_double_are_refused_and_a_long_chain_is_not() {
    let chain = |length: usize, value: &dyn Fn(usize) -> String| {
        let vars: String = (1..=length).map(|n| format!("v{n} = '{}'\n", value(n - 1))).collect();
        machine(&format!("[vars]\nv0 = 'ab'\n{vars}[profile.p.conf]\n'spark.x' = '${{{{ v{length} }}}}'"))
    };
    let doubling = chain(200, &|n| format!("${{{{ v{n} }}}}").repeat(2));
    doubling.run("--profile p app.py").exits(1).prints(str![[r#"
sparkrig: error: variables make this value too large: the limit is 1 MiB for one value, and 16 MiB for all
  --> [ROOT]/sparkrig.toml:22:1
   |
22 | v20 = '${{ v19 }}${{ v19 }}'
   | ^^^
  fix: look for variables that each use the one before more than once

"#]]);
    doubling.run("profiles").exits(1).says("the limit is 1 MiB");
    doubling.run("app.py").succeeds();
    chain(5000, &|n| format!("${{{{ v{n} }}}}")).run("--profile p app.py").succeeds().says("spark.x=ab\n");
}

#[test]
fn each_error_names_its_line_and_its_fix() {
    let values = ["${{ stage", "${{ stage }", "${{ }}", "${{ vars.stage }}", "${{ env.A or b }}", "${{ stgae }}"];
    let printed = values.map(|text| with_value(text).run("app.py").exits(1).output());
    assert_data_eq!(
        printed.concat(),
        str![[r#"
sparkrig: error: this `${{` has no `}}`
 --> [ROOT]/sparkrig.toml:4:16
  |
4 | 'spark.x' = '''${{ stage'''
  |                ^^^^^^^^^
  fix: write ${{ name }}, ${{ env.NAME }} or ${{ env.NAME or 'text' }}; $${{ writes ${{ as text
sparkrig: error: this `${{` has no `}}`
 --> [ROOT]/sparkrig.toml:4:16
  |
4 | 'spark.x' = '''${{ stage }'''
  |                ^^^^^^^^^^^
  fix: write ${{ name }}, ${{ env.NAME }} or ${{ env.NAME or 'text' }}; $${{ writes ${{ as text
sparkrig: error: this `${{ }}` does not hold a variable's name
 --> [ROOT]/sparkrig.toml:4:16
  |
4 | 'spark.x' = '''${{ }}'''
  |                ^^^^^^
  fix: write ${{ name }}, ${{ env.NAME }} or ${{ env.NAME or 'text' }}; $${{ writes ${{ as text
sparkrig: error: this `${{ }}` does not hold a variable's name
 --> [ROOT]/sparkrig.toml:4:16
  |
4 | 'spark.x' = '''${{ vars.stage }}'''
  |                ^^^^^^^^^^^^^^^^^
  fix: write ${{ name }}, ${{ env.NAME }} or ${{ env.NAME or 'text' }}; $${{ writes ${{ as text
sparkrig: error: this `${{ }}` does not hold a variable's name
 --> [ROOT]/sparkrig.toml:4:16
  |
4 | 'spark.x' = '''${{ env.A or b }}'''
  |                ^^^^^^^^^^^^^^^^^
  fix: write ${{ name }}, ${{ env.NAME }} or ${{ env.NAME or 'text' }}; $${{ writes ${{ as text
sparkrig: error: the variable `stgae` is not set
 --> [ROOT]/sparkrig.toml:4:16
  |
4 | 'spark.x' = '''${{ stgae }}'''
  |                ^^^^^^^^^^^^
  fix: `stage` is set, and has a similar name; otherwise add --var stgae=VALUE, or give it a value under [vars]; $${{ writes ${{ as text

"#]]
    );
    let definitions = ["a = [1]", "root = 'x'", "'a b' = 1"];
    let printed = definitions.map(|text| machine(&format!("[vars]\n{text}")).run("app.py").exits(1).output());
    assert_data_eq!(
        printed.concat(),
        str![[r#"
sparkrig: error: `a` must be one string, number or boolean
 --> [ROOT]/sparkrig.toml:2:5
  |
2 | a = [1]
  |     ^^^
  fix: write it as one text, in double quotes
sparkrig: error: the variable `root` is built in, and cannot be set
 --> [ROOT]/sparkrig.toml:2:1
  |
2 | root = 'x'
  | ^^^^
  fix: give yours another name
sparkrig: error: `a b` cannot be the name of a variable
 --> [ROOT]/sparkrig.toml:2:1
  |
2 | 'a b' = 1
  | ^^^^^
  fix: name it with letters, digits, `_` and `-`, and start with a letter

"#]]
    );
    machine("").run("--var hunter2 app.py").exits(1).never_says("hunter2").prints(str![[r#"
sparkrig: error: a variable of --var has no `=`
  fix: write --var NAME=VALUE

"#]]);
}

#[test]
fn what_only_looks_like_a_variable_earns_a_warning() {
    let values = ["${stage}", "${day} ${{ day or '' }}"];
    let printed = values.map(|text| with_value(text).run("--quiet app.py").succeeds().stderr);
    assert_data_eq!(
        printed.concat(),
        str![[r#"
warning[unexpanded]: ${stage} (sparkrig.toml:4) is passed on as it is, though `stage` is a variable
  fix: write `'spark.x' = '''${{ stage }}'''` at sparkrig.toml:4
warning[unexpanded]: ${day} (sparkrig.toml:4) is passed on as it is, though `day` is a variable
  fix: write `'spark.x' = '''${{ day }} ${{ day or '' }}'''` at sparkrig.toml:4

"#]]
    );
    with_value("${stage}").run("profiles").exits(1).says("error[unexpanded]");
    with_value("${user} ${spark.app.name} ${other}").run("app.py").succeeds().never_says("warning");
    machine("profile.default.conf.'spark.${{ a }}' = 1").run("app.py").succeeds().prints(str![[r#"
--conf
spark.${{ a }}=1
app.py
sparkrig: Spark 3.5.10 on local[*] (client), profile default
  spark.${{ a }}  1  profile default, sparkrig.toml:1
application: app.py
warning[unexpanded]: spark.${{ a }} (profile default, sparkrig.toml:1) keeps its ${{, since only values take variables
  fix: write the key in full, in a profile for each case

"#]]);
}

#[test]
fn single_braces_are_found_wherever_a_variable_could_stand() {
    for text in [
        "vars.bucket = 'acme-${stage}'\njob.a.conf.'spark.x' = '${{ bucket }}'",
        "job.a.arguments = ['${stage}']",
        "job.a.env.STAGE = '${stage}'",
        "job.a.from_file.'spark.x' = '${stage}.key'",
    ] {
        let machine = machine(&format!("vars.stage = 'dev'\njob.a.application = 'app.py'\n{text}"));
        machine.run("run a --dry-run").succeeds().says("warning[unexpanded]: ${stage} (sparkrig.toml:3)");
    }
}

#[test]
fn size_reads_a_clusters_variables() {
    let machine =
        machine("cluster.c = { master = '${{ m }}', nodes = '${{ env.NODES }}', cores = 16, memory = '64g' }");
    let ran = machine.env("NODES", "4").run("size c --var m=spark://host:7077 --profiles-file sparkrig.toml");
    ran.succeeds().says("Sizing for standalone").says("4 nodes");
}

#[test]
fn text_that_cannot_be_a_variable_passes_in_a_file_that_has_none() {
    let run = |text: &str| machine(&format!("profile.default.conf.'spark.x' = '{text}'")).run("app.py");
    for text in ["${{ github.sha }} ${{\"a\":1}}", "${{ name | upper }}", "x ${{", "${{ }}"] {
        run(text).succeeds().says(&format!("spark.x={text}")).says("warning[unexpanded]");
    }
    for text in ["${{ day", "${{ day }/a", "${{ env.DAY or 1 }}"] {
        run(text).exits(1).says("write ${{ name }}");
    }
}

#[test]
fn a_quoted_line_shows_the_reference_that_it_points_at() {
    for line in ["sizing = { key = 'daily-${{ day }}' }", "options = ['--proxy-user', '${{ db_password }}']"] {
        let machine = machine(&format!("[job.a]\napplication = 'app.py'\n{line}"));
        machine.run("run a --var db_password=hunter2").exits(1).says(line).never_says("hunter2");
    }
}

#[test]
fn a_profile_sets_variables_only_under_vars() {
    for line in ["conf.'spark.sparkrig.var.day' = 1", "options = ['--conf', 'spark.sparkrig.var.day=1']"] {
        let machine = machine(&format!("[job.a]\napplication = 'app.py'\n{line}"));
        machine.run("run a").exits(1).says("sparkrig.toml:3").says("set it under `vars`").never_says("warning");
    }
}

#[test]
fn a_finding_names_the_variable_behind_a_bad_value() {
    let machine = machine("profile.default.conf.'spark.driver.memory' = '${{ memory }}'");
    machine.run("--var memory=lots app.py").exits(1).prints(str![[r#"
sparkrig: Spark 3.5.10 on local[*] (client), profile default
  spark.driver.memory  lots  profile default, sparkrig.toml:1
application: app.py
error[bad-value]: spark.driver.memory=lots (profile default, sparkrig.toml:1, with `memory` from --var) is not a size such as 512m or 4g
  fix: write a whole number with its unit, as in 4g
sparkrig: error: nothing was launched
  fix: fix the errors above, or silence a check with --allow CHECK

"#]]);
}

#[test]
fn an_empty_value_from_outside_takes_the_default_or_stops_the_launch() {
    let machine = with_value("/lake/${{ stage }}");
    assert_data_eq!(
        machine.run("--var stage= app.py").exits(1).output(),
        str![[r#"
sparkrig: error: the variable `stage` is empty
 --> [ROOT]/sparkrig.toml:4:22
  |
4 | 'spark.x' = '''/lake/${{ stage }}'''
  |                      ^^^^^^^^^^^^
  fix: write --var stage=VALUE, or give it a default: ${{ stage or 'VALUE' }}

"#]]
    );
    machine.run("--var stage= --conf spark.sparkrig.var.stage=prod app.py").exits(1).prints(str![[r#"
sparkrig: error: the variable `stage` is empty
 --> [ROOT]/sparkrig.toml:4:22
  |
4 | 'spark.x' = '''/lake/${{ stage }}'''
  |                      ^^^^^^^^^^^^
  fix: write --var stage=VALUE, or give it a default: ${{ stage or 'VALUE' }}

"#]]);
    machine.run("--conf spark.sparkrig.var.stage= app.py").exits(1).prints(str![[r#"
sparkrig: error: the variable `stage` is empty
 --> [ROOT]/sparkrig.toml:4:22
  |
4 | 'spark.x' = '''/lake/${{ stage }}'''
  |                      ^^^^^^^^^^^^
  fix: write --var stage=VALUE, or give it a default: ${{ stage or 'VALUE' }}

"#]]);
    with_value("${{ today }}").run("--var today= app.py").exits(1).prints(str![[r#"
sparkrig: error: the variable `today` is empty
 --> [ROOT]/sparkrig.toml:4:16
  |
4 | 'spark.x' = '''${{ today }}'''
  |                ^^^^^^^^^^^^
  fix: write --var today=VALUE, or give it a default: ${{ today or 'VALUE' }}

"#]]);
    assert_data_eq!(
        with_value("/lake/${{ env.DAY }}").env("DAY", "").run("app.py").exits(1).output(),
        str![[r#"
sparkrig: error: the environment variable DAY is empty
 --> [ROOT]/sparkrig.toml:4:22
  |
4 | 'spark.x' = '''/lake/${{ env.DAY }}'''
  |                      ^^^^^^^^^^^^^^
  fix: export DAY=VALUE, or give it a default: ${{ env.DAY or 'VALUE' }}

"#]]
    );
    for (text, expected) in [("${{ stage or 'all' }}", "all"), ("a${{ stage or '' }}", "a")] {
        let machine = with_value(text);
        assert_eq!(value(&machine.plan("--var stage= app.py"), "spark.x"), expected);
        machine.run("--var stage= --dry-run --format toml app.py").exits(1).prints(str![[r#"
sparkrig: error: nothing is exported, since the variable `stage` is empty
  fix: give it a value or leave it out; in a file, an empty one takes no default

"#]]);
    }
    let in_file = super::machine("vars.a = ''\nprofile.default.conf.'spark.x' = 'x${{ a }}${{ a or \"b\" }}'");
    assert_eq!(value(&in_file.plan("app.py"), "spark.x"), "x");
}

#[test]
fn one_error_names_every_missing_variable() {
    let machine = machine(
        r#"vars = { stage = "dev", path = "/${{ stgae }}/${{ day }}" }
        [job.a]
        application = "app.py"
        arguments = ["${{ day }}", "${{ shop }}-${{ env.REGION }}"]
        options = ["--properties-file", "${{ site }}.conf"]
        conf = { "spark.x" = "${{ path }}", "spark.y" = "${{ overridden }}" }
        env.ZONE = "${{ zone }}"
        sizing = { max_executors = "${{ most }}", key = "${{ kind }}" }"#,
    );
    assert_data_eq!(
        machine.run("run a --var shop= --conf spark.y=1").exits(1).output(),
        str![[r#"
sparkrig: error: 8 variables have no value: `site` (sparkrig.toml:5), `day` (sparkrig.toml:4), `shop` (sparkrig.toml:4; it is empty), `env.REGION` (sparkrig.toml:4), `kind` (sparkrig.toml:8), `most` (sparkrig.toml:8), `stgae` (sparkrig.toml:1; `stage` is set), `zone` (sparkrig.toml:7)
  fix: add --var site=VALUE --var day=VALUE --var shop=VALUE --var kind=VALUE --var most=VALUE --var stgae=VALUE --var zone=VALUE, and export REGION=VALUE

"#]]
    );
}

#[test]
fn a_variable_that_the_launch_does_not_use_is_named() {
    let machine = machine("vars.stage = 'dev'\nprofile.on-a = {}\nprofile.top.extends = 'on-${{ base }}'");
    let ran = machine.run("--quiet --profile top --var base=a --var stage=prod --var colour=red app.py");
    assert_data_eq!(
        ran.succeeds().stderr,
        str![[r#"
warning[unexpanded]: this launch does not use the variable `stage` (--var)
  fix: leave it out, or add the profile whose values name ${{ stage }}
warning[unexpanded]: this launch does not use the variable `colour` (--var)
  fix: leave it out, or add the profile whose values name ${{ colour }}

"#]]
    );
    machine.run("--var stgae=prod app.py").succeeds().prints(str![[r#"
app.py
sparkrig: Spark 3.5.10 on local[*] (client)
application: app.py
warning[unexpanded]: this launch does not use the variable `stgae` (--var)
  fix: did you mean `stage`?

"#]]);
    let shared = super::machine("vars.stage = 'dev'\nprofile.other.conf.'spark.x' = '${{ stage }}'");
    assert_eq!(shared.run("--quiet --var stage=prod app.py").succeeds().stderr, "");
    let ran = machine.run("profiles --var base=a --var colour=red");
    assert_eq!(ran.succeeds().stderr, "note: no file uses the variable `colour`\n");
}
