//! Makes the plan: the record that a dry run prints, and the command that a launch executes.

pub mod class_archive;
mod command;
mod delivery;
mod event_log;
mod record;
pub mod secrets;
mod size;

use std::collections::BTreeSet;

pub use command::{Command, PrivateFile, Word};
use delivery::Delivery;
pub use delivery::Reader;
use record::Results;

use super::record::Record;
use crate::base::error::Result;
use crate::base::secret::Redactor;
use crate::check::{self, Launch};
use crate::cluster::shape::Shape;
use crate::merge::{self, Action, Facts, Inputs, Merged, Needs, SecretValues};
use crate::sizing::Summary;
use crate::spark::key::{self, Key};

pub struct Plan {
    pub record: Record,
    pub command: Command,
}

/// Plans with facts that are known beforehand, and reads nothing.
pub fn assuming(inputs: &Inputs, mut merged: Merged, facts: &Facts) -> Result<Plan> {
    merge::add_code(inputs, &mut merged);
    let needs = Needs::of(inputs, &merged);
    make(inputs, merged, &needs, facts)
}

/// These start no application, so nothing is sized or checked, and they go on without a secret that cannot reach Spark.
pub fn kill_or_status(inputs: &Inputs, mut merged: Merged, secrets: SecretValues) -> Result<Plan> {
    let (redactor, hidden_variables) = &secrets::redactor(&merged, &secrets, inputs.choices.action);
    let is_deliverable = matches!(Delivery::of(&inputs.install, &inputs.line), Delivery::Possible(_));
    secrets::drop_unusable(&mut merged.settings, &secrets, is_deliverable, redactor);
    let results = Results { notes: record::merge_notes(&inputs.choices, &merged), ..Results::default() };
    finish(inputs, merged, &Facts { secrets, ..Facts::default() }, results, redactor, hidden_variables)
}

/// Sizes, checks, and builds the command.
pub fn make(inputs: &Inputs, mut merged: Merged, needs: &Needs, facts: &Facts) -> Result<Plan> {
    let choices = &inputs.choices;
    if let (Action::Launch, Some(error)) = (choices.action, facts.secrets.missing.first()) {
        return Err(error.clone());
    }
    let (redactor, hidden_variables) = &secrets::redactor(&merged, &facts.secrets, choices.action);

    let sizing = size::size(inputs, &mut merged, needs, facts);
    let summary = summary(inputs, &merged, facts);
    let replan = |values: &[(Key, String)], look: &mut dyn FnMut(&Launch)| {
        let Ok(mut other) = merge::merge_with(inputs, merged.selection.clone()) else { return };
        merge::add_code(inputs, &mut other);
        other.replace_values(values, inputs);
        size::size(inputs, &mut other, needs, facts);
        look(&launch(inputs, &other, facts, self::summary(inputs, &other, facts).as_ref(), redactor));
    };
    let findings = check::run(&launch(inputs, &merged, facts, summary.as_ref(), redactor), &replan);

    if choices.destination.is_here() && !merged.target.is_remote && merged.conf.is_on(&key::EVENT_LOG_ENABLED) {
        let identity = merged.identity(&choices.profiles);
        let added = event_log::keys(size::job(inputs, &merged), identity, &sizing.filled, facts.earlier_runs.as_ref());
        merged.settings.extend(added);
    }
    if choices.action.plans_launch() && choices.destination.is_here() && !choices.may_expose_secrets() {
        secrets::refuse_pattern_in_code(&merged.settings, &merged.code.may_override, &facts.secrets, redactor)?;
    }
    let mut notes = record::notes(inputs, &merged, needs, facts, redactor);
    notes.extend(sizing.notes);
    notes.extend(class_archive::add(inputs, &mut merged, facts));

    let runs_on = record::runs_on(inputs, &merged, facts);
    let results = Results { shape: shape(facts), steps: sizing.steps, summary, findings, notes, runs_on };
    let mut plan = finish(inputs, merged, facts, results, redactor, hidden_variables)?;
    if record::hides_unknown_value(&plan.record) {
        plan.record.notes.push("a value that might be a secret is hidden here; --dry-run shows it".to_owned());
    }
    Ok(plan)
}

fn finish(
    inputs: &Inputs,
    mut merged: Merged,
    facts: &Facts,
    mut results: Results,
    redactor: &Redactor,
    hidden_variables: &BTreeSet<String>,
) -> Result<Plan> {
    if inputs.choices.action.plans_launch() && inputs.choices.destination.is_here() {
        secrets::widen_sparks_pattern(&mut merged.settings, redactor, inputs.install.version());
    }
    let builder = command::Builder {
        inputs,
        settings: &merged.settings,
        secrets: &facts.secrets,
        is_locale_utf8: facts.is_locale_utf8,
        redactor,
    };
    let command = builder.build(merged.selection.fields.env.values(), &mut results.notes)?;
    merge::deliver_to_yarn(&mut merged.settings, &merged.submitted_to);
    let record = record::write(inputs, &merged, &command, results, redactor, hidden_variables);
    Ok(Plan { record, command })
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
