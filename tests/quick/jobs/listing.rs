//! `sparkrig profiles`.

use serde_json::json;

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
    machine.run("profiles").succeeds().says("Jobs in [ROOT]/sparkrig.toml\n  orders          Orders\n");
    machine
        .run("profiles orders,prod")
        .succeeds()
        .says("spark.dir = /prod/${{ day }}")
        .says("[\"${{ day }}\"]")
        .never_says("7g");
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
    machine("job = { a.application = 'a.py', b.application = 'b.py' }").run("profiles a,b").exits(1).says("one job");
}
