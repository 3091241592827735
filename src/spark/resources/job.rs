//! What Spark asks a manager for, given a job's settings.

use std::str::FromStr;

use super::container::{Container, Role};
use super::{DEFAULT_HEAP, MIN_OVERHEAD, RESERVED_HEAP};
use crate::spark::catalog::{self, TimeUnit};
use crate::spark::conf::Conf;
use crate::spark::key::{self, Key};
use crate::spark::line::Kind;
use crate::spark::master::{DeployMode, Manager};
use crate::spark::size::{self, Mib, Unit};
use crate::spark::version::Version;
use crate::spark::{quantity, time};

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub conf: &'a Conf,
    pub version: Version,
    pub manager: Option<Manager>,
    pub mode: DeployMode,
    pub kind: Kind,
}

impl Job<'_> {
    /// The same job with other settings.
    pub fn with(self, conf: &Conf) -> Job<'_> {
        Job { conf, version: self.version, manager: self.manager, mode: self.mode, kind: self.kind }
    }

    /// The value that is set, or else Spark's default.
    pub fn value(&self, key: &str) -> Option<&str> {
        self.conf.get(key).or_else(|| self.default(key))
    }

    fn default(&self, key: &str) -> Option<&'static str> {
        catalog::entry(key, self.version)?.default
    }

    /// The number that is set, or else Spark's default. It is for a key that has one in every release.
    pub fn number<N: FromStr + Default>(&self, key: &str) -> N {
        self.conf.number(key).or_else(|| self.default(key)?.parse().ok()).unwrap_or_default()
    }

    /// The same for a size in bytes.
    pub fn bytes(&self, key: &str) -> u64 {
        let bytes = |text| size::bytes(text, Unit::Byte).ok();
        self.conf.get(key).and_then(bytes).or_else(|| bytes(self.default(key)?)).unwrap_or_default()
    }

    /// The same for a time. `None` where the value that is set cannot be read.
    pub fn millis(&self, key: &str) -> Option<i64> {
        let unit_millis = match catalog::entry(key, self.version)?.kind {
            catalog::Kind::Time(TimeUnit::Milliseconds) => 1,
            catalog::Kind::Time(TimeUnit::Seconds) => 1000,
            _ => return None,
        };
        time::millis(self.value(key)?, unit_millis)
    }

    /// As at start-up. Code can change it for a query.
    pub fn shuffle_partitions(&self) -> u64 {
        self.number(&key::SHUFFLE_PARTITIONS)
    }

    /// The part of the heap, beyond what Spark reserves, that tasks and cached data share.
    pub fn memory_fraction(&self) -> f64 {
        self.number(&key::MEMORY_FRACTION)
    }

    /// The count that is set.
    pub fn count(&self, key: &str) -> Option<u64> {
        self.conf.number::<u32>(key).map(u64::from)
    }

    pub fn memory(&self, key: &str) -> Option<Mib> {
        self.conf.size(key, if key == &*key::OFF_HEAP_SIZE { Unit::Byte } else { Unit::Mib })
    }

    pub fn task_cpus(&self) -> u64 {
        self.count(&key::TASK_CPUS).unwrap_or(1).max(1)
    }

    /// Whether tasks run in Python or R processes, which use the overhead and not the heap.
    pub fn has_worker_processes(&self) -> bool {
        matches!(self.kind, Kind::Python | Kind::PythonShell | Kind::R | Kind::RShell)
    }

    /// The most cores that all executors may have: the job's own limit, or else the one that a standalone master gives.
    pub fn total_cores(&self) -> Option<u64> {
        match self.manager {
            Some(Manager::Standalone) => self.count(&key::CORES_MAX).or(self.count("spark.deploy.defaultCores")),
            _ => self.count(&key::CORES_MAX),
        }
    }

    pub fn is_dynamic(&self) -> bool {
        self.conf.is_on(&key::DYNAMIC_ALLOCATION)
    }

    pub fn is_standalone(&self) -> bool {
        self.manager == Some(Manager::Standalone)
    }

    /// The key that limits the executors. Standalone's counts their cores.
    pub fn count_key(&self) -> &'static Key {
        if self.is_dynamic() {
            &key::MAX_EXECUTORS
        } else if self.is_standalone() {
            &key::CORES_MAX
        } else {
            &key::EXECUTOR_INSTANCES
        }
    }

    /// How many executors dynamic allocation starts with.
    pub fn initial_executors(&self) -> Option<u64> {
        [&key::MIN_EXECUTORS, &key::INITIAL_EXECUTORS, &key::EXECUTOR_INSTANCES]
            .into_iter()
            .filter_map(|key| self.count(key))
            .max()
    }

    /// Whether anything but shuffle tracking keeps the shuffle files of an executor that is released.
    pub fn keeps_shuffle_files(&self) -> bool {
        let migrates = ["spark.decommission.enabled", "spark.storage.decommission.shuffleBlocks.enabled"]
            .map(|key| self.conf.is_on(key));
        self.conf.is_on(&key::SHUFFLE_SERVICE)
            || migrates == [true; 2]
            || self.conf.has("spark.shuffle.sort.io.plugin.class")
    }

    pub fn tracks_shuffles(&self) -> bool {
        self.conf.switch(&key::SHUFFLE_TRACKING).unwrap_or_else(|| self.default(&key::SHUFFLE_TRACKING) == Some("true"))
    }

    /// The least and most memory that one of an executor's tasks gets, on its heap and off it.
    pub fn task_memory(&self, executor: &Container) -> [Mib; 2] {
        let pool = self.heap_pool(executor) + executor.off_heap;
        let tasks = self.tasks_in(executor);
        [pool / (2 * tasks), pool / tasks]
    }

    /// The part of the heap that tasks and cached data share.
    pub fn heap_pool(&self, executor: &Container) -> Mib {
        (executor.heap - RESERVED_HEAP).scaled(self.memory_fraction())
    }

    /// How many tasks an executor runs at once.
    pub fn tasks_in(&self, executor: &Container) -> u64 {
        (executor.cores / self.task_cpus()).max(1)
    }

    /// An executor as set, with Spark's defaults for the rest.
    pub fn executor(&self) -> Container {
        let off_heap = self.memory(&key::OFF_HEAP_SIZE).filter(|_| self.conf.is_on(&key::OFF_HEAP_ENABLED));
        let is_kubernetes_client = self.manager == Some(Manager::Kubernetes) && self.mode == DeployMode::Client;
        Container {
            off_heap: off_heap.unwrap_or_default(),
            pyspark: self.memory(&key::PYSPARK_MEMORY).unwrap_or_default(),
            requests_pyspark: self.kind.is_python() && !is_kubernetes_client,
            ..self.container(Role::Executor)
        }
    }

    /// What runs on the cluster beside the executors.
    pub fn companion(&self) -> Option<Container> {
        match (self.mode, self.manager) {
            (DeployMode::Cluster, _) => Some(self.container(Role::Driver)),
            (DeployMode::Client, Some(Manager::Yarn)) => Some(self.container(Role::ApplicationMaster)),
            (DeployMode::Client, _) => None,
        }
    }

    fn container(&self, role: Role) -> Container {
        let pod_cores = |bound: &str| {
            if self.manager != Some(Manager::Kubernetes) {
                return None;
            }
            quantity::milli(self.conf.get(&format!("spark.kubernetes.{}.{bound}.cores", role.name()))?.trim())
        };
        let min_overhead =
            if self.version >= Version(4, 0) { self.memory(&role.key("minMemoryOverhead")) } else { None };
        let heap = role.key("memory");
        let overhead = role.key("memoryOverhead");
        let by_old_spelling = || catalog::old_spellings(&overhead, self.version).find_map(|old| self.memory(old));
        Container {
            role,
            cores: self.count(&role.key("cores")).unwrap_or(1).max(1),
            heap: self.memory(&heap).or_else(|| self.default(&heap)?.parse().ok()).unwrap_or(DEFAULT_HEAP),
            off_heap: Mib(0),
            pyspark: Mib(0),
            requests_pyspark: false,
            request_millicores: pod_cores("request"),
            limit_millicores: pod_cores("limit"),
            set_overhead: self.memory(&overhead).or_else(by_old_spelling),
            set_overhead_factor: self.set_overhead_factor(role),
            default_overhead_factor: self.default_overhead_factor(),
            min_overhead_per_core: Mib(0),
            min_overhead: min_overhead.unwrap_or(MIN_OVERHEAD),
        }
    }

    fn set_overhead_factor(&self, role: Role) -> Option<f64> {
        let factor = |key: &str| self.conf.number::<f64>(key).filter(|factor| factor.is_finite() && *factor >= 0.0);
        let managers = match self.manager {
            // Only EMR's Spark reads this one.
            Some(Manager::Yarn) => factor(&format!("spark.yarn.{}.memoryOverheadFactor", role.name())),
            Some(Manager::Kubernetes) => factor("spark.kubernetes.memoryOverheadFactor"),
            _ => None,
        };
        factor(&role.key("memoryOverheadFactor")).or(managers)
    }

    fn default_overhead_factor(&self) -> f64 {
        match (self.manager, self.mode, self.kind) {
            (Some(Manager::Kubernetes), DeployMode::Cluster, Kind::Python | Kind::R) => 0.4,
            _ => {
                self.default(&key::EXECUTOR_OVERHEAD_FACTOR).and_then(|factor| factor.parse().ok()).unwrap_or_default()
            }
        }
    }

    /// A key that sizing depends on, whose value cannot be read.
    pub fn unreadable_key(&self) -> Option<&'static Key> {
        let sizes = [&key::EXECUTOR_MEMORY, &key::EXECUTOR_OVERHEAD, &key::PYSPARK_MEMORY, &key::OFF_HEAP_SIZE];
        let counts = [&key::EXECUTOR_CORES, &key::EXECUTOR_INSTANCES, &key::CORES_MAX, &key::TASK_CPUS];
        let sizes = sizes.into_iter().filter(|key| self.conf.size(key, Unit::Byte).is_none());
        sizes.chain(counts.into_iter().filter(|key| self.count(key).is_none())).find(|key| self.conf.has(key))
    }
}
