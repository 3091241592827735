//! What may come next on a half-typed line.

use std::ffi::OsString;
use std::path::PathBuf;
use std::rc::Rc;

use clap::{Arg, Command};

use crate::base::text::escape;
use crate::check;
use crate::launch::words::{ENV, EXEC, RUN, Words};
use crate::profile::{Library, Name};
use crate::spark::catalog::{self, Kind};
use crate::spark::line::{Line, Program, own_option};
use crate::spark::version::Version;

/// A word, and what it means.
type Candidate = (String, String);

/// Where candidates come from. Most need neither the profiles nor Spark, so those are read on demand.
pub struct Sources<'a> {
    pub manual: &'a Command,
    /// Takes the line's `--profiles-file`.
    pub library: &'a dyn Fn(Option<PathBuf>) -> Rc<Library>,
    pub version: &'a dyn Fn() -> Version,
}

/// A line for each candidate for the last word. With none, the shell offers files.
pub fn lines(typed: &str, sources: Sources) -> String {
    // The mark keeps the last word, even an empty one.
    let words = shell_words::split(&format!("{typed}_")).unwrap_or_default();
    let [name, words @ .., current] = &words[..] else { return String::new() };
    let current = current.strip_suffix('_').unwrap_or(current);
    let place = Place { sources, shim: name.rsplit('/').next().and_then(Program::named), words };
    let is_safe = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "-_./:,=@+".contains(c));
    let fitting = place.candidates(current).into_iter().filter(|(word, _)| word.starts_with(current) && is_safe(word));
    fitting.map(|(word, meaning)| format!("{word}\t{}\n", escape(&meaning))).collect()
}

struct Place<'a> {
    sources: Sources<'a>,
    shim: Option<Program>,
    /// Those before the one being typed.
    words: &'a [String],
}

impl Place<'_> {
    fn candidates(&self, current: &str) -> Vec<Candidate> {
        let manual = self.sources.manual;
        let first_word = if self.shim.is_none() { self.words.first() } else { None };
        let subcommand = first_word.and_then(|name| manual.find_subcommand(name));
        let words: Vec<OsString> = self.words.iter().map(Into::into).collect();
        if subcommand.is_none() && Line::split(self.shim.unwrap_or_default(), &words, own_option).application.is_some()
        {
            return Vec::new();
        }
        let launches = |command: &&Command| [RUN, EXEC, ENV].contains(&command.get_name());
        let run = subcommand.filter(launches).map(|_| Words::split(&words[1..]));
        if run.as_ref().is_some_and(|run| run.arguments.is_some()) {
            return Vec::new();
        }
        // A job takes the options of a launch.
        let command = if run.is_some() { manual } else { subcommand.unwrap_or(manual) };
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
            None if self.shim.is_none() && self.words.is_empty() && !current.is_empty() => manual
                .get_subcommands()
                .map(|subcommand| (subcommand.get_name().to_owned(), about(subcommand.get_about())))
                .collect(),
            None => Vec::new(),
        }
    }

    fn values(&self, option: &Arg, current: &str) -> Vec<Candidate> {
        let earlier_items = &current[..current.rfind(',').map_or(0, |comma| comma + 1)];
        match option.get_long().unwrap_or(option.get_id().as_str()) {
            "profile" => prefixed(earlier_items, self.names(|name| !name.is_job())),
            "job" => self.names(|name| name.is_job()),
            "name" if option.is_positional() => prefixed(earlier_items, self.names(|_| true)),
            "var" => plain(self.library().variable_names().into_iter().map(|name| format!("{name}="))),
            "cluster" | "shape" => plain(self.library().cluster_names()),
            "allow" => prefixed(earlier_items, plain(check::names())),
            "master" => plain(["local", "yarn", "spark://", "k8s://"]),
            "deploy-mode" => plain(["client", "cluster"]),
            "conf" => self.properties(current),
            _ => plain(option.get_possible_values().iter().map(|value| value.get_name())),
        }
    }

    fn properties(&self, current: &str) -> Vec<Candidate> {
        let version = (self.sources.version)();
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
        prefixed(&format!("{key}="), plain(values))
    }

    fn names(&self, is_wanted: fn(&Name) -> bool) -> Vec<Candidate> {
        let library = self.library();
        let names = library.names().filter(is_wanted);
        names.map(|name| (name.text().to_owned(), library.description(name).unwrap_or_default())).collect()
    }

    fn library(&self) -> Rc<Library> {
        let named = self.words.windows(2).rfind(|pair| pair[0] == "--profiles-file").map(|pair| (&pair[1]).into());
        (self.sources.library)(named)
    }
}

fn plain(words: impl IntoIterator<Item = impl Into<String>>) -> Vec<Candidate> {
    words.into_iter().map(|word| (word.into(), String::new())).collect()
}

fn prefixed(prefix: &str, candidates: Vec<Candidate>) -> Vec<Candidate> {
    candidates.into_iter().map(|(word, meaning)| (format!("{prefix}{word}"), meaning)).collect()
}
