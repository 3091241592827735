//! What sizing is given, and what of it earlier runs suggest.

use super::advice::{Advice, Amount, Bound};
use super::driver_limits::DriverLimits;
use crate::cluster::Shape;
use crate::profile::SizingOptions;
use crate::spark::key::{self, Key};
use crate::spark::resources::{Container, DEFAULT_HEAP, Job};
use crate::spark::size::Mib;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// With the values that someone set.
    pub job: Job<'a>,
    pub capacity: Capacity<'a>,
    pub options: &'a SizingOptions,
    /// A `--num-executors` that Spark drops on standalone.
    pub dropped_count: Option<u64>,
    /// The memory of the machine that a client-mode driver runs on.
    pub machine: Option<Mib>,
    /// Its cores, where a local job's are needed.
    pub machine_cores: Option<u64>,
    pub driver_limits: DriverLimits,
    /// Why the application may size its executors in a way that we cannot see.
    pub unread: Option<&'a str>,
    pub advice: Option<&'a Advice>,
    /// Set keys that `--resize` lets sizing replace.
    pub replaceable: &'a [Key],
}

/// What the job is sized for.
#[derive(Clone, Copy)]
pub enum Capacity<'a> {
    Local,
    Cluster(&'a Shape, Scope),
    /// A cluster that did not answer.
    Undetected,
    Unknown,
}

/// How much of a cluster a launch is sized for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Declared,
    /// `--cluster auto`.
    Whole,
    /// Detected unasked, on a cluster that others use too.
    Shared,
}

impl Request<'_> {
    /// The key that sets the heap in which tasks run.
    pub(super) fn heap_key(&self) -> &'static Key {
        if matches!(self.capacity, Capacity::Local) { &key::DRIVER_MEMORY } else { &key::EXECUTOR_MEMORY }
    }

    /// The process that runs the job's tasks: an executor, or a local driver. `None` where its cores are not known.
    pub(super) fn task_runner(&self, job: Job) -> Option<Container> {
        if !matches!(self.capacity, Capacity::Local) {
            return (!job.is_standalone() || job.conf.has(&key::EXECUTOR_CORES)).then(|| job.executor());
        }
        let threads = job.conf.get(&key::MASTER)?.split(['[', ',', ']']).nth(1).unwrap_or("1");
        let cores = if threads == "*" { self.machine_cores? } else { threads.trim().parse().ok()? };
        Some(job.executor().sized(cores, job.memory(&key::DRIVER_MEMORY).unwrap_or(DEFAULT_HEAP)))
    }

    /// The suggested sizes as a job, unless they are for the other kind of master.
    pub(super) fn advised(&self) -> Option<Job<'_>> {
        let advice = self.advice.filter(|advice| advice.is_local == matches!(self.capacity, Capacity::Local))?;
        Some(self.job.with(&advice.suggested))
    }

    /// What earlier runs suggest for a count that no one set.
    pub(super) fn advised_count(&self, key: &Key) -> Option<u64> {
        if self.job.conf.has(key) {
            return None;
        }
        self.advice?.suggested.number::<u32>(key).map(u64::from).filter(|&count| count > 0)
    }

    pub(super) fn advised_memory(&self, key: &Key) -> Option<Mib> {
        if self.job.conf.has(key) { None } else { self.advised()?.memory(key) }
    }

    /// The suggested heap, or more where someone has set more cores to share it.
    pub(super) fn advised_heap(&self) -> Option<Mib> {
        let heap = self.advised_memory(&key::EXECUTOR_MEMORY)?;
        let cores = self.advised()?.executor().cores;
        Some(heap * self.job.count(&key::EXECUTOR_CORES).unwrap_or(cores).max(cores) / cores)
    }

    /// The least heap that the runs have shown the suggested cores to need.
    pub(super) fn least_heap(&self) -> Option<Mib> {
        self.advice?.learned.iter().find_map(|learned| match (learned.bound, learned.amount) {
            (Bound::AtLeast, Amount::Memory(heap)) if learned.key == key::EXECUTOR_MEMORY => Some(heap),
            _ => None,
        })
    }

    /// How many executors of so many cores give the job the cores that are suggested.
    pub(super) fn advised_executors(&self, cores: u64) -> Option<u64> {
        let key = if self.job.is_dynamic() { &key::MAX_EXECUTORS } else { &key::EXECUTOR_INSTANCES };
        // Standalone and dynamic allocation need no count, and the runs did well without one.
        let needs_count = !self.job.is_dynamic() && !self.job.is_standalone() && !self.job.conf.has(key);
        let count = self.advised_count(key).or(self.advice?.peak_executors.filter(|_| needs_count))?;
        let each = self.advised()?.count(&key::EXECUTOR_CORES).unwrap_or(cores);
        Some((count * each).div_ceil(cores.max(1)))
    }
}
