//! Makes the plan: the record that a dry run prints, and the command that a launch executes.

pub mod class_archive;
mod command;
mod delivery;
mod event_log;
mod inspect;
mod job;
mod record;
mod secrets;
mod size;

pub use command::{Command, PrivateFile, Word};
pub use delivery::Reader;
pub use inspect::{inspect, inspect_all};
pub use job::{JobTable, as_job};

use crate::core::check::{self, Launch};
use crate::core::code::Code;
use crate::core::common::error::Result;
use crate::core::common::finding::{Finding, Level};
use crate::core::merge::{self, Facts, Merged, Needs};
use crate::core::record::Record;
use crate::core::request::{Action, Inputs};
use crate::core::secret::Redactor;
use crate::core::shape::Shape;
use crate::core::sizing::Summary;
use crate::core::spark::key::Key;
use crate::core::spark::line::Line;

pub struct Plan {
    pub record: Record,
    pub command: Command,
}

/// What a plan must learn about the world once its settings are merged.
pub trait Probe {
    /// What a Python application sets. The merged settings say where its modules are.
    fn code(&self, line: &Line, merged: &Merged) -> Option<Code>;

    fn facts(&self, inputs: &Inputs, merged: &Merged, needs: &Needs) -> Result<Facts>;
}

/// Facts that are known beforehand, about an application that is not read.
impl Probe for Facts {
    fn code(&self, _: &Line, _: &Merged) -> Option<Code> {
        None
    }

    fn facts(&self, _: &Inputs, _: &Merged, _: &Needs) -> Result<Facts> {
        Ok(self.clone())
    }
}

/// Merges, probes, sizes, checks, and builds the command.
pub fn make(mut inputs: Inputs, probe: &impl Probe) -> Result<Plan> {
    let mut merged = merge::merge(&inputs)?;
    inputs.code = probe.code(&inputs.line, &merged);
    merge::add_code(&inputs, &mut merged);
    from_merged(&inputs, merged, probe)
}

fn from_merged(inputs: &Inputs, mut merged: Merged, probe: &impl Probe) -> Result<Plan> {
    let (action, needs) = (inputs.choices.action, Needs::of(inputs, &merged));
    let facts = &probe.facts(inputs, &merged, &needs)?;
    if inputs.line.is_kill_or_status() {
        secrets::drop_unreadable(&mut merged.settings, facts);
    } else if let (Action::Launch, Some(error)) = (action, facts.missing_secrets.first()) {
        return Err(error.clone());
    }
    let (redactor, hidden_variables) = &secrets::redactor(inputs, &merged, facts);

    let sizing = size::size(inputs, &mut merged, &needs, facts);
    let summary = summary(inputs, &merged, facts);
    let replan = |values: &[(Key, String)], look: &mut dyn FnMut(&Launch)| {
        let Ok(mut other) = merge::merge_with(inputs, merged.selection.clone()) else { return };
        merge::add_code(inputs, &mut other);
        other.replace_values(values, inputs);
        size::size(inputs, &mut other, &needs, facts);
        look(&launch(inputs, &other, facts, self::summary(inputs, &other, facts).as_ref(), redactor));
    };
    let mut findings = check::run(&launch(inputs, &merged, facts, summary.as_ref(), redactor), &replan);
    enforce_locks(&mut findings, inputs, &merged);

    event_log::add_keys(inputs, &mut merged, &sizing, facts);
    if action.plans_launch() && inputs.choices.destination.is_here() {
        // Only the line can waive this. A profile that silences the warning has not asked to show a secret.
        if !inputs.choices.allow.iter().any(|check| check == "secret-exposed") {
            secrets::refuse_pattern_in_code(&merged.settings, &merged.code.may_override, facts, redactor)?;
        }
        secrets::widen_sparks_pattern(&mut merged.settings, redactor, inputs.install.version());
    }
    let mut notes = record::notes(inputs, &merged, &needs, facts, redactor);
    notes.extend(sizing.notes);
    notes.extend(class_archive::add(inputs, &mut merged, facts));
    let env: Vec<_> = merged.selection.fields.env.values().collect();
    let builder = command::Builder { inputs, settings: &merged.settings, env: &env, facts, redactor };
    let command = builder.build(&mut notes)?;
    merge::deliver_to_yarn(&mut merged.settings, &merged.submitted_to);

    let results =
        record::Results { shape: shape(facts), steps: sizing.steps, summary, findings, notes, facts, hidden_variables };
    Ok(Plan { record: record::write(inputs, &merged, &command, results, redactor), command })
}

/// A lock is sparkrig's own rule, so it also stops a launch whose launcher might accept anything.
fn enforce_locks(findings: &mut [Finding], inputs: &Inputs, merged: &Merged) {
    if merged.selection.locks.is_empty() {
        return;
    }
    let breaches = merge::breaches(merged, inputs.install.version());
    let keys: Vec<&str> = breaches.iter().filter(|breach| breach.stops()).map(|breach| &*breach.lock.key).collect();
    for finding in findings.iter_mut().filter(|finding| finding.check == "locked") {
        if finding.key.as_deref().is_some_and(|key| keys.contains(&key)) {
            finding.level = Level::Error;
        }
    }
    findings.sort_by_key(|finding| finding.level);
}

fn shape(facts: &Facts) -> Option<&Shape> {
    facts.shape.as_ref()?.as_ref().ok()
}

fn summary(inputs: &Inputs, merged: &Merged, facts: &Facts) -> Option<Summary> {
    if merged.target.is_remote { None } else { Summary::of(size::job(inputs, merged), shape(facts)) }
}

fn launch<'a>(
    inputs: &'a Inputs,
    merged: &'a Merged,
    facts: &'a Facts,
    summary: Option<&'a Summary>,
    redactor: &'a Redactor,
) -> Launch<'a> {
    Launch { inputs, merged, facts, job: size::job(inputs, merged), shape: shape(facts), summary, redactor }
}
