//! What the trace says wins over an application's code and modules, against what wins on real Spark.

use std::collections::BTreeMap;

use sparkrig::testing::jar;

use crate::support::{REPOSITORY, SPARK_3, SPARK_4, Sandbox, provide};

/// The command line sets every key that an application sets.
const LINE: [(&str, &str); 10] = [
    (ZONE, "America/Lima"),
    ("spark.master", "local[1]"),
    ("spark.app.name", "line"),
    ("spark.executor.memory", "1g"),
    ("spark.executor.cores", "1"),
    ("spark.rdd.compress", "false"),
    ("spark.memory.fraction", "0.6"),
    ("spark.executorEnv.WHO", "line"),
    ("spark.sql.shuffle.partitions", "400"),
    ("spark.sql.cbo.enabled", "false"),
];

const ZONE: &str = "spark.sql.session.timeZone";

/// The trace of each is exact.
const PLAIN: [&str; 7] = [
    // These two import from `tests/apps/project`.
    r#"
from acme import get_spark
spark = get_spark("orders")
"#,
    r#"
import first, second, third, fourth
from tools.at_import import spark
spark.conf.set("spark.sql.shuffle.partitions", 5)
"#,
    r#"
spark = (SparkSession.builder.master("local[2]").config("spark.rdd.compress", True)
    .config(map={"spark.memory.fraction": .50, "spark.sql.shuffle.partitions": 1_0}).getOrCreate())
spark.conf.set("spark.sql.shuffle.partitions", 8)
spark.conf.set("spark.sql.cbo.enabled", True)
"#,
    r#"
conf = SparkConf().setAll([("spark.rdd.compress", True)])
conf.setExecutorEnv("WHO", "code").setAppName("conf")
sc = SparkContext(appName="argument", conf=conf)
"#,
    r#"
SparkContext("local[2]")
SparkSession.builder.config("spark.executor.memory", "3g").config("spark.sql.shuffle.partitions", 7).getOrCreate()
"#,
    r#"
SparkSession.builder.config("spark.executor.cores", 2).getOrCreate()
SparkSession.builder.config("spark.executor.cores", 3).config("spark.sql.cbo.enabled", True).getOrCreate()
"#,
    r#"
MEMORY = "2g"
def main(name="main"):
    builder = SparkSession.builder.appName(name)
    builder = builder.config("spark.executor.memory", MEMORY)
    try:
        builder.getOrCreate()
    except Exception:
        raise
if __name__ == "__main__":
    main()
"#,
];

const SESSION: &str = "spark = SparkSession.builder.getOrCreate()\n";

/// After `SESSION`, each of these runs in another zone than the line's.
const ZONE_CHANGES: [&str; 11] = [
    "import importlib\nimportlib.import_module('jobs.' + 'tokyo').run(spark)",
    "for statement in open('job.sql').read().split(';'): spark.sql(statement)",
    "spark.sql('-- local time\\n/* a /* b */ */ SET spark.sql.session.timeZone=Asia/Tokyo')",
    "spark.sql(\"SET TIME ZONE 'Asia/Tokyo'\")",
    "import runpy\nrunpy.run_path('jobs/tokyo.py')['run'](spark)",
    "exec(open('jobs/tokyo.py').read())\nrun(spark)",
    "import argparse, jobs.tokyo\nargs = argparse.Namespace(func=jobs.tokyo.run)\nargs.func(spark)",
    "import json\nconf = spark.sparkContext._conf.setAll(json.load(open('zone.json')))\nspark.stop()\n\
     SparkSession.builder.config(conf=conf).getOrCreate()",
    "spark.stop()\nSparkContext('local', 'n', conf=SparkConf(loadDefaults=False))",
    "spark.conf.unset('spark.sql.session.timeZone')",
    "SparkSession.builder.config(map={key: 'Asia/Tokyo' for key in open('key.txt')}).getOrCreate()",
];

/// After `SESSION`, each of these names another zone and ends in the line's.
const ZONE_STAYS: [&str; 3] = [
    "other_spark = spark.newSession()\nother_spark.conf.set('spark.sql.session.timeZone', 'Asia/Tokyo')",
    "spark.conf.set('spark.sql.session.timeZone', 'Asia/Tokyo')\nspark.sql('RESET')",
    "spark.conf.set('spark.sql.session.timeZone', 'Asia/Tokyo')\nspark.stop()\nSparkSession.builder.getOrCreate()",
];

/// Runs each application in a Python of its own on the one JVM, and prints the values that it ran with.
const RUNNER: &str = r#"
import json, os, runpy, sys
from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

names = {"SparkConf": SparkConf, "SparkContext": SparkContext, "SparkSession": SparkSession}
for number in range(int(sys.argv[1])):
    if os.fork() == 0:
        runpy.run_path(f"{number}.py", names, "__main__")
        spark = SparkSession._instantiatedSession or SparkSession.builder.getOrCreate()
        started = spark._jsc.sc().conf()
        values = {key: spark.conf.get(key) if ".sql." in key else started.get(key, "") for key in sys.argv[2:]}
        print(json.dumps(values), flush=True)
        spark.stop()
        os._exit(0)
    assert os.wait()[1] == 0
"#;

/// Each of these modules is in two places, and only the one that Python takes has a value that no other has.
const IN_TWO_PLACES: [(&str, &str); 8] = [
    ("first.py", "'beside'"),
    ("a/first.py", "'a.zip'"),
    ("a/second.py", "'2g'"),
    ("files/second.py", "'3g'"),
    ("files/third.py", "2"),
    ("b/third.py", "3"),
    ("b/fourth.py", "0.5"),
    ("pythonpath/fourth.py", "0.4"),
];

fn code_wins_where_the_reader_says(release: &str) {
    let sandbox = Sandbox::with_spark(release)
        .file("runner.py", RUNNER)
        .file("jobs/tokyo.py", format!("def run(session): session.conf.set('{ZONE}', 'Asia/Tokyo')"))
        .file("job.sql", format!("SELECT 1; SET {ZONE}=Asia/Tokyo"))
        .file("zone.json", format!(r#"[["{ZONE}", "Asia/Tokyo"]]"#))
        .file("key.txt", ZONE)
        .env("PYTHONPATH", "pythonpath");
    let doubtful = ZONE_CHANGES.iter().chain(&ZONE_STAYS).map(|rest| format!("{SESSION}{rest}\n"));
    let applications: Vec<String> = PLAIN.map(str::to_owned).into_iter().chain(doubtful).collect();
    for (number, application) in applications.iter().enumerate() {
        sandbox.write(&format!("{number}.py"), application);
    }
    for (module, value) in IN_TWO_PLACES {
        sandbox.write(module, format!("VALUE = {value}\n"));
    }
    let project = format!("{REPOSITORY}/tests/apps/project");
    let pack = format!(
        "cp -R {project}/tools pythonpath && $PYSPARK_PYTHON -m zipfile -c a.zip a/* {project}/acme && \
         $PYSPARK_PYTHON -m zipfile -c b.egg b/*"
    );
    sandbox.finish(sandbox.command("sh").args(["-c", &pack])).succeeds();

    let options: String = LINE.iter().map(|(key, value)| format!("--conf {key}={value} ")).collect();
    let options =
        format!("{options} --conf spark.ui.enabled=false --py-files a.zip,files/second.py,b.egg,files/third.py");
    let keys = LINE.map(|(key, _)| key).join(" ");
    let ran =
        sandbox.run_program("spark-submit", &format!("{options} runner.py {} {keys}", applications.len())).succeeds();
    let printed: Vec<_> = ran.stdout.lines().filter(|line| line.starts_with("{\"spark.")).collect();
    assert_eq!(printed.len(), applications.len(), "{}", ran.output());

    for (number, printed) in printed.iter().enumerate() {
        let plan = sandbox.plan(&format!("--no-sizing {options} {number}.py"));
        let traced = BTreeMap::from(LINE.map(|(key, _)| (key, plan["properties"][key]["value"].as_str().unwrap())));
        let real: BTreeMap<&str, &str> = serde_json::from_str(printed).unwrap();
        let application = &applications[number];
        let is_read = !plan["notes"].to_string().contains("not fully read");
        if number < PLAIN.len() {
            assert_eq!(real, traced, "{application}");
            assert!(is_read && plan["may_override"] == serde_json::json!([]), "{application}");
        } else {
            assert_eq!(traced[ZONE], "America/Lima", "{application}");
            assert_eq!(real[ZONE] != traced[ZONE], number < PLAIN.len() + ZONE_CHANGES.len(), "{application}");
            assert!(!is_read || plan["may_override"].to_string().contains(ZONE), "{application}");
        }
    }
}

#[test]
fn code_wins_where_the_reader_says_on_spark_3() {
    code_wins_where_the_reader_says(SPARK_3);
}

#[test]
fn code_wins_where_the_reader_says_on_spark_4() {
    code_wins_where_the_reader_says(SPARK_4);
}

#[test]
fn reads_the_classes_of_a_real_jar() {
    let path = provide("spark", &[SPARK_4]).join(format!("jars/spark-core_2.13-{SPARK_4}.jar"));
    let keys = |class| jar::sizing_keys(std::fs::File::open(&path).unwrap(), Some(class));
    assert!(keys("org.apache.spark.internal.config.package").unwrap().contains(&"spark.executor.instances".into()));
    assert_eq!(keys("org.apache.spark.api.plugin.SparkPlugin").unwrap(), []);
    let unread = keys("org.apache.spark.serializer.KryoSerializer").unwrap_err().to_string();
    assert!(unread.contains("the session may be built in com.esotericsoftware.kryo."), "{unread}");
}
