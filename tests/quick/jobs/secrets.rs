//! A variable that is a secret stays one.

use super::machine;

const PIN: &str = "tigerlily";

#[test]
fn no_output_and_no_command_line_holds_it() {
    let machine = machine(
        r#"
        vars.url = "jdbc:db://${{ host }}/${{ db_password }}"
        vars.host = "db.example.com"
        [job.a]
        application = "s3://code/a.py"
        conf = { "spark.url" = "${{ url }}", "spark.short" = "x${{ env.API_TOKEN }}", "spark.ssl.keyPassword" = "${{ p }}" }
        env.DSN = "${{ db_password }}"
        options = ["--name", "${{ db_password }}"]
        "#,
    )
    .env("API_TOKEN", "zq7")
    .script("spark/bin/spark-submit", "#!/bin/sh\necho \"$@\"\ncat \"$2\" >received\necho $DSN >>received\n");
    let line = format!("run a --var db_password={PIN} --var p=marigold");
    for format in ["text", "json", "shell", "properties", "toml", "emr-serverless"] {
        let ran = machine.run(&format!("{line} --dry-run --format {format}"));
        ran.succeeds().never_says(PIN).never_says("zq7").never_says("marigold");
    }
    machine.run(&format!("{line} --dry-run")).says("host = db.example.com");
    machine.run(&line).succeeds().never_says(PIN).never_says("zq7").never_says("marigold");
    let received = std::fs::read_to_string(machine.path("received")).unwrap();
    for text in [format!("com/{PIN}\n"), "spark.short=xzq7\n".to_owned(), format!("name={PIN}\n"), format!("\n{PIN}\n")]
    {
        assert!(received.contains(&text), "{text:?} is not in {received}");
    }
}

#[test]
fn it_is_an_error_in_arguments() {
    for (words, variable) in [
        ("arguments = ['${{ token }}']", "token=tigerlily"),
        ("arguments = ['${{ signing_key }}']", "signing_key=tigerlily"),
        ("vars.dsn = 'db/${{ password }}'\narguments = ['${{ dsn }}']", "password=tigerlily"),
        ("from_env.'spark.pin' = 'PIN'\narguments = ['${{ env.PIN }}']", "a=b"),
        ("options = ['--proxy-user', '${{ token }}']", "token=tigerlily"),
        ("sizing.key = '${{ db_password }}'", "db_password=tigerlily"),
        ("cluster = '${{ token }}'", "token=tigerlily"),
    ] {
        let machine = machine(&format!("[job.a]\napplication = 'app.py'\n{words}")).env("PIN", PIN);
        let ran = machine.run(&format!("run a --var {variable}")).exits(1).says("is a secret").says("sparkrig.toml:");
        assert_eq!(ran.never_says(PIN).stdout, "", "{words}");
    }
    let plain = machine("[job.a]\napplication = 'app.py'\narguments = ['--key', '${{ partition_key }}']");
    plain.run("run a --var partition_key=day").succeeds();
    for (name, value) in [("tokens", "USDC,WETH"), ("token_address", "0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48")] {
        let machine = machine(&format!("[job.a]\napplication = 'app.py'\narguments = ['${{{{ {name} }}}}']"));
        machine.run(&format!("run a --var {name}={value}")).succeeds();
    }
}

#[test]
fn what_only_looks_like_a_secret_reaches_the_job_and_is_not_printed() {
    let hashed = "raw/9f86d081884c7d659a2feaa0c55ad015a3bf4f1b/part";
    for (words, name, value) in [
        ("'${{ s3_key }}'", "s3_key", hashed),
        ("'s3_key=${{ path }}'", "path", hashed),
        ("'${{ token }}'", "token", "USDC"),
        ("'${{ token }}'", "token", "WSTETH"),
        ("'token=${{ coin }}'", "coin", "USDC"),
        ("'--password', '${{ p }}'", "p", PIN),
        ("'${{ url }}'", "url", "https://ana:tigerlily@example.com"),
    ] {
        let machine = machine(&format!("[job.a]\napplication = 'app.py'\narguments = [{words}]"))
            .script("spark/bin/spark-submit", "#!/bin/sh\necho \"$@\" >received\n");
        for command in ["run a", "run a --dry-run", "run a --dry-run --format json", "profiles a"] {
            machine.run(&format!("{command} --var {name}={value}")).never_says(value).never_says(PIN);
        }
        let ran = machine.run(&format!("run a --var {name}={value}")).succeeds();
        assert_eq!(ran.stderr.contains("secret-exposed"), value.contains(PIN), "{words}");
        let received = std::fs::read_to_string(machine.path("received")).unwrap();
        assert!(received.ends_with(&format!("{value}\n")), "{received}");
    }
}
