//! The options with which a subcommand takes the settings that a launch would have.

use std::path::PathBuf;

use clap::Args;

use super::call::Call;
use super::print;
use crate::base::error::Result;
use crate::launch::{self, choices};
use crate::merge::{Action, Choices, Inputs, Merged, Purpose, merge};
use crate::spark::line::Line;

#[derive(Args)]
pub struct Context {
    /// Apply profiles, as a launch would
    #[arg(long, value_name = "NAME")]
    profile: Vec<String>,
    /// One more profiles file, the strongest
    #[arg(long, value_name = "FILE")]
    profiles_file: Option<PathBuf>,
    /// Set a variable, as a launch would
    #[arg(long, value_name = "NAME=VALUE")]
    var: Vec<String>,
    /// Set a property, as a launch would
    #[arg(long, value_name = "KEY=VALUE")]
    conf: Vec<String>,
}

impl Context {
    /// `more` are further options of Spark's, each with its value.
    pub fn read(&self, call: &Call, more: &[(&'static str, &str)]) -> Result<Inputs> {
        let line = Line::of_options(self.conf.iter().map(|pair| ("--conf", pair.as_str())).chain(more.iter().copied()));
        let typed = Choices {
            purpose: Purpose::Query,
            action: Action::DryRun,
            profiles: choices::names_in(&self.profile),
            are_profiles_typed: !self.profile.is_empty(),
            profiles_file: self.profiles_file.clone(),
            vars: choices::variables(&self.var, "--var")?,
            ..Choices::default()
        };
        let (line, choices) = choices::complete(line, typed, &call.env)?;
        launch::read(call.request(line, choices)?)
    }

    pub fn merge(&self, call: &Call, more: &[(&'static str, &str)]) -> Result<(Inputs, Merged)> {
        let inputs = self.read(call, more)?;
        let merged = merge(&inputs)?;
        print::notes(merged.notes.iter().chain(merged.withheld.as_ref().map(|withheld| &withheld.note)));
        Ok((inputs, merged))
    }
}
