//! Prints a plan that is not to be launched.

use std::process::ExitCode;

use super::format::Format;
use crate::base::diagnostic;
use crate::base::error::{Error, Result};
use crate::export::job::JobTable;
use crate::export::{self, platform, properties, toml};
use crate::launch::output::{explain, json, shell, trace};
use crate::launch::pass_through::DryRun;
use crate::launch::shown::ShownPlan;
use crate::sys::terminal;

pub fn plan(plan: &ShownPlan, format: Format) -> Result<ExitCode> {
    match format {
        // A job is made from the line, not from its plan.
        Format::Text | Format::Toml => terminal::print(&explain::explain(plan, terminal::stdout_width()))?,
        Format::Json => terminal::print_bytes(json::json(plan).as_bytes())?,
        Format::Shell => export(plan, &shell::shell(plan)?, None)?,
        Format::Properties => export(plan, &properties::properties(plan), properties::note(plan))?,
        Format::Platform(platform) => export(plan, &platform::export(plan, platform)?, Some(platform.note.into()))?,
    }
    Ok(u8::from(plan.has_error()).into())
}

/// Standard output holds only what another program is to read.
fn export(plan: &ShownPlan, data: &str, note: Option<String>) -> Result<()> {
    notes(plan.notes.iter().chain(&export::notes(plan)).chain(&note));
    terminal::log(&trace::findings(plan, terminal::stderr_width()));
    terminal::print_bytes(data.as_bytes())
}

pub fn pass_through(dry_run: &DryRun, format: Format) -> Result<()> {
    let exported = match format {
        Format::Text => return terminal::print(&dry_run.text(terminal::stdout_width())),
        Format::Json => return terminal::print_bytes(dry_run.json().as_bytes()),
        Format::Shell => dry_run.shell(),
        Format::Properties | Format::Toml | Format::Platform(_) => None,
    };
    notes(&dry_run.notes);
    let no_plan = || Error::new("this line has no plan to export").fix("use --format text or --format json");
    terminal::print_bytes(exported.ok_or_else(no_plan)?.as_bytes())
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
