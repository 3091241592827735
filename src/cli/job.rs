//! `sparkrig run`.

use std::ffi::OsString;
use std::process::ExitCode;

use super::call::Call;
use super::options::Options;
use super::{subcommand, submit};
use crate::base::error::{Error, Result};
use crate::base::prose::{excerpt, nearest, quote};
use crate::base::secret::Redactor;
use crate::launch::exec::Nesting;
use crate::spark::line::{Line, Program, own_option};
use crate::spark::options::SparkOption;

pub const NAME: &str = "run";

/// The words after `run`.
#[derive(Default)]
pub struct Words {
    pub job: Option<OsString>,
    pub options: Vec<OsString>,
    /// `None` until there is a `--`.
    pub arguments: Option<Vec<OsString>>,
    /// The first word that is none of these.
    stray: Option<OsString>,
}

impl Words {
    pub fn split(typed: &[OsString]) -> Self {
        let mut words = Self::default();
        let mut typed = typed.iter();
        while let Some(word) = typed.next() {
            let text = word.to_string_lossy();
            let name = text.split('=').next().unwrap_or_default();
            let takes_value = own_option(name).or_else(|| Some(SparkOption::named(name)?.value.is_some()));
            match takes_value {
                Some(takes_value) => {
                    words.options.push(word.clone());
                    words.options.extend(if takes_value && name == text { typed.next().cloned() } else { None });
                }
                None if text == "--" => words.arguments = Some(typed.by_ref().cloned().collect()),
                None if words.job.is_none() && !text.starts_with('-') => words.job = Some(word.clone()),
                None => _ = words.stray.get_or_insert(word.clone()),
            }
        }
        words
    }

    pub fn has_unknown_option(&self) -> bool {
        self.stray.as_ref().is_some_and(|stray| stray.as_encoded_bytes().starts_with(b"-"))
    }

    pub fn refuse_stray(&self) -> Result<()> {
        self.stray.as_ref().map_or(Ok(()), |stray| Err(stray_word(&stray.to_string_lossy())))
    }
}

pub fn run(call: &Call, nesting: &Nesting) -> Result<ExitCode> {
    let words = Words::split(&call.words()[1..]);
    words.refuse_stray()?;
    let (line, mut options) = Options::read(Program::Submit, &words.options, &call.env)?;
    if line.has("--help") {
        return subcommand::help(Some(NAME)).map(|()| ExitCode::SUCCESS);
    }
    let Some(job) = words.job else {
        return Err(Error::new("`sparkrig run` needs the name of a job").fix("`sparkrig profiles` lists the jobs"));
    };
    refuse_unrunnable(&line, "`run JOB`")?;
    if call.env.is_on("SPARKRIG_DISABLE") {
        return Err(Error::new("SPARKRIG_DISABLE is set, and a job cannot run without its profiles")
            .fix("unset it; `sparkrig run JOB --dry-run --format shell` then prints a line for plain spark-submit"));
    }
    options.job = Some(job.to_string_lossy().into_owned());
    options.more_arguments = words.arguments.unwrap_or_default();
    submit::run(call, line, &options, nesting)
}

/// `command` is the subcommand that adds an application to these options.
pub fn refuse_unrunnable(line: &Line, command: &str) -> Result<()> {
    if let Some(option) = line.unfinished {
        return Err(Error::new(format!("{} has no value", option.name)).fix("give it one, or remove it"));
    }
    match ["--kill", "--status", "--version"].into_iter().find(|name| line.has(name)) {
        Some(name) => {
            Err(Error::new(format!("with {name}, Spark would not run the job"))
                .fix(format!("use it without {command}")))
        }
        None => Ok(()),
    }
}

fn stray_word(word: &str) -> Error {
    let fix = "to give it to the application, put it after --";
    if !word.starts_with('-') {
        // It may be the value of a secret's option.
        return Error::new("`sparkrig run` takes one job, and this line has a second word that is not an option")
            .fix(fix);
    }
    let name = word.split('=').next().unwrap_or_default();
    let names: Vec<_> =
        subcommand::manual().get_arguments().filter_map(|arg| Some(format!("--{}", arg.get_long()?))).collect();
    let meant = nearest(name, names.iter().map(String::as_str));
    let shown = quote(&excerpt(&Redactor::default().text(name)));
    Error::new(format!("neither sparkrig nor Spark has the option {shown}"))
        .fix(meant.map_or_else(|| fix.to_owned(), |meant| format!("did you mean {meant}? Otherwise, {fix}")))
}
