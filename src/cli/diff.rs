//! `sparkrig diff`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::call::Call;
use crate::base::error::Result;
use crate::base::prose::listed;
use crate::check;
use crate::profile::FileError;
use crate::profile::diff::{compare, output, revisions};
use crate::sys::terminal;

const MAX_FAULTS: usize = 10;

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
    let comparison = compare::between(files.before, files.after, &files.repository, &check::names())?;
    let note = |FileError { place, message, .. }: &FileError| {
        let file = files.repository.file_name(place.path());
        format!("a change may be missing here, because of {file}:{}: {message}", place.line())
    };
    let mut notes: Vec<_> = comparison.faults.iter().take(MAX_FAULTS).map(note).collect();
    if !files.untracked.is_empty() {
        let names = listed(files.untracked.iter().map(|path| files.repository.file_name(path)));
        notes.push(format!("changes in {names} are not shown, since this repository does not hold them at {revision}"));
    }
    match format {
        Format::Text => terminal::print(&output::text(&comparison.differences, &notes, revision)),
        Format::Json => terminal::print_bytes(output::json(&comparison.differences, &notes, revision).as_bytes()),
        Format::Markdown => {
            terminal::print_bytes(output::markdown(&comparison.differences, &notes, revision).as_bytes())
        }
    }
}
