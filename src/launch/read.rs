//! Reads the files that a request names or finds.

use std::io;
use std::path::{self, Path, PathBuf};

use super::job;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::check;
use crate::cluster::declared::Declared;
use crate::install::Install;
use crate::merge::{Action, Choices, Destination, Files, Inputs, Purpose, Request};
use crate::profile::{Context, Library, Profiles, Release, Selection, built_ins, search};
use crate::spark::line::{Given, Kind, Line, looks_like_application};
use crate::spark::path::local_path;
use crate::spark::properties::Properties;
use crate::sys::files;

/// Reads the site file, the user's properties files and the profile files.
pub fn read(Request { line, mut choices, env, install }: Request) -> Result<Inputs> {
    // An error in an untrusted file stops only what would run an application with it.
    let may_skip_files = choices.purpose != Purpose::Application || is_calculation(&choices);
    let checks = check::names();
    let conf_dir = install.conf_dir.clone();
    let mut read_before = search::Files::default();
    let mut find = |application: Option<PathBuf>, line: &Line, choices: &Choices, env: &Env| {
        let trial = |library: &Library| try_choices(line, choices, library);
        let search = search::Search {
            named: choices.profiles_file.as_deref(),
            conf_dir: conf_dir.as_deref(),
            application: application.as_deref(),
            typed_profiles: if choices.are_profiles_typed { &choices.profiles } else { &[] },
            of_launch: (choices.action == Action::Launch).then_some(&choices.profiles),
            job: choices.job.as_deref(),
            checks: &checks,
            needed: choices.needed_trust(),
            trial: if may_skip_files { Some(&trial) } else { None },
        };
        search::search(search, &mut read_before, env)
    };
    let has_shape = choices.cluster.as_ref().is_some_and(|cluster| cluster.parse::<Declared>().is_ok());
    let profiles = if is_calculation(&choices) && has_shape {
        Profiles::default()
    } else {
        let is_of_session = matches!(line.kind, Kind::PythonShell | Kind::Server);
        let script = if is_of_session { env.path(search::SCRIPT).map(PathBuf::from) } else { None };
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
    let install = with_stated_version(install, &choices)?;
    let mut inputs =
        Inputs { line, choices, env, install, profiles, host: Some(built_ins::HOST), files: Files::default() };
    if inputs.choices.job.is_some() {
        // As for any line, the file above the application counts too.
        if let Some(application) = job::local_application(&inputs.profiles, &inputs.choices, &inputs.context()) {
            inputs.profiles = find(Some(application), &inputs.line, &inputs.choices, &inputs.env)?;
        }
        inputs.line = job::line(&inputs.line, &inputs.profiles.library, &inputs.choices, &inputs.context())?;
    }
    inputs.files = properties(&inputs.line, inputs.install.conf_dir.as_deref())?;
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
    let choices = typed_or_defined(line, choices, library);
    let context = Context::default();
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

/// The properties files that Spark will read. A site file that it will not read is read only if it can be.
fn properties(line: &Line, conf_dir: Option<&Path>) -> Result<Files> {
    let parse = |path: &Path| {
        Properties::parse(
            path::absolute(path).unwrap_or(path.into()),
            &files::read(path).map_err(|cause| files::unreadable(path, &cause))?,
        )
    };
    let named = |given: &Given| match Path::new(&given.value) {
        // Reading a pipe would empty it, and Spark refuses one anyway.
        path if path.exists() && !path.is_file() => {
            Err(files::unreadable(path, &io::Error::other(format!("{} takes only a regular file", given.option.name))))
        }
        path => parse(path),
    };
    let site = conf_dir
        .map(|folder| folder.join("spark-defaults.conf"))
        .filter(|path| path.is_file())
        .map(|path| parse(&path));
    Ok(Files {
        site: if line.hides_site() { site.and_then(Result::ok) } else { site.transpose()? },
        own: line.last("--properties-file").map(named).transpose()?,
        extra: line.all("--extra-properties-file").map(named).collect::<Result<_>>()?,
    })
}
