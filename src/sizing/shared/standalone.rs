//! Standalone, where Spark takes every free core. Only the heap is filled: with its cores set, an executor would not
//! start on a worker that has fewer free.

use super::outcome::Outcome;
use crate::base::prose::counted;
use crate::cluster::shape::{Nodes, Shape};
use crate::sizing::cluster::{Cluster, NO_ROOM};
use crate::sizing::placement::largest_heap;
use crate::sizing::request::{Sizing, fill_max_executors};
use crate::spark::key;
use crate::spark::resources::{DEFAULT_HEAP, Job, MAX_COMPACT_HEAP, MIN_HEAP, MIN_OVERHEAD};
use crate::spark::size::Mib;

pub fn fill(cluster: &Cluster, sizing: &mut Sizing) -> Outcome {
    fill_requested_limit(cluster, sizing);
    let conf = sizing.applied_to(cluster.request.job.conf);
    let job = Job { conf: &conf, ..cluster.request.job };
    if conf.has(&key::EXECUTOR_MEMORY) {
        return Outcome::Sized(vec!["leaves the cores to Spark".to_owned()]);
    }
    let workers: Vec<Worker> = usable_workers(cluster.shape, job).collect();
    if workers.is_empty() {
        return Outcome::NotSized(NO_ROOM.to_owned());
    }
    let fits = |heap| heap <= MAX_COMPACT_HEAP && workers.iter().all(|worker| worker.holds(job, heap));
    let Some(heap) = largest_heap(DEFAULT_HEAP, fits).filter(|&heap| heap > DEFAULT_HEAP) else {
        return Outcome::NotSized("a heap above Spark's 1g could keep a worker from giving all its cores".to_owned());
    };
    sizing.step("memory", format!("{heap} heap: each worker can still give its cores, now and as they come free"));
    sizing.fill(&key::EXECUTOR_MEMORY, heap, false);
    Outcome::Sized(vec!["fills only the heap, so that Spark can take every free core".to_owned()])
}

/// The cores of all the workers together.
pub fn offered_cores(shape: &Shape) -> u64 {
    let each_kind = shape.nodes.iter().flatten().map(|nodes| nodes.capacity.cores().saturating_mul(nodes.count));
    each_kind.fold(0, u64::saturating_add)
}

/// `max_executors` and `--shuffle-size` ask for less than the whole cluster. Standalone counts that in cores.
fn fill_requested_limit(cluster: &Cluster, sizing: &mut Sizing) {
    let request = cluster.request;
    let job = cluster.request.job;
    if job.is_dynamic() {
        return fill_max_executors(request, sizing);
    }
    if job.conf.has(&key::CORES_MAX) {
        return;
    }
    let least = job.executor().cores.max(job.task_cpus());
    let by_count = request.options.max_executors.map(|count| {
        let cores = cluster.usual_cores().unwrap_or(least);
        (count.saturating_mul(cores), format!("max_executors is {count}, at {} each", counted(cores, "core")))
    });
    let by_wave = cluster.wave.map(|tasks| {
        let executors = tasks.div_ceil(least / job.task_cpus());
        (executors.saturating_mul(least), format!("one wave is {}", counted(tasks, "task")))
    });
    let without_limit = offered_cores(cluster.shape).min(job.total_cores().unwrap_or(i32::MAX as u64));
    if let Some((cores, reason)) = by_count.into_iter().chain(by_wave).min()
        && (1..without_limit).contains(&cores)
    {
        sizing.step("count", format!("{} in all: {reason}", counted(cores, "core")));
        sizing.fill(&key::CORES_MAX, cores, false);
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
            (first_cores, first_memory) = (least_cores, memory / at_last);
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
