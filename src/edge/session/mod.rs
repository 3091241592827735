//! Leads every Spark that another program starts through sparkrig.
//!
//! Python and Spark's own scripts start `$SPARK_HOME/bin/spark-submit`. So the program gets a `stand_in` for that home,
//! whose launcher is sparkrig. A launch that arrives through it first gets the real home back.

mod python;
mod stand_in;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

pub use stand_in::{Lifetime, StandIn};

use crate::core::common::env::Env;
use crate::core::common::error::{Error, Result};
use crate::core::spark::line::Program;
use crate::edge::host::{install, launcher};

/// The options of `exec` or `env`, quoted as for a shell. They are not in the stand-in, since they may hold a secret.
pub const OPTIONS: &str = "SPARKRIG_OPTIONS";
/// The stand-in's scripts set this.
const THROUGH_HOME: &str = "SPARKRIG_THROUGH_HOME";

/// Python waits for ever on a launcher that has ended with status 0.
pub fn is_python_waiting(env: &Env) -> bool {
    env.raw(launcher::OF_SESSION).is_some() && python::is_asking(env)
}

/// Whether this call came through the stand-in's own `bin`.
pub fn is_through_home(env: &Env) -> bool {
    env.raw(THROUGH_HOME).is_some()
}

/// The stand-in that this call was made under. Any other call pays only for a look at two variables.
pub fn current(env: &Env) -> Option<StandIn> {
    if env.raw(OPTIONS).is_none() && !is_through_home(env) {
        return None;
    }
    StandIn::open(env.path("SPARK_HOME")?)
}

/// The Spark that a new stand-in is for, and whether every session must use that one.
pub fn spark_for(command: Option<&OsStr>, env: &Env) -> Result<(Option<PathBuf>, bool)> {
    let is_home = |home: &PathBuf| home.join("bin/spark-submit").is_file();
    if let Some(named) = env.path("SPARK_HOME") {
        let error = Error::new(format!("SPARK_HOME is {}, which has no bin/spark-submit", named.display()));
        let home = std::path::absolute(named).ok().filter(is_home);
        return home.map(|home| (Some(home), true)).ok_or_else(|| error.fix("set it to Spark's folder, or unset it"));
    }
    let program = command.and_then(|command| which::which_in(command, env.raw("PATH"), ".").ok());
    // One of Spark's scripts would choose the home that it is in.
    let is_sparks = |program: &&Path| launcher::script(program).is_some_and(|text| text.contains("${SPARK_HOME}"));
    if let Some(home) = program.as_deref().filter(is_sparks).and_then(install::home_of).filter(is_home) {
        return Ok((Some(home), true));
    }
    // Python looks for jars and scripts in the home too.
    let of_python = python::home_of_program(program.as_deref(), env);
    Ok((of_python.or_else(|| home_on_path(env).filter(is_home)), false))
}

fn home_on_path(env: &Env) -> Option<PathBuf> {
    install::locate(Some(launcher::find(Program::Submit, env, &[]).ok()?), env).home
}

/// The environment as it would be without the stand-in.
pub fn real_environment(stand_in: &StandIn, env: &Env) -> Result<Env> {
    let mut real = env.clone();
    ["SPARK_HOME", OPTIONS, THROUGH_HOME, python::PACKAGE].iter().for_each(|name| real.unset(name));
    if let Some(path) = env.raw("PATH") {
        let others = std::env::split_paths(path).filter(|folder| *folder != stand_in.shims());
        real.set("PATH", std::env::join_paths(others).unwrap_or_else(|_| path.to_owned()));
    }
    let (home, is_stated) = match stand_in.real_home() {
        Some(home) if stand_in.is_fixed() => (Some(home), true),
        _ if is_through_home(env) && python::is_asking(env) => (Some(python::spark_home(env)?), true),
        mirrored => match home_on_path(&real) {
            Some(home) => (Some(home), false),
            None => (mirrored, is_through_home(env)),
        },
    };
    let Some(home) = home else { return Ok(real) };
    // Spark's scripts build other variables from the home, such as SPARK_CONF_DIR and PYTHONPATH.
    let mut real: Env = real.iter().map(|(name, value)| (name, replaced(value, stand_in.path(), &home))).collect();
    if is_stated {
        real.set("SPARK_HOME", &home);
    }
    if is_stated && is_through_home(env) {
        real.set(launcher::OF_SESSION, home.join("bin/spark-submit"));
    }
    Ok(real)
}

fn replaced(value: &OsStr, old: &Path, new: &Path) -> OsString {
    let (value, old) = (value.as_bytes(), old.as_os_str().as_bytes());
    let (mut bytes, mut copied) = (Vec::new(), 0);
    for at in memchr::memmem::find_iter(value, old) {
        bytes.extend([&value[copied..at], new.as_os_str().as_bytes()].concat());
        copied = at + old.len();
    }
    OsString::from_vec([&bytes, &value[copied..]].concat())
}
