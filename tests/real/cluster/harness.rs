//! A running cluster, and a job that holds its executors while a test looks at them.

use std::fmt::Debug;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{REPOSITORY, Ran, SPARKRIG, Sandbox, provide};

pub const QUICK_JVMS: &str = "\
spark.ui.enabled false
spark.executor.extraJavaOptions -XX:TieredStopAtLevel=1 -XX:+UseSerialGC
spark.scheduler.maxRegisteredResourcesWaitingTime 1s
";

pub fn fixture(name: &str) -> String {
    format!("{REPOSITORY}/tests/fixtures/cluster/{name}")
}

pub fn record(name: &str, reply: &str) {
    if std::env::var_os("SPARKRIG_RECORD").is_some() {
        let path = PathBuf::from(fixture(name));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, format!("{}\n", reply.trim_end())).unwrap();
    }
}

/// Stops when dropped.
pub struct Cluster {
    script: String,
    folder: TempDir,
    /// What the script printed.
    pub lines: Vec<String>,
}

impl Cluster {
    /// With the release of Spark that its executors run.
    pub fn up(manager: &str, spark: &str, variables: &[(&str, &str)], arguments: &str) -> Self {
        // The script would install them too, but not one at a time with the other tests.
        let tools: &[&str] = match manager {
            "yarn" => &["hadoop", "kerberos"],
            "kubernetes" => &["kubernetes"],
            _ => &[],
        };
        for tool in tools {
            provide(tool, &[]);
        }
        let script = format!("{REPOSITORY}/scripts/clusters/{manager}");
        let mut cluster = Self { script, folder: tempfile::tempdir().unwrap(), lines: Vec::new() };
        let mut up = Command::new(&cluster.script);
        up.arg("up").arg(cluster.folder.path()).args(arguments.split_whitespace()).envs(variables.iter().copied());
        up.env("SPARK_HOME", provide("spark", &[spark])).env("JAVA_HOME", provide("java", &[spark]));
        let output = up.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        cluster.lines = String::from_utf8(output.stdout).unwrap().lines().map(String::from).collect();
        cluster
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let _ = Command::new(&self.script).arg("down").arg(self.folder.path()).status();
    }
}

/// `hold.py`, running. It is released when dropped.
pub struct Job {
    driver: Child,
    folder: TempDir,
}

impl Job {
    /// Launches through sparkrig, and returns once so many executors have run a job.
    pub fn hold(user: &Sandbox, options: &str, executors: u64) -> Self {
        Self::hold_with(user, SPARKRIG, options, executors)
    }

    pub fn hold_with(user: &Sandbox, launcher: &str, options: &str, executors: u64) -> Self {
        Self::start(user, launcher, options, &fixture("hold.py"), executors)
    }

    /// The same for another application that takes the arguments of `hold.py`.
    pub fn start(user: &Sandbox, launcher: &str, options: &str, application: &str, executors: u64) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let place = folder.path().to_owned();
        let launch = || {
            let log = File::create(place.join("log")).unwrap();
            let mut launch = user.command(launcher);
            launch.args(shell_words::split(options).unwrap()).arg(application).arg(executors.to_string());
            launch.arg(&place).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap()
        };
        let mut job = Self { driver: launch(), folder };
        while !job.folder.path().join("holding").exists() {
            if is_late(&job.log()) {
                job.driver.kill().unwrap();
                job.driver.wait().unwrap();
                job.driver = launch();
            }
            assert!(job.driver.try_wait().unwrap().is_none(), "{options}: the job ended early:\n{}", job.log());
            sleep(Duration::from_millis(100));
        }
        job
    }

    pub fn log(&self) -> String {
        self.read("log")
    }

    /// A file that the job wrote in its folder.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        let _ = File::create(self.folder.path().join("release"));
        let status = self.driver.wait().unwrap();
        assert!(status.success() || std::thread::panicking(), "{}", self.log());
    }
}

/// The dry run for `hold.py`.
pub struct Plan(pub Value);

impl Plan {
    pub fn of(user: &Sandbox, options: &str) -> Self {
        Self(patiently(|| user.run(&format!("--dry-run --format json {options} {}", fixture("hold.py")))).json())
    }

    /// Executors, cores and heap in MiB.
    pub fn executors(&self) -> [u64; 3] {
        ["executors", "cores", "heap_mib"].map(|field| self.0["sizing"][field].as_u64().expect("a sized launch"))
    }

    /// What `does-not-fit` says, with its fix; empty if nothing.
    pub fn misfit(&self) -> String {
        let findings =
            self.0["findings"].as_array().unwrap().iter().filter(|finding| finding["check"] == "does-not-fit");
        let text = |finding: &Value, field: &str| finding[field].as_str().unwrap().to_owned();
        findings.map(|finding| format!("{}\n{}\n", text(finding, "message"), text(finding, "fix"))).collect()
    }
}

/// A manager that has just started on a busy machine may answer later than sparkrig waits. We then ask again.
fn is_late(said: &str) -> bool {
    ["no answer within 2 seconds", "did not arrive in time"].iter().any(|late| said.contains(late))
}

pub fn patiently(ask: impl Fn() -> Ran) -> Ran {
    (0..20).map(|_| ask()).find(|ran| !is_late(&ran.output())).expect("an answer in time")
}

/// Returns as soon as the state is seen. The deadline only ends a test that has failed.
#[track_caller]
pub fn reaches<T: PartialEq + Debug>(expected: T, look: impl Fn() -> T) {
    let deadline = Instant::now() + Duration::from_secs(300);
    loop {
        let seen = look();
        if seen == expected || Instant::now() > deadline {
            return assert_eq!(seen, expected);
        }
        sleep(Duration::from_millis(300));
    }
}

/// The same for what a manager grants, which must then stay so.
#[track_caller]
pub fn settles_at<T: PartialEq + Debug + Clone>(expected: T, look: impl Fn() -> T) {
    reaches(expected.clone(), &look);
    // Long enough for a manager to grant one more, if it would.
    sleep(Duration::from_secs(1));
    assert_eq!(look(), expected);
}
