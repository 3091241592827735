//! Becomes the real launcher, which so keeps our process id, streams, terminal and signals.

mod nesting;
mod private_file;

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::os::unix::process::CommandExt;
use std::path::Path;

pub use nesting::Nesting;

use super::plan::{Command, Word};
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::install::{launcher, locate, spark_env};
use crate::profile::search;
use crate::spark::line::Line;
use crate::sys::terminal;

/// Which of the line's options a session's builder gave: the first one's number, and their count.
pub const BUILDER: &str = "SPARKRIG_SESSION_BUILDER";

/// Returns only with the reason that it could not.
pub fn command(command: &Command, launcher: &Path, nesting: &Nesting) -> Result<std::convert::Infallible> {
    let private = command.private_file.as_ref().map(private_file::create).transpose()?;
    let words = command.words.iter().filter_map(|word| match word {
        Word::Text(text) => Some(text.clone()),
        Word::PrivateFile => private.as_ref().map(|file| file.path.clone().into()),
    });
    let nesting = command.may_lead_back.then_some(nesting);
    Err(exec(launcher, &words.collect::<Vec<_>>(), &command.env, nesting))
}

/// Hands a line over as it is.
pub fn untouched(launcher: &Path, line: &Line, env: &Env, nesting: &Nesting) -> Error {
    let may_lead_back = line.program.is_shell() || !locate::locate(Some(launcher.to_owned()), env).is_stock;
    exec(launcher, &line.words, &[], may_lead_back.then_some(nesting))
}

/// `nesting` is for a launcher that may lead back to sparkrig.
fn exec(launcher: &Path, words: &[OsString], env: &[(String, OsString)], nesting: Option<&Nesting>) -> Error {
    let mut command = spark_env::launcher_command(launcher);
    for name in [launcher::OF_SESSION, terminal::LOG_FILE, BUILDER, search::FOLDER, search::SCRIPT] {
        command.env_remove(name);
    }
    let cause = command
        .args(words)
        .envs(env.iter().cloned())
        .env_remove(nesting::VARIABLE)
        .envs(nesting.map(|nesting| (nesting::VARIABLE, nesting.for_launcher(launcher, words))))
        .exec();
    cannot_execute(launcher, &cause)
}

pub fn cannot_execute(program: &Path, cause: &io::Error) -> Error {
    let status = if cause.kind() == ErrorKind::NotFound { 127 } else { 126 };
    Error::new(format!("cannot execute {}: {cause}", program.display()))
        .fix("check that it runs without sparkrig")
        .exit_status(status)
}
