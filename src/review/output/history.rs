//! Recent runs, one to a line.

use jiff::tz::TimeZone;
use serde::Serialize;

use super::chart::EIGHTHS;
use super::json::{Application, Measured};
use super::layout::{hours, or_dash, table};
use crate::base::diagnostic;
use crate::base::text::{self, ACCENT};
use crate::runs::eventlog::Listing;
use crate::runs::outcome::Outcome;
use crate::runs::{Run, redact};
use crate::spark::size::Mib;

pub fn screen(listing: &Listing, zone: &TimeZone, terminal: Option<usize>) -> String {
    let mut text = if listing.runs.is_empty() { String::new() } else { list(&listing.runs, zone, terminal) };
    text.extend(listing.notes.iter().map(|note| diagnostic::note(note, terminal)));
    text
}

fn list(runs: &[Run], zone: &TimeZone, terminal: Option<usize>) -> String {
    let are_alike = runs.iter().all(|run| run.application.name == runs[0].application.name);
    let mut rows = vec![["Started", "Outcome", "Time", "Size", "GiB-h", "Core-h", "Id", "Name"].map(String::from)];
    for run in runs {
        let start = run.application.start.map(|start| zone.to_datetime(start.timestamp()).strftime("%Y-%m-%d %H:%M"));
        let cores = run.cores_per_executor();
        let heap = run.heap();
        let size = if run.is_local() {
            format!("local {cores}x{heap}")
        } else {
            format!("{}x{cores}x{heap}", run.executors.peak)
        };
        rows.push([
            or_dash(start),
            run.outcome().to_string(),
            or_dash(run.duration()),
            size,
            hours(run.gib_hours()),
            hours(run.core_hours()),
            or_dash(run.application.id.as_ref()),
            redact::redactor(run).text(run.application.name.as_deref().unwrap_or("-")).into_owned(),
        ]);
    }
    // The id is there to be pasted, so it is never cut.
    if are_alike {
        let name = rows[1][7].clone();
        let rows: Vec<_> = rows.into_iter().map(|[figures @ .., _name]| figures).collect();
        let trend = trend(runs).map(|trend| format!("\n{trend}")).unwrap_or_default();
        return format!("Runs of {}\n{}{trend}", text::escape(&name), table(&rows, b"<<>>>><", usize::MAX));
    }
    table(&rows, b"<<>>>><<", terminal.unwrap_or(usize::MAX))
}

/// Of the finished runs, since one that failed early looks cheap.
fn trend(runs: &[Run]) -> Option<String> {
    let finished: Vec<&Run> =
        runs.iter().rev().filter(|run| run.outcome() == Outcome::Finished && run.work.tasks > 0).collect();
    let [first, .., last] = finished[..] else { return None };
    let line = |name: &str, measure: fn(&Run) -> f64, shown: fn(&Run) -> String| {
        let most = finished.iter().map(|run| measure(run)).fold(f64::MIN_POSITIVE, f64::max);
        let bars: String =
            finished.iter().map(|run| EIGHTHS[((measure(run) / most * 7.0).round() as usize).min(7)]).collect();
        format!("  {name:9}  {ACCENT}{bars}{ACCENT:#}  {} to {}\n", shown(first), shown(last))
    };
    let time = line("Time", |run| run.duration().unwrap_or_default().0 as f64, |run| or_dash(run.duration()));
    let memory = line("GiB-hours", Run::gib_hours, |run| hours(run.gib_hours()));
    Some(format!("Trend of the finished runs, oldest first\n{time}{memory}"))
}

/// Fields may be added, never renamed.
#[derive(Serialize)]
struct Document<'a> {
    format: u32,
    runs: Vec<Listed<'a>>,
    notes: &'a [String],
}

#[derive(Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    application: Application<'a>,
    executor_cores: u64,
    heap_mib: Mib,
    #[serde(flatten)]
    measured: Measured,
}

pub fn json(Listing { runs, notes }: &Listing) -> String {
    let runs = runs.iter().map(|run| Listed {
        application: Application::of(run, &redact::redactor(run)),
        executor_cores: run.cores_per_executor(),
        heap_mib: run.heap(),
        measured: Measured::of(run),
    });
    text::json(&Document { format: 1, runs: runs.collect(), notes })
}
