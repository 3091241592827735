//! Fills how many tasks a stage has.

use super::filled::{MAX_COUNT, Sizing};
use super::request::{Capacity, Request, Scope};
use super::summary::Summary;
use crate::base::prose::counted;
use crate::spark::key;
use crate::spark::resources::Job;
use crate::spark::size::Mib;

pub const PARTITION: Mib = Mib(128);
/// With fewer tasks for each core, one slow task leaves the other cores idle.
const MIN_WAVES: u64 = 2;

/// Gives the partitions in force, where a shuffle size or an earlier run speaks of them.
pub fn fill_shuffle(request: &Request, sizing: &mut Sizing) -> Option<u64> {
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
    let partitions = partitions.min(MAX_COUNT);
    sizing.step("parts", format!("{partitions}: {reason}"));
    sizing.fill(&key::SHUFFLE_PARTITIONS, partitions, from_run);
    Some(partitions)
}

/// Spark's 200 are too many for a few cores, since each task writes a piece for each, and too few for hundreds.
pub fn fill_by_cores(request: &Request, sizing: &mut Sizing) {
    let key = &key::SHUFFLE_PARTITIONS;
    let Some(each) = request.options.partitions_per_core.filter(|_| !request.job.conf.has(key)) else { return };
    let job = request.job.with(&sizing.conf);
    let cores = match request.capacity {
        Capacity::Local => request.task_runner(job).map(|driver| driver.cores),
        // Code that was not read may ask for far more than Spark's two executors.
        _ if request.unread.is_some() && !job.conf.has(job.count_key()) => None,
        _ => total_cores(request, job),
    };
    let Some(cores) = cores.filter(|&cores| cores > 0) else { return };
    let default = request.job.shuffle_partitions();
    let (partitions, reason) = match each.max(1).saturating_mul(cores) {
        few if few < default => (few, format!("{each} for each of {}", counted(cores, "core"))),
        _ if cores > default / MIN_WAVES => {
            (cores.saturating_mul(MIN_WAVES).min(MAX_COUNT), format!("{MIN_WAVES} for each of {cores} cores"))
        }
        _ => (default, format!("Spark's own number, which suits {cores} cores")),
    };
    // A shuffle size or an earlier run may ask for more.
    if job.count(key) < Some(partitions) {
        sizing.step("parts", format!("{partitions}: {reason}"));
        sizing.refill(key, partitions);
    }
}

/// The cores of all the executors together, where they are known.
fn total_cores(request: &Request, job: Job) -> Option<u64> {
    let shape = match request.capacity {
        Capacity::Cluster(_, Scope::Shared) if request.unread.is_some() => None,
        Capacity::Cluster(shape, _) => Some(shape),
        Capacity::Local | Capacity::Undetected | Capacity::Unknown => None,
    };
    if job.is_standalone() && !job.conf.has(&key::EXECUTOR_CORES) {
        let offered = shape?.cores().min(job.total_cores().unwrap_or(u64::MAX));
        return (offered > 0).then_some(offered);
    }
    Summary::of(job, shape).map(|summary| summary.executors.saturating_mul(summary.cores))
}

fn parallelism_by_cores(request: &Request, sizing: &mut Sizing) -> Option<u64> {
    let tasks = request.options.tasks_per_core?;
    if request.job.conf.has(&key::DEFAULT_PARALLELISM) {
        return None;
    }
    let Some(cores) = total_cores(request, request.job.with(&sizing.conf)) else {
        sizing.notes.push("tasks_per_core is unused, since the executors' cores are not known".to_owned());
        return None;
    };
    sizing.step("tasks", format!("{tasks} for each of {cores} cores"));
    Some(tasks.saturating_mul(cores))
}

pub fn fill_parallelism(request: &Request, sizing: &mut Sizing) {
    let advised = request.advised_count(&key::DEFAULT_PARALLELISM);
    let by_cores = parallelism_by_cores(request, sizing);
    if let Some(parallelism) = advised.max(by_cores) {
        if advised > by_cores {
            sizing.step("tasks", format!("{parallelism} at least, as earlier runs suggest"));
        }
        sizing.fill(&key::DEFAULT_PARALLELISM, parallelism.min(MAX_COUNT), advised > by_cores);
    }
}
