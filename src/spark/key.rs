//! The name of a Spark property, and the names that sparkrig's rules refer to.

use std::borrow::{Borrow, Cow};
use std::fmt;
use std::ops::Deref;

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Key(Cow<'static, str>);

impl Key {
    pub const fn named(name: &'static str) -> Self {
        Self(Cow::Borrowed(name))
    }

    /// Whether Spark keeps the key: it drops all others.
    pub fn is_sparks(&self) -> bool {
        self.starts_with("spark.")
    }

    /// What stands between the items of a list, or between a value and what is appended to it.
    pub fn separator(&self) -> &'static str {
        if self.ends_with("JavaOptions") {
            " "
        } else if self.ends_with("ClassPath") || self.ends_with("LibraryPath") || self.ends_with("PATH") {
            ":"
        } else if *self == REDACTION_REGEX {
            "|"
        } else {
            ","
        }
    }
}

impl From<&str> for Key {
    fn from(name: &str) -> Self {
        Self(Cow::Owned(name.to_owned()))
    }
}

impl From<String> for Key {
    fn from(name: String) -> Self {
        Self(Cow::Owned(name))
    }
}

impl Deref for Key {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Key {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

pub const DEFAULT_EVENT_LOG_DIR: &str = "/tmp/spark-events";

macro_rules! keys {
    ($($constant:ident = $name:literal;)*) => { $(pub static $constant: Key = Key::named($name);)* };
}

keys! {
    APP_NAME = "spark.app.name";
    MASTER = "spark.master";
    DEPLOY_MODE = "spark.submit.deployMode";
    REMOTE = "spark.remote";
    REDACTION_REGEX = "spark.redaction.regex";

    DRIVER_CORES = "spark.driver.cores";
    DRIVER_MEMORY = "spark.driver.memory";
    DRIVER_OVERHEAD_FACTOR = "spark.driver.memoryOverheadFactor";
    DRIVER_JAVA_OPTIONS = "spark.driver.extraJavaOptions";
    DRIVER_CLASS_PATH = "spark.driver.extraClassPath";
    DRIVER_DEFAULT_CLASS_PATH = "spark.driver.defaultExtraClassPath";
    MAX_RESULT_SIZE = "spark.driver.maxResultSize";
    DRIVER_DEFAULT_JAVA_OPTIONS = "spark.driver.defaultJavaOptions";

    EXECUTOR_JAVA_OPTIONS = "spark.executor.extraJavaOptions";
    EXECUTOR_CLASS_PATH = "spark.executor.extraClassPath";
    EXECUTOR_CORES = "spark.executor.cores";
    EXECUTOR_MEMORY = "spark.executor.memory";
    EXECUTOR_INSTANCES = "spark.executor.instances";
    EXECUTOR_OVERHEAD = "spark.executor.memoryOverhead";
    EXECUTOR_OVERHEAD_FACTOR = "spark.executor.memoryOverheadFactor";
    EXECUTOR_MIN_OVERHEAD = "spark.executor.minMemoryOverhead";
    PYSPARK_MEMORY = "spark.executor.pyspark.memory";
    OFF_HEAP_ENABLED = "spark.memory.offHeap.enabled";
    OFF_HEAP_SIZE = "spark.memory.offHeap.size";
    MEMORY_FRACTION = "spark.memory.fraction";
    CORES_MAX = "spark.cores.max";
    TASK_CPUS = "spark.task.cpus";
    SHUFFLE_PARTITIONS = "spark.sql.shuffle.partitions";
    DEFAULT_PARALLELISM = "spark.default.parallelism";
    ADAPTIVE_EXECUTION = "spark.sql.adaptive.enabled";
    ADVISORY_PARTITION_SIZE = "spark.sql.adaptive.advisoryPartitionSizeInBytes";

    DYNAMIC_ALLOCATION = "spark.dynamicAllocation.enabled";
    MIN_EXECUTORS = "spark.dynamicAllocation.minExecutors";
    MAX_EXECUTORS = "spark.dynamicAllocation.maxExecutors";
    INITIAL_EXECUTORS = "spark.dynamicAllocation.initialExecutors";
    SHUFFLE_TRACKING = "spark.dynamicAllocation.shuffleTracking.enabled";
    SHUFFLE_SERVICE = "spark.shuffle.service.enabled";

    PLUGINS = "spark.plugins";
    JARS = "spark.jars";
    FILES = "spark.files";
    ARCHIVES = "spark.archives";
    PY_FILES = "spark.submit.pyFiles";
    PACKAGES = "spark.jars.packages";
    KEYTAB = "spark.kerberos.keytab";
    PRINCIPAL = "spark.kerberos.principal";

    EVENT_LOG_ENABLED = "spark.eventLog.enabled";
    EVENT_LOG_DIR = "spark.eventLog.dir";

    YARN_QUEUE = "spark.yarn.queue";
    KUBERNETES_NAMESPACE = "spark.kubernetes.namespace";
    KUBERNETES_REQUEST_CORES = "spark.kubernetes.executor.request.cores";
    KUBERNETES_LIMIT_CORES = "spark.kubernetes.executor.limit.cores";
}
