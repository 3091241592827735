//! Mistakes that must be found, and sound launches that must pass.

mod fixes;

use fixes::assert_fixes_work;
use serde_json::{Value, json};
use sparkrig::testing::CHECKS;

use crate::runtime::with_sparks_jars;
use crate::support::{SPARKRIG, Sandbox, findings};

fn machine() -> Sandbox {
    Sandbox::with_fake_spark("4.3.0")
        .env("SLURM_MEM_PER_NODE", "4096")
        .file("lib/a.jar", "")
        .file("lib/b.jar", "")
        .file("app.jar", "")
}

/// The line earns exactly this finding, whose text holds `mention` and whose fix works.
#[track_caller]
fn assert_finds(machine: &Sandbox, line: &str, finding: &str, mention: &str) {
    let ran = machine.run(&format!("--dry-run --format json --no-sizing {line}"));
    let plan = ran.exits(finding.starts_with("error").into()).json();
    assert_eq!(findings(&plan), [finding], "{line}: {}", plan["findings"]);
    let text = format!(
        "{} {}",
        plan["findings"][0]["message"].as_str().unwrap(),
        plan["findings"][0]["fix"].as_str().unwrap()
    );
    assert!(text.contains(mention), "{line}: {mention:?} is not in {text:?}");
    assert_fixes_work(machine, shell_words::split(&format!("--no-sizing {line}")).unwrap());
}

#[track_caller]
fn assert_sound(machine: &Sandbox, line: &str) {
    assert_eq!(machine.plan(&format!("--no-sizing {line}"))["findings"], json!([]), "{line}");
}

/// Rows of `line => finding => mention`.
#[track_caller]
fn assert_table(machine: &Sandbox, table: &str) {
    for row in table.lines().map(str::trim).filter(|row| !row.is_empty()) {
        let [line, finding, mention] = row.split(" => ").collect::<Vec<_>>()[..] else { panic!("{row}") };
        assert_finds(machine, line, finding, mention);
    }
}

#[test]
fn every_reported_mistake_is_caught() {
    let cases: Vec<Value> = serde_json::from_str(include_str!("../fixtures/mistakes.json")).unwrap();
    for case in cases {
        let files = case["files"].as_object().into_iter().flatten();
        let machine = files.fold(machine(), |machine, (name, text)| machine.file(name, text.as_str().unwrap()));
        let words = case["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap());
        // The masters that these name are not ours to contact.
        let plan = machine
            .finish(machine.command(SPARKRIG).args(["--dry-run", "--format=json", "--no-sizing"]).args(words.clone()))
            .json();
        let mentions_all = |finding: &&Value| {
            case["mentions"].as_array().unwrap().iter().all(|word| finding.to_string().contains(word.as_str().unwrap()))
        };
        let found = plan["findings"].as_array().unwrap().iter().find(mentions_all);
        assert_eq!(
            found.map(|finding| &finding["level"]),
            Some(&case["level"]),
            "{}: {}",
            case["id"],
            plan["findings"]
        );
        assert_fixes_work(&machine, ["--no-sizing"].into_iter().chain(words).map(str::to_owned).collect());
    }
}

#[test]
fn each_checks_own_examples_hold() {
    for check in CHECKS {
        // Only Spark's jars can show that a class is missing.
        let machine = if check.name == "class-not-found" { with_sparks_jars(machine(), "4.3.0") } else { machine() };
        let machine = check.with.into_iter().fold(machine, |machine, (name, text)| machine.file(name, text));
        let wrong = machine.plan(check.wrong);
        assert!(
            findings(&wrong).iter().all(|finding| finding.ends_with(check.name)) && !findings(&wrong).is_empty(),
            "{}",
            wrong["findings"]
        );
        assert_fixes_work(&machine, shell_words::split(check.wrong).unwrap());
        assert_eq!(machine.plan(check.right)["findings"], json!([]), "{}", check.name);
        assert!(
            !findings(&machine.plan(&format!("--allow {} {}", check.name, check.wrong)))
                .iter()
                .any(|finding| finding.ends_with(check.name))
        );
    }
}

#[test]
fn mistakes_in_the_lines_words() {
    assert_table(
        &machine(),
        r#"
        --conf spark.executor.extraJavaOptions=-Da -XX:+UseG1GC app.py => error split-argument => quote all
        --jars lib/a.jar, lib/b.jar app.py => warning split-argument => comma
        --jars lib/a.jar lib/b.jar app.jar => warning split-argument => 'lib/*.jar'
        --conf spark.a = b app.py => error split-argument => no spaces
        --conf spark.a= b app.py => warning split-argument => reads b as the application
        --name my job app.py => warning split-argument => quote the value of --name
        --master local ' ' --name n app.py => warning split-argument => backslash
        --master local '' app.py => warning split-argument => empty
        '--master local' app.py => error split-argument => one word
        --name --verbose app.py => warning split-argument => --name has no value
        --conf --verbose app.py => error split-argument => --conf has no value
        —master local app.py => warning split-argument => --master
        --master '"local"' app.py => error split-argument => quotes
        --name “nightly” app.py => warning split-argument => --name nightly
        --executor-mem 4g app.py => error unknown-option => --executor-memory
        --num_executors 4 app.py => error unknown-option => --num-executors
        --dryrun app.py => error unknown-option => --dry-run
        -cspark.a=b app.py => error unknown-option => --conf spark.a=
        --name= app.py => error unknown-option => next word
        --name => error unknown-option => --name NAME
        app.py --conf spark.a=b --jars=lib/a.jar => warning after-application => --conf and --jars
        app.py --dry-run => warning after-application => --dry-run
        app.py --profile dynamic => warning after-application => --profile
        "#,
    );
    assert_finds(
        &Sandbox::with_fake_spark("3.5.1"),
        "--load-spark-defaults app.py",
        "error unknown-option",
        "Spark 4.0",
    );
}

#[test]
fn mistakes_in_keys_and_values() {
    assert_table(
        &machine(),
        r#"
        --conf spark.executors.memory=4g app.py => warning unknown-key => --conf spark.executor.memory=4g
        --conf spark.sql.Shuffle.partitions=4 app.py => warning unknown-key => spark.sql.shuffle.partitions
        --conf spark.executorenv.A=4 app.py => warning unknown-key => spark.executorEnv.A
        --conf spark.eventLog.directory=/a app.py => warning unknown-key => spark.eventLog.dir=
        --conf spark.sparkrig.profiles=rdd app.py => warning unknown-key => spark.sparkrig.profile=
        --conf sql.shuffle.partitions=4 app.py => warning not-a-spark-key => spark.sql.shuffle.partitions=4
        --conf Spark.sql.shuffle.partitions=4 app.py => warning not-a-spark-key => --conf spark.sql.shuffle.partitions=4
        --conf spark.shuffle.consolidateFiles=true app.py => warning old-key => ignored
        --master yarn --executor-memory 1.5g app.py => error bad-value => --executor-memory 1536m
        --master yarn --executor-memory 4096g app.py => warning bad-value => --executor-memory 4g
        --master yarn --executor-memory 99999999999999999999g app.py => error bad-value => too large
        --master yarn --num-executors 0 app.py => error bad-value => positive
        --master yarn --conf spark.executor.memoryOverhead=2 app.py => warning bad-value => memoryOverhead=2g
        --driver-memory 1gb app.py => error bad-value => --driver-memory 1g
        --driver-memory 2048 app.py => error bad-value => --driver-memory 2048m
        --driver-memory 256m app.py => warning bad-value => 450m
        --driver-java-options -Xmx2g app.py => error bad-value => spark.driver.memory=2g
        --master yarn --conf spark.executor.extraJavaOptions=-Xmx2g app.py => warning bad-value => spark.executor.memory=2g
        --master yarn-cluster app.py => error bad-value => --deploy-mode cluster
        --master 'local[two]' app.py => warning bad-value => not a master
        --master spark://host app.py => warning bad-value => HOST:7077
        --deploy-mode Cluster app.py => error bad-value => --deploy-mode cluster
        --conf spark.sql.adaptive.enabled=yes app.py => warning bad-value => enabled=true
        --conf spark.sql.shuffle.partitions=1,000 app.py => warning bad-value => partitions=1000
        --conf spark.network.timeout=5mins app.py => warning bad-value => 120s
        --conf spark.memory.fraction=80 app.py => warning bad-value => between 0 and 1
        --conf spark.sql.sources.partitionOverwriteMode=dynamc app.py => warning bad-value => DYNAMIC
        --jars s3://a/a.jar:s3://a/b.jar app.py => warning bad-value => a.jar,s3
        --packages a:b app.py => warning bad-value => group:artifact:version
        --jars lib/a.jar --jars lib/b.jar app.py => warning replaced => --jars lib/a.jar,lib/b.jar
        --conf spark.executor.extraJavaOptions=-Dpassword=x app.py => warning secret-exposed => Java options
        "#,
    );
    assert_finds(&machine().unset("LANG"), "--name Zürich app.py", "warning bad-value", "LANG=C.UTF-8");
    assert_table(
        &Sandbox::with_fake_spark("3.5.1"),
        "--master yarn --executor-memory 4Gi app.py => error bad-value => --executor-memory 4g
         --conf spark.executor.minMemoryOverhead=1g app.py => warning old-key => Spark 4.0",
    );
}

#[test]
fn mistakes_between_settings() {
    let dynamic = "--master yarn --conf spark.dynamicAllocation.enabled=true";
    let table = format!(
        "--master spark://m:7077 --num-executors 4 app.py => warning no-effect => --total-executor-cores
         --master yarn --total-executor-cores 4 app.py => warning no-effect => --num-executors
         --master yarn --driver-cores 2 app.py => warning no-effect => cluster mode
         --conf spark.yarn.queue=a app.py => warning no-effect => on YARN
         {dynamic} --num-executors 9 --conf spark.dynamicAllocation.maxExecutors=4 app.py => warning contradiction => maxExecutors=9
         --master yarn --conf spark.task.cpus=2 app.py => warning contradiction => spark.executor.cores=2
         --conf spark.executor.heartbeatInterval=120s app.py => warning contradiction => spark.network.timeout
         --conf spark.driver.maxResultSize=2g app.py => warning contradiction => spark.driver.memory=4g
         --deploy-mode cluster app.py => error contradiction => local master
         --master spark://m:7077 --deploy-mode cluster app.py => error contradiction => Python
         --master yarn --deploy-mode cluster pyspark-shell => error contradiction => shell
         --master local --remote sc://a app.py => error contradiction => spark.remote
         --proxy-user a --principal b app.py => error contradiction => --proxy-user
         nowhere.py => warning missing => nowhere.py
         --jars lib/a.jar,lib/c.jar app.py => warning missing => lib/c.jar
         --principal a --keytab a.keytab app.py => warning missing => a.keytab
         --master k8s://k app.py => warning missing => image
         --master k8s://k --deploy-mode cluster --conf spark.kubernetes.container.image=i app.py => warning missing => upload.path
         --driver-memory 8g app.py => warning does-not-fit => this machine
         --master yarn --cluster 10x16x64g --executor-cores 16 --executor-memory 16g app.py => warning does-not-fit => --executor-cores 15
         --master yarn --cluster 10x16x64g --executor-memory 19g --num-executors 40 app.py => warning does-not-fit => 29 executors will start"
    );
    assert_table(&machine(), &table);
    assert_finds(
        &machine().site("spark.sparkrig.profile rdd"),
        "app.py",
        "warning no-effect",
        "--conf spark.sparkrig.profile=rdd",
    );
    assert_finds(&machine().unset("HADOOP_CONF_DIR"), "--master yarn app.py", "error missing", "HADOOP_CONF_DIR");
    let source = "from pyspark.sql import SparkSession\nspark = SparkSession.builder.getOrCreate()\nspark.conf.set('spark.executor.cores', 2)";
    assert_finds(&machine().file("app.py", source), "--master yarn app.py", "warning too-late", "app.py:3");
    assert_finds(
        &machine().site("spark.a 1").file("own.conf", ""),
        "--properties-file own.conf app.py",
        "warning replaced",
        "--load-spark-defaults",
    );
}

#[test]
fn a_fix_is_whole_new_to_the_line_and_fits() {
    let long = format!("/opt/{}.jar", "library/".repeat(20));
    let small = "--master yarn --cluster 4x4x8g";
    let table = format!(
        "--conf spark.driver.extraClasspath={long} app.py => warning unknown-key => --conf spark.driver.extraClassPath={long}
         --driver-class-path /a --driver-class-path /b --driver-class-path /c app.py => warning replaced => /a:/b:/c
         --executor-memory 64g app.py => warning no-effect => --driver-memory 3g
         --executor-memory 2g --driver-memory 2g app.py => warning no-effect => remove it
         --master 'local[2]' --executor-cores 2 app.py => warning no-effect => remove it
         --executor-cores 2 app.py => warning no-effect => --master 'local[2]'
         --master spark://m:7077 --num-executors 4 --total-executor-cores 8 app.py => warning no-effect => remove it
         --master spark://m:7077 --num-executors 4 --executor-cores 2 app.py => warning no-effect => --total-executor-cores 8
         --conf spark.sql.shuffle.partition=4 --conf spark.sql.shuffle.partitions=4 app.py => warning unknown-key => already set
         --master yarn --conf spark.executor.memroy=1.5g app.py => warning unknown-key => spark.executor.memory=1536m
         --conf spark.driver.memroy=64g app.py => warning unknown-key => spark.driver.memory=3g
         --driver-memory 64 app.py => error bad-value => --driver-memory 3g
         --driver-memory 0.25g app.py => error bad-value => --driver-memory 1g
         {small} --executor-memory 30.5g app.py => error bad-value => --executor-memory
         --conf spark.driver.maxResultSize=32g app.py => warning contradiction => maxResultSize=512m
         {small} --conf spark.task.cpus=8 app.py => warning contradiction => spark.task.cpus=1
         --master yarn --cluster 4x64x4g --executor-cores 32 app.py => warning tight-memory => --executor-cores 3
         --deploy-mode cluster app.py => error contradiction => --master yarn
         --master local --deploy-mode cluster app.py => error contradiction => --deploy-mode client"
    );
    assert_table(&machine(), &table);
    let no_hadoop = machine().unset("HADOOP_CONF_DIR");
    assert_finds(&no_hadoop, "--deploy-mode cluster app.jar", "error contradiction", "name your cluster with --master");
}

#[test]
fn a_driver_pod_needs_each_local_file_uploaded() {
    let line = "--master k8s://k --deploy-mode cluster --conf spark.kubernetes.container.image=i";
    let machine = machine();
    for files in ["--jars lib/a.jar", "--files 's3a://a/b,lib/*'", "--py-files app.py", "--archives 'lib/a.jar#env'"] {
        assert_finds(&machine, &format!("{line} {files} local:///app.py"), "warning missing", "upload.path");
    }
    assert_sound(&machine, &format!("{line} --jars local:///a.jar,s3a://a/b.jar local:///app.py"));
}

#[test]
fn a_file_that_the_application_makes_is_not_missing() {
    let session =
        |calls: &str| format!("from pyspark.sql import SparkSession\nSparkSession.builder{calls}.getOrCreate()\n");
    let makes = "import shutil\nshutil.make_archive('deps', 'zip')\n";
    let names = ".config('spark.submit.pyFiles', 'deps.zip')";
    assert_sound(&machine().file("app.py", makes.to_owned() + &session(names)), "app.py");
    machine().file("app.py", session(names)).run("app.py").says("warning[missing]");
    let machine = machine().file("app.py", makes.to_owned() + &session(""));
    assert_sound(&machine, "--archives deps.zip app.py");
    for line in ["--archives other.zip", "--master yarn --deploy-mode cluster --archives deps.zip"] {
        machine.run(&format!("--no-sizing {line} app.py")).says("warning[missing]");
    }
}

#[test]
fn mistakes_in_a_file() {
    for (text, mention) in [
        ("spark.app.name nightly # the job", "`spark.app.name nightly`"),
        ("spark.serializer \"a.B\"", "quotes"),
        ("\u{feff}spark.app.name a", "byte-order mark"),
        ("spark.list a,\\ ", "space follows"),
        ("spark.local.dir $HOME/tmp", "$HOME"),
        ("spark.master\u{a0}yarn", "no-break space"),
        ("spark.local.dir C:\\temp", "backslash"),
    ] {
        assert_finds(
            &machine().file("own.conf", text),
            "--properties-file own.conf app.py",
            "warning file-syntax",
            mention,
        );
    }
}

#[test]
fn the_site_is_reported_only_where_it_breaks_or_repeats_or_under_strict() {
    for doubt in [
        "spark.executors.memory 4g",
        "spark.executor.memory 4g",
        "spark.shuffle.consolidateFiles true",
        "spark.a $HOME",
        "spark.a 1\nspark.a 1",
        "spark.db.password x",
        "spark.master yarn\nspark.dynamicAllocation.enabled true\nspark.executor.instances 3",
    ] {
        let machine = machine().site(doubt);
        assert_sound(&machine, "app.py");
        machine.run("--no-sizing --strict app.py").exits(1).says("spark-defaults.conf:");
    }
    assert_finds(&machine().site("spark.driver.memory 256m"), "app.py", "warning bad-value", "spark-defaults.conf:1");
    assert_finds(&machine().site("spark.master local[*] # or yarn"), "app.py", "warning file-syntax", "comment");
    assert_finds(&machine().site("spark.a 1\nspark.a 2"), "app.py", "warning replaced", "spark-defaults.conf:1");
}

#[test]
fn sound_launches_pass() {
    let site = "spark.executor.extraJavaOptions -Da=1\nspark.sql.hive.metastore.jars ${env:HIVE}/*\nspark.listener a.Outer$INNER\nspark.sep \\t\n";
    let machine =
        machine().site(site).file("parses.py", "import argparse\nargparse.ArgumentParser().add_argument('--dry-run')");
    for line in [
        "--strict app.py --name n --verbose --files a --profile aws --conf app.conf -c x --master db1 --tokens-file t",
        "parses.py --dry-run",
        "--name '-x' --conf spark.myapp.json='\"a\"' app.py",
        "--jars lib/a.jar --class a.Main app.jar lib/b.jar",
        "--jars 'lib/*.jar,hdfs:///a.jar,local:///b.jar' --archives 'lib/a.jar#env' app.py",
        "--conf 'spark.executor.extraJavaOptions=-Da=2 -Db' app.py",
        "--conf spark.sql.shuffle.partitions=1 --conf spark.sql.shuffle.partitions=2 app.py",
        "--conf spark.rapids.sql.explain=ALL --conf spark.databricks.delta.optimizeWrite.enabled=true --conf spark.app.date=1 app.py",
        "--conf spark.sql.autoBroadcastJoinThreshold=-1 --conf spark.driver.maxResultSize=0 --conf spark.network.timeout=600 app.py",
        "--conf spark.hadoop.fs.s3a.aws.credentials.provider=a.B --conf spark.sql.adaptive.enabled=TRUE app.py",
        "--master 'local[4, 2]' --packages a:b:1,c:d:2 app.py",
        "--master yarn --deploy-mode cluster --driver-memory 64gb --driver-cores 2 --executor-memory 4096 --queue q app.py",
        "--master yarn --profile dynamic --num-executors 4 app.py",
        "--master spark://a:7077,b:7077 --deploy-mode cluster --supervise --class a.Main /on/workers.jar",
        "--master k8s://k --deploy-mode cluster --conf spark.kubernetes.container.image=i local:///app.py",
        "--remote sc://server app.py",
        "--class org.apache.spark.sql.hive.thriftserver.SparkSQLCLIDriver -e 'select 1' --hiveconf a=b",
        "--class a.Main spark-internal",
    ] {
        assert_sound(&machine, line);
    }
}

#[test]
fn only_what_spark_is_certain_to_refuse_stops_a_launch() {
    let line = "--driver-memory 1.5g app.py";
    assert_eq!(machine().run(line).exits(1).says("nothing was launched").stdout, "");
    for release in ["5.0.0", "3.5.1-amzn-0"] {
        Sandbox::with_fake_spark(release).run(line).succeeds().says("warning[bad-value]");
    }
    machine().run("--conf spark.executor.memory=1.5g --executor-memory 2g app.py").succeeds();
    machine().run("pyspark-shell-main --remote sc://server --driver-memory 1.5g").succeeds();
    machine().run(&format!("--allow bad-value {line}")).succeeds();
    machine().profiles("profile.default.allow = ['bad-value']").run(line).succeeds();
    machine().run("--strict --queue q app.py").exits(1).says("error[no-effect]");
    machine().run("--allow bad-values app.py").exits(1).says("did you mean `bad-value`?");
}

#[test]
fn a_fix_includes_the_changes_that_it_makes_necessary() {
    assert_table(
        &machine().env("HADOOP_CONF_DIR", "conf"),
        "--driver-memory 64g --conf spark.driver.maxResultSize=32g app.py => warning does-not-fit => maxResultSize=
        --deploy-mode cluster --num-executors 4 --executor-memory 4g app.py => error contradiction => --master yarn
        --conf spark.a=1 spark.b=2 app.py => warning split-argument => write --conf before each
        --driver-memory 2 g app.py => error split-argument => between the number and its unit",
    );
    for options in [
        "--executor-cores 20 --conf spark.task.cpus=20",
        "--executor-memory 60g --executor-cores 32 --num-executors 100",
        "--executor-memory 1.5g --executor-cores 15",
    ] {
        let line = format!("--master yarn --cluster 10x16x64g {options} app.py");
        let machine = machine().env("HADOOP_CONF_DIR", "conf");
        assert!(!machine.run(&format!("--dry-run --format json {line}")).json()["findings"][0].is_null());
        assert_fixes_work(&machine, shell_words::split(&line).unwrap());
    }
}

#[test]
fn a_value_that_moves_out_of_the_code_is_made_right_for_the_line() {
    for (key, value, options, fix) in [
        ("driver.memory", "1.5g", "", "--conf spark.driver.memory=1536m"),
        ("driver.extraJavaOptions", "-Xmx2g", "", "add --driver-memory 2g"),
        ("submit.deployMode", "cluster", "", "remove it from app.py"),
        ("memory.offHeap.enabled", "true", "", "spark.memory.offHeap.size=1g"),
        ("executor.instances", "500", "--master yarn --cluster 10x16x64g", "spark.executor.instances="),
        ("jars.packages", "a:b:2", "--packages a:b:1", "--packages already sets it"),
    ] {
        let code = format!("spark = SparkSession.builder.getOrCreate()\nspark.conf.set(\"spark.{key}\", '{value}')");
        let machine = machine().env("HADOOP_CONF_DIR", "conf").file("app.py", code);
        let line = format!("{options} app.py");
        let found = machine.plan(&line)["findings"].clone();
        assert!(found[0]["fix"].as_str().unwrap().contains(fix), "{found}");
        assert_fixes_work(&machine, shell_words::split(&line).unwrap());
    }
}

#[test]
fn a_fix_for_a_platform_names_a_worker_that_it_has() {
    let export = |options: &str| machine().run(&format!("--dry-run --format emr-serverless {options} s3://a/job.py"));
    export("--conf spark.task.cpus=6").says("fix: --conf spark.task.cpus=4");
    assert!(!export("--executor-memory 1g").stderr.contains("--executor-memory 3g"));
    export("--proxy-user etl").says("leaves out --proxy-user");
}

#[test]
fn equal_values_in_other_words_and_code_for_a_laptop_pass() {
    let builder = "SparkSession.builder.config('spark.driver.memory', '2048m')";
    let equal = format!(
        "{builder}.config('spark.network.timeout', '5min').config('spark.memory.offHeap.size', '1g').getOrCreate()"
    );
    let line = "--driver-memory 2g --conf spark.network.timeout=300s --conf spark.memory.offHeap.size=1024m app.py";
    assert_sound(&machine().file("app.py", equal), line);
    let laptop = format!("import sys\nif sys.argv[1:]:\n    {builder}.master('local').getOrCreate()");
    assert_sound(&machine().env("HADOOP_CONF_DIR", "conf").file("app.py", laptop), "--master yarn app.py");
    assert_sound(&machine(), "--jars lib/a.jar, app.py");
}

#[test]
fn the_rest_of_a_password_with_a_space_is_not_printed() {
    let ran = machine().run("--conf spark.ssl.keyPassword=abc second-half app.py").says("split-argument");
    assert!(!ran.stderr.contains("second-half"), "{}", ran.stderr);
}

#[test]
fn a_key_that_ends_in_path_is_a_list_only_if_it_holds_several_entries() {
    let replacing = |first: &str| {
        let machine = Sandbox::with_fake_spark("4.3.0").site(&format!("spark.acme.CONFIG_PATH {first}"));
        findings(&machine.plan("--conf spark.acme.CONFIG_PATH=/b.conf app.py"))
    };
    assert!(replacing("/a.conf").is_empty() && replacing("s3a://bucket/a.conf").is_empty());
    assert_eq!(replacing("/a:/b"), ["warning replaced"]);
}
