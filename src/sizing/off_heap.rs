//! Moves the tasks' part of the heap off it, which is where Comet works.

use super::filled::Sizing;
use super::placement::{admits, largest_heap, max_heap_on};
use super::request::{Capacity, Request};
use crate::spark::key;
use crate::spark::resources::DEFAULT_HEAP;
use crate::spark::size::Mib;

/// Spark's own share of a heap for tasks. The rest holds the job's objects, as it did.
const SHARE: f64 = 0.6;
pub const MIN_OFF_HEAP: Mib = Mib::gib(1);
/// Below this, Comet's operators cannot even spill.
const MIN_THAT_WORKS: Mib = Mib(256);
const MIN_FOR_TASK: Mib = Mib(128);

/// `size` fills all else.
pub fn fill(request: &Request, size: fn(&Request) -> Sizing) -> Sizing {
    let job = request.job;
    let is_wanted = request.options.split_heap == Some(true) && job.conf.is_on(&key::OFF_HEAP_ENABLED);
    if !is_wanted || job.conf.has(&key::OFF_HEAP_SIZE) {
        return size(request);
    }
    let heap_key = request.heap_key();
    if let Some(advised) = request.advised_memory(&key::OFF_HEAP_SIZE) {
        let heap = job.memory(heap_key).or(request.advised_memory(heap_key)).unwrap_or(DEFAULT_HEAP);
        let (off_heap, mut sizing) = beside(request, heap, advised, true, size);
        let limit = if off_heap < advised { ", as far as it fits" } else { "" };
        sizing.step("split", format!("{off_heap} off the heap: as earlier runs suggest{limit}"));
        return sizing;
    }

    let mut on_heap = job.conf.clone();
    on_heap.unset(&key::OFF_HEAP_ENABLED);
    let mut whole = size(&Request { job: job.with(&on_heap), ..*request });
    let heap = job.with(&whole.conf).memory(heap_key).unwrap_or(DEFAULT_HEAP);
    if whole.has_filled(heap_key) && heap >= DEFAULT_HEAP + MIN_OFF_HEAP {
        split(request, heap, &mut whole);
        return whole;
    }

    let (off_heap, mut sizing) = beside(request, heap, share_of(heap).max(MIN_OFF_HEAP), false, size);
    sizing.step("split", format!("{off_heap} off the heap, beside a heap that is set or too small to split"));
    sizing.notes.push(if job.conf.has(heap_key) {
        format!(
            "{off_heap} of off-heap memory comes on top of {heap_key}={heap}, since that is set; to stay in the same \
             memory, leave it to sizing or set {} too",
            key::OFF_HEAP_SIZE
        )
    } else {
        format!("{off_heap} of off-heap memory comes on top of the heap, since {heap} is too little to split")
    });
    sizing
}

/// Comet cannot use the heap, however much of it is free.
pub fn note_too_little(request: &Request, sizing: &Sizing) -> Option<String> {
    let job = request.job.with(&sizing.conf);
    let runner = request.task_runner(job).filter(|_| request.options.split_heap == Some(true))?;
    let tasks = job.tasks_in(&runner);
    let (each, least) = (runner.off_heap / tasks, MIN_FOR_TASK * tasks);
    (runner.off_heap > Mib(0) && each < MIN_FOR_TASK).then(|| {
        format!("a task has only {each} off the heap, and may run out; set {} to {least} or more", key::OFF_HEAP_SIZE)
    })
}

fn share_of(heap: Mib) -> Mib {
    heap.scaled(SHARE).round_down(Mib(128))
}

/// The container stays as large as it was, so as many fit.
fn split(request: &Request, whole: Mib, sizing: &mut Sizing) {
    let overhead = request.job.with(&sizing.conf).executor().overhead();
    let off_heap = share_of(whole).min(whole - DEFAULT_HEAP);
    let heap = whole - off_heap;
    sizing.step("split", format!("{whole} = {heap} heap + {off_heap} off the heap, which is the tasks' part of it"));
    sizing.conf.set(&key::OFF_HEAP_ENABLED, true);
    sizing.refill(request.heap_key(), heap);
    sizing.fill(&key::OFF_HEAP_SIZE, off_heap, false);
    // Native code uses the overhead too, so it must not shrink with the heap.
    if !matches!(request.capacity, Capacity::Local) && !request.job.is_standalone() {
        sizing.fill(&key::EXECUTOR_OVERHEAD, overhead, false);
    }
}

/// Fills as much of `wanted` as there is room for beside this heap, and sizes the job around it.
fn beside(request: &Request, heap: Mib, wanted: Mib, from_run: bool, size: fn(&Request) -> Sizing) -> (Mib, Sizing) {
    let executor = request.job.executor();
    let fits = |off_heap| match request.capacity {
        Capacity::Local => request.machine.is_none_or(|machine| heap + off_heap <= max_heap_on(machine)),
        Capacity::Cluster(shape, _) => admits(shape, &executor.sized(executor.cores, heap).with_off_heap(off_heap)),
        Capacity::Undetected | Capacity::Unknown => true,
    };
    let off_heap = if fits(wanted) {
        wanted
    } else {
        largest_heap(MIN_THAT_WORKS, |off_heap| off_heap <= wanted && fits(off_heap)).unwrap_or(MIN_THAT_WORKS)
    };
    let mut first = Sizing::around(request.job.conf);
    first.fill(&key::OFF_HEAP_SIZE, off_heap, from_run);
    let mut sizing = size(&Request { job: request.job.with(&first.conf), ..*request });
    sizing.filled.extend(first.filled);
    (off_heap, sizing)
}
