//! `not-granted`: the cluster started fewer executors than the run asked for.

use super::loss::{Claim, Loss, Period};
use crate::review::tuning::Tuning;
use crate::runs::Run;
use crate::runs::amount::{Count, Millis};
use crate::runs::time::Part;
use crate::spark::key::{self, Key};

/// A run that ends this soon after an executor arrives may not have waited for the others.
const STILL_ARRIVING: Millis = Millis::seconds(2);

/// Nor has one that ended this soon with no stage.
const NEVER_BEGAN: Millis = Millis::seconds(30);

/// A manager takes up to this long to start an executor, even when it has room.
const SLOW_START: Millis = Millis::seconds(60);

pub fn find(run: &Run) -> Option<Loss> {
    let waited = if run.executors.peak == 0 { run.duration()? } else { run.time[Part::Waiting] };
    let mut claims = vec![Claim { period: Period::Waiting, length: waited, share: 1.0 }];
    let evidence = match shortfall(run) {
        Some((evidence, granted)) => {
            // More executors shorten only the stages whose tasks queued.
            claims.extend(run.stages.iter().map(|stage| {
                let useful = (run.slots() as f64 / stage.partitions as f64).max(granted);
                Claim::of_stage(stage, 1.0 - useful)
            }));
            evidence
        }
        None if waited >= SLOW_START && !run.is_local() && run.executors.peak > 0 => {
            format!("stages waited {waited} for an executor")
        }
        None => return None,
    };
    // The cluster may have room next time, so this is no reason to ask for less.
    let advice = match run.executors.peak {
        0 => "check that an executor fits a node and your queue or quota",
        _ => "the cluster was busy, or your queue or quota is too small: `sparkrig cluster` shows your share",
    };
    Some(Loss {
        check: "not-granted",
        evidence,
        advice: advice.to_owned(),
        tuning: Tuning::default(),
        place: None,
        claims,
    })
}

/// In words, and the part that was granted.
fn shortfall(run: &Run) -> Option<(String, f64)> {
    let granted = run.executors.peak;
    let waited = run.end - run.executors.last_added.max(run.application.start?);
    if run.is_local()
        || run.lacks_events
        || waited < if run.first_stage.is_some() { STILL_ARRIVING } else { NEVER_BEGAN }
    {
        return None;
    }
    let over = |key: &Key| run.conf.number::<u64>(key).filter(|&asked| asked > granted);
    let short_of = |asked| {
        let words = format!("{} of the {} asked for started", Count(granted), Count(asked).of("executor"));
        (words, granted as f64 / asked as f64)
    };
    match run.conf.number::<u64>(&key::CORES_MAX) {
        _ if run.is_dynamic() => run.job().initial_executors().filter(|&asked| asked > granted).map(short_of),
        Some(asked) if run.is_standalone() => {
            let cores = run.executors.peak_cores;
            let step = run.conf.number(&key::EXECUTOR_CORES).unwrap_or(1);
            let words = format!("{} of the {} asked for were granted", Count(cores), Count(asked).of("core"));
            (asked.saturating_sub(cores) >= step).then_some((words, cores as f64 / asked as f64))
        }
        _ => over(&key::EXECUTOR_INSTANCES).map(short_of),
    }
}
