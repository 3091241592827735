//! `not-granted`: the cluster started fewer executors than the run asked for.

use crate::review::draft::Draft;
use crate::review::tuning::Tuning;
use crate::runs::Run;
use crate::runs::amount::{Count, Millis};
use crate::spark::key::{self, Key};

/// A run that ends this soon after an executor arrives may not have waited for the others.
const STILL_ARRIVING: Millis = Millis::seconds(2);

/// Nor has one that ended this soon with no stage.
const NEVER_BEGAN: Millis = Millis::seconds(30);

pub fn find(run: &Run) -> Option<Draft> {
    let granted = run.executors.peak;
    let waited = run.end - run.executors.last_added.max(run.application.start?);
    if run.is_local() || run.has_gaps || waited < if run.first_stage.is_some() { STILL_ARRIVING } else { NEVER_BEGAN } {
        return None;
    }
    let over = |key: &Key| run.conf.number::<u64>(key).filter(|&asked| asked > granted);
    let short_of = |asked| format!("{} of the {} asked for started", Count(granted), Count(asked).of("executor"));
    let evidence = match run.conf.number::<u64>(&key::CORES_MAX) {
        _ if run.is_dynamic() => short_of(run.job().initial_executors().filter(|&asked| asked > granted)?),
        Some(asked) if run.is_standalone() => {
            let cores = run.executors.peak_cores;
            let step = run.conf.number(&key::EXECUTOR_CORES).unwrap_or(1);
            if asked.saturating_sub(cores) < step {
                return None;
            }
            format!("{} of the {} asked for were granted", Count(cores), Count(asked).of("core"))
        }
        _ => short_of(over(&key::EXECUTOR_INSTANCES)?),
    };
    // The cluster may have room next time, so this is no reason to ask for less.
    let fix = match granted {
        0 => "check that an executor fits a node and your queue or quota",
        _ => "the cluster was busy, or your queue or quota is too small: `sparkrig cluster` shows your share",
    };
    Some(Draft { check: "not-granted", evidence, fix: fix.to_owned(), tuning: Tuning::default() })
}
