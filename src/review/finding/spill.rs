//! `spill`: a stage's tasks held more than their memory, and wrote the rest to disk.

use super::indexed::Indexed;
use super::loss::{Claim, Loss};
use super::skew;
use crate::review::memory::AMPLE_HEAP_PER_TASK;
use crate::review::partitions;
use crate::review::tuning::Tuning;
use crate::runs::amount::{Bytes, Count};
use crate::runs::{Partitioning, Run, Stage};
use crate::spark::key::Key;
use crate::spark::size::Mib;

static FILE_SPLIT: Key = Key::named("spark.sql.files.maxPartitionBytes");

/// What one core serializes and compresses in a second, and what it writes and reads back. No metric has that time.
const MEMORY_SPEED: Bytes = Bytes::mib(300);
const DISK_SPEED: Bytes = Bytes::mib(100);
const MAX_SHARE: f64 = 0.5;

pub fn find(indexed: &Indexed, stage: &Stage) -> Option<Loss> {
    let run = indexed.run;
    let work = &stage.work;
    let tuning = tuning(run, stage)?;
    let advice = match stage.partitioning {
        _ if is_uneven(stage) => {
            "a few tasks hold most of the data: spread their keys in the code, or give them more memory"
        }
        _ if stage.partitions == 1 && split(run, stage).is_none() => {
            "one task holds all of the data: partition it in the code, or give it more memory"
        }
        Partitioning::Code => {
            "no setting decides this stage's partitions: double them in the code, or give them more memory"
        }
        Partitioning::SqlShuffle(used) if used != run.job().shuffle_partitions() && split(run, stage).is_some() => {
            "the code sets the partitions, so raise them there"
        }
        _ if split(run, stage).is_some() => "split the data among more tasks",
        Partitioning::Files => "read smaller splits",
        _ => "the partitions are small already: look for what makes their rows so large, or give them more memory",
    };
    let mut spent = work.memory_spill.time_at(MEMORY_SPEED);
    spent += work.disk_spill.time_at(DISK_SPEED);
    Some(Loss {
        check: "spill",
        evidence: format!(
            "{stage} spilled {} to disk ({} in memory) in {} of {}",
            work.disk_spill,
            work.memory_spill,
            Count(work.spilling_tasks),
            Count(work.tasks).of("task"),
        ),
        advice: advice.to_owned(),
        tuning,
        place: indexed.place(stage),
        claims: vec![Claim::of_task_time(stage, spent.min(work.task_time.scaled(MAX_SHARE)))],
    })
}

pub fn tuning(run: &Run, stage: &Stage) -> Option<Tuning> {
    (stage.work.disk_spill > Bytes(0)).then(|| remedy(run, stage))
}

/// More partitions where they help, else more memory.
fn remedy(run: &Run, stage: &Stage) -> Tuning {
    if let Some(tuning) = split(run, stage) {
        return tuning;
    }
    let is_slight = stage.work.disk_spill < stage.work.shuffle_read.max(stage.work.shuffle_written).per(100);
    let memory = if is_slight { Tuning::default() } else { more_memory(run) };
    if stage.partitioning != Partitioning::Files {
        return memory;
    }
    memory.and(Tuning::setting(&FILE_SPLIT, (Mib::floor(run.job().bytes(&FILE_SPLIT)) / 2).max(Mib(1))))
}

fn more_memory(run: &Run) -> Tuning {
    let is_ample = |memory: Mib| memory / run.tasks_per_executor() >= AMPLE_HEAP_PER_TASK;
    let is_heap_unused = run.well_sampled_peak_heap().is_some() && run.is_heap_nearly_empty();
    match run.off_heap() {
        Mib(0) if !is_ample(run.heap()) && !is_heap_unused => Tuning::larger_heap(run),
        off_heap if off_heap > Mib(0) && !is_ample(off_heap) => {
            Tuning { off_heap: Some(off_heap * 2), ..Tuning::default() }
        }
        _ => Tuning::default(),
    }
}

/// Enough tasks that each one's data would fit the memory that a task had, with a quarter to spare.
fn split(run: &Run, stage: &Stage) -> Option<Tuning> {
    let had = stage.work.peak_task_memory;
    let lacked = stage.work.memory_spill.per(stage.work.spilling_tasks);
    let needed = if had == Bytes(0) { 2.0 } else { 1.25 * (1.0 + lacked.0 as f64 / had.0 as f64) };
    let tasks = stage.partitions.saturating_mul(needed.ceil().clamp(2.0, 32.0) as u64);
    if is_uneven(stage) { None } else { partitions::split(run, stage, tasks) }
}

/// More partitions do not divide one heavy key.
fn is_uneven(stage: &Stage) -> bool {
    stage.work.spilling_tasks * 10 <= stage.work.tasks || skew::is_skewed(stage)
}
