//! Runs a command as its parent, records the run, and says why it failed.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::exit::Exit;
use super::manager::ManagerQuery;
use super::parent::{self, Watched};
use crate::base::env::Env;
use crate::base::secret::Redactor;
use crate::failure::{self, Context, Ending, Explanation, Log};
use crate::runs::record::{KnownSecrets, Place, Recording, Verdict};
use crate::runtime::disk::Disk;
use crate::spark::conf::Conf;
use crate::sys::terminal;

/// The user or the reader ended the job on purpose, and needs no word on it.
const STOPPED: [u8; 2] = [128 + 2, 128 + 13];

/// What is known of a job before it starts.
#[derive(Default)]
pub struct Job {
    /// `None` under `exec`, where each session makes its own plan.
    pub conf: Option<Conf>,
    pub application: Option<String>,
    pub main_class: Option<String>,
    pub shipped: Vec<String>,
    pub spark_home: Option<PathBuf>,
    pub spark_release: Option<String>,
    pub manager: Option<ManagerQuery>,
    /// It knows the value of each secret of the launch.
    pub redactor: Redactor,
}

/// Returns only if the command could not be started.
pub fn run(command: Command, job: Job, mut recording: Option<Recording>) -> io::Error {
    let secrets = KnownSecrets::new(job.redactor.declared_values());
    let explain_wait = wait_explainer(&command, job.manager.clone(), recording.as_ref().map(|it| it.place.clone()));
    let start = || parent::run(command, explain_wait);
    let watched = match &recording {
        Some(recording) => recording.during(&secrets, start),
        None => start(),
    };
    let watched = match watched {
        Ok(watched) => watched,
        Err(cause) => {
            if let Some(recording) = recording {
                recording.place.discard();
            }
            return cause;
        }
    };
    let Watched { exit, ref stdout, ref stderr, .. } = watched;
    let cluster = job.manager.as_ref().filter(|manager| manager.is_cluster_mode());
    let output = || String::from_utf8_lossy(&[stdout, &b"\n"[..], stderr].concat()).into_owned();
    let managers_verdict = cluster.and_then(|cluster| cluster.verdict(&output(), exit));
    let verdict = match exit.status() {
        // A signal ends only the launcher, and the driver goes on.
        0 | 129.. if cluster.is_some() => managers_verdict,
        0 => Some(Verdict::Succeeded),
        _ => Some(Verdict::Failed),
    };
    if let Some(recording) = &mut recording {
        recording.end(exit.status().into(), verdict);
    }
    let store = |name, output: &[u8]| {
        if let Some(recording) = &recording {
            recording.place.write(name, &without_secrets(output.to_vec(), &secrets, &job.redactor));
        }
    };
    store("stdout", stdout);
    store("stderr", stderr);
    if verdict != Some(Verdict::Failed) {
        exit.pass_on();
    }

    let mut log = Log::of([stderr, stdout]);
    log.read_sequel(watched.later_stderr());
    let mut ending = match exit {
        Exit::Code(status) => Ending::Status(status.into()),
        Exit::Signal(signal) => Ending::Signal(signal),
    };
    let mut note = None;
    if let Some(cluster) = cluster.filter(|_| managers_verdict == Some(Verdict::Failed)) {
        ending = Ending::Failed;
        match cluster.driver_log(&output()) {
            Ok(drivers) => {
                store("driver", &drivers);
                _ = log.read(&drivers[..]);
            }
            Err(error) => note = Some(error.message),
        }
    }
    let conf = job.conf.clone().or_else(|| Some(recording.as_ref()?.place.plan()?.submitted()));
    let mut explanation =
        explain(&log, ending, conf.as_ref(), &job).map(|it| Explanation { doubt: note.or(it.doubt), ..it });
    // The redactor finds neither a short secret nor one line of a long one.
    explanation.iter_mut().flat_map(Explanation::quotes).for_each(|text| *text = secrets.masked(text));
    // A launch inside the command may have been watched too.
    let is_explained = job.conf.is_none() && failure::output::ends_with_explanation(stderr);
    if let Some(explanation) = explanation.as_ref().filter(|_| !is_explained && !STOPPED.contains(&exit.status())) {
        let line_end = if stderr.last().is_none_or(|&byte| byte == b'\n') { "" } else { "\n" };
        terminal::log(&format!("{line_end}{}", failure::output::after_launch(explanation, terminal::stderr_width())));
    }
    if let Some(recording) = &mut recording {
        recording.record.failure = explanation;
        recording.save();
    }
    exit.pass_on()
}

/// Under `exec`, the session that waits has put its plan in the record.
fn wait_explainer(
    command: &Command,
    manager: Option<ManagerQuery>,
    place: Option<Place>,
) -> impl Fn(&str) -> Option<String> + use<> {
    let added = command.get_envs().filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned())));
    let env: Env = std::env::vars_os().chain(added).collect();
    move |output| match &manager {
        Some(manager) => manager.explain_wait(output),
        None => ManagerQuery::of_session(&place.as_ref()?.plan()?.submitted(), &env).explain_wait(output),
    }
}

fn explain(log: &Log, ending: Ending, conf: Option<&Conf>, job: &Job) -> Option<Explanation> {
    let folder = std::env::current_dir().ok();
    let context = Context {
        conf,
        application: job.application.as_deref(),
        main_class: job.main_class.as_deref(),
        shipped: &job.shipped,
        working_folder: folder.as_deref(),
        ending: Some(ending),
        spark_home: job.spark_home.as_deref().map(Path::new),
        spark_release: job.spark_release.as_deref(),
        machine: Some(&Disk::default()),
        redactor: job.redactor.clone(),
    };
    failure::explain(log, &context)
}

/// The launch's own secrets go, and then those that show by their name or their form.
fn without_secrets(mut output: Vec<u8>, secrets: &KnownSecrets, redactor: &Redactor) -> Vec<u8> {
    secrets.mask(&mut output);
    let hide = |line: &str| redactor.text(line).into_owned() + "\n";
    String::from_utf8_lossy(&output).lines().map(hide).collect::<String>().into_bytes()
}
