//! A command or a job that stands where the application belongs.

use std::path::Path;

use clap::Command;

use super::call::Call;
use super::options::Options;
use super::subcommand;
use crate::base::error::{Error, Result};
use crate::base::prose::{nearest, quote};
use crate::spark::line::{Kind, Line, looks_like_application};

/// Spark would take the word for a jar, and start a JVM only to find that it has no main class.
pub fn refuse(call: &Call, line: &Line, options: &Options) -> Result<()> {
    let Some(word) = line.application().and_then(|word| word.to_str()) else { return Ok(()) };
    let needs_jar = line.kind == Kind::Jvm && line.first_option == 0 && !line.has("--class");
    // With an application further on, the mistake is in the options, and a check names it.
    let has_other_application = line.arguments.iter().any(|&at| looks_like_application(&line.text(at)));
    let is_first_word = call.first_word() == Some(word);
    let is_name = word.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) && !looks_like_application(word);
    if call.shim.is_some()
        || !needs_jar
        || !is_name
        || has_other_application && !is_first_word
        || Path::new(word).is_file()
    {
        return Ok(());
    }
    let library = call.library(options.profiles_file.clone());
    let manual = subcommand::manual();
    let jobs = library.jobs.keys().map(String::as_str);
    let meant = match nearest(word, jobs.chain(manual.get_subcommands().map(Command::get_name))) {
        Some(job) if library.jobs.contains_key(job) => format!("sparkrig run {}", quote(job)),
        Some(command) => format!("sparkrig {command}"),
        None => return Ok(()),
    };
    Err(Error::new(format!("there is no file `{word}` to launch")).fix(format!("did you mean `{meant}`?")))
}
