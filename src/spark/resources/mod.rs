//! Spark's model of cores and memory. Sizing, the checks and review all use this one.

mod container;
mod job;

pub use container::{Container, Role};
pub use job::Job;

use super::key::{self, Key};
use super::size::Mib;

/// The catalog's default for an executor or a driver, which sizing also uses as its smallest heap.
pub const DEFAULT_HEAP: Mib = Mib::gib(1);
/// Spark will not start with less.
pub const MIN_HEAP: Mib = Mib(450);
/// The executors that YARN and Kubernetes start when no count is set. It is in Spark's code, not among its keys.
pub const DEFAULT_COUNT: u64 = 2;
/// Also all that a Python task has under Spark's defaults. Before Spark 4 no key holds it.
pub const MIN_OVERHEAD: Mib = Mib(384);
/// What Spark keeps of every heap for itself.
pub const RESERVED_HEAP: Mib = Mib(300);
/// Above this the JVM stops compressing its pointers, so a somewhat larger heap holds less.
pub const MAX_COMPACT_HEAP: Mib = Mib::gib(31);

/// The key of this name, if it decides how large an executor is or how many there are.
pub fn executor_key(name: &[u8]) -> Option<&'static Key> {
    if name == b"spark.yarn.executor.memoryOverhead" {
        return Some(&key::EXECUTOR_OVERHEAD);
    }
    let keys = [
        &key::EXECUTOR_CORES,
        &key::EXECUTOR_MEMORY,
        &key::EXECUTOR_INSTANCES,
        &key::EXECUTOR_OVERHEAD,
        &key::EXECUTOR_OVERHEAD_FACTOR,
        &key::EXECUTOR_MIN_OVERHEAD,
        &key::PYSPARK_MEMORY,
        &key::OFF_HEAP_ENABLED,
        &key::OFF_HEAP_SIZE,
        &key::CORES_MAX,
        &key::TASK_CPUS,
        &key::DYNAMIC_ALLOCATION,
        &key::MIN_EXECUTORS,
        &key::MAX_EXECUTORS,
        &key::INITIAL_EXECUTORS,
        &key::KUBERNETES_REQUEST_CORES,
        &key::KUBERNETES_LIMIT_CORES,
    ];
    keys.into_iter().find(|key| key.as_bytes() == name)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spark::catalog;
    use crate::spark::version::Version;

    #[test]
    fn the_constants_are_the_catalogs_defaults() {
        let default = |key: &Key| catalog::entry(key, Version::NEWEST)?.default?.parse().ok();
        let keys = [&key::EXECUTOR_MEMORY, &key::DRIVER_MEMORY, &key::EXECUTOR_MIN_OVERHEAD];
        assert_eq!(keys.map(default), [DEFAULT_HEAP, DEFAULT_HEAP, MIN_OVERHEAD].map(Some));
    }
}
