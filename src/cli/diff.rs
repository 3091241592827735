//! `sparkrig diff`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::call::Call;
use crate::base::error::Result;
use crate::check;
use crate::profile::diff::{compare, output, revisions};
use crate::sys::terminal;

#[derive(Args)]
pub struct Arguments {
    /// The git revision to compare the working tree with
    #[arg(value_name = "REV", default_value = "HEAD")]
    revision: String,
    /// The file to compare, in place of the nearest sparkrig.toml
    #[arg(long, value_name = "FILE")]
    profiles_file: Option<PathBuf>,
    /// What to print
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

pub fn run(call: &Call, Arguments { revision, profiles_file, format }: &Arguments) -> Result<()> {
    let files = revisions::read(profiles_file.as_deref(), revision, &call.env)?;
    let comparison = compare::between(files, &check::names())?;
    match format {
        Format::Text => terminal::print(&output::text(&comparison)),
        Format::Json => terminal::print_bytes(output::json(&comparison).as_bytes()),
        Format::Markdown => terminal::print_bytes(output::markdown(&comparison).as_bytes()),
    }
}
