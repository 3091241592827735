//! Lets adaptive execution join by hashing, and so without sorting, where a partition is certain to fit.
//!
//! A hash join cannot spill, and Spark knows only a partition's compressed size. Spark's usual codec can shrink data 255
//! times, but Snappy at most 22 times. So with Snappy, a limit on that size is a limit on memory.

use super::filled::Sizing;
use super::request::Request;
use crate::runtime::comet;
use crate::spark::key::{self, Key};
use crate::spark::size::Mib;

static LIMIT: Key = Key::named("spark.sql.adaptive.maxShuffledHashJoinLocalMapThreshold");
/// Spark ignores a limit that is below the size to which it merges partitions.
static MERGED_SIZE: &Key = &key::ADVISORY_PARTITION_SIZE;
static SPARKS_CODEC: Key = Key::named("spark.io.compression.codec");
static COMETS_CODEC: Key = Key::named("spark.comet.shuffle.compression.codec");
const SNAPPY: &str = "snappy";

/// Snappy's 22, times the 6 by which a hash table outgrows the narrowest rows.
const MAX_GROWTH: u64 = 128;
const MIN_LIMIT: Mib = Mib(2);
/// With more, Spark records only the average size of partitions.
const MAX_PARTITIONS: u64 = 2000;

pub fn fill(request: &Request, sizing: &mut Sizing) {
    if request.options.hash_joins != Some(true) {
        return;
    }
    let conf = sizing.conf.clone();
    let job = request.job.with(&conf);
    let Some(runner) = request.task_runner(job).filter(|_| !conf.has(&LIMIT)) else { return };
    // With off-heap memory, joins use none of the heap.
    let pool = if runner.off_heap > Mib(0) { runner.off_heap } else { job.heap_pool(&runner) };
    let memory = pool / job.tasks_in(&runner);
    let limit = memory / MAX_GROWTH;
    let codecs = if comet::is_used(&conf) { vec![&SPARKS_CODEC, &COMETS_CODEC] } else { vec![&SPARKS_CODEC] };
    let other_codec = codecs.iter().find(|key| conf.get(key).is_some_and(|codec| !codec.eq_ignore_ascii_case(SNAPPY)));
    let merged_size = Mib::ceil(job.bytes(MERGED_SIZE));
    let obstacle = if conf.is_off(&key::ADAPTIVE_EXECUTION) {
        Some("adaptive execution is off".to_owned())
    } else if let Some(key) = other_codec {
        Some(format!("{key} is set"))
    } else if conf.has(MERGED_SIZE) && merged_size > limit {
        Some(format!("{MERGED_SIZE} is over {limit}"))
    } else if job.shuffle_partitions() > MAX_PARTITIONS {
        Some(format!("there are over {MAX_PARTITIONS} partitions"))
    } else {
        (limit < MIN_LIMIT).then(|| format!("a task has only {memory}"))
    };
    if let Some(obstacle) = obstacle {
        return sizing.step("joins", format!("sorted as usual, since {obstacle}"));
    }
    sizing.step("joins", format!("hashed up to {limit}, which with Snappy always fits a task's {memory}"));
    sizing.fill(&LIMIT, limit, false);
    if limit < merged_size {
        sizing.fill(MERGED_SIZE, limit, false);
    }
    codecs.into_iter().for_each(|key| sizing.fill(key, SNAPPY, false));
}
