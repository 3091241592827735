//! Sizing for a cluster that was detected unasked. The job must start no later, get no fewer cores and have no less
//! memory for a task than under plain `spark-submit`.

mod containers;
mod outcome;
mod standalone;

use outcome::Outcome;
pub use standalone::offered_cores;

use super::cluster::{Cluster, NO_ROOM};
use super::request::{Request, Scope, Sizing};
use super::summary::Summary;
use crate::base::prose::{counted, listed};
use crate::spark::key;
use crate::spark::master::Manager;
use crate::spark::resources::Job;

pub fn fill(cluster: &Cluster, sizing: &mut Sizing) {
    let request = cluster.request;
    let outcome = if has_executor_advice(request) {
        // These are sizes that the job has run with, whatever its code sets. It gets them even if it must wait for room.
        cluster.fill(sizing).map_or(Outcome::NotSized(NO_ROOM.to_owned()), |_| Outcome::Sized(Vec::new()))
    } else if let Some(reason) = request.unread {
        Outcome::NotSized(reason.to_owned())
    } else if cluster.shape.manager == Manager::Standalone {
        standalone::fill(cluster, sizing)
    } else {
        containers::fill(cluster, sizing)
    };

    let mut auto = Sizing::default();
    Cluster { scope: Scope::Whole, ..*cluster }.fill(&mut auto);
    let offer = describe(cluster, &auto).map(|sizes| format!("; --cluster auto would give {sizes}"));
    match (outcome, offer) {
        (Outcome::NotSized(reason), Some(offer)) => {
            sizing.notes.push(format!("no executor is sized, since {reason}{offer}"));
        }
        (Outcome::NotSized(reason), None) if !sets_every_size(request.job) => {
            sizing.notes.push(format!("no executor is sized, since {reason}"));
        }
        (Outcome::Sized(held_back), Some(offer)) if !held_back.is_empty() => {
            sizing.notes.push(format!("on a shared cluster sizing {}{offer}", listed(held_back)));
        }
        _ => {}
    }
}

fn has_executor_advice(request: &Request) -> bool {
    let counts = [&key::EXECUTOR_CORES, &key::EXECUTOR_INSTANCES, &key::MAX_EXECUTORS];
    let sizes = [&key::EXECUTOR_MEMORY, &key::EXECUTOR_OVERHEAD];
    counts.iter().any(|key| request.advised_count(key).is_some())
        || sizes.iter().any(|key| request.advised_memory(key).is_some())
}

fn sets_every_size(job: Job) -> bool {
    job.conf.has(&key::EXECUTOR_CORES) && job.conf.has(&key::EXECUTOR_MEMORY)
}

/// `29 executors x 5 cores x 19g heap and a driver of 4g`. `None` where nothing is filled.
fn describe(cluster: &Cluster, sizing: &Sizing) -> Option<String> {
    let conf = sizing.applied_to(cluster.request.job.conf);
    let job = Job { conf: &conf, ..cluster.request.job };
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
