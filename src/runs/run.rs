//! What an event log says about one run. Its size is bounded, however long the run.

use std::collections::BTreeMap;

use super::amount::{Bytes, Fraction, Millis};
use super::outcome::{Deaths, Failure, Outcome, Shortage};
use super::query::Query;
use super::record::{Record, Verdict};
use super::stage::{Stage, Work};
use super::time::{Gap, Part, Step, Time};
use super::timeline::Timeline;
use crate::spark::conf::Conf;
use crate::spark::key::{self, Key};
use crate::spark::line::{Kind, looks_like_application};
use crate::spark::master::{DeployMode, Master};
use crate::spark::options::SparkOption;
use crate::spark::resources::{DEFAULT_HEAP, Job};
use crate::spark::size::{Mib, Unit};
use crate::spark::version::Version;

/// Spark's own keys, with which it measures memory well enough to learn from.
pub static POLLING_INTERVAL: Key = Key::named("spark.executor.metrics.pollingInterval");
pub static MEASURES_PROCESSES: Key = Key::named("spark.executor.processTreeMetrics.enabled");

#[derive(Clone, Debug, Default)]
pub struct Run {
    pub application: Application,
    /// Only a watched run has one.
    pub record: Option<Record>,
    /// The settings at start-up. Secrets are not yet hidden.
    pub conf: Conf,
    /// The SQL settings that the code changed after start-up, with their last values.
    pub query_conf: Conf,
    pub workload: Workload,
    /// The time of the last event.
    pub end: Millis,
    /// Whether the log holds the application's end.
    pub finished: bool,
    pub failure: Option<Failure>,
    /// Whether it ended with a cancelled job or a failed query, which the application may have meant.
    pub may_have_failed: bool,
    /// Whether events are missing from before the last one, as after compaction.
    pub lacks_events: bool,
    /// Whether a line of the log could not be read. It may have held a failure, or a peak of memory.
    pub is_damaged: bool,
    /// What a reader should know about the log, a sentence each.
    pub notes: Vec<String>,

    pub work: Work,
    /// The parts add up to `duration`.
    pub time: Time,
    /// The longest first.
    pub gaps: Vec<Gap>,
    /// Those that ran a stage, the longest first. Of tens of thousands the shortest are left out.
    pub queries: Vec<Query>,
    /// The costliest first. Of tens of thousands, only those that stand out in some way are kept.
    pub stages: Vec<Stage>,
    pub first_stage: Option<Millis>,
    /// For how long at least one stage was running.
    pub stage_time: Millis,
    /// How many tasks and executors died of each shortage.
    pub deaths: BTreeMap<Shortage, Deaths>,

    pub executors: Executors,
    pub busy: Timeline,
    pub granted: Timeline,
    pub peak_heap: Option<Bytes>,
    /// The most that one executor was seen to hold for execution and caching together.
    pub peak_pool: Bytes,
    /// The most that one executor's Python workers and other child processes were seen to hold.
    pub peak_workers: Option<Bytes>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Workload {
    #[default]
    Batch,
    /// A shell, a notebook or a server, which waits for its user.
    Interactive,
    Streaming,
}

#[derive(Clone, Debug, Default)]
pub struct Application {
    pub id: Option<String>,
    pub name: Option<String>,
    pub user: Option<String>,
    pub spark_version: Option<String>,
    pub start: Option<Millis>,
    /// The driver's Java command line.
    pub command: Option<String>,
    /// The driver's working folder.
    pub folder: Option<String>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Executors {
    /// The most that were up at once, and their cores.
    pub peak: u64,
    pub peak_cores: u64,
    /// The cores of the largest.
    pub cores_each: u64,
    pub last_added: Millis,
}

impl Application {
    /// Its file and its arguments, from the driver's command line. Spark parts them only by blanks there.
    pub fn words(&self) -> Vec<&str> {
        let words = Vec::from_iter(self.command.as_deref().unwrap_or_default().split(' '));
        let is_file = |at: &usize| looks_like_application(words[*at]) && !words[*at].contains('=');
        let is_value = |at: &usize| SparkOption::named(words[at - 1]).is_some_and(|option| option.value.is_some());
        let Some(file) = (1..words.len()).find(|at| is_file(at) && !is_value(at)) else { return Vec::new() };
        if !words[0].ends_with("ApplicationMaster") {
            return words[file..].to_vec();
        }
        let arguments = words.windows(2).filter(|pair| pair[0] == "--arg").map(|pair| pair[1]);
        std::iter::once(words[file]).chain(arguments).collect()
    }
}

impl Run {
    /// What the run's settings asked for. Kubernetes writes Python's overhead factor among them, so the language is not needed.
    pub fn job(&self) -> Job<'_> {
        Job {
            conf: &self.conf,
            version: self.application.spark_version.as_deref().and_then(Version::parse).unwrap_or(Version::NEWEST),
            manager: self.master().manager(),
            mode: DeployMode::Client,
            kind: Kind::Jvm,
        }
    }

    /// The value that the code last gave a key, or else its value at start-up.
    pub fn last_value(&self, key: &str) -> Option<&str> {
        self.query_conf.get(key).or(self.conf.get(key))
    }

    pub fn duration(&self) -> Option<Millis> {
        Some(self.end - self.application.start?)
    }

    pub fn outcome(&self) -> Outcome {
        match self.record.as_ref().and_then(|record| record.verdict) {
            _ if self.failure.is_some() => Outcome::Failed,
            Some(Verdict::Succeeded) => Outcome::Succeeded,
            Some(Verdict::Failed) => Outcome::Failed,
            None if self.finished => Outcome::Ended,
            None => Outcome::Unfinished,
        }
    }

    /// A watched run may have only its record.
    pub fn has_log(&self) -> bool {
        self.record.is_none() || self.application.id.is_some()
    }

    /// The application's, or else its record's.
    pub fn id(&self) -> Option<&str> {
        self.application.id.as_deref().or(self.record.as_ref().map(|record| record.id.as_str()))
    }

    /// The launcher's, where it tells how the application ended.
    pub fn exit_status(&self) -> Option<i32> {
        self.record.as_ref().filter(|record| record.verdict.is_some())?.exit_status
    }

    /// Where events are missing, a time with no stage may have had one.
    pub fn mark_missing_events(&mut self) {
        self.lacks_events = true;
        self.gaps.clear();
        for part in [Part::Planning, Part::Driver] {
            let time = std::mem::take(&mut self.time[part]);
            self.time[Part::Unknown] += time;
        }
    }

    pub fn query(&self, id: u64) -> Option<&Query> {
        self.queries.iter().find(|query| query.id == id)
    }

    /// Words by which to find a step in the code. Secrets are not yet hidden.
    pub fn site(&self, step: &Step) -> String {
        step.query.and_then(|id| self.query(id)).map_or_else(|| step.place.to_string(), Query::site)
    }

    /// The most that one stage wrote.
    pub fn shuffle(&self) -> Bytes {
        self.stages.iter().map(|stage| stage.work.shuffle_written).max().unwrap_or_default()
    }

    pub fn gc_fraction(&self) -> Option<Fraction> {
        self.work.gc_fraction()
    }

    /// Unknown where tasks or executors are missing from the log.
    pub fn busy_fraction(&self) -> Option<Fraction> {
        if self.lacks_events { None } else { self.busy.core_time().share_of(self.granted.core_time()) }
    }

    /// Whether the log holds all of a batch job that reached its end. Only such a run shows what the job needs.
    pub fn is_whole(&self) -> bool {
        self.finished
            && self.outcome() != Outcome::Failed
            && self.work.tasks > 0
            && !self.may_have_failed
            && !self.lacks_events
            && !self.is_damaged
            && self.workload == Workload::Batch
    }

    /// The memory of all executors, times the hours for which each was held.
    pub fn gib_hours(&self) -> f64 {
        let executor = self.job().executor();
        let memory = if self.is_local() || self.is_standalone() {
            self.heap() + executor.off_heap
        } else {
            executor.footprint()
        };
        self.core_hours() / self.cores_per_executor() as f64 * memory.0 as f64 / 1024.0
    }

    pub fn core_hours(&self) -> f64 {
        self.granted.core_time().0 as f64 / 3_600_000.0
    }

    /// Unless told to poll, Spark samples the heap every ten seconds, and so can miss all of a short run's work.
    pub fn well_sampled_peak_heap(&self) -> Option<Bytes> {
        let polling = self.conf.get(&POLLING_INTERVAL);
        let is_polled = polling.is_some_and(|interval| interval.contains(|c| matches!(c, '1'..='9')));
        if is_polled || self.stage_time >= Millis::seconds(30) { self.peak_heap } else { None }
    }

    /// Whether a larger heap would only add to what was never used.
    pub fn is_heap_nearly_empty(&self) -> bool {
        self.peak_heap.is_some_and(|peak| Mib::ceil(peak.0) < self.heap() / 3)
    }

    pub fn master(&self) -> Master {
        self.conf.get(&key::MASTER).map_or(Master::Other, Master::parse)
    }

    /// Whether the driver was the only executor.
    pub fn is_local(&self) -> bool {
        self.master() == Master::Local
    }

    pub fn is_standalone(&self) -> bool {
        self.conf.get(&key::MASTER).is_some_and(|url| url.starts_with("spark://") || url.starts_with("local-cluster"))
    }

    pub fn is_dynamic(&self) -> bool {
        self.job().is_dynamic() && !self.is_local()
    }

    /// The key that sets the heap in which tasks run.
    pub fn heap_key(&self) -> &'static Key {
        if self.is_local() { &key::DRIVER_MEMORY } else { &key::EXECUTOR_MEMORY }
    }

    pub fn heap(&self) -> Mib {
        self.conf.size(self.heap_key(), Unit::Mib).unwrap_or(DEFAULT_HEAP)
    }

    /// Where there is any, tasks sort, join and aggregate in it, and not in the heap.
    pub fn off_heap(&self) -> Mib {
        self.job().executor().off_heap
    }

    pub fn driver_heap(&self) -> Mib {
        self.conf.size(&key::DRIVER_MEMORY, Unit::Mib).unwrap_or(DEFAULT_HEAP)
    }

    /// The tasks that could run at once.
    pub fn slots(&self) -> u64 {
        (self.executors.peak_cores / self.job().task_cpus()).max(1)
    }

    /// The key that limits its executors. Unlike a job's, it knows `local-cluster` for standalone.
    pub fn count_key(&self) -> &'static Key {
        if self.is_dynamic() {
            &key::MAX_EXECUTORS
        } else if self.is_standalone() {
            &key::CORES_MAX
        } else {
            &key::EXECUTOR_INSTANCES
        }
    }

    /// What one executor of so many cores counts for under that key.
    pub fn count_of_one(&self, cores: u64) -> u64 {
        if *self.count_key() == key::CORES_MAX { cores } else { 1 }
    }

    /// The executors that it asked for, or with dynamic allocation the most that it allowed.
    pub fn asked_executors(&self) -> Option<u64> {
        let count = self.job().count(self.count_key()).filter(|&count| count > 0 && !self.is_local())?;
        Some((count / self.count_of_one(self.cores_per_executor())).max(1))
    }

    pub fn cores_per_executor(&self) -> u64 {
        match self.executors.cores_each {
            0 => self.job().executor().cores,
            granted => granted,
        }
    }

    /// The fewest cores that an executor could be given. In local mode the master decides them.
    pub fn min_cores(&self) -> u64 {
        if self.is_local() { self.cores_per_executor() } else { self.job().task_cpus() }
    }

    pub fn tasks_per_executor(&self) -> u64 {
        (self.cores_per_executor() / self.job().task_cpus()).max(1)
    }
}

pub fn executor_options(conf: &Conf) -> String {
    ["default", "extra"].map(|kind| conf.get(&format!("spark.executor.{kind}JavaOptions")).unwrap_or("")).join(" ")
}
