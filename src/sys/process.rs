//! Runs helper programs so that none outlives sparkrig.
//!
//! Each program runs in a process group of its own, with a shell that waits on a pipe from sparkrig. However sparkrig
//! ends, even by SIGKILL, the pipe closes and the shell kills the group. This needs no signal handler, so sparkrig still
//! dies by the signal, and the application inherits the caller's signal settings.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use duct::{Expression, Handle};
use rustix::process::{Pid, Signal};

/// Reads the program's id, waits for the pipe to close, and kills. A program such as `timeout` moves to a group of its
/// own id. The signals are those that a terminal may send to the whole group.
const WATCHER: &str = "trap '' HUP TERM TTIN TTOU; read -r id && ! read -r _ && kill -s KILL -- -$id; kill -s KILL 0";
const MAX_STDERR_BYTES: u64 = 1 << 16;

/// Programs that are ended together. Any thread may start one.
pub struct Runner {
    /// `None` once they have been ended.
    groups: Mutex<Option<Vec<Group>>>,
}

pub enum Exit {
    Success,
    /// A signal leaves no status.
    Failure {
        status: Option<i32>,
        stderr: String,
    },
    /// Its output was not read to the end.
    Stopped,
    /// There is no status to be had where the caller of sparkrig ignores SIGCHLD.
    Unknown {
        stderr: String,
    },
}

struct Group {
    /// It leads the group and outlives the program, so the group's id stays ours to signal.
    watcher: Handle,
    program: Option<Arc<Handle>>,
    pipe_to_watcher: PipeWriter,
}

/// All that a program prints, if it succeeds in time.
pub fn output(program: Expression, timeout: Duration) -> Option<String> {
    let runner = Arc::new(Runner::default());
    let (sender, receiver) = mpsc::channel();
    let its_runner = runner.clone();
    thread::Builder::new()
        .spawn(move || sender.send(its_runner.run(&program, |stdout| io::read_to_string(stdout))))
        .ok()?;
    let ran = receiver.recv_timeout(timeout);
    runner.end();
    match ran.ok()?.ok()? {
        (text, Exit::Success | Exit::Unknown { .. }) => text.ok(),
        _ => None,
    }
}

impl Default for Runner {
    fn default() -> Self {
        Self { groups: Mutex::new(Some(Vec::new())) }
    }
}

impl Runner {
    /// Runs a program away from the launch's input and terminal, and gives `read` its output as it arrives.
    pub fn run<T>(&self, program: &Expression, read: impl FnOnce(&mut dyn Read) -> T) -> io::Result<(T, Exit)> {
        // duct's own capture of standard error has no limit.
        let (stderr, its_stderr) = io::pipe()?;
        let (mut stdout, its_stdout) = io::pipe()?;
        let program = self.start(program.stdin_null().stdout_file(its_stdout).stderr_file(its_stderr))?;
        let stderr = thread::Builder::new().spawn(|| start_of(stderr))?;
        let value = read(&mut stdout);
        let is_at_end = matches!(stdout.read(&mut [0]), Ok(0));
        let status = is_at_end.then(|| program.wait().map(|output| output.status));
        if let Some(groups) = self.groups().as_mut() {
            groups.retain(|group| group.program.as_ref().is_none_or(|other| !Arc::ptr_eq(other, &program)));
        }
        let exit = match status {
            None => Exit::Stopped,
            Some(Ok(status)) if status.success() => Exit::Success,
            Some(Ok(status)) => Exit::Failure { status: status.code(), stderr: stderr.join().unwrap_or_default() },
            Some(Err(_)) => Exit::Unknown { stderr: stderr.join().unwrap_or_default() },
        };
        Ok((value, exit))
    }

    /// Kills each program with all that it started, such as kubectl's credential plugins. None starts after this.
    pub fn end(&self) {
        *self.groups() = None;
    }

    fn groups(&self) -> MutexGuard<'_, Option<Vec<Group>>> {
        self.groups.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn start(&self, program: Expression) -> io::Result<Arc<Handle>> {
        let mut groups = self.groups();
        let groups = groups.as_mut().ok_or(io::ErrorKind::TimedOut)?;
        let mut group = Group::new()?;
        let program = Arc::new(start_in_group(program, id(&group.watcher))?);
        let _ = group.pipe_to_watcher.write_all(format!("{}\n", id(&program)).as_bytes());
        group.program = Some(program.clone());
        groups.push(group);
        Ok(program)
    }
}

impl Group {
    fn new() -> io::Result<Self> {
        let (its_end, our_end) = io::pipe()?;
        let watcher = duct::cmd!("/bin/sh", "-c", WATCHER).full_env([("LC_ALL", "C")]);
        let watcher = start_in_group(watcher.stdin_file(its_end).stdout_null().stderr_null(), 0)
            .map_err(|cause| io::Error::other(format!("/bin/sh: {cause}")))?;
        Ok(Self { watcher, program: None, pipe_to_watcher: our_end })
    }
}

impl Drop for Group {
    /// Also reaps, since the application would inherit the zombies.
    fn drop(&mut self) {
        for child in [&self.watcher].into_iter().chain(self.program.as_deref()) {
            if let Some(leader) = Pid::from_raw(id(child)) {
                let _ = rustix::process::kill_process_group(leader, Signal::KILL);
            }
            let _ = child.wait();
        }
    }
}

/// Group 0 is a new one. The expression is dropped, and with it our copies of the program's ends of its pipes.
fn start_in_group(program: Expression, group: i32) -> io::Result<Handle> {
    let join_group = move |command: &mut Command| {
        command.process_group(group);
        Ok(())
    };
    program.before_spawn(join_group).unchecked().start()
}

fn id(program: &Handle) -> i32 {
    program.pids()[0] as i32
}

/// The rest is read too, so that the program never waits to write it.
fn start_of(mut stream: PipeReader) -> String {
    let mut start = Vec::new();
    let _ = stream.by_ref().take(MAX_STDERR_BYTES).read_to_end(&mut start);
    let _ = io::copy(&mut stream, &mut io::sink());
    String::from_utf8_lossy(&start).into_owned()
}
