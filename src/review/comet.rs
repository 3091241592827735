//! How much of a run Comet ran natively, and what it left to Spark.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::base::secret::Redactor;
use crate::runs::amount::{Fraction, Millis};
use crate::runs::query::{Operator, Query};
use crate::runs::{Run, redact};
use crate::runtime::comet;

const MAX_FALLBACKS: usize = 20;
const TAKES_SPARKS_PARQUET: &str = "spark.comet.convert.parquet.enabled";

#[derive(Debug, Serialize)]
pub struct Native {
    /// Of the plans that were kept.
    pub operators: u64,
    pub native_operators: u64,
    /// The share of task time in stages of which Comet ran every operator after the scan.
    pub native_fraction: Option<Fraction>,
    /// The costliest first.
    pub fallbacks: Vec<Fallback>,
}

/// An operator at which Spark took over. All that takes its rows runs in Spark too, unless it reads for Comet.
#[derive(Debug, Serialize)]
pub struct Fallback {
    pub operator: String,
    /// Spark 3 does not log it.
    pub reason: Option<String>,
    /// The query in which it cost most.
    pub query: u64,
    /// Of the stages that it ran in.
    pub task_time_ms: Millis,
}

/// `None` for a run without Comet.
pub fn native(run: &Run, redactor: &Redactor) -> Option<Native> {
    if !comet::is_used(&run.conf) {
        return None;
    }
    let mut task_times: BTreeMap<u64, Millis> = BTreeMap::new();
    for stage in &run.stages {
        *task_times.entry(stage.id).or_default() += stage.work.task_time;
    }
    let time_of = |stages: &mut dyn Iterator<Item = &u64>| stages.filter_map(|id| task_times.get(id)).copied().sum();
    let all = run.queries.iter().flat_map(|query| query.operators.iter().map(move |operator| (query, operator)));
    let ran = all.filter(|(_, operator)| does_work(operator) && !operator.is_repeat && !operator.stages.is_empty());
    let (native, in_spark): (Vec<_>, Vec<_>) = ran.partition(|(_, operator)| is_native(operator));
    let takes_sparks_parquet = run.conf.is_on(TAKES_SPARKS_PARQUET);
    let can_feed_comet =
        |operator: &Operator| is_native(operator) || takes_sparks_parquet && operator.name.starts_with("Scan parquet");
    let with_comet = BTreeSet::from_iter(native.iter().flat_map(|(_, it)| &it.stages));
    let with_spark =
        BTreeSet::from_iter(in_spark.iter().filter(|(_, it)| !can_feed_comet(it)).flat_map(|(_, it)| &it.stages));
    let native_time: Millis = time_of(&mut with_comet.difference(&with_spark).copied());

    let mut alike: BTreeMap<_, Vec<(&Query, &Operator)>> = BTreeMap::new();
    for &(query, operator) in in_spark.iter().filter(|(query, it)| inputs(query, it).into_iter().all(can_feed_comet)) {
        let name = operator.name.split(' ').take(2).collect::<Vec<_>>().join(" ");
        alike.entry((name, query.fallbacks.get(&operator.name))).or_default().push((query, operator));
    }
    let mut fallbacks = Vec::from_iter(alike.into_iter().filter_map(|((name, reason), uses)| {
        let (costliest, _) = uses.iter().max_by_key(|(_, operator)| time_of(&mut operator.stages.iter()))?;
        let stages = BTreeSet::from_iter(uses.iter().flat_map(|(_, operator)| &operator.stages));
        Some(Fallback {
            operator: redact::label(redactor, &name),
            reason: reason.map(|reason| redact::label(redactor, reason)),
            query: costliest.id,
            task_time_ms: time_of(&mut stages.into_iter()),
        })
    }));
    fallbacks.sort_by_key(|fallback| Reverse(fallback.task_time_ms));
    fallbacks.truncate(MAX_FALLBACKS);
    Some(Native {
        operators: (native.len() + in_spark.len()) as u64,
        native_operators: native.len() as u64,
        native_fraction: native_time.share_of(task_times.values().copied().sum()),
        fallbacks,
    })
}

fn is_native(operator: &Operator) -> bool {
    operator.name.starts_with("Comet")
}

/// Comet gives its reason for a write at `WriteFiles`.
fn does_work(operator: &Operator) -> bool {
    !operator.is_wrapper() || operator.name == "WriteFiles"
}

/// The nearest operators below it that do work.
fn inputs<'a>(query: &'a Query, operator: &Operator) -> Vec<&'a Operator> {
    let mut below = operator.children.clone();
    let mut inputs = Vec::new();
    while let Some(input) = below.pop().and_then(|index| query.operators.get(index)) {
        if does_work(input) {
            inputs.push(input);
        } else {
            below.extend(&input.children);
        }
    }
    inputs
}
