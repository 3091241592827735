//! Folds events into a `Run`, one at a time and in bounded memory.

mod account;
mod call_site;
mod cause;
mod data;
mod failures;
mod fallbacks;
mod label;
mod plan;
mod queries;
mod settings;
mod shared;
mod stages;
mod work;
mod workload;

use std::collections::BTreeMap;
use std::sync::Arc;

use account::{Account, Change, Occasion};
use failures::Failures;
use queries::Queries;
use shared::Shared;
use stages::{StageId, Stages};

use crate::runs::amount::{Bytes, Millis};
use crate::runs::eventlog::event::{
    Event, ExecutorAdded, ExecutorRemoved, Peaks, QueryStart, StageEvent, StageInfo, TaskEvent, TaskOutcome,
};
use crate::runs::place::Place;
use crate::runs::query::Query;
use crate::runs::run::{Application, Run, Workload};
use crate::runs::stage::Rdd;
use crate::runs::time::Step;
use crate::spark::key;

/// More than any cluster runs at once. They are reached only where Spark dropped the events that end things.
const MAX_RUNNING_TASKS: usize = 200_000;
const MAX_RUNNING_JOBS: usize = 2000;
const MAX_RDDS: usize = 200_000;

#[derive(Default)]
pub struct Tally {
    run: Run,
    stages: Stages,
    failures: Failures,
    running_stages: u64,
    /// When `running_stages` last rose from zero.
    stages_since: Millis,
    running_tasks: BTreeMap<u64, (StageId, Millis)>,
    /// Each live executor's start and cores.
    executors: BTreeMap<String, (Millis, u32)>,
    cores: u64,
    /// What a task takes under each resource profile, and by default.
    task_millicores: BTreeMap<u64, u32>,
    default_millicores: Option<u32>,
    /// Each running job's stages.
    jobs: BTreeMap<u64, Vec<u64>>,
    queries: Queries,
    account: Account,
    places: Shared<Place>,
    texts: Shared<str>,
    rdds: usize,
    has_environment: bool,
}

impl Tally {
    pub fn new(is_for_review: bool) -> Self {
        let mut tally = Self::default();
        tally.stages.is_for_review = is_for_review;
        tally
    }

    pub fn application(&self) -> &Application {
        &self.run.application
    }

    pub fn add(&mut self, event: Event) {
        match event {
            Event::LogStart(start) => self.run.application.spark_version = start.spark_version,
            Event::Rollover(part) => {
                let version = &mut self.run.application.spark_version;
                *version = version.take().or(part.spark_version);
            }
            // Spark logs it again for each added jar, and only the first is what the run started with.
            Event::Environment(mut environment) if !self.has_environment => {
                self.has_environment = true;
                self.run.conf = environment.spark.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
                self.run.application.command = environment.system.remove("sun.java.command").flatten();
                self.run.application.folder = environment.system.remove("user.dir").flatten();
                self.default_millicores = self.run.conf.number(&key::TASK_CPUS).map(millicores);
            }
            Event::ApplicationStart(start) if self.run.application.start.is_none() => {
                let time = self.saw(start.time.millis());
                self.account.start(time);
                let application = &mut self.run.application;
                application.id = start.id;
                application.name = start.name;
                application.user = start.user;
                application.start = Some(time);
            }
            Event::ApplicationEnd(end) => {
                self.saw(end.time.millis());
                self.run.finished = true;
                self.failures.exit_code = end.exit_code;
            }
            Event::ResourceProfile(profile) => {
                self.task_millicores.extend(profile.task.get("cpus").map(|cpus| (profile.id, millicores(cpus.amount))));
            }
            Event::ExecutorAdded(executor) => self.add_executor(executor),
            Event::ExecutorRemoved(executor) => self.remove_executor(executor),
            Event::StagePeaks(stage) if stage.executor != "driver" || self.run.is_local() => self.peak(stage.peaks),
            Event::QueryStart(query) => self.start_query(query),
            Event::Replan(query) => self.queries.replan(query.id, query.plan, &query.comets_plan),
            Event::DriverMetrics(query) => {
                let updates = Vec::from_iter(query.updates.into_iter().map(|(id, update)| (id, update.0)));
                self.queries.measure(query.id, None, &updates);
            }
            Event::QueryEnd(query) => {
                let time = self.saw_query(query.time.map(|time| time.millis()));
                self.end_query(query.id, time);
                self.failures.end_query(query.error.unwrap_or_default(), &self.run.conf);
            }
            Event::Streaming => self.run.workload = Workload::Streaming,
            Event::JobStart(job) => {
                self.jobs.insert(job.id, job.stages);
                if self.jobs.len() > MAX_RUNNING_JOBS {
                    self.jobs.pop_first();
                }
            }
            Event::JobEnd(job) => {
                let time = self.saw(job.time.millis());
                let stages = job.id.and_then(|id| self.jobs.remove(&id)).unwrap_or_default();
                // The event of a stage's own end may be lost. A job that fails can leave a stage to another job.
                if job.result.name == "JobSucceeded" {
                    stages.into_iter().for_each(|stage| self.complete((stage, 0), time));
                }
                self.failures.end_job(job.result);
            }
            Event::StageSubmitted(stage) => self.start_stage(stage),
            Event::StageCompleted(stage) => self.end_stage(stage),
            Event::TaskStart(task) => {
                let launched = self.saw(task.info.launched.millis());
                let stage = (task.stage.0, task.attempt.0);
                if self.running_tasks.insert(task.info.id.0, (stage, launched)).is_none() {
                    self.count_task(stage, launched, 1);
                }
                if self.running_tasks.len() > MAX_RUNNING_TASKS {
                    self.running_tasks.pop_first();
                }
            }
            Event::TaskEnd(task) => self.end_task(&task),
            Event::Environment(_) | Event::ApplicationStart(_) | Event::StagePeaks(_) | Event::Other => {}
        }
    }

    /// Databricks ends a job's cluster without the application's end. So its log is whole if nothing runs any more.
    pub fn reach_last_line(&mut self) {
        let is_idle = self.running_stages == 0 && self.jobs.is_empty() && self.queries.oldest().is_none();
        if !self.run.finished && is_idle && self.run.work.tasks > 0 && workload::is_databricks_job(&self.run.conf) {
            self.run.finished = true;
            self.run
                .notes
                .push("Databricks does not log a job's end, so the time counts until its last event".to_owned());
        }
    }

    /// Whatever still runs is counted until the last event.
    pub fn finish(mut self) -> Run {
        let end = self.run.end;
        while let Some(query) = self.queries.oldest() {
            self.end_query(query, end);
        }
        (self.run.time, self.run.gaps) = self.account.finish(end, &mut self.stages);
        for (stage, launched) in self.running_tasks.into_values() {
            if let Some(stage) = self.stages.get(stage).filter(|stage| stage.is_running) {
                self.run.busy.add(launched, end, stage.millicores.or(self.default_millicores).unwrap_or(1000));
            }
        }
        for (added, cores) in self.executors.into_values() {
            self.run.granted.add(added, end, cores.saturating_mul(1000));
        }
        if self.running_stages > 0 {
            self.run.stage_time += end - self.stages_since;
        }
        let mut run = Run { stages: self.stages.finish(end), queries: self.queries.finish(), ..self.run };
        if workload::is_interactive(&run) {
            run.workload = Workload::Interactive;
        }
        self.failures.finish(&mut run);
        run
    }

    fn saw(&mut self, time: Millis) -> Millis {
        self.run.end = self.run.end.max(time);
        time
    }

    /// Spark SQL's events can follow the application's end, which they do not move.
    fn saw_query(&mut self, time: Option<Millis>) -> Millis {
        let time = time.unwrap_or(self.run.end);
        if self.run.finished { time.min(self.run.end) } else { self.saw(time) }
    }

    fn start_query(&mut self, query: QueryStart) {
        let start = self.saw_query(query.time.map(|time| time.millis()));
        let text = query.description.unwrap_or_default();
        let place = self.places.share(call_site::place(&text, &query.details.unwrap_or_default()));
        let description = self.description(&text);
        self.queries.start(Query { id: query.id, place, description, start, ..Query::default() });
        self.queries.replan(query.id, query.plan, &query.comets_plan);
        while let Some(overdue) = self.queries.overdue() {
            self.end_query(overdue, self.run.end);
        }
        settings::note(&mut self.run, &query.changed.unwrap_or_default());
    }

    fn description(&mut self, text: &str) -> Option<Arc<str>> {
        let words = Some(label::first_words(text)).filter(|words| !words.is_empty() && !call_site::is_call_site(words));
        words.map(|words| self.texts.share(words))
    }

    fn end_query(&mut self, id: u64, time: Millis) {
        let Some((occasion, explained)) = self.queries.end(id, time) else { return };
        self.account.explain(id, explained);
        self.account.add(time, Change::QueryEnd(Box::new(occasion)), &mut self.stages);
    }

    /// `sign` is 1 as a task starts, and -1 as it ends.
    fn count_task(&mut self, id: StageId, time: Millis, sign: i64) {
        let Some(stage) = self.stages.get(id) else { return };
        let millicores = stage.millicores.or(self.default_millicores).unwrap_or(1000);
        self.account.add(time.max(stage.stage.start), Change::Task(id, sign * i64::from(millicores)), &mut self.stages);
    }

    /// Cores that are too few for one more task cannot be busy.
    fn count_cores(&mut self, cores: u32, time: Millis, sign: i64) {
        let millicores = cores.saturating_mul(1000);
        let usable = millicores - millicores % self.default_millicores.unwrap_or(1000).max(1);
        self.account.add(time, Change::Cores(sign * i64::from(usable)), &mut self.stages);
    }

    fn add_executor(&mut self, executor: ExecutorAdded) {
        let time = self.saw(executor.time.millis());
        let cores = executor.info.cores;
        if self.executors.contains_key(&executor.id) {
            return;
        }
        self.executors.insert(executor.id, (time, cores));
        self.cores += u64::from(cores);
        self.count_cores(cores, time, 1);
        let seen = &mut self.run.executors;
        seen.peak = seen.peak.max(self.executors.len() as u64);
        seen.peak_cores = seen.peak_cores.max(self.cores);
        seen.cores_each = seen.cores_each.max(cores.into());
        seen.last_added = time;
    }

    fn remove_executor(&mut self, executor: ExecutorRemoved) {
        let time = self.saw(executor.time.millis());
        let Some((added, cores)) = self.executors.remove(&executor.id) else { return };
        self.cores -= u64::from(cores);
        self.count_cores(cores, time.max(added), -1);
        self.run.granted.add(added, time, cores.saturating_mul(1000));
        self.failures.lose_executor(&executor.reason.unwrap_or_default(), &self.run.conf);
    }

    fn start_stage(&mut self, StageEvent { mut info, properties }: StageEvent) {
        let time = self.saw(info.submitted.map_or(self.run.end, |time| time.millis()));
        let properties = properties.unwrap_or_default();
        settings::note(&mut self.run, &properties);
        if workload::is_streaming(&properties) {
            self.run.workload = Workload::Streaming;
        }
        let property = |key: &str| properties.get(key)?.as_deref();
        let number = |key: &str| property(key)?.trim().parse::<u64>().ok();
        let partitions = number(&key::SHUFFLE_PARTITIONS).unwrap_or_else(|| self.run.job().shuffle_partitions());
        let parallelism = self.run.conf.number(&key::DEFAULT_PARALLELISM);
        let id = (info.id.0, info.attempt.0);
        info.rdds.sort_by_key(|rdd| rdd.id.0);

        let [name, stack] = [&info.name, &info.details].map(|text| text.as_deref().unwrap_or_default());
        let place = self.places.share(call_site::place(name, stack));
        let query = number("spark.sql.execution.id");
        let of_query = query.and_then(|query| self.queries.add_stage(query, id.0, &place));
        let mut occasion = of_query.unwrap_or(Occasion { step: Step { place, query }, ..Occasion::default() });
        let description = property("spark.job.description").unwrap_or(name);
        let listed_paths = listed_paths(description);
        occasion.is_listing = listed_paths.is_some();
        let description = self.description(if occasion.is_listing { "listing files" } else { description });
        let rdds = if query.is_none() { self.rdds(&info) } else { Vec::new() };
        let named_by = if occasion.is_listing { &[] } else { &info.rdds[..] };

        let tally = self.stages.entry(id);
        tally.stage.query = query;
        tally.stage.place = occasion.step.place.clone();
        tally.stage.label = self.texts.share(label::of_stage(&occasion.step.place, named_by));
        tally.stage.description = description;
        tally.stage.listed_paths = listed_paths;
        tally.stage.rdds = rdds;
        tally.stage.start = time;
        tally.stage.partitions = info.tasks.0;
        tally.stage.partitioning = stages::partitioning(&info, partitions, parallelism, self.cores);
        tally.millicores = self.task_millicores.get(&info.profile).copied();
        tally.submitted = Some(time);
        if !std::mem::replace(&mut tally.is_running, true) {
            if self.running_stages == 0 {
                self.stages_since = time;
            }
            self.running_stages += 1;
        }
        self.run.first_stage.get_or_insert(time);
        self.account.add(time, Change::StageStart(id, Box::new(occasion)), &mut self.stages);
    }

    fn rdds(&mut self, stage: &StageInfo) -> Vec<Rdd> {
        self.rdds += stage.rdds.len();
        if self.rdds > MAX_RDDS {
            return Vec::new();
        }
        let rdds = stage.rdds.iter().map(|rdd| Rdd {
            id: rdd.id.0,
            name: self.texts.share(label::first_words(&rdd.name)),
            scope: label::scope(rdd).map(|scope| self.texts.share(scope)),
            is_cached: rdd.storage.is_in_memory || rdd.storage.is_on_disk,
        });
        rdds.collect()
    }

    fn end_stage(&mut self, event: StageEvent) {
        let id = (event.info.id.0, event.info.attempt.0);
        let time = self.saw(event.info.completed.map_or(self.run.end, |time| time.millis()));
        self.failures.end_stage(id.0, event.info.failure.is_some());
        // Spark drops events when its queue is full, and this one repeats most of the start.
        if self.stages.get(id).is_none_or(|tally| tally.submitted.is_none()) {
            self.start_stage(event);
        }
        self.complete(id, time);
    }

    fn complete(&mut self, id: StageId, time: Millis) {
        let Some(tally) = self.stages.get_mut(id).filter(|tally| tally.is_running) else { return };
        tally.complete(time);
        let end = time.max(tally.stage.start);
        self.account.add(end, Change::StageEnd(id, tally.stage.work.results), &mut self.stages);
        self.running_stages -= 1;
        if self.running_stages == 0 {
            self.run.stage_time += time - self.stages_since;
        }
    }

    fn end_task(&mut self, task: &TaskEvent) {
        let outcome = task.end.outcome;
        let work = work::of(task);
        let finished = self.saw(task.info.finished.millis());
        let id = (task.stage.0, task.attempt.0);
        let started = self.running_tasks.remove(&task.info.id.0);
        self.run.work.add(&work);
        let stage = self.stages.entry(id);
        stage.add(task, &work, outcome == TaskOutcome::Success);
        if let Some(query) = stage.stage.query.filter(|_| outcome == TaskOutcome::Success) {
            self.queries.measure(query, Some(id.0), &task.info.updates);
        }
        if outcome != TaskOutcome::Resubmitted && task.info.launched.0 > 0 {
            let millicores = stage.millicores.or(self.default_millicores).unwrap_or(1000);
            let launched = task.info.launched.millis().min(self.run.end);
            self.run.busy.add(launched, finished, millicores);
            if started.is_none() {
                self.count_task(id, launched, 1);
            }
            self.count_task(id, finished.max(launched), -1);
        }
        self.peak(task.peaks.unwrap_or_default());
        self.failures.end_task(&task.end, &self.run.conf);
    }

    fn peak(&mut self, peaks: Peaks) {
        self.run.peak_heap = self.run.peak_heap.max(Some(peaks.heap.bytes()).filter(|&heap| heap > Bytes(0)));
        self.run.peak_pool = self.run.peak_pool.max(peaks.pool.bytes());
        if peaks.jvm.0 > 0 || peaks.python.0 > 0 {
            self.run.peak_workers = self.run.peak_workers.max(Some(Bytes(peaks.python.0 + peaks.other_processes.0)));
        }
    }
}

/// From the description that Spark gives a job that lists files.
fn listed_paths(description: &str) -> Option<u64> {
    description.strip_prefix("Listing leaf files and directories for ")?.split(' ').next()?.parse().ok()
}

fn millicores(cores: f64) -> u32 {
    (cores * 1000.0).round() as u32
}
