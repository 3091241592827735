use super::launch::Launch;
use super::mistake::{Check, Mistake, Severity};
use crate::core::settings::{Setting, Source};
use crate::core::sizing::{Bound, Learned, SIZES};
use crate::core::spark::{catalog, key};

pub static CHECK: Check = Check {
    name: "size-from",
    finds: "Something that keeps sizing from using what earlier runs show: a set value, a cluster that is too small, \
            logs that cannot be read, or memory that grew twice and still ran out. It is a warning even under `--strict`.",
    wrong: "--size-from last --conf spark.eventLog.dir=hdfs:///logs app.py",
    right: "--size-from last --conf spark.eventLog.dir=logs app.py",
    with: None,
    find,
};

fn find(launch: &Launch) -> Vec<Mistake> {
    let Some(runs) = &launch.facts.earlier_runs else { return Vec::new() };
    let warning = |message: String, fix: &str| Mistake::new(Severity::Doubtful, message, fix);
    let mut mistakes = Vec::from_iter(runs.fault.as_ref().map(|fault| {
        let (which, effect) = match runs.advice {
            Some(_) => ("some earlier runs", "no size shrinks"),
            None => ("the earlier runs", "the launch is sized as usual"),
        };
        let fix = fault.fix.as_deref().unwrap_or("`sparkrig history` shows what can be read");
        warning(format!("cannot read {which}, so {effect}: {}", fault.message), fix)
    }));
    let Some(advice) = &runs.advice else { return mistakes };
    mistakes.extend(advice.stopped.clone().map(|message| {
        warning(message, "look for one large key, row or file, or a leak: `sparkrig review last` shows the stage")
    }));
    let missed = advice.learned.iter().filter(|learned| applies(launch, learned) && learned.is_missed_by(launch.job));
    mistakes.extend(missed.filter_map(|learned| blocked(launch, learned)));
    mistakes
}

fn applies(launch: &Launch, learned: &Learned) -> bool {
    let is_of_executors =
        ["spark.executor.", "spark.cores.", "spark.dynamicAllocation."].iter().any(|it| learned.key.starts_with(it));
    // With dynamic allocation, this count is only the first.
    let is_start = learned.key == key::EXECUTOR_INSTANCES && launch.job.is_dynamic();
    !is_of_executors || launch.has_executors() && !is_start
}

fn blocked(launch: &Launch, learned: &Learned) -> Option<Mistake> {
    let Learned { key, amount, bound } = learned;
    let setting = launch
        .winner(key)
        .or_else(|| catalog::old_spellings(key, launch.version()).find_map(|old| launch.winner(old)))?;
    let need = if *bound == Bound::AtLeast { "needs" } else { "can do with" };
    if setting.source > Source::Sizing {
        let message =
            format!("earlier runs show that the job {need} {key}={amount}, but {} is set", launch.cite(setting));
        return Some(Mistake::new(Severity::Doubtful, message, removal(setting)).keyed(key));
    }
    // Fewer executors than it could use only make the job slower, and fewer cores make up for a smaller heap.
    let has_fewer_cores =
        launch.facts.advice()?.suggested.number(&key::EXECUTOR_CORES) > Some(launch.job.executor().cores);
    let is_memory = key.contains(".memory");
    if !is_memory || *bound == Bound::AtMost || *key == key::EXECUTOR_MEMORY && has_fewer_cores {
        return None;
    }
    let message =
        format!("earlier runs show that the job needs {key}={amount}, but there is room only for {}", setting.value);
    Some(
        Mistake::new(Severity::Doubtful, message, "run it on larger machines, or make it hold less data at once")
            .keyed(key),
    )
}

fn removal(setting: &Setting) -> String {
    let origin = setting.origin.brief();
    match setting.source {
        Source::Flag => format!("remove {origin} from the line"),
        Source::Conf => format!("remove --conf {} from the line", setting.key),
        Source::Site | Source::Environment if SIZES.contains(&&setting.key) => {
            format!("add --resize, or resize = true under a profile's sizing, which replaces the value from {origin}")
        }
        _ => format!("remove {} from {origin}", setting.key),
    }
}
