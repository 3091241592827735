//! Standalone, where Spark takes every free core. Only the heap is filled: with its cores set, an executor would not
//! start on a worker that has fewer free.

use crate::base::prose::counted;
use crate::cluster::shape::{Nodes, Shape};
use crate::sizing::cluster::Cluster;
use crate::sizing::executors::NO_ROOM;
use crate::sizing::filled::{MAX_COUNT, Sizing};
use crate::sizing::placement::largest_heap;
use crate::sizing::request::Scope;
use crate::spark::key;
use crate::spark::resources::{DEFAULT_HEAP, Job, MAX_COMPACT_HEAP, MIN_HEAP, MIN_OVERHEAD};
use crate::spark::size::Mib;

/// The error is why no executor is sized.
pub fn fill(cluster: &Cluster, sizing: &mut Sizing) -> Result<(), String> {
    fill_requested_limit(cluster, sizing);
    let job = cluster.request.job.with(&sizing.conf);
    if job.conf.has(&key::EXECUTOR_MEMORY) {
        sizing.hold_back("leaves the cores to Spark");
        return Ok(());
    }
    let workers: Vec<Worker> = usable_workers(cluster.shape, job).collect();
    if workers.is_empty() {
        return Err(NO_ROOM.to_owned());
    }
    let fits = |heap| heap <= MAX_COMPACT_HEAP && workers.iter().all(|worker| worker.holds(job, heap));
    let heap = largest_heap(DEFAULT_HEAP, fits).filter(|&heap| heap > DEFAULT_HEAP);
    let heap = heap.ok_or("a heap above Spark's 1g could keep a worker from giving all its cores")?;
    sizing.step("memory", format!("{heap} heap: each worker can still give its cores, now and as they come free"));
    sizing.fill(&key::EXECUTOR_MEMORY, heap, false);
    sizing.hold_back("fills only the heap, so that Spark can take every free core");
    Ok(())
}

/// `max_executors` and `--shuffle-size` ask for less than the whole cluster. Standalone counts that in cores.
fn fill_requested_limit(cluster: &Cluster, sizing: &mut Sizing) {
    let job = cluster.request.job;
    let max_executors = cluster.request.options.max_executors;
    let least = job.executor().cores.max(job.task_cpus());
    if let Some(max) = max_executors.filter(|_| job.is_dynamic()) {
        sizing.fill_count(job, max, least, false);
    }
    if job.is_dynamic() || job.conf.has(&key::CORES_MAX) {
        return;
    }
    let by_count = max_executors.map(|count| {
        let usual = Cluster { scope: Scope::Whole, ..*cluster }.sizer(job).choose();
        let cores = usual.map_or(least, |choice| choice.executor.cores);
        (count, cores, format!("max_executors is {count}, at {} each", counted(cores, "core")))
    });
    let by_wave = cluster.wave.map(|tasks| {
        (tasks.div_ceil(least / job.task_cpus()), least, format!("one wave is {}", counted(tasks, "task")))
    });
    let tightest = by_count.into_iter().chain(by_wave).min_by_key(|&(count, cores, _)| count.saturating_mul(cores));
    let Some((count, cores, reason)) = tightest else { return };
    let total = count.saturating_mul(cores);
    let without_limit = cluster.shape.cores().min(job.total_cores().unwrap_or(MAX_COUNT));
    if (1..without_limit).contains(&total) {
        sizing.step("count", format!("{} in all: {reason}", counted(total, "core")));
        sizing.fill_count(job, count, cores, false);
    }
}

/// What this job may come to ask of one worker.
struct Worker {
    /// Less a driver in cluster mode, which the master may put on any worker.
    memory: Mib,
    free_memory: Mib,
    /// The job's executors here at most, once every other job has left.
    executors_at_last: u64,
    /// The same while the last of the others is still here, and may hold nearly all the memory that is in use now.
    executors_meanwhile: u64,
    /// The cores of an executor that starts now, or with the first core that comes free.
    first_cores: u64,
    /// The memory that goes with those cores. The rest stays for the jobs that get the other cores.
    first_memory: Mib,
}

impl Worker {
    fn new(nodes: &Nodes, job: Job, cores_from_each: u64) -> Self {
        let cores = nodes.capacity.cores();
        let free_cores = nodes.free.cores().min(nodes.capacity.cores());
        let held_cores = cores - free_cores;
        let driver = job.companion().map_or(Mib(0), |driver| driver.heap);
        let driver = if driver <= nodes.capacity.memory { driver } else { Mib(0) };
        let memory = nodes.capacity.memory - driver;
        let free_memory = nodes.free.memory - driver;

        let least_cores = job.executor().cores;
        let (at_last, meanwhile, first_cores, first_memory);
        if job.conf.has(&key::EXECUTOR_CORES) {
            at_last = cores / least_cores;
            meanwhile = (cores - held_cores.min(1)) / least_cores;
            first_cores = least_cores;
            first_memory = memory / at_last;
        } else {
            // An executor never grows. The master starts one more each time that cores come free.
            let now = free_cores.min(1);
            // Each executor or driver of another job holds at least one core and the least heap.
            let others = held_cores.min((nodes.capacity.memory - nodes.free.memory).0 / MIN_HEAP.0);
            // Dynamic allocation gives cores back, and may get them again one by one.
            at_last = if job.is_dynamic() { cores } else { now + held_cores };
            meanwhile = now + others.saturating_sub(1);
            first_cores = free_cores.min(cores_from_each).max(1);
            first_memory = memory * first_cores / cores;
        }
        let most = job.count(&key::CORES_MAX).map_or(u64::MAX, |total| total / least_cores);
        Self {
            memory,
            free_memory,
            executors_at_last: at_last.min(most),
            executors_meanwhile: meanwhile.min(most),
            first_cores,
            first_memory,
        }
    }

    fn holds(&self, job: Job, heap: Mib) -> bool {
        // The master charges for the heap alone, but the overhead and Python use the worker's memory too.
        let mut executor = job.executor().sized(self.first_cores, heap);
        if job.has_worker_processes() {
            executor = executor.with_overhead_per_core(MIN_OVERHEAD / job.task_cpus());
        }
        heap * self.executors_at_last <= self.memory
            && heap * self.executors_meanwhile <= self.free_memory
            && executor.footprint() <= self.first_memory
    }
}

/// The workers on which Spark's own executor can ever start.
fn usable_workers<'a>(shape: &'a Shape, job: Job<'a>) -> impl Iterator<Item = Worker> + 'a {
    let least_cores = job.executor().cores;
    let usable = (shape.nodes.iter().flatten())
        .filter(move |nodes| nodes.capacity.cores() >= least_cores && nodes.capacity.memory >= DEFAULT_HEAP);
    // The master spreads a limited number of cores over all the workers.
    let count: u64 = usable.clone().map(|nodes| nodes.count).sum();
    let cores_from_each = job.total_cores().map_or(u64::MAX, |total| total / count.max(1));
    usable.map(move |nodes| Worker::new(nodes, job, cores_from_each))
}
