//! Learns the sizes of a job's next run from its recent ones. `docs/learning.md` states the rules.

mod executors;
mod failed_sizes;
mod memory;

use failed_sizes::FailedSizes;

use super::change::Verdict;
use super::finding::{pressure, verdicts};
use super::recorded;
use super::run::{Run, Workload};
use crate::core::common::error::Error;
use crate::core::common::prose::counted;
use crate::core::sizing::{Advice, Bound, Learned};
use crate::core::spark::conf::Conf;
use crate::core::spark::key::{self, Key};
use crate::core::spark::resources::Job;
use crate::core::spark::size::Mib;

pub const MOST_RUNS: usize = 10;

/// A run that did under this part of the largest run's work is no guide to the job's needs.
const FAR_LESS: u64 = 5;
/// Sizes shrink only if this many runs show that they can.
const LEAST_TYPICAL_RUNS: usize = 2;

#[derive(Clone, Debug, Default)]
pub struct History {
    /// Newest first.
    pub runs: Vec<Run>,
    /// Why runs may be missing.
    pub fault: Option<Error>,
}

/// The runs, as the rules look at them.
struct Recent<'a> {
    all: &'a [Run],
    newest: &'a Run,
    /// Those that ran to their end without running out of memory, on an amount of work that is not far too small.
    typical: Vec<&'a Run>,
    is_complete: bool,
}

impl<'a> Recent<'a> {
    fn of(history: &'a History) -> Option<Self> {
        let all = history.runs.as_slice();
        let is_typical = |run: &&Run| {
            run.is_whole() && run.deaths.is_empty() && !all.iter().any(|other| did_more_work(other, run, FAR_LESS))
        };
        let typical = all.iter().filter(is_typical).collect();
        Some(Self { all, newest: all.first()?, typical, is_complete: history.fault.is_none() })
    }

    /// The run whose value of a key is the one to start from. A value that someone set for one run is not.
    fn base(&self, key: &Key) -> &'a Run {
        let is_sized = |run: &&Run| {
            run.conf.has(&recorded::FILLED) && (!run.conf.has(key) || recorded::filled(&run.conf, key).is_some())
        };
        let shows_need = |run: &&Run| !run.deaths.is_empty() || self.typical.iter().any(|&it| std::ptr::eq(it, *run));
        self.all.iter().find(is_sized).or_else(|| self.all.iter().find(shows_need)).unwrap_or(self.newest)
    }

    /// The largest need of any run, and whether enough runs show it to shrink towards it. `need` is `None` for a run
    /// whose log does not show it.
    fn largest_need(&self, had: impl Fn(&Run) -> u64, need: impl Fn(&Run) -> Option<u64>) -> Need {
        let shown: Vec<_> = self.typical.iter().filter(|run| need(run).is_some()).collect();
        let has_newest = shown.first().is_some_and(|&&run| std::ptr::eq(run, self.newest));
        let need_of = |run: &Run| {
            let is_unknown = !run.is_whole() || need(run).is_none();
            // A larger run that shows less than its whole need may have needed all that it had.
            let is_larger = !shown.is_empty() && shown.iter().all(|typical| did_more_work(run, typical, 2));
            if is_unknown && is_larger { had(run) } else { need(run).unwrap_or(0) }
        };
        Need {
            amount: self.all.iter().map(need_of).max().unwrap_or(0),
            may_shrink: self.is_complete && has_newest && shown.len() >= LEAST_TYPICAL_RUNS,
        }
    }
}

/// Whether one run did so many times the work of another, by any measure.
fn did_more_work(run: &Run, other: &Run, times: u64) -> bool {
    let measures = |Run { work, .. }: &Run| {
        [work.input.0.saturating_add(work.shuffle_written.0), work.input_rows, work.run_time.0]
    };
    measures(run).into_iter().zip(measures(other)).any(|(more, less)| more / times > less)
}

#[derive(Clone, Copy)]
struct Need {
    amount: u64,
    may_shrink: bool,
}

impl Need {
    /// Grows at once, and shrinks by at most half. A gain of under a fifth is not worth a change.
    fn step_from(self, had: u64) -> u64 {
        if self.may_shrink && self.amount <= had - had.div_ceil(5) {
            self.amount.max(had.div_ceil(2))
        } else {
            self.amount.max(had)
        }
    }
}

/// `None` where there is no run to learn from.
pub fn advice(history: &History) -> Option<Advice> {
    let recent = Recent::of(history)?;
    let (newest, failed) = (recent.newest, FailedSizes::of(recent.all));
    let shuffle = recent.all.iter().map(Run::shuffle).max().filter(|bytes| bytes.0 > 0);
    let mut advice = Advice {
        run_id: newest.application.id.clone().unwrap_or_else(|| "an earlier run".to_owned()),
        is_local: newest.is_local(),
        shuffle: shuffle.map(|bytes| Mib::ceil(bytes.0)),
        evidence: vec![describe_runs(&recent)],
        carried: failed.properties(),
        stopped: failed.why_stopped(),
        ..Advice::default()
    };
    advice.evidence.extend(shuffle.map(|bytes| format!("the largest shuffle wrote {bytes}")));
    let of_newest = verdicts(newest);
    advice.evidence.extend(of_newest.iter().map(|verdict| format!("last run: {}", verdict.evidence)));
    partitions(&recent, of_newest, &mut advice);
    let heap = memory::learn(&recent, &failed, &mut advice);
    executors::learn(&recent, heap.cores, &mut advice);

    // A count or an overhead means nothing without the executor's size, nor does a heap without the tasks that share it.
    let base = recent.base(newest.heap_key());
    let is_sized = [base.heap_key(), &key::EXECUTOR_CORES].iter().any(|key| base.conf.has(key));
    let is_changed = advice.suggested.under("spark.executor.").next().is_some() || heap.size != base.heap();
    if is_sized || is_changed {
        advice.suggested.set(newest.heap_key(), heap.size);
        if !newest.is_local() {
            advice.suggested.set(&key::EXECUTOR_CORES, heap.cores);
        }
    }
    advice.replaced = advice.learned.iter().filter_map(|learned| replaced(newest, &learned.key)).collect();
    Some(advice)
}

/// The value that a run had in place of the one that sizing gave it. Only its code can have set that.
fn replaced(run: &Run, key: &Key) -> Option<(Key, String)> {
    let had =
        run.conf.get(key).filter(|&had| had.len() < 20 && had.bytes().all(|byte| byte.is_ascii_alphanumeric()))?;
    (recorded::filled(&run.conf, key)? != had).then(|| (key.clone(), had.to_owned()))
}

fn describe_runs(recent: &Recent) -> String {
    let (runs, typical) = (counted(recent.all.len() as u64, "earlier run"), recent.typical.len());
    let is_newest_typical = recent.typical.first().is_some_and(|&run| std::ptr::eq(run, recent.newest));
    let limit = if recent.newest.workload != Workload::Batch {
        "it is not a batch job"
    } else if !recent.is_complete {
        "others could not be read"
    } else if !recent.newest.is_whole() || !recent.newest.deaths.is_empty() {
        "the last one failed, ran out of memory or has a part of its log missing"
    } else if !is_newest_typical {
        "the last one did far less work than another"
    } else if typical < LEAST_TYPICAL_RUNS {
        "only one shows what the job needs"
    } else {
        return format!("{runs}, of which {typical} show what the job needs");
    };
    format!("{runs}; nothing shrinks, since {limit}")
}

/// Partitions never become fewer. Adaptive execution merges those that a small day does not need.
fn partitions(recent: &Recent, of_newest: Vec<Verdict>, advice: &mut Advice) {
    let changes: Vec<_> = recent.all.iter().flat_map(pressure).chain(of_newest).map(|verdict| verdict.change).collect();
    let is_adaptive = recent.newest.conf.switch("spark.sql.adaptive.enabled") != Some(false);
    let base = recent.base(&key::SHUFFLE_PARTITIONS);
    let sparks_default = Job { conf: &Conf::default(), ..base.job() }.shuffle_partitions();
    let had = base.job().shuffle_partitions().max(if is_adaptive { sparks_default } else { 1 });
    let has_shuffle = advice.shuffle.is_some() || base.conf.has(&key::SHUFFLE_PARTITIONS);
    let mut learn = |key: &Key, had: Option<u64>, needed: Option<u64>| {
        if let Some(count) = had.max(needed) {
            advice.suggested.set(key, count);
        }
        advice.learned.extend(needed.map(|count| Learned::count(key, Bound::AtLeast, count)));
    };
    let needed = changes.iter().filter_map(|change| change.partitions).max();
    learn(&key::SHUFFLE_PARTITIONS, (has_shuffle || needed.is_some()).then_some(had), needed);
    let needed = changes.iter().filter_map(|change| change.parallelism).max();
    learn(
        &key::DEFAULT_PARALLELISM,
        recent.base(&key::DEFAULT_PARALLELISM).job().count(&key::DEFAULT_PARALLELISM),
        needed,
    );
}
