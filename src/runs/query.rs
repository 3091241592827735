//! A SQL or DataFrame query: what it read and wrote, and its final plan. Secrets in its texts are not yet hidden.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::amount::{Bytes, Millis};
use super::place::Place;

pub const ROWS: &str = "number of output rows";

/// Operators that only hold others, or hand rows on.
const WRAPPERS: [&str; 10] = [
    "WholeStageCodegen",
    "InputAdapter",
    "AdaptiveSparkPlan",
    "QueryStage",
    "ShuffleRead",
    "ColumnarToRow",
    "ToColumnar",
    "Reused",
    "Subquery",
    "WriteFiles",
];

#[derive(Clone, Debug, Default)]
pub struct Query {
    pub id: u64,
    pub place: Arc<Place>,
    /// What the code or its platform calls it, on one line.
    pub description: Option<Arc<str>>,
    pub start: Millis,
    pub duration: Millis,
    /// The ids of the stages that ran for it.
    pub stages: Vec<u64>,
    /// The scans that ran. One below a filled cache or a reused exchange did not.
    pub reads: Vec<Read>,
    pub write: Option<Box<Write>>,
    /// The final plan, each operator before its children. In a very large log only the longest queries have theirs.
    pub operators: Vec<Operator>,
    /// Why Comet left the operators of each name to Spark.
    pub fallbacks: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default)]
pub struct Read {
    pub source: Arc<Source>,
    pub rows: Option<u64>,
    pub files: Option<u64>,
    /// The size of those files, of which a columnar scan reads only a part.
    pub bytes: Option<Bytes>,
    pub stages: Vec<u64>,
}

/// What a scan asks for. Two scans of the same rows have equal sources.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source {
    /// In lower case: `parquet`, `jdbc`, `hive`. Empty where the plan does not say.
    pub format: String,
    pub table: Option<String>,
    /// The paths, as far as Spark lists them.
    pub location: Option<String>,
    /// Without the columns' ids. Empty where there is none.
    pub partition_filters: String,
    pub pushed_filters: String,
}

#[derive(Clone, Debug, Default)]
pub struct Write {
    /// A path or a table.
    pub target: Option<String>,
    pub rows: Option<u64>,
    pub files: Option<u64>,
    pub bytes: Option<Bytes>,
    pub partitions: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct Operator {
    /// Such as `SortMergeJoin` or `Scan parquet`.
    pub name: String,
    /// Its line in `explain`, with a join's keys, type and condition. A long one is cut.
    pub text: String,
    /// Indexes into the plan.
    pub children: Vec<usize>,
    /// A scan's `Location`, `Format`, `PartitionFilters`, `DataFilters`, `PushedFilters` and `ReadSchema`.
    pub metadata: Vec<(String, String)>,
    /// Those that this query's tasks or driver updated.
    pub metrics: Vec<Metric>,
    /// Where it ran. An exchange is in the stage that wrote it and in those that read it.
    pub stages: Vec<u64>,
    /// Whether it stands earlier in the plan too, as below a reused exchange. It ran only once.
    pub is_repeat: bool,
}

#[derive(Clone, Debug)]
pub struct Metric {
    pub name: String,
    /// A sum. A time is in milliseconds.
    pub value: u64,
}

impl Query {
    /// Its place. Where that has no line, what it wrote or read helps to find it: `save to /data/out`.
    pub fn site(&self) -> String {
        let target = self.write.as_ref().and_then(|write| write.target.as_ref());
        let largest = self.reads.iter().max_by_key(|read| (read.bytes, read.rows));
        match (&self.place.line, target, largest) {
            (None, Some(target), _) => format!("{} to {target}", self.place),
            (None, None, Some(read)) => format!("{} of {}", self.place, read.source.name()),
            _ => self.place.to_string(),
        }
    }
}

impl Source {
    pub fn name(&self) -> &str {
        self.table.as_deref().or(self.location.as_deref()).unwrap_or(&self.format)
    }
}

impl Operator {
    /// By the name that Spark's web page shows.
    pub fn metric(&self, name: &str) -> Option<u64> {
        self.metrics.iter().find(|metric| metric.name == name).map(|metric| metric.value)
    }

    pub fn metadata(&self, name: &str) -> Option<&str> {
        self.metadata.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn rows(&self) -> Option<u64> {
        [ROWS, "shuffle records written", "Number of rows produced"].iter().find_map(|name| self.metric(name))
    }

    /// The name that Spark's own operator for this work has.
    pub fn sparks_name(&self) -> &str {
        self.name.strip_prefix("Comet").unwrap_or(&self.name)
    }

    pub fn is_wrapper(&self) -> bool {
        WRAPPERS.iter().any(|wrapper| self.name.contains(wrapper))
    }
}
