//! The checks of jars, Java and Python, on a Spark whose jars hold only what these tests need.

mod class_archive;
mod class_path;
mod damage;
mod doctor;
mod incompatible;
mod jars;
mod python;

use jars::{Class, jar};
use serde_json::{Value, json};

use crate::support::Sandbox;

const SESSION: &str = "from pyspark.sql import SparkSession\nspark = SparkSession.builder.getOrCreate()\n";
const FORMATS: &str = "META-INF/services/org.apache.spark.sql.sources.DataSourceRegister";

pub fn with_sparks_jars(machine: Sandbox, release: &str) -> Sandbox {
    let (scala, hadoop) = if release.starts_with('3') { ("2.12", "3.3.4") } else { ("2.13", "3.5.0") };
    let defaults = [
        ("s3a", "s3a.S3AFileSystem"),
        ("abfss", "azurebfs.SecureAzureBlobFileSystem"),
        ("wasbs", "azure.NativeAzureFileSystem$Secure"),
    ]
    .map(|(name, class)| {
        format!("<property><name>fs.{name}.impl</name><value>org.apache.hadoop.fs.{class}</value></property>")
    });
    let core = [
        Class::named("org.apache.spark.serializer.KryoSerializer").file(),
        Class::named("org.apache.spark.scheduler.SparkListener").file(),
        Class::named("org.apache.spark.sql.Parquet").returning("shortName", "parquet").file(),
        (FORMATS.into(), "org.apache.spark.sql.Parquet".into()),
    ];
    let hadoops = [("core-default.xml".into(), format!("<configuration>{}</configuration>", defaults.concat()).into())];
    machine
        .file(&format!("spark/jars/spark-core_{scala}-{release}.jar"), jar(&core))
        .file(&format!("spark/jars/hadoop-client-api-{hadoop}.jar"), jar(&hadoops))
}

/// With Spark's own launcher script, Java 17 and Python 3.11, none of which is ever run.
fn machine(release: &str) -> Sandbox {
    let launcher = "#!/bin/bash\nsource \"$(dirname \"$0\")\"/find-spark-home\n\
                    exec \"${SPARK_HOME}\"/bin/spark-class org.apache.spark.deploy.SparkSubmit \"$@\"\n";
    let machine = with_sparks_jars(Sandbox::with_fake_spark(release), release)
        .script("spark/bin/spark-submit", launcher)
        .script("jdk/bin/java", "")
        .file("jdk/release", "JAVA_VERSION=\"17.0.9\"\n")
        .script("venv/bin/python3", "")
        .file("venv/pyvenv.cfg", "version = 3.11.7\n")
        .file("app.py", SESSION);
    let path = ["spark/bin", "jdk/bin", "venv/bin"].map(|folder| machine.path(folder).display().to_string()).join(":");
    let ivy = format!("spark.jars.ivy {}\n", machine.path("ivy").display());
    machine.env("PATH", path).site(&ivy)
}

fn with_code(machine: Sandbox, code: &str) -> Sandbox {
    machine.file("app.py", format!("{SESSION}{code}\n"))
}

fn plan(machine: &Sandbox, line: &str) -> Value {
    machine.plan(&format!("--no-sizing {line}"))
}

#[track_caller]
fn assert_sound(machine: &Sandbox, line: &str) {
    assert_eq!(plan(machine, line)["findings"], json!([]), "{line}");
}
