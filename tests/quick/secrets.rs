//! No secret is printed, put on a command line or left on disk.

use crate::support::{Sandbox, findings, won};

const SECRET: &str = "hunter2hunter2";
const REDACTED: &str = "*********(redacted)";

/// The launcher prints its arguments, then the properties file that it was given.
fn machine() -> Sandbox {
    let launcher = "#!/bin/sh\necho \"$@\"\nfor word; do case $word in /proc/*) cat \"$word\" >>private;; esac; done\n";
    Sandbox::with_fake_spark("4.3.0").script("spark/bin/spark-submit", launcher).env("PIN", SECRET)
}

fn private_file(machine: &Sandbox) -> String {
    std::fs::read_to_string(machine.path("private")).unwrap()
}

#[test]
fn no_output_shows_a_secret_from_any_source() {
    let profile = format!(
        "[profile.default]\nfrom_env.'spark.pin' = 'PIN'\nfrom_file.'spark.licence' = 'licence'\nenv.API_TOKEN = 'env{SECRET}'\n\
         conf.'spark.db.password' = 'profile{SECRET}'\nappend.'spark.executor.extraJavaOptions' = '-Da'"
    );
    let machine = machine()
        .unset("PIN")
        .env("PIN", "from-the-environment")
        .file("licence", "from-a-file")
        .profiles(&profile)
        .site(&format!("spark.db.password site{SECRET}\nspark.executor.extraJavaOptions -Dtoken={SECRET}\nspark.url jdbc:x://u:{SECRET}@h"))
        .file("app.py", format!("from pyspark.sql import SparkSession\nSparkSession.builder.config('spark.apiKey', '{SECRET}').getOrCreate()"));
    let line = format!(
        "--conf spark.secret={SECRET} --conf fs.s3a.secret.key={SECRET} app.py --password {SECRET} from-a-file"
    );
    for format in ["text", "json", "shell", "properties", "emr-serverless"] {
        let ran = machine.run(&format!("--dry-run --strict --format {format} {line}")).exits(1);
        ran.never_says(SECRET).never_says("from-the-environment");
    }
    machine.run(&format!("--dry-run {line}")).never_says("from-a-file");
    machine.run("profiles default").succeeds().says(REDACTED).never_says(SECRET);
    machine.run("app.py").succeeds().never_says(SECRET).never_says("from-the-environment").never_says("from-a-file");
}

#[test]
fn the_private_file_carries_what_it_displaces() {
    let machine = machine()
        .profiles("[profile.default.from_file]\n'spark.pin' = 'keys/pin'")
        .file("keys/pin", "a b\r\n")
        .site("spark.site 1\\");
    assert!(machine.run("app.py").succeeds().stdout.starts_with("--properties-file /proc/"));
    let text = private_file(&machine);
    assert!(
        text.starts_with("spark.site 1\\\n\nspark.pin=a b\nspark.redaction.regex=(?i)secret|")
            && text.ends_with("|spark\\\\.pin\n"),
        "{text}"
    );

    let machine = machine.file("private", "").file("own.conf", "spark.own 1");
    assert!(
        machine
            .run("--name n --properties-file=own.conf app.py")
            .stdout
            .starts_with("--name n --properties-file /proc/")
    );
    assert!(private_file(&machine).starts_with("spark.own 1\n\nspark.pin=a b\n"));
}

#[test]
fn text_that_a_locale_would_damage_travels_the_same_way() {
    let machine = machine().profiles("[profile.default]\nconf.'spark.city' = 'Zürich'\nappend.'spark.list' = 'é'");
    let ran = machine.run("--conf spark.list=a --conf spark.list=b app.py").succeeds().says("Zürich");
    assert!(!ran.stdout.contains("spark.list"));
    assert_eq!(private_file(&machine), "spark.city=Z\\u00fcrich\nspark.list=\\u00e9,b\n");
}

#[test]
fn a_missing_secret_stops_a_launch_and_warns_in_a_dry_run() {
    let machine = machine().profiles("[profile.default.from_env]\n'spark.pin' = 'ABSENT'");
    assert_eq!(machine.run("app.py").exits(1).says("ABSENT").stdout, "");
    let plan = machine.plan("app.py");
    assert_eq!(
        (findings(&plan), won(&plan, "spark.pin")),
        (vec!["warning missing".into()], format!("{REDACTED} profile"))
    );
    // A secret that loses is not needed.
    machine.run("--conf spark.pin=1 app.py").succeeds();
}

#[test]
fn an_error_snippet_hides_secrets() {
    for text in [
        format!("[profile.a.conf]\n\"spark.db.password\" = {SECRET}"),
        format!("[profile.a.conf]\nspark.db.password {SECRET}"),
        format!("[profile.a.conf]\n\"spark.db.password\" = \"\"\"\n{SECRET}\\q\n\"\"\""),
        format!("[profile.a.conf]\n\"spark.url\" = \"jdbc:x://u:{SECRET}@h"),
        format!("[profile.a.from_env]\n\"spark.pin\" = \"{SECRET}!\""),
    ] {
        machine().profiles(&text).run("--profile a app.py").exits(1).says("sparkrig.toml:").never_says(SECRET);
    }
    machine()
        .site(&format!("spark.db.password {SECRET}\\u"))
        .run("app.py")
        .exits(1)
        .says("spark-defaults.conf:1")
        .never_says(SECRET);
}
