//! A web server on loopback that plays what a test gives it.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use serde_json::Value;

use crate::support::REPOSITORY;

pub struct Server {
    pub port: u16,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// `answer` is given each request's path, without its query.
    pub fn new(answer: impl Fn(&str, &mut TcpStream) + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { port: listener.local_addr().unwrap().port(), requests: Arc::default() };
        let answer = Arc::new(answer);
        let requests = server.requests.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let answer = answer.clone();
                let requests = requests.clone();
                thread::spawn(move || {
                    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                    let target = head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default();
                    requests.lock().unwrap().push(target.to_owned());
                    answer(target.split('?').next().unwrap(), &mut stream);
                });
            }
        });
        server
    }

    /// Gives every request the same reply.
    pub fn always(head: &str, body: &str) -> Self {
        let head = head.to_owned();
        let body = body.to_owned();
        Self::new(move |_, stream| reply(stream, &head, &body))
    }

    /// The text with this server's port as `[PORT]`.
    pub fn masked(&self, text: &str) -> String {
        text.replace(&format!(":{}", self.port), ":[PORT]")
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

/// `head` is the status, and any headers after it.
pub fn reply(stream: &mut TcpStream, head: &str, body: &str) {
    let _ = write!(stream, "HTTP/1.1 {head}\r\nConnection: close\r\n\r\n{body}");
}

pub fn recorded(name: &str) -> String {
    fs::read_to_string(format!("{REPOSITORY}/tests/fixtures/cluster/{name}")).unwrap()
}

pub fn recorded_json(name: &str) -> Value {
    serde_json::from_str(&recorded(name)).unwrap()
}

/// Each kind of node as `count x millicores x MiB`.
pub fn kinds(shape: &Value) -> Vec<String> {
    let kind = |kind: &Value| {
        format!("{}x{}x{}", kind["count"], kind["capacity"]["millicores"], kind["capacity"]["memory_mib"])
    };
    shape["kinds"].as_array().unwrap().iter().map(kind).collect()
}
