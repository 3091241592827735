//! A user's machine in a temporary folder, shared by the quick tests and the real ones.
#![allow(dead_code, reason = "each test binary uses its own part")]

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, LazyLock, Mutex, Once};

use serde_json::Value;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT};
use snapbox::{IntoData, assert_data_eq};
use tempfile::TempDir;

pub const SPARKRIG: &str = env!("CARGO_BIN_EXE_sparkrig");
pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

/// The real Sparks that judge us.
pub const SPARK_3: &str = "3.5.10";
pub const SPARK_4: &str = "4.3.0";
/// The newest that Comet has a release for.
pub const SPARK_WITH_COMET: &str = "4.1.4";

/// A working folder that is also `HOME`, with `conf/` as `SPARK_CONF_DIR`. Nothing is inherited unless asked for.
pub struct Sandbox {
    _folder: TempDir,
    root: PathBuf,
    env: BTreeMap<String, OsString>,
}

impl Sandbox {
    /// A machine with no Spark.
    pub fn empty() -> Self {
        // Tests that were started in the background ignore these, and so would what they start. A handler is not inherited.
        static SIGNALS: Once = Once::new();
        SIGNALS.call_once(|| {
            for signal in [SIGHUP, SIGINT, SIGQUIT] {
                signal_hook::flag::register_conditional_default(signal, Arc::new(true.into())).unwrap();
            }
        });
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::create_dir(root.join("conf")).unwrap();
        Self { _folder: folder, root: root.clone(), env: BTreeMap::new() }
            .env("HOME", &root)
            .env("PATH", "/usr/bin:/bin")
            .env("LANG", "C.UTF-8")
            .env("SPARK_CONF_DIR", root.join("conf"))
    }

    /// A machine with an empty `app.py`, a Hadoop conf folder, and a Spark whose launcher prints each argument on a
    /// line. That shows what sparkrig hands over, and is no evidence of what Spark does with it.
    pub fn with_fake_spark(release: &str) -> Self {
        let sandbox =
            Self::empty().file("app.py", "").file("spark/RELEASE", format!("Spark {release} built for Hadoop 3\n"));
        let sandbox = ["spark-submit", "spark-shell", "pyspark", "spark-sql"].iter().fold(sandbox, |sandbox, name| {
            sandbox.script(&format!("spark/bin/{name}"), "#!/bin/sh\nprintf '%s\\n' \"$@\"\n")
        });
        let path = format!("{}:/usr/bin:/bin", sandbox.path("spark/bin").display());
        let hadoop = sandbox.path("hadoop");
        // Slurm's grant makes the machine the same size wherever the tests run.
        sandbox.env("PATH", path).env("HADOOP_CONF_DIR", hadoop).env("SLURM_MEM_PER_NODE", "3072")
    }

    pub fn site(self, text: &str) -> Self {
        self.file("conf/spark-defaults.conf", text)
    }

    pub fn profiles(self, text: &str) -> Self {
        self.file("sparkrig.toml", text)
    }

    /// A machine with a real Spark as `SPARK_HOME`, bound to loopback, and the Java and Python that run the tests.
    pub fn with_spark(version: &str) -> Self {
        let home = provide("spark", &[version]);
        let tools = PathBuf::from(std::env::var_os("PATH").unwrap());
        Self::empty()
            .env("JAVA_HOME", provide("java", &[version]))
            .env("PATH", format!("{}/bin:{}", home.display(), tools.display()))
            .env("SPARK_HOME", home)
            .env("PYSPARK_PYTHON", python())
            .env("SPARK_LOCAL_IP", "127.0.0.1")
            // Short-lived JVMs start in half the time without the optimising compiler.
            .env("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.env.insert(name.to_owned(), value.as_ref().to_owned());
        self
    }

    pub fn unset(mut self, name: &str) -> Self {
        self.env.remove(name);
        self
    }

    pub fn variable(&self, name: &str) -> &str {
        self.env[name].to_str().unwrap()
    }

    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(name, content);
        self
    }

    pub fn script(self, name: &str, content: &str) -> Self {
        // A child writes it: a file that this process holds open while another test forks is "busy" to exec.
        let path = self.write(name, "");
        let script = "rm \"$1\" && printf %s \"$2\" >\"$1\"";
        assert!(Command::new("sh").args(["-c", script, "sh"]).arg(&path).arg(content).status().unwrap().success());
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Any program, in this folder and environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.root).stdin(Stdio::null());
        command
    }

    /// Runs sparkrig with a line that is split as a shell would split it.
    pub fn run(&self, line: &str) -> Ran {
        self.run_program(SPARKRIG, line)
    }

    pub fn run_program(&self, program: impl AsRef<OsStr>, line: &str) -> Ran {
        self.finish(self.command(program).args(shell_words::split(line).unwrap()))
    }

    /// Runs a command to its end. In what it printed, this folder reads `[ROOT]`.
    pub fn finish(&self, command: &mut Command) -> Ran {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace(self.root.to_str().unwrap(), "[ROOT]");
        Ran { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// The dry run's JSON for a line.
    pub fn plan(&self, line: &str) -> Value {
        self.run(&format!("--dry-run --format json {line}")).json()
    }
}

pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}", self.output());
        self
    }

    /// Asserts that standard output and then standard error are the snapshot.
    #[track_caller]
    pub fn prints(self, snapshot: impl IntoData) -> Self {
        assert_data_eq!(self.output(), snapshot);
        self
    }

    /// Asserts that standard output or standard error holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.output().contains(text), "{text:?} is not in:\n{}", self.output());
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.output().contains(text), "{text:?} is in:\n{}", self.output());
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in:\n{}", self.output()))
    }

    pub fn output(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }
}

/// Where `scripts/provide/TOOL` has installed a tool, which it does on first use.
pub fn provide(tool: &str, arguments: &[&str]) -> PathBuf {
    // The other scripts call each other, so they take turns; Python's environments need not hold them up.
    static INSTALLING: [Mutex<()>; 2] = [const { Mutex::new(()) }; 2];
    let _one_at_a_time = INSTALLING[usize::from(tool == "python")].lock();
    printed_path(Command::new(format!("{REPOSITORY}/scripts/provide/{tool}")).args(arguments))
}

/// The interpreter itself: a version manager's shim does not work under another `HOME`.
pub fn python() -> PathBuf {
    static PYTHON: LazyLock<PathBuf> =
        LazyLock::new(|| printed_path(Command::new("python3").args(["-c", "import sys; print(sys.executable)"])));
    PYTHON.clone()
}

fn printed_path(command: &mut Command) -> PathBuf {
    let output = command.stderr(Stdio::inherit()).output().unwrap();
    assert!(output.status.success(), "{command:?} failed");
    String::from_utf8(output.stdout).unwrap().trim_end().into()
}

/// A key's value and source in a dry run's JSON, as `400 conf`; `unset` if it has none.
pub fn won(plan: &Value, key: &str) -> String {
    let property = &plan["properties"][key];
    property["value"]
        .as_str()
        .map_or("unset".to_owned(), |value| format!("{value} {}", property["source"].as_str().unwrap()))
}

/// Each finding in a dry run's JSON, as `error bad-value`.
pub fn findings(plan: &Value) -> Vec<String> {
    let findings = plan["findings"].as_array().unwrap().iter();
    findings
        .map(|finding| format!("{} {}", finding["level"].as_str().unwrap(), finding["check"].as_str().unwrap()))
        .collect()
}
