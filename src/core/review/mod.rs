//! From a run's measurements to findings, and to settings for the next run.

pub mod amount;
mod change;
pub mod compare;
mod finding;
pub mod learn;
pub mod memory;
pub mod outcome;
mod partitions;
pub mod recorded;
pub mod redact;
pub mod run;
pub mod timeline;

use change::{Change, Verdict};
pub use run::Run;

use crate::core::common::finding::{Finding, Level};
use crate::core::spark::conf::Conf;

#[derive(Clone, Debug, PartialEq)]
pub struct Review {
    pub findings: Vec<Finding>,
    /// Only what should change.
    pub suggested: Conf,
}

pub fn review(run: &Run) -> Review {
    let mut findings = Vec::new();
    let mut all = Change::default();
    for Verdict { check, evidence, fix, change } in finding::verdicts(run) {
        let key = change.differences(run).iter().last().map(|(key, _)| key.to_string());
        findings.push(Finding { check, level: Level::Warning, key, message: evidence, fix });
        all = all.and(change);
    }
    Review { findings, suggested: all.differences(run) }
}
