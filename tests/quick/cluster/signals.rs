//! A signal during detection ends the programs that detection started, and detection leaves the launch no trace.

use std::fs;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::server::Server;
use super::{kubernetes, yarn};
use crate::support::{SPARKRIG, Sandbox};

/// A program and its plugin that both hang, and that only SIGKILL ends.
const HANG: &str = "trap '' HUP INT TERM; sleep 60 & echo $$,$! >ids.$$; mv ids.$$ ids; wait";

fn soon(condition: impl Fn() -> bool) -> bool {
    (0..3000).any(|_| {
        sleep(Duration::from_millis(10));
        condition()
    })
}

#[track_caller]
fn nothing_is_left(user: &Sandbox, signal: Signal, send: fn(Pid, Signal) -> rustix::io::Result<()>) {
    let mut launch = user.command(SPARKRIG).arg("cluster").stderr(Stdio::null()).process_group(0).spawn().unwrap();
    assert!(soon(|| user.path("ids").exists()));
    send(Pid::from_child(&launch), signal).unwrap();
    assert_eq!(launch.wait().unwrap().signal(), Some(signal.as_raw()));
    let ids = fs::read_to_string(user.path("ids")).unwrap();
    let states = || user.run_program("ps", &format!("-o stat= -p {ids}")).stdout;
    assert!(soon(|| states().split_whitespace().all(|state| state.starts_with('Z'))), "{signal:?} left {ids}");
}

#[test]
fn a_signal_ends_kubectl_and_its_plugins() {
    // The test's own caller may ignore some, as `nohup` and a shell's `&` do.
    let is_fatal = |signal: &Signal| {
        let line = format!("-c 'kill -{} $$'", signal.as_raw());
        Sandbox::empty().run_program("sh", &line).status.is_none()
    };
    for signal in [Signal::INT, Signal::TERM, Signal::HUP, Signal::KILL].into_iter().filter(is_fatal) {
        for send in [kill_process, kill_process_group] {
            nothing_is_left(&kubernetes::user(&format!("config*) {HANG} ;;")), signal, send);
        }
    }
}

#[test]
fn a_wrapper_that_moves_to_its_own_process_group_is_ended_too() {
    let user = kubernetes::user("config*) exec timeout 60 sh hang ;;").file("hang", format!("sleep 0.2; {HANG}"));
    nothing_is_left(&user, Signal::KILL, kill_process);
}

#[test]
fn a_signal_ends_curl() {
    let server = Server::always("401 Unauthorized\r\nWWW-Authenticate: Negotiate", "");
    let user = yarn::user(yarn::site(&yarn::address(&server))).script("bin/curl", &format!("#!/bin/sh\n{HANG}"));
    let path = format!("{}:/usr/bin:/bin", user.path("bin").display());
    nothing_is_left(&user.env("PATH", path), Signal::TERM, kill_process);
}

#[cfg(target_os = "linux")]
#[test]
fn the_application_inherits_the_same_signals_and_no_child_or_pipe() {
    let launcher = "#!/bin/bash\nread -r children </proc/$$/task/$$/children; echo \"children: $children\"\n\
                    echo /proc/self/fd/*; exec grep -E '^Sig(Blk|Ign)' /proc/self/status";
    let user = kubernetes::user("").script("bin/spark-submit", launcher);
    for caller in ["", "--ignore-signal=HUP,INT,CHLD --block-signal=USR1,TERM"] {
        let launch = |option: &str| user.run_program("env", &format!("{caller} {SPARKRIG} {option} job.py")).succeeds();
        assert_eq!(launch("--cluster auto").says("spark.executor.cores").stdout, launch("--no-sizing").stdout);
    }
}
