//! Exports for hosted platforms, read by each platform's own package.

use std::net::TcpListener;

use serde_json::{Value, json};

use crate::support::{REPOSITORY, Ran, SPARK_4, Sandbox, provide, python};

const PROFILES: &str = r#"
[profile.default]
conf."spark.kubernetes.container.image" = "spark:4"
env.REGION = "eu west"
from_env."spark.hadoop.fs.s3a.secret.key" = "S3_SECRET"
from_file."spark.ssl.keyPassword" = "key-password"

[job.orders]
application = "s3://code/orders.py"
extends = ["dynamic", "gc-log"]
"#;
const ODD_ARGUMENTS: [&str; 6] = ["", "a b,c=[d]", "'\"\\", "é日本\n", "file://x", "--conf"];

/// Each has the name of its export's file.
fn lines() -> [(&'static str, String); 6] {
    let files = "--jars s3://b/l.jar --files s3://b/a.txt --archives s3://b/e.zip#env --packages g:a:1";
    let pods = "--conf spark.kubernetes.namespace=etl --conf spark.kubernetes.executor.request.cores=500m \
        --conf spark.kubernetes.executor.limit.cores=4 \
        --conf spark.kubernetes.authenticate.driver.serviceAccountName=spark";
    [
        (
            "class",
            format!(
                "{files} --class a.Main --proxy-user ana --exclude-packages g:b --repositories https://r s3://b/a.jar"
            ),
        ),
        ("sized", format!("{pods} --cluster 4x16x64g --driver-memory 8g --driver-cores 4 s3://b/a.jar")),
        ("python", format!("{files} --py-files s3://b/m.zip --name 'Daily Orders' s3://b/a.py 1")),
        ("r", format!("{files} s3://b/a.R 1")),
        ("odd", format!("--conf 'spark.x=a \"b\",c' s3://b/a.py {}", shell_words::join(ODD_ARGUMENTS))),
        ("job", "run orders".to_owned()),
    ]
}

fn team_machine() -> Sandbox {
    Sandbox::empty().profiles(PROFILES).env("SPARKRIG_PROFILES_FILE", "sparkrig.toml")
}

fn judge(machine: &Sandbox, format: &str) -> Ran {
    let mut python = machine.command(provide("python", &["validators"]).join("python"));
    machine.finish(python.args([&format!("{REPOSITORY}/tests/apps/judge_exports.py"), format, "exports"]))
}

/// What the platform's package makes of each line's export.
fn judged(format: &str) -> Value {
    let machine = team_machine();
    for (name, line) in lines() {
        let export = format!("--dry-run --format {format}");
        let line = if line.starts_with("run ") { format!("{line} {export}") } else { format!("{export} {line}") };
        machine.write(&format!("exports/{name}"), machine.run(&line).succeeds().stdout);
    }
    judge(&machine, format).succeeds().json()
}

#[test]
fn kubeflows_models_read_the_applications() {
    let read = judged("spark-operator");
    assert_eq!(read["odd"]["spec"]["arguments"], json!(ODD_ARGUMENTS));
    assert_eq!(read["class"]["spec"]["proxyUser"], "ana");
    assert_eq!(read["job"]["spec"]["dynamicAllocation"]["minExecutors"], 2);
    assert_eq!(read["job"]["metadata"]["generateName"], "orders-");
    let misspelt = Sandbox::empty().file("exports/a", read["class"].to_string().replace("proxyUser", "proxy"));
    judge(&misspelt, "spark-operator").exits(1).says("the models read");
}

#[test]
fn googles_types_read_the_batches() {
    let read = judged("dataproc");
    assert_eq!(read["odd"]["pysparkBatch"]["args"], json!(ODD_ARGUMENTS));
    assert_eq!(read["class"]["sparkBatch"]["jarFileUris"], json!(["s3://b/a.jar", "s3://b/l.jar"]));
    assert_eq!(read["r"]["sparkRBatch"]["archiveUris"], json!(["s3://b/e.zip#env"]));
    assert_eq!(read["python"]["runtimeConfig"]["properties"]["spark.jars.packages"], "g:a:1");
}

#[test]
fn aws_sends_the_steps() {
    let sent = judged("emr-step");
    let step = &sent["odd"]["HadoopJarStep"];
    let words: Vec<_> = step["Args"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
    assert_eq!([step["Jar"].as_str().unwrap(), words[0]], ["command-runner.jar", "spark-submit"]);
    assert!(words.ends_with(&ODD_ARGUMENTS) && words.contains(&"spark.x=a \"b\",c"), "{words:?}");
    assert_eq!([&sent["python"]["Name"], &sent["job"]["Name"]], ["Daily Orders", "orders"]);
}

#[test]
fn botocore_accepts_the_job_runs() {
    let run = judged("emr-serverless")["python"].to_string();
    let misspelt = Sandbox::empty().file("exports/a", run.replace("entryPoint\"", "entry\""));
    judge(&misspelt, "emr-serverless").exits(1).says("entryPoint");
}

#[test]
fn spark_fills_the_operators_references_from_variables() {
    let export = team_machine().run("--dry-run --format spark-operator s3://b/a.py").succeeds().json();
    let source = r#"
from pyspark import SparkContext
context = SparkContext()
hadoop, jvm = context._jsc.hadoopConfiguration(), context._jvm
print("".join(hadoop.getPassword("fs.s3a.secret.key")))
ssl = jvm.org.apache.spark.SSLOptions.parse(context._conf._jconf, hadoop, "spark.ssl", jvm.scala.Option.empty())
print(ssl.keyPassword().get())
"#;
    let machine = Sandbox::with_spark(SPARK_4).file("a.py", source).env("PYSPARK_PYTHON", python());
    let machine = machine.env("S3_SECRET", "hollyhock").env("SPARK_SSL_KEYPASSWORD", "marigold");
    let settings = export["spec"]["sparkConf"].as_object().unwrap().iter();
    let settings: String =
        settings.map(|(key, value)| format!("--conf '{key}={}' ", value.as_str().unwrap())).collect();
    let line = format!("{settings} --conf spark.ssl.enabled=true --conf spark.ui.enabled=false a.py");
    assert_eq!(machine.run(&line).succeeds().stdout, "hollyhock\nmarigold\n");
}

#[test]
fn the_operators_spark_submit_cannot_look_at_a_dependency_on_s3() {
    // It fails before it asks this server anything.
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let master = format!("--master k8s://http://{} --deploy-mode cluster", server.local_addr().unwrap());
    let line = format!(
        "{master} --conf spark.kubernetes.container.image=spark --conf spark.files=s3a://b/a.txt local:///a.py"
    );
    Sandbox::with_spark(SPARK_4).run_program("spark-submit", &line).exits(1).says("S3AFileSystem not found");
}
