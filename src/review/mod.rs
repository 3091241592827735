//! From a run's measurements to findings, and to settings for the next run.
//!
//! Each `finding` gives a `draft` with a `tuning`. `faster` suggests profiles, and `comet` says what Comet ran.
//! `output` prints a review, a comparison of two runs, or a history.

mod changed;
mod comet;
mod compare;
mod draft;
mod faster;
mod finding;
pub mod memory;
pub mod output;
mod partitions;
pub mod text;
mod tuning;

use draft::{Draft, Ranked};
pub use finding::{drafts, pressure};
use serde::Serialize;
pub use tuning::Tuning;

use crate::base::finding::{Finding, Level};
use crate::runs::Run;
use crate::runs::amount::Millis;
use crate::spark::conf::Conf;

#[derive(Clone, Debug, PartialEq)]
pub struct Review {
    pub findings: Vec<Finding>,
    /// One for each finding.
    pub costs: Vec<Cost>,
    /// Only what should change.
    pub suggested: Conf,
}

/// About how much wall time a fault cost, and where in the code. Only a finding about time has either.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Cost {
    pub cost_ms: Option<Millis>,
    pub place: Option<String>,
}

pub fn review(run: &Run) -> Review {
    let mut findings = Vec::new();
    let mut costs = Vec::new();
    let mut all = Tuning::default();
    for Ranked { draft: Draft { check, evidence, fix, tuning }, cost, place } in drafts(run) {
        let key = tuning.conf(run).iter().last().map(|(key, _)| key.to_string());
        findings.push(Finding { check, level: Level::Warning, key, message: evidence, fix });
        costs.push(Cost { cost_ms: cost, place });
        all = all.and(tuning);
    }
    Review { findings, costs, suggested: all.conf(run) }
}
