//! What sizing is told of a launch, and what the launch takes from it.

use crate::app::{Code, NOT_READ};
use crate::base::error::Result;
use crate::base::prose::listed;
use crate::cluster::shape::Shape;
use crate::merge::{EarlierRuns, Needs, ShapeSource, Unsettled};
use crate::settings::{Origin, Setting, Settings, Source};
use crate::sizing::{self, Advice, Capacity, Filled, Scope};
use crate::spark::conf::Conf;
use crate::spark::key::{self, Key};
use crate::spark::line::{Kind, Line};
use crate::spark::master::Master;
use crate::spark::resources::executor_key;
use crate::spark::size::{self, Unit};

/// The sizes that are set, and that sizing may fill all the same.
pub fn replaceable(settings: &Settings, needs: &Needs) -> Vec<Key> {
    let is_replaceable = |key: &&Key| match settings.winner(key) {
        // A platform's default is no one's choice, and gives way to a declared cluster.
        Some(Setting { origin: Origin::Platform(_), .. }) => matches!(needs.shape_source, ShapeSource::Declared(_)),
        Some(Setting { origin: Origin::HeapOption, .. }) => false,
        Some(set) => needs.options.resize == Some(true) && set.source.is_inherited(),
        None => false,
    };
    // A site may spell out Spark's default, with which no job that has off-heap memory can start.
    let is_zero = |set: &Setting| set.source.is_inherited() && size::bytes(&set.value, Unit::Byte) == Ok(0);
    let off_heap = settings.winner(&key::OFF_HEAP_SIZE).is_some_and(is_zero).then_some(&key::OFF_HEAP_SIZE);
    sizing::SIZES.into_iter().filter(is_replaceable).chain(off_heap).cloned().collect()
}

/// The `--num-executors` that a standalone master does not get.
pub fn dropped_count(dropped: &[Setting], master: &Master) -> Option<u64> {
    let flag = dropped.iter().rfind(|flag| flag.key == key::EXECUTOR_INSTANCES)?;
    let count: u32 = flag.value.parse().ok()?;
    matches!(master, Master::Standalone(_)).then_some(count.into())
}

pub fn setting(filled: &Filled, advice: Option<&Advice>) -> Setting {
    let origin = match advice {
        Some(advice) if filled.from_run => Origin::Run(advice.run_id.clone()),
        _ => Origin::Sizing,
    };
    Setting::new(&filled.key, &filled.value, Source::Sizing, origin)
}

pub fn first_run_note(runs: &EarlierRuns, conf: &Conf) -> Option<String> {
    if runs.advice.is_some() || runs.error.is_some() {
        return None;
    }
    let is_logged = conf.is_on(&key::EVENT_LOG_ENABLED);
    let hint = if is_logged { "" } else { "; it leaves none to learn from without spark.eventLog.enabled=true" };
    Some(format!(
        "this application has no earlier run yet with this master, queue and profiles, so it is sized as usual{hint}"
    ))
}

/// Whether an executor's size comes from a rule, and not from an earlier run.
pub fn is_guess(filled: &Filled) -> bool {
    !filled.from_run && executor_key(filled.key.as_bytes()).is_some()
}

pub fn capacity<'a>(
    source: ShapeSource,
    shape: Option<&'a Result<Shape>>,
    advice: Option<&Advice>,
    notes: &mut Vec<String>,
) -> Capacity<'a> {
    let (shape, scope) = match (source, shape) {
        (ShapeSource::Local, _) => return Capacity::Local,
        (_, Some(Err(error))) => {
            let is_learned = advice.is_some_and(|advice| advice.suggested.has(&key::EXECUTOR_MEMORY));
            let effect =
                if is_learned { "learned sizes are not checked against the cluster" } else { "no executor is sized" };
            let cause = error.message.trim_end_matches('.');
            notes.push(format!("{effect}: {cause}; --cluster 10x16x64g declares a shape"));
            return Capacity::Undetected;
        }
        (ShapeSource::Declared(_), Some(Ok(shape))) => (shape, Scope::Declared),
        (ShapeSource::Detected(scope), Some(Ok(shape))) => (shape, scope),
        _ => return Capacity::Unknown,
    };
    notes.extend(shape.notes.iter().cloned());
    Capacity::Cluster(shape, scope)
}

pub fn may_hide_sizes(line: &Line, code: Option<&Code>) -> bool {
    // A shell or a server of Spark's own builds its session before any of the user's code runs.
    let is_users_code = matches!(line.kind, Kind::Jvm | Kind::Python | Kind::R) && line.application.is_some();
    is_users_code && code.is_none_or(|code| code.may_hide_sizes)
}

/// How the application may size its executors in a way that cannot be read.
pub fn unread_sizes(code: &Unsettled, may_hide_sizes: bool, jar_keys: &[Key]) -> Option<String> {
    let unread_note = code.unread_note.as_deref().unwrap_or(NOT_READ);
    if let Some(setting) = code.may_override.iter().find(|setting| executor_key(setting.key.as_bytes()).is_some()) {
        Some(format!("{} may set {}", setting.origin.brief(), setting.key))
    } else if !jar_keys.is_empty() {
        Some(format!("{unread_note}, and the jar mentions {}", listed(jar_keys)))
    } else {
        may_hide_sizes.then(|| unread_note.to_owned())
    }
}
