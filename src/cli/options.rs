//! sparkrig's own options on a launch's line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Parser;

use super::format::Format;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::launch::choices;
use crate::merge::{Action, Choices};
use crate::profile::SizingOptions;
use crate::settings::{ProjectPath, Shipping};
use crate::spark::line::Line;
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
    /// Stay as Spark's parent: record the run, and say why it failed
    #[arg(long, overrides_with = "no_watch")]
    pub watch: bool,
    /// Do not watch, whatever a profile says
    #[arg(long, overrides_with = "watch")]
    pub no_watch: bool,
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
    /// With `run`: launch once for each value, as day=2027-01-01..2027-01-31 or region=eu,us
    #[arg(long, value_name = "NAME=VALUES")]
    pub each: Vec<String>,
    /// With --each: go on after a launch that fails
    #[arg(long, requires = "each")]
    pub keep_going: bool,
    /// Pack a Python package or module, and add it to --py-files
    ///
    /// Repeat the option for each. It adds to the profiles' `ship`.
    #[arg(long, value_name = "PATH")]
    pub ship: Vec<String>,
    /// Install a file's packages with uv, and ship them
    ///
    /// It is a uv.lock, a pyproject.toml, a requirements.txt, or a script with PEP 723 metadata.
    #[arg(long, value_name = "FILE")]
    pub dependencies: Option<String>,
    /// The cluster's Python, for the dependencies
    #[arg(long, value_name = "VERSION")]
    pub python_version: Option<String>,
    /// The cluster's platform, such as linux
    ///
    /// It takes uv's names, such as x86_64-manylinux_2_17 and aarch64-manylinux_2_28.
    #[arg(long, value_name = "NAME")]
    pub python_platform: Option<String>,
    /// Where an export expects the shipped files
    #[arg(long, value_name = "URL")]
    pub upload: Option<String>,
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

/// clap's message, in our form.
pub fn usage_error(error: &clap::Error) -> Error {
    let text = error.to_string();
    let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    Error::new(cause.split_whitespace().collect::<Vec<_>>().join(" ")).fix("`sparkrig --help` lists the options")
}

impl Options {
    pub fn of(line: &Line) -> Result<Self> {
        // Most launches have none, and need not pay for a parser.
        if line.own.is_empty() {
            return Ok(Self::default());
        }
        Self::try_parse_from(&line.own).map_err(|error| usage_error(&error))
    }

    pub fn is_quiet(&self, env: &Env) -> bool {
        self.quiet || env.is_on("SPARKRIG_QUIET")
    }

    /// What these options say by themselves. `choices::complete` adds the properties and variables that stand for them.
    pub fn typed(&self) -> Result<Choices> {
        if !self.each.is_empty() {
            return Err(Error::new("--each is an option of `sparkrig run` alone")
                .fix("make the line a job; --dry-run --format toml prints it as one"));
        }
        let format = self.format.unwrap_or_default();
        Ok(Choices {
            action: if self.dry_run { format.action() } else { Action::Launch },
            destination: format.destination(),
            profiles: choices::names_in(&self.profile),
            are_profiles_typed: !self.profile.is_empty(),
            profiles_file: self.profiles_file.clone(),
            allow: choices::checks(&self.allow)?,
            vars: choices::variables(&self.var, "--var")?,
            spark_version: self.spark_version.clone(),
            cluster: self.cluster.clone(),
            sizing: SizingOptions {
                enabled: self.no_sizing.then_some(false),
                resize: self.resize.then_some(true),
                shuffle_size: self.shuffle_size,
                ..SizingOptions::default()
            },
            size_from: self.size_from.clone(),
            history_server: self.history_server.clone(),
            strict: self.strict,
            is_quiet: self.quiet,
            shipping: Shipping {
                code: self.ship.iter().map(|path| ProjectPath::typed(path)).collect(),
                dependencies: self.dependencies.as_deref().map(ProjectPath::typed),
                python: self.python_version.clone(),
                platform: self.python_platform.clone(),
                upload: self.upload.clone(),
            },
            watch: (self.watch || self.no_watch).then_some(self.watch),
            ..Choices::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::spark::line::own_option;

    #[test]
    fn the_line_is_split_at_each_of_these_options() {
        for option in Options::command().get_arguments() {
            let name = format!("--{}", option.get_long().unwrap());
            assert_eq!(own_option(&name), Some(option.get_action().takes_values()), "{name}");
        }
    }
}
