//! From a run's measurements to findings, and to settings for the next run.

pub mod change;
mod compare;
pub mod finding;
pub mod memory;
pub mod output;
mod partitions;

use change::{Change, Draft};

use crate::base::finding::{Finding, Level};
use crate::runs::run::Run;
use crate::spark::conf::Conf;

#[derive(Clone, Debug, PartialEq)]
pub struct Review {
    pub findings: Vec<Finding>,
    /// Only what should change.
    pub suggested: Conf,
}

pub fn review(run: &Run) -> Review {
    let mut findings = Vec::new();
    let mut all = Change::default();
    for Draft { check, evidence, fix, change } in finding::drafts(run) {
        let key = change.differences(run).iter().last().map(|(key, _)| key.to_string());
        findings.push(Finding { check, level: Level::Warning, key, message: evidence, fix });
        all = all.and(change);
    }
    Review { findings, suggested: all.differences(run) }
}
