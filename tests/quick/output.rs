//! The trace and the dry run.

use serde_json::json;
use snapbox::{assert_data_eq, str};

use crate::support::{SPARKRIG, Sandbox};

const LINE: &str = "--profile etl --conf spark.sql.shuffle.partitions=400 app.py 2026-12-01";

fn machine() -> Sandbox {
    let class_path: Vec<_> = (0..30).map(|n| format!("/usr/share/vendor/part-{n}/lib/*")).collect();
    let site = format!(
        "spark.master yarn\nspark.sql.shuffle.partitions 100\nspark.driver.extraClassPath {}\nspark.executor.extraJavaOptions -verbose:gc\n\
         spark.hadoop.mapreduce.fileoutputcommitter.algorithm.version.vendor_internal_use_only.FileSystem 2\n",
        class_path.join(":")
    );
    let profiles = "[profile.etl]\ncluster = '10x16x64g'\nappend.'spark.executor.extraJavaOptions' = '-XX:+UseG1GC'";
    Sandbox::with_fake_spark("4.3.0").site(&site).profiles(profiles)
}

/// What a terminal of 80 columns shows.
fn on_terminal(machine: &Sandbox, line: &str) -> String {
    use std::io::Read;

    use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

    let screen = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&screen).and_then(|()| unlockpt(&screen)).unwrap();
    let terminal = std::fs::File::options().write(true).open(ptsname(&screen, []).unwrap().to_str().unwrap()).unwrap();
    rustix::termios::tcsetwinsize(
        &terminal,
        rustix::termios::Winsize { ws_row: 24, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 },
    )
    .unwrap();
    let mut child = machine
        .command(SPARKRIG)
        .args(line.split(' '))
        .stdout(std::process::Stdio::null())
        .stderr(terminal)
        .spawn()
        .unwrap();
    let mut shown = Vec::new();
    // Reading ends in an error once the program has closed the terminal.
    _ = std::fs::File::from(screen).read_to_end(&mut shown);
    child.wait().unwrap();
    String::from_utf8(shown).unwrap().replace('\r', "").replace(machine.root().to_str().unwrap(), "[ROOT]")
}

#[test]
fn the_trace_fits_a_terminal() {
    let shown = on_terminal(&machine().env("TERM", "xterm").env("NO_COLOR", "1"), LINE);
    assert!(shown.lines().all(|line| line.chars().count() <= 80), "{shown}");
    assert_data_eq!(
        shown,
        str![[r#"
sparkrig: Spark 4.3.0 on yarn (client), profile etl,
          declared cluster (10 nodes, 16 cores, 64g)
  spark.executor.cores             5                         sizing
  spark.executor.extraJavaOptions  -verbose:gc -XX:+UseG1GC  site + profile etl
  spark.executor.instances         29                        sizing
  spark.executor.memory            19g                       sizing
  spark.sql.shuffle.partitions     400                       --conf, over 100
                                                             (site)
  3 more keys from [ROOT]/conf/spark-defaults.conf; --dry-run shows all
application: app.py 2026-12-01

"#]]
    );
}

#[test]
fn a_terminal_gets_every_value_whole_and_every_origin_in_one_column() {
    let machine =
        Sandbox::with_fake_spark("4.3.0").env("NO_COLOR", "1").site("spark.eventLog.dir s3a://acme-dev/logs/spark");
    let line = "--conf spark.eventLog.dir=s3a://acme-prod/logs/spark --conf spark.sql.adaptive.coalescePartitions.initialPartitionNum=400 \
                --conf spark.sql.warehouse.dir=s3a://acme-prod/warehouse/orders/daily/by-region/and-by-customer/and-by-product \
                --driver-memory 2g app.py";
    assert_data_eq!(
        on_terminal(&machine, line),
        str![[r#"
sparkrig: Spark 4.3.0 on local[*] (client)
  spark.driver.memory      2g                          --driver-memory
  spark.eventLog.dir       s3a://acme-prod/logs/spark  --conf, over
                                                       s3a://acme-dev/logs/spark
                                                       (site)
  spark.sql.adaptive.coalescePartitions.initialPartitionNum
                           400                         --conf
  spark.sql.warehouse.dir                              --conf
      s3a://acme-prod/warehouse/orders/daily/by-region/and-by-customer/
      and-by-product
application: app.py

"#]]
    );
}

#[test]
fn colour_is_only_for_a_terminal() {
    let machine = machine().env("TERM", "xterm");
    assert!(on_terminal(&machine, LINE).contains("\x1b["));
    machine.run(LINE).never_says("\x1b");
}

#[test]
fn a_log_gets_one_line_for_each_key() {
    assert_data_eq!(
        machine().run(LINE).succeeds().stderr,
        str![[r#"
sparkrig: Spark 4.3.0 on yarn (client), profile etl, declared cluster (10 nodes, 16 cores, 64g)
  spark.driver.extraClassPath      /usr/share/vendor/part-0/lib/*:/usr/share/vendor...dor/part-28/lib/*:/usr/share/vendor/part-29/lib/*  spark-defaults.conf:3
  spark.executor.cores             5                         sizing
  spark.executor.extraJavaOptions  -verbose:gc -XX:+UseG1GC  spark-defaults.conf:4 + profile etl, sparkrig.toml:3
  spark.executor.instances         29                        sizing
  spark.executor.memory            19g                       sizing
  spark.hadoop.mapreduce.fileoutputcommitter.algorithm.version.vendor_internal_use_only.FileSystem  2  spark-defaults.conf:5
  spark.master                     yarn                      spark-defaults.conf:1
  spark.sql.shuffle.partitions     400                       --conf, over 100 from spark-defaults.conf:2
application: app.py 2026-12-01

"#]]
    );
}

#[test]
fn quiet_leaves_only_findings() {
    let ran = machine().env("SPARKRIG_QUIET", "1").run(&format!("--driver-cores 2 {LINE}")).succeeds();
    assert_data_eq!(
        ran.stderr,
        str![[r#"
warning[no-effect]: spark.driver.cores=2 (--driver-cores) is ignored on YARN in client mode; it counts only in cluster mode
  fix: remove it

"#]]
    );
}

#[test]
fn control_characters_are_shown_escaped() {
    let machine = machine().file("own.conf", "spark.k\\u001b=\\u001b[2J\\nforged\\u009b");
    for options in
        ["", "--dry-run", "--dry-run --format json", "--dry-run --format shell", "--dry-run --format properties"]
    {
        let ran = machine
            .run(&format!("{options} --no-sizing --properties-file own.conf --name '\x1b]0;x' app.py"))
            .succeeds();
        let ours = if options.is_empty() { ran.stderr } else { ran.output() };
        assert!(!ours.contains(['\x1b', '\u{9b}']) && !ours.contains("\nforged"), "{ours}");
    }
}

#[test]
fn the_shell_export_runs_what_a_launch_would() {
    let machine = machine()
        .profiles("[profile.etl]\ncluster = '10x16x64g'\nconf.'spark.x' = \"$(id) 'a' {b,c} !d *\"\nenv.A = 'a b'");
    let exported = machine.run(&format!("--dry-run --format shell {LINE}")).succeeds().stdout;
    assert!(exported.starts_with("A='a b' "));
    let script = exported.replace("[ROOT]", machine.root().to_str().unwrap());
    assert_eq!(machine.finish(machine.command("sh").args(["-c", &script])).stdout, machine.run(LINE).stdout);
}

#[test]
fn our_words_never_look_like_what_airflow_reads() {
    let airflows = regex_lite::Regex::new(r"application[0-9_]+|driver-[0-9\-]+|[eE]xit code: |pod name:").unwrap();
    let arguments = "application_17_0001 driver-20270101-0001 'Exit code: 1' 'pod name: a' --jars a";
    let line = format!("--driver-cores 2 --driver-memory 1gb --nope --profile etl missing.py {arguments}");
    let ran = machine().run(&line).exits(1);
    assert!(ran.stderr.contains("error[") && !airflows.is_match(&ran.stderr), "{}", ran.stderr);
}

#[test]
fn the_shell_export_is_read_alike_by_every_shell() {
    use std::os::unix::ffi::OsStrExt;

    let words: [&[u8]; 6] =
        [b"a\t'; echo ran; '", b"-%s\\n\x1b!", b"two\nlines\n\n", b"\n", b"caf\xe9", b"$(id)\x01`id`"];
    let machine =
        Sandbox::with_fake_spark("4.3.0").script("spark/bin/spark-submit", "#!/bin/sh\nprintf '%s\\0' \"$@\"");
    let mut export = machine.command(SPARKRIG);
    export.args(["--dry-run", "--format=shell", "app.py"]).args(words.map(std::ffi::OsStr::from_bytes));
    let script = String::from_utf8(export.output().unwrap().stdout).unwrap();
    for shell in ["sh", "bash"] {
        let received = machine.command(shell).args(["-c", &script]).output().unwrap().stdout;
        assert_eq!(received, [b"app.py\0".to_vec(), words.join(&0), vec![0]].concat(), "{shell}: {script}");
    }
}

#[test]
fn no_value_stands_between_the_lines_of_its_origin() {
    let profile = "[profile.nightly-production-orders.conf]\n'spark.eventLog.dir' = 's3a://acme-prod/logs/spark/nightly/orders/by-region'";
    let machine = Sandbox::with_fake_spark("4.3.0").site("spark.eventLog.dir s3a://acme-prod/logs/spark");
    let machine = machine.profiles(profile).env("NO_COLOR", "1");
    assert_data_eq!(
        on_terminal(&machine, "--profile nightly-production-orders --driver-memory 1g app.py"),
        str![[r#"
sparkrig: Spark 4.3.0 on local[*] (client), profile nightly-production-orders
  spark.driver.memory  1g  --driver-memory
  spark.eventLog.dir       profile nightly-production-orders, over
                           s3a://acme-prod/logs/spark (site)
      s3a://acme-prod/logs/spark/nightly/orders/by-region
application: app.py

"#]]
    );
}

#[test]
fn a_terminal_counts_the_site_keys_that_nothing_contests() {
    let site = "spark.ui.enabled false\nspark.sql.ansi.enabled true\nspark.driver.memory 1g\nspark.task.maxFailures 8";
    let machine = Sandbox::with_fake_spark("4.3.0").site(site).env("SPARK_DRIVER_MEMORY", "2g").env("NO_COLOR", "1");
    assert_data_eq!(
        on_terminal(&machine, "--conf spark.task.maxFailures=2 app.py --day 2027-01-01"),
        str![[r#"
sparkrig: Spark 4.3.0 on local[*] (client)
  spark.driver.memory     1g  site, over 2g (SPARK_DRIVER_MEMORY)
  spark.task.maxFailures  2   --conf, over 8 (site)
  2 more keys from [ROOT]/conf/spark-defaults.conf; --dry-run shows all
application: app.py --day 2027-01-01

"#]]
    );
}

#[test]
fn the_trace_names_a_variable_that_an_option_replaced() {
    let machine = Sandbox::with_fake_spark("4.3.0").profiles("[profile.a]\n[profile.b]").env("SPARKRIG_PROFILE", "a");
    assert_data_eq!(
        machine.run("--profile b app.py").succeeds().stderr,
        str![[r#"
sparkrig: Spark 4.3.0 on local[*] (client), profile b
note: --profile replaces SPARKRIG_PROFILE=a; to apply both, write --profile a,b
application: app.py

"#]]
    );
    machine.run("--conf spark.sparkrig.profile=b app.py").says("replaces SPARKRIG_PROFILE=a");
    machine.run("--profile b,a app.py").never_says("SPARKRIG_PROFILE");
    machine.run("app.py").never_says("SPARKRIG_PROFILE");
    machine.env("SPARKRIG_CLUSTER", "auto").run("--cluster 2x4x8g app.py").says("replaces SPARKRIG_CLUSTER=auto");
}

#[test]
fn a_heap_size_that_java_reads_last_wins_in_client_mode() {
    let machine = Sandbox::with_fake_spark("4.3.0").env("_JAVA_OPTIONS", "-Xmx2g -XX:MaxHeapSize=1G");
    assert_data_eq!(
        machine.run("--driver-memory 2g app.py").succeeds().stderr,
        str![[r#"
sparkrig: Spark 4.3.0 on local[*] (client)
  spark.driver.memory  1g  -Xmx in _JAVA_OPTIONS, over 2g from --driver-memory
application: app.py
warning[no-effect]: spark.driver.memory=2g (--driver-memory) is ignored, since -Xmx in _JAVA_OPTIONS gives the driver 1g
  fix: take -Xmx out of _JAVA_OPTIONS, or unset it

"#]]
    );
    assert_eq!(machine.run("--resize app.py").succeeds().never_says("warning").stdout, "app.py\n");
    machine
        .run("--no-sizing --master yarn --deploy-mode cluster --driver-memory 2g app.py")
        .never_says("_JAVA_OPTIONS");
}

#[test]
fn a_profile_that_was_asked_for_beats_the_shells_variables() {
    let profiles = "[profile.default.env]\nREGION = 'none'\nDSN = 'none'\n\
                    [profile.west.env]\nHADOOP_CONF_DIR = '/etc/west'\nPYTHONPATH = ['/a', '/b']";
    let machine = Sandbox::with_fake_spark("4.3.0")
        .script("spark/bin/spark-submit", "#!/bin/sh\necho $HADOOP_CONF_DIR $PYTHONPATH $REGION")
        .profiles(profiles)
        .env("HADOOP_CONF_DIR", "/etc/east")
        .env("PYTHONPATH", "/lib")
        .env("REGION", "east")
        .env("DSN", "scott:tiger");
    assert_data_eq!(
        machine.run("--profile west app.py").succeeds().output(),
        str![[r#"
/etc/west /a:/b:/lib east
sparkrig: Spark 4.3.0 on local[*] (client), profiles default + west
  env DSN              (hidden)    the environment, over none from profile default, sparkrig.toml:3
  env HADOOP_CONF_DIR  /etc/west   profile west, sparkrig.toml:5, over /etc/east from the environment
  env PYTHONPATH       /a:/b:/lib  profile west, sparkrig.toml:6 + the environment
  env REGION           east        the environment, over none from profile default, sparkrig.toml:2
note: a value that might be a secret is hidden here; --dry-run shows it
application: app.py

"#]]
    );
    assert_data_eq!(
        machine.run("--profile west --dry-run app.py").succeeds().output(),
        str![[r#"
Spark 4.3.0 on local[*] (client), profiles default + west

From Spark's defaults
  spark.master = local[*]                                             at startup
  spark.submit.deployMode = client                                    at startup

Environment variables that profiles set
  DSN = (hidden)                                                 the environment
      over none from profile default, [ROOT]/sparkrig.toml:3
  HADOOP_CONF_DIR = /etc/west                      profile west, sparkrig.toml:5
      over /etc/east from the environment
  PYTHONPATH = /a:/b:/lib                          profile west, sparkrig.toml:6
      joins /a:/b from profile west, [ROOT]/sparkrig.toml:6
      joins /lib from the environment
  REGION = east                                                  the environment
      over none from profile default, [ROOT]/sparkrig.toml:2

Command
  HADOOP_CONF_DIR=/etc/west /
    PYTHONPATH=/a:/b:/lib /
    [ROOT]/spark/bin/spark-submit /
    app.py

"#]]
    );
    let plan = machine.plan("--profile west app.py");
    assert_eq!(plan["env"], json!({"HADOOP_CONF_DIR": "/etc/west", "PYTHONPATH": "/a:/b:/lib"}));
    assert_eq!(plan["env_sources"]["HADOOP_CONF_DIR"]["overridden"][0]["value"], "/etc/east");
}
