//! sparkrig's own options on a launch's line, and the variables and properties that stand for them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{CommandFactory, FromArgMatches, Parser};

use super::format::Format;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::prose::{excerpt, instead, quote};
use crate::check;
use crate::launch::exec::BUILDER;
use crate::merge::{Action, Choices, Purpose};
use crate::profile::{Given, SizingOptions, check_name};
use crate::spark::conf::Conf;
use crate::spark::line::{self, Line, Program, own_option};
use crate::spark::size::Mib;
use crate::spark::version::Version;

#[derive(Debug, Default, Parser)]
#[command(
    no_binary_name = true,
    args_override_self = true,
    disable_help_flag = true,
    next_help_heading = "sparkrig's options"
)]
pub struct Options {
    /// Explain the launch, and launch nothing
    #[arg(long)]
    pub dry_run: bool,
    /// What the dry run prints: text, json, shell, toml or an export
    #[arg(long, requires = "dry_run")]
    pub format: Option<Format>,
    /// Apply profiles; later ones win
    ///
    /// Repeat the option, or list the names with commas. It replaces SPARKRIG_PROFILE.
    #[arg(long, value_name = "NAME")]
    pub profile: Vec<String>,
    /// One more profiles file, the strongest
    ///
    /// It replaces SPARKRIG_PROFILES_FILE.
    #[arg(long, value_name = "FILE")]
    pub profiles_file: Option<PathBuf>,
    /// Set a variable of the profiles
    #[arg(long, value_name = "NAME=VALUE")]
    pub var: Vec<String>,
    /// Plan for a Spark that is not installed
    ///
    /// It also states the version of a launcher that sparkrig cannot read.
    #[arg(long, value_name = "VERSION", value_parser = spark_version)]
    pub spark_version: Option<String>,
    /// Size for a shape (10x16x64g), a named cluster, or auto
    ///
    /// A shape is nodes x cores x memory of one node. auto is all of the detected cluster. It replaces SPARKRIG_CLUSTER.
    #[arg(long, value_name = "SHAPE")]
    pub cluster: Option<String>,
    /// How much data the job's largest shuffle moves
    #[arg(long, value_name = "SIZE", value_parser = shuffle_size)]
    pub shuffle_size: Option<Mib>,
    /// Learn sizes from earlier runs: last, one run, or none
    ///
    /// last is the job's recent runs. One run is named by its event log or its id.
    #[arg(long, value_name = "LOG")]
    pub size_from: Option<OsString>,
    /// Where --size-from looks for runs
    #[arg(long, value_name = "URL")]
    pub history_server: Option<String>,
    /// Fill nothing and contact no cluster
    ///
    /// SPARKRIG_NO_SIZING=1 does the same.
    #[arg(long)]
    pub no_sizing: bool,
    /// Let sizing also replace the site's sizes
    ///
    /// These are the sizes from the site file and from the environment.
    #[arg(long)]
    pub resize: bool,
    /// Print no trace; findings still print
    ///
    /// SPARKRIG_QUIET=1 does the same.
    #[arg(long)]
    pub quiet: bool,
    /// Silence checks
    ///
    /// Repeat the option, or list the names with commas.
    #[arg(long, value_name = "CHECK")]
    pub allow: Vec<String>,
    /// Treat warnings as errors, the site file's too
    #[arg(long)]
    pub strict: bool,
    /// Notes on the variables that an option replaced.
    #[arg(skip)]
    pub replaced_variables: Vec<String>,
    #[arg(skip)]
    pub are_profiles_typed: bool,
    /// Those from `spark.sparkrig.var.NAME`, as `NAME=VALUE`.
    #[arg(skip)]
    pub vars_in_conf: Vec<String>,
    #[arg(skip)]
    pub job: Option<String>,
    #[arg(skip)]
    pub more_arguments: Vec<OsString>,
    #[arg(skip)]
    pub on_builder: Conf,
}

pub fn shuffle_size(text: &str) -> std::result::Result<Mib, String> {
    match text.parse() {
        Ok(Mib(0)) => Err("it must be greater than zero".to_owned()),
        size => size.map_err(|cause| format!("it {cause}")),
    }
}

pub fn spark_version(text: &str) -> std::result::Result<String, String> {
    let is_release = text.split('.').count() <= 3 && text.split('.').all(|part| part.parse::<u8>().is_ok());
    match Version::parse(text) {
        Some(version) if is_release && version >= Version::OLDEST => Ok(text.to_owned()),
        Some(_) if is_release => Err(format!("sparkrig is for Spark {} and later", Version::OLDEST)),
        _ => Err("write it as in 3.5.10".to_owned()),
    }
}

/// Reads each `NAME=VALUE` that `option` gave.
pub fn variables(pairs: &[String], option: &'static str) -> Result<Vec<Given>> {
    let read = |pair: &String| {
        // With no name before it, nothing says whether the text is a secret.
        let lacks = || Error::new(format!("a variable of {option} has no `=`")).fix("write --var NAME=VALUE");
        let (name, value) = pair.split_once('=').ok_or_else(lacks)?;
        check_name(name)?;
        Ok(Given { name: name.to_owned(), value: value.to_owned(), option })
    };
    pairs.iter().map(read).collect()
}

/// The `NAME=VALUE` of `--conf spark.sparkrig.var.NAME=VALUE`.
fn variable_in(given: &line::Given) -> Option<String> {
    if given.option.name != "--conf" {
        return None;
    }
    given.text().strip_prefix("spark.sparkrig.var.").map(str::to_owned)
}

/// The values of a session's builder, where the line has come from one.
fn on_builder(line: &Line, env: &Env) -> Option<Conf> {
    let (first, count) = env.text(BUILDER)?.split_once(' ')?;
    let given = line.options.iter().skip(first.parse().ok()?).take(count.parse().ok()?);
    let pairs =
        given.filter_map(|given| given.text().split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned())));
    // sparkrig's own keys are options, however they are given.
    Some(pairs.filter(|(key, _)| !key.starts_with("spark.sparkrig.")).collect())
}

/// The names in lists with commas.
pub fn listed(lists: &[String]) -> Vec<String> {
    let names = lists.iter().flat_map(|list| list.split(',')).map(str::trim);
    names.filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

/// clap's message, in our form.
pub fn usage_error(error: &clap::Error) -> Error {
    let text = error.to_string();
    let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    Error::new(cause.split_whitespace().collect::<Vec<_>>().join(" ")).fix("`sparkrig --help` lists the options")
}

impl Options {
    pub fn read(program: Program, words: &[OsString], env: &Env) -> Result<(Line, Self)> {
        let line = Line::split(program, words, own_option);
        let options = Self { on_builder: on_builder(&line, env).unwrap_or_default(), ..Self::of(&line, env)? };
        // Spark has no use for a variable, and `ps` would show a secret one for as long as the job runs.
        Ok((line.without(|given| variable_in(given).is_some()), options))
    }

    pub fn of(line: &Line, env: &Env) -> Result<Self> {
        let matches = if line.own.is_empty() { None } else { Some(Self::command().try_get_matches_from(&line.own)) };
        let parsed = matches.map(|matches| Self::from_arg_matches(&matches?)).transpose();
        parsed.map_err(|error| usage_error(&error))?.unwrap_or_default().completed(line, env)
    }

    /// An option beats a `spark.sparkrig.*` property, which beats a variable.
    pub fn completed(mut self, line: &Line, env: &Env) -> Result<Self> {
        self.profile.splice(..0, line.conf("spark.sparkrig.profile"));
        self.are_profiles_typed = !self.profile.is_empty();
        self.cluster = self.cluster.or_else(|| line.conf("spark.sparkrig.cluster"));
        self.replaced_variables = self.replaced_variables(env);
        if self.profile.is_empty() {
            self.profile.extend(env.text("SPARKRIG_PROFILE").map(str::to_owned));
        }
        self.vars_in_conf = line.options.iter().filter_map(variable_in).collect();
        self.profiles_file = Self::profiles_file(self.profiles_file, env);
        self.cluster = self.cluster.or_else(|| env.text("SPARKRIG_CLUSTER").map(|cluster| cluster.trim().into()));
        self.quiet |= env.is_on("SPARKRIG_QUIET");
        self.no_sizing |=
            match line.conf("spark.sparkrig.sizing").map(|value| value.trim().to_lowercase().parse::<bool>()) {
                Some(Ok(is_on)) => !is_on,
                Some(Err(_)) => {
                    let error = Error::new("spark.sparkrig.sizing is neither true nor false");
                    return Err(error.fix("--conf spark.sparkrig.sizing=false"));
                }
                None => env.is_on("SPARKRIG_NO_SIZING"),
            };
        Ok(self)
    }

    /// A variable is often set once, at login, and then forgotten. So the trace says when the line takes its place.
    fn replaced_variables(&self, env: &Env) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some(names) = env.text("SPARKRIG_PROFILE").filter(|_| self.are_profiles_typed) {
            let typed = listed(&self.profile);
            let mut left_out = listed(&[names.to_owned()]);
            left_out.retain(|name| !typed.contains(name));
            if !left_out.is_empty() {
                let all = quote(&[left_out, typed].concat().join(","));
                notes
                    .push(format!("--profile replaces SPARKRIG_PROFILE={names}; to apply both, write --profile {all}"));
            }
        }
        let file = self.profiles_file.as_deref().and_then(Path::to_str);
        for (option, variable, typed) in [
            ("--profiles-file", "SPARKRIG_PROFILES_FILE", file),
            ("--cluster", "SPARKRIG_CLUSTER", self.cluster.as_deref()),
        ] {
            if let Some(value) = env.text(variable)
                && typed.is_some_and(|typed| typed != value.trim())
            {
                notes.push(format!("{option} replaces {variable}={value}"));
            }
        }
        notes
    }

    pub fn profiles_file(named: Option<PathBuf>, env: &Env) -> Option<PathBuf> {
        named.or_else(|| env.path("SPARKRIG_PROFILES_FILE").map(Into::into))
    }

    pub fn choices(&self) -> Result<Choices> {
        let allow = listed(&self.allow);
        if let Some(unknown) = allow.iter().find(|name| !check::names().contains(&name.as_str())) {
            return Err(Error::new(format!("there is no check `{}` to allow", excerpt(unknown)))
                .fix(instead(unknown, check::names())));
        }
        let format = self.format.unwrap_or_default();
        Ok(Choices {
            action: if self.dry_run { format.action() } else { Action::Launch },
            destination: format.destination(),
            job: self.job.clone(),
            on_builder: self.on_builder.clone(),
            more_arguments: self.more_arguments.clone(),
            profiles: listed(&self.profile),
            are_profiles_typed: self.are_profiles_typed,
            profiles_file: self.profiles_file.clone(),
            vars: [variables(&self.vars_in_conf, "--conf")?, variables(&self.var, "--var")?].concat(),
            spark_version: self.spark_version.clone(),
            cluster: self.cluster.clone().filter(|cluster| !cluster.is_empty()),
            sizing: SizingOptions {
                enabled: self.no_sizing.then_some(false),
                resize: self.resize.then_some(true),
                shuffle_size: self.shuffle_size,
                ..SizingOptions::default()
            },
            size_from: self.size_from.clone(),
            history_server: self.history_server.clone(),
            allow,
            strict: self.strict,
            purpose: Purpose::Application,
            replaced_variables: self.replaced_variables.clone(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_line_is_split_at_each_of_these_options() {
        for option in Options::command().get_arguments() {
            let name = format!("--{}", option.get_long().unwrap());
            assert_eq!(own_option(&name), Some(option.get_action().takes_values()), "{name}");
        }
    }
}
