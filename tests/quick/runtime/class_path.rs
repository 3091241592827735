//! `class-not-found`, `library-settings` and Ivy's cache.

use snapbox::str;

use super::jars::{Class, jar, text};
use super::{FORMATS, assert_sound, machine, with_code};
use crate::checks::transcript::Transcript;
use crate::support::Sandbox;

const DELTA: &str = "--packages io.delta:delta-spark_2.12:3.3.3";
const CLUSTER_MODE: &str = "--master yarn --deploy-mode cluster";

fn with_application(machine: Sandbox) -> Sandbox {
    let classes = [
        Class::named("com.acme.Report").with_main().file(),
        Class::named("com.acme.Daily").extending("com.acme.Report").file(),
        Class::named("com.acme.Helper").file(),
        Class::named("com.acme.Job").with_instance_main().file(),
        Class::named("com.acme.Outer$Inner").with_main().file(),
    ];
    machine.file("app.jar", jar(&classes))
}

#[test]
fn the_main_class_must_be_there_and_have_a_main() {
    let mut shown = Transcript::default();
    let machine = with_application(machine("4.3.0"));
    for class in [
        "Report",
        "com.acme.report",
        "com.acme.Reprot",
        "com/acme/Report.class",
        "com.acme.Outer.Inner",
        "com.acme.Helper",
        "com.acme.Job",
    ] {
        shown.add(&machine, &format!("--class {class} app.jar"));
    }
    shown.add(&machine, "app.jar");
    shown.add(&machine, &format!("{CLUSTER_MODE} --class Report app.jar"));
    assert_sound(&machine, "--class com.acme.Daily app.jar");
    let spring_boot = jar(&[text("BOOT-INF/classes/a/One.class", "")]);
    let two = jar(&["a.One", "a.Other"].map(|name| Class::named(name).with_main().file()));
    let none = jar(&[Class::named("a.One").file()]);
    let machine = machine.file("boot.jar", spring_boot).file("two.jar", two).file("none.jar", none);
    for line in ["--class a.One boot.jar", "two.jar", "--class a.One none.jar"] {
        shown.add(&machine, line);
    }
    shown.assert_is(str![[r#"
$ --class Report app.jar
warning[class-not-found]: the main class Report is not in app.jar
  fix: --class com.acme.Report
$ --class com.acme.report app.jar
warning[class-not-found]: the main class com.acme.report is not in app.jar
  fix: --class com.acme.Report
$ --class com.acme.Reprot app.jar
warning[class-not-found]: the main class com.acme.Reprot is not in app.jar
  fix: --class com.acme.Report
$ --class com/acme/Report.class app.jar
warning[class-not-found]: the main class com/acme/Report.class is not in app.jar
  fix: --class com.acme.Report
$ --class com.acme.Outer.Inner app.jar
warning[class-not-found]: the main class com.acme.Outer.Inner is not in app.jar
  fix: --class 'com.acme.Outer$Inner'
$ --class com.acme.Helper app.jar
warning[class-not-found]: the main class com.acme.Helper has no main method
  fix: --class com.acme.Report
$ --class com.acme.Job app.jar
warning[class-not-found]: the main class com.acme.Job has a main method that is not static
  fix: --class com.acme.Report
$ app.jar
warning[class-not-found]: the line has no --class, and the manifest of app.jar names no class
  fix: --class com.acme.Report
$ --master yarn --deploy-mode cluster --class Report app.jar
warning[class-not-found]: the main class Report is not in app.jar
  fix: --class com.acme.Report
$ --class a.One boot.jar
warning[class-not-found]: the main class a.One is not in boot.jar
  fix: build a plain or shaded jar; Spring Boot's has the class under BOOT-INF, where Spark does not look
$ two.jar
warning[class-not-found]: the line has no --class, and the manifest of two.jar names no class
  fix: give --class a class that has a main method, such as a.One and a.Other
$ --class a.One none.jar
warning[class-not-found]: the main class a.One has no main method
  fix: give it a public static main(String[]); in Scala, make it an object

"#]]);
}

#[test]
fn the_main_class_may_come_from_another_jar_or_from_the_manifest() {
    let manifest = text("META-INF/MANIFEST.MF", "Main-Class: com.acme.Rep\r\n ort\r\nClass-Path: app.jar\r\n");
    let machine =
        with_application(machine("4.3.0")).file("thin.jar", jar(&[manifest])).file("x.jar", jar(&[text("a", "")]));
    assert_sound(&machine, "thin.jar");
    for other in
        ["--jars app.jar", "--jars 'ap*.jar'", "--driver-class-path '*'", "--jars hdfs:///a.jar", "--packages a:b:1"]
    {
        assert_sound(&machine, &format!("{other} --class com.acme.Report x.jar"));
    }
    assert_sound(&machine.env("SPARK_DIST_CLASSPATH", "/none/*:app.jar"), "--class com.acme.Report x.jar");
}

#[test]
fn a_class_that_a_setting_names_must_be_there() {
    let mut shown = Transcript::default();
    let machine = with_application(machine("3.5.10"));
    for setting in [
        "spark.serializer=org.apache.spark.serializer.KyroSerializer",
        "spark.serializer=org.apache.spark.KryoSerializer",
        "spark.extraListeners=org.apache.spark.scheduler.SparkListener,com.acme.Audit",
        "spark.sql.catalog.lake=org.apache.iceberg.spark.SparkCatalog",
        "spark.hadoop.fs.s3a.aws.credentials.provider=org.apache.hadoop.fs.s3a.Simple",
    ] {
        shown.add(&machine, &format!("--conf {setting} app.py"));
        assert_sound(&machine, &format!("{CLUSTER_MODE} --conf {setting} app.py"));
    }
    assert_sound(&machine, "--jars app.jar --conf spark.plugins=com.acme.Helper app.py");
    assert_sound(&machine, "--name com.acme.Gone --conf spark.acme.handler.class=com.acme.Gone app.py");
    shown.assert_is(str![[r#"
$ --conf spark.serializer=org.apache.spark.serializer.KyroSerializer app.py
warning[class-not-found]: spark.serializer (--conf) names the class org.apache.spark.serializer.KyroSerializer, which is not on the class path
  fix: --conf spark.serializer=org.apache.spark.serializer.KryoSerializer
$ --conf spark.serializer=org.apache.spark.KryoSerializer app.py
warning[class-not-found]: spark.serializer (--conf) names the class org.apache.spark.KryoSerializer, which is not on the class path
  fix: --conf spark.serializer=org.apache.spark.serializer.KryoSerializer
$ --conf spark.extraListeners=org.apache.spark.scheduler.SparkListener,com.acme.Audit app.py
warning[class-not-found]: spark.extraListeners (--conf) names the class com.acme.Audit, which is not on the class path
  fix: add the jar that has it to --jars, or correct the name
$ --conf spark.sql.catalog.lake=org.apache.iceberg.spark.SparkCatalog app.py
warning[class-not-found]: spark.sql.catalog.lake (--conf) names the class org.apache.iceberg.spark.SparkCatalog, which is not on the class path
  fix: --packages org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.10.2
$ --conf spark.hadoop.fs.s3a.aws.credentials.provider=org.apache.hadoop.fs.s3a.Simple app.py
warning[class-not-found]: spark.hadoop.fs.s3a.aws.credentials.provider (--conf) names the class org.apache.hadoop.fs.s3a.Simple, which is not on the class path
  fix: --packages org.apache.hadoop:hadoop-aws:3.3.4

"#]]);
}

#[test]
fn of_the_sites_classes_only_those_count_that_are_certain_to_be_loaded() {
    let mut shown = Transcript::default();
    let site = "spark.sql.catalog.lake com.acme.Catalog\nspark.hadoop.fs.acme.impl com.acme.Files\n\
                spark.sql.warehouse.dir s3a://lake\n";
    let machine = || machine("4.3.0").site(site);
    assert_sound(&with_code(machine(), "spark.sql('select lake.id from sales lake')"), "app.py");
    shown.add(&with_code(machine(), "spark.table('lake.db.t')"), "app.py");
    shown.add(&with_code(machine(), "spark.read.text('acme://a')"), "app.py");
    shown.add(&machine().site("spark.plugins com.acme.Plugin"), "app.py");
    shown.assert_is(str![[r#"
$ app.py
warning[class-not-found]: spark.sql.catalog.lake (spark-defaults.conf:1) names the class com.acme.Catalog, which is not on the class path
  fix: add the jar that has it to --jars, or correct the name
$ app.py
warning[class-not-found]: spark.hadoop.fs.acme.impl (spark-defaults.conf:2) names the class com.acme.Files, which is not on the class path
  fix: add the jar that has it to --jars, or correct the name
$ app.py
warning[class-not-found]: spark.plugins (spark-defaults.conf:1) names the class com.acme.Plugin, which is not on the class path
  fix: add the jar that has it to --jars, or correct the name

"#]]);
}

#[test]
fn a_profiles_classes_count_when_their_file_system_or_catalog_is_used() {
    let mut shown = Transcript::default();
    let profile = "[profile.default.conf]\n'spark.hadoop.fs.s3a.aws.credentials.provider' = 'com.acme.Keys'\n\
                   'spark.hadoop.fs.s3a.bucket.b.aws.credentials.provider' = 'com.acme.OtherKeys'\n\
                   'spark.sql.catalog.lake.io-impl' = 'com.acme.Io'\n";
    let connector = jar(&[Class::named("org.apache.hadoop.fs.s3a.S3AFileSystem").file()]);
    let machine = || machine("4.3.0").profiles(profile).file("spark/jars/s3.jar", &connector);
    assert_sound(&machine(), "app.py");
    shown.add(&with_code(machine(), "spark.read.text('s3a://a/b')"), "app.py");
    shown.add(&with_code(machine(), "spark.table('lake.db.t')"), "app.py");
    shown.assert_is(str![[r#"
$ app.py
warning[class-not-found]: spark.hadoop.fs.s3a.aws.credentials.provider (profile default, sparkrig.toml:2) names the class com.acme.Keys, which is not on the class path
  fix: add the jar that has it to --jars, or correct the name
$ app.py
warning[class-not-found]: spark.sql.catalog.lake.io-impl (profile default, sparkrig.toml:4) names the class com.acme.Io, which is not on the class path
  fix: add the jar that has it to --jars, or correct the name

"#]]);
}

#[test]
fn the_urls_of_yarn_and_of_a_hadoop_catalog_need_a_file_system() {
    let mut shown = Transcript::default();
    let machine = machine("3.5.10");
    for key in ["jars", "archive", "stagingDir", "dist.files"] {
        shown.add(&machine, &format!("--master yarn --conf spark.yarn.{key}=s3a://a/b app.py"));
    }
    let catalog = "--conf spark.sql.catalog.lake.warehouse=s3a://a/b --conf spark.sql.catalog.lake.type";
    shown.add(&machine, &format!("{catalog}=hadoop app.py"));
    assert_sound(&machine, &format!("{catalog}=glue app.py"));
    let site = "spark.sql.catalog.lake.type hadoop\nspark.sql.catalog.lake.warehouse s3a://a/b\n\
                spark.yarn.stagingDir s3a://a/b\n";
    let machine = machine.site(site);
    assert_sound(&machine, "app.py");
    shown.add(&with_code(machine, "spark.table('lake.db.t')"), "app.py");
    shown.assert_is(str![[r#"
$ --master yarn --conf spark.yarn.jars=s3a://a/b app.py
warning[class-not-found]: spark.yarn.jars (--conf) uses s3a://, and Hadoop reads it with org.apache.hadoop.fs.s3a.S3AFileSystem, which is not on the class path
  fix: --packages org.apache.hadoop:hadoop-aws:3.3.4
$ --master yarn --conf spark.yarn.archive=s3a://a/b app.py
warning[class-not-found]: spark.yarn.archive (--conf) uses s3a://, and Hadoop reads it with org.apache.hadoop.fs.s3a.S3AFileSystem, which is not on the class path
  fix: --packages org.apache.hadoop:hadoop-aws:3.3.4
$ --master yarn --conf spark.yarn.stagingDir=s3a://a/b app.py
warning[class-not-found]: spark.yarn.stagingDir (--conf) uses s3a://, and Hadoop reads it with org.apache.hadoop.fs.s3a.S3AFileSystem, which is not on the class path
  fix: --packages org.apache.hadoop:hadoop-aws:3.3.4
$ --master yarn --conf spark.yarn.dist.files=s3a://a/b app.py
warning[class-not-found]: spark.yarn.dist.files (--conf) uses s3a://, and Hadoop reads it with org.apache.hadoop.fs.s3a.S3AFileSystem, which is not on the class path
  fix: --packages org.apache.hadoop:hadoop-aws:3.3.4
$ --conf spark.sql.catalog.lake.warehouse=s3a://a/b --conf spark.sql.catalog.lake.type=hadoop app.py
warning[class-not-found]: spark.sql.catalog.lake.warehouse (--conf) uses s3a://, and Hadoop reads it with org.apache.hadoop.fs.s3a.S3AFileSystem, which is not on the class path
  fix: --packages org.apache.hadoop:hadoop-aws:3.3.4
$ app.py
warning[class-not-found]: spark.sql.catalog.lake.warehouse (spark-defaults.conf:2) uses s3a://, and Hadoop reads it with org.apache.hadoop.fs.s3a.S3AFileSystem, which is not on the class path
  fix: --packages org.apache.hadoop:hadoop-aws:3.3.4

"#]]);
}

#[test]
fn what_the_code_uses_must_be_provided_and_the_fix_provides_it() {
    let mut shown = Transcript::default();
    for code in [
        "spark.read.format('avro').load('a')",
        "spark.range(1).write.mode('append').save('a', format='delta')",
        "spark.sql('CREATE TABLE t (id int) USING delta')",
        "FORMAT = 'kafka'\ndef main():\n  spark.readStream.format(FORMAT).load()\nmain()",
        "import sys\nspark.read.parquet(f's3a://{sys.argv[1]}/day')",
        "spark.sparkContext.textFile('abfss://a@b/c')",
        "spark.read.jdbc('jdbc:h2:mem:', 't', properties={'driver': 'org.h2.Driver'})",
    ] {
        let machine = with_code(machine("3.5.10"), code);
        let fix = shown.add(&machine, "app.py");
        assert_sound(&machine, &format!("{fix} app.py"));
        assert_sound(&machine, &format!("{CLUSTER_MODE} app.py"));
    }
    for code in [
        "spark.read.format('parqet')",
        "spark.read.format('org.apache.spark.sql.cassandra')",
        "spark.read.csv('s3://a/b')",
        "spark.read.format('iceberg')",
    ] {
        shown.add(&with_code(machine("4.3.0"), code), "app.py");
    }
    shown.assert_is(str![[r#"
$ app.py
warning[class-not-found]: app.py:3 uses the format avro, which no jar on the class path provides
  fix: --packages org.apache.spark:spark-avro_2.12:3.5.10
$ app.py
warning[class-not-found]: app.py:3 uses the format delta, which no jar on the class path provides
  fix: --packages io.delta:delta-spark_2.12:3.3.3 --conf spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension --conf spark.sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog
$ app.py
warning[class-not-found]: app.py:3 uses the format delta, which no jar on the class path provides
  fix: --packages io.delta:delta-spark_2.12:3.3.3 --conf spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension --conf spark.sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog
$ app.py
warning[class-not-found]: app.py:5 uses the format kafka, which no jar on the class path provides
  fix: --packages org.apache.spark:spark-sql-kafka-0-10_2.12:3.5.10
$ app.py
warning[class-not-found]: app.py:4 uses s3a://, and Hadoop reads it with org.apache.hadoop.fs.s3a.S3AFileSystem, which is not on the class path
  fix: --packages org.apache.hadoop:hadoop-aws:3.3.4
$ app.py
warning[class-not-found]: app.py:3 uses abfss://, and Hadoop reads it with org.apache.hadoop.fs.azurebfs.SecureAzureBlobFileSystem, which is not on the class path
  fix: --packages org.apache.hadoop:hadoop-azure:3.3.4
$ app.py
warning[class-not-found]: app.py:3 names the class org.h2.Driver, which is not on the class path
  fix: --packages com.h2database:h2:2.2.224
$ app.py
warning[class-not-found]: app.py:3 uses the format parqet, which no jar on the class path provides
  fix: write "parquet" at app.py:3
$ app.py
warning[class-not-found]: app.py:3 uses the format org.apache.spark.sql.cassandra, which no jar on the class path provides
  fix: add its connector to --packages or --jars
$ app.py
warning[class-not-found]: app.py:3 uses s3://, and Hadoop has no file system for it
  fix: write s3a:// in place of s3://, and --packages org.apache.hadoop:hadoop-aws:3.5.0
$ app.py
warning[class-not-found]: app.py:3 uses the format iceberg, which no jar on the class path provides
  fix: sparkrig knows no release of Iceberg for Spark 4.3; use a Spark that it has one for

"#]]);
}

#[test]
fn code_that_may_not_need_a_connector_passes() {
    for code in [
        "import sys\nif sys.argv[1:]:\n  spark.read.format('kafka')",
        "try:\n  spark.read.format('delta').load('a')\nexcept Exception:\n  pass",
        "def never():\n  spark.read.format('avro')",
        "print('s3a://a/b', '{}'.format('delta'), 'jdbc:oracle:thin')",
        "import pandas\npandas.read_csv('s3://a/b')\nspark.read.text('a').first().value.format('kafka')",
        "spark.read.format('PARQUET').load('hdfs:///a').writeStream.format('memory')",
        "spark.sql('CREATE TABLE t AS SELECT * FROM a JOIN b USING id')",
        "spark._jsc.hadoopConfiguration().set('fs.acme.impl', 'a.B')\nspark.read.text('acme://a')",
        "spark.dataSource.register(Fake)\nspark.read.format('fake')",
        "spark.sql('ADD JAR a.jar')\nspark.read.format('avro')",
    ] {
        assert_sound(&with_code(machine("4.3.0"), code), "app.py s3a://an/argument");
    }
}

#[test]
fn a_library_that_we_never_heard_of_is_known_by_its_jar() {
    let mut shown = Transcript::default();
    let named = [Class::named("a.Source").returning("shortName", "acme").file(), text(FORMATS, "# ours\na.Source\n")];
    let unnamed = [Class::named("a.Source").file(), text(FORMATS, "a.Source")];
    let machine = machine("3.5.10").file("named.jar", jar(&named)).file("unnamed.jar", jar(&unnamed));
    let machine = with_code(machine, "spark.read.format('acme')");
    ["named", "unnamed"].iter().for_each(|name| assert_sound(&machine, &format!("--jars {name}.jar app.py")));
    shown.add(&with_code(machine, "spark.read.format('acne')"), "--jars named.jar app.py");
    shown.assert_is(str![[r#"
$ --jars named.jar app.py
warning[class-not-found]: app.py:3 uses the format acne, which no jar on the class path provides
  fix: write "acme" at app.py:3

"#]]);
}

#[test]
fn hadoops_files_are_read_as_hadoop_reads_them() {
    let mut shown = Transcript::default();
    const THERE: &str = "org.apache.spark.sql.Parquet";
    let property =
        |value: &str, more: &str| format!("<property><name>fs.x.impl</name><value>{value}</value>{more}</property>");
    let there = property(THERE, "");
    let gone = property("a.Gone", "");
    let with_site = |properties: &str| {
        machine("4.3.0").file("hadoop/core-site.xml", format!("<configuration>{properties}</configuration>"))
    };
    for properties in [
        format!("{gone}{there}"),
        format!("{}{gone}", property(THERE, "<final>true</final>")),
        format!("{there}{}", property("", "")),
        format!("<!-- {gone} -->{}", property(&format!("<![CDATA[{THERE}]]>"), "")),
        format!("<property name='fs.x.impl' value='{THERE}'/>"),
        format!("{gone}<property name='ours' value='{THERE}'/>{}", property("${ours}", "")),
        format!("{gone}<unclosed>"),
    ] {
        assert_sound(&with_site(&properties), "x://a/app.py");
    }
    for properties in [format!("{there}{gone}"), format!("{}{there}", property("a.Gone", "<final>true</final>"))] {
        shown.add(&with_site(&properties), "x://a/app.py");
    }
    shown.assert_is(str![[r#"
$ x://a/app.py
warning[class-not-found]: the application x://a/app.py uses x://, and Hadoop reads it with a.Gone, which is not on the class path; spark-submit fetches this before it adds --jars and --packages
  fix: correct the URL, or add the connector for it to the class path
$ x://a/app.py
warning[class-not-found]: the application x://a/app.py uses x://, and Hadoop reads it with a.Gone, which is not on the class path; spark-submit fetches this before it adds --jars and --packages
  fix: correct the URL, or add the connector for it to the class path

"#]]);
}

#[test]
fn java_options_that_add_classes_silence_the_search() {
    let mut shown = Transcript::default();
    let machine = with_application(machine("4.3.0"));
    let line = "--class a.Elsewhere --files x://a/b --conf spark.plugins=a.Plugin app.jar";
    assert_sound(&machine, &format!("--driver-java-options '-cp more.jar' {line}"));
    let machine = machine.file("conf/java-opts", "-Da=1\n-Xbootclasspath/a:more.jar\n");
    assert_sound(&machine, line);
    shown.add(&machine.file("conf/java-opts", "-Da=1"), "--class a.Elsewhere app.jar");
    shown.assert_is(str![[r#"
$ --class a.Elsewhere app.jar
warning[class-not-found]: the main class a.Elsewhere is not in app.jar
  fix: --class com.acme.Report

"#]]);
}

#[test]
fn a_scheme_that_hadoop_has_dropped_is_in_no_connector() {
    let mut shown = Transcript::default();
    let wasb = |spark| with_code(machine(spark), "spark.read.csv('wasbs://a@b/c')");
    shown.add(&wasb("3.5.10"), "app.py");
    shown.add(&wasb("4.3.0"), "app.py");
    shown.add(&wasb("4.3.0"), "--packages org.apache.hadoop:hadoop-azure:3.5.0 app.py");
    let s3 = with_code(machine("3.5.10"), "spark.read.csv('s3://b/x')");
    shown.add(&s3, "--packages org.apache.hadoop:hadoop-aws:3.3.4 app.py");
    assert_sound(&s3, "--packages a:unknown:1 app.py");
    shown.assert_is(str![[r#"
$ app.py
warning[class-not-found]: app.py:3 uses wasbs://, and Hadoop reads it with org.apache.hadoop.fs.azure.NativeAzureFileSystem$Secure, which is not on the class path
  fix: --packages org.apache.hadoop:hadoop-azure:3.3.4
$ app.py
warning[class-not-found]: app.py:3 uses wasbs://, and Hadoop 3.5.0 has dropped it
  fix: write abfss:// in place of wasbs://, and --packages org.apache.hadoop:hadoop-azure:3.5.0
$ --packages org.apache.hadoop:hadoop-azure:3.5.0 app.py
warning[class-not-found]: app.py:3 uses wasbs://, and Hadoop 3.5.0 has dropped it
  fix: write abfss:// in place of wasbs://
$ --packages org.apache.hadoop:hadoop-aws:3.3.4 app.py
warning[class-not-found]: app.py:3 uses s3://, and Hadoop has no file system for it
  fix: write s3a:// in place of s3://

"#]]);
}

#[test]
fn ivys_folder_must_be_absolute_and_writable() {
    let mut shown = Transcript::default();
    let machine = machine("4.3.0").site("");
    for option in
        ["--conf spark.jars.ivy=/dev/null/ivy", "--conf spark.jars.ivy=ivy", "--driver-java-options -Duser.home=?"]
    {
        shown.add(&machine, &format!("{option} --packages a:b:1 app.py"));
        assert_sound(&machine, &format!("{option} app.py"));
    }
    shown.assert_is(str![[r#"
$ --conf spark.jars.ivy=/dev/null/ivy --packages a:b:1 app.py
warning[missing]: spark.jars.packages=a:b:1 (--packages) needs Ivy's folder /dev/null/ivy, which cannot be written
  fix: --conf spark.jars.ivy=/tmp/ivy
$ --conf spark.jars.ivy=ivy --packages a:b:1 app.py
warning[missing]: spark.jars.packages=a:b:1 (--packages) needs Ivy's folder ivy, which is not an absolute path
  fix: --conf spark.jars.ivy=/tmp/ivy
$ --driver-java-options -Duser.home=? --packages a:b:1 app.py
warning[missing]: spark.jars.packages=a:b:1 (--packages) needs Ivy's folder '?/.ivy2.5.2', which is not an absolute path
  fix: --conf spark.jars.ivy=/tmp/ivy

"#]]);
}

#[test]
fn a_file_on_the_line_is_fetched_before_jars_and_packages_are_added() {
    let mut shown = Transcript::default();
    let connector = jar(&[Class::named("org.apache.hadoop.fs.s3a.S3AFileSystem").file()]);
    let machine = machine("4.3.0").file("s3.jar", connector);
    for line in [
        "s3a://a/app.py",
        "--jars s3.jar --files s3a://a/b app.py",
        "--packages org.apache.hadoop:hadoop-aws:3.5.0 s3a://a/app.py",
    ] {
        shown.add(&machine, line);
        assert_sound(&machine, &format!("--driver-class-path s3.jar {line}"));
        assert_sound(&machine, &format!("{CLUSTER_MODE} {line}"));
    }
    shown.assert_is(str![[r#"
$ s3a://a/app.py
warning[class-not-found]: the application s3a://a/app.py uses s3a://, and Hadoop reads it with org.apache.hadoop.fs.s3a.S3AFileSystem, which is not on the class path; spark-submit fetches this before it adds --jars and --packages
  fix: put the jars of org.apache.hadoop:hadoop-aws:3.5.0 on --driver-class-path, or use a copy of the file on this machine
$ --jars s3.jar --files s3a://a/b app.py
warning[class-not-found]: spark.files (--files) uses s3a://, and Hadoop reads it with org.apache.hadoop.fs.s3a.S3AFileSystem, which is not on the class path; spark-submit fetches this before it adds --jars and --packages
  fix: put the jars of org.apache.hadoop:hadoop-aws:3.5.0 on --driver-class-path, or use a copy of the file on this machine
$ --packages org.apache.hadoop:hadoop-aws:3.5.0 s3a://a/app.py
warning[class-not-found]: the application s3a://a/app.py uses s3a://, and Hadoop reads it with org.apache.hadoop.fs.s3a.S3AFileSystem, which is not on the class path; spark-submit fetches this before it adds --jars and --packages
  fix: put the jars of org.apache.hadoop:hadoop-aws:3.5.0 on --driver-class-path, or use a copy of the file on this machine

"#]]);
}

#[test]
fn a_file_system_that_java_does_not_start_with_must_be_named() {
    let mut shown = Transcript::default();
    let class = "com.google.cloud.hadoop.fs.gcs.GoogleHadoopFileSystem";
    let connector =
        jar(&[Class::named(class).file(), text("META-INF/services/org.apache.hadoop.fs.FileSystem", class)]);
    let machine = with_code(machine("3.5.10").file("gcs.jar", connector), "spark.read.text('gs://a/b')");
    let fix = shown.add(&machine, "--jars gcs.jar app.py");
    assert_sound(&machine, &format!("--jars gcs.jar {fix} app.py"));
    assert_sound(&machine, "--driver-class-path gcs.jar app.py");
    shown.assert_is(str![[r#"
$ --jars gcs.jar app.py
warning[class-not-found]: app.py:3 uses gs://, and Hadoop has no file system for it
  fix: --conf spark.hadoop.fs.gs.impl=com.google.cloud.hadoop.fs.gcs.GoogleHadoopFileSystem

"#]]);
}

#[test]
fn a_driver_that_java_does_not_start_with_must_be_named() {
    let mut shown = Transcript::default();
    let driver =
        jar(&[Class::named("org.h2.Driver").file(), text("META-INF/services/java.sql.Driver", "org.h2.Driver")]);
    let read = "spark.read.format('jdbc').option('url', 'jdbc:h2:mem:')";
    let machine = with_code(machine("4.3.0").file("db.jar", driver), read);
    shown.add(&machine, "app.py");
    shown.add(&machine, "--jars db.jar app.py");
    assert_sound(&machine, "--driver-class-path db.jar app.py");
    assert_sound(&with_code(machine, &format!("{read}.options(**load())")), "--jars db.jar app.py");
    shown.assert_is(str![[r#"
$ app.py
warning[class-not-found]: app.py:3 uses a jdbc:h2 address, and the class path has no driver for it
  fix: --packages com.h2database:h2:2.2.224, and add the option "driver", "org.h2.Driver" at app.py:3
$ --jars db.jar app.py
warning[class-not-found]: app.py:3 uses a jdbc:h2 address without the option "driver", and Java does not look for a driver in --jars or --packages
  fix: add the option "driver", "org.h2.Driver" at app.py:3

"#]]);
}

#[test]
fn a_thin_jar_needs_its_libraries() {
    let mut shown = Transcript::default();
    let old = "com.amazonaws.services.s3.AmazonS3";
    let new = "software.amazon.awssdk.services.s3.S3Client";
    let machine = machine("4.3.0")
        .file("hadoop-aws-3.5.0.jar", jar(&[Class::named("org.apache.hadoop.fs.s3a.S3AFileSystem").using(new).file()]))
        .file("old.jar", jar(&[Class::named(old).file()]))
        .file("new.jar", jar(&[Class::named(new).file()]));
    shown.add(&machine, "--jars hadoop-aws-3.5.0.jar,old.jar app.py");
    assert_sound(&machine, "--jars hadoop-aws-3.5.0.jar,new.jar app.py");
    assert_sound(&machine, "--jars hadoop-aws-3.5.0.jar --packages a:sdk:1 app.py");
    shown.assert_is(str![[r#"
$ --jars hadoop-aws-3.5.0.jar,old.jar app.py
warning[class-not-found]: hadoop-aws-3.5.0.jar (--jars) needs the AWS SDK, which the class path lacks
  fix: replace hadoop-aws-3.5.0.jar (--jars) with --packages org.apache.hadoop:hadoop-aws:3.5.0

"#]]);
}

#[test]
fn a_library_needs_its_settings() {
    let mut shown = Transcript::default();
    let hudi = "--packages org.apache.hudi:hudi-spark3.5-bundle_2.12:1.1.1";
    let iceberg = "--packages org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.10.2 \
                   --conf spark.sql.catalog.a=org.apache.iceberg.spark.SparkCatalog";
    for (options, code) in [
        (DELTA, "spark.read.format('delta')"),
        (&format!("{DELTA} --conf spark.sql.extensions=a.B"), "DeltaTable.forPath(spark, 'a')"),
        (iceberg, "spark.sql('CALL a.system.expire_snapshots(1)')"),
        (DELTA, "spark.sql('SELECT * FROM delta.`/orders`')"),
        (hudi, "spark.range(1).write.format('hudi')"),
        (iceberg, "spark.sql('alter table a.b.c add partition field id')"),
        (&format!("{iceberg} --conf spark.sql.catalog.a.type=hadoop"), ""),
    ] {
        let machine = with_code(machine("3.5.10"), code);
        let fix = shown.add(&machine, &format!("{options} app.py"));
        assert_sound(&machine, &format!("{} {fix} app.py", options.replace("--conf spark.sql.extensions=a.B", "")));
    }
    for (options, code) in [(DELTA, ""), (hudi, "spark.read.format('hudi')"), (iceberg, "spark.table('a.b.c')")] {
        assert_sound(&with_code(machine("3.5.10"), code), &format!("{options} app.py"));
    }
    let unread = "from acme import get_spark\nspark = get_spark()\nspark.read.format('delta')";
    assert_sound(&machine("3.5.10").file("app.py", unread), &format!("{DELTA} app.py"));
    shown.assert_is(str![[r#"
$ --packages io.delta:delta-spark_2.12:3.3.3 app.py
warning[library-settings]: the launch uses Delta Lake without the value that it needs in spark.sql.extensions and spark.sql.catalog.spark_catalog
  fix: --conf spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension --conf spark.sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog
$ --packages io.delta:delta-spark_2.12:3.3.3 --conf spark.sql.extensions=a.B app.py
warning[library-settings]: the launch uses Delta Lake without the value that it needs in spark.sql.extensions and spark.sql.catalog.spark_catalog
  fix: --conf spark.sql.extensions=a.B,io.delta.sql.DeltaSparkSessionExtension --conf spark.sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog
$ --packages org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.10.2 --conf spark.sql.catalog.a=org.apache.iceberg.spark.SparkCatalog app.py
warning[library-settings]: the launch uses Iceberg without the value that it needs in spark.sql.extensions
  fix: --conf spark.sql.extensions=org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions
$ --packages io.delta:delta-spark_2.12:3.3.3 app.py
warning[library-settings]: the launch uses Delta Lake without the value that it needs in spark.sql.extensions and spark.sql.catalog.spark_catalog
  fix: --conf spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension --conf spark.sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog
$ --packages org.apache.hudi:hudi-spark3.5-bundle_2.12:1.1.1 app.py
warning[library-settings]: the launch uses Hudi without the value that it needs in spark.serializer
  fix: --conf spark.serializer=org.apache.spark.serializer.KryoSerializer
$ --packages org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.10.2 --conf spark.sql.catalog.a=org.apache.iceberg.spark.SparkCatalog app.py
warning[library-settings]: the launch uses Iceberg without the value that it needs in spark.sql.extensions
  fix: --conf spark.sql.extensions=org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions
$ --packages org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.10.2 --conf spark.sql.catalog.a=org.apache.iceberg.spark.SparkCatalog --conf spark.sql.catalog.a.type=hadoop app.py
warning[library-settings]: the catalog a has the type hadoop, which needs spark.sql.catalog.a.warehouse
  fix: --conf spark.sql.catalog.a.warehouse=WAREHOUSE

"#]]);
}

#[test]
fn a_script_that_we_cannot_follow_silences_these_checks() {
    let mut shown = Transcript::default();
    let machine = with_code(machine("4.3.0"), "spark.read.format('avro')").env("JAVA_HOME", "/none");
    let home = machine.path("spark");
    let vendor = machine.path("vendor");
    let machine = machine.env("SPARK_HOME", &home).env("SPARKRIG_SPARK_SUBMIT", vendor);
    let machine = machine.script("vendor", "#!/bin/sh\nexec \"$(find-spark)\" \"$@\"\n");
    assert_sound(&machine, "--packages a:b_2.11:1 app.py");
    let script = format!("#!/bin/sh\nexport JAVA_HOME={0}/../jdk\nexec {0}/bin/spark-submit \"$@\"\n", home.display());
    shown.add(&machine.script("vendor", &script), "app.py");
    shown.assert_is(str![[r#"
$ app.py
warning[class-not-found]: app.py:3 uses the format avro, which no jar on the class path provides
  fix: --packages org.apache.spark:spark-avro_2.13:4.3.0

"#]]);
}

#[test]
fn the_main_class_is_found_wherever_java_finds_it() {
    let main = |java| Class::named("a.Main").with_main().for_java(java).file();
    let manifest = |lines: &str| text("META-INF/MANIFEST.MF", &format!("Main-Class: a.Main\n{lines}\n"));
    let versioned = |java| (format!("META-INF/versions/{java}/a/Main.class"), main(java).1);
    let machine = machine("4.3.0")
        .file("lib/my a.jar", jar(&[main(8)]))
        .file("lib/between.jar", jar(&[manifest("Class-Path: between.jar ../nested.jar my%20a.jar")]))
        .file("nested.jar", jar(&[manifest("Class-Path: lib/between.jar")]))
        .file("versions.jar", jar(&[manifest("Multi-Release: true"), versioned(21), versioned(11)]))
        .file("lower.jar", jar(&[text("META-INF/manifest.mf", "Main-Class: a.Main\n"), main(8)]))
        .file("new.jar", jar(&[manifest(""), main(21)]))
        .file("no-main.jar", jar(&[manifest(""), Class::named("a.Main").file()]));
    for application in ["nested.jar", "versions.jar", "lower.jar"] {
        assert_sound(&machine, application);
    }
    for hidden in ["new.jar", "no-main.jar"] {
        assert_sound(&machine, &format!("--driver-class-path lower.jar {hidden}"));
    }
}

#[test]
fn comments_in_sql_and_code_after_a_clean_exit_are_not_uses() {
    let mut shown = Transcript::default();
    for code in [
        "spark.sql('create table q -- was using delta\\n (a int) using parquet')",
        "spark.sql('create table q /* using delta, from delta.`a` */ (a int) using parquet')",
        "import sys\nif len(sys.argv) < 2:\n  sys.exit(0)\nspark.read.csv('s3a://b/x')",
    ] {
        assert_sound(&with_code(machine("3.5.10"), code), "app.py");
    }
    for code in [
        "spark.sql(\"-- it's new\\ncreate table q (a int comment '--') using avro\")",
        "import sys\nif len(sys.argv) < 2:\n  sys.exit(1)\nspark.read.format('avro')",
    ] {
        shown.add(&with_code(machine("3.5.10"), code), "app.py");
    }
    shown.assert_is(str![[r#"
$ app.py
warning[class-not-found]: app.py:3 uses the format avro, which no jar on the class path provides
  fix: --packages org.apache.spark:spark-avro_2.12:3.5.10
$ app.py
warning[class-not-found]: app.py:6 uses the format avro, which no jar on the class path provides
  fix: --packages org.apache.spark:spark-avro_2.12:3.5.10

"#]]);
}

#[test]
fn each_fix_names_all_missing_packages() {
    let mut shown = Transcript::default();
    let machine = with_code(machine("3.5.10"), "spark.read.csv('s3a://b/x')\nspark.read.format('avro')");
    let all = shown.add(&machine, "app.py");
    assert_sound(&machine, &format!("{all} app.py"));
    shown.assert_is(str![[r#"
$ app.py
warning[class-not-found]: app.py:3 uses s3a://, and Hadoop reads it with org.apache.hadoop.fs.s3a.S3AFileSystem, which is not on the class path
  fix: --packages org.apache.hadoop:hadoop-aws:3.3.4,org.apache.spark:spark-avro_2.12:3.5.10
warning[class-not-found]: app.py:4 uses the format avro, which no jar on the class path provides
  fix: --packages org.apache.hadoop:hadoop-aws:3.3.4,org.apache.spark:spark-avro_2.12:3.5.10

"#]]);
}

#[test]
fn a_package_in_a_fix_runs_on_this_java() {
    let mut shown = Transcript::default();
    let machine = with_code(machine("3.5.10"), "spark.read.format('iceberg')");
    shown.add(&machine, "app.py");
    shown.add(&machine.file("jdk/release", "JAVA_VERSION=\"1.8.0_392\"\n"), "app.py");
    shown.assert_is(str![[r#"
$ app.py
warning[class-not-found]: app.py:3 uses the format iceberg, which no jar on the class path provides
  fix: --packages org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.10.2
$ app.py
warning[class-not-found]: app.py:3 uses the format iceberg, which no jar on the class path provides
  fix: --packages org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.6.1

"#]]);
}

#[test]
fn deltas_extension_misspelt_or_set_too_late() {
    let mut shown = Transcript::default();
    let extension = "io.delta.sql.DeltaSparkSessionExtension";
    let catalog = "org.apache.spark.sql.delta.catalog.DeltaCatalog";
    let source = "org.apache.spark.sql.delta.sources.DeltaDataSource";
    let delta = jar(&[
        Class::named(extension).file(),
        Class::named(catalog).file(),
        Class::named(source).returning("shortName", "delta").file(),
        text(FORMATS, source),
    ]);
    let machine = with_code(machine("3.5.10"), "spark.read.format('delta')").file("d.jar", delta);
    let misspelt =
        format!("--conf spark.sql.extensions={extension}s --conf spark.sql.catalog.spark_catalog={catalog} app.py");
    for library in ["--jars d.jar", DELTA] {
        shown.add(&machine, &format!("{library} {misspelt}"));
    }
    let late = format!("spark.conf.set('spark.sql.extensions', '{extension}')\nspark.read.format('delta')");
    shown.add(&with_code(machine, &late), &format!("{DELTA} app.py"));
    shown.assert_is(str![[r#"
$ --jars d.jar --conf spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtensions --conf spark.sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog app.py
warning[class-not-found]: spark.sql.extensions (--conf) names the class io.delta.sql.DeltaSparkSessionExtensions, which is not on the class path
  fix: --conf spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension
$ --packages io.delta:delta-spark_2.12:3.3.3 --conf spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtensions --conf spark.sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog app.py
warning[library-settings]: the launch uses Delta Lake without the value that it needs in spark.sql.extensions
  fix: --conf spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension
$ --packages io.delta:delta-spark_2.12:3.3.3 app.py
warning[library-settings]: the launch uses Delta Lake without the value that it needs in spark.sql.extensions and spark.sql.catalog.spark_catalog
  fix: --conf spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension --conf spark.sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog
warning[too-late]: spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension (app.py:3) comes too late: it is read only at startup, so a running session refuses or ignores it
  fix: move it to the line: --conf spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension --conf spark.sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog

"#]]);
}
