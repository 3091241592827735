//! `idle-cores`: the run held cores that it did not use.

use crate::review::draft::Draft;
use crate::review::partitions;
use crate::review::tuning::Tuning;
use crate::runs::amount::{Count, Fraction, Millis};
use crate::runs::{Partitioning, Run, Stage};
use crate::spark::key;

const LOW: Fraction = Fraction(0.5);

/// Less idle time than this is not worth a change. Every run idles as it starts, so that is not counted, up to a limit.
const NOTICEABLE: Millis = Millis::seconds(10);
const START_UP: Millis = Millis::seconds(10);

/// How busy fewer executors should be while stages run.
const AIM: f64 = 0.7;

/// Splitting shorter tasks gains nothing.
const WORTH_SPLITTING: Millis = Millis::seconds(1);

/// A stage with too few tasks is reported in a busy run too, from this long and this share of the run.
const LONG_TASK: Millis = Millis::seconds(60);
const SHARE_OF_RUN: f64 = 0.25;

pub fn find(run: &Run, is_skewed: bool) -> Option<Draft> {
    let busy = run.busy_fraction()?;
    let held = run.end - run.executors.first_added;
    let idle = held.scaled(1.0 - busy.0);
    let start_up = (run.first_stage.unwrap_or(run.end) - run.executors.first_added).min(START_UP);
    let is_idle = busy < LOW && idle - start_up >= NOTICEABLE;
    let between_stages = held - run.stage_time;
    let least = if is_idle { idle.scaled(SHARE_OF_RUN) } else { held.scaled(SHARE_OF_RUN).max(LONG_TASK) };
    let (cause, (fix, tuning)) = match narrow_stage(run).filter(|stage| stage.slowest_task >= least) {
        None if !is_idle => return None,
        _ if is_idle && between_stages >= idle.scaled(0.5) => {
            (format!("; no stage ran for {between_stages} of {held}"), release(run))
        }
        _ if is_skewed => (String::new(), ("fix the skew first".to_owned(), Tuning::default())),
        Some(stage) => {
            let cause = format!("; {stage} ran only {} for {}", Count(stage.partitions).of("task"), stage.slowest_task);
            let otherwise = || if is_idle { shrink(run) } else { None };
            (cause, widen(run, stage).or_else(otherwise).unwrap_or_else(|| repartition(stage)))
        }
        // The stages waited for executors, which no setting of this job can mend.
        None if run.stage_time.scaled(0.5) > run.busy.time_above(0.0, run.end) => return None,
        None => (String::new(), shrink(run).unwrap_or_else(|| fewer_cores(run))),
    };
    let cores = Count(run.executors.peak_cores).of("core");
    Some(Draft {
        check: "idle-cores",
        evidence: format!("{cores} granted, busy {busy} of the time{cause}"),
        fix,
        tuning,
    })
}

/// The longest stage that could not fill more than half of the slots, while no other stage filled them. Its tasks'
/// time counts, not its own, which includes any wait for executors.
fn narrow_stage(run: &Run) -> Option<&Stage> {
    let half = run.executors.peak_cores as f64 / 2.0;
    let half_idle = run.busy.time_above(0.0, run.end) - run.busy.time_above(half + 0.5, run.end);
    let stage =
        run.stages.iter().filter(|stage| stage.partitions <= run.slots() / 2).max_by_key(|stage| stage.slowest_task);
    stage.filter(|stage| half_idle >= stage.slowest_task.scaled(0.5))
}

fn release(run: &Run) -> (String, Tuning) {
    if run.is_local() {
        return ("only the driver is working or waiting: move that work into tasks".to_owned(), Tuning::default());
    }
    if run.is_dynamic() {
        let fix = "release executors sooner: lower minExecutors, executorIdleTimeout or shuffleTracking.timeout \
                   under spark.dynamicAllocation";
        return (fix.to_owned(), Tuning::default());
    }
    let mut tuning = Tuning::setting(&key::DYNAMIC_ALLOCATION, true);
    if !run.conf.is_on(&key::SHUFFLE_SERVICE) {
        tuning = tuning.and(Tuning::setting(&key::SHUFFLE_TRACKING, true));
    }
    ("turn on dynamic allocation, which releases executors while the driver works alone".to_owned(), tuning)
}

fn widen(run: &Run, stage: &Stage) -> Option<(String, Tuning)> {
    if stage.median_task < WORTH_SPLITTING {
        return None;
    }
    let tuning = partitions::split(run, stage, run.slots() * 2)?;
    let words = Some(tuning.words(run)).filter(|words| !words.is_empty())?;
    Some((format!("give every core a task: {words}"), tuning))
}

fn repartition(stage: &Stage) -> (String, Tuning) {
    let fix = match stage.partitioning {
        Partitioning::SqlShuffle(_) => {
            "its data falls into few partitions: join, group or partition by a key with more values"
        }
        Partitioning::Files => "split the input into more files, or repartition after reading it",
        Partitioning::Parallelism | Partitioning::Code => "give this stage more partitions in the code",
    };
    (fix.to_owned(), Tuning::default())
}

/// The cores that would be busy enough while tasks run.
fn enough_cores(run: &Run) -> u64 {
    let busy_cores = run.busy.core_time().0 as f64 / run.busy.time_above(0.0, run.end).0.max(1) as f64;
    ((busy_cores / AIM).ceil() as u64).max(1)
}

fn shrink(run: &Run) -> Option<(String, Tuning)> {
    // Spark refuses a maximum under these.
    let least = if run.is_dynamic() { run.job().initial_executors().unwrap_or(1) } else { 1 };
    let executors = enough_cores(run).div_ceil(run.cores_per_executor()).max(least);
    let is_short = run.asked_executors().is_some_and(|asked| !run.is_dynamic() && asked > run.executors.peak);
    if run.is_local() || is_short || executors >= run.executors.peak {
        return None;
    }
    let tuning = Tuning { executors: Some(executors), ..Tuning::default() };
    Some((format!("ask for fewer executors: {}", tuning.words(run)), tuning))
}

fn fewer_cores(run: &Run) -> (String, Tuning) {
    let cores = Count(enough_cores(run)).of("core");
    (format!("partition the data more finely in the code, or run on {cores}"), Tuning::default())
}
