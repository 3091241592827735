//! `sparkrig diff`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::call::Call;
use crate::core::check;
use crate::core::common::error::Result;
use crate::core::common::prose::listed;
use crate::core::profile;
use crate::core::render::diagnostic;
use crate::core::render::profiles::diff;
use crate::edge::host::profiles::revisions;
use crate::edge::host::terminal;

const MOST_FAULTS: usize = 10;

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
    let comparison = profile::diff::between(files.before, files.after, &check::names())?;
    let faults = comparison.faults.iter().take(MOST_FAULTS);
    let mut notes: Vec<_> = faults
        .map(|fault| format!("a change may be missing here, because of {}: {}", fault.place, fault.message))
        .collect();
    if !files.untracked.is_empty() {
        let names = listed(files.untracked.iter().map(|path| path.display()));
        notes.push(format!("changes in {names} are not shown, since this repository does not hold them at {revision}"));
    }
    notes.iter().for_each(|note| terminal::log(&diagnostic::note(note, terminal::stderr_width())));
    match format {
        Format::Text => terminal::print(&diff::text(&comparison.differences, revision)),
        Format::Json => terminal::print_bytes(diff::json(&comparison.differences, revision).as_bytes()),
        Format::Markdown => terminal::print_bytes(diff::markdown(&comparison.differences, revision).as_bytes()),
    }
}
