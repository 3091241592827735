//! The one way from a request to a plan. It reads the world through the edges, and leaves every decision to the core.

mod job;
mod probe;

use std::path::PathBuf;

pub use probe::{contact_for, detect, lookup};

use crate::core::common::env::Env;
use crate::core::common::error::{Error, Result};
use crate::core::plan::{self, JobTable, Plan};
use crate::core::profile::trust::Trust;
use crate::core::profile::{Context, Library, Profiles, Release, Selection};
use crate::core::request::{Action, Choices, Destination, Inputs, Request};
use crate::core::shape::Declared;
use crate::core::spark::install::Install;
use crate::core::spark::line::{Kind, Line, looks_like_application};
use crate::core::spark::path::local_path;
use crate::edge::host::{built_ins, files, profiles};

pub fn plan(request: Request) -> Result<Plan> {
    plan_from(read(request)?)
}

pub fn plan_from(inputs: Inputs) -> Result<Plan> {
    plan::make(inputs, &probe::ThisMachine)
}

/// The request's line as a job. `typed` are its options without those from variables.
pub fn as_job(mut request: Request, typed: &Choices) -> Result<JobTable> {
    // A job holds nothing from sizing, so no cluster need be asked.
    request.choices.sizing.enabled = Some(false);
    let folder = std::env::current_dir();
    let folder = folder.map_err(|cause| Error::new(format!("cannot find the working folder: {cause}")))?;
    plan::as_job(&read(request)?, typed, &folder, &probe::ThisMachine)
}

/// Reads the site file, the user's properties files and the profile files.
pub fn read(request: Request) -> Result<Inputs> {
    let skips_faulty = request.line.is_kill_or_status();
    read_files(request, skips_faulty)
}

/// As `read`, for a subcommand that a fault in an untrusted file must not stop.
pub fn read_skipping_faulty(request: Request) -> Result<Inputs> {
    read_files(request, true)
}

fn read_files(Request { line, mut choices, env, install }: Request, skips_faulty: bool) -> Result<Inputs> {
    let (conf_dir, mut read_before) = (install.conf_dir.clone(), profiles::Files::default());
    let mut find = |application: Option<PathBuf>, line: &Line, choices: &Choices, env: &Env| {
        let trial = |library: &Library| try_choices(line, choices, library);
        let search = profiles::Search {
            named: choices.profiles_file.as_deref(),
            conf_dir: conf_dir.as_deref(),
            application: application.as_deref(),
            typed_profiles: if choices.are_profiles_typed { &choices.profiles } else { &[] },
            of_launch: (choices.action == Action::Launch).then_some(&choices.profiles),
            job: choices.job.as_deref(),
            needed: Trust::needed(choices.action == Action::Launch && !line.is_kill_or_status()),
            trial: if skips_faulty { Some(&trial) } else { None },
        };
        profiles::search(search, &mut read_before, env)
    };
    let has_shape = choices.cluster.as_ref().is_some_and(|cluster| cluster.parse::<Declared>().is_ok());
    let profiles = if is_calculation(&choices) && has_shape {
        Profiles::default()
    } else {
        let script = if line.kind == Kind::PythonShell { env.path(profiles::SCRIPT).map(PathBuf::from) } else { None };
        find(local_application(&line).or(script), &line, &choices, &env)?
    };
    if profiles.note.is_some() {
        choices = typed_or_defined(&line, &choices, &profiles.library);
    }
    // Only what belongs to the job goes with it to another place.
    let (install, env) = match choices.destination {
        Destination::Here => (install, env),
        Destination::Platform(_) => (Install::default(), env),
        Destination::Manager(_) => (Install::default(), profiles.named_part_of(&env)),
        Destination::Unknown => {
            (Install { release: install.release, jars: install.jars, ..Install::default() }, Env::default())
        }
    };
    let (install, host) = (with_stated_version(install, &choices)?, Some(built_ins::HOST));
    let mut inputs = Inputs { line, choices, env, install, profiles, host, ..Inputs::default() };
    if inputs.choices.job.is_some() {
        // As for any line, the file above the application counts too.
        if let Some(application) = job::local_application(&inputs) {
            inputs.profiles = find(Some(application), &inputs.line, &inputs.choices, &inputs.env)?;
        }
        inputs.line = job::line(&inputs)?;
    }
    inputs.files = files::properties(&inputs.line, inputs.install.conf_dir.as_deref())?;
    Ok(inputs)
}

/// `--spark-version` says what an unknown launcher is, or plans for a Spark that is not installed.
fn with_stated_version(install: Install, choices: &Choices) -> Result<Install> {
    let Some(stated) = &choices.spark_version else { return Ok(install) };
    let release = Release::parse(stated).map(|release| release.to_string());
    match install.release.as_deref().and_then(Release::parse) {
        None => Ok(Install { release, ..install }),
        Some(installed) if installed.to_string() == *stated || installed.minor() == *stated => Ok(install),
        Some(installed) if choices.action == Action::Launch => {
            Err(Error::new(format!("--spark-version is {stated}, but this launch would start Spark {installed}"))
                .fix("add --dry-run to plan for it, or set SPARKRIG_SPARK_SUBMIT to that Spark's spark-submit"))
        }
        Some(_) => Ok(Install { release, conf_dir: install.conf_dir, ..Install::default() }),
    }
}

fn is_calculation(choices: &Choices) -> bool {
    matches!(choices.destination, Destination::Manager(_))
}

/// Whether a library has what the choices name.
fn try_choices(line: &Line, choices: &Choices, library: &Library) -> Result<()> {
    let (choices, context) = (typed_or_defined(line, choices, library), Context::default());
    if is_calculation(&choices) {
        Selection::of(library, &[], choices.cluster.as_deref(), &context).map(drop)
    } else {
        Selection::new(library, choices.asked(), &context).map(drop)
    }
}

/// Without the profiles and the cluster that only a variable asks for, and that a skipped file may have defined.
fn typed_or_defined(line: &Line, choices: &Choices, library: &Library) -> Choices {
    let mut choices = choices.clone();
    if !choices.are_profiles_typed {
        choices.profiles.retain(|name| library.profiles.contains_key(name));
    }
    let is_cluster_typed = is_calculation(&choices)
        || line.own.iter().any(|option| option.as_encoded_bytes().starts_with(b"--cluster"))
        || line.conf("spark.sparkrig.cluster").is_some();
    if !is_cluster_typed {
        choices.cluster.take_if(|name| !library.clusters.contains_key(name) && library.cluster(name).is_err());
    }
    choices
}

/// The application's file. Words such as `pyspark-shell` and an example's name stand in its place, and are none.
fn local_application(line: &Line) -> Option<PathBuf> {
    let word = line.application()?.to_string_lossy();
    let is_file = looks_like_application(&word) || word.contains('/');
    if is_file && line.first_option == 0 { local_path(&word) } else { None }
}
