//! Prints the record of a plan that is not to be launched.

use std::process::ExitCode;

use super::format::Format;
use crate::base::diagnostic;
use crate::base::error::Result;
use crate::export::job::JobTable;
use crate::export::{platform, properties, toml};
use crate::launch::output::{explain, json, shell, trace};
use crate::launch::record::Record;
use crate::sys::terminal;

pub fn record(record: &Record, format: Format) -> Result<ExitCode> {
    match format {
        // A job is made from the line, not from its plan.
        Format::Text | Format::Toml => terminal::print(&explain::explain(record, terminal::stdout_width()))?,
        Format::Json => terminal::print_bytes(json::json(record).as_bytes())?,
        Format::Shell => export(record, &shell::shell(record)?, None)?,
        Format::Properties => export(record, &properties::properties(record), properties::note(record).as_deref())?,
        Format::Platform(platform) => export(record, &platform::export(record, platform)?, Some(platform.note))?,
    }
    Ok(u8::from(record.has_error()).into())
}

/// Standard output holds only what another program is to read.
fn export(record: &Record, data: &str, note: Option<&str>) -> Result<()> {
    let columns = terminal::stderr_width();
    let note = note.map(|note| diagnostic::note(note, columns)).unwrap_or_default();
    terminal::log(&[trace::notes(record, columns), note, trace::findings(record, columns)].concat());
    terminal::print_bytes(data.as_bytes())
}

/// On standard error.
pub fn notes<'a>(notes: impl IntoIterator<Item = &'a String>) {
    for note in notes {
        terminal::log(&diagnostic::note(note, terminal::stderr_width()));
    }
}

pub fn job(job: &JobTable) -> Result<ExitCode> {
    notes(&job.notes);
    terminal::print_bytes(toml::toml(job).as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
