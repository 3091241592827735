//! Runs sizing for a launch, and makes what it fills a layer.

use crate::app::{Code, NOT_READ};
use crate::base::error::Result;
use crate::base::prose::listed;
use crate::cluster::shape::Shape;
use crate::merge::{Facts, Inputs, Merged, Needs, ShapeSource, Unsettled};
use crate::settings::{Origin, Setting, Source};
use crate::sizing::{self, Advice, Capacity, Filled, Request, Scope, Sizing};
use crate::spark::key::{self, Key};
use crate::spark::line::{Kind, Line};
use crate::spark::master::Master;
use crate::spark::resources::{Job, executor_key};

pub fn job<'a>(inputs: &Inputs, merged: &'a Merged) -> Job<'a> {
    let target = &merged.target;
    let platform = inputs.choices.destination.platform();
    Job {
        conf: &merged.conf,
        version: inputs.install.version(),
        manager: target.master.manager(),
        mode: platform.map_or(target.mode, |platform| platform.mode_for(merged.conf.get(&key::DEPLOY_MODE))),
        kind: inputs.line.kind,
    }
}

pub fn size(inputs: &Inputs, merged: &mut Merged, needs: &Needs, facts: &Facts) -> Sizing {
    let mut notes = Vec::from_iter(needs.note.clone());
    if !needs.fills {
        return Sizing { notes, ..Sizing::default() };
    }
    let is_replaceable = |key: &&Key| match merged.settings.winner(key) {
        // A platform's default is no one's choice, and gives way to a declared cluster.
        Some(Setting { origin: Origin::Platform(_), .. }) => matches!(needs.shape_source, ShapeSource::Declared(_)),
        Some(Setting { origin: Origin::HeapOption, .. }) => false,
        Some(set) => needs.options.resize == Some(true) && set.source.is_inherited(),
        None => false,
    };
    let replaceable: Vec<Key> = sizing::SIZES.into_iter().filter(is_replaceable).cloned().collect();
    let dropped_count = merged
        .dropped
        .iter()
        .rfind(|flag| flag.key == key::EXECUTOR_INSTANCES)
        .and_then(|flag| flag.value.parse::<u32>().ok());
    let jar_keys = facts.jar_keys.as_deref();
    let may_hide_sizes = may_hide_sizes(&inputs.line, inputs.code.as_ref()) && jar_keys.is_none();
    let unread = unread_sizes(&merged.code, may_hide_sizes, jar_keys.unwrap_or_default());
    let is_standalone = matches!(merged.target.master, Master::Standalone(_));
    let request = Request {
        job: job(inputs, merged),
        capacity: capacity(needs.shape_source, facts.shape.as_ref(), facts.advice(), &mut notes),
        options: &needs.options,
        dropped_count: if is_standalone { dropped_count.map(u64::from) } else { None },
        machine: facts.machine,
        driver_limits: facts.driver_limits,
        unread: unread.as_deref(),
        advice: facts.advice(),
        replaceable: &replaceable,
    };
    let mut sizing = sizing::fill(&request);
    notes.append(&mut sizing.notes);
    if facts.earlier_runs.as_ref().is_some_and(|runs| runs.advice.is_none() && runs.error.is_none()) {
        let is_logged = merged.conf.is_on(&key::EVENT_LOG_ENABLED);
        let hint = if is_logged { "" } else { "; it leaves none to learn from without spark.eventLog.enabled=true" };
        notes.push(format!("this application has no earlier run yet with this master, queue and profiles, so it is sized as usual{hint}"));
    }
    let is_guess = |filled: &Filled| !filled.from_run && executor_key(filled.key.as_bytes()).is_some();
    let unread_note = merged.code.unread_note.as_deref().unwrap_or(NOT_READ);
    if may_hide_sizes && sizing.filled.iter().any(is_guess) {
        notes.push(format!("{unread_note}; if it sets sizes itself, pass --no-sizing"));
    }
    // One note says it.
    if notes.iter().any(|note| note.contains(unread_note)) {
        merged.notes.retain(|note| note != unread_note);
    }
    for filled in &sizing.filled {
        let origin = match facts.advice() {
            Some(advice) if filled.from_run => Origin::Run(advice.run_id.clone()),
            _ => Origin::Sizing,
        };
        merged.put(Setting::new(&filled.key, &filled.value, Source::Sizing, origin));
    }
    Sizing { notes, ..sizing }
}

fn capacity<'a>(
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

fn may_hide_sizes(line: &Line, code: Option<&Code>) -> bool {
    // A shell or a server of Spark's own builds its session before any of the user's code runs.
    let is_users_code = matches!(line.kind, Kind::Jvm | Kind::Python | Kind::R) && line.application.is_some();
    is_users_code && code.is_none_or(|code| code.may_hide_sizes)
}

/// How the application may size its executors in a way that cannot be read.
fn unread_sizes(code: &Unsettled, may_hide_sizes: bool, jar_keys: &[Key]) -> Option<String> {
    let unread_note = code.unread_note.as_deref().unwrap_or(NOT_READ);
    if let Some(setting) = code.may_override.iter().find(|setting| executor_key(setting.key.as_bytes()).is_some()) {
        Some(format!("{} may set {}", setting.origin.brief(), setting.key))
    } else if !jar_keys.is_empty() {
        Some(format!("{unread_note}, and the jar mentions {}", listed(jar_keys)))
    } else {
        may_hide_sizes.then(|| unread_note.to_owned())
    }
}
