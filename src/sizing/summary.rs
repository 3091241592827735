//! The executors that a launch's final settings give, whoever set them.

use serde::Serialize;

use super::job::{DEFAULT_COUNT, Job};
use super::placement::{Claim, Fit, Moment};
use crate::shape::Shape;
use crate::spark::key;
use crate::spark::master::Manager;
use crate::spark::size::Mib;

const DEFAULT_PARTITIONS: u64 = 200;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    pub executors: u64,
    pub cores: u64,
    #[serde(rename = "heap_mib")]
    pub heap: Mib,
    #[serde(rename = "overhead_mib")]
    pub overhead: Mib,
    #[serde(rename = "task_memory_mib")]
    pub task_memory: [Mib; 2],
    /// How many rounds of tasks a shuffle's partitions take.
    pub waves: u64,
    #[serde(skip)]
    pub partitions: u64,
}

impl Summary {
    /// `None` where the executors cannot be known, or none can start.
    pub fn of(job: Job, shape: Option<&Shape>) -> Option<Self> {
        let is_standalone = job.manager? == Manager::Standalone;
        if job.unreadable_key().is_some() || is_standalone && !job.conf.has(&key::EXECUTOR_CORES) {
            return None;
        }
        let executor = job.executor();
        let fit = shape.map(|shape| {
            let companion = job.companion().map(|companion| Claim::charged(shape, &companion));
            Fit::of(shape, Moment::Idle, Claim::charged(shape, &executor), companion).count()
        });
        let fit = fit.filter(|&fit| fit < u64::MAX);
        let by_cores = job.total_cores().filter(|_| is_standalone).map(|total| total / executor.cores);
        let executors = match (job.is_dynamic(), is_standalone) {
            (true, _) => job.count(&key::MAX_EXECUTORS).into_iter().chain(by_cores).min().or(fit)?,
            (false, true) => by_cores.or(fit)?,
            (false, false) => job.count(&key::EXECUTOR_INSTANCES).unwrap_or(DEFAULT_COUNT),
        };
        let partitions = job.count(&key::SHUFFLE_PARTITIONS).unwrap_or(DEFAULT_PARTITIONS);
        let tasks_at_once = executors.saturating_mul(executor.cores / job.task_cpus());
        (tasks_at_once > 0 && fit != Some(0)).then(|| Self {
            executors,
            cores: executor.cores,
            heap: executor.heap,
            overhead: executor.overhead(),
            task_memory: job.task_memory(&executor),
            waves: partitions.div_ceil(tasks_at_once),
            partitions,
        })
    }
}
