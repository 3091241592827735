//! A cluster that a job is sized for, and what is decided about its executors before the rule chooses.

use super::advice::NEARLY;
use super::placement::{Moment, largest_heap};
use super::request::{Request, Scope};
use super::sizer::Sizer;
use crate::cluster::Shape;
use crate::spark::key;
use crate::spark::resources::{DEFAULT_HEAP, Job};
use crate::spark::size::Mib;

pub struct Cluster<'a> {
    pub request: &'a Request<'a>,
    pub shape: &'a Shape,
    pub scope: Scope,
    /// The tasks of one wave, where a stated shuffle size tells them.
    pub wave: Option<u64>,
}

impl Cluster<'_> {
    /// `job` is the request's, perhaps with a learned overhead.
    pub fn sizer<'a>(&'a self, job: Job<'a>) -> Sizer<'a> {
        let set_count = if job.is_standalone() && job.conf.has(&key::CORES_MAX) {
            None
        } else if job.is_dynamic() {
            job.initial_executors()
        } else {
            self.request.dropped_count.or(job.count(&key::EXECUTOR_INSTANCES))
        };
        let mut sizer = Sizer {
            job,
            shape: self.shape,
            cores: job.conf.has(&key::EXECUTOR_CORES).then(|| job.executor().cores),
            heap: job.memory(&key::EXECUTOR_MEMORY),
            count: set_count,
            keeps_task_memory: self.scope == Scope::Shared,
            fills_driver: self.scope != Scope::Shared && !job.conf.has(&key::DRIVER_MEMORY),
            executor: job.executor(),
            companion: job.companion(),
        };
        if self.leaves_cores() {
            sizer.cores = if job.is_standalone() { sizer.whole_node_cores() } else { Some(1) };
        }
        let is_python_in_a_container = job.has_worker_processes() && !job.is_standalone();
        if sizer.keeps_task_memory && is_python_in_a_container && sizer.heap.is_none() {
            let per_core = Mib(sizer.executor.overhead().0.div_ceil(job.task_cpus()));
            sizer.executor = sizer.executor.with_overhead_per_core(per_core);
        }
        self.take_advice(&mut sizer);
        sizer
    }

    /// Takes the cores and heap that earlier runs suggest, as far as the shape has room for them.
    fn take_advice(&self, sizer: &mut Sizer) {
        let request = self.request;
        let advised_cores = request.advised_count(&key::EXECUTOR_CORES);
        let least = sizer.job.task_cpus();
        if let Some(advised) = advised_cores {
            let fits = |&cores: &u64| Sizer { cores: Some(cores), ..*sizer }.choose().is_some();
            sizer.cores = (least..=advised.min(1024).max(least)).rev().find(fits);
        }
        let mut wanted = request.least_heap();
        if let Some(advised) = request.advised_heap() {
            sizer.heap = self.heap_near(advised, sizer);
            wanted = Some(advised);
        }
        // Where the heap cannot be had, fewer tasks share the one that can. A slight loss is not worth a core.
        if let (Some(advised), Some(cores), Some(heap), Some(wanted)) = (advised_cores, sizer.cores, sizer.heap, wanted)
            && heap < wanted.scaled(NEARLY)
        {
            sizer.cores = Some(((heap * advised).0 / wanted.0).clamp(least, cores.max(least)));
        }
    }

    fn heap_near(&self, advised: Mib, sizer: &Sizer) -> Option<Mib> {
        let with = |heap| Sizer { heap, count: None, ..*sizer }.choose().map(|choice| choice.executor);
        let placed = |heap| with(Some(heap)).map_or(0, |executor| sizer.placeable(&executor, Moment::Idle));
        let wants_usual = self.request.advice.is_some_and(|advice| advice.wants_usual_heap);
        let usual = if wants_usual { with(None).map(|executor| executor.heap) } else { None };
        let advised = advised.max(usual.unwrap_or_default());
        let count = placed(advised);
        if count == 0 {
            return largest_heap(DEFAULT_HEAP, |heap| heap <= advised && placed(heap) > 0);
        }
        // A doubled heap may be just too large for one more executor to fit on each node.
        let is_short = self.request.advised_executors(sizer.cores.unwrap_or(1)) > Some(count);
        if is_short && self.request.least_heap() == Some(advised) {
            let least = advised.scaled(NEARLY).round_up(Mib(128)).max(DEFAULT_HEAP);
            return largest_heap(least, |heap| heap <= advised && placed(heap) > count).or(Some(advised));
        }
        Some(advised)
    }

    /// Whether cores stay as Spark has them, because more tasks would share memory that someone set.
    pub fn leaves_cores(&self) -> bool {
        let conf = self.request.job.conf;
        let sets_memory =
            [&key::EXECUTOR_MEMORY, &key::EXECUTOR_OVERHEAD, &key::PYSPARK_MEMORY].iter().any(|key| conf.has(key));
        self.scope == Scope::Shared
            && !conf.has(&key::EXECUTOR_CORES)
            && self.request.advised_count(&key::EXECUTOR_CORES).is_none()
            && (sets_memory || conf.is_on(&key::OFF_HEAP_ENABLED))
    }
}
