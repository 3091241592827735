//! The parts of Spark's events that a review uses, named as in Spark's `JsonProtocol`.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::runs::amount::{Bytes, Millis};

/// A time, size or count. Spark writes -1 for one that it does not know.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "i64")]
pub struct Number(pub u64);

impl From<i64> for Number {
    fn from(number: i64) -> Self {
        Self(number.max(0) as u64)
    }
}

impl Number {
    pub fn millis(self) -> Millis {
        Millis(self.0)
    }

    pub fn bytes(self) -> Bytes {
        Bytes(self.0)
    }
}

pub enum Event {
    LogStart(LogStart),
    Rollover(Rollover),
    Environment(Environment),
    ApplicationStart(ApplicationStart),
    ApplicationEnd(ApplicationEnd),
    ResourceProfile(ResourceProfile),
    ExecutorAdded(ExecutorAdded),
    ExecutorRemoved(ExecutorRemoved),
    StagePeaks(StagePeaks),
    QueryStart(QueryStart),
    Replan(Replan),
    DriverMetrics(DriverMetrics),
    QueryEnd(QueryEnd),
    /// Any event of a streaming query.
    Streaming,
    JobStart(JobStart),
    JobEnd(JobEnd),
    StageSubmitted(StageEvent),
    StageCompleted(StageEvent),
    TaskStart(TaskEvent),
    TaskEnd(TaskEvent),
    Other,
}

pub type Properties = BTreeMap<String, Option<String>>;

#[derive(Deserialize)]
pub struct LogStart {
    #[serde(rename = "Spark Version")]
    pub spark_version: Option<String>,
}

/// Databricks starts each file of a log with this.
#[derive(Deserialize)]
pub struct Rollover {
    #[serde(rename = "Spark Version")]
    pub spark_version: Option<String>,
    #[serde(rename = "Rollover Number")]
    pub number: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Environment {
    #[serde(rename = "Spark Properties")]
    pub spark: Properties,
    #[serde(rename = "System Properties")]
    pub system: Properties,
}

#[derive(Deserialize)]
pub struct ApplicationStart {
    #[serde(rename = "App Name")]
    pub name: Option<String>,
    #[serde(rename = "App ID")]
    pub id: Option<String>,
    #[serde(rename = "User")]
    pub user: Option<String>,
    #[serde(rename = "Timestamp")]
    pub time: Number,
}

#[derive(Deserialize)]
pub struct ApplicationEnd {
    #[serde(rename = "Timestamp")]
    pub time: Number,
    /// From Spark 4.0.
    #[serde(rename = "ExitCode")]
    pub exit_code: Option<i32>,
}

#[derive(Deserialize)]
pub struct ResourceProfile {
    #[serde(rename = "Resource Profile Id")]
    pub id: u64,
    #[serde(rename = "Task Resource Requests", default)]
    pub task: BTreeMap<String, ResourceRequest>,
}

#[derive(Deserialize)]
pub struct ResourceRequest {
    #[serde(rename = "Amount")]
    pub amount: f64,
}

#[derive(Deserialize)]
pub struct ExecutorAdded {
    #[serde(rename = "Timestamp")]
    pub time: Number,
    #[serde(rename = "Executor ID")]
    pub id: String,
    #[serde(rename = "Executor Info")]
    pub info: ExecutorInfo,
}

#[derive(Deserialize)]
pub struct ExecutorInfo {
    #[serde(rename = "Total Cores")]
    pub cores: u32,
}

#[derive(Deserialize)]
pub struct ExecutorRemoved {
    #[serde(rename = "Timestamp")]
    pub time: Number,
    #[serde(rename = "Executor ID")]
    pub id: String,
    #[serde(rename = "Removed Reason")]
    pub reason: Option<String>,
}

#[derive(Deserialize)]
pub struct StagePeaks {
    #[serde(rename = "Executor ID")]
    pub executor: String,
    #[serde(rename = "Executor Metrics")]
    pub peaks: Peaks,
}

/// All zero where no sample was taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Peaks {
    #[serde(rename = "JVMHeapMemory")]
    pub heap: Number,
    #[serde(rename = "OnHeapUnifiedMemory")]
    pub pool: Number,
    /// These three are zero unless Spark is told to measure processes.
    #[serde(rename = "ProcessTreeJVMRSSMemory")]
    pub jvm: Number,
    #[serde(rename = "ProcessTreePythonRSSMemory")]
    pub python: Number,
    #[serde(rename = "ProcessTreeOtherRSSMemory")]
    pub other_processes: Number,
}

#[derive(Deserialize)]
pub struct QueryStart {
    #[serde(rename = "executionId")]
    pub id: u64,
    /// The job's description, or else the call site.
    pub description: Option<String>,
    /// The JVM's stack.
    pub details: Option<String>,
    #[serde(rename = "sparkPlanInfo", default, deserialize_with = "unparsed")]
    pub plan: Vec<u8>,
    #[serde(skip)]
    pub comets_plan: String,
    pub time: Option<Number>,
    #[serde(rename = "modifiedConfigs")]
    pub changed: Option<Properties>,
}

/// Adaptive execution has changed a query's plan.
#[derive(Deserialize)]
pub struct Replan {
    #[serde(rename = "executionId")]
    pub id: u64,
    #[serde(rename = "sparkPlanInfo", deserialize_with = "unparsed")]
    pub plan: Vec<u8>,
    /// The plan as Comet explains it, where it was asked to.
    #[serde(skip)]
    pub comets_plan: String,
}

fn unparsed<'de, D: Deserializer<'de>>(json: D) -> Result<Vec<u8>, D::Error> {
    Ok(<&RawValue>::deserialize(json)?.get().into())
}

#[derive(Deserialize)]
pub struct DriverMetrics {
    #[serde(rename = "executionId")]
    pub id: u64,
    #[serde(rename = "accumUpdates")]
    pub updates: Vec<(u64, Number)>,
}

#[derive(Deserialize)]
pub struct QueryEnd {
    #[serde(rename = "executionId", default)]
    pub id: u64,
    pub time: Option<Number>,
    /// From Spark 3.4. It is empty after a success.
    #[serde(rename = "errorMessage")]
    pub error: Option<String>,
}

#[derive(Deserialize)]
pub struct JobStart {
    #[serde(rename = "Job ID")]
    pub id: u64,
    #[serde(rename = "Stage IDs", default)]
    pub stages: Vec<u64>,
}

#[derive(Deserialize)]
pub struct JobEnd {
    #[serde(rename = "Job ID")]
    pub id: Option<u64>,
    #[serde(rename = "Completion Time", default)]
    pub time: Number,
    #[serde(rename = "Job Result", default)]
    pub result: JobResult,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct JobResult {
    #[serde(rename = "Result")]
    pub name: String,
    #[serde(rename = "Exception")]
    pub exception: Exception,
}

#[derive(Default, Deserialize)]
pub struct Exception {
    #[serde(rename = "Message")]
    pub message: Option<String>,
}

#[derive(Deserialize)]
pub struct StageEvent {
    #[serde(rename = "Stage Info")]
    pub info: StageInfo,
    #[serde(rename = "Properties")]
    pub properties: Option<Properties>,
}

#[derive(Default, Deserialize)]
pub struct StageInfo {
    #[serde(rename = "Stage ID")]
    pub id: Number,
    #[serde(rename = "Stage Attempt ID", default)]
    pub attempt: Number,
    #[serde(rename = "Stage Name")]
    pub name: Option<String>,
    /// The JVM's stack.
    #[serde(rename = "Details")]
    pub details: Option<String>,
    #[serde(rename = "Number of Tasks", default)]
    pub tasks: Number,
    #[serde(rename = "RDD Info", default)]
    pub rdds: Vec<Rdd>,
    #[serde(rename = "Submission Time")]
    pub submitted: Option<Number>,
    #[serde(rename = "Completion Time")]
    pub completed: Option<Number>,
    #[serde(rename = "Failure Reason")]
    pub failure: Option<IgnoredAny>,
    #[serde(rename = "Resource Profile Id", default)]
    pub profile: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Rdd {
    #[serde(rename = "RDD ID")]
    pub id: Number,
    #[serde(rename = "Name")]
    pub name: String,
    /// JSON text that names the operator.
    #[serde(rename = "Scope")]
    pub scope: Option<String>,
    #[serde(rename = "Number of Partitions")]
    pub partitions: Number,
    #[serde(rename = "Storage Level")]
    pub storage: Storage,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Storage {
    #[serde(rename = "Use Memory")]
    pub is_in_memory: bool,
    #[serde(rename = "Use Disk")]
    pub is_on_disk: bool,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
pub struct TaskEvent {
    #[serde(rename = "Stage ID")]
    pub stage: Number,
    #[serde(rename = "Stage Attempt ID", default)]
    pub attempt: Number,
    #[serde(rename = "Task End Reason", default)]
    pub end: TaskEndReason,
    #[serde(rename = "Task Info")]
    pub info: TaskInfo,
    #[serde(rename = "Task Executor Metrics")]
    pub peaks: Option<Peaks>,
    #[serde(rename = "Task Metrics")]
    pub metrics: Option<TaskMetrics>,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
pub struct TaskEndReason {
    #[serde(rename = "Reason")]
    pub outcome: TaskOutcome,
    #[serde(rename = "Class Name")]
    pub class: Option<String>,
    #[serde(rename = "Description")]
    pub description: Option<String>,
    #[serde(rename = "Full Stack Trace")]
    pub stack_trace: Option<String>,
    #[serde(rename = "Loss Reason")]
    pub loss: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
pub enum TaskOutcome {
    #[default]
    Success,
    #[serde(rename = "TaskKilled", alias = "TaskCommitDenied")]
    Killed,
    /// A second event for a task that had succeeded, and whose output was then lost.
    Resubmitted,
    #[serde(rename = "ExceptionFailure")]
    Threw,
    #[serde(other)]
    Failed,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
pub struct TaskInfo {
    #[serde(rename = "Task ID")]
    pub id: Number,
    #[serde(rename = "Launch Time")]
    pub launched: Number,
    #[serde(rename = "Finish Time", default)]
    pub finished: Number,
    /// What it added to each accumulator of an operator's metric.
    #[serde(rename = "Accumulables", default, deserialize_with = "updates")]
    pub updates: Vec<(u64, u64)>,
}

/// Spark writes an operator's as text, and those that repeat the task's own metrics as numbers.
fn updates<'de, D: Deserializer<'de>>(json: D) -> Result<Vec<(u64, u64)>, D::Error> {
    let update = |it: &Value| Some((it["ID"].as_u64()?, it["Update"].as_str()?.parse().ok()?));
    Ok(Vec::<Value>::deserialize(json)?.iter().filter_map(update).collect())
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct TaskMetrics {
    #[serde(rename = "Executor Deserialize Time")]
    pub deserialize_time: Number,
    #[serde(rename = "Executor Run Time")]
    pub run_time: Number,
    #[serde(rename = "Executor CPU Time")]
    pub cpu_nanoseconds: Number,
    #[serde(rename = "Peak Execution Memory")]
    pub peak_memory: Number,
    #[serde(rename = "Result Size")]
    pub results: Number,
    #[serde(rename = "JVM GC Time")]
    pub gc_time: Number,
    #[serde(rename = "Memory Bytes Spilled")]
    pub memory_spill: Number,
    #[serde(rename = "Disk Bytes Spilled")]
    pub disk_spill: Number,
    #[serde(rename = "Shuffle Read Metrics")]
    pub read: ShuffleRead,
    #[serde(rename = "Shuffle Write Metrics")]
    pub write: ShuffleWrite,
    #[serde(rename = "Input Metrics")]
    pub input: Input,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Input {
    #[serde(rename = "Bytes Read")]
    pub bytes: Number,
    #[serde(rename = "Records Read")]
    pub rows: Number,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct ShuffleRead {
    #[serde(rename = "Remote Bytes Read")]
    pub remote: Number,
    #[serde(rename = "Local Bytes Read")]
    pub local: Number,
    #[serde(rename = "Total Records Read")]
    pub rows: Number,
    #[serde(rename = "Fetch Wait Time")]
    pub wait: Number,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct ShuffleWrite {
    #[serde(rename = "Shuffle Bytes Written")]
    pub bytes: Number,
}
