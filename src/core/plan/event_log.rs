//! What a launch adds to its own event log, for `history` and for the launches that learn from it.

use crate::core::merge::{Facts, Merged};
use crate::core::request::{Action, Inputs};
use crate::core::review::{recorded, run};
use crate::core::settings::{Origin, Setting, Source};
use crate::core::sizing::Sizing;
use crate::core::spark::key::{self, Key};

/// Spark's own rate, every ten seconds, misses a short stage's peak.
const POLLING_INTERVAL: &str = "2s";

pub fn add_keys(inputs: &Inputs, merged: &mut Merged, sizing: &Sizing, facts: &Facts) {
    let starts_here =
        inputs.choices.destination.is_here() && !merged.target.is_remote && !inputs.line.is_kill_or_status();
    if !starts_here || inputs.choices.action == Action::Inspect || !merged.conf.is_on(&key::EVENT_LOG_ENABLED) {
        return;
    }
    let mut added: Vec<(&Key, String)> = merged.identity(&inputs.choices.profiles).properties().collect();
    if !sizing.filled.is_empty() {
        let pairs = Vec::from_iter(sizing.filled.iter().map(|filled| format!("{}={}", filled.key, filled.value)));
        added.push((&recorded::FILLED, pairs.join(",")));
    }
    if let Some(advice) = facts.advice() {
        added.extend(advice.carried.iter().map(|(key, value)| (key, value.to_owned())));
    }
    if facts.earlier_runs.is_some() {
        added.push((&recorded::LEARNS, true.to_string()));
        added.push((&run::POLLING_INTERVAL, POLLING_INTERVAL.to_owned()));
        let job = super::size::job(inputs, merged);
        if job.has_worker_processes() && job.manager.is_some() {
            added.push((&run::MEASURES_PROCESSES, true.to_string()));
        }
    }
    for (key, value) in added {
        if !merged.conf.has(key) {
            merged.settings.put_over(Setting::new(key, value, Source::Sparkrig, Origin::EventLog));
        }
    }
}
