use std::os::unix::fs::symlink;

use super::jars::{Class, File, jar, text};
use super::{FORMATS, assert_finds, assert_sound, machine};

const WARNING: &str = "warning incompatible";
pub const POD: &str = "--master k8s://h:1 --deploy-mode cluster --conf spark.kubernetes.container.image=i \
                   --conf spark.kubernetes.file.upload.path=hdfs:///up";

fn any_class() -> Vec<u8> {
    jar(&[Class::named("a.Any").file()])
}

#[test]
fn a_package_must_fit_the_spark_its_scala_and_its_hadoop() {
    let machine = machine("3.5.10");
    for (package, right) in [
        ("com.acme:lib_2.13:1.0", "com.acme:lib_2.12:1.0"),
        ("graphframes:graphframes:0.8.4-spark3.5-s_2.13", "graphframes:graphframes:0.8.4-spark3.5-s_2.12"),
        ("io.delta:delta-core_2.12:2.4.0", "io.delta:delta-spark_2.12:3.3.3"),
        ("io.delta:delta-spark_2.13:4.0.0", "io.delta:delta-spark_2.12:3.3.3"),
        ("org.apache.hudi:hudi-spark3.4-bundle_2.12:1.0.0", "org.apache.hudi:hudi-spark3.5-bundle_2.12:1.1.1"),
        ("org.apache.spark:spark-protobuf_2.12:3.4.1", "org.apache.spark:spark-protobuf_2.12:3.5.10"),
        ("org.apache.hadoop:hadoop-aws:3.3.6", "org.apache.hadoop:hadoop-aws:3.3.4"),
    ] {
        let line = format!("--packages a:b:1,{package} app.py");
        assert_eq!(assert_finds(&machine, &line, WARNING, &[]), format!("--packages a:b:1,{right}"));
        assert_sound(&machine, &format!("--packages {right} app.py"));
        // The pod has a Spark of its own, and YARN gets this one.
        assert_sound(&machine, &format!("{POD} {line}"));
        assert_finds(&machine, &format!("--master yarn --deploy-mode cluster {line}"), WARNING, &[]);
    }
    assert_sound(&machine, "--packages org.apache.spark:spark-avro_2.12:3.5.1,a:sedona-spark-3.0_2.12:1 app.py");
    assert_sound(&machine, "--jars https://example.org/lib_2.11-1.0.jar app.py");
}

#[test]
fn a_jar_shows_its_scala_by_its_contents_or_its_name() {
    let object = |uses| Class::named("a.Job$").using(uses).file();
    let machine = machine("4.3.0")
        .file("named_2.12-1.0.jar", any_class())
        .file("renamed.jar", jar(&[object("scala.Serializable")]))
        .file("fat.jar", jar(&[text("library.properties", "version.number=2.12.18\n")]))
        .file("misnamed_2.12-1.0.jar", jar(&[object("scala.collection.IterableOnce")]))
        .file("scala-library-2.12.18.jar", jar(&[object("scala.Serializable")]));
    for name in ["named_2.12-1.0", "renamed", "fat"] {
        assert_finds(&machine, &format!("--jars {name}.jar app.py"), WARNING, &["for Scala 2.12", "has Scala 2.13"]);
    }
    assert_eq!(assert_finds(&machine, "--jars renamed.jar app.py", WARNING, &[]), "use its build for Scala 2.13");
    assert_sound(&machine, "--jars misnamed_2.12-1.0.jar,scala-library-2.12.18.jar app.py");
}

#[test]
fn a_jar_shows_another_spark_by_a_class_that_this_one_lacks() {
    let source = Class::named("a.Source").extending("org.apache.spark.sql.sources.v2.DataSourceV2").file();
    let machine = machine("4.3.0").file("old.jar", jar(&[source, text(FORMATS, "a.Source")]));
    assert_finds(&machine, "--jars old.jar app.py", WARNING, &["another Spark", "DataSourceV2"]);
}

#[test]
fn a_library_among_sparks_jars_is_judged_when_it_is_used() {
    let connector = jar(&[Class::named("org.apache.hadoop.fs.s3a.S3AFileSystem").file()]);
    let sdk = jar(&[Class::named("com.amazonaws.services.s3.AmazonS3").file()]);
    let machine = machine("4.3.0").file("spark/jars/hadoop-aws-3.3.4.jar", connector).file("spark/jars/sdk.jar", sdk);
    assert_sound(&machine, "app.py");
    assert_finds(&machine, "--files s3a://a/b app.py", WARNING, &["hadoop-aws-3.3.4.jar", "3.5.0"]);
}

#[test]
fn two_versions_of_one_library() {
    let machine = machine("4.3.0")
        .file("lib-1.0.jar", any_class())
        .file("lib-1.0-tests.jar", any_class())
        .file("lib-2.0.jar", any_class())
        .file("lib-13.0.jar", jar(&[Class::named("other.Vendor").file()]))
        .file("postgresql-42.2.5.jar", any_class());
    assert_finds(&machine, "--jars lib-1.0.jar,lib-2.0.jar app.py", WARNING, &["two versions"]);
    let mixed = "--jars postgresql-42.2.5.jar --packages org.postgresql:postgresql:42.7.1 app.py";
    assert_finds(&machine, mixed, WARNING, &["two versions"]);
    assert_sound(&machine, "--jars lib-1.0.jar,lib-1.0-tests.jar,lib-13.0.jar app.py");
}

#[test]
fn java_must_be_there_and_suit_this_spark() {
    let with_java = |spark, java: &str| machine(spark).file("jdk/release", format!("JAVA_VERSION=\"{java}\"\n"));
    assert_finds(&with_java("4.3.0", "1.8.0_392"), "app.py", WARNING, &["Java 8", "17 to 25"]);
    assert_finds(&with_java("3.5.10", "25"), "app.py", WARNING, &["Java 25"]);
    assert_finds(&with_java("3.4.4", "21.0.1"), "app.py", WARNING, &["Java 21"]);
    assert_finds(&machine("4.3.0").env("JAVA_HOME", "jdk/bin"), "app.py", WARNING, &["JAVA_HOME"]);
    assert_finds(&machine("4.3.0").env("JAVA_HOME", "/none"), "app.py", WARNING, &[]);
    for (spark, java) in [("3.5.10", "1.8.0_392"), ("3.5.10", "21.0.1"), ("4.3.0", "25"), ("4.3.0", "")] {
        assert_sound(&with_java(spark, java), "app.py");
    }
    assert_sound(&with_java("4.3.0", "11"), "--master yarn --deploy-mode cluster app.py");
}

#[test]
fn classes_for_a_newer_java() {
    let (name, new) = Class::named("a.Main").with_main().for_java(21).file();
    let versioned = [(format!("META-INF/versions/21/{name}"), new.clone()), Class::named("a.Main").with_main().file()];
    let machine = machine("4.3.0").file("new.jar", jar(&[(name, new)])).file("both.jar", jar(&versioned));
    assert_finds(&machine, "--class a.Main new.jar", WARNING, &["Java 21", "--release 17"]);
    assert_finds(&machine, "--jars new.jar app.py", WARNING, &["Java 21"]);
    assert_sound(&machine, "--master yarn --deploy-mode cluster --class a.Main new.jar");
    assert_sound(&machine, "--jars both.jar --class a.Main both.jar");
}

#[test]
fn a_fat_jar_must_not_keep_anothers_signature() {
    let signed = |manifest: &str| -> Vec<File> {
        let signature = text("META-INF/A.SF", "Signature-Version: 1.0\r\n\r\nName: b/B.class\r\n");
        let main = Class::named("Main").with_main().file();
        vec![text("META-INF/MANIFEST.MF", manifest), signature, text("META-INF/A.RSA", "block"), main]
    };
    let machine = machine("4.3.0")
        .file("fat.jar", jar(&signed("Main-Class: Main\r\n")))
        .file("signed.jar", jar(&signed("Main-Class: Main\r\n\r\nName: b/B.cl\r\n ass\r\n")));
    assert_finds(&machine, "fat.jar", WARNING, &["META-INF/A.SF", "zip -d fat.jar"]);
    assert_finds(&machine, &format!("{POD} fat.jar"), WARNING, &["META-INF/A.SF"]);
    assert_sound(&machine, "signed.jar");
}

#[test]
fn a_fix_offers_no_second_version_and_no_build_for_another_spark() {
    let line = "--packages io.delta:delta-core_2.12:2.4.0,io.delta:delta-spark_2.12:3.3.2 app.py";
    assert_eq!(assert_finds(&machine("3.5.10"), line, WARNING, &[]), "--packages io.delta:delta-spark_2.12:3.3.3");
    let line = "--packages graphframes:graphframes:0.8.4-spark3.5-s_2.12 app.py";
    assert_eq!(assert_finds(&machine("4.3.0"), line, WARNING, &[]), "use its build for Scala 2.13 and Spark 4.3");
}

#[test]
fn java_is_sought_where_bash_would_find_it() {
    let machine = machine("4.3.0").file("startup.sh", "PATH=$HOME/jdk/bin:$HOME/venv/bin:$PATH").file("none/.keep", "");
    symlink("/bin/bash", machine.path("none/bash")).unwrap();
    let home = machine.path("spark");
    let machine = machine.env("SPARK_HOME", home).env("PATH", "none");
    assert_finds(&machine, "--class a.Any hdfs:///app.jar", WARNING, &["no java on PATH"]);
    assert_sound(&machine.env("BASH_ENV", "./startup.sh"), "app.py");
}
