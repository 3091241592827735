//! Chooses an executor's cores and heap.

use std::collections::BTreeMap;

use super::placement::{Claim, Fit, Moment, admits, largest_heap};
use crate::cluster::shape::{Room, Shape};
use crate::spark::master::Manager;
use crate::spark::resources::{Container, DEFAULT_HEAP, Job, Role};
use crate::spark::size::Mib;

/// Beyond five concurrent tasks, an executor's storage throughput and garbage collection suffer.
const BEST_CORES: u64 = 5;
pub const MAX_DRIVER_HEAP: Mib = Mib::gib(4);
/// The most that a LimitRange's maximum is trusted to stand for a node that cannot be seen.
const UNSEEN_NODE: Room = Room { millicores: 4000, memory: Mib::gib(16) };

/// What is already decided about the executors.
pub struct Sizer<'a> {
    pub job: Job<'a>,
    pub shape: &'a Shape,
    pub cores: Option<u64>,
    pub heap: Option<Mib>,
    /// How many must fit.
    pub count: Option<u64>,
    /// Leave each task at least the memory that Spark's defaults would.
    pub keeps_task_memory: bool,
    pub fills_driver: bool,
    pub executor: Container,
    pub companion: Option<Container>,
}

#[derive(Clone, Copy, Debug)]
pub struct Choice {
    pub executor: Container,
    /// The kind of node that it was sized for.
    pub node: Room,
    /// The memory that it was fitted into.
    pub slot: Mib,
}

impl Sizer<'_> {
    /// `None` where not even the smallest executor has room.
    pub fn choose(&self) -> Option<Choice> {
        let node = self.usual_node()?;
        let by_rule = self.split(node, self.cores.unwrap_or_else(|| self.cores_for(node)), None)?;
        let wanted = self.count.unwrap_or(1).max(1);
        let mut best = if wanted == 1 { self.beside_companion(by_rule)? } else { by_rule };
        // More executors are wanted than the rule places, so each node is split among more.
        let first = self.per_node(&by_rule) + 1;
        for per_node in first..=node.millicores / self.smallest().millicores().max(1) {
            let placed = self.placeable(&best.executor, Moment::Idle);
            if placed >= wanted || self.cores.is_some() && self.heap.is_some() {
                break;
            }
            let cores =
                self.cores.unwrap_or((node.cores() / per_node).min(by_rule.executor.cores).max(self.job.task_cpus()));
            let Some(smaller) = self.split(node, cores, Some(per_node)) else { break };
            if self.placeable(&smaller.executor, Moment::Idle) > placed {
                best = smaller;
            }
        }
        self.beside_companion(best)
    }

    /// How many the rule takes: all that fit, less one for a companion.
    pub fn placeable(&self, executor: &Container, moment: Moment) -> u64 {
        let fit = self.fit(executor, moment);
        let shares_nodes =
            self.shape.nodes.as_ref().is_none_or(|all| all.iter().any(|nodes| self.shape.takes_companion(nodes)));
        let less_one =
            if self.companion.is_some() && shares_nodes && fit.slots > 1 { fit.slots - 1 } else { fit.slots };
        fit.count().min(less_one)
    }

    pub fn fit(&self, executor: &Container, moment: Moment) -> Fit {
        let companion = self.companion_of(executor).map(|companion| Claim::charged(self.shape, &companion));
        Fit::of(self.shape, moment, self.claim(executor), companion)
    }

    pub fn per_node(&self, choice: &Choice) -> u64 {
        self.claim(&choice.executor).within(choice.node)
    }

    /// The companion, with the heap that a filled driver would get beside this executor.
    pub fn companion_of(&self, executor: &Container) -> Option<Container> {
        self.companion.map(|companion| match companion.role {
            Role::Driver if self.fills_driver => {
                companion.sized(companion.cores, executor.heap.clamp(DEFAULT_HEAP, MAX_DRIVER_HEAP))
            }
            _ => companion,
        })
    }

    /// The cores that a standalone executor takes when none are set.
    pub fn whole_node_cores(&self) -> Option<u64> {
        self.usual_node().map(|node| node.cores().min(self.job.total_cores().unwrap_or(u64::MAX)).max(1))
    }

    fn claim(&self, executor: &Container) -> Claim {
        let used = Claim::used(self.shape, executor);
        // A set heap that fills a standalone worker still starts, overhead or not.
        let overbooks = self.heap.is_some() && self.shape.manager == Manager::Standalone;
        if overbooks && self.shape.nodes.iter().flatten().all(|nodes| used.within(nodes.capacity) == 0) {
            return Claim::charged(self.shape, executor);
        }
        used
    }

    fn smallest(&self) -> Container {
        self.executor.sized(self.cores.unwrap_or(self.job.task_cpus()), self.heap.unwrap_or(DEFAULT_HEAP))
    }

    /// The most common kind of node that holds an executor. Nodes of one kind differ by a few MiB; the least counts.
    fn usual_node(&self) -> Option<Room> {
        let Some(nodes) = &self.shape.nodes else {
            let memory = self.shape.limits.max_memory.as_ref()?.value.min(UNSEEN_NODE.memory);
            let least = Claim::used(self.shape, &self.smallest()).room;
            return Some(Room {
                millicores: UNSEEN_NODE.millicores.max(least.millicores),
                memory: memory.max(least.memory),
            });
        };
        let smallest = self.claim(&self.smallest());
        let mut kinds = BTreeMap::new();
        let rooms = nodes.iter().map(|nodes| (nodes, nodes.capacity.less(self.shape.limits.unseen)));
        for (nodes, room) in rooms.filter(|&(_, room)| smallest.within(room) > 0) {
            let (count, least) = kinds.entry((room.cores(), (room.memory + Mib(512)).0 / 1024)).or_insert((0, room));
            *count += nodes.count;
            *least = least.least(room);
        }
        // Of two kinds as common, the smaller: its executors fit on both.
        kinds.into_values().rev().max_by_key(|&(count, _)| count).map(|(_, room)| room)
    }

    /// The part of the user's share that one executor may take.
    fn share_of_one(&self) -> Room {
        let Some(share) = &self.shape.share else { return Room { millicores: u64::MAX, memory: Mib(u64::MAX) } };
        let most = self.fit(&self.smallest(), Moment::Idle).in_share;
        let count = self.count.unwrap_or(if self.keeps_task_memory { 2 } else { 1 }).min(most).max(1);
        let cpu = [share.total.millicores, share.total.limit_millicores].into_iter().flatten().min();
        let total = Room { millicores: cpu.unwrap_or(u64::MAX), memory: share.total.memory.unwrap_or(Mib(u64::MAX)) };
        let left =
            total.less(self.companion.map(|companion| Claim::charged(self.shape, &companion).room).unwrap_or_default());
        Room { millicores: left.millicores / count, memory: left.memory / count }
    }

    fn max_cores(&self, node: Room) -> u64 {
        let limits = &self.shape.limits;
        let millicores = [
            Some(node.millicores.min(self.share_of_one().millicores)),
            limits.max_millicores.as_ref().map(|limit| limit.value),
            self.executor.request_millicores,
            self.executor.limit_millicores,
            self.job.total_cores().map(|cores| cores * 1000),
        ];
        (millicores.into_iter().flatten().min().unwrap_or(0) / 1000).max(1)
    }

    fn cores_for(&self, node: Room) -> u64 {
        let most = self.max_cores(node);
        let by_rule = self.best_cores(node, most);
        let fed = self.heap.and_then(|heap| {
            let rule = Sizer { heap: None, count: None, ..*self }.split(node, by_rule, None)?.executor;
            Some((heap * rule.cores).0 / rule.heap.0)
        });
        fed.map_or(by_rule, |fed| fed.min(BEST_CORES).min(most)).max(self.job.task_cpus())
    }

    /// Five, unless four or three put at least a tenth more cores to work.
    fn best_cores(&self, node: Room, most: u64) -> u64 {
        let total = if self.shape.manager == Manager::Standalone { self.job.total_cores() } else { None };
        let nodes: u64 = self.shape.nodes.iter().flatten().map(|nodes| nodes.count).sum();
        let working = |cores: u64| {
            if cores > most {
                return 0;
            }
            (node.cores() / cores * cores * nodes.max(1)).min(total.map_or(u64::MAX, |total| total / cores * cores))
        };
        let fewer = if working(3) > working(4) { 3 } else { 4 };
        match most {
            ..3 => most,
            _ if working(fewer) * 10 >= working(BEST_CORES) * 11 => fewer,
            _ => BEST_CORES,
        }
    }

    /// One of `per_node` executors that share a node evenly; unless told, as many as its cores allow.
    fn split(&self, node: Room, cores: u64, per_node: Option<u64>) -> Option<Choice> {
        let smallest = self.executor.sized(cores, self.smallest().heap);
        let most = self.claim(&smallest).within(node);
        let per_node = per_node.or(Some(most)).filter(|per_node| (1..=most).contains(per_node))?;
        let limit = self.shape.limits.max_memory.as_ref().map_or(node.memory, |limit| limit.value);
        let slot = (node.memory / per_node)
            .min(limit)
            .min(self.share_of_one().memory)
            .round_down(self.shape.limits.memory_step);
        let executor = self.largest(cores, |executor| executor.footprint() <= slot)?;
        admits(self.shape, &executor).then_some(Choice { executor, node, slot })
    }

    /// The executor with the largest heap that `fits`. It has fewer than `cores` if its tasks would be short of memory.
    fn largest(&self, cores: u64, fits: impl Fn(Container) -> bool) -> Option<Container> {
        let with_cores = |cores| {
            let heap = self.heap.or_else(|| largest_heap(DEFAULT_HEAP, |heap| fits(self.executor.sized(cores, heap))));
            Some(self.executor.sized(cores, heap?))
        };
        // On standalone Spark's default is one small heap for all of a worker's cores, which any choice betters.
        if !self.keeps_task_memory || self.cores.is_some() || self.shape.manager == Manager::Standalone {
            return with_cores(cores);
        }
        let least = self.job.task_cpus();
        let mut more_cores = (least + 1..=cores).rev().filter_map(with_cores);
        more_cores.find(|executor| self.has_default_task_memory(executor)).or_else(|| with_cores(least))
    }

    fn has_default_task_memory(&self, executor: &Container) -> bool {
        let tasks = executor.cores / self.job.task_cpus();
        let has_overhead =
            !self.job.has_worker_processes() || executor.overhead() >= self.job.executor().overhead() * tasks;
        executor.heap >= DEFAULT_HEAP * executor.cores && has_overhead
    }

    /// Shrinks a lone executor until its companion fits too.
    fn beside_companion(&self, choice: Choice) -> Option<Choice> {
        let fits = |cores, heap| self.placeable(&choice.executor.sized(cores, heap), Moment::Idle) > 0;
        let Container { cores, heap, .. } = choice.executor;
        if fits(cores, heap) {
            return Some(choice);
        }
        let smallest = self.smallest();
        let cores = (smallest.cores..=cores).rev().find(|&cores| fits(cores, smallest.heap))?;
        let executor = self.largest(cores, |smaller| smaller.heap <= heap && fits(smaller.cores, smaller.heap))?;
        admits(self.shape, &executor).then(|| Choice {
            executor,
            slot: Claim::used(self.shape, &executor).room.memory,
            ..choice
        })
    }
}
