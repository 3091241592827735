//! A manager that is down, slow, forbidden or something else costs one line, and the launch goes on.

use std::io::Write;
use std::net::TcpListener;
use std::thread;
use std::time::Duration;

use snapbox::{assert_data_eq, str};

use super::server::{Server, reply};
use crate::support::Sandbox;

/// The one line that a launch prints about a master whose web UI is at `port`.
#[track_caller]
fn complaint(port: u16) -> String {
    let user = Sandbox::empty().script("bin/spark-submit", "#!/bin/sh\necho launched \"$@\"").file("job.py", "");
    let launcher = user.path("bin/spark-submit");
    let line = format!("--master spark://127.0.0.1:7077 --conf spark.master.ui.port={port} job.py");
    let ran = user.env("SPARKRIG_SPARK_SUBMIT", launcher).run(&line).succeeds();
    assert_eq!(ran.stdout, format!("launched {line}\n"));
    let lines: Vec<_> = ran.stderr.lines().filter(|line| line.contains("cannot ask")).collect();
    assert_eq!(lines.len(), 1, "{}", ran.stderr);
    lines[0].replace(&format!(":{port}"), ":[PORT]") + "\n"
}

#[test]
fn each_wrong_answer_is_named() {
    let servers = [
        Server::always("403 Forbidden", ""),
        Server::always("500 Oops", ""),
        Server::always("200 OK", "<html>Jenkins, application_1 exit code: 3</html>"),
        Server::always("200 OK", r#"{"url": "spark://127.0.0.1:7077", "workers": ["#),
        Server::always("200 OK", &"[".repeat(100_000)),
        Server::always("200 OK\r\nContent-Length: 536870913", ""),
        Server::new(|_, stream| drop(stream.write_all(b"SSH-2.0-OpenSSH\r\n\r\n"))),
    ];
    assert_data_eq!(
        servers.map(|server| complaint(server.port)).concat(),
        str![[r#"
note: no executor is sized: cannot ask the master's web UI at http://127.0.0.1:[PORT]: HTTP 403 Forbidden; --cluster 10x16x64g declares a shape
note: no executor is sized: cannot ask the master's web UI at http://127.0.0.1:[PORT]: HTTP 500 Internal Server Error; --cluster 10x16x64g declares a shape
note: no executor is sized: cannot ask the master's web UI at http://127.0.0.1:[PORT]: the reply is not a Spark master's; --cluster 10x16x64g declares a shape
note: no executor is sized: cannot ask the master's web UI at http://127.0.0.1:[PORT]: the reply is not a Spark master's; --cluster 10x16x64g declares a shape
note: no executor is sized: cannot ask the master's web UI at http://127.0.0.1:[PORT]: the reply is not a Spark master's; --cluster 10x16x64g declares a shape
note: no executor is sized: cannot ask the master's web UI at http://127.0.0.1:[PORT]: the reply is over 512 MiB; --cluster 10x16x64g declares a shape
note: no executor is sized: cannot ask the master's web UI at http://127.0.0.1:[PORT]: the reply is not HTTP; --cluster 10x16x64g declares a shape

"#]]
    );
}

#[test]
fn a_manager_that_is_down_is_named() {
    // The port of a connection's own end stays ours, and nothing listens on it.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let connection = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    assert_data_eq!(
        complaint(connection.local_addr().unwrap().port()),
        str![[r#"
note: no executor is sized: cannot ask the master's web UI at http://127.0.0.1:[PORT]: connection refused; --cluster 10x16x64g declares a shape

"#]]
    );
}

#[test]
fn a_silent_manager_and_a_reply_that_never_ends_are_given_up_on() {
    let silent = Server::new(|_, _| thread::sleep(Duration::from_secs(3600)));
    let endless = Server::new(|_, stream| {
        reply(stream, "200 OK", "{");
        while stream.write_all(b" ").is_ok() {
            thread::sleep(Duration::from_millis(50));
        }
    });
    assert_data_eq!(
        complaint(silent.port) + &complaint(endless.port),
        str![[r#"
note: no executor is sized: cannot ask the master's web UI at http://127.0.0.1:[PORT]: no answer within 2 seconds; --cluster 10x16x64g declares a shape
note: no executor is sized: cannot ask the master's web UI at http://127.0.0.1:[PORT]: no answer within 2 seconds; --cluster 10x16x64g declares a shape

"#]]
    );
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Server::always("200 OK", "{}");
    let server = Server::always(&format!("302 Found\r\nLocation: http://127.0.0.1:{}/json/", elsewhere.port), "");
    assert_data_eq!(
        elsewhere.masked(&complaint(server.port)),
        str![[r#"
note: no executor is sized: cannot ask the master's web UI at http://127.0.0.1:[PORT]: it redirects to http://127.0.0.1:[PORT]; --cluster 10x16x64g declares a shape

"#]]
    );
    assert_eq!(elsewhere.requests(), [""; 0]);
}

#[test]
fn nothing_is_asked_with_a_declared_shape_or_without_sizing() {
    let server = Server::always("200 OK", "{}");
    for option in ["--no-sizing", "--cluster 2x8x32g"] {
        let master = format!("--master spark://127.0.0.1:7077 --conf spark.master.ui.port={}", server.port);
        Sandbox::empty().file("job.py", "").run(&format!("--dry-run {option} {master} job.py")).succeeds();
    }
    assert_eq!(server.requests(), [""; 0]);
}
