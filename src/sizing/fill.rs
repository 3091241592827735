//! Fills the gaps in a job's sizing.

use std::borrow::Cow;

use super::cluster::Cluster;
use super::filled::Sizing;
use super::request::{Capacity, Request, Scope};
use super::{driver, executors, hash_joins, off_heap, partitions, shared};
use crate::spark::key::{self, Key};
use crate::spark::resources::Job;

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
        let mut conf = Cow::Borrowed(request.job.conf);
        replaceable.iter().for_each(|key| conf.to_mut().unset(key));
        let request = &Request { job: request.job.with(&conf), replaceable: &replaceable, ..*request };
        let mut sizing = off_heap::fill(request, fill_gaps);
        sizing.notes.extend(off_heap::note_too_little(request, &sizing));
        partitions::fill_by_cores(request, &mut sizing);
        hash_joins::fill(request, &mut sizing);
        // A value that is not replaced stays in force, so the rest must be fitted around it after all.
        let stays = replaceable.iter().position(|key| !sizing.has_filled(key) && !is_ignored(request.job, key));
        match stays {
            Some(at) => _ = replaceable.remove(at),
            None => return sizing,
        }
    }
}

/// Standalone ignores a count of executors, so the site's is no reason to limit them.
fn is_ignored(job: Job, key: &Key) -> bool {
    *key == key::EXECUTOR_INSTANCES && *job.count_key() == key::CORES_MAX
}

fn fill_gaps(request: &Request) -> Sizing {
    let job = request.job;
    let mut sizing = Sizing::around(job.conf);
    for reason in request.advice.iter().flat_map(|advice| &advice.evidence) {
        sizing.step("run", reason.clone());
    }
    let tasks = partitions::fill_shuffle(request, &mut sizing);
    if matches!(request.capacity, Capacity::Cluster(..) | Capacity::Undetected) {
        driver::fill_learned(request, &mut sizing);
    }
    // The executors are fitted around that driver.
    let with_driver = sizing.has_filled(&key::DRIVER_MEMORY).then(|| sizing.conf.clone());
    let request = &Request { job: job.with(with_driver.as_ref().unwrap_or(job.conf)), ..*request };
    match (request.capacity, job.unreadable_key()) {
        (Capacity::Local, _) => driver::fill_local(request, &mut sizing),
        (Capacity::Cluster(..), Some(key)) => {
            sizing.notes.push(format!("no executor is sized, since {key} cannot be read"))
        }
        (Capacity::Cluster(shape, scope), None) => {
            // A measured shuffle says nothing of the stages that read the input, so only a stated one limits the count.
            let wave = request.options.shuffle_size.and(tasks);
            let cluster = Cluster { request, shape, scope, wave };
            if scope == Scope::Shared {
                shared::fill(&cluster, &mut sizing);
            } else if let Err(reason) = executors::fill(&cluster, &mut sizing) {
                sizing.notes.push(format!("no executor is sized, since {reason}"));
            }
        }
        (Capacity::Undetected, _) => executors::fill_undetected(request, &mut sizing),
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
    partitions::fill_parallelism(request, &mut sizing);
    sizing
}
