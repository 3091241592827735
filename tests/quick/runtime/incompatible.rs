use std::os::unix::fs::symlink;

use snapbox::str;

use super::jars::{Class, File, jar, text};
use super::{FORMATS, assert_sound, machine};
use crate::checks::transcript::Transcript;

pub const POD: &str = "--master k8s://h:1 --deploy-mode cluster --conf spark.kubernetes.container.image=i \
                   --conf spark.kubernetes.file.upload.path=hdfs:///up";

fn any_class() -> Vec<u8> {
    jar(&[Class::named("a.Any").file()])
}

#[test]
fn a_package_must_fit_the_spark_its_scala_and_its_hadoop() {
    let mut shown = Transcript::default();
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
        shown.add(&machine, &line);
        assert_sound(&machine, &format!("--packages {right} app.py"));
        // The pod has a Spark of its own, and YARN gets this one.
        assert_sound(&machine, &format!("{POD} {line}"));
    }
    shown.add(&machine, "--master yarn --deploy-mode cluster --packages com.acme:lib_2.13:1.0 app.py");
    assert_sound(&machine, "--packages org.apache.spark:spark-avro_2.12:3.5.1,a:sedona-spark-3.0_2.12:1 app.py");
    assert_sound(&machine, "--jars https://example.org/lib_2.11-1.0.jar app.py");
    shown.assert_is(str![[r#"
$ --packages a:b:1,com.acme:lib_2.13:1.0 app.py
warning[incompatible]: com.acme:lib_2.13:1.0 (--packages) was built for Scala 2.13, and this Spark has Scala 2.12
  fix: --packages a:b:1,com.acme:lib_2.12:1.0
$ --packages a:b:1,graphframes:graphframes:0.8.4-spark3.5-s_2.13 app.py
warning[incompatible]: graphframes:graphframes:0.8.4-spark3.5-s_2.13 (--packages) was built for Scala 2.13, and this Spark has Scala 2.12
  fix: use its build for Scala 2.12 and Spark 3.5
$ --packages a:b:1,io.delta:delta-core_2.12:2.4.0 app.py
warning[incompatible]: io.delta:delta-core_2.12:2.4.0 (--packages) is for Spark 3.4, and this is Spark 3.5.10
  fix: --packages a:b:1,io.delta:delta-spark_2.12:3.3.3
$ --packages a:b:1,io.delta:delta-spark_2.13:4.0.0 app.py
warning[incompatible]: io.delta:delta-spark_2.13:4.0.0 (--packages) is for Spark 4.0 and Scala 2.13, and this is Spark 3.5.10 with Scala 2.12
  fix: --packages a:b:1,io.delta:delta-spark_2.12:3.3.3
$ --packages a:b:1,org.apache.hudi:hudi-spark3.4-bundle_2.12:1.0.0 app.py
warning[incompatible]: org.apache.hudi:hudi-spark3.4-bundle_2.12:1.0.0 (--packages) is for Spark 3.4, and this is Spark 3.5.10
  fix: --packages a:b:1,org.apache.hudi:hudi-spark3.5-bundle_2.12:1.1.1
$ --packages a:b:1,org.apache.spark:spark-protobuf_2.12:3.4.1 app.py
warning[incompatible]: org.apache.spark:spark-protobuf_2.12:3.4.1 (--packages) is for Spark 3.4, and this is Spark 3.5.10
  fix: --packages a:b:1,org.apache.spark:spark-protobuf_2.12:3.5.10
$ --packages a:b:1,org.apache.hadoop:hadoop-aws:3.3.6 app.py
warning[incompatible]: org.apache.hadoop:hadoop-aws:3.3.6 (--packages) must have the version of Spark's Hadoop, which is 3.3.4
  fix: --packages a:b:1,org.apache.hadoop:hadoop-aws:3.3.4
$ --master yarn --deploy-mode cluster --packages com.acme:lib_2.13:1.0 app.py
warning[incompatible]: com.acme:lib_2.13:1.0 (--packages) was built for Scala 2.13, and this Spark has Scala 2.12
  fix: --packages com.acme:lib_2.12:1.0

"#]]);
}

#[test]
fn a_jar_shows_its_scala_by_its_contents_or_its_name() {
    let mut shown = Transcript::default();
    let library = text("library.properties", "version.number=2.12.18\n");
    let object = |uses| Class::named("a.Job$").using(uses).file();
    let machine = machine("4.3.0")
        .file("named_2.12-1.0.jar", any_class())
        .file("fat.jar", jar(std::slice::from_ref(&library)))
        .file("shaded.jar", jar(&[library, text("a/scala/Predef.class", "")]))
        .file("renamed.jar", jar(&[object("scala.Serializable")]))
        .file("misnamed_2.12-1.0.jar", jar(&[object("scala.collection.IterableOnce")]))
        .file("scala-library-2.12.18.jar", jar(&[object("scala.Serializable")]));
    for name in ["named_2.12-1.0", "renamed", "fat"] {
        shown.add(&machine, &format!("--jars {name}.jar app.py"));
    }
    assert_sound(&machine, "--jars misnamed_2.12-1.0.jar,scala-library-2.12.18.jar,shaded.jar app.py");
    shown.assert_is(str![[r#"
$ --jars named_2.12-1.0.jar app.py
warning[incompatible]: named_2.12-1.0.jar (--jars) was built for Scala 2.12, and this Spark has Scala 2.13
  fix: use its build for Scala 2.13
$ --jars renamed.jar app.py
warning[incompatible]: renamed.jar (--jars) was built for Scala 2.12, and this Spark has Scala 2.13
  fix: use its build for Scala 2.13
$ --jars fat.jar app.py
warning[incompatible]: fat.jar (--jars) was built for Scala 2.12, and this Spark has Scala 2.13
  fix: use its build for Scala 2.13

"#]]);
}

#[test]
fn a_jar_shows_another_spark_by_a_class_that_this_one_lacks() {
    let mut shown = Transcript::default();
    let source = || Class::named("a.Source").extending("org.apache.spark.sql.sources.v2.DataSourceV2").file();
    let listener = Class::named("a.Listener").extending("org.apache.spark.scheduler.SparkListener").file();
    let machine = machine("4.3.0")
        .file("format.jar", jar(&[source(), text(FORMATS, "a.Source")]))
        .file("classes.jar", jar(&[source(), listener]));
    shown.add(&machine, "--jars format.jar app.py");
    shown.add(&machine, "--jars classes.jar --conf spark.plugins=a.Source app.py");
    assert_sound(&machine, "--jars classes.jar --conf spark.extraListeners=a.Listener app.py");
    assert_sound(&machine, "--jars format.jar --packages a:b:1 app.py");
    shown.assert_is(str![[r#"
$ --jars format.jar app.py
warning[incompatible]: format.jar (--jars) was built for another Spark: its class a.Source needs org.apache.spark.sql.sources.v2.DataSourceV2, which Spark 4.3 lacks
  fix: use a build of it for Spark 4.3
$ --jars classes.jar --conf spark.plugins=a.Source app.py
warning[incompatible]: classes.jar (--jars) was built for another Spark: its class a.Source needs org.apache.spark.sql.sources.v2.DataSourceV2, which Spark 4.3 lacks
  fix: use a build of it for Spark 4.3

"#]]);
}

#[test]
fn a_library_among_sparks_jars_is_judged_when_it_is_used() {
    let mut shown = Transcript::default();
    let connector = jar(&[Class::named("org.apache.hadoop.fs.s3a.S3AFileSystem").file()]);
    let sdk = jar(&[Class::named("com.amazonaws.services.s3.AmazonS3").file()]);
    let machine = machine("4.3.0").file("spark/jars/hadoop-aws-3.3.4.jar", connector).file("spark/jars/sdk.jar", sdk);
    assert_sound(&machine, "app.py");
    shown.add(&machine, "--files s3a://a/b app.py");
    shown.assert_is(str![[r#"
$ --files s3a://a/b app.py
warning[incompatible]: hadoop-aws-3.3.4.jar (in [ROOT]/spark/jars) must have the version of Spark's Hadoop, which is 3.5.0
  fix: replace hadoop-aws-3.3.4.jar (in [ROOT]/spark/jars) with the jars of org.apache.hadoop:hadoop-aws:3.5.0

"#]]);
}

#[test]
fn two_versions_of_one_library() {
    let mut shown = Transcript::default();
    let machine = machine("4.3.0")
        .file("lib-1.0.jar", any_class())
        .file("lib-1.0-tests.jar", any_class())
        .file("lib-2.0.jar", any_class())
        .file("lib-13.0.jar", jar(&[Class::named("other.Vendor").file()]))
        .file("postgresql-42.2.5.jar", any_class());
    shown.add(&machine, "--jars lib-1.0.jar,lib-2.0.jar app.py");
    let mixed = "--jars postgresql-42.2.5.jar --packages org.postgresql:postgresql:42.7.1 app.py";
    shown.add(&machine, mixed);
    assert_sound(&machine, "--jars lib-1.0.jar,lib-1.0-tests.jar,lib-13.0.jar app.py");
    shown.assert_is(str![[r#"
$ --jars lib-1.0.jar,lib-2.0.jar app.py
warning[incompatible]: lib-1.0.jar (--jars) and lib-2.0.jar (--jars) are two versions of one library, and Spark will load only one
  fix: remove one of the two
$ --jars postgresql-42.2.5.jar --packages org.postgresql:postgresql:42.7.1 app.py
warning[incompatible]: postgresql-42.2.5.jar (--jars) and org.postgresql:postgresql:42.7.1 (--packages) are two versions of one library, and Spark will load only one
  fix: remove one of the two

"#]]);
}

#[test]
fn java_must_be_there_and_suit_this_spark() {
    let mut shown = Transcript::default();
    let with_java = |spark, java: &str| machine(spark).file("jdk/release", format!("JAVA_VERSION=\"{java}\"\n"));
    shown.add(&with_java("4.3.0", "1.8.0_392"), "app.py");
    shown.add(&with_java("3.5.10", "25"), "app.py");
    shown.add(&with_java("3.4.4", "21.0.1"), "app.py");
    shown.add(&machine("4.3.0").env("JAVA_HOME", "jdk/bin"), "app.py");
    shown.add(&machine("4.3.0").env("JAVA_HOME", "/none"), "app.py");
    for (spark, java) in [("3.5.10", "1.8.0_392"), ("3.5.10", "21.0.1"), ("4.3.0", "25"), ("4.3.0", "")] {
        assert_sound(&with_java(spark, java), "app.py");
    }
    assert_sound(&with_java("4.3.0", "11"), "--master yarn --deploy-mode cluster app.py");
    shown.assert_is(str![[r#"
$ app.py
warning[incompatible]: Spark 4.3 cannot run on Java 8, which is the version of [ROOT]/jdk/bin/java
  fix: set JAVA_HOME to the folder of a Java 17 to 25: the one that holds bin/java
$ app.py
warning[incompatible]: Spark 3.5 cannot run on Java 25, which is the version of [ROOT]/jdk/bin/java
  fix: set JAVA_HOME to the folder of a Java 8 to 17: the one that holds bin/java
$ app.py
warning[incompatible]: Spark 3.4 cannot run on Java 21, which is the version of [ROOT]/jdk/bin/java
  fix: set JAVA_HOME to the folder of a Java 8 to 17: the one that holds bin/java
$ app.py
warning[incompatible]: JAVA_HOME is jdk/bin, which has no bin/java that can be run
  fix: set JAVA_HOME to the folder of a Java 17 to 25: the one that holds bin/java
$ app.py
warning[incompatible]: JAVA_HOME is /none, which has no bin/java that can be run
  fix: set JAVA_HOME to the folder of a Java 17 to 25: the one that holds bin/java

"#]]);
}

#[test]
fn classes_for_a_newer_java() {
    let mut shown = Transcript::default();
    let (name, new) = Class::named("a.Main").with_main().for_java(21).file();
    let versioned = [(format!("META-INF/versions/21/{name}"), new.clone()), Class::named("a.Main").with_main().file()];
    let machine = machine("4.3.0").file("new.jar", jar(&[(name, new)])).file("both.jar", jar(&versioned));
    shown.add(&machine, "--class a.Main new.jar");
    shown.add(&machine, "--jars new.jar app.py");
    assert_sound(&machine, "--master yarn --deploy-mode cluster --class a.Main new.jar");
    assert_sound(&machine, "--jars both.jar --class a.Main both.jar");
    shown.assert_is(str![[r#"
$ --class a.Main new.jar
warning[incompatible]: new.jar was compiled for Java 21, and Spark will run on Java 17
  fix: use a build of it for Java 17, as javac --release 17 makes, or set JAVA_HOME to Java 21
$ --jars new.jar app.py
warning[incompatible]: new.jar (--jars) was compiled for Java 21, and Spark will run on Java 17
  fix: use a build of it for Java 17, as javac --release 17 makes, or set JAVA_HOME to Java 21

"#]]);
}

#[test]
fn a_fat_jar_must_not_keep_anothers_signature() {
    let mut shown = Transcript::default();
    let signed = |manifest: &str| -> Vec<File> {
        let signature = text("META-INF/A.SF", "Signature-Version: 1.0\r\n\r\nName: b/B.class\r\n");
        let main = Class::named("Main").with_main().file();
        vec![text("META-INF/MANIFEST.MF", manifest), signature, text("META-INF/A.RSA", "block"), main]
    };
    let machine = machine("4.3.0")
        .file("fat.jar", jar(&signed("Main-Class: Main\r\n")))
        .file("signed.jar", jar(&signed("Main-Class: Main\r\n\r\nName: b/B.cl\r\n ass\r\n")));
    shown.add(&machine, "fat.jar");
    shown.add(&machine, &format!("{POD} fat.jar"));
    assert_sound(&machine, "signed.jar");
    shown.assert_is(str![[r#"
$ fat.jar
warning[incompatible]: fat.jar holds META-INF/A.SF, the signature of another jar, so Java refuses its classes
  fix: zip -d fat.jar 'META-INF/*.SF' 'META-INF/*.RSA' 'META-INF/*.DSA' 'META-INF/*.EC', or leave these out in its build
$ --master k8s://h:1 --deploy-mode cluster --conf spark.kubernetes.container.image=i --conf spark.kubernetes.file.upload.path=hdfs:///up fat.jar
warning[incompatible]: fat.jar holds META-INF/A.SF, the signature of another jar, so Java refuses its classes
  fix: zip -d fat.jar 'META-INF/*.SF' 'META-INF/*.RSA' 'META-INF/*.DSA' 'META-INF/*.EC', or leave these out in its build

"#]]);
}

#[test]
fn a_fix_offers_no_second_version_and_no_build_for_another_spark() {
    let mut shown = Transcript::default();
    let line = "--packages io.delta:delta-core_2.12:2.4.0,io.delta:delta-spark_2.12:3.3.2 app.py";
    shown.add(&machine("3.5.10"), line);
    let line = "--packages graphframes:graphframes:0.8.4-spark3.5-s_2.12 app.py";
    shown.add(&machine("4.3.0"), line);
    shown.assert_is(str![[r#"
$ --packages io.delta:delta-core_2.12:2.4.0,io.delta:delta-spark_2.12:3.3.2 app.py
warning[incompatible]: io.delta:delta-core_2.12:2.4.0 (--packages) is for Spark 3.4, and this is Spark 3.5.10
  fix: --packages io.delta:delta-spark_2.12:3.3.3
$ --packages graphframes:graphframes:0.8.4-spark3.5-s_2.12 app.py
warning[incompatible]: graphframes:graphframes:0.8.4-spark3.5-s_2.12 (--packages) was built for Scala 2.12, and this Spark has Scala 2.13
  fix: use its build for Scala 2.13 and Spark 4.3

"#]]);
}

#[test]
fn java_is_sought_where_bash_would_find_it() {
    let mut shown = Transcript::default();
    let machine = machine("4.3.0").file("startup.sh", "PATH=$HOME/jdk/bin:$HOME/venv/bin:$PATH").file("none/.keep", "");
    symlink("/bin/bash", machine.path("none/bash")).unwrap();
    let home = machine.path("spark");
    let machine = machine.env("SPARK_HOME", home).env("PATH", "none");
    shown.add(&machine, "--class a.Any hdfs:///app.jar");
    assert_sound(&machine.env("BASH_ENV", "./startup.sh"), "app.py");
    shown.assert_is(str![[r#"
$ --class a.Any hdfs:///app.jar
warning[incompatible]: JAVA_HOME is not set, and there is no java on PATH
  fix: set JAVA_HOME to the folder of a Java 17 to 25: the one that holds bin/java

"#]]);
}
