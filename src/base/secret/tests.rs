use super::shown::HIDDEN;
use super::*;

fn shown(key: &str, value: &str) -> String {
    Redactor::default().value(key, value).replace(REDACTED, "#")
}

fn shown_words(words: &[&str]) -> String {
    let shown: Vec<_> = Redactor::default().words(words).into_iter().map(Shown::into_owned).collect();
    shown.join("|").replace(REDACTED, "#")
}

#[test]
fn hides_the_value_of_a_secret_key() {
    for key in [
        "spark.hadoop.fs.s3a.secret.key",
        "spark.ssl.keyPassword",
        "spark.hadoop.fs.azure.account.key.acme.dfs.core.windows.net",
        "spark.hadoop.fs.s3a.server-side-encryption.key",
        "spark.executorEnv.OPENAI_API_KEY",
        "spark.hadoop.fs.gs.auth.service.account.private.key",
        "spark.kafka.sasl.jaas.config",
        "spark.myapp.db.pwd",
        "spark.myapp.secretprofile",
    ] {
        assert_eq!(shown(key, "hunter2"), "#", "{key}");
    }
}

#[test]
fn shows_what_only_names_or_switches_a_secret() {
    for (key, value) in [
        ("spark.hadoop.fs.s3a.aws.credentials.provider", "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider"),
        ("spark.kubernetes.driver.secretKeyRef.AWS_SECRET_ACCESS_KEY", "aws-secrets:aws-secret-key"),
        ("spark.security.credentials.hive.enabled", "false"),
        ("spark.authenticate.secret.file", "/run/secret"),
        ("spark.driver.extraClassPath", "/opt/secret-agent:/opt/tokens.jar:/b.jar"),
        ("spark.eventLog.dir", "abfss://logs@acme.dfs.core.windows.net/spark"),
        ("spark.jars", "https://repo:8443/a@1.jar"),
    ] {
        assert_eq!(shown(key, value), value);
    }
}

#[test]
fn hides_secrets_inside_values() {
    for (value, expected) in [
        ("-Da=1 -Ddb.password=p&q,r -Db=2", "-Da=1 -Ddb.password=# -Db=2"),
        ("-Dpassword='two words' -Db=2", "-Dpassword=# -Db=2"),
        ("\"-Dpassword=two words\" -Db=2", "\"-Dpassword=#\" -Db=2"),
        ("jdbc:postgresql://db/x?user=u&password=p&ssl=true", "jdbc:postgresql://db/x?user=u&password=#&ssl=true"),
        ("jdbc:sqlserver://db;password={a;b};user=u", "jdbc:sqlserver://db;password=#;user=u"),
        ("mongodb://user:p@ss@db:27017/x", "mongodb://user:#@db:27017/x"),
        ("s3a://KEY:se/cret@bucket/x", "s3a://KEY:#@bucket/x"),
        ("jdbc:oracle:thin:scott/tiger@db:1521", "jdbc:oracle:thin:scott/#@db:1521"),
        (r#"{"user": "u", "apiKey": "a\"b"}"#, r#"{"user": "u", "apiKey": #}"#),
        ("Authorization: Bearer abc", "Authorization: #"),
        ("run --token abc --day 1", "run --token # --day 1"),
    ] {
        assert_eq!(shown("spark.x", value), expected);
    }
}

#[test]
fn hides_secrets_in_a_command_line() {
    let words =
        ["--db.password", "a b", "--token=a b", "--conf", "spark.ssl.keyPassword=a b", "--conf=spark.secret=a b", "x"];
    let hidden = shown_words(&words);
    assert_eq!(hidden, "--db.password|#|--token=#|--conf|spark.ssl.keyPassword=#|--conf=spark.secret=#|x");
}

#[test]
fn hides_a_secret_that_a_shell_parted_from_its_key() {
    let hidden = shown_words(&["--conf", "spark.db.password", "=", "hunter2", "app.py"]);
    assert_eq!(hidden, "--conf|spark.db.password|=|#|app.py");
}

#[test]
fn hides_the_rest_of_a_broken_line() {
    let hidden = Redactor::default().source_line("\"spark.db.password\" = \"two \"words");
    assert_eq!(hidden, format!("\"spark.db.password\" = \"{REDACTED}"));
}

#[test]
fn the_launchs_own_pattern_widens_ours() {
    let redactor = Redactor::new(Some("(?i)pin$"));
    assert_eq!(
        [redactor.value("spark.PIN", "1"), redactor.value("spark.secret", "1")],
        [Shown::secret(), Shown::secret()]
    );
    assert_eq!(Redactor::new(Some("(?<!x)pin")).value("spark.any", "1"), Shown::secret());
}

#[test]
fn a_declared_secret_is_hidden_under_any_name() {
    let mut redactor = Redactor::default();
    redactor.declare("spark.licence", "hunter2");
    assert_eq!(redactor.value("spark.licence", "other"), Shown::secret());
    assert_eq!(redactor.text("a hunter2 b").as_str(), format!("a {REDACTED} b"));
}

#[test]
fn names_are_judged_by_whole_words() {
    let secret = "DB_PASS DBPASS PGPASSWORD MYSQL_PWD GITHUB_PAT storepass redis.auth authtoken api_tokens keyPasword \
        secert.key s3.sse.key basic.auth.user.info fs.azure.sas.logs.acme.net db_password_2 CONN_STRING MAPS_KEY";
    for name in secret.split(' ') {
        assert_eq!(shown(&format!("spark.{name}"), "hunter2"), "#", "{name}");
    }
    for (name, value) in [
        ("max_tokens", "512"),
        ("max-token", "512"),
        ("tokenizer", "bert"),
        ("token_column", "text"),
        ("partition.key", "customer_id"),
        ("join.keys", "a,b"),
        ("s3.key", "data/2027/part-1.parquet"),
        ("hive.auth", "kerberos"),
        ("cache.bypass", "always"),
        ("author", "someone"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/etc/sa.json"),
        ("kerberos.renewal.credentials", "ccache"),
    ] {
        assert_eq!(shown(&format!("spark.{name}"), value), value, "{name}");
    }
}

#[test]
fn secrets_are_known_by_their_form() {
    for (value, expected) in [
        ("ghp_Zq7xK2mP9vLw05", "#"),
        ("a,AKIAZQ7XK2MP9VLW0000,b", "a,#,b"),
        ("-Dx=eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.Zq7xK2 -Dy", "-Dx=# -Dy"),
        ("Bearer Zq7xK2mP9vLw", "Bearer #"),
        ("Authorization=Basic dXNlcjpwYXNz", "Authorization=# #"),
        ("-----BEGIN RSA PRIVATE KEY-----\nabc", "#"),
        ("https://Zq7xK2mP9vLw@ingest.example/1", "https://#@ingest.example/1"),
        ("https://hooks.slack.com/services/T0/B0/x", "https://hooks.slack.com/#"),
        ("postgresql://u:2024;x@db/x", "postgresql://u:#@db/x"),
        ("redis://:x@db:6379", "redis://:#@db:6379"),
        ("u:x@tcp(db:3306)/x", "u:#@tcp(db:3306)/x"),
        ("jdbc:oracle:oci:scott/tiger@db", "jdbc:oracle:oci:scott/#@db"),
        ("user:u,password:x", "user:u,password:#"),
        ("X-Api-Key:x", "X-Api-Key:#"),
        ("<password>x</password>", "<password>#</password>"),
        ("https://maps.example/api?key=Zq7xK2mP9vLw&a=b", "https://maps.example/api?key=#&a=b"),
        ("-Dpwd=x -Dtokenizer.threads=4", "-Dpwd=# -Dtokenizer.threads=4"),
    ] {
        assert_eq!(shown("spark.x", value), expected);
    }
    for value in [
        "com.amazonaws.secretsmanager:aws-secretsmanager-jdbc:2.0.2",
        "arn:aws:secretsmanager:eu-west-1:123456789012:secret:orders",
        "vault-secret:8200",
        "spark:4.0@sha256:d41d8cd98f00b204",
        "jdbc:sqlserver://db:1433;user=etl@acme",
        "jdbc:oracle:thin:@//db:1521/orders",
        "sk-learn-pipeline-nightly",
        "https://git@code.example/a",
    ] {
        assert_eq!(shown("spark.x", value), value);
    }
}

#[test]
fn a_secret_is_hidden_where_its_sign_was_left_out() {
    for word in ["spark.ssl.keyPassword x", "spark.ssl.keyPassword:x", "spark.ssl.keyPassword\u{a0}x=="] {
        assert!(shown_words(&[word]).ends_with('#') && !shown_words(&[word]).contains('x'), "{word}");
    }
    assert_eq!(shown_words(&["--max-tokens", "512", "--tokenizer", "bert"]), "--max-tokens|512|--tokenizer|bert");
}

#[test]
fn a_log_gets_only_what_is_plainly_harmless() {
    let redactor = Redactor::default().for_log(|key| key.starts_with("spark.own"));
    let logged = |key, value| redactor.value(key, value).replace(REDACTED, "#");
    assert_eq!(
        [logged("spark.own", "x!7"), logged("spark.x", "x!7"), logged("spark.x", "prod")],
        ["x!7", HIDDEN, "prod"]
    );
    assert_eq!(
        logged("spark.own", "-Da=1 -Db='x! y' \"-Dc=x! y\" -Dpwd=x -XX:OnError='kill %p'"),
        "-Da=1 -Db=(hidden) \"-Dc=(hidden) -Dpwd=# -XX:OnError='kill %p'"
    );
    assert_eq!(logged("spark.x", "a=x!7;password=y"), "#");
    assert!(!redactor.holds_secret("spark.x", "x!7"));
}

#[test]
fn the_masks_own_text_is_no_secret() {
    assert!(Redactor::default().value("spark.note", &format!("prints {REDACTED}")).is_public());
}

#[test]
fn arguments_that_only_describe_a_secret_or_a_column_are_shown() {
    let line = "--partition-key dt=2027-01-01 --sort-key ts:desc --key raw/2024/part-00000-1f3a9c2e.parquet \
        --token-ttl 3600 --max-tokens 4k --token-url https://login.example/token --secret-id prod/db \
        --password-env DB_PASS --credentials sa.json --jaas-config /etc/jaas.conf --secrets /etc/secrets.yml \
        --sasl.token.mechanism SCRAM-SHA-512 --encryption-key alias/etl --db-password EMR.secret@prod/db \
        --sas.token.provider.type.acme com.acme.auth.SasProvider --first-pass-output stage1 --key day=2027-01-01";
    let words: Vec<_> = line.split(' ').collect();
    assert_eq!(shown_words(&words), words.join("|"));
}

#[test]
fn a_token_is_hidden_under_a_name_that_might_only_describe_one() {
    for name in
        ["SECRET_ID", "DB_PASS_PROD", "db.pwd.prod", "SLACK_WEBHOOK_URL", "token_url", "secrets", "access.key.id"]
    {
        assert_eq!(shown(name, "Zq7xK2mP9vLw"), "#", "{name}");
    }
    for (value, expected) in [
        ("https://Zq7xK2mP9vLw:x-oauth-basic@code.example/a", "https://#@code.example/a"),
        ("https://Zq7xK2mP9vLw:@index.example/a", "https://#@index.example/a"),
        ("https://f.example/x?code=Zq7xK2mP9vLw&a=b", "https://f.example/x?code=#&a=b"),
        ("scott/tiger@db:1521/x", "scott/#@db:1521/x"),
        ("OPTIONS (user 'u', password 'x y')", "OPTIONS (user 'u', password #)"),
    ] {
        assert_eq!(shown("spark.x", value), expected);
    }
}

#[test]
fn a_declared_secret_is_hidden_as_a_url_writes_it() {
    let mut redactor = Redactor::default();
    redactor.declare("spark.x", "hunter@2 a");
    assert_eq!(redactor.text("x/hunter%402%20a").as_str(), format!("x/{REDACTED}"));
}

#[test]
fn a_log_hides_a_java_property_of_any_name() {
    let logged = Redactor::default().for_log(|_| true).value("spark.own", "-Dservers[0].login=x!7 -Da/b=1");
    assert_eq!(logged.as_str(), "-Dservers[0].login=(hidden) -Da/b=1");
}
