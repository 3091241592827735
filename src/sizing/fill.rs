//! Fills the gaps in a job's sizing.

use super::cluster::{Cluster, NO_ROOM};
use super::request::{Capacity, Request, Scope, Sizing};
use super::summary::Summary;
use super::{learned, local, shared};
use crate::spark::key::{self, Key};
use crate::spark::master::Manager;
use crate::spark::resources::Job;
use crate::spark::size::Mib;

pub const PARTITION: Mib = Mib(128);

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
    let job = request.job;
    let mut sizing = Sizing::default();
    for reason in request.advice.iter().flat_map(|advice| &advice.evidence) {
        sizing.step("run", reason.clone());
    }
    let partitions = fill_partitions(request, &mut sizing);
    if matches!(request.capacity, Capacity::Cluster(..) | Capacity::Undetected) {
        learned::fill_driver(request, &mut sizing);
    }
    // The executors are fitted around that driver.
    let with_driver = sizing.has_filled(&key::DRIVER_MEMORY).then(|| sizing.applied_to(job.conf));
    let request = &Request { job: Job { conf: with_driver.as_ref().unwrap_or(job.conf), ..job }, ..*request };
    match (request.capacity, job.unreadable_key()) {
        (Capacity::Local, _) => local::fill_driver(request, &mut sizing),
        (Capacity::Cluster(..), Some(key)) => {
            sizing.notes.push(format!("no executor is sized, since {key} cannot be read"))
        }
        (Capacity::Cluster(shape, scope), None) => {
            // A measured shuffle says nothing of the stages that read the input, so only a stated one limits the count.
            let wave = request.options.shuffle_size.and(partitions);
            let cluster = Cluster { request, shape, scope, wave };
            if scope == Scope::Shared {
                shared::fill(&cluster, &mut sizing);
            } else if cluster.fill(&mut sizing).is_none() {
                sizing.notes.push(format!("no executor is sized, since {NO_ROOM}"));
            }
        }
        (Capacity::Undetected, _) => learned::fill_undetected(request, &mut sizing),
        (Capacity::Unknown, _) => {}
    }
    let loses_shuffles = job.is_dynamic() && !job.keeps_shuffle_files() && !job.tracks_shuffles();
    if loses_shuffles && !job.conf.has(&key::SHUFFLE_TRACKING) && !matches!(request.capacity, Capacity::Local) {
        sizing.step(
            "shuffle",
            "tracking is turned on, because nothing else keeps a released executor's shuffle files".to_owned(),
        );
        sizing.fill(&key::SHUFFLE_TRACKING, true, false);
    }
    fill_parallelism(request, &mut sizing);
    sizing
}

/// Gives the partitions in force, where a shuffle size or an earlier run speaks of them.
fn fill_partitions(request: &Request, sizing: &mut Sizing) -> Option<u64> {
    let stated = request.options.shuffle_size.map(|size| (size, false));
    let measured = request.advice.and_then(|advice| advice.shuffle).filter(|size| size.0 > 0).map(|size| (size, true));
    let by_size = stated.or(measured).map(|(size, from_run)| {
        let partitions = size.0.div_ceil(PARTITION.0).max(1);
        (partitions, from_run, format!("{size} of shuffle in parts of {PARTITION}"))
    });
    let advised = request
        .advised_count(&key::SHUFFLE_PARTITIONS)
        .map(|count| (count, true, "as earlier runs suggest".to_owned()));
    let (partitions, from_run, reason) = advised.into_iter().chain(by_size).max_by_key(|figure| figure.0)?;
    if request.job.conf.has(&key::SHUFFLE_PARTITIONS) {
        return request.job.count(&key::SHUFFLE_PARTITIONS);
    }
    let partitions = partitions.min(i32::MAX as u64);
    sizing.step("parts", format!("{partitions}: {reason}"));
    sizing.fill(&key::SHUFFLE_PARTITIONS, partitions, from_run);
    Some(partitions)
}

/// The cores of all the executors together, where they are known.
fn total_cores(request: &Request, sizing: &Sizing) -> Option<u64> {
    let conf = sizing.applied_to(request.job.conf);
    let job = Job { conf: &conf, ..request.job };
    let shape = match request.capacity {
        Capacity::Cluster(_, Scope::Shared) if request.unread.is_some() => None,
        Capacity::Cluster(shape, _) => Some(shape),
        Capacity::Local | Capacity::Undetected | Capacity::Unknown => None,
    };
    if job.manager == Some(Manager::Standalone) && !conf.has(&key::EXECUTOR_CORES) {
        let offered = shared::offered_cores(shape?).min(job.total_cores().unwrap_or(u64::MAX));
        return (offered > 0).then_some(offered);
    }
    Summary::of(job, shape).map(|summary| summary.executors.saturating_mul(summary.cores))
}

fn parallelism_by_cores(request: &Request, sizing: &mut Sizing) -> Option<u64> {
    let tasks = request.options.tasks_per_core?;
    if request.job.conf.has(&key::DEFAULT_PARALLELISM) {
        return None;
    }
    let Some(cores) = total_cores(request, sizing) else {
        sizing.notes.push("tasks_per_core is unused, since the executors' cores are not known".to_owned());
        return None;
    };
    sizing.step("tasks", format!("{tasks} for each of {cores} cores"));
    Some(tasks.saturating_mul(cores))
}

fn fill_parallelism(request: &Request, sizing: &mut Sizing) {
    let advised = request.advised_count(&key::DEFAULT_PARALLELISM);
    let by_cores = parallelism_by_cores(request, sizing);
    if let Some(parallelism) = advised.max(by_cores) {
        if advised > by_cores {
            sizing.step("tasks", format!("{parallelism} at least, as earlier runs suggest"));
        }
        sizing.fill(&key::DEFAULT_PARALLELISM, parallelism.min(i32::MAX as u64), advised > by_cores);
    }
}
