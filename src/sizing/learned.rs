//! How sizing reads what earlier runs advise.

use super::advice::{Amount, Bound};
use super::placement::{Obstacle, largest_heap, obstacle, round_heap};
use super::request::{Capacity, Request, Sizing};
use crate::spark::key::{self, Key};
use crate::spark::master::{DeployMode, Manager};
use crate::spark::resources::{DEFAULT_HEAP, Job, Role};
use crate::spark::size::Mib;

impl Request<'_> {
    /// The suggested sizes as a job, unless they are for the other kind of master.
    fn advised(&self) -> Option<Job<'_>> {
        let advice = self.advice.filter(|advice| advice.is_local == matches!(self.capacity, Capacity::Local))?;
        Some(Job { conf: &advice.suggested, ..self.job })
    }

    /// What earlier runs suggest for a count that no one set.
    pub fn advised_count(&self, key: &Key) -> Option<u64> {
        if self.job.conf.has(key) {
            return None;
        }
        self.advice?.suggested.number::<u32>(key).map(u64::from).filter(|&count| count > 0)
    }

    pub fn advised_memory(&self, key: &Key) -> Option<Mib> {
        if self.job.conf.has(key) { None } else { self.advised()?.memory(key) }
    }

    /// The suggested heap, or more where someone has set more cores to share it.
    pub fn advised_heap(&self) -> Option<Mib> {
        let heap = self.advised_memory(&key::EXECUTOR_MEMORY)?;
        let cores = self.advised()?.executor().cores;
        Some(heap * self.job.count(&key::EXECUTOR_CORES).unwrap_or(cores).max(cores) / cores)
    }

    /// The least heap that the runs have shown the suggested cores to need.
    pub fn least_heap(&self) -> Option<Mib> {
        self.advice?.learned.iter().find_map(|learned| match (learned.bound, learned.amount) {
            (Bound::AtLeast, Amount::Memory(heap)) if learned.key == key::EXECUTOR_MEMORY => Some(heap),
            _ => None,
        })
    }

    /// How many executors of so many cores give the job the cores that are suggested.
    pub fn advised_executors(&self, cores: u64) -> Option<u64> {
        let count =
            self.advised_count(if self.job.is_dynamic() { &key::MAX_EXECUTORS } else { &key::EXECUTOR_INSTANCES })?;
        let each = self.advised()?.count(&key::EXECUTOR_CORES).unwrap_or(cores);
        Some((count * each).div_ceil(cores.max(1)))
    }
}

/// The suggested heap of a cluster's driver, as far as there is room for it where it runs.
pub fn fill_driver(request: &Request, sizing: &mut Sizing) {
    let Some(advised) = request.advised_memory(&key::DRIVER_MEMORY) else { return };
    let mut limits = Vec::new();
    if request.job.mode == DeployMode::Client {
        limits.extend(request.machine.map(|machine| round_heap(machine * 3 / 4)));
        limits.extend(request.driver_limits.largest_heaps(Mib(0)).map(|(heap, _)| heap));
    } else if let Capacity::Cluster(shape, _) = request.capacity
        && let Some(driver) = request.job.companion().filter(|companion| companion.role == Role::Driver)
    {
        let starts = |heap| {
            heap <= advised && !matches!(obstacle(shape, &driver.sized(driver.cores, heap)), Some(Obstacle::Memory(_)))
        };
        if !starts(advised) {
            limits.push(largest_heap(DEFAULT_HEAP, starts).unwrap_or(DEFAULT_HEAP));
        }
    }
    let heap = limits.into_iter().fold(advised, |heap, limit| heap.min(limit.max(DEFAULT_HEAP)));
    sizing.step(
        "driver",
        format!("{heap}: as earlier runs suggest{}", if heap < advised { ", as far as it fits" } else { "" }),
    );
    sizing.fill(&key::DRIVER_MEMORY, heap, true);
}

/// Fills the suggested executors as they are. Spark's own small ones could fail where these have worked.
pub fn fill_undetected(request: &Request, sizing: &mut Sizing) {
    let job = request.job;
    let Some(heap_and_cores) = request.advised().map(|advised| advised.executor()) else { return };
    let cores = job.count(&key::EXECUTOR_CORES).unwrap_or(heap_and_cores.cores);
    let sizes = [
        (&key::EXECUTOR_MEMORY, request.advised_heap()),
        (&key::EXECUTOR_OVERHEAD, request.advised_memory(&key::EXECUTOR_OVERHEAD)),
    ];
    for (key, size) in sizes.into_iter().filter_map(|(key, size)| Some((key, size?))) {
        sizing.fill(key, size, true);
    }
    if let Some(cores) = request.advised_count(&key::EXECUTOR_CORES) {
        sizing.fill(&key::EXECUTOR_CORES, cores.max(job.task_cpus()), true);
    }
    let Some(count) = request.advised_executors(cores) else { return };
    let count = count.min(request.options.max_executors.unwrap_or(count));
    let (key, value) = match job.manager {
        _ if job.is_dynamic() => (&key::MAX_EXECUTORS, count.max(job.initial_executors().unwrap_or(1))),
        Some(Manager::Standalone) => (&key::CORES_MAX, count.saturating_mul(cores)),
        _ => (&key::EXECUTOR_INSTANCES, count),
    };
    if !job.conf.has(key) {
        sizing.fill(key, value.min(i32::MAX as u64), true);
    }
}
