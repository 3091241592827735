//! Runs the jobs of `sparkrig warm` on Spark itself, in a temporary folder and without the site's settings.

use std::collections::VecDeque;
use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::archive::{CLASSES, ClassArchive};
use super::manifest::Gain;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::secret::Redactor;
use crate::install::Install;
use crate::runtime::Runtime;
use crate::spark::java::quoted;
use crate::sys::process::{Exit, Runner};

const FILES: [(&str, &str); 4] = [
    ("train.py", include_str!("train.py")),
    ("sample.py", include_str!("sample.py")),
    ("conf/spark-defaults.conf", "spark.master local[2]\nspark.ui.port 0\nspark.local.dir .\n"),
    ("conf/log4j2.properties", LOG_SETTINGS),
];
const LOG_SETTINGS: &str = "rootLogger.level = error\nrootLogger.appenderRef.0.ref = log\n\
    appender.0.type = Console\nappender.0.name = log\nappender.0.target = SYSTEM_ERR\n";
/// What Java and Python may need in order to start. Other variables could lead Spark to a cluster.
const KEPT_VARIABLES: [&str; 10] =
    ["PATH", "HOME", "USER", "TMPDIR", "LANG", "LC_ALL", "LC_CTYPE", "LD_LIBRARY_PATH", "PYTHONHOME", "CONDA_PREFIX"];
/// Starts each line with which `train.py` reports its progress.
const STEP: &str = "step: ";
const LINES_KEPT: usize = 8;

pub struct Training<'a> {
    install: &'a Install,
    folder: TempDir,
    env: Env,
}

struct Ran {
    /// The last lines of its standard output.
    printed: VecDeque<String>,
    time: Duration,
}

impl<'a> Training<'a> {
    pub fn new(runtime: Runtime<'a>, java_home: &Path) -> Result<Self> {
        let name = runtime.worker_python().name;
        let python = runtime.python(name).and_then(|python| std::path::absolute(python.program).ok());
        let python = python.ok_or_else(|| {
            Error::new(format!("the training run needs Python, and {name} is not on this machine"))
                .fix("set PYSPARK_PYTHON to a Python that this Spark supports")
        })?;
        let folder = write_files().map_err(|cause| {
            Error::new(format!("cannot write to a temporary folder: {cause}"))
                .fix("set TMPDIR to a folder with free space")
        })?;
        let mut env: Env = KEPT_VARIABLES.into_iter().filter_map(|name| Some((name, runtime.env.raw(name)?))).collect();
        let home = runtime.install.home.as_ref().and_then(|home| home.canonicalize().ok());
        env.set("SPARK_HOME", home.unwrap_or_default());
        env.set("SPARK_CONF_DIR", runtime.machine.real_path(&folder.path().join("conf")));
        env.set("JAVA_HOME", java_home);
        env.set("PYSPARK_PYTHON", python);
        env.set("SPARK_LOCAL_IP", "127.0.0.1");
        Ok(Self { install: runtime.install, folder, env })
    }

    /// Java writes the classes that the job has loaded when it ends.
    pub fn train(&self, archive: &ClassArchive, progress: &dyn Fn(&str)) -> Result<()> {
        progress("Training: starting Spark");
        let file = archive.folder.join(CLASSES);
        // The last -cp wins, so the archive names no folder. The quick compiler alone only makes the run shorter.
        let options = [
            "-XX:TieredStopAtLevel=1 -Xlog:cds*=error -Dlog4j2.configurationFile=conf/log4j2.properties -cp".to_owned(),
            quoted(&archive.checked_class_path()),
            quoted(&format!("-XX:ArchiveClassesAtExit={}", file.display())),
        ];
        let words = ["--driver-java-options", &options.join(" "), "train.py"];
        let ran = self.submit("the training run", &words, progress)?;
        if file.is_file() { Ok(()) } else { Err(failure("Java wrote no archive", ran.printed)) }
    }

    /// Times a job without the archive and with it, as a launch would use it.
    pub fn compare(&self, archive: &ClassArchive, progress: &dyn Fn(&str)) -> Result<Gain> {
        progress("Timing a small query without the archive");
        let without = self.submit("a small query", &["sample.py"], progress)?;
        progress("Timing it with the archive");
        let conf = Vec::from_iter(self.env.path("SPARK_CONF_DIR").map(Path::to_owned));
        // With this option Java stops if it cannot use the archive.
        let options = archive.java_options(&[]) + " -Xshare:on";
        let class_path = archive.class_path(&conf, self.install);
        let words = ["--driver-class-path", &class_path, "--driver-java-options", &options, "sample.py"];
        let with = self.submit("a small query with the archive", &words, progress)?;
        if with.printed != without.printed {
            let error =
                Error::new("no archive is kept, since this Spark and Java find files in another order with one");
            return Err(error.fix("launches go on as before; another release of Spark or Java may take an archive"));
        }
        Ok(Gain { without: without.time, with: with.time })
    }

    fn submit(&self, job: &str, words: &[&str], progress: &dyn Fn(&str)) -> Result<Ran> {
        let launcher = self.env.path("SPARK_HOME").unwrap_or(Path::new("")).join("bin/spark-submit");
        let program = duct::cmd(&launcher, words).dir(self.folder.path()).full_env(self.env.iter());
        let start = Instant::now();
        let (printed, exit) = Runner::default()
            .run(&program, |stdout| last_lines(stdout, progress))
            .map_err(|cause| Error::new(format!("cannot execute {}: {cause}", launcher.display())))?;
        match exit {
            Exit::Failure { stderr, .. } => {
                let lines = stderr.lines().filter(|line| !line.starts_with(char::is_whitespace)).take(LINES_KEPT);
                Err(failure(&format!("{job} failed"), lines.map(str::to_owned).chain(printed)))
            }
            _ => Ok(Ran { printed, time: start.elapsed() }),
        }
    }
}

fn write_files() -> std::io::Result<TempDir> {
    let folder = TempDir::with_prefix("sparkrig-warm-")?;
    fs::create_dir(folder.path().join("conf"))?;
    FILES.iter().try_for_each(|(name, text)| fs::write(folder.path().join(name), text))?;
    Ok(folder)
}

fn last_lines(stdout: &mut dyn Read, progress: &dyn Fn(&str)) -> VecDeque<String> {
    let mut lines = VecDeque::new();
    for line in BufReader::new(stdout).split(b'\n').map_while(std::io::Result::ok) {
        let line = String::from_utf8_lossy(&line);
        match line.strip_prefix(STEP) {
            Some(step) => progress(step),
            None => lines.push_back(line.into_owned()),
        }
        if lines.len() > LINES_KEPT {
            lines.pop_front();
        }
    }
    lines
}

fn failure(what: &str, lines: impl IntoIterator<Item = String>) -> Error {
    let lines: Vec<_> = lines.into_iter().filter(|line| !line.trim().is_empty()).collect();
    let output = Redactor::default().text(&lines.join(" | ")).to_string();
    Error::new(format!("{what}; Spark printed: {output}"))
        .fix("check the disk's free space, and what `sparkrig doctor` says of Java and Python")
}
