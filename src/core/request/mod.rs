//! What sparkrig is asked to plan.

mod inputs;

use std::ffi::OsString;
use std::path::PathBuf;

pub use inputs::{Files, Inputs};
use serde::Serialize;

use crate::core::common::env::Env;
use crate::core::platform::Platform;
use crate::core::profile::{Asked, Given, SizingOptions};
use crate::core::spark::conf::Conf;
use crate::core::spark::install::Install;
use crate::core::spark::line::Line;
use crate::core::spark::master::Manager;

#[derive(Debug, Default)]
pub struct Request {
    pub line: Line,
    pub choices: Choices,
    pub env: Env,
    /// This machine's Spark. Its conf folder holds profiles, wherever the job will run.
    pub install: Install,
}

/// sparkrig's own options, however they were given.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    pub action: Action,
    pub destination: Destination,
    /// The job that `sparkrig run` names. Until it is read, the line has only Spark's options.
    pub job: Option<String>,
    /// The words after `--`, which are added to the job's arguments.
    pub more_arguments: Vec<OsString>,
    /// The `--conf` values of the line that Python took from a session's builder.
    pub on_builder: Conf,
    pub profiles: Vec<String>,
    /// Whether the line itself names the profiles, and not a variable.
    pub are_profiles_typed: bool,
    pub profiles_file: Option<PathBuf>,
    /// Weakest first.
    pub vars: Vec<Given>,
    /// The release to plan for, such as `3.5.10`.
    pub spark_version: Option<String>,
    pub cluster: Option<String>,
    pub sizing: SizingOptions,
    pub size_from: Option<OsString>,
    pub history_server: Option<String>,
    pub allow: Vec<String>,
    pub strict: bool,
    /// A subcommand wants a launch's settings in order to ask a cluster or read a log, and starts no application.
    pub is_query: bool,
    /// Notes on the variables that an option replaced.
    pub replaced_variables: Vec<String>,
}

impl Choices {
    pub fn asked(&self) -> Asked<'_> {
        Asked { job: self.job.as_deref(), profiles: &self.profiles, cluster: self.cluster.as_deref() }
    }
}

/// What to do with the plan.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub enum Action {
    #[default]
    Launch,
    /// Explain what a launch would do.
    DryRun,
    /// Print it for another program, without the secrets.
    Export,
    /// Judge the settings alone, with no application to go with them.
    Inspect,
}

impl Action {
    /// Whether the plan is the one that a launch executes, secrets and all.
    pub fn plans_launch(self) -> bool {
        matches!(self, Self::Launch | Self::DryRun)
    }
}

/// Where the job will run.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub enum Destination {
    /// Wherever this machine's `spark-submit` sends it.
    #[default]
    Here,
    /// Any cluster of this manager, as for `sparkrig size`.
    Manager(Manager),
    Platform(&'static Platform),
    Unknown,
}

impl Destination {
    pub fn is_here(self) -> bool {
        matches!(self, Self::Here)
    }

    pub fn platform(self) -> Option<&'static Platform> {
        if let Self::Platform(platform) = self { Some(platform) } else { None }
    }
}
