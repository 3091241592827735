//! Finds the real launcher, and never sparkrig itself.

use std::fs::{self, File};
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::core::common::env::Env;
use crate::core::common::error::{Error, Result};
use crate::core::common::prose::listed;
use crate::core::spark::line::Program;
use crate::core::spark::wrapper::Wrapper;

pub const VARIABLE: &str = "SPARKRIG_SPARK_SUBMIT";
/// The launcher that a session would have started without the stand-in for its home.
pub const OF_SESSION: &str = "SPARKRIG_SESSION_LAUNCHER";
const LONGEST_SCRIPT: u64 = 64 << 10;
const SIZES_OF_SPARKRIG: Range<u64> = 1 << 20..256 << 20;

/// The first of `SPARKRIG_SPARK_SUBMIT`, `PATH` and `$SPARK_HOME/bin` to hold one. This launch has been through those `tried`.
pub fn find(program: Program, env: &Env, tried: &[PathBuf]) -> Result<PathBuf> {
    let usable = |name: &Path| {
        let found = which::which_in_all(name, env.raw("PATH"), ".").into_iter().flatten();
        found
            .filter_map(|path| std::path::absolute(path).ok())
            .find(|path| !tried.contains(path) && !is_sparkrig(path, env))
    };
    let named = env
        .path(VARIABLE)
        .or(env.path(OF_SESSION))
        .filter(|named| !tried.iter().any(|path| path.ends_with(named.strip_prefix(".").unwrap_or(named))));
    if let Some(named) = named
        && !program.is_shell()
    {
        let source = if env.path(VARIABLE).is_some() { VARIABLE } else { "the launcher in SPARK_HOME" };
        let error =
            Error::new(format!("{source} is {}, which is not Spark's launcher or cannot be executed", named.display()));
        return usable(named)
            .ok_or_else(|| error.fix("set it to the path of Spark's own spark-submit").exit_status(127));
    }
    // Only some vendors have a spark3-submit of their own.
    let names = [Some(program), (program == Program::Submit3).then_some(Program::Submit)]
        .into_iter()
        .flatten()
        .map(Program::name);
    let places = |name: &str| {
        [
            named.map(|named| named.with_file_name(name)),
            Some(name.into()),
            env.path("SPARK_HOME").map(|home| home.join("bin").join(name)),
        ]
    };
    names
        .flat_map(places)
        .flatten()
        .find_map(|place: PathBuf| usable(&place))
        .ok_or_else(|| not_found(program, env, tried))
}

fn not_found(program: Program, env: &Env, tried: &[PathBuf]) -> Error {
    let shown = |name| env.path(name).map_or("not set".to_owned(), |value| value.display().to_string());
    let places = [VARIABLE, "PATH", "SPARK_HOME"].map(|name| format!("{name} ({})", shown(name)));
    let loop_note = if tried.is_empty() {
        String::new()
    } else {
        format!("; {} only led back to sparkrig", listed(tried.iter().map(|path| path.display())))
    };
    let message = format!("found no real {} through {}{loop_note}", program.name(), listed(places));
    Error::new(message).fix("install Spark, as with `pip install pyspark`, or set SPARK_HOME").exit_status(127)
}

/// A link to or a copy of any version of sparkrig, or a script that only hands the line to one.
fn is_sparkrig(path: &Path, env: &Env) -> bool {
    match script(path) {
        Some(text) if text.contains("sparkrig") => {
            Wrapper::read(&text, env, &sourced_file).target.is_some_and(|target| is_this_program(&target))
        }
        Some(_) => false,
        None => is_this_program(path),
    }
}

fn is_this_program(path: &Path) -> bool {
    let is_copy = || {
        path.metadata().is_ok_and(|file| SIZES_OF_SPARKRIG.contains(&file.len()))
            && fs::read(path).is_ok_and(|bytes| memchr::memmem::find(&bytes, VARIABLE.as_bytes()).is_some())
    };
    path.ends_with("sparkrig") || fs::read_link(path).is_ok_and(|target| target.ends_with("sparkrig")) || is_copy()
}

/// A program's text, if it is a script.
pub fn script(path: &Path) -> Option<String> {
    let mut file = File::open(path).ok()?;
    let mut bytes = vec![0; 2];
    file.read_exact(&mut bytes).ok()?;
    if bytes != b"#!" {
        return None;
    }
    bytes.reserve(4096);
    file.take(LONGEST_SCRIPT).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// The text of a file that a script sources.
pub fn sourced_file(path: &Path) -> io::Result<String> {
    let metadata = path.metadata()?;
    if !metadata.is_file() || metadata.len() > LONGEST_SCRIPT {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    Ok(String::from_utf8_lossy(&fs::read(path)?).into_owned())
}
