//! What may come next on a half-typed line. The shells' completion scripts call this.

use std::ffi::OsString;
use std::rc::Rc;

use clap::{Arg, Command};

use super::call::Call;
use super::options::Options;
use super::{job, session};
use crate::base::error::Result;
use crate::base::text::escape;
use crate::check;
use crate::install::Install;
use crate::profile::{Library, Name};
use crate::spark::catalog::{self, Kind};
use crate::spark::line::{Line, Program, own_option};
use crate::sys::terminal;

/// A word, and what it means.
type Candidate = (String, String);

/// Prints a line for each candidate for the last word. With none, the shell offers files.
pub fn run(call: &Call, typed: &str, manual: &Command) -> Result<()> {
    // The mark keeps the last word, even an empty one.
    let Ok(mut words) = shell_words::split(&format!("{typed}_")) else { return Ok(()) };
    if words.len() < 2 {
        return Ok(());
    }
    let mut current = words.pop().unwrap_or_default();
    current.pop();
    let name = words.remove(0);
    let shim = name.rsplit('/').next().and_then(Program::named);
    let place = Place { call, manual, shim, words: &words };
    let is_safe = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "-_./:,=@+".contains(c));
    let fitting =
        place.candidates(&current).into_iter().filter(|(word, _)| word.starts_with(&current) && is_safe(word));
    terminal::print_bytes(
        fitting.map(|(word, meaning)| format!("{word}\t{}\n", escape(&meaning))).collect::<String>().as_bytes(),
    )
}

struct Place<'a> {
    call: &'a Call,
    manual: &'a Command,
    shim: Option<Program>,
    /// Those before the one being typed.
    words: &'a [String],
}

impl Place<'_> {
    fn candidates(&self, current: &str) -> Vec<Candidate> {
        let first_word = if self.shim.is_none() { self.words.first() } else { None };
        let subcommand = first_word.and_then(|name| self.manual.find_subcommand(name));
        let words: Vec<OsString> = self.words.iter().map(Into::into).collect();
        if subcommand.is_none() && Line::split(self.shim.unwrap_or_default(), &words, own_option).application.is_some()
        {
            return Vec::new();
        }
        let launches = |command: &&Command| [job::NAME, session::EXEC, session::ENV].contains(&command.get_name());
        let run = subcommand.filter(launches).map(|_| job::Words::split(&words[1..]));
        if run.as_ref().is_some_and(|run| run.arguments.is_some()) {
            return Vec::new();
        }
        // A job takes the options of a launch.
        let command = if run.is_some() { self.manual } else { subcommand.unwrap_or(self.manual) };
        let valued = |word: &str| {
            let is_named = |option: &&Arg| {
                option.get_long().is_some_and(|long| word == format!("--{long}"))
                    || option.get_short().is_some_and(|short| word == format!("-{short}"))
            };
            subcommand
                .unwrap_or(command)
                .get_arguments()
                .chain(command.get_arguments())
                .find(is_named)
                .filter(|option| option.get_action().takes_values())
        };
        if let Some(option) = self.words.last().and_then(|previous| valued(previous)) {
            return self.values(option, current);
        }
        if let Some((name, option, value)) =
            current.split_once('=').and_then(|(name, value)| Some((name, valued(name)?, value)))
        {
            return prefixed(&format!("{name}="), self.values(option, value));
        }
        let about = |help: Option<&clap::builder::StyledStr>| help.map(ToString::to_string).unwrap_or_default();
        if current.starts_with('-') {
            return command
                .get_arguments()
                .filter_map(|option| Some((format!("--{}", option.get_long()?), about(option.get_help()))))
                .collect();
        }
        match subcommand {
            Some(_) if run.is_some_and(|run| run.job.is_some()) => Vec::new(),
            Some(subcommand) => {
                subcommand.get_positionals().flat_map(|positional| self.values(positional, current)).collect()
            }
            None if self.shim.is_none() && self.words.is_empty() && !current.is_empty() => self
                .manual
                .get_subcommands()
                .map(|subcommand| (subcommand.get_name().to_owned(), about(subcommand.get_about())))
                .collect(),
            None => Vec::new(),
        }
    }

    fn values(&self, option: &Arg, current: &str) -> Vec<Candidate> {
        let plain = |words: &[&str]| words.iter().map(|&word| (word.to_owned(), String::new())).collect();
        let earlier_items = &current[..current.rfind(',').map_or(0, |comma| comma + 1)];
        match option.get_long().unwrap_or(option.get_id().as_str()) {
            "profile" => prefixed(earlier_items, self.names(|name| !name.is_job())),
            "job" => self.names(|name| name.is_job()),
            "name" if option.is_positional() => prefixed(earlier_items, self.names(|_| true)),
            "var" => {
                self.library().variable_names().into_iter().map(|name| (format!("{name}="), String::new())).collect()
            }
            "cluster" | "shape" => plain(&self.library().cluster_names().collect::<Vec<_>>()),
            "allow" => prefixed(earlier_items, plain(&check::names())),
            "master" => plain(&["local", "yarn", "spark://", "k8s://"]),
            "deploy-mode" => plain(&["client", "cluster"]),
            "conf" => self.properties(current),
            _ => {
                option.get_possible_values().iter().map(|value| (value.get_name().to_owned(), String::new())).collect()
            }
        }
    }

    fn properties(&self, current: &str) -> Vec<Candidate> {
        let version = self.install().version();
        let Some((key, _)) = current.split_once('=') else {
            let default =
                |key| catalog::entry(key, version).and_then(|entry| entry.default).unwrap_or_default().to_owned();
            return catalog::keys(version)
                .filter(|key| key.starts_with(current))
                .map(|key| (format!("{key}="), default(key)))
                .collect();
        };
        let values = match catalog::entry(key, version).map(|entry| entry.kind) {
            Some(Kind::Boolean) => vec!["true", "false"],
            Some(Kind::Choice(choices)) => choices.iter().collect(),
            _ => Vec::new(),
        };
        values.into_iter().map(|value| (format!("{key}={value}"), String::new())).collect()
    }

    fn names(&self, is_wanted: fn(&Name) -> bool) -> Vec<Candidate> {
        let library = self.library();
        let names = library.names().filter(is_wanted);
        names.map(|name| (name.text().to_owned(), library.description(name).unwrap_or_default())).collect()
    }

    fn install(&self) -> Install {
        self.call.install(false).unwrap_or_default()
    }

    fn library(&self) -> Rc<Library> {
        let named = self.words.windows(2).rfind(|pair| pair[0] == "--profiles-file").map(|pair| (&pair[1]).into());
        self.call.library(Options::profiles_file(named, &self.call.env))
    }
}

fn prefixed(prefix: &str, candidates: Vec<Candidate>) -> Vec<Candidate> {
    candidates.into_iter().map(|(word, meaning)| (format!("{prefix}{word}"), meaning)).collect()
}
