//! A review as one screen: how it ended, where its time went, and what to change.

use super::costliest::costliest;
use super::layout::{columns, heading, labelled, page, section, title};
use super::snippet::snippet;
use super::{speed, time};
use crate::base::diagnostic;
use crate::base::finding::Finding;
use crate::base::secret::Redactor;
use crate::base::text::{ERROR, GOOD};
use crate::review::Review;
use crate::review::changed::{self, Change};
use crate::runs::amount::{Bytes, Count};
use crate::runs::outcome::Outcome;
use crate::runs::{Partitioning, Run, redact};
use crate::spark::key;

const CHANGES_SHOWN: usize = 6;

/// `terminal` is its width. Into a file or pipe, sentences are not wrapped. `is_profile` tells the names that are taken.
pub fn screen(run: &Run, review: &Review, terminal: Option<usize>, is_profile: impl Fn(&str) -> bool) -> String {
    let redactor = redact::redactor(run);
    let columns = columns(terminal);
    let shown = |findings: &[Finding]| findings.iter().map(|it| diagnostic::finding(it, terminal)).collect::<String>();
    // A failure is the first finding, and stands with the outcome.
    let (failure, findings) = review.findings.split_at(run.failure.is_some().into());
    let mut head = title(run, &redactor, columns) + &outcome(run, columns) + &shown(failure);
    head.extend(run.notes.iter().map(|note| diagnostic::note(note, terminal)));
    let mut facts = section("Settings", &settings(run, &redactor), columns);
    facts += &section("Changed", &changes(run, &redactor), columns);
    if run.has_log() {
        facts += &section("Measured", &measured(run), columns);
        facts += &speed::comet(run, &redactor, columns);
        facts += &speed::faster(run, columns);
    }
    let findings = if review.findings.is_empty() { format!("{GOOD}No findings.{GOOD:#}\n") } else { shown(findings) };
    let snippet = snippet(run, &redactor, &review.suggested, is_profile);
    page([
        head,
        time::screen(run, columns),
        costliest(run, &redactor, columns),
        facts,
        findings,
        snippet.unwrap_or_default(),
    ])
}

fn outcome(run: &Run, columns: usize) -> String {
    let status = run.exit_status().map(|status| format!(", exit status {status}")).unwrap_or_default();
    let outcome = match run.outcome() {
        Outcome::Succeeded => format!("{GOOD}succeeded{GOOD:#}"),
        Outcome::Failed => format!("{ERROR}failed{ERROR:#}{status}"),
        Outcome::Unfinished => "unfinished".to_owned(),
        Outcome::Ended => {
            let text = "ended: the exit status is not known, and the driver's own errors leave no mark in the log";
            return labelled("Outcome", text, columns);
        }
    };
    format!("{}{outcome}\n", heading("Outcome"))
}

/// The settings that bear on the findings. The JSON has all of them.
fn settings(run: &Run, redactor: &Redactor) -> Vec<String> {
    let executors = [
        &key::EXECUTOR_INSTANCES,
        &key::CORES_MAX,
        &key::EXECUTOR_CORES,
        &key::EXECUTOR_MEMORY,
        &key::EXECUTOR_OVERHEAD,
        &key::PYSPARK_MEMORY,
    ];
    let dynamic = [&key::DYNAMIC_ALLOCATION, &key::MIN_EXECUTORS, &key::MAX_EXECUTORS];
    let anywhere = [
        &key::DRIVER_MEMORY,
        &key::OFF_HEAP_SIZE,
        &key::MEMORY_FRACTION,
        &key::TASK_CPUS,
        &key::SHUFFLE_PARTITIONS,
        &key::DEFAULT_PARALLELISM,
    ];
    let mut keys = vec![&key::MASTER];
    if !run.is_local() {
        keys.extend(executors);
    }
    if run.is_dynamic() {
        keys.extend(dynamic);
    }
    keys.extend(anywhere);
    let in_stages = run.stages.iter().find_map(|stage| match stage.partitioning {
        Partitioning::SqlShuffle(setting) => Some(setting),
        _ => None,
    });
    let setting = |key: &key::Key| {
        let used = if *key == key::SHUFFLE_PARTITIONS { in_stages } else { None };
        let value = match (run.conf.get(key), used) {
            (_, Some(used)) if used != run.job().shuffle_partitions() => {
                format!("{used} (set in code)")
            }
            (Some(value), _) => redactor.value(key, value).into_owned(),
            (None, Some(default)) => format!("{default} (default)"),
            (None, None) if key == run.heap_key() && run.conf.has(&key::MASTER) => format!("{} (default)", run.heap()),
            (None, None) => return None,
        };
        Some(format!("{key}={value}"))
    };
    keys.into_iter().filter_map(setting).collect()
}

fn changes(run: &Run, redactor: &Redactor) -> Vec<String> {
    let changes = changed::by_application(run, redactor);
    let mut items =
        Vec::from_iter(changes.iter().take(CHANGES_SHOWN).map(|(key, Change { before, after })| match before {
            Some(before) => format!("{key} from {before} to {after}"),
            None => format!("{key} to {after}"),
        }));
    if changes.len() > CHANGES_SHOWN {
        items.push(format!("{} more in --format json", changes.len() - CHANGES_SHOWN));
    }
    if let Some(last) = items.last_mut() {
        *last += " (by the application)";
    }
    items
}

fn measured(run: &Run) -> Vec<String> {
    let failed = Some(run.work.failed_tasks).filter(|&failed| failed > 0);
    let failed = failed.map(|failed| format!(" ({} failed)", Count(failed))).unwrap_or_default();
    let amount = |bytes: Bytes, noun: &str| if bytes.0 == 0 { format!("no {noun}") } else { format!("{bytes} {noun}") };
    [
        Some(Count(run.work.tasks).of("task") + &failed),
        (!run.is_local()).then(|| Count(run.executors.peak).of("executor")),
        Some(amount(run.shuffle(), "shuffle")),
        Some(amount(run.work.disk_spill, "spill")),
        run.gc_fraction().map(|fraction| format!("{fraction} GC")),
        run.peak_heap.map(|peak| format!("{peak} peak heap")),
    ]
    .into_iter()
    .flatten()
    .collect()
}
