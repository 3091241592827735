//! `class-not-found`, `library-settings` and Ivy's cache.

use snapbox::{assert_data_eq, str};

use super::jars::{Class, jar, text};
use super::{FORMATS, assert_finds, assert_sound, machine, plan, with_code};
use crate::support::Sandbox;

const NOT_FOUND: &str = "warning class-not-found";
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
    let machine = with_application(machine("4.3.0"));
    for (class, mention) in [
        ("Report", "--class com.acme.Report"),
        ("com.acme.report", "--class com.acme.Report"),
        ("com.acme.Reprot", "--class com.acme.Report"),
        ("com/acme/Report.class", "--class com.acme.Report"),
        ("com.acme.Outer.Inner", "--class 'com.acme.Outer$Inner'"),
        ("com.acme.Helper", "has no main method"),
        ("com.acme.Job", "not static"),
    ] {
        assert_finds(&machine, &format!("--class {class} app.jar"), NOT_FOUND, &[mention]);
    }
    assert_finds(&machine, "app.jar", NOT_FOUND, &["no --class"]);
    assert_finds(&machine, &format!("{CLUSTER_MODE} --class Report app.jar"), NOT_FOUND, &["com.acme.Report"]);
    assert_sound(&machine, "--class com.acme.Daily app.jar");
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
    let machine = with_application(machine("3.5.10"));
    for (setting, mention) in [
        ("spark.serializer=org.apache.spark.serializer.KyroSerializer", "serializer.KryoSerializer"),
        ("spark.extraListeners=org.apache.spark.scheduler.SparkListener,com.acme.Audit", "com.acme.Audit"),
        ("spark.sql.catalog.lake=org.apache.iceberg.spark.SparkCatalog", "iceberg-spark-runtime-3.5_2.12"),
        ("spark.hadoop.fs.s3a.aws.credentials.provider=org.apache.hadoop.fs.s3a.Simple", "hadoop-aws:3.3.4"),
    ] {
        assert_finds(&machine, &format!("--conf {setting} app.py"), NOT_FOUND, &[mention]);
        assert_sound(&machine, &format!("{CLUSTER_MODE} --conf {setting} app.py"));
    }
    assert_sound(&machine, "--jars app.jar --conf spark.plugins=com.acme.Helper app.py");
    assert_sound(&machine, "--name com.acme.Gone --conf spark.acme.handler.class=com.acme.Gone app.py");
}

#[test]
fn the_sites_catalogs_and_file_systems_count_only_when_they_are_used() {
    let site = "spark.sql.catalog.lake com.acme.Catalog\nspark.hadoop.fs.acme.impl com.acme.Files\n\
                spark.sql.warehouse.dir s3a://lake\n";
    let machine = || machine("4.3.0").site(site);
    assert_sound(&with_code(machine(), "spark.sql('select lake.id from sales lake')"), "app.py");
    assert_finds(&with_code(machine(), "spark.table('lake.db.t')"), "app.py", NOT_FOUND, &["com.acme.Catalog"]);
    assert_finds(&with_code(machine(), "spark.read.text('acme://a')"), "app.py", NOT_FOUND, &["com.acme.Files"]);
    assert_finds(&machine().site("spark.plugins com.acme.Plugin"), "app.py", NOT_FOUND, &["spark-defaults.conf:1"]);
}

#[test]
fn what_the_code_uses_must_be_provided_and_the_fix_provides_it() {
    for (code, mention) in [
        ("spark.read.format('avro').load('a')", "spark-avro_2.12:3.5.10"),
        ("spark.range(1).write.mode('append').save('a', format='delta')", "DeltaCatalog"),
        ("spark.sql('CREATE TABLE t (id int) USING delta')", "delta-spark_2.12"),
        ("FORMAT = 'kafka'\ndef main():\n  spark.readStream.format(FORMAT).load()\nmain()", "kafka-0-10_2.12:3.5.10"),
        ("import sys\nspark.read.parquet(f's3a://{sys.argv[1]}/day')", "hadoop-aws:3.3.4"),
        ("spark.sparkContext.textFile('abfss://a@b/c')", "hadoop-azure:3.3.4"),
        ("spark.read.jdbc('jdbc:h2:mem:', 't', properties={'driver': 'org.h2.Driver'})", "com.h2database:h2"),
    ] {
        let machine = with_code(machine("3.5.10"), code);
        let fix = assert_finds(&machine, "app.py", NOT_FOUND, &[mention, "app.py:"]);
        assert_sound(&machine, &format!("{fix} app.py"));
        assert_sound(&machine, &format!("{CLUSTER_MODE} app.py"));
    }
    for (code, mention) in [
        ("spark.read.format('parqet')", "write \"parquet\""),
        ("spark.read.format('org.apache.spark.sql.cassandra')", "add its connector"),
        ("spark.read.csv('s3://a/b')", "write s3a:// in place of s3://"),
        ("spark.read.format('iceberg')", "no release of Iceberg for Spark 4.3"),
    ] {
        assert_finds(&with_code(machine("4.3.0"), code), "app.py", NOT_FOUND, &[mention]);
    }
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
fn a_jars_main_method_is_read_too() {
    let main = |before, method, text| jar(&[Class::named("Main").with_main_calling(before, method, text).file()]);
    let line = "--class Main app.jar";
    assert_finds(&machine("4.3.0").file("app.jar", main(&[], "format", "kafka")), line, NOT_FOUND, &["Main.main"]);
    assert_finds(&machine("4.3.0").file("app.jar", main(&[], "load", "gs://a")), line, NOT_FOUND, &["gcs-connector"]);
    // `ifeq`, to the end of the method.
    assert_sound(&machine("4.3.0").file("app.jar", main(&[0x99, 0, 9], "format", "kafka")), line);
}

#[test]
fn a_library_that_we_never_heard_of_is_known_by_its_jar() {
    let named = [Class::named("a.Source").returning("shortName", "acme").file(), text(FORMATS, "# ours\na.Source\n")];
    let unnamed = [Class::named("a.Source").file(), text(FORMATS, "a.Source")];
    let machine = machine("3.5.10").file("named.jar", jar(&named)).file("unnamed.jar", jar(&unnamed));
    let machine = with_code(machine, "spark.read.format('acme')");
    ["named", "unnamed"].iter().for_each(|name| assert_sound(&machine, &format!("--jars {name}.jar app.py")));
    assert_finds(&with_code(machine, "spark.read.format('acne')"), "--jars named.jar app.py", NOT_FOUND, &["\"acme\""]);
}

#[test]
fn ivys_cache_shows_all_of_a_package_that_depends_on_no_other() {
    let machine = machine("4.3.0");
    let line = |class: &str| format!("--packages a:lib:1 --conf spark.plugins={class} app.py");
    assert_sound(&machine, &line("a.Gone"));
    let machine = machine
        .file("ivy/cache/a/lib/ivy-1.xml", r#"<dependency org="junit" name="junit" rev="4" conf="test->runtime(*)"/>"#)
        .file("ivy/cache/a/lib/jars/lib-1.jar", jar(&[Class::named("a.Lib").file()]));
    assert_sound(&machine, &line("a.Lib"));
    assert_finds(&machine, &line("a.Gone"), NOT_FOUND, &["a.Gone"]);
    let descriptor = r#"<dependency org="b" name="dep" rev="2" conf="compile->compile(*)"/>"#;
    assert_sound(&machine.file("ivy/cache/a/lib/ivy-1.xml", descriptor), &line("a.Gone"));
}

#[test]
fn hadoops_files_are_read_as_hadoop_reads_them() {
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
        assert_finds(&with_site(&properties), "x://a/app.py", NOT_FOUND, &["a.Gone"]);
    }
}

#[test]
fn java_options_that_add_classes_silence_the_search() {
    let machine = with_application(machine("4.3.0"));
    let line = "--class a.Elsewhere --files x://a/b --conf spark.plugins=a.Plugin app.jar";
    assert_sound(&machine, &format!("--driver-java-options '-cp more.jar' {line}"));
    let machine = machine.file("conf/java-opts", "-Da=1\n-Xbootclasspath/a:more.jar\n");
    assert_sound(&machine, line);
    assert_finds(&machine.file("conf/java-opts", "-Da=1"), "--class a.Elsewhere app.jar", NOT_FOUND, &[]);
}

#[test]
fn wasb_is_gone_from_hadoop_3_5() {
    let mut shown = String::new();
    for (spark, options) in
        [("3.5.10", ""), ("4.3.0", ""), ("4.3.0", "--packages org.apache.hadoop:hadoop-azure:3.5.0")]
    {
        let machine = with_code(machine(spark), "spark.read.csv('wasbs://a@b/c')");
        let finding = &plan(&machine, &format!("{options} app.py"))["findings"][0];
        shown += &format!("{}\n  {}\n", finding["message"].as_str().unwrap(), finding["fix"].as_str().unwrap());
    }
    assert_data_eq!(
        shown,
        str![[r#"
app.py:3 uses wasbs://, and Hadoop reads it with org.apache.hadoop.fs.azure.NativeAzureFileSystem$Secure, which is not on the class path
  --packages org.apache.hadoop:hadoop-azure:3.3.4
app.py:3 uses wasbs://, and Hadoop 3.5.0 has dropped it
  write abfss:// in place of wasbs://, and --packages org.apache.hadoop:hadoop-azure:3.5.0
app.py:3 uses wasbs://, and Hadoop 3.5.0 has dropped it
  write abfss:// in place of wasbs://

"#]]
    );
}

#[test]
fn ivys_folder_must_be_absolute_and_writable() {
    let machine = machine("4.3.0").site("");
    for option in
        ["--conf spark.jars.ivy=/dev/null/ivy", "--conf spark.jars.ivy=ivy", "--driver-java-options -Duser.home=?"]
    {
        assert_finds(
            &machine,
            &format!("{option} --packages a:b:1 app.py"),
            "warning missing",
            &["spark.jars.ivy=/tmp"],
        );
        assert_sound(&machine, &format!("{option} app.py"));
    }
}

#[test]
fn a_file_on_the_line_is_fetched_before_jars_and_packages_are_added() {
    let connector = jar(&[Class::named("org.apache.hadoop.fs.s3a.S3AFileSystem").file()]);
    let machine = machine("4.3.0").file("s3.jar", connector);
    for line in [
        "s3a://a/app.py",
        "--jars s3.jar --files s3a://a/b app.py",
        "--packages org.apache.hadoop:hadoop-aws:3.5.0 s3a://a/app.py",
    ] {
        assert_finds(&machine, line, NOT_FOUND, &["hadoop-aws:3.5.0 on --driver-class-path"]);
        assert_sound(&machine, &format!("--driver-class-path s3.jar {line}"));
        assert_sound(&machine, &format!("{CLUSTER_MODE} {line}"));
    }
}

#[test]
fn a_file_system_that_java_does_not_start_with_must_be_named() {
    let class = "com.google.cloud.hadoop.fs.gcs.GoogleHadoopFileSystem";
    let connector =
        jar(&[Class::named(class).file(), text("META-INF/services/org.apache.hadoop.fs.FileSystem", class)]);
    let machine = with_code(machine("3.5.10").file("gcs.jar", connector), "spark.read.text('gs://a/b')");
    let fix = assert_finds(&machine, "--jars gcs.jar app.py", NOT_FOUND, &["--conf spark.hadoop.fs.gs.impl="]);
    assert_sound(&machine, &format!("--jars gcs.jar {fix} app.py"));
    assert_sound(&machine, "--driver-class-path gcs.jar app.py");
}

#[test]
fn a_driver_that_java_does_not_start_with_must_be_named() {
    let driver =
        jar(&[Class::named("org.h2.Driver").file(), text("META-INF/services/java.sql.Driver", "org.h2.Driver")]);
    let read = "spark.read.format('jdbc').option('url', 'jdbc:h2:mem:')";
    let machine = with_code(machine("4.3.0").file("db.jar", driver), read);
    assert_finds(&machine, "app.py", NOT_FOUND, &["--packages com.h2database:h2", "\"org.h2.Driver\""]);
    assert_finds(&machine, "--jars db.jar app.py", NOT_FOUND, &["add the option \"driver\", \"org.h2.Driver\""]);
    assert_sound(&machine, "--driver-class-path db.jar app.py");
    assert_sound(&with_code(machine, &format!("{read}.options(**load())")), "--jars db.jar app.py");
}

#[test]
fn a_thin_jar_needs_its_libraries() {
    let old = "com.amazonaws.services.s3.AmazonS3";
    let new = "software.amazon.awssdk.services.s3.S3Client";
    let machine = machine("4.3.0")
        .file("hadoop-aws-3.5.0.jar", jar(&[Class::named("org.apache.hadoop.fs.s3a.S3AFileSystem").using(new).file()]))
        .file("old.jar", jar(&[Class::named(old).file()]))
        .file("new.jar", jar(&[Class::named(new).file()]));
    assert_finds(&machine, "--jars hadoop-aws-3.5.0.jar,old.jar app.py", NOT_FOUND, &["the AWS SDK", "--packages"]);
    assert_sound(&machine, "--jars hadoop-aws-3.5.0.jar,new.jar app.py");
    assert_sound(&machine, "--jars hadoop-aws-3.5.0.jar --packages a:sdk:1 app.py");
}

#[test]
fn a_library_needs_its_settings() {
    let hudi = "--packages org.apache.hudi:hudi-spark3.5-bundle_2.12:1.1.1";
    let iceberg = "--packages org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.10.2 \
                   --conf spark.sql.catalog.a=org.apache.iceberg.spark.SparkCatalog";
    for (options, code, mention) in [
        (DELTA, "spark.read.format('delta')", "spark.sql.catalog.spark_catalog"),
        (&format!("{DELTA} --conf spark.sql.extensions=a.B"), "DeltaTable.forPath(spark, 'a')", "=a.B,io.delta"),
        (iceberg, "spark.sql('CALL a.system.expire_snapshots(1)')", "IcebergSparkSessionExtensions"),
        (DELTA, "spark.sql('SELECT * FROM delta.`/orders`')", "DeltaSparkSessionExtension"),
        (hudi, "spark.range(1).write.format('hudi')", "KryoSerializer"),
        (iceberg, "spark.sql('alter table a.b.c add partition field id')", "IcebergSparkSessionExtensions"),
        (&format!("{iceberg} --conf spark.sql.catalog.a.type=hadoop"), "", "spark.sql.catalog.a.warehouse"),
    ] {
        let machine = with_code(machine("3.5.10"), code);
        let fix = assert_finds(&machine, &format!("{options} app.py"), "warning library-settings", &[mention]);
        assert_sound(&machine, &format!("{} {fix} app.py", options.replace("--conf spark.sql.extensions=a.B", "")));
    }
    for (options, code) in [(DELTA, ""), (hudi, "spark.read.format('hudi')"), (iceberg, "spark.table('a.b.c')")] {
        assert_sound(&with_code(machine("3.5.10"), code), &format!("{options} app.py"));
    }
    let unread = "from acme import get_spark\nspark = get_spark()\nspark.read.format('delta')";
    assert_sound(&machine("3.5.10").file("app.py", unread), &format!("{DELTA} app.py"));
}

#[test]
fn a_script_that_we_cannot_follow_silences_these_checks() {
    let machine = with_code(machine("4.3.0"), "spark.read.format('avro')").env("JAVA_HOME", "/none");
    let home = machine.path("spark");
    let vendor = machine.path("vendor");
    let machine = machine.env("SPARK_HOME", &home).env("SPARKRIG_SPARK_SUBMIT", vendor);
    let machine = machine.script("vendor", "#!/bin/sh\nexec \"$(find-spark)\" \"$@\"\n");
    assert_sound(&machine, "--packages a:b_2.11:1 app.py");
    let script = format!("#!/bin/sh\nexport JAVA_HOME={0}/../jdk\nexec {0}/bin/spark-submit \"$@\"\n", home.display());
    assert_finds(&machine.script("vendor", &script), "app.py", NOT_FOUND, &["avro"]);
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
fn the_fix_for_a_main_class_fits_its_cause() {
    let [one, other] = ["a.One", "a.Other"].map(|name| Class::named(name).with_main().file());
    let machine = machine("4.3.0")
        .file("boot.jar", jar(&[(format!("BOOT-INF/classes/{}", one.0), one.1.clone())]))
        .file("damaged.jar", jar(&[text("a/One.class", "?"), other.clone()]))
        .file("two.jar", jar(&[one, other]));
    for (line, fix) in [
        ("--class a.One boot.jar", "plain or shaded jar"),
        ("--class a.One damaged.jar", "the jar again"),
        ("two.jar", "a.One and a.Other"),
    ] {
        assert_finds(&machine, line, NOT_FOUND, &[fix]);
    }
}

#[test]
fn comments_in_sql_and_code_after_a_clean_exit_are_not_uses() {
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
        assert_finds(&with_code(machine("3.5.10"), code), "app.py", NOT_FOUND, &["spark-avro"]);
    }
}

#[test]
fn each_fix_names_all_missing_packages() {
    let machine = with_code(machine("3.5.10"), "spark.read.csv('s3a://b/x')\nspark.read.format('avro')");
    let all = "--packages org.apache.hadoop:hadoop-aws:3.3.4,org.apache.spark:spark-avro_2.12:3.5.10";
    let findings = &plan(&machine, "app.py")["findings"];
    assert_eq!([&findings[0]["fix"], &findings[1]["fix"]], [all, all]);
    assert_sound(&machine, &format!("{all} app.py"));
}

#[test]
fn a_package_in_a_fix_runs_on_this_java() {
    let machine = with_code(machine("3.5.10"), "spark.read.format('iceberg')");
    assert_finds(&machine, "app.py", NOT_FOUND, &["3.5_2.12:1.10.2"]);
    assert_finds(
        &machine.file("jdk/release", "JAVA_VERSION=\"1.8.0_392\"\n"),
        "app.py",
        NOT_FOUND,
        &["3.5_2.12:1.6.1"],
    );
}

#[test]
fn the_s3_connector_does_not_provide_the_old_scheme() {
    let machine = with_code(machine("3.5.10"), "spark.read.csv('s3://b/x')");
    let fix = assert_finds(&machine, "--packages org.apache.hadoop:hadoop-aws:3.3.4 app.py", NOT_FOUND, &[]);
    assert_eq!(fix, "write s3a:// in place of s3://");
    assert_sound(&machine, "--packages a:unknown:1 app.py");
}

#[test]
fn deltas_extension_misspelt_or_set_too_late() {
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
    for (library, finding) in [("--jars d.jar", NOT_FOUND), (DELTA, "warning library-settings")] {
        let fix = assert_finds(&machine, &format!("{library} {misspelt}"), finding, &[]);
        assert_eq!(fix, format!("--conf spark.sql.extensions={extension}"));
    }
    let late = format!("spark.conf.set('spark.sql.extensions', '{extension}')\nspark.read.format('delta')");
    let findings = &plan(&with_code(machine, &late), &format!("{DELTA} app.py"))["findings"];
    let both = format!("--conf spark.sql.extensions={extension} --conf spark.sql.catalog.spark_catalog={catalog}");
    assert_eq!([&findings[0]["fix"], &findings[1]["fix"]], [&both, &format!("move it to the line: {both}")]);
}
