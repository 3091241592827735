//! Chooses the real Spark behind a stand-in.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::python;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::install::{launcher, locate};
use crate::spark::line::Program;

pub struct Home {
    pub path: Option<PathBuf>,
    /// Whether it was chosen, and not just found.
    pub is_fixed: bool,
}

/// The Spark that a new stand-in is for.
pub fn for_command(command: Option<&OsStr>, env: &Env) -> Result<Home> {
    if let Some(named) = env.path("SPARK_HOME") {
        let Some(path) = std::path::absolute(named).ok().filter(|path| is_home(path)) else {
            return Err(Error::new(format!("SPARK_HOME is {}, which has no bin/spark-submit", named.display()))
                .fix("set it to Spark's folder, or unset it"));
        };
        return Ok(Home { path: Some(path), is_fixed: true });
    }
    let program = command.and_then(|command| which::which_in(command, env.raw("PATH"), ".").ok());
    // One of Spark's scripts would choose the home that it is in.
    let is_sparks = |program: &&Path| launcher::script(program).is_some_and(|text| text.contains("${SPARK_HOME}"));
    if let Some(path) = program.as_deref().filter(is_sparks).and_then(locate::home_of).filter(|path| is_home(path)) {
        return Ok(Home { path: Some(path), is_fixed: true });
    }
    // Python looks for jars and scripts in the home too.
    let of_python = python::home_of_program(program.as_deref(), env);
    Ok(Home { path: of_python.or_else(|| on_path(env).filter(|path| is_home(path))), is_fixed: false })
}

pub fn on_path(env: &Env) -> Option<PathBuf> {
    locate::locate(Some(launcher::find(Program::Submit, env, &[]).ok()?), env).home
}

fn is_home(folder: &Path) -> bool {
    folder.join("bin/spark-submit").is_file()
}
