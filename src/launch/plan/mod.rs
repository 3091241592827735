//! Makes the plan: what a dry run prints, and the command that a launch executes.

pub mod class_archive;
mod command;
mod delivery;
mod edit;
mod event_log;
pub mod secrets;
mod show;
mod size;

use std::collections::BTreeSet;

pub use command::{Command, PrivateFile};
use delivery::Delivery;
pub use delivery::Reader;
pub use edit::Word;
use show::Results;

use super::shown::{RunsOn, ShownPlan};
use crate::base::error::Result;
use crate::base::secret::Redactor;
use crate::check::{self, Launch};
use crate::cluster::shape::Shape;
use crate::merge::{self, Action, Facts, Inputs, Merged, Needs, SecretValues, ShapeSource};
use crate::sizing::Summary;
use crate::spark::key::{self, Key};

pub struct Plan {
    pub shown: ShownPlan,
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
    let (redactor, hidden_variables) =
        &secrets::redactor(&merged.settings, &merged.selection, &secrets, inputs.choices.action);
    let is_deliverable = matches!(Delivery::of(&inputs.install, &inputs.line), Delivery::Possible(_));
    secrets::drop_unusable(&mut merged.settings, &secrets, is_deliverable, redactor);
    let results =
        Results { notes: [&inputs.choices.replaced_variables[..], &merged.notes].concat(), ..Results::default() };
    finish(inputs, merged, &Facts { secrets, ..Facts::default() }, results, redactor, hidden_variables)
}

/// Sizes, checks, and builds the command.
pub fn make(inputs: &Inputs, mut merged: Merged, needs: &Needs, facts: &Facts) -> Result<Plan> {
    let choices = &inputs.choices;
    if let (Action::Launch, Some(error)) = (choices.action, facts.secrets.missing.first()) {
        return Err(error.clone());
    }
    let (redactor, hidden_variables) =
        &secrets::redactor(&merged.settings, &merged.selection, &facts.secrets, choices.action);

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
        let patterns = secrets::patterns_in_code(&merged.settings, &merged.code.may_override, inputs.code.as_ref());
        let in_jar = facts.jar_naming_pattern.as_deref().map(secrets::Pattern::in_jar);
        for pattern in patterns.into_iter().chain(in_jar) {
            pattern.refuse_if_it_shows(&merged.settings, &facts.secrets, redactor)?;
        }
    }

    let mut notes = [&choices.replaced_variables[..], &merged.notes].concat();
    if matches!(needs.shape_source, ShapeSource::Detected(_)) || facts.earlier_runs.is_some() {
        notes.extend(merged.withheld.as_ref().map(|withheld| withheld.note.clone()));
    }
    notes.extend(show::assumed_version(choices, &inputs.install, merged.selection.depends_on_spark));
    if redactor.hides_everything() {
        notes.push("every value is hidden, since sparkrig cannot read this spark.redaction.regex".to_owned());
    }
    notes.extend(sizing.notes);
    notes.extend(class_archive::add(inputs, &mut merged, facts));

    let runs_on = match choices.action {
        Action::DryRun => show::runs_on(&inputs.install, facts.runtime(inputs, &merged)),
        _ => RunsOn::default(),
    };
    let results = Results { shape: shape(facts), steps: sizing.steps, summary, findings, notes, runs_on };
    finish(inputs, merged, facts, results, redactor, hidden_variables)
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
        line: &inputs.line,
        install: &inputs.install,
        files: &inputs.files,
        settings: &merged.settings,
        secrets: &facts.secrets,
        is_locale_utf8: facts.is_locale_utf8,
        redactor,
    };
    let (words, private_file) = if inputs.choices.action.plans_launch() {
        builder.for_launch(&mut results.notes)?
    } else {
        (builder.for_export(), None)
    };
    let variables = merged.selection.fields.env.values();
    let command = Command {
        launcher: inputs.install.launcher.clone(),
        may_lead_back: !inputs.install.is_stock || inputs.line.program.is_shell(),
        words,
        env: variables.filter_map(|it| Some((it.name.clone(), it.over(inputs.env.raw(&it.name))?))).collect(),
        private_file,
    };
    merge::deliver_to_yarn(&mut merged.settings, &merged.submitted_to);
    let shown = show::plan(inputs, &merged, &command.words, results, redactor, hidden_variables);
    Ok(Plan { shown, command })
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
