//! Profile files: where they are found, how they merge, and what their errors say.

use std::fs::{Permissions, set_permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use snapbox::{assert_data_eq, str};

use crate::support::{SPARKRIG, Sandbox, findings, won};

fn machine() -> Sandbox {
    Sandbox::with_fake_spark("4.3.0")
}

fn sets(key: &str, value: &str) -> String {
    format!("[profile.default.conf]\n'spark.{key}' = '{value}'\n'spark.last' = '{value}'\n")
}

#[test]
fn files_merge_key_by_key_from_the_weakest() {
    let machine = machine()
        .file("conf/sparkrig.toml", sets("a", "conf"))
        .file(".config/sparkrig/sparkrig.toml", sets("b", "user"))
        .profiles(&sets("c", "farther"))
        .file("team/platform.toml", sets("d", "included"))
        .file("team/sparkrig.toml", format!("include = ['platform.toml']\n{}", sets("e", "nearest")))
        .file("team/job/named.toml", sets("f", "named"));
    let line = ["--dry-run", "--format=json", "--profiles-file=named.toml"];
    let plan = machine.finish(machine.command(SPARKRIG).args(line).current_dir(machine.path("team/job"))).json();
    let losers: Vec<_> = plan["properties"]["spark.last"]["overridden"]
        .as_array()
        .unwrap()
        .iter()
        .map(|loser| &loser["value"])
        .collect();
    assert_eq!(losers, ["nearest", "included", "user", "conf"]);
    assert_eq!(
        [won(&plan, "spark.last"), won(&plan, "spark.a"), won(&plan, "spark.c")],
        ["named profile", "conf profile", "unset"]
    );
}

#[test]
fn a_file_that_anyone_may_write_is_skipped_unless_named() {
    let machine = machine().profiles(&sets("a", "stranger"));
    set_permissions(machine.path("sparkrig.toml"), Permissions::from_mode(0o666)).unwrap();
    machine.run("app.py").succeeds().never_says("stranger").prints(str![[r#"
app.py
sparkrig: Spark 4.3.0 on local[*] (client)
application: app.py
warning[profile-fault]: [ROOT]/sparkrig.toml is skipped, since anyone may write to it
  fix: if you trust it, name it with --profiles-file

"#]]);
    assert_data_eq!(
        machine.run("profiles").exits(1).stderr,
        str![[r#"
sparkrig: error: [ROOT]/sparkrig.toml is skipped, since anyone may write to it
  fix: if you trust it, name it with --profiles-file

"#]]
    );
    machine.run("--profiles-file sparkrig.toml app.py").succeeds().says("spark.a=stranger").never_says("skipped");
}

#[test]
fn profiles_are_chosen_by_option_property_or_variable() {
    let machine = machine()
        .profiles("profile.a.conf.'spark.x' = 'a'\nprofile.b.conf.'spark.x' = 'b'")
        .env("SPARKRIG_PROFILE", "a");
    for (line, profiles) in [
        ("", json!(["a"])),
        ("--profile b", json!(["b"])),
        ("--conf spark.sparkrig.profile=b", json!(["b"])),
        ("--profile b,a", json!(["b", "a"])),
        ("--profile a --profile b --profile a", json!(["b", "a"])),
    ] {
        assert_eq!(machine.plan(&format!("{line} app.py"))["profiles"], profiles, "{line}");
    }
}

#[test]
fn a_named_cluster_brings_its_shape_and_master() {
    let machine = machine().profiles(
        "[cluster.prod]\nmaster = 'yarn'\nnodes = 10\ncores = 16\nmemory = '64g'\n[profile.etl]\ncluster = 'prod'",
    );
    for line in ["--profile etl", "--cluster prod", "--conf spark.sparkrig.cluster=prod"] {
        let plan = machine.plan(&format!("{line} app.py"));
        assert_eq!(
            [won(&plan, "spark.master"), won(&plan, "spark.executor.instances")],
            ["yarn profile", "29 sizing"],
            "{line}"
        );
    }
    assert_eq!(won(&machine.plan("--profile etl --master local app.py"), "spark.executor.instances"), "unset");
    assert_eq!(machine.run("size prod --format json").json()["sizing"]["executors"], 29);
    machine.run("--cluster prd app.py").exits(1).prints(str![[r#"
sparkrig: error: there is no cluster `prd`
  fix: did you mean `prod`?

"#]]);
}

#[test]
fn every_subcommand_finds_the_files_that_a_launch_finds() {
    let cluster = "[cluster.prod]\nnodes = 10\ncores = 16\nmemory = '64g'";
    let in_home = machine().unset("SPARK_CONF_DIR").file("spark/conf/sparkrig.toml", cluster);
    let moved = machine().file("conf/spark-env.sh", "SPARK_CONF_DIR=$HOME/moved").file("moved/sparkrig.toml", cluster);
    for machine in [in_home, moved] {
        machine.run("profiles").succeeds().says("10 nodes");
        machine.run("size prod").succeeds().says("29 executors");
        machine.run("--dry-run --master yarn --cluster prod app.py").succeeds().says("29 executors");
    }
}

#[test]
fn a_file_with_too_many_keys_is_refused() {
    let list = format!("profile.default.conf.'spark.a' = [{}]", "1,".repeat(1_000_000));
    machine().profiles(&list).run("app.py").exits(1).prints(str![[r#"
sparkrig: error: [ROOT]/sparkrig.toml has more keys and items than the limit of 1000000
  fix: check that it is the profiles file you mean

"#]]);
}

#[test]
fn values_of_every_type_reach_spark_as_text() {
    let conf = "spark.a = 1_000\nspark.b = 0.90\nspark.c = true\nspark.d = 2026-12-01\nspark.jars = ['a', 'b']\nspark.driver.extraClassPath = ['a', 'b']";
    let plan = machine().profiles(&format!("[profile.default.conf]\n{conf}")).plan("app.py");
    let values = ["a", "b", "c", "d", "jars", "driver.extraClassPath"]
        .map(|key| &plan["properties"][format!("spark.{key}")]["value"]);
    assert_eq!(values, ["1000", "0.90", "true", "2026-12-01", "a,b", "a:b"]);
}

#[test]
fn env_counts_as_the_environment_but_cannot_move_spark() {
    let machine = machine().profiles("profile.default.env.MASTER = 'local[3]'");
    assert_eq!(won(&machine.plan("app.py"), "spark.master"), "local[3] environment");
    machine.profiles("[profile.default.env]\nSPARK_HOME = '/x'").run("app.py").exits(1).prints(str![[r#"
sparkrig: error: a profile cannot set SPARK_HOME, which is read before profiles are
 --> [ROOT]/sparkrig.toml:2:1
  |
2 | SPARK_HOME = '/x'
  | ^^^^^^^^^^
  fix: export it before the launch

"#]]);
}

#[test]
fn a_file_reads_alike_however_it_was_saved() {
    let text = "# é\n[profile.default.conf]\n'spark.a' = 'x'\n'spark.b' = '''\ny\nz'''\n";
    let expected = machine().profiles(text).plan("app.py");
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [text.replace('\n', "\r\n").into_bytes(), format!("\u{feff}{text}").into_bytes(), utf16] {
        assert_eq!(machine().file("sparkrig.toml", saved).plan("app.py"), expected);
    }
    machine().file("sparkrig.toml", b"\n# caf\xe9\n").run("app.py").exits(1).prints(str![[r#"
sparkrig: error: this is not UTF-8
 --> [ROOT]/sparkrig.toml:2:6
  |
2 | # caf�
  |      ^
  fix: save the file as UTF-8

"#]]);
}

#[test]
fn a_key_that_starts_another_must_be_quoted() {
    let machine =
        machine().profiles("[profile.etl.conf]\nspark.speculation = true\nspark.speculation.quantile = 0.9\n");
    assert_data_eq!(
        machine.run("app.py").exits(1).stderr,
        str![[r#"
sparkrig: error: this is not valid TOML: cannot extend value of type boolean with a dotted key
 --> [ROOT]/sparkrig.toml:3:7
  |
3 | spark.speculation.quantile = 0.9
  |       ^^^^^^^^^^^
  fix: a bare key cannot both hold a value and start another; quote the keys, as in "spark.speculation.quantile" = ...

"#]]
    );
}

#[test]
fn an_error_stops_only_the_launches_that_use_it() {
    let machine = machine().profiles("[profile.etl]\nextend = ['dynamic']\n[profile.other]\n");
    assert_data_eq!(
        machine.run("--profile etl app.py").exits(1).stderr,
        str![[r#"
sparkrig: error: a profile has no field `extend`
 --> [ROOT]/sparkrig.toml:2:1
  |
2 | extend = ['dynamic']
  | ^^^^^^
  fix: did you mean `extends`?

"#]]
    );
    assert_eq!(findings(&machine.plan("--profile other app.py")), ["warning profile-fault"]);
    machine.run("--profile other app.py").succeeds();
    machine.run("profiles").exits(1).says("sparkrig.toml:2");
}

#[test]
fn each_error_names_its_line_and_its_fix() {
    let files = [
        "\n[profiles.etl]",
        "[profile.default]\nextends = ['dynamc']",
        "[profile.default]\ncluster = 'prod'",
        "[profile.default]\nallow = ['unknown-keys']",
        "[profile.default.conf]\n'spark.db.password' = ])",
        "[profile.default]\n'spark.master' = 'yarn'",
        "[profile.default.sizing]\nshuffle_size = '100'",
        "[profile.default.sizing]\nmax_executors = 0",
        "[profile.default.conf]\n'spark.a' = 4g",
        "[profile.default.conf]\n'spark.a' = “x”",
        "[profile.default]\nconf = {'spark.a' = 1, spark.a = 2}",
        "profile.default.cluster = 'c'\n[cluster.c]\nnodes = 1",
        "\ninclude = ['none.toml']",
    ];
    let printed = files.map(|text| machine().profiles(text).run("app.py").exits(1).output());
    assert_data_eq!(
        printed.concat(),
        str![[r#"
sparkrig: error: a profiles file has no field `profiles`
 --> [ROOT]/sparkrig.toml:2:2
  |
2 | [profiles.etl]
  |  ^^^^^^^^
  fix: did you mean `profile`?
sparkrig: error: there is no profile `dynamc` to extend
 --> [ROOT]/sparkrig.toml:2:12
  |
2 | extends = ['dynamc']
  |            ^^^^^^^^
  fix: did you mean `dynamic`?
sparkrig: error: `prod` is not a cluster's name or a valid shape
 --> [ROOT]/sparkrig.toml:2:11
  |
2 | cluster = 'prod'
  |           ^^^^^^
  fix: the choices are auto and shapes such as 10x16x64g
sparkrig: error: there is no check `unknown-keys`
 --> [ROOT]/sparkrig.toml:2:10
  |
2 | allow = ['unknown-keys']
  |          ^^^^^^^^^^^^^^
  fix: did you mean `unknown-key`?
sparkrig: error: this is not valid TOML: missing array opening, expected `[`
 --> [ROOT]/sparkrig.toml:2:23
  |
2 | 'spark.db.password' = *********(redacted)
  |                       ^
  fix: write each setting as "key" = "value", with text in double quotes
sparkrig: error: a profile has no field `spark.master`
 --> [ROOT]/sparkrig.toml:2:1
  |
2 | 'spark.master' = 'yarn'
  | ^^^^^^^^^^^^^^
  fix: Spark's properties go under [profile.NAME.conf]
sparkrig: error: `100` has no unit, such as m or g
 --> [ROOT]/sparkrig.toml:2:16
  |
2 | shuffle_size = '100'
  |                ^^^^^
  fix: write a size with its unit, in quotes: "64g"
sparkrig: error: `max_executors` must be a whole number from 1 to 2147483647
 --> [ROOT]/sparkrig.toml:2:17
  |
2 | max_executors = 0
  |                 ^
  fix: give it such a value
sparkrig: error: this is not valid TOML: string values must be quoted, expected literal string
 --> [ROOT]/sparkrig.toml:2:13
  |
2 | 'spark.a' = 4g
  |             ^^
  fix: write each setting as "key" = "value", with text in double quotes
sparkrig: error: this is not valid TOML: string values must be quoted, expected literal string
 --> [ROOT]/sparkrig.toml:2:13
  |
2 | 'spark.a' = “x”
  |             ^^^
  fix: replace the typographic quotes with plain ones
sparkrig: error: this profile sets spark.a twice
 --> [ROOT]/sparkrig.toml:2:30
  |
2 | conf = {'spark.a' = 1, spark.a = 2}
  |                              ^
  fix: keep one of the two
sparkrig: error: cluster `c` lacks its nodes, cores or memory
 --> [ROOT]/sparkrig.toml:2:10
  |
2 | [cluster.c]
  |          ^
  fix: give all three, as in nodes = 10, cores = 16 and memory = "64g"
sparkrig: error: cannot include [ROOT]/none.toml: No such file or directory (os error 2)
 --> [ROOT]/sparkrig.toml:2:12
  |
2 | include = ['none.toml']
  |            ^^^^^^^^^^^
  fix: give its path from this file's folder

"#]]
    );
}

#[test]
fn cycles_are_refused_by_name() {
    let profiles = machine().profiles("profile.a.extends = ['b']\nprofile.b.extends = ['a']");
    assert_data_eq!(
        profiles.run("--profile a app.py").exits(1).output(),
        str![[r#"
sparkrig: error: profiles extend each other in a cycle: a -> b -> a
 --> [ROOT]/sparkrig.toml:2:22
  |
2 | profile.b.extends = ['a']
  |                      ^^^
  fix: remove one of these from its `extends`

"#]]
    );
    let files = machine().profiles("include = ['b.toml']").file("b.toml", "include = ['./sparkrig.toml']");
    assert_data_eq!(
        files.run("app.py").exits(1).output(),
        str![[r#"
sparkrig: error: files include each other in a cycle: [ROOT]/sparkrig.toml -> [ROOT]/b.toml -> [ROOT]/sparkrig.toml
 --> [ROOT]/b.toml:1:12
  |
1 | include = ['./sparkrig.toml']
  |            ^^^^^^^^^^^^^^^^^
  fix: remove one of these from its `include`

"#]]
    );
}

#[test]
fn a_diamond_applies_once() {
    let machine = machine()
        .file("base.toml", "profile.base.append.'spark.list' = 'once'\nprofile.base.conf.'spark.x' = 1")
        .file("left.toml", "include = 'base.toml'\nprofile.left.extends = 'base'")
        .file("right.toml", "include = 'base.toml'\nprofile.right.extends = 'base'")
        .profiles("include = ['left.toml', 'right.toml']\nprofile.top.extends = ['left', 'right']");
    let plan = machine.plan("--profile top app.py");
    assert_eq!(
        (won(&plan, "spark.list"), &plan["properties"]["spark.x"]["overridden"]),
        ("once profile".into(), &json!([]))
    );
}

#[test]
fn a_thousand_profiles_of_diamonds_resolve() {
    let rung = |n: usize| format!("[profile.p{n}]\nextends = ['p{}', 'p{}']\nconf.'spark.k' = {n}\n", n - 1, n - 2);
    let machine =
        machine().profiles(&format!("[profile.p0]\n[profile.p1]\n{}", (2..1000).map(rung).collect::<String>()));
    let plan = machine.plan("--profile p999 app.py");
    assert_eq!((plan["profiles"].as_array().unwrap().len(), won(&plan, "spark.k")), (1000, "999 profile".into()));
    machine.run("profiles").succeeds().says("p999");
}

#[test]
fn the_subcommand_checks_every_profile() {
    let wrong = "[profile.etl.conf]\n'spark.executors.memory' = '4g'\n'spark.memory.offHeap.enabled' = true";
    assert_data_eq!(
        machine().profiles(wrong).run("profiles").exits(1).stderr,
        str![[r#"
error[unknown-key]: Spark has no such key, and ignores spark.executors.memory=4g (profile etl, sparkrig.toml:2)
  fix: write "spark.executor.memory" = "4g" at sparkrig.toml:2
error[contradiction]: spark.memory.offHeap.enabled=true (profile etl, sparkrig.toml:3) needs a spark.memory.offHeap.size above 0, or Spark will not start
  fix: --conf spark.memory.offHeap.size=1g

"#]]
    );
    let sound = "[profile.etl]\nallow = ['unknown-key']\nconf = {'spark.executors.memory' = '4g', 'spark.submit.deployMode' = 'cluster'}";
    machine().profiles(sound).run("profiles").succeeds();
    Sandbox::empty()
        .run("profiles emr-geospatial")
        .succeeds()
        .says("spark.executor.cores = 4")
        .says("-Djts.overlay=ng");
}

#[test]
fn every_shipped_profile_is_compiled_in_and_earns_no_finding() {
    let machine = machine().unset("SLURM_MEM_PER_NODE");
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/profiles")).unwrap() {
        let name = file.unwrap().path().file_stem().unwrap().display().to_string();
        let spark = if name == "with-comet" { "4.1.4" } else { "4.3.0" };
        let target = "--master yarn --deploy-mode cluster --cluster 10x16x64g";
        let plan = machine.plan(&format!("--strict --spark-version {spark} --profile {name} {target} app.py"));
        assert_eq!(plan["findings"], json!([]), "{name}");
    }
}

#[test]
fn init_writes_a_file_that_is_sound_with_every_line_in_use() {
    let machine = machine();
    assert_data_eq!(
        machine.run("init").succeeds().output(),
        str![[r#"
Wrote sparkrig.toml. Launches in and below this folder use it; `sparkrig profiles` checks it.

"#]]
    );
    machine.run("profiles").succeeds().says("Batch jobs");
    let text = std::fs::read_to_string(machine.path("sparkrig.toml")).unwrap();
    let in_use: Vec<_> =
        text.lines().map(|line| line.strip_prefix('#').filter(|rest| !rest.starts_with(' ')).unwrap_or(line)).collect();
    let machine = machine.profiles(&in_use.join("\n"));
    assert_data_eq!(
        machine.run("init").exits(1).output(),
        str![[r#"
sparkrig: error: sparkrig.toml already exists, and was not changed
  fix: edit it, or move it away first

"#]]
    );
    machine.run("profiles etl").succeeds().says("10 nodes");
}

/// Users keep their files for years. This one is never edited: a later format gets a file of its own beside it.
#[test]
fn a_file_of_format_1_opens_whole() {
    let machine = machine()
        .profiles(include_str!("../fixtures/format-1.toml"))
        .file("base.toml", "")
        .file("key", "k")
        .env("PIN", "1");
    let plan = machine.plan("--profile etl app.py");
    let keys = [
        "master",
        "team",
        "executor.extraJavaOptions",
        "dynamicAllocation.maxExecutors",
        "sql.shuffle.partitions",
        "default.parallelism",
    ];
    let expected = ["yarn profile", "a,b profile", "-Da profile", "20 sizing", "800 sizing", "300 sizing"];
    assert_eq!(keys.map(|key| won(&plan, &format!("spark.{key}"))), expected);
    assert_eq!([won(&plan, "spark.pin"), won(&plan, "spark.key")], ["*********(redacted) profile"; 2]);
    assert_eq!((&plan["env"], findings(&plan)), (&json!({"TZ": "UTC"}), vec![]));
}

#[test]
#[cfg(target_os = "linux")]
fn a_secret_outlasts_any_script_that_ends_before_spark_and_then_goes() {
    // The real launcher reads its file only some time after the script in front has ended.
    let launcher = "#!/bin/sh\nwhile kill -0 $FRONT; do sleep 0.01; done\nsleep 0.5\necho $2 >path\ncat $2\n";
    let python = format!(
        "exec {} -c 'import subprocess, sys; subprocess.Popen(sys.argv[1:])' $REAL \"$@\"",
        crate::support::python().display()
    );
    let calls =
        ["CMD=\"$REAL $*\"\nnohup $CMD 2>&1 &", "$REAL \"$@\" |\ncat &\necho wait", "exec ./inner \"$@\"", &python];
    let try_call = |call: &str| {
        let machine = Sandbox::with_fake_spark("4.3.0")
            .script("real", launcher)
            .script("inner", "#!/bin/sh\n$REAL \"$@\" &\n")
            .script("front", &format!("#!/bin/sh\nexport FRONT=$$ REAL=./real\n{call}\n"))
            .env("SPARKRIG_SPARK_SUBMIT", "./front")
            .env("PIN", "tigerlily")
            .profiles("profile.default.from_env.'spark.pin' = 'PIN'");
        // A shell waits for sparkrig, so that its process id is given up when it ends.
        let line = ["-c", "\"$0\" --no-sizing app.py; exit $?", crate::support::SPARKRIG];
        machine.finish(machine.command("sh").args(line)).succeeds().says("spark.pin=tigerlily");
        let path = std::fs::read_to_string(machine.path("path")).unwrap();
        assert!((0..3000).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(10));
            !std::path::Path::new(path.trim()).exists()
        }));
    };
    std::thread::scope(|scope| calls.iter().for_each(|call| _ = scope.spawn(|| try_call(call))));
}

#[test]
fn disabled_it_adds_no_variable_for_sparks_own_launcher() {
    let machine = Sandbox::with_fake_spark("4.3.0")
        .script("spark/bin/spark-submit", "#!/bin/sh\n# source \"$(dirname \"$0\")\"/find-spark-home\nenv\n")
        .env("SPARKRIG_DISABLE", "1");
    machine.run("app.py").succeeds().says("SPARKRIG_DISABLE=1").never_says("SPARKRIG_NESTING");
}

#[test]
fn a_launch_reaches_a_shipped_profile_in_every_way_that_a_dry_run_does() {
    let direct = "profile.a.extends = ['gc-log']\njob.b = { extends = ['geospatial'], application = 'app.py' }";
    for (profiles, line) in [
        ("", "--profile emr-geospatial app.py"),
        ("", "--conf spark.sparkrig.profile=fast-start app.py"),
        (direct, "--profile a app.py"),
        (direct, "run b"),
        ("profile.default.extends = ['${{ kind }}']", "--var kind=gc-log app.py"),
        ("profile.gc-log.conf.'spark.a' = 1\nprofile.default.extends = ['gc-log']", "app.py"),
    ] {
        let machine = Sandbox::with_fake_spark("4.3.0").profiles(profiles).env("SPARKRIG_NO_SIZING", "1");
        let (before, after) = line.strip_prefix("run ").map_or(("", line), |job| ("run", job));
        let plan = machine.run(&format!("{before} --dry-run --format json {after}")).json();
        let planned = plan["command"].as_array().unwrap()[1..].iter().map(|word| word.as_str().unwrap());
        let launched = machine.run(line).succeeds().stdout;
        assert!(launched.contains("--conf"), "{line}");
        assert_eq!(Vec::from_iter(launched.lines()), Vec::from_iter(planned), "{line}");
    }
    let machine = Sandbox::with_fake_spark("4.3.0");
    machine.run("--profile gc-lg app.py").exits(1).prints(str![[r#"
sparkrig: error: there is no profile `gc-lg`
  fix: did you mean `gc-log`?

"#]]);
    machine.run("app.py --profile gc-log").prints(str![[r#"
app.py
--profile
gc-log
sparkrig: Spark 4.3.0 on local[*] (client)
application: app.py --profile gc-log
warning[after-application]: the words after app.py are its arguments, so the launch ignores --profile
  fix: put --profile before app.py

"#]]);
}
