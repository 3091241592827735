//! Fills the gaps in a job's sizing.

use super::cluster::Cluster;
use super::job::{DEFAULT_HEAP, Job};
use super::placement::round_heap;
use super::request::{Ground, Request, Sizing};
use super::summary::Summary;
use crate::spark::key::{self, Key};
use crate::spark::master::Manager;
use crate::spark::size::Mib;

pub const PARTITION: Mib = Mib(128);
/// Above this the JVM stops compressing its pointers.
const LARGEST_LOCAL_HEAP: Mib = Mib::gib(31);

/// The keys that `--resize` may replace.
pub static SIZES: [&Key; 9] = [
    &key::EXECUTOR_CORES,
    &key::EXECUTOR_MEMORY,
    &key::EXECUTOR_OVERHEAD,
    &key::EXECUTOR_INSTANCES,
    &key::CORES_MAX,
    &key::MAX_EXECUTORS,
    &key::DRIVER_MEMORY,
    &key::SHUFFLE_PARTITIONS,
    &key::DEFAULT_PARALLELISM,
];

pub fn fill(request: &Request) -> Sizing {
    let mut replaceable = request.replaceable.to_vec();
    loop {
        let mut conf = request.job.conf.clone();
        replaceable.iter().for_each(|key| conf.unset(key));
        let sizing =
            fill_gaps(&Request { job: Job { conf: &conf, ..request.job }, replaceable: &replaceable, ..*request });
        // A value that is not replaced stays in force, so the rest must be fitted around it after all.
        let stays = replaceable.iter().position(|key| !sizing.has_filled(key) && !is_idle(request, key));
        match stays {
            Some(at) => _ = replaceable.remove(at),
            None => return sizing,
        }
    }
}

/// Standalone ignores a count of executors, so the site's is no reason to limit them.
fn is_idle(request: &Request, key: &Key) -> bool {
    *key == key::EXECUTOR_INSTANCES && request.job.manager == Some(Manager::Standalone) && !request.job.is_dynamic()
}

fn fill_gaps(request: &Request) -> Sizing {
    let (job, mut sizing) = (request.job, Sizing::default());
    for reason in request.advice.iter().flat_map(|advice| &advice.evidence) {
        sizing.step("run", reason.clone());
    }
    let partitions = fill_partitions(request, &mut sizing);
    match (request.ground, job.unreadable_key()) {
        (Ground::Local, _) => fill_local_driver(request, &mut sizing),
        (Ground::Cluster(..), Some(key)) => {
            sizing.notes.push(format!("no executor is sized, since {key} cannot be read"))
        }
        (Ground::Cluster(shape, reach), None) => {
            // A measured shuffle says nothing of the stages that read the input, so only a stated one limits the count.
            let wave = partitions.filter(|_| request.wishes.shuffle.is_some());
            Cluster { request, shape, reach, wave }.fill(&mut sizing);
        }
        (Ground::Unknown, _) => {}
    }
    let loses_shuffles = job.is_dynamic() && !job.keeps_shuffle_files() && !job.tracks_shuffles();
    if loses_shuffles && !job.conf.has(&key::SHUFFLE_TRACKING) && !matches!(request.ground, Ground::Local) {
        sizing.step("shuffle", "tracked, since nothing else keeps a released executor's files".to_owned());
        sizing.fill(&key::SHUFFLE_TRACKING, true, false);
    }
    fill_parallelism(request, &mut sizing);
    sizing
}

/// Gives the partitions in force, where a shuffle size or an earlier run speaks of them.
fn fill_partitions(request: &Request, sizing: &mut Sizing) -> Option<u64> {
    let stated = request.wishes.shuffle.map(|size| (size, false));
    let measured = request.advice.and_then(|advice| advice.shuffle).filter(|size| size.0 > 0).map(|size| (size, true));
    let by_size = stated.or(measured).map(|(size, from_run)| {
        let partitions = size.0.div_ceil(PARTITION.0).max(1);
        (partitions, from_run, format!("{size} of shuffle in parts of {PARTITION}"))
    });
    let advised = request
        .advised_count(&key::SHUFFLE_PARTITIONS)
        .map(|count| (count, true, "as the earlier run suggests".to_owned()));
    let (partitions, from_run, reason) = advised.into_iter().chain(by_size).max_by_key(|figure| figure.0)?;
    if request.job.conf.has(&key::SHUFFLE_PARTITIONS) {
        return request.job.count(&key::SHUFFLE_PARTITIONS);
    }
    let partitions = partitions.min(i32::MAX as u64);
    sizing.step("parts", format!("{partitions}: {reason}"));
    sizing.fill(&key::SHUFFLE_PARTITIONS, partitions, from_run);
    Some(partitions)
}

fn fill_local_driver(request: &Request, sizing: &mut Sizing) {
    let Some(machine) = request.machine.filter(|_| !request.job.conf.has(&key::DRIVER_MEMORY)) else { return };
    let advised = request.advised_memory(&key::DRIVER_MEMORY);
    let (heap, reason) = match advised {
        Some(advised) => (advised.min(round_heap(machine * 3 / 4)), "as the earlier run suggests, within"),
        None => (round_heap(machine / 4).min(LARGEST_LOCAL_HEAP), "at most 31g, and a quarter of"),
    };
    if heap > DEFAULT_HEAP || advised.is_some() && heap == DEFAULT_HEAP {
        sizing.step("driver", format!("{heap}: {reason} this machine's {machine}"));
        sizing.fill(&key::DRIVER_MEMORY, heap, advised.is_some());
    }
}

fn fill_parallelism(request: &Request, sizing: &mut Sizing) {
    let advised = request.advised_count(&key::DEFAULT_PARALLELISM);
    let by_cores =
        request.wishes.tasks_per_core.filter(|_| !request.job.conf.has(&key::DEFAULT_PARALLELISM)).and_then(|tasks| {
            let mut conf = request.job.conf.clone();
            sizing.filled.iter().for_each(|filled| conf.set(&filled.key, &filled.value));
            let shape = if let Ground::Cluster(shape, _) = request.ground { Some(shape) } else { None };
            let Some(summary) = Summary::of(Job { conf: &conf, ..request.job }, shape) else {
                sizing.notes.push("tasks_per_core is unused, since the executors' cores are not known".to_owned());
                return None;
            };
            let cores = summary.executors.saturating_mul(summary.cores);
            sizing.step("tasks", format!("{tasks} for each of {cores} cores"));
            Some(tasks.saturating_mul(cores))
        });
    if let Some(parallelism) = advised.max(by_cores) {
        if advised > by_cores {
            sizing.step("tasks", format!("{parallelism} at least, as the earlier run suggests"));
        }
        sizing.fill(&key::DEFAULT_PARALLELISM, parallelism.min(i32::MAX as u64), advised > by_cores);
    }
}
