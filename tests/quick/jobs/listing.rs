//! `sparkrig profiles`.

use serde_json::json;
use snapbox::{assert_data_eq, str};

use super::{machine, value};
use crate::support::findings;

const TEAM: &str = r#"
vars.stage = "dev"
cluster.small = { master = "yarn", nodes = 2, cores = 8, memory = "32g" }
profile.prod = { group = "stage", vars.stage = "prod", cluster = "small" }
profile.lake.conf = { "spark.dir" = "/${{ stage }}/${{ day }}", "spark.executor.memory" = "${{ env.HEAP }}" }
job.orders = { description = "Orders", extends = "lake", application = "a.py", arguments = ["${{ day }}"] }
"#;

#[test]
fn it_lists_and_shows_as_text_or_json() {
    let machine = machine(TEAM).env("HEAP", "7g");
    assert_data_eq!(
        machine.run("profiles").succeeds().output(),
        str![[r#"
Profiles in [ROOT]/sparkrig.toml
  lake
  prod

Jobs in [ROOT]/sparkrig.toml
  orders          Orders

Clusters in [ROOT]/sparkrig.toml
  small           2 nodes, 8 cores, 32g on yarn

Built-in profiles
  dynamic         Take and release executors as the work demands
  emr-geospatial  Geospatial jobs on EMR Serverless
  emr-serverless  Workers that EMR Serverless accepts, and the Glue catalog
  fast-sql        Run SQL and DataFrame jobs faster, by settings alone
  fast-start      Start sooner in tests and small local runs; slows a long job
  gc-log          Log the driver's garbage collection
  geospatial      Robust JTS overlays, and off-heap memory
  keep-warm       Keep a local Spark running between test runs
  rdd             Three tasks for each core, for RDD jobs
  requester-pays  Read S3 buckets that bill the reader
  with-avro       The Avro format for this Spark
  with-comet      Apache DataFusion Comet for this Spark, in the same memory
  with-delta      Delta Lake for this Spark, with its extension and catalog
  with-iceberg    Iceberg for this Spark, with its extension
  with-kafka      The Kafka connector for this Spark
  with-s3a        The S3 connector for this Spark's Hadoop

"#]]
    );
    assert_data_eq!(
        machine.run("profiles orders,prod").succeeds().output(),
        str![[r#"
applies      lake, orders, prod
application  a.py
arguments    ["${{ day }}"]
group        stage
cluster      small (2 nodes, 8 cores, 32g)
vars         stage = prod

From cluster small, [ROOT]/sparkrig.toml
  spark.master = yarn                                         line 3, at startup

From profile lake, [ROOT]/sparkrig.toml
  spark.dir = /prod/${{ day }}                                line 5, at startup
  spark.executor.memory = ${{ env.HEAP }}                     line 5, at startup
      over 1g from Spark's default

"#]]
    );
    let list = machine.run("profiles --format json").succeeds().json();
    assert_eq!((&list["jobs"][0]["name"], &list["clusters"][0]["master"]), (&json!("orders"), &json!("yarn")));
    let shown = machine.run("profiles lake,prod --var day=1 --format json").succeeds().json();
    assert_eq!((value(&shown, "spark.dir"), &shown["profiles"]), ("/prod/1", &json!(["lake", "prod"])));
    assert_eq!(shown["fields"]["group"], "stage");

    let faulty = machine.profiles("profile.a.extend = 'b'\nprofile.c.conf.'spark.executors.memory' = '${{ heap }}'");
    let list = faulty.run("profiles --format json").exits(1).json();
    assert_eq!(findings(&list), ["error profile-fault", "error unknown-key"]);
}

#[test]
fn it_fails_on_a_secret_in_plain_text() {
    for text in [
        "profile.a.conf.'spark.ssl.keyPassword' = 'tigerlily'",
        "profile.a.append.'spark.driver.extraJavaOptions' = '-Dday=${{ day }} -Dpassword=tigerlily'",
        "profile.a.env.API_TOKEN = 'tigerlily'",
        "profile.a.when = [{ spark = '4', conf.'spark.db.password' = 'tigerlily' }]",
        "profile.a.conf.'spark.db.password' = '${{ env.PW or \"tigerlily\" }}'",
        "vars.db_password = 'tigerlily'",
        "vars.p = 'tigerlily'\nprofile.a.conf.'spark.db.password' = '${{ p }}'",
        "job.a = { application = 'a.py', arguments = ['--password', 'tigerlily'] }",
        "job.a = { application = 'a.py', options = ['--conf', 'spark.db.password=tigerlily'] }",
    ] {
        for line in ["profiles", "profiles --format json"] {
            machine(text).run(line).exits(1).says("is plain text").says("sparkrig.toml:").never_says("tigerlily");
        }
    }
    for text in [
        "profile.a.from_env.'spark.db.password' = 'DB_PASSWORD'",
        "vars.password = '${{ env.PW }}'\nprofile.a.conf.'spark.url' = 'db://ana:${{ password }}@h/?token=${{ env.T }}&a=1'",
        "profile.a.conf.'spark.hadoop.fs.s3a.secret.key' = '${env.AWS_SECRET_ACCESS_KEY}'",
        "profile.a = { allow = 'secret-exposed', conf.'spark.test.password' = 'tigerlily' }",
    ] {
        machine(text).run("profiles").succeeds();
    }
}

#[test]
fn it_fails_on_sizes_that_cannot_fit_the_profiles_own_cluster() {
    for (text, fits) in [
        ("profile.a = { cluster = 'small', conf.'spark.executor.memory' = '64g' }", false),
        ("profile.a = { cluster = '2x8x32g', conf.'spark.executor.cores' = 16 }", false),
        (
            "job.a = { extends = 'prod', application = 'a.py', options = ['--executor-memory', '20g', '--num-executors', '9'] }",
            false,
        ),
        ("profile.a = { extends = 'prod', when = [{ spark = '>=4', conf.'spark.executor.memory' = '64g' }] }", false),
        ("profile.a = { cluster = 'small', conf.'spark.executor.memory' = '8g' }", true),
        ("profile.a = { cluster = 'auto', conf.'spark.executor.memory' = '64g' }", true),
        ("profile.a.extends = ['lake', 'prod']", true),
    ] {
        let ran = machine(&format!("{TEAM}{text}")).run("profiles");
        if fits {
            ran.succeeds()
        } else {
            ran.exits(1).says("error[does-not-fit]").says(" a: ")
        };
    }
}

#[test]
fn it_checks_each_when_table_for_its_own_spark() {
    let text = "[[profile.a.when]]\nspark = '>=4.0'\nconf.'spark.sql.ansi.enabled' = 'yes'\n";
    machine(text).run("profiles").exits(1).says("error[bad-value]").says("sparkrig.toml:3");
    machine(&text.replace("'yes'", "'${{ oops'")).run("profiles").exits(1).says("has no `}}`");
    let only_in_4 = "conf.'spark.sql.scripting.enabled' = true";
    machine(&format!("[profile.a]\nrequires.spark = '>=4'\n{only_in_4}\n[[profile.b.when]]\nspark = '4'\n{only_in_4}"))
        .run("profiles")
        .succeeds();
}

#[test]
fn it_fails_on_an_argument_that_is_certain_to_be_a_secret() {
    let job = |variable: &str| {
        format!(
            "vars.a = '${{{{ env.{variable} }}}}/x'\njob.a = {{ application = 'a.py', arguments = ['${{{{ a }}}}'] }}"
        )
    };
    machine(&job("DB_PASSWORD")).run("profiles").exits(1).says("is a secret");
    machine(&job("TOKEN_URL").replace("vars.a", "vars.token_url").replace("{{ a }}", "{{ token_url }}"))
        .run("profiles")
        .succeeds();
}

#[test]
fn it_shows_one_job_at_a_time() {
    machine("job = { a.application = 'a.py', b.application = 'b.py' }").run("profiles a,b").exits(1).prints(str![[
        r#"
sparkrig: error: `sparkrig profiles` takes one job at a time
  fix: name one job, and any profiles

"#
    ]]);
}

#[test]
fn a_long_chain_is_checked_whole_or_a_note_says_that_it_is_not() {
    let chain = |length: usize| {
        let links: String = (1..length).map(|n| format!("p{n}.extends = 'p{}'\n", n - 1)).collect();
        let last = format!("last = {{ extends = 'p{}', conf.'spark.x' = 2 }}", length - 1);
        machine(&format!("[profile]\np0 = {{ locked = 'spark.x', conf.'spark.x' = 1 }}\n{links}{last}"))
    };
    assert_data_eq!(
        chain(70).run("profiles").exits(1).stderr,
        str![[r#"
error[locked]: profile last: profile p0 (sparkrig.toml:2) locks spark.x at 1, but spark.x=2 (profile last, sparkrig.toml:72) gives it another value
  fix: remove the setting from profile last, sparkrig.toml:72

"#]]
    );
    assert_data_eq!(
        chain(400).run("profiles").succeeds().stderr,
        str![[r#"
note: the chains of `extends` are too long, so these were not checked with their bases: profile p337, profile p338, profile p339, profile p340, profile p341, profile p342, profile p343, profile p344, profile p345, profile p346, profile p347, profile p348 and 59 more

"#]]
    );
}

#[test]
fn it_hides_what_the_profiles_own_pattern_matches() {
    let text = "[job.a]\napplication = 'a.py'\narguments = ['--acme', 'tigerlily']\nenv.acme = 'tigerlily'\n\
                conf.'spark.redaction.regex' = 'acme'";
    machine(text).run("profiles a").never_says("tigerlily").prints(str![[r#"
applies      a
application  a.py
arguments    ["--acme", "*********(redacted)"]
env          acme = *********(redacted)

From job a, [ROOT]/sparkrig.toml
  spark.redaction.regex = acme                                line 5, at startup
      over (?i)secret|password|token|access[.]?key|credential from Spark's default

"#]]);
}
