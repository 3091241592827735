//! Sizing for a cluster that was detected unasked. The job must start no later, get no fewer cores and have no less
//! memory for a task than under plain `spark-submit`.

mod containers;
mod standalone;

use super::cluster::Cluster;
use super::executors;
use super::filled::Sizing;
use super::request::{Request, Scope};
use super::summary::Summary;
use crate::base::prose::{counted, listed};
use crate::spark::key;

pub fn fill(cluster: &Cluster, sizing: &mut Sizing) {
    let request = cluster.request;
    let outcome = if has_executor_advice(request) {
        // These are sizes that the job has run with, whatever its code sets. It gets them even if it must wait for room.
        executors::fill(cluster, sizing).inspect(|()| sizing.held_back.clear())
    } else if let Some(reason) = request.unread {
        Err(reason.to_owned())
    } else if request.job.is_standalone() {
        standalone::fill(cluster, sizing)
    } else {
        containers::fill(cluster, sizing)
    };

    let offer = what_auto_gives(cluster).map(|sizes| format!("; --cluster auto would give {sizes}"));
    let sets_size = request.job.conf.has(&key::EXECUTOR_CORES) && request.job.conf.has(&key::EXECUTOR_MEMORY);
    let note = match (outcome, offer) {
        (Err(_), None) if sets_size => return,
        (Err(reason), offer) => format!("no executor is sized, since {reason}{}", offer.unwrap_or_default()),
        (Ok(()), Some(offer)) if !sizing.held_back.is_empty() => {
            format!("on a shared cluster sizing {}{offer}", listed(&sizing.held_back))
        }
        (Ok(()), _) => return,
    };
    sizing.notes.push(note);
}

fn has_executor_advice(request: &Request) -> bool {
    let counts = [&key::EXECUTOR_CORES, &key::EXECUTOR_INSTANCES, &key::MAX_EXECUTORS];
    let sizes = [&key::EXECUTOR_MEMORY, &key::EXECUTOR_OVERHEAD];
    counts.iter().any(|key| request.advised_count(key).is_some())
        || sizes.iter().any(|key| request.advised_memory(key).is_some())
}

/// `29 executors x 5 cores x 19g heap and a driver of 4g`. `None` where nothing is filled.
fn what_auto_gives(cluster: &Cluster) -> Option<String> {
    let mut sizing = Sizing::around(cluster.request.job.conf);
    executors::fill(&Cluster { scope: Scope::Whole, ..*cluster }, &mut sizing).ok()?;
    let job = cluster.request.job.with(&sizing.conf);
    let mut parts = Vec::new();
    if sizing.filled.iter().any(|filled| filled.key != key::DRIVER_MEMORY) {
        let executor = job.executor();
        let size = format!("{} x {} heap", counted(executor.cores, "core"), executor.heap);
        parts.push(match Summary::of(job, Some(cluster.shape)) {
            Some(summary) if !job.is_dynamic() => format!("{} x {size}", counted(summary.executors, "executor")),
            _ => format!("executors of {size}"),
        });
    }
    if sizing.has_filled(&key::DRIVER_MEMORY) {
        parts.extend(job.memory(&key::DRIVER_MEMORY).map(|heap| format!("a driver of {heap}")));
    }
    (!parts.is_empty()).then(|| listed(parts))
}
