//! Learns the heap, the overhead and the driver's heap.

use super::failed_sizes::FailedSizes;
use super::recent::Recent;
use crate::review::memory::{Heap, STEP, key_of, needed_heap};
use crate::runs::amount::Bytes;
use crate::runs::outcome::Shortage;
use crate::runs::{Run, recorded};
use crate::sizing::{Advice, Bound, Learned};
use crate::spark::key;
use crate::spark::resources::{MAX_COMPACT_HEAP, MIN_OVERHEAD};
use crate::spark::size::Mib;

/// Python's memory is measured as it is, and not with garbage as a heap is, so it needs more headroom.
const WORKER_HEADROOM: f64 = 1.5;

/// Returns the heap and its cores. The caller decides whether they need to be stated.
pub fn learn(recent: &Recent, failed: &FailedSizes, advice: &mut Advice) -> Heap {
    let newest = recent.newest;
    let heap = heap(recent, failed, advice);
    if !newest.is_local() && !newest.is_standalone() {
        let overhead = overhead(recent, heap, advice);
        at_least(Shortage::Overhead, overhead, failed, advice);
    }
    at_least(Shortage::Python, None, failed, advice);
    let off_heap = recorded::filled(&recent.base(&key::OFF_HEAP_SIZE).conf, &key::OFF_HEAP_SIZE);
    at_least(Shortage::OffHeap, off_heap.and_then(|size| size.parse().ok()), failed, advice);
    if !newest.is_local() {
        at_least(Shortage::Driver, recent.base(&key::DRIVER_MEMORY).job().memory(&key::DRIVER_MEMORY), failed, advice);
    }
    heap
}

fn heap(recent: &Recent, failed: &FailedSizes, advice: &mut Advice) -> Heap {
    let newest = recent.newest;
    let had_cores = recent.base(&key::EXECUTOR_CORES).cores_per_executor();
    let had = Heap { size: recent.base(newest.heap_key()).heap(), cores: had_cores };
    let answers = |cores| {
        let failed = failed.of_kind(Shortage::Heap).map(|size| Heap { size: size.lack.had, cores: size.cores });
        failed.map(move |heap| heap.doubled(cores, newest.min_cores().min(cores)))
    };
    let cores = answers(had.cores).map(|answer| answer.cores).min().unwrap_or(had.cores);
    let least = answers(cores).map(|answer| answer.size).max();
    let shared = |run: &Run, size: Mib| Heap { size, ..Heap::of(run) }.size_for(cores).min(size.max(MAX_COMPACT_HEAP));

    // A peak includes garbage, so it is no reason for a larger heap than the one that held it.
    let need_of = |run: &Run| Some(shared(run, needed_heap(run)?.min(run.heap())).0);
    let mut need = recent.largest_need(|run| shared(run, run.heap()).0, need_of);
    need.amount = need.amount.max(least.unwrap_or_default().0);
    // One growth is left, and the job may have shrunk on quiet days. So it gets all that it has had, or would get anew.
    advice.wants_usual_heap = failed.has_grown_once(Shortage::Heap);
    if advice.wants_usual_heap {
        need.amount = recent.all.iter().map(|run| shared(run, run.heap()).0).fold(need.amount, u64::max);
    }
    // What outgrew the overhead may also live in the unused part of the heap, unless that was Python and is measured.
    need.may_shrink &= failed.of_kind(Shortage::Overhead).next().is_none() || newest.peak_workers > Some(Bytes(0));
    let size = match Mib(need.step_from(had.size.0)) {
        size if size < had.size => size.round_up(STEP).min(had.size),
        size => size,
    };

    let key = newest.heap_key();
    advice.learned.extend(least.map(|least| Learned::memory(key, Bound::AtLeast, least)));
    if cores < had.cores {
        advice.learned.push(Learned::count(&key::EXECUTOR_CORES, Bound::AtMost, cores));
        advice.evidence.push(format!("the heap can hardly grow, so {cores} cores share it, and not {}", had.cores));
    }
    if let Some(largest) = failed.of_kind(Shortage::Heap).max_by_key(|size| size.lack.had) {
        advice.evidence.push(format!("a heap of {} was too small on {}", largest.lack.had, largest.date));
    }
    if size < had.size {
        advice.learned.push(Learned::memory(key, Bound::AtMost, size));
    }
    if size != had.size {
        let had = had.size;
        let need = Mib(need.amount);
        advice.evidence.push(format!("the heap goes from {had} to {size}: the largest need, with headroom, is {need}"));
    }
    Heap { size, cores }
}

/// `None` where Spark's own rule gives enough.
fn overhead(recent: &Recent, heap: Heap, advice: &mut Advice) -> Option<Mib> {
    let base = recent.base(&key::EXECUTOR_OVERHEAD);
    let had = base.job().executor().overhead();
    let mut conf = base.conf.clone();
    [&key::EXECUTOR_OVERHEAD, "spark.yarn.executor.memoryOverhead"].iter().for_each(|key: &&str| conf.unset(key));
    let by_rule = base.job().with(&conf).executor().sized(heap.cores, heap.size).overhead();

    let need_of = |run: &Run| {
        let workers = Mib::ceil(run.peak_workers?.0).scaled(WORKER_HEADROOM) - run.job().executor().pyspark;
        Some((Heap { size: workers, ..Heap::of(run) }.size_for(heap.cores) + MIN_OVERHEAD).round_up(STEP).0)
    };
    let need = recent.largest_need(|run| run.job().executor().overhead().0, need_of);
    let is_stated = base.conf.has(&key::EXECUTOR_OVERHEAD);
    let overhead = if let Some(peak) = recent.all.iter().filter_map(|run| run.peak_workers).max() {
        advice.evidence.push(format!("an executor's Python workers held at most {peak}"));
        Mib(need.step_from(had.0))
    } else if is_stated || has_workers(base) && heap.size < base.heap() {
        // Workers that were not measured must not lose overhead together with the heap.
        had
    } else {
        by_rule
    };
    let is_kept = is_stated && heap.size <= base.heap() && overhead == had;
    (is_kept || overhead > by_rule).then_some(overhead)
}

fn has_workers(run: &Run) -> bool {
    let mut words = run.application.command.as_deref().unwrap_or_default().split(' ');
    run.conf.is_on("spark.yarn.isPython") || words.any(|word| word.ends_with(".py") || word.ends_with(".R"))
}

/// Suggests this size, or a larger one where one has failed.
fn at_least(shortage: Shortage, size: Option<Mib>, failed: &FailedSizes, advice: &mut Advice) {
    let key = key_of(shortage, false);
    let largest = failed.of_kind(shortage).max_by_key(|failed| failed.lack.next);
    if let Some(failed) = largest {
        advice.evidence.push(format!("{key}={} was too small on {}", failed.lack.had, failed.date));
        advice.learned.push(Learned::memory(key, Bound::AtLeast, failed.lack.next));
    }
    if let Some(size) = size.max(largest.map(|failed| failed.lack.next)) {
        advice.suggested.set(key, size);
    }
}
