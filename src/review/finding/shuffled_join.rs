//! `shuffled-join`: a join shuffled a large side, although the other was small enough to broadcast.

use super::indexed::Indexed;
use super::loss::{Claim, Loss};
use super::{plan, skew};
use crate::review::tuning::Tuning;
use crate::runs::amount::{Bytes, Millis};
use crate::runs::query::{Operator, Query};

const MAX_BROADCAST: Bytes = Bytes::mib(100);
/// A broadcast takes several times its size, in the driver and in each executor.
const HEAP_PER_BROADCAST: u64 = 20;
const MIN_RATIO: u64 = 10;

/// What shuffling and sorting a row costs a core at most, and the most of a stage that is blamed on it.
const NANOS_PER_ROW: f64 = 1000.0;
const SPEED: Bytes = Bytes::mib(100);
const MAX_SHARE: f64 = 0.7;

pub fn find(indexed: &Indexed, query: &Query) -> Vec<Loss> {
    let joins = plan::operators(query).filter(|(_, it)| {
        ["SortMergeJoin", "ShuffledHashJoin", "CometHashJoin"].iter().any(|name| it.name.contains(name))
    });
    joins.filter_map(|(_, join)| judge(indexed, query, join)).collect()
}

fn judge(indexed: &Indexed, query: &Query, join: &Operator) -> Option<Loss> {
    let shuffle = |side: usize| {
        let mut below = plan::downwards(query, *join.children.get(side)?);
        let exchange = below
            .find(|it| !it.is_wrapper() && it.sparks_name() != "Sort")
            .filter(|it| it.sparks_name() == "Exchange")?;
        Some((Bytes(exchange.metric("data size")?), exchange))
    };
    let left = shuffle(0)?;
    let right = shuffle(1)?;
    let is_right_small = right.0 <= left.0;
    let ((small, _), (large, exchange)) = if is_right_small { (right, left) } else { (left, right) };
    // The side whose rows an outer join keeps cannot be broadcast.
    let kinds: &[&str] = if is_right_small { &["], Inner", "], Left"] } else { &["], Inner", "], RightOuter"] };
    let heap = Bytes::mib(indexed.run.heap().min(indexed.run.driver_heap()).0);
    let fits = small <= MAX_BROADCAST.min(heap.per(HEAP_PER_BROADCAST));
    // A shuffle that the code asked for would stay.
    let is_for_join = !exchange.text.contains("REPARTITION");
    if !fits || small > large.per(MIN_RATIO) || !is_for_join || !kinds.iter().any(|kind| join.text.contains(kind)) {
        return None;
    }
    let stages = indexed.stages(&exchange.stages);
    if stages.iter().any(|stage| skew::is_skewed(stage)) {
        return None;
    }
    let mut spent = Millis((exchange.rows()? as f64 * NANOS_PER_ROW / 1e6) as u64);
    spent += large.time_at(SPEED);
    let share = spent.fraction_of(stages.iter().map(|stage| stage.work.task_time).sum()).min(MAX_SHARE);
    let keys = indexed.quoted(&plan::first_list(join)?);
    let side = if is_right_small { "right" } else { "left" };
    Some(Loss {
        check: "shuffled-join",
        evidence: format!("the join on {keys} shuffled {large}, although its {side} side has only {small}"),
        advice: "broadcast the small side, with broadcast() or a BROADCAST hint, as long as it stays small".to_owned(),
        tuning: Tuning::default(),
        place: indexed.place(stages.first()?),
        claims: stages.iter().map(|stage| Claim::of_stage(stage, share)).collect(),
    })
}
