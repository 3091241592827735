//! Whether a session is running at a point of the main path, given the code that the path passed over.
//!
//! That code is judged by its words alone. A word may start Spark if it names anything whose source has such a word.

use std::collections::HashMap;

use super::escapes::LOADERS;
use super::packages::Package;
use super::program::{ImportedName, Program};
use super::syntax::words;
use crate::app::unread::Cause;

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    NotStarted,
    MayHaveStarted,
    Running,
    MayHaveStopped,
}

/// The words that may lead to something, each with the index of the first such thing.
type Leads = HashMap<&'static str, usize>;

pub struct Session<'p> {
    program: &'p Program,
    pub state: State,
    /// Whether the main path itself started the first context.
    pub is_first: bool,
    /// A second context has none of the first one's settings.
    pub may_have_restarted: bool,
    /// The imports of installed packages that are not well known.
    packages: Vec<(ImportedName, Cause)>,
    /// One of them that may have run before there was a session, and whether what ran is named for Spark.
    early_package: Option<(usize, bool)>,
    to_start: Leads,
    to_stop: Leads,
    to_package: Leads,
}

impl<'p> Session<'p> {
    pub fn new(program: &'p Program) -> Self {
        let packages = program.unread_imports().filter(|(import, _)| Package::of(import.module).may_build_session());
        let packages: Vec<_> = packages.collect();
        let all_words = |_, source| words(source).collect();
        let to_start = leads(program, &[&["getOrCreate", "SparkContext"][..], &LOADERS].concat(), all_words);
        let names: Vec<_> = packages.iter().map(|(import, _)| import.bound).collect();
        Self {
            program,
            state: State::NotStarted,
            is_first: false,
            may_have_restarted: false,
            packages,
            early_package: None,
            to_stop: leads(program, &["stop"], all_words),
            to_package: leads(program, &names, |name, source| words_until_start(name, source, &to_start)),
            to_start,
        }
    }

    pub fn start(&mut self) {
        self.is_first |= self.state == State::NotStarted;
        self.may_have_restarted |= self.state == State::MayHaveStopped;
        self.state = State::Running;
    }

    pub fn may_start(&mut self) {
        self.may_have_restarted |= self.state == State::MayHaveStopped;
        if self.state == State::NotStarted {
            self.state = State::MayHaveStarted;
        }
    }

    pub fn may_stop(&mut self) {
        if self.state != State::NotStarted {
            self.state = State::MayHaveStopped;
        }
    }

    /// Takes account of source that may run, any number of times.
    pub fn pass_over(&mut self, source: &str) {
        let early_words =
            if self.packages.is_empty() { Vec::new() } else { words_until_start("", source, &self.to_start) };
        if let Some(&package) = early_words.iter().find_map(|word| self.to_package.get(word)) {
            self.run_package(package, false);
        }
        if words(source).any(|word| self.to_stop.contains_key(word)) {
            self.may_stop();
        }
        if words(source).any(|word| self.to_start.contains_key(word)) {
            self.may_start();
        }
    }

    /// `from corp import spark` takes a session that exists, and after `*` any call may be the package's.
    pub fn import(&mut self, import: ImportedName) {
        if matches!(import.member, Some("spark" | "sc" | "*"))
            && let Some(package) = self.packages.iter().position(|(other, _)| other.module == import.module)
        {
            self.run_package(package, import.member != Some("*"));
        }
    }

    /// A call of something that comes from this module.
    pub fn call(&mut self, name: &str) {
        let is_in = |(import, _): &(ImportedName, Cause)| name.split('.').next() == import.module.split('.').next();
        if let Some(package) = self.packages.iter().position(is_in) {
            self.run_package(package, name.to_ascii_lowercase().contains("spark"));
        }
    }

    fn run_package(&mut self, package: usize, is_named_for_spark: bool) {
        if self.state != State::NotStarted {
            return;
        }
        if is_named_for_spark {
            self.early_package = Some((package, true));
            self.may_start();
        }
        self.early_package.get_or_insert((package, false));
    }

    /// The installed package that may build the session.
    ///
    /// A builder with nothing but a name is also how code fetches a session that exists. One with settings is taken to
    /// be the first, unless the package's name says otherwise.
    pub fn unread_builder(&self, has_builder: bool, has_settings: bool) -> Option<(ImportedName, Cause)> {
        match self.early_package {
            Some((package, is_named_for_spark)) if is_named_for_spark || !has_settings || !has_builder => {
                Some(self.packages[package].clone())
            }
            _ if has_builder => None,
            _ => self.program.unread_imports().next(),
        }
    }
}

/// The words of a definition up to the first that may start Spark. A package that is only imported has not run.
fn words_until_start<'s>(name: &str, source: &'s str, to_start: &Leads) -> Vec<&'s str> {
    let lines = source.lines().filter(|line| !words(line).any(|word| word == "import"));
    let mut all: Vec<&str> = lines.flat_map(words).filter(|word| *word != name).collect();
    if let Some(start) = all.iter().position(|word| to_start.contains_key(word)) {
        all.truncate(start + 1);
    }
    all
}

/// The targets, and the name of each definition whose words lead to one.
fn leads(
    program: &Program,
    targets: &[&'static str],
    words_of: impl Fn(&'static str, &'static str) -> Vec<&'static str>,
) -> Leads {
    let mut leads = Leads::new();
    let mut users: HashMap<&str, Vec<&str>> = HashMap::new();
    // Most programs have none of the targets in any definition.
    if program.definitions.iter().any(|(_, source)| targets.iter().any(|target| source.contains(target))) {
        for &(name, source) in &program.definitions {
            words_of(name, source).into_iter().for_each(|word| users.entry(word).or_default().push(name));
        }
    }
    let mut waiting: Vec<_> = targets.iter().copied().zip(0..targets.len()).rev().collect();
    while let Some((word, target)) = waiting.pop() {
        leads.entry(word).or_insert(target);
        waiting.extend(users.remove(word).into_iter().flatten().map(|name| (name, target)));
    }
    leads
}
