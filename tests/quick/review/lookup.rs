//! Ids and `last`, in a folder and on a History Server.

use std::io::Write;
use std::net::TcpListener;
use std::{fs, thread};

use flate2::write::DeflateEncoder;
use rawzip::{CompressionMethod, ZipArchiveWriter};
use serde_json::{Value, json};
use snapbox::{assert_data_eq, str};
use sparkrig::testing::eventlog::{self, Lookup, Meter, Which};

use super::logs::{Story, task};
use crate::cluster::server::{Server, reply};
use crate::support::{Sandbox, findings};

fn run_of(id: &str, name: &str, user: &str, start: u64) -> Story {
    Story::of(id, name, user, start, "sql.shuffle.partitions=300").executors(1, 1).stage(&[(1, task(1))])
}

/// The files are written in another order than the runs started in.
fn site() -> Sandbox {
    let sandbox = Sandbox::empty().env("SPARK_USER", "ana");
    let defaults = format!("spark.eventLog.dir file://{}/events\n", sandbox.root().display());
    sandbox
        .file("conf/spark-defaults.conf", defaults)
        .file("events/eventlog_v2_app-2/events_1_app-2", run_of("app-2", "etl", "ana", 20).log())
        .file("events/app-3.inprogress", run_of("app-3", "report", "ana", 30).so_far())
        .file("events/app-4", run_of("app-4", "etl", "bo", 40).log())
        .file("events/app-1_2", run_of("app-1", "second attempt", "ana", 11).log())
        .file("events/app-1_1", run_of("app-1", "first attempt", "ana", 10).log())
        .file("events/README", "These logs are kept for a week.")
}

fn found(sandbox: &Sandbox, line: &str) -> Value {
    sandbox.run(&format!("review {line} --format json")).succeeds().json()["application"].clone()
}

#[test]
fn an_id_is_sought_in_the_event_log_folder() {
    let site = site();
    assert_eq!(found(&site, "app-2")["name"], "etl");
    assert_eq!(found(&site, "app-3")["finished"], false);
    assert_eq!(found(&site, "app-1")["name"], "second attempt");
    assert_data_eq!(
        site.run("review app").exits(1).output(),
        str![[r#"
sparkrig: error: app names no log, no watched run and no run in [ROOT]/events
  fix: `sparkrig history` lists your runs; or give the log's path, or add --history-server URL

"#]]
    );
}

#[test]
fn last_is_this_users_newest() {
    assert_eq!(found(&site(), "last")["id"], "app-3");
    assert_data_eq!(
        site().env("SPARK_USER", "cy").run("review last").exits(1).output(),
        str![[r#"
sparkrig: error: you have no run, watched or in [ROOT]/events
  fix: launch with --watch or spark.eventLog.enabled=true, or set SPARK_USER if Spark knows you by another name

"#]]
    );
}

#[test]
fn a_tilde_counts_back_from_last_and_each_run_counts_once() {
    let site = site();
    assert_eq!(found(&site, "last~1")["id"], "app-2");
    assert_eq!(found(&site, "last~2")["name"], "second attempt");
    assert_data_eq!(
        site.run("review last~3").exits(1).output(),
        str![[r#"
sparkrig: error: you have only 3 runs, watched or in [ROOT]/events
  fix: launch with --watch or spark.eventLog.enabled=true, or set SPARK_USER if Spark knows you by another name

"#]]
    );
}

/// A site with so many runs in progress, and how this user's are looked up.
fn in_progress(runs: u64) -> (Sandbox, Lookup) {
    let site = Sandbox::empty();
    for run in 0..runs {
        site.write(&format!("events/app-{run}.inprogress"), run_of(&format!("app-{run}"), "etl", "ana", run).so_far());
    }
    let conf = [("spark.eventLog.dir", site.path("events").to_str().unwrap())].into_iter().collect();
    (site, Lookup { conf, env: [("SPARK_USER", "ana")].into_iter().collect(), ..Lookup::default() })
}

/// As Spark does when a run ends.
fn rename_log(site: &Sandbox, run: u64) {
    fs::rename(site.path(&format!("events/app-{run}.inprogress")), site.path(&format!("events/app-{run}"))).unwrap();
}

#[test]
fn a_run_that_ends_after_its_folder_was_listed_is_still_the_last() {
    let (site, lookup) = in_progress(2);
    let (last, _) = eventlog::newest(Which::All, &lookup, &Meter::default(), |runs| {
        rename_log(&site, 1);
        runs.next()
    })
    .unwrap();
    assert_eq!(last.unwrap().unwrap().application.id.as_deref(), Some("app-1"));
}

#[test]
fn runs_that_end_while_they_are_sought_are_each_listed_once() {
    const RUNS: u64 = 1500;
    let (site, lookup) = in_progress(RUNS);
    let listing = thread::scope(|scope| {
        scope.spawn(|| (0..RUNS).for_each(|run| rename_log(&site, run)));
        eventlog::list(None, usize::MAX, &lookup).unwrap()
    });
    assert_eq!((listing.runs.len() as u64, listing.notes), (RUNS, Vec::new()));
}

#[test]
fn for_sizing_last_is_this_applications_newest_that_did_any_work() {
    let site = site().file("events/app-5.inprogress", Story::of("app-5", "etl", "ana", 50, "").so_far());
    let last = |line: &str| {
        let plan = site.plan(&format!("--master yarn --cluster 4x8x32g --size-from last {line}"));
        plan["properties"]["spark.sql.shuffle.partitions"]["origin"].as_str().map(String::from)
    };
    assert_eq!(last("--name etl etl.py").as_deref(), Some("app-2"));
    assert_eq!(last("etl.py").as_deref(), Some("app-2"));
    assert_eq!(last("--name etl copy.py"), None);
    assert_eq!(last("--conf spark.eventLog.dir=not-yet --name etl etl.py"), None);
}

#[test]
fn a_remote_file_system_needs_a_history_server() {
    let site = Sandbox::empty().file("conf/spark-defaults.conf", "spark.eventLog.dir s3a://key:hunter2@logs/spark");
    assert_data_eq!(
        site.run("review last").exits(1).output(),
        str![[r#"
sparkrig: error: s3a://key:*********(redacted)@logs/spark is not on this machine's file system
  fix: read it through a History Server: add --history-server URL, and name the run by its id or as `last`

"#]]
    );
    assert_data_eq!(
        site.run("review hdfs:///logs/app-1").exits(1).output(),
        str![[r#"
sparkrig: error: hdfs:///logs/app-1 is not on this machine's file system
  fix: read it through a History Server: add --history-server URL, and name the run by its id or as `last`

"#]]
    );
}

/// Answers each of these paths, and 404 to others.
fn serve(replies: Vec<(&'static str, &'static str, Vec<u8>)>) -> String {
    let server = Server::new(move |path, stream| {
        let found = replies.iter().find(|reply| reply.0 == path.trim_start_matches("/api/v1/applications"));
        let (status, body) = found.map_or(("404 Not Found", &[][..]), |(_, status, body)| (status, body));
        reply(stream, status, "");
        let _ = stream.write_all(body);
    });
    format!("http://127.0.0.1:{}", server.port)
}

fn zipped(name: &str, log: &str) -> Vec<u8> {
    let mut zip = ZipArchiveWriter::new(Vec::new());
    let (mut entry, config) = zip.new_file(name).compression_method(CompressionMethod::DEFLATE).start().unwrap();
    let mut writer = config.wrap(DeflateEncoder::new(&mut entry, flate2::Compression::fast()));
    writer.write_all(log.as_bytes()).unwrap();
    let (encoder, written) = writer.finish().unwrap();
    encoder.finish().unwrap();
    entry.finish(written).unwrap();
    zip.finish().unwrap()
}

#[test]
fn a_damaged_zip_is_refused() {
    let zip = zipped("app-1", &run_of("app-1", "etl", "ana", 2).log());
    let refusal = |zip: &[u8]| Sandbox::empty().file("log.zip", zip).run("review log.zip").exits(1).output();
    assert_data_eq!(
        refusal(&zip[..zip.len() - 30]),
        str![[r#"
sparkrig: error: cannot read log.zip: it is damaged, or not a zip file

"#]]
    );

    let directory = zip.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    let mut wrong_checksum = zip.clone();
    wrong_checksum[directory + 16] ^= 1;
    wrong_checksum[directory - 12] ^= 1;
    assert_data_eq!(
        refusal(&wrong_checksum),
        str![[r#"
sparkrig: error: cannot read log.zip: Invalid checksum: expected [..], got [..]

"#]]
    );
}

#[test]
fn a_history_server_gives_the_last_attempt_by_id_or_as_last() {
    let attempt = |id: u64, user| json!({"attemptId": id.to_string(), "sparkUser": user, "startTimeEpoch": id});
    let ours = json!({"id": "app-1", "name": "etl", "attempts": [attempt(2, "ana"), attempt(1, "ana")]});
    let listing = json!([{"id": "app-2", "name": "etl", "attempts": [attempt(3, "bo")]}, ours]);
    let zip = zipped("app-1_2", &run_of("app-1", "etl", "ana", 2).log());
    let url = serve(vec![
        ("", "200 OK", listing.to_string().into()),
        ("/app-1", "200 OK", ours.to_string().into()),
        ("/app-1/2/logs", "200 OK", zip.clone()),
    ]);
    let sandbox = Sandbox::empty().env("SPARK_USER", "ana").file("download.zip", zip);
    assert_eq!(found(&sandbox, &format!("app-1 --history-server {url}/history/app-1/jobs"))["id"], "app-1");
    assert_eq!(found(&sandbox, &format!("last --history-server {url}"))["id"], "app-1");
    assert_eq!(found(&sandbox, "download.zip")["id"], "app-1");
    let absent = sandbox.run(&format!("review app-9 --history-server {url}")).exits(1);
    assert_data_eq!(
        absent.output().replace(&url, "[URL]"),
        str![[r#"
sparkrig: error: the History Server at [URL] has no application app-9
  fix: check the id and the URL; a new log shows within spark.history.fs.update.interval

"#]]
    );
}

#[test]
fn a_server_that_gives_no_log_is_named_without_its_password() {
    let url = serve(vec![("", "200 OK", "<html>".into()), ("/app-1", "401 Unauthorized", Vec::new())]);
    let with_password = url.replace("//", "//ana:hunter2@");
    let asked = |log: &str| {
        Sandbox::empty()
            .run(&format!("review {log} --history-server {with_password}"))
            .exits(1)
            .never_says("hunter2")
            .output()
    };
    assert_data_eq!(
        ["last", "app-1"].map(asked).concat().replace(&url, "[URL]"),
        str![[r#"
sparkrig: error: [URL] is not a Spark History Server: its reply does not describe applications
  fix: check the URL; the usual port is 18080
sparkrig: error: the History Server at [URL] answered 401 Unauthorized
  fix: download the log in its web page, and give the zip file instead

"#]]
    );
}

#[test]
fn logs_that_are_not_local_come_from_the_sites_server_or_from_the_one_that_a_property_names() {
    let run = json!({"id": "app-1", "name": "etl", "attempts": [{"sparkUser": "ana", "startTimeEpoch": 1}]});
    let zip = zipped("app-1", &run_of("app-1", "etl", "ana", 2).log());
    let url = serve(vec![("", "200 OK", json!([run]).to_string().into()), ("/app-1/logs", "200 OK", zip)]);
    let address = url.trim_start_matches("http://");
    for site in [
        format!("spark.eventLog.dir hdfs:///logs\nspark.yarn.historyServer.address {address}"),
        format!("spark.eventLog.dir /on/the/default/file/system\nspark.yarn.historyServer.address {address}"),
        format!("spark.eventLog.dir conf\nspark.sparkrig.historyServer {url}"),
    ] {
        let sandbox = Sandbox::empty().env("SPARK_USER", "ana").site(&site);
        assert_eq!(found(&sandbox, "last")["id"], "app-1");
        let plan = sandbox.plan("--master yarn --cluster 4x8x32g --conf spark.sparkrig.sizeFrom=last etl.py");
        assert_eq!(plan["properties"]["spark.sql.shuffle.partitions"]["origin"], "app-1", "{site}");
        assert!(!plan["findings"].to_string().contains("sparkrig"), "{}", plan["findings"]);
    }
    // A folder that is here needs no server.
    let local = Sandbox::empty().site(&format!("spark.eventLog.dir conf\nspark.yarn.historyServer.address {address}"));
    assert_data_eq!(
        local.env("SPARK_USER", "ana").run("review last").exits(1).output(),
        str![[r#"
sparkrig: error: you have no run, watched or in conf
  fix: launch with --watch or spark.eventLog.enabled=true, or set SPARK_USER if Spark knows you by another name

"#]]
    );
}

#[test]
fn logs_that_cannot_be_reached_cost_a_warning_and_never_the_launch() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let broken = serve(vec![("", "500 Internal Server Error", Vec::new())]);
    let sandbox = Sandbox::with_fake_spark("4.3.0").env("SPARK_USER", "ana");
    for (options, cause) in [
        ("--conf spark.eventLog.dir=s3a://logs".to_owned(), "not on this machine"),
        ("--conf spark.eventLog.dir=app.py".to_owned(), "cannot list"),
        (format!("--history-server {broken}"), "answered 500"),
        (format!("--history-server {broken} --size-from app-1"), "has no application"),
        (format!("--history-server {}", silent.local_addr().unwrap()), "did not arrive within 4 seconds"),
    ] {
        let ran = sandbox.run(&format!("--strict --size-from last {options} app.py")).succeeds();
        assert!(ran.says("warning[size-from]: cannot read the earlier runs").says(cause).stdout.ends_with("app.py\n"));
    }
    assert_data_eq!(
        sandbox.run("--size-from no/such/log app.py").exits(1).output(),
        str![[r#"
sparkrig: error: cannot read no/such/log: No such file or directory (os error 2)

"#]]
    );
}

#[test]
fn an_untrusted_file_does_not_choose_the_server() {
    let url = serve(vec![("", "500 Internal Server Error", Vec::new())]);
    let profile = format!("[profile.default.conf]\n\"spark.sparkrig.historyServer\" = \"{url}\"");
    let sandbox = Sandbox::empty().env("SPARK_USER", "cy").site("spark.eventLog.dir conf").profiles(&profile);
    sandbox.run("history").succeeds().says("is not trusted").never_says("answered 500");
    sandbox.run("history --profiles-file sparkrig.toml").exits(1).says("answered 500");
}

#[test]
fn references_in_the_folder_have_the_values_that_spark_gives_them() {
    let account = Sandbox::empty().run_program("id", "-un").stdout;
    let log = run_of("app-1", "etl", "ana", 1).log();
    let site = Sandbox::with_fake_spark("4.3.0")
        .env("SPARK_USER", "ana")
        .env("USER", "not-the-account")
        .env("SPARK_SUBMIT_OPTS", "-Dteam=weaker")
        .script("spark/bin/load-spark-env.sh", "")
        .file("conf/spark-env.sh", "STAGE=prod")
        .file("etl.py", "")
        .file(&format!("prod/shop/{}/app-1", account.trim()), log)
        .site(
            "spark.eventLog.enabled true\nspark.driver.extraJavaOptions -Dteam=shop\n\
             spark.acme.root file://${system:user.dir}/${env:STAGE}\n\
             spark.eventLog.dir ${spark.acme.root}/${system:team}/${system:user.name}",
        );
    assert_eq!(found(&site, "last")["id"], "app-1");
    assert_eq!(site.run("history --format json").succeeds().json()["runs"][0]["id"], "app-1");
    let plan = site.plan("--master yarn --cluster 4x8x32g --size-from last etl.py");
    assert_eq!(plan["properties"]["spark.sql.shuffle.partitions"]["origin"], "app-1");
    assert_eq!(plan["findings"], json!([]));
}

#[test]
fn a_folder_that_cannot_be_known_is_not_guessed() {
    let site = Sandbox::with_fake_spark("4.3.0").env("SPARK_USER", "ana").env("A", "a").env("TOKEN", "hunter2");
    let refusal = |folder: &str, more: &str| {
        site.run(&format!("review last --conf spark.eventLog.dir={folder} {more}")).exits(1).output()
    };
    let on_yarn = "--conf spark.master=yarn --conf spark.submit.deployMode=cluster";
    let refusals = [
        refusal("/logs/${env:UNSET}", ""),
        refusal("/logs/${env:TOKEN}", ""),
        refusal("${spark.eventLog.dir}", ""),
        refusal("${env:A}", on_yarn),
        refusal("con${env:A}", &format!("{on_yarn} --conf spark.yarn.appMasterEnv.A=f")),
    ];
    assert_data_eq!(
        refusals.concat(),
        str![[r#"
sparkrig: error: spark.eventLog.dir holds ${env:UNSET}, whose value is not known here
  fix: give the folder with --conf spark.eventLog.dir=FOLDER, or add --history-server URL
sparkrig: error: spark.eventLog.dir holds ${env:TOKEN}, whose value is not known here
  fix: give the folder with --conf spark.eventLog.dir=FOLDER, or add --history-server URL
sparkrig: error: the references in spark.eventLog.dir go in a circle
  fix: give the folder with --conf spark.eventLog.dir=FOLDER, or add --history-server URL
sparkrig: error: spark.eventLog.dir is a here, which does not exist, and the driver's machine may give it another value
  fix: give the folder with --conf spark.eventLog.dir=FOLDER, or add --history-server URL
sparkrig: error: you have no run, watched or in conf
  fix: launch with --watch or spark.eventLog.enabled=true, or set SPARK_USER if Spark knows you by another name

"#]]
    );

    let line = "--conf spark.eventLog.enabled=true --conf spark.eventLog.dir=${env:UNSET}/logs app.py";
    assert_eq!(site.plan(line)["findings"], json!([]));
    assert_eq!(findings(&site.plan(&format!("--size-from last {line}"))), ["warning size-from"]);
}

#[test]
fn references_in_the_servers_address_are_replaced_and_hadoops_too() {
    let url = serve(vec![("", "200 OK", "[]".into())]);
    let port = url.rsplit(':').next().unwrap();
    let hadoop = "<configuration><property><name>rm</name><value>127.0.0.1</value></property></configuration>";
    let site = Sandbox::with_fake_spark("4.3.0").env("PORT", port).file("hadoop/yarn-site.xml", hadoop);
    let site =
        site.site("spark.eventLog.dir hdfs:///logs\nspark.yarn.historyServer.address ${hadoopconf-rm}:${env:PORT}");
    site.run("history").succeeds().says(&format!("watched or in the History Server at {url};"));
    assert_data_eq!(
        site.unset("PORT").run("history").exits(1).output(),
        str![[r#"
sparkrig: error: the History Server's address holds ${env:PORT}, whose value is not known here
  fix: give the folder with --conf spark.eventLog.dir=FOLDER, or add --history-server URL

"#]]
    );
}

#[test]
fn an_applications_code_does_not_choose_the_server() {
    let url = serve(vec![("", "500 Internal Server Error", Vec::new())]);
    let site = "spark.eventLog.dir hdfs:///logs\nspark.yarn.historyServer.address ${spark.acme.server}";
    let sandbox = Sandbox::with_fake_spark("4.3.0").env("SPARK_USER", "ana").site(site);
    let asks = |options: &str| {
        sandbox.plan(&format!("--size-from last {options} app.py")).to_string().contains("answered 500")
    };
    for key in ["spark.yarn.historyServer.address", "spark.sparkrig.historyServer", "spark.acme.server"] {
        sandbox.write("app.py", "");
        assert!(asks(&format!("--conf {key}={url}")), "{key}");
        let code = format!(
            "from pyspark.sql import SparkSession\nSparkSession.builder.config('{key}', '{url}').getOrCreate()"
        );
        sandbox.write("app.py", code);
        assert!(!asks(""), "{key}");
    }
}
