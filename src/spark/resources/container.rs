//! A driver, an executor or an application master, with the memory that Spark requests for it.

use crate::spark::key::{self, Key};
use crate::spark::master::Manager;
use crate::spark::size::Mib;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Executor,
    Driver,
    ApplicationMaster,
}

impl Role {
    /// How its keys start.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Executor => "spark.executor",
            Self::Driver => "spark.driver",
            Self::ApplicationMaster => "spark.yarn.am",
        }
    }

    pub fn key(self, name: &str) -> Key {
        format!("{}.{name}", self.prefix()).into()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Executor => "executor",
            Self::Driver => "driver",
            Self::ApplicationMaster => "application master",
        }
    }
}

/// A process that the manager must find room for.
#[derive(Clone, Copy, Debug)]
pub struct Container {
    pub role: Role,
    pub cores: u64,
    pub heap: Mib,
    pub off_heap: Mib,
    pub pyspark: Mib,
    /// Spark adds PySpark's memory to its request only for some applications.
    pub requests_pyspark: bool,
    /// A pod's CPU request and limit, where they are set.
    pub request_millicores: Option<u64>,
    pub limit_millicores: Option<u64>,
    pub(super) set_overhead: Option<Mib>,
    pub(super) set_overhead_factor: Option<f64>,
    pub(super) default_overhead_factor: f64,
    pub(super) min_overhead: Mib,
    /// What sizing keeps for Python. Spark does not count it unless the overhead is filled.
    pub(super) min_overhead_per_core: Mib,
}

impl Container {
    pub fn sized(self, cores: u64, heap: Mib) -> Self {
        Self { cores, heap, ..self }
    }

    pub fn with_off_heap(self, off_heap: Mib) -> Self {
        Self { off_heap, ..self }
    }

    /// The same, with an overhead that grows with its cores. An overhead or a factor that someone set stays in force.
    pub fn with_overhead_per_core(self, min_overhead_per_core: Mib) -> Self {
        if self.set_overhead_factor.is_some() { self } else { Self { min_overhead_per_core, ..self } }
    }

    pub fn overhead(&self) -> Mib {
        let by_factor = self.heap.scaled(self.set_overhead_factor.unwrap_or(self.default_overhead_factor));
        self.set_overhead.unwrap_or(by_factor.max(self.min_overhead).max(self.min_overhead_per_core * self.cores))
    }

    /// All the memory that the process may use.
    pub fn footprint(&self) -> Mib {
        self.heap + self.overhead() + self.off_heap + self.pyspark
    }

    pub fn millicores(&self) -> u64 {
        self.request_millicores.unwrap_or(self.cores.saturating_mul(1000))
    }

    /// The memory that the manager is asked for, by key.
    pub fn requested_parts(&self, manager: Manager) -> Vec<(Key, Mib)> {
        let mut parts = vec![(self.role.key("memory"), self.heap)];
        if manager != Manager::Standalone {
            parts.push((self.role.key("memoryOverhead"), self.overhead()));
            parts.push((key::OFF_HEAP_SIZE.clone(), self.off_heap));
            parts.extend(self.requests_pyspark.then(|| (key::PYSPARK_MEMORY.clone(), self.pyspark)));
        }
        parts.retain(|(_, size)| *size > Mib(0));
        parts
    }

    /// The sum of `requested_parts`.
    pub fn requested(&self, manager: Manager) -> Mib {
        match manager {
            Manager::Standalone => self.heap,
            _ if self.requests_pyspark => self.footprint(),
            _ => self.footprint() - self.pyspark,
        }
    }
}
