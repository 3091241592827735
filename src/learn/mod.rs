//! Sizes a recurring job from its earlier runs.

pub mod earlier;
mod executors;
mod failed_sizes;
mod memory;
mod recent;

use failed_sizes::FailedSizes;
pub use recent::History;
use recent::{MIN_TYPICAL_RUNS, Recent};

use crate::base::prose::counted;
use crate::review::change::Draft;
use crate::review::finding::{drafts, pressure};
use crate::runs::recorded;
use crate::runs::run::{Run, Workload};
use crate::sizing::{Advice, Bound, Learned};
use crate::spark::conf::Conf;
use crate::spark::key::{self, Key};
use crate::spark::resources::Job;
use crate::spark::size::Mib;

pub const MAX_RUNS: usize = 10;

/// `None` where there is no run to learn from.
pub fn advice(history: &History) -> Option<Advice> {
    let recent = Recent::of(history)?;
    let newest = recent.newest;
    let failed = FailedSizes::of(recent.all);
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
    let of_newest = drafts(newest);
    advice.evidence.extend(of_newest.iter().map(|draft| format!("last run: {}", draft.evidence)));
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
    let runs = counted(recent.all.len() as u64, "earlier run");
    let typical = recent.typical.len();
    let is_newest_typical = recent.typical.first().is_some_and(|&run| std::ptr::eq(run, recent.newest));
    let limit = if recent.newest.workload != Workload::Batch {
        "it is not a batch job"
    } else if !recent.is_complete {
        "others could not be read"
    } else if !recent.newest.is_whole() || !recent.newest.deaths.is_empty() {
        "the last one failed, ran out of memory or has a part of its log missing"
    } else if !is_newest_typical {
        "the last one did far less work than another"
    } else if typical < MIN_TYPICAL_RUNS {
        "only one shows what the job needs"
    } else {
        return format!("{runs}, of which {typical} show what the job needs");
    };
    format!("{runs}; nothing shrinks, since {limit}")
}

/// Partitions never become fewer. Adaptive execution merges those that a small day does not need.
fn partitions(recent: &Recent, of_newest: Vec<Draft>, advice: &mut Advice) {
    let changes: Vec<_> = recent.all.iter().flat_map(pressure).chain(of_newest).map(|draft| draft.change).collect();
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
