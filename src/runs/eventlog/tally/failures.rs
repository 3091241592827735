//! Follows what goes wrong in a run, and decides at its end whether it failed.

use std::collections::BTreeMap;

use super::cause::{self, Loss};
use super::label;
use crate::runs::eventlog::event::{JobResult, TaskEndReason, TaskOutcome};
use crate::runs::outcome::{Deaths, Failure, FailureCause, Shortage};
use crate::runs::redact;
use crate::runs::run::Run;
use crate::spark::conf::Conf;
use crate::spark::size::Mib;

#[derive(Default)]
pub struct Failures {
    deaths: BTreeMap<Shortage, Deaths>,
    by_signal: Deaths,
    /// The message of the last job or query that failed, unless a job has succeeded since.
    error: Option<String>,
    /// The error of the last query, where that is no failure of the run.
    query_error: Option<String>,
    is_cancelled: bool,
    /// The last stage to fail, and the last to end.
    failed_stage: Option<u64>,
    last_stage: Option<u64>,
    pub exit_code: Option<i32>,
}

impl Failures {
    pub fn end_task(&mut self, end: &TaskEndReason, conf: &Conf) {
        let loss = if end.outcome == TaskOutcome::Threw {
            let [class, description, trace] =
                [&end.class, &end.description, &end.stack_trace].map(|text| text.as_deref().unwrap_or_default());
            cause::in_error(&format!("{class}: {description}\n{trace}"), conf).map(Loss::Known)
        } else {
            end.loss.as_ref().and_then(|reason| cause::in_loss(reason, conf))
        };
        if let Some(deaths) = self.deaths_by(loss) {
            deaths.tasks += 1;
        }
    }

    pub fn lose_executor(&mut self, reason: &str, conf: &Conf) {
        if let Some(deaths) = self.deaths_by(cause::in_loss(reason, conf)) {
            deaths.executors += 1;
        }
    }

    fn deaths_by(&mut self, loss: Option<Loss>) -> Option<&mut Deaths> {
        match loss? {
            Loss::Known(FailureCause::Memory(shortage)) => Some(self.deaths.entry(shortage).or_default()),
            Loss::Signal => Some(&mut self.by_signal),
            Loss::Known(_) => None,
        }
    }

    pub fn end_stage(&mut self, id: u64, has_failed: bool) {
        self.last_stage = Some(id);
        if has_failed {
            self.failed_stage = Some(id);
        }
    }

    /// A cancelled job hides no failure: after one job fails, the application's exit cancels the others.
    pub fn end_job(&mut self, result: JobResult) {
        let message = result.exception.message.unwrap_or_default();
        let line = message.lines().next().unwrap_or_default();
        let has_failed = result.name == "JobFailed";
        self.is_cancelled = has_failed && line.contains("cancelled") && !line.contains("Job aborted");
        if !has_failed {
            self.error = None;
            self.query_error = None;
            self.failed_stage = None;
        } else if !self.is_cancelled {
            self.error = Some(message);
            self.failed_stage = self.failed_stage.or(self.last_stage);
        }
    }

    /// A query can fail in the driver, after its jobs have succeeded. Code often catches a query's error and goes on,
    /// so only the errors of size count.
    pub fn end_query(&mut self, error: String, conf: &Conf) {
        let is_of_size = matches!(
            cause::in_error(&error, conf),
            Some(FailureCause::Memory(_) | FailureCause::Broadcast | FailureCause::HashTable)
        );
        if is_of_size && self.error.is_none() {
            self.error = Some(error);
        } else {
            self.query_error = Some(error).filter(|error| !error.is_empty());
        }
    }

    pub fn finish(mut self, run: &mut Run) {
        let killed_by = self.cause_of_signals(run);
        if let Some(shortage) = killed_by
            && self.by_signal.tasks + self.by_signal.executors > 0
        {
            let deaths = self.deaths.entry(shortage).or_default();
            deaths.tasks += self.by_signal.tasks;
            deaths.executors += self.by_signal.executors;
        }
        let by_error = self.error.as_ref().map(|error| Failure {
            error: label::first_words(cause::root_error(error)),
            stage: cause::stage_in(error).or(self.failed_stage),
            cause: self.cause_of(error, run, killed_by),
        });
        run.failure = match by_error {
            Some(failure) if failure.cause.is_some() => Some(failure),
            None if !self.is_cancelled => self.by_exit_code(run),
            other => self.by_results(run).or(other).or(self.by_exit_code(run)),
        };
        if let Some(FailureCause::Memory(shortage)) = run.failure.as_ref().and_then(|failure| failure.cause) {
            self.deaths.entry(shortage).or_default();
        }
        let query_error = self.query_error.map(|error| {
            let error = redact::error(&redact::redactor(run), &label::first_words(cause::root_error(&error)));
            format!("its last query failed, and the application may have failed with it: {error}")
        });
        let cancelled = "its last job was cancelled, so the run may not have done all of its work";
        let doubt = if self.is_cancelled { Some(cancelled.to_owned()) } else { query_error };
        if run.failure.is_none() {
            run.may_have_failed = doubt.is_some();
            run.notes.extend(doubt);
        }
        run.deaths = self.deaths;
    }

    /// A task that dies reports no peak, so a heap that looked empty is still blamed if it killed the job's tasks again
    /// and again.
    fn cause_of_signals(&self, run: &Run) -> Option<Shortage> {
        let tries: u64 = run.job().number("spark.task.maxFailures");
        let is_repeated = (self.error.is_some() || self.is_cancelled) && self.by_signal.tasks >= tries.min(2);
        if is_repeated || run.well_sampled_peak_heap().is_none() || !run.is_heap_nearly_empty() {
            Some(Shortage::Heap)
        } else {
            // The kernel sends SIGKILL to a container that is too large.
            cause::kills_hard(&run.conf).then_some(Shortage::Overhead)
        }
    }

    fn cause_of(&self, error: &str, run: &Run, killed_by: Option<Shortage>) -> Option<FailureCause> {
        if let Some((_, reason)) = error.split_once("ExecutorLostFailure") {
            return Some(self.cause_of_loss(reason, run, killed_by).unwrap_or(FailureCause::LostNodes));
        }
        match cause::in_error(error, &run.conf) {
            Some(FailureCause::Memory(shortage))
                if error.contains("Lost task") || self.deaths.contains_key(&shortage) =>
            {
                Some(FailureCause::Memory(shortage))
            }
            Some(FailureCause::Memory(Shortage::Heap)) => Some(FailureCause::Memory(drivers_heap(run))),
            // The blocks were on executors that died.
            Some(FailureCause::Fetch) => {
                Some(self.deaths.keys().next().map_or(FailureCause::Fetch, |&first| FailureCause::Memory(first)))
            }
            None => self.cause_of_loss(error, run, killed_by),
            cause => cause,
        }
    }

    fn cause_of_loss(&self, reason: &str, run: &Run, killed_by: Option<Shortage>) -> Option<FailureCause> {
        // An application's own error may use any words.
        let names_executor = ["ontainer", "xecutor", "Pod", "pod "].iter().any(|word| reason.contains(word));
        match cause::in_loss(reason, &run.conf) {
            _ if !names_executor || reason.contains("Exception: ") && reason.contains("Lost task") => None,
            Some(Loss::Known(cause)) => Some(cause),
            Some(Loss::Signal) => Some(killed_by.map_or(FailureCause::Crash, FailureCause::Memory)),
            None => None,
        }
    }

    /// A driver that dies while it receives results logs no error: Spark shuts down, or says that a result was lost.
    fn by_results(&self, run: &Run) -> Option<Failure> {
        let stage = run.stages.iter().max_by_key(|stage| (stage.id, stage.attempt))?;
        let is_unexplained = self.error.as_ref().is_none_or(|error| error.contains("TaskResultLost"));
        if !is_unexplained || Mib::ceil(stage.work.results.0) < run.driver_heap() / 2 {
            return None;
        }
        Some(Failure {
            error: format!("the driver stopped after it had received {} of results", stage.work.results),
            stage: Some(stage.id),
            cause: Some(FailureCause::Memory(drivers_heap(run))),
        })
    }

    fn by_exit_code(&self, run: &Run) -> Option<Failure> {
        let code = self.exit_code.filter(|&code| code != 0)?;
        let shortage =
            if u32::try_from(code) == Ok(cause::SPARKS_OUT_OF_MEMORY) { Some(drivers_heap(run)) } else { None };
        let error = format!("the driver ended with exit status {code}");
        Some(Failure { error, stage: self.failed_stage, cause: shortage.map(FailureCause::Memory) })
    }
}

fn drivers_heap(run: &Run) -> Shortage {
    if run.is_local() { Shortage::Heap } else { Shortage::Driver }
}
