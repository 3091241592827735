//! Fills the executors' keys, and the driver's, from a cluster's shape.

use super::advice::NEARLY;
use super::executor::{Choice, MAX_DRIVER_HEAP, Sizer};
use super::placement::{Moment, Obstacle, largest_heap, obstacle, round_heap};
use super::request::{Request, Scope, Sizing};
use crate::base::prose::counted;
use crate::cluster::shape::Shape;
use crate::spark::key;
use crate::spark::master::{DeployMode, Manager};
use crate::spark::resources::{Container, DEFAULT_COUNT, DEFAULT_HEAP, Job, Role};
use crate::spark::size::Mib;

/// The most executors that a launch takes unasked.
const MAX_SHARED: u64 = 50;
pub const NO_ROOM: &str = "the cluster shows no room for one";

pub struct Cluster<'a> {
    pub request: &'a Request<'a>,
    pub shape: &'a Shape,
    pub scope: Scope,
    /// The tasks of one wave, where a stated shuffle size tells them.
    pub wave: Option<u64>,
}

impl Cluster<'_> {
    /// Returns what was held back for the cluster's other users, each as a clause. `None` if no executor has room.
    pub fn fill(&self, sizing: &mut Sizing) -> Option<Vec<String>> {
        let request = self.request;
        let advised_overhead = request.advised_memory(&key::EXECUTOR_OVERHEAD).and_then(|overhead| {
            let mut conf = request.job.conf.clone();
            conf.set(&key::EXECUTOR_OVERHEAD, overhead);
            self.sizer(Job { conf: &conf, ..request.job }).choose().map(|_| overhead).zip(Some(conf))
        });
        let sizer = self.sizer(advised_overhead.as_ref().map_or(request.job, |(_, conf)| Job { conf, ..request.job }));
        if let Some(leftovers) = self.leftovers(&sizer) {
            sizing.notes.push("no node has room for the usual executor, so it is sized to what is free now".to_owned());
            return Cluster { shape: &leftovers, ..*self }.fill(sizing);
        }
        let mut held_back = Vec::new();
        let executor = match sizer.choose() {
            Some(choice) => self.fill_size(&sizer, choice, sizing, &mut held_back),
            None if self.shape.nodes.is_none() && sizer.admits(&sizer.executor) => {
                sizing.notes.push("the executor's size is left to Spark, since the nodes cannot be listed".to_owned());
                sizer.executor
            }
            None => return None,
        };
        if let Some((overhead, _)) = advised_overhead {
            sizing.fill(&key::EXECUTOR_OVERHEAD, overhead, true);
        }
        self.fill_count(&sizer, &executor, sizing, &mut held_back);
        self.fill_cpu_limits(&sizer, &executor, sizing);
        self.fill_driver(&sizer, &executor, sizing, &mut held_back);
        Some(held_back)
    }

    /// The cores of the executor that the rule would choose.
    pub fn usual_cores(&self) -> Option<u64> {
        let sizer = Cluster { scope: Scope::Whole, ..*self };
        Some(sizer.sizer(self.request.job).choose()?.executor.cores)
    }

    /// Fills the CPU limits that the executor and driver need as they are set.
    pub fn fill_only_cpu_limits(&self, sizing: &mut Sizing) {
        let job = self.request.job;
        self.fill_cpu_limits(&self.sizer(job), &job.executor(), sizing);
    }

    /// The nodes as what is free of them, where only a smaller executor than the usual one would start. Kubernetes's
    /// other pods are often services that never leave, so waiting for room, as on YARN, could be waiting for ever.
    fn leftovers(&self, sizer: &Sizer) -> Option<Shape> {
        let starts = |sizer: &Sizer| Some(sizer.fit(&sizer.choose()?.executor, Moment::Now).on_nodes > 0);
        let is_learned = self.request.advised_heap().is_some();
        if self.shape.manager != Manager::Kubernetes || self.scope == Scope::Shared || is_learned || starts(sizer)? {
            return None;
        }
        let mut shape = self.shape.clone();
        shape.nodes.iter_mut().flatten().for_each(|nodes| nodes.capacity = nodes.free);
        starts(&Sizer { shape: &shape, ..*sizer })?.then_some(shape)
    }

    fn sizer<'a>(&'a self, job: Job<'a>) -> Sizer<'a> {
        let set_count = if self.is_standalone() && job.conf.has(&key::CORES_MAX) {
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
            sizer.cores = if self.is_standalone() { sizer.whole_node_cores() } else { Some(1) };
        }
        let is_python_in_a_container = job.has_worker_processes() && !self.is_standalone();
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

    fn is_standalone(&self) -> bool {
        self.shape.manager == Manager::Standalone
    }

    /// Whether cores stay as Spark has them, because more tasks would share memory that someone set.
    fn leaves_cores(&self) -> bool {
        let conf = self.request.job.conf;
        let sets_memory =
            [&key::EXECUTOR_MEMORY, &key::EXECUTOR_OVERHEAD, &key::PYSPARK_MEMORY].iter().any(|key| conf.has(key));
        self.scope == Scope::Shared
            && !conf.has(&key::EXECUTOR_CORES)
            && self.request.advised_count(&key::EXECUTOR_CORES).is_none()
            && (sets_memory || conf.is_on(&key::OFF_HEAP_ENABLED))
    }

    fn fill_size(&self, sizer: &Sizer, choice: Choice, sizing: &mut Sizing, held_back: &mut Vec<String>) -> Container {
        let (request, Choice { executor, node, slot }) = (self.request, choice);
        let net_of = if self.scope == Scope::Declared {
            "after 1 core and 1g for its system"
        } else {
            "on the most common kind of node"
        };
        sizing.step("node", format!("{} and {} to use, {net_of}", counted(node.cores(), "core"), node.memory));
        sizing.step("cores", format!("{} for each executor, so {} on a node", executor.cores, sizer.per_node(&choice)));
        let extras = [(executor.off_heap, "off-heap"), (executor.pyspark, "PySpark")];
        let extras: String =
            extras.iter().filter(|(size, _)| size.0 > 0).map(|(size, name)| format!(" + {size} {name}")).collect();
        let within = if sizer.heap.is_none() { format!(", in a slot of {slot}") } else { String::new() };
        sizing.step(
            "memory",
            format!(
                "{} heap + {} overhead{extras} = {}{within}",
                executor.heap,
                executor.overhead(),
                executor.footprint()
            ),
        );

        if self.leaves_cores() {
            held_back.push("leaves the cores alone (as memory is set)".to_owned());
        } else if !request.job.conf.has(&key::EXECUTOR_CORES) {
            sizing.fill(&key::EXECUTOR_CORES, executor.cores, request.advised_count(&key::EXECUTOR_CORES).is_some());
        }
        if !request.job.conf.has(&key::EXECUTOR_MEMORY) {
            sizing.fill(&key::EXECUTOR_MEMORY, executor.heap, request.advised_memory(&key::EXECUTOR_MEMORY).is_some());
            let is_raised = executor.overhead() > sizer.job.executor().sized(executor.cores, executor.heap).overhead();
            if is_raised {
                let each = sizer.job.executor().overhead();
                sizing.step("python", format!("{each} of the overhead for each task, as under Spark's defaults"));
            }
            // The site's overhead was meant for the site's heap.
            let is_replaced =
                request.replaceable.contains(&key::EXECUTOR_OVERHEAD) && !sizer.job.conf.has(&key::EXECUTOR_OVERHEAD);
            if is_raised || is_replaced {
                sizing.fill(&key::EXECUTOR_OVERHEAD, executor.overhead(), false);
            }
        }
        executor
    }

    fn fill_count(&self, sizer: &Sizer, executor: &Container, sizing: &mut Sizing, held_back: &mut Vec<String>) {
        let request = self.request;
        let job = sizer.job;
        let count_key = match (job.is_dynamic(), self.is_standalone()) {
            (true, _) => &key::MAX_EXECUTORS,
            (false, true) => &key::CORES_MAX,
            (false, false) => &key::EXECUTOR_INSTANCES,
        };
        if job.conf.has(count_key) || *count_key == key::CORES_MAX && self.leaves_cores() {
            return;
        }
        let advised = request.advised_executors(executor.cores);
        // Spark takes every core that comes free, as the earlier runs did.
        let is_unlimited =
            self.scope == Scope::Shared && self.is_standalone() && request.advice.is_some() && advised.is_none();
        if is_unlimited && request.options.max_executors.is_none() && self.wave.is_none() {
            return;
        }
        let count = match (job.is_dynamic(), self.scope) {
            (true, Scope::Declared) => Some(self.count(sizer, executor, advised, sizing, held_back)),
            // A detected cluster may grow on demand.
            (true, _) => request.options.max_executors.into_iter().chain(advised).min(),
            // Neither nodes nor a quota tell how many fit.
            (false, _) if self.shape.nodes.is_none() && sizer.fit(executor, Moment::Now).in_share == u64::MAX => {
                sizer.count.or(request.options.max_executors.into_iter().chain(advised).min())
            }
            (false, _) => sizer.count.or_else(|| Some(self.count(sizer, executor, advised, sizing, held_back))),
        };
        // Spark refuses a maximum below the number that it starts with.
        let Some(count) = count.map(|count| count.max(sizer.count.unwrap_or(1)).max(1)) else { return };
        if self.is_shared_shell() && *count_key == key::EXECUTOR_INSTANCES && count == DEFAULT_COUNT {
            return;
        }
        let value = if *count_key == key::CORES_MAX { count.saturating_mul(executor.cores) } else { count };
        sizing.fill(count_key, value.min(i32::MAX as u64), advised == Some(count));
    }

    fn is_shared_shell(&self) -> bool {
        self.scope == Scope::Shared && self.request.job.kind.is_shell() && !self.is_standalone()
    }

    /// The executors to ask for, where no one has said.
    fn count(
        &self,
        sizer: &Sizer,
        executor: &Container,
        advised: Option<u64>,
        sizing: &mut Sizing,
        held_back: &mut Vec<String>,
    ) -> u64 {
        // A learned count does not depend on how busy the cluster is today, or the next run would learn that too.
        let moment = if advised.is_some() { Moment::Idle } else { Moment::Now };
        let fit = sizer.fit(executor, moment);
        let now = sizer.placeable(executor, moment);
        let mut reasons = Vec::new();
        if self.shape.nodes.is_some() {
            reasons.push(format!(
                "{} fit{}",
                fit.slots,
                if self.scope == Scope::Declared || advised.is_some() { "" } else { " now" }
            ));
            if let Some(companion) = sizer.companion
                && now < fit.slots
            {
                reasons.push(format!("less room for the {}", companion.role.name()));
            }
        }
        if let Some(share) = &self.shape.share
            && fit.in_share <= now
        {
            reasons.push(format!("{} allows {}", share.origin, fit.in_share));
        }

        let max_executors = self.request.options.max_executors;
        let mut count = now.min(u32::MAX.into());
        if self.scope == Scope::Shared && advised.is_none() {
            // Spark waits up to 30 seconds for executors that it asked for and did not get.
            let least = DEFAULT_COUNT.min(fit.count());
            if self.is_shared_shell() {
                count = least;
            } else if !self.is_standalone() {
                count = (count / 2).min(max_executors.unwrap_or(MAX_SHARED));
            }
            count = count.max(least);
            if count < now {
                reasons.push("the rest is left for other jobs".to_owned());
                held_back.push(format!("takes {count} of the {} that fit now", counted(now, "executor")));
            }
        }
        let has_site_limit = self.is_standalone() && !sizer.job.conf.has(&key::CORES_MAX);
        let by_site = if has_site_limit { sizer.job.total_cores().map(|cores| cores / executor.cores) } else { None };
        let one_wave = self.wave.map(|tasks| tasks.div_ceil((executor.cores / sizer.job.task_cpus()).max(1)));
        for (cap, reason) in [
            (max_executors, "max_executors is"),
            (one_wave, "one wave needs"),
            (by_site, "spark.deploy.defaultCores allows"),
            (advised, "earlier runs suggest"),
        ] {
            if let Some(cap) = cap.filter(|&cap| cap < count) {
                reasons.push(format!("{reason} {cap}"));
                count = cap;
            }
        }
        sizing.step("count", format!("{}: {}", count.max(1), reasons.join(", ")));
        count.max(1)
    }

    /// A namespace may refuse a pod that states no CPU limit.
    fn fill_cpu_limits(&self, sizer: &Sizer, executor: &Container, sizing: &mut Sizing) {
        for pod in [Some(*executor), sizer.companion_of(executor)].into_iter().flatten() {
            if let Some(Obstacle::NoCpuLimit(reason)) = obstacle(self.shape, &pod) {
                let limit = pod.request_millicores.map_or(pod.cores.to_string(), |millicores| format!("{millicores}m"));
                sizing.step("limit", format!("{limit} for the {}'s CPU, as {reason}", pod.role.name()));
                sizing.fill(&format!("spark.kubernetes.{}.limit.cores", pod.role.name()).into(), limit, false);
            }
        }
    }

    fn fill_driver(&self, sizer: &Sizer, executor: &Container, sizing: &mut Sizing, held_back: &mut Vec<String>) {
        if !sizer.fills_driver {
            if !sizer.job.conf.has(&key::DRIVER_MEMORY) {
                held_back.push("leaves the driver's memory alone".to_owned());
            }
            return;
        }
        let mut bounds = Vec::new();
        if sizer.job.mode == DeployMode::Client {
            bounds.extend(
                self.request.machine.map(|machine| (round_heap(machine / 4), "a quarter of this machine".to_owned())),
            );
            bounds.extend(self.request.driver_limits.largest_heaps(Mib(0)));
        }
        bounds.push((executor.heap.min(MAX_DRIVER_HEAP), "the executor's heap, at most 4g".to_owned()));
        let Some((heap, bound)) = bounds.into_iter().min_by_key(|&(heap, _)| heap) else { return };
        let driver = sizer.companion_of(executor).filter(|companion| companion.role == Role::Driver);
        if heap >= DEFAULT_HEAP && driver.is_none_or(|driver| sizer.admits(&driver)) {
            sizing.step("driver", format!("{heap}: {bound}"));
            sizing.fill(&key::DRIVER_MEMORY, heap, false);
        }
    }
}
