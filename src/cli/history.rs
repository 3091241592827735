//! `sparkrig history`.

use jiff::tz::TimeZone;

use super::call::Call;
use super::context::Context;
use super::format::ReportFormat;
use crate::base::diagnostic;
use crate::base::error::Result;
use crate::base::prose::excerpt;
use crate::review::output::history;
use crate::runs::eventlog::{self, NO_RUN_FIX};
use crate::sys::terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// List only the runs of this application, job or script
    name: Option<String>,
    /// The most runs to list
    #[arg(long, value_name = "COUNT", default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..=1000))]
    limit: u16,
    /// Look on this History Server, not in spark.eventLog.dir
    #[arg(long, value_name = "URL")]
    history_server: Option<String>,
    /// How to print the list
    #[arg(long, value_enum, default_value_t = ReportFormat::Text)]
    format: ReportFormat,
    #[command(flatten)]
    context: Context,
}

pub fn run(call: &Call, arguments: &Arguments) -> Result<()> {
    let (_, lookup) = arguments.context.event_logs(call, arguments.history_server.clone())?;
    let mut runs = Vec::new();
    let mut notes = Vec::new();
    for run in eventlog::recent(arguments.name.as_deref(), arguments.limit.into(), &lookup)? {
        match run {
            Ok(run) => runs.push(run),
            Err(error) => notes.push(format!("a run is left out: {}", error.message)),
        }
    }
    if runs.is_empty() && notes.is_empty() {
        let named = arguments.name.as_ref().map(|name| format!(" of `{}`", excerpt(name))).unwrap_or_default();
        notes.push(format!("{} has no run{named} that belongs to you; {NO_RUN_FIX}", lookup.place()?));
    }
    if let ReportFormat::Json = arguments.format {
        return terminal::print_bytes(history::json(&runs, &notes).as_bytes());
    }
    let width = terminal::stdout_width();
    let list = if runs.is_empty() { String::new() } else { history::screen(&runs, &TimeZone::system(), width) };
    terminal::print(&(list + &notes.iter().map(|note| diagnostic::note(note, width)).collect::<String>()))
}
