//! Follows each query to its end. All keep what they read and wrote, and the longest also keep their plans.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::account::{Explained, Occasion};
use super::plan::{self, Sums};
use super::shared::Shared;
use super::{data, fallbacks};
use crate::runs::amount::{Bytes, Millis};
use crate::runs::place::Place;
use crate::runs::query::{Operator, Query, ROWS, Read, Source};
use crate::runs::time::Step;

/// The first two are reached only where Spark dropped the events that end queries.
const MAX_RUNNING: usize = 1000;
const MAX_RUNNING_BYTES: usize = 64 << 20;
const MAX_KEPT_BYTES: usize = 16 << 20;

/// At this many queries and reads, the shorter half of the queries goes.
const MAX_ITEMS: usize = 250_000;
const ITEMS_IN_QUERY: usize = 5;

/// Only wrappers stand above a write.
const MAX_WRITE_DEPTH: usize = 4;

#[derive(Default)]
pub struct Queries {
    running: BTreeMap<u64, (Query, Plan)>,
    running_bytes: usize,
    ended: Vec<Query>,
    items: usize,
    /// By their queries' durations and ids.
    plans: BTreeMap<(Millis, Reverse<u64>), Plan>,
    kept_bytes: usize,
    sources: Shared<Source>,
}

/// Adaptive execution replaces a plan many times, so it stays JSON until it is known to be needed.
#[derive(Default)]
struct Plan {
    json: Vec<u8>,
    sums: Sums,
    fallbacks: BTreeMap<String, String>,
}

impl Plan {
    fn bytes(&self) -> usize {
        self.json.len() + self.sums.len() * 64 + self.fallbacks.values().map(String::len).sum::<usize>()
    }
}

impl Queries {
    pub fn start(&mut self, query: Query) {
        let id = query.id;
        self.running.entry(id).or_default().0 = query;
    }

    pub fn replan(&mut self, id: u64, json: Vec<u8>, comets_plan: &str) {
        let Some((_, plan)) = self.running.get_mut(&id) else { return };
        self.running_bytes = self.running_bytes - plan.json.len() + json.len();
        plan.json = json;
        plan.fallbacks = fallbacks::read(comets_plan);
    }

    /// A query that must be taken as ended, so that memory stays bounded.
    pub fn overdue(&self) -> Option<u64> {
        let count = self.running.len();
        let is_full = count > MAX_RUNNING || count > 1 && self.running_bytes > MAX_RUNNING_BYTES;
        self.oldest().filter(|_| is_full)
    }

    pub fn oldest(&self) -> Option<u64> {
        self.running.keys().next().copied()
    }

    /// Adaptive execution names its stages after its own threads, and a description can hide the query's line. So the
    /// query and its stages share whichever has a line.
    pub fn add_stage(&mut self, id: u64, stage: u64, place: &Arc<Place>) -> Option<Occasion> {
        let (query, _) = self.running.get_mut(&id)?;
        if query.stages.last() != Some(&stage) {
            query.stages.push(stage);
        }
        if query.place.line.is_none() && place.line.is_some() {
            query.place = place.clone();
        }
        Some(occasion(query))
    }

    pub fn measure(&mut self, id: u64, stage: Option<u64>, updates: &[(u64, u64)]) {
        let Some((_, plan)) = self.running.get_mut(&id) else { return };
        for &(accumulator, update) in updates {
            let sum = plan.sums.entry((accumulator, stage)).or_default();
            *sum = sum.saturating_add(update);
        }
    }

    pub fn end(&mut self, id: u64, at: Millis) -> Option<(Occasion, Explained)> {
        let (mut query, plan) = self.running.remove(&id)?;
        self.running_bytes -= plan.json.len();
        let occasion = occasion(&query);
        if query.stages.is_empty() {
            return Some((occasion, Explained::default()));
        }
        query.duration = at - query.start;
        query.stages.sort_unstable();
        query.stages.dedup();
        let explained = self.summarise(&mut query, &plan);
        self.keep_plan(&query, plan);
        self.keep(query);
        Some((occasion, explained))
    }

    fn summarise(&mut self, query: &mut Query, plan: &Plan) -> Explained {
        let mut explained = Explained::default();
        let mut seen = BTreeSet::new();
        let nodes = plan::nodes(&plan.json).unwrap_or_default();
        for (index, node) in nodes.iter().enumerate() {
            let mut operator = || {
                Some(node.operator(&plan.sums, &mut seen, data::tells_source)).filter(|operator| !operator.is_repeat)
            };
            if data::is_scan(&node.name) {
                // A task that fails reports nothing, but the driver has counted the files.
                let has_run =
                    |scan: &Operator| !scan.stages.is_empty() || scan.metric("number of files read") > Some(0);
                let Some(mut scan) = operator().filter(has_run) else { continue };
                plan::place_empty_scan(&mut scan, index, &nodes, &plan.sums);
                explained.listing += Millis(scan.metric("metadata time").unwrap_or(0));
                // A scan that names nothing reads the driver's own objects.
                let Some(source) = Some(data::source(&scan)).filter(|source| !source.name().is_empty()) else {
                    continue;
                };
                query.reads.push(Read {
                    source: self.sources.share(source),
                    rows: scan.metric(ROWS),
                    files: scan.metric("number of files read"),
                    bytes: scan.metric("size of files read").map(Bytes),
                    stages: scan.stages,
                });
            } else if node.name.ends_with("BroadcastExchange") {
                let Some(broadcast) = operator() else { continue };
                for name in ["time to build", "time to broadcast"] {
                    explained.broadcasting += Millis(broadcast.metric(name).unwrap_or(0));
                }
            } else if index <= MAX_WRITE_DEPTH && query.write.is_none() && data::is_write(&node.name) {
                query.write = operator().map(|write| Box::new(data::write(&write)));
            }
        }
        query.reads.shrink_to_fit();
        explained
    }

    fn keep_plan(&mut self, query: &Query, plan: Plan) {
        self.kept_bytes += plan.bytes();
        let replaced = self.plans.insert((query.duration, Reverse(query.id)), plan);
        self.kept_bytes -= replaced.map_or(0, |plan| plan.bytes());
        while self.kept_bytes > MAX_KEPT_BYTES && self.plans.len() > 1 {
            self.kept_bytes -= self.plans.pop_first().map_or(0, |(_, plan)| plan.bytes());
        }
    }

    fn keep(&mut self, query: Query) {
        let items = |query: &Query| ITEMS_IN_QUERY + query.reads.len();
        self.items += items(&query);
        self.ended.push(query);
        if self.items > MAX_ITEMS {
            self.ended.sort_by_key(|query| Reverse(query.duration));
            self.ended.truncate(self.ended.len().div_ceil(2));
            self.items = self.ended.iter().map(items).sum();
        }
    }

    /// The queries that have ended, the longest first.
    pub fn finish(mut self) -> Vec<Query> {
        for query in &mut self.ended {
            let Some(plan) = self.plans.remove(&(query.duration, Reverse(query.id))) else { continue };
            query.operators = plan::operators(&plan::nodes(&plan.json).unwrap_or_default(), &plan.sums);
            query.fallbacks = plan.fallbacks;
        }
        self.ended.sort_by_key(|query| Reverse(query.duration));
        self.ended
    }
}

fn occasion(query: &Query) -> Occasion {
    let step = Step { place: query.place.clone(), query: Some(query.id) };
    Occasion { step, query_start: Some(query.start), is_listing: false }
}
