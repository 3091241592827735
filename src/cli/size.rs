//! `sparkrig size`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::TypedValueParser;
use clap::{Args, ValueEnum};

use super::call::Call;
use super::format::Format;
use super::options;
use super::print;
use crate::base::error::{Error, Result};
use crate::launch::{self, choices};
use crate::merge::{Choices, Destination};
use crate::profile::SizingOptions;
use crate::spark::line::Line;
use crate::spark::master::Manager;
use crate::spark::size::Mib;

#[derive(Args)]
pub struct Arguments {
    /// Nodes x cores x memory of one node, as in 10x16x64g, or a cluster's name
    #[arg(allow_hyphen_values = true)]
    shape: String,
    /// Whose arithmetic to use; by default, that of the named cluster's master, or else yarn
    #[arg(long)]
    manager: Option<Manager>,
    /// One more profiles file, the strongest
    #[arg(long, value_name = "FILE")]
    profiles_file: Option<PathBuf>,
    /// Set a variable that the named cluster uses
    #[arg(long, value_name = "NAME=VALUE")]
    var: Vec<String>,
    /// How much data the job's largest shuffle moves
    #[arg(long, value_name = "SIZE", value_parser = options::shuffle_size)]
    shuffle_size: Option<Mib>,
    /// What to print
    #[arg(long, default_value = "text", value_parser = formats())]
    format: Format,
}

/// With no application there is no job for a hosted platform.
fn formats() -> impl TypedValueParser<Value = Format> {
    clap::builder::PossibleValuesParser::new(["text", "json", "shell", "properties"])
        .try_map(|name| Format::from_str(&name, false))
}

pub fn run(call: &Call, arguments: &Arguments) -> Result<ExitCode> {
    if arguments.shape == "auto" {
        return Err(Error::new("`size` contacts no cluster").fix("`sparkrig cluster` shows the detected shape"));
    }
    let choices = Choices {
        action: arguments.format.action(),
        destination: Destination::Manager(Manager::Yarn),
        profiles_file: choices::profiles_file(arguments.profiles_file.clone(), &call.env),
        vars: choices::variables(&arguments.var, "--var")?,
        cluster: Some(arguments.shape.clone()),
        sizing: SizingOptions { shuffle_size: arguments.shuffle_size, ..SizingOptions::default() },
        ..Choices::default()
    };
    let inputs = launch::read(call.request(Line::default(), choices)?)?;
    print::plan(&launch::prepare_sizes(inputs, arguments.manager)?.shown, arguments.format)
}
