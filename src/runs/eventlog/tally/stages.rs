//! Sums tasks into stages, and of very many keeps only those that stand out.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::runs::amount::{Bytes, Millis};
use crate::runs::eventlog::event;
use crate::runs::eventlog::event::{StageInfo, TaskEvent};
use crate::runs::stage::{Partitioning, Stage, Work};

/// When this many are held, about half go: all but those still running and the first by each measure.
const MAX_HELD: usize = 2048;
/// A review adds up the stages of a loop, however short each is.
const MAX_HELD_FOR_REVIEW: usize = 50_000;
const MAX_RUNNING: usize = MAX_HELD / 4;

const MEASURES: [fn(&Stage) -> u64; 6] = [
    |stage| stage.work.run_time.0,
    |stage| stage.duration.0,
    |stage| stage.delay.0,
    |stage| stage.work.disk_spill.0,
    |stage| stage.work.shuffle_written.0,
    |stage| if matches!(stage.partitioning, Partitioning::SqlShuffle(_)) { stage.partitions } else { 0 },
];

/// A stage and its attempt.
pub type StageId = (u64, u64);

#[derive(Default)]
pub struct Stages {
    held: BTreeMap<StageId, Box<StageTally>>,
    pub is_for_review: bool,
}

#[derive(Default)]
pub struct StageTally {
    pub stage: Stage,
    pub submitted: Option<Millis>,
    pub is_running: bool,
    /// What one of its tasks takes, where its resource profile says.
    pub millicores: Option<u32>,
    /// The successful tasks by their times, rounded to within 1% so that there are few.
    times: BTreeMap<Millis, Alike>,
    last_launch: Millis,
    slowest_finish: Millis,
}

/// How many tasks took one time, and what the first of them read.
struct Alike {
    count: u64,
    rows: u64,
    bytes: Bytes,
}

impl Stages {
    pub fn entry(&mut self, (id, attempt): StageId) -> &mut StageTally {
        let limit = if self.is_for_review { MAX_HELD_FOR_REVIEW } else { MAX_HELD };
        if self.held.len() >= limit {
            self.thin_out(limit / 2 / MEASURES.len());
        }
        let new = || StageTally { stage: Stage { id, attempt, ..Stage::default() }, ..StageTally::default() };
        self.held.entry((id, attempt)).or_insert_with(|| Box::new(new()))
    }

    pub fn get(&self, id: StageId) -> Option<&StageTally> {
        self.held.get(&id).map(Box::as_ref)
    }

    pub fn get_mut(&mut self, id: StageId) -> Option<&mut StageTally> {
        self.held.get_mut(&id).map(Box::as_mut)
    }

    /// The stages, the costliest first. Those still running are measured until `end`.
    pub fn finish(self, end: Millis) -> Vec<Stage> {
        let finish = |mut tally: Box<StageTally>| {
            if tally.is_running {
                tally.complete(end);
            }
            tally.settle();
            tally.stage
        };
        let mut stages: Vec<_> = self.held.into_values().map(finish).collect();
        stages.sort_by_cached_key(|stage| Reverse(stage.work.run_time));
        stages
    }

    fn thin_out(&mut self, kept_by_each: usize) {
        self.held.values_mut().for_each(|tally| tally.settle());
        let running = self.held.iter().rev().filter(|(_, tally)| tally.is_running);
        let mut kept: BTreeSet<_> = running.take(MAX_RUNNING).map(|(&id, _)| id).collect();
        for measure in MEASURES {
            let mut ranked: Vec<_> =
                self.held.iter().map(|(&id, tally)| (Reverse(measure(&tally.stage)), id)).collect();
            kept.extend(ranked.select_nth_unstable(kept_by_each).0.iter().map(|&(_, id)| id));
        }
        self.held.retain(|id, _| kept.contains(id));
    }
}

impl StageTally {
    pub fn add(&mut self, task: &TaskEvent, work: &Work, succeeded: bool) {
        self.stage.work.add(work);
        let is_complete = self.submitted.is_some() && !self.is_running;
        if !succeeded || is_complete {
            return;
        }
        let dropped_bits = work.run_time.0.checked_ilog2().unwrap_or(0).saturating_sub(7);
        let first = Alike { count: 0, rows: work.rows_read(), bytes: work.bytes_read() };
        self.times.entry(Millis(work.run_time.0 >> dropped_bits << dropped_bits)).or_insert(first).count += 1;
        self.last_launch = self.last_launch.max(task.info.launched.millis());
        if work.run_time >= self.stage.slowest_task {
            self.stage.slowest_task = work.run_time;
            self.stage.slowest = *work;
            self.slowest_finish = task.info.finished.millis();
        }
    }

    pub fn complete(&mut self, at: Millis) {
        self.is_running = false;
        self.stage.duration = at - self.submitted.unwrap_or(at);
        self.settle();
        self.times.clear();
    }

    /// Works out the figures that need all of the tasks.
    fn settle(&mut self) {
        let stage = &mut self.stage;
        let mut counted = 0;
        let tasks: u64 = self.times.values().map(|alike| alike.count).sum();
        let median = self.times.iter().find(|(_, alike)| {
            counted += alike.count;
            counted >= tasks.div_ceil(2)
        });
        let Some((&median, alike)) = median else { return };
        stage.median_task = median;
        stage.median_rows = alike.rows;
        stage.median_bytes = alike.bytes;
        // While others still wait to start, a slow task holds up nothing: the first ones are slow in a cold JVM.
        let ran_on_for = (self.slowest_finish - self.last_launch).min(stage.slowest_task);
        stage.delay = ran_on_for - stage.median_task;
        if stage.partitions == 0 {
            stage.partitions = tasks;
        }
    }
}

/// What gave a stage its number of tasks, from the kinds of RDD in it and the two settings that could have.
pub fn partitioning(info: &StageInfo, shuffle_partitions: u64, parallelism: Option<u64>, cores: u64) -> Partitioning {
    let of_kind = |kind: &'static str| info.rdds.iter().filter(move |rdd| rdd.name == kind);
    let has = |kind| of_kind(kind).next().is_some();
    let sql_shuffles = || of_kind("ShuffledRowRDD").chain(of_kind("CometShuffledBatchRDD"));
    let is_comets_scan = |rdd: &event::Rdd| rdd.scope.as_ref().is_some_and(|scope| scope.contains("CometNativeScan"));
    let follows_setting = sql_shuffles().any(|rdd| {
        let is_merged = rdd.scope.as_ref().is_some_and(|scope| scope.contains("AQEShuffleRead"));
        is_merged || rdd.partitions.0 == shuffle_partitions
    });
    let tasks = info.tasks.0;
    if follows_setting || info.rdds.is_empty() {
        Partitioning::SqlShuffle(shuffle_partitions)
    } else if sql_shuffles().next().is_some() {
        Partitioning::Code
    } else if has("ShuffledRDD") || has("CoGroupedRDD") {
        if parallelism.is_none_or(|count| count == tasks) { Partitioning::Parallelism } else { Partitioning::Code }
    } else if has("FileScanRDD") || info.rdds.iter().any(is_comets_scan) {
        Partitioning::Files
    } else if has("ParallelCollectionRDD") && tasks == parallelism.unwrap_or(cores) {
        Partitioning::Parallelism
    } else {
        Partitioning::Code
    }
}
