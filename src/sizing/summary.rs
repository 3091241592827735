//! The executors that a launch's final settings give, whoever set them.

use serde::Serialize;

use super::placement::{Claim, Fit, Moment};
use crate::cluster::Shape;
use crate::spark::key;
use crate::spark::master::Manager;
use crate::spark::resources::{DEFAULT_COUNT, Job};
use crate::spark::size::Mib;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    pub executors: u64,
    pub cores: u64,
    #[serde(rename = "heap_mib")]
    pub heap: Mib,
    #[serde(rename = "overhead_mib")]
    pub overhead: Mib,
    #[serde(rename = "off_heap_mib", skip_serializing_if = "Option::is_none")]
    pub off_heap: Option<Mib>,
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
        let fit = shape.map(|shape| Fit::of_job(shape, Moment::Idle, job, Claim::charged(shape, &executor)).count());
        let fit = fit.filter(|&fit| fit < u64::MAX);
        let by_cores = if is_standalone { job.total_cores().map(|total| total / executor.cores) } else { None };
        let executors = match (job.is_dynamic(), is_standalone) {
            (true, _) => job.count(&key::MAX_EXECUTORS).into_iter().chain(by_cores).min().or(fit)?,
            (false, true) => by_cores.or(fit)?,
            (false, false) => job.count(&key::EXECUTOR_INSTANCES).unwrap_or(DEFAULT_COUNT),
        };
        let partitions = job.shuffle_partitions();
        let tasks_at_once = executors.saturating_mul(executor.cores / job.task_cpus());
        (tasks_at_once > 0 && fit != Some(0)).then(|| Self {
            executors,
            cores: executor.cores,
            heap: executor.heap,
            overhead: executor.overhead(),
            off_heap: Some(executor.off_heap).filter(|&size| size > Mib(0)),
            task_memory: job.task_memory(&executor),
            waves: partitions.div_ceil(tasks_at_once),
            partitions,
        })
    }
}
