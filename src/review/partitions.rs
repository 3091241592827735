//! Which settings really split a stage into more tasks.

use super::tuning::Tuning;
use crate::runs::amount::Bytes;
use crate::runs::{Partitioning, Run, Stage};
use crate::spark::key;

/// Many partitions, each small: more would only add to the cost of scheduling and fetching them.
const MANY: u64 = 2000;
const SMALL: Bytes = Bytes::mib(32);

/// The tuning that gives a stage at least `tasks` tasks; `None` where no setting does, or should.
pub fn split(run: &Run, stage: &Stage, tasks: u64) -> Option<Tuning> {
    let is_fine_already = |partitions: u64| partitions >= MANY && stage.work.shuffle_read.per(partitions) < SMALL;
    match stage.partitioning {
        Partitioning::SqlShuffle(setting) if !is_fine_already(stage.partitions) => {
            let doubled = if is_fine_already(setting) { setting } else { setting.saturating_mul(2) }.max(tasks);
            // Past this many, the stage before has to sort what it writes, and can spill in turn.
            let unsorted: u64 = run.job().number("spark.shuffle.sort.bypassMergeThreshold");
            let partitions = if setting.max(tasks) <= unsorted { doubled.min(unsorted) } else { doubled };
            // Adaptive execution would merge the new partitions again, but never to fewer than the parallelism.
            let parallelism = Some(tasks).filter(|&tasks| would_merge(run, stage.work.shuffle_read.per(tasks)));
            let parallelism = parallelism.filter(|&tasks| Some(tasks) > run.conf.number(&key::DEFAULT_PARALLELISM));
            Some(Tuning { partitions: Some(partitions), parallelism, ..Tuning::default() })
        }
        Partitioning::Parallelism if !is_fine_already(stage.partitions) => {
            Some(Tuning { parallelism: Some(tasks), ..Tuning::default() })
        }
        _ => None,
    }
}

fn would_merge(run: &Run, partition: Bytes) -> bool {
    let advisory = Bytes(run.job().bytes(&key::ADVISORY_PARTITION_SIZE));
    let is_off = |key: &str| run.conf.is_off(key) || run.query_conf.is_off(key);
    !is_off(&key::ADAPTIVE_EXECUTION)
        && !is_off("spark.sql.adaptive.coalescePartitions.enabled")
        && partition < advisory
}
