//! `spill`: a stage's tasks held more than their memory, and wrote the rest to disk.

use crate::review::draft::Draft;
use crate::review::memory::AMPLE_HEAP_PER_TASK;
use crate::review::partitions;
use crate::review::tuning::Tuning;
use crate::runs::amount::{Bytes, Count};
use crate::runs::{Partitioning, Run, Stage};
use crate::spark::key::Key;
use crate::spark::size::Mib;

static FILE_SPLIT: Key = Key::named("spark.sql.files.maxPartitionBytes");

pub fn find(run: &Run) -> Option<Draft> {
    let spilled = || run.stages.iter().filter(|stage| stage.work.disk_spill > Bytes(0));
    let worst = spilled().max_by_key(|stage| stage.work.disk_spill)?;
    let mut evidence = format!(
        "{worst} spilled {} to disk ({} in memory) in {} of {}",
        worst.work.disk_spill,
        worst.work.memory_spill,
        Count(worst.work.spilling_tasks),
        Count(worst.work.tasks).of("task"),
    );
    if run.work.disk_spill > worst.work.disk_spill {
        evidence += &format!("; all stages spilled {}", run.work.disk_spill);
    }
    let tuning = spilled().map(|stage| remedy(run, stage)).fold(Tuning::default(), Tuning::and);
    let how = match worst.partitioning {
        _ if is_uneven(worst) => "a few tasks hold most of the data, so spread their keys in the code",
        _ if worst.partitions == 1 && split(run, worst).is_none() => {
            "one task holds all of the data, so partition it in the code"
        }
        Partitioning::Code => "no setting decides this stage's partitions, so at least double them in the code",
        Partitioning::SqlShuffle(used) if used != run.job().shuffle_partitions() && split(run, worst).is_some() => {
            "the code sets the partitions, so raise them there"
        }
        _ if split(run, worst).is_some() => "split the data among more tasks",
        Partitioning::Files => "read smaller splits",
        _ => "the partitions are small already, so look for what makes their rows so large",
    };
    let fix = match tuning.words(run) {
        words if words.is_empty() => how.to_owned(),
        words if split(run, worst).is_some() || worst.partitioning == Partitioning::Files => format!("{how}: {words}"),
        words => format!("{how}; or set {words}"),
    };
    Some(Draft { check: "spill", evidence, fix, tuning })
}

/// More partitions where they help, else more memory.
fn remedy(run: &Run, stage: &Stage) -> Tuning {
    if let Some(tuning) = split(run, stage) {
        return tuning;
    }
    let is_slight = stage.work.disk_spill < stage.work.shuffle_read.max(stage.work.shuffle_written).per(100);
    let has_ample_heap = run.heap() / run.tasks_per_executor() >= AMPLE_HEAP_PER_TASK;
    let is_heap_unused = run.well_sampled_peak_heap().is_some() && run.is_heap_nearly_empty();
    let memory = if is_slight || has_ample_heap || is_heap_unused { Tuning::default() } else { Tuning::more_heap(run) };
    if stage.partitioning != Partitioning::Files {
        return memory;
    }
    memory.and(Tuning::setting(&FILE_SPLIT, (Mib::floor(run.job().bytes(&FILE_SPLIT)) / 2).max(Mib(1))))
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
    stage.work.spilling_tasks * 10 <= stage.work.tasks
}
