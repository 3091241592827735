//! A command or a job that stands where the application belongs.
//!
//! Spark would take the word for a jar, and start a JVM only to find that it has no main class.

use crate::base::error::{Error, Result};
use crate::base::prose::{nearest, quote};
use crate::profile::Library;
use crate::spark::line::{Kind, Line, looks_like_application};

/// The application, if it is a bare name. `first_word` is the one in a subcommand's place.
pub fn bare_name<'a>(line: &'a Line, first_word: &str) -> Option<&'a str> {
    let word = line.application()?.to_str()?;
    let needs_jar = line.kind == Kind::Jvm && line.first_option == 0 && !line.has("--class");
    let is_name = word.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) && !looks_like_application(word);
    // With an application further on, the options are wrong, and a check says how.
    let has_other_application = line.arguments.iter().any(|&at| looks_like_application(&line.text(at)));
    (needs_jar && is_name && (word == first_word || !has_other_application)).then_some(word)
}

pub fn refuse(word: &str, library: &Library, commands: &[String]) -> Result<()> {
    if commands.iter().any(|command| command == word) {
        let fix = format!("write the command first, as in `sparkrig {word} ...`, and its options after it");
        return Err(Error::new(format!("there is no file `{word}` to launch")).fix(fix));
    }
    let meant = match nearest(word, library.jobs.keys().chain(commands).map(String::as_str)) {
        Some(job) if library.jobs.contains_key(job) => format!("sparkrig run {}", quote(job)),
        Some(command) => format!("sparkrig {command}"),
        None => return Ok(()),
    };
    Err(Error::new(format!("there is no file `{word}` to launch")).fix(format!("did you mean `{meant}`?")))
}
