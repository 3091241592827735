use super::draft::{Check, Draft};
use super::launch::Launch;
use crate::settings::{Setting, Source};
use crate::sizing::{Advice, Amount, Bound, Learned, NEARLY, SIZES};
use crate::spark::catalog;
use crate::spark::key::{self, Key};

pub static CHECK: Check = Check {
    name: "size-from",
    finds: "Something that keeps sizing from using what earlier runs show: a set value, a cluster that is too small, \
            logs that cannot be read, or memory that grew twice and still ran out. It is a warning even under `--strict`.",
    wrong: "--size-from last --conf spark.eventLog.dir=hdfs:///logs app.py",
    right: "--size-from last --conf spark.eventLog.dir=logs app.py",
    with: None,
    find,
};

fn find(launch: &Launch) -> Vec<Draft> {
    let Some(runs) = launch.earlier_runs else { return Vec::new() };
    let mut drafts = Vec::from_iter(runs.error.as_ref().map(|error| {
        let (which, effect) = match runs.advice {
            Some(_) => ("some earlier runs", "no size shrinks"),
            None => ("the earlier runs", "the launch is sized as usual"),
        };
        let fix = error.fix.as_deref().unwrap_or("`sparkrig history` shows what can be read");
        Draft::doubtful(format!("cannot read {which}, so {effect}: {}", error.message), fix)
    }));
    let Some(advice) = &runs.advice else { return drafts };
    drafts.extend(advice.stopped.clone().map(|message| {
        Draft::doubtful(message, "set a larger size yourself, or look for one large key, row or file: `sparkrig review last` shows the stage")
    }));
    let learned = advice.learned.iter().filter(|learned| applies(launch, learned));
    drafts.extend(learned.filter_map(|learned| blocked(launch, advice, learned)));
    drafts
}

fn applies(launch: &Launch, learned: &Learned) -> bool {
    let is_of_executors =
        ["spark.executor.", "spark.cores.", "spark.dynamicAllocation."].iter().any(|it| learned.key.starts_with(it));
    // With dynamic allocation, this count is only the first.
    let is_start = learned.key == key::EXECUTOR_INSTANCES && launch.job.is_dynamic();
    !is_of_executors || launch.has_executors() && !is_start
}

fn blocked(launch: &Launch, advice: &Advice, learned: &Learned) -> Option<Draft> {
    let Learned { key, amount, bound } = learned;
    let is_need = *bound == Bound::AtLeast;
    let old_spelling = || catalog::old_spellings(key, launch.version()).find_map(|old| launch.winner(old));
    let setting = launch.winner(key).or_else(old_spelling)?;
    let is_missed = learned.is_missed_by(launch.job);
    let most = launch.selection.fields.sizing.max_executors;
    let (obstacle, fix) = if setting.source > Source::Sizing && is_missed {
        (format!("{} is set", launch.cite(setting)), removal(setting))
    } else if setting.source > Source::Sizing || !is_need {
        return None;
    } else if learned.is_missed_by(launch.job.with(&advice.replaced)) {
        let had = advice.replaced.get(key)?;
        (
            format!("the last run had {had}, which its code set in place of sizing's"),
            format!("remove {key} from the application's code"),
        )
    } else if is_missed && is_count(key) && launch.summary.is_some_and(|summary| Some(summary.executors) == most) {
        (format!("max_executors is {}", most?), "raise or remove max_executors under the profile's sizing".to_owned())
    } else if lacks_room(launch, advice, learned) {
        (
            format!("there is room only for {}", setting.value),
            "run it on larger machines, or make it hold less data at once".to_owned(),
        )
    } else {
        return None;
    };
    let need = if is_need { "needs" } else { "can do with" };
    let message = format!("earlier runs show that the job {need} {key}={amount}, but {obstacle}");
    Some(Draft::doubtful(message, fix).keyed(key))
}

fn is_count(key: &Key) -> bool {
    [&key::EXECUTOR_INSTANCES, &key::MAX_EXECUTORS, &key::CORES_MAX].contains(&key)
}

/// Only for memory, since fewer executors just make a job slower. Fewer cores make up for a smaller heap.
fn lacks_room(launch: &Launch, advice: &Advice, learned: &Learned) -> bool {
    let Amount::Memory(needed) = learned.amount else { return false };
    let has_fewer_cores = advice.suggested.number(&key::EXECUTOR_CORES) > Some(launch.job.executor().cores);
    let is_made_up = learned.key == key::EXECUTOR_MEMORY && has_fewer_cores;
    !is_made_up && launch.job.memory(&learned.key).is_some_and(|has| has < needed.scaled(NEARLY))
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
