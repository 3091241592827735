//! Makes the plan: what a dry run prints, and the command that a launch executes.

mod comet;
mod command;
mod delivery;
mod edit;
mod event_log;
mod java;
pub mod record;
pub mod secrets;
mod show;
mod size;

use std::collections::BTreeSet;

pub use command::{Command, PrivateFile};
use delivery::Delivery;
pub use delivery::Reader;
pub use edit::Word;
use record::Recorded;
use show::Results;

use super::shown::{RunsOn, ShownPlan};
use crate::app::NOT_READ;
use crate::base::error::Result;
use crate::base::finding::Finding;
use crate::base::secret::Redactor;
use crate::check::{self, Launch};
use crate::cluster::Query;
use crate::merge::{
    self, Action, Choices, Contact, Facts, Inputs, Merged, Needs, Purpose, SecretValues, ShapeSource, Watching,
};
use crate::profile::search;
use crate::runs::record::Record;
use crate::runtime::Runtime;
use crate::sizing::{self, Filled, Sizing, Summary};
use crate::spark::key::{self, Key};
use crate::watch;

pub struct Plan {
    pub shown: ShownPlan,
    pub command: Command,
    /// Only for a launch that is watched.
    pub recorded: Option<Recorded>,
}

/// Plans with facts that are known beforehand, and reads nothing.
pub fn assuming(inputs: &Inputs, mut merged: Merged, facts: &Facts) -> Result<Plan> {
    merged.add_code(None, &inputs.line);
    let needs = merged.needs(&inputs.choices, &inputs.install);
    make(inputs, merged, &needs, facts)
}

/// These start no application, so nothing is sized or checked, and they go on without a secret that cannot reach Spark.
pub fn kill_or_status(inputs: &Inputs, mut merged: Merged, secrets: SecretValues) -> Result<Plan> {
    let facts = Facts { secrets, ..Facts::default() };
    let planner = Planner::new(inputs, &merged, &facts);
    let is_deliverable = matches!(Delivery::of(&inputs.install, &inputs.line), Delivery::Possible(_));
    secrets::drop_unusable(&mut merged.settings, &facts.secrets, is_deliverable, &planner.redactor);
    let notes = [&inputs.choices.replaced_variables[..], &merged.notes].concat();
    planner.finish(merged, Results { notes, ..Results::default() })
}

/// Sizes, checks, and builds the command.
pub fn make(inputs: &Inputs, mut merged: Merged, needs: &Needs, facts: &Facts) -> Result<Plan> {
    let choices = &inputs.choices;
    if let (Action::Launch, Some(error)) = (choices.action, facts.secrets.missing.first()) {
        return Err(error.clone());
    }
    let planner = Planner::new(inputs, &merged, facts);
    let redactor = &planner.redactor;
    if let Some(error) = planner.runtime(&merged).and_then(|runtime| runtime.comet_error()) {
        return Err(error);
    }
    let mut sizing = planner.size(&mut merged, needs);
    if choices.purpose == Purpose::Application {
        sizing.notes.extend(comet::fit(&mut merged, choices.action)?);
    }
    let summary = planner.summary(&merged);
    let findings = planner.check(&merged, needs, summary.as_ref());

    if choices.destination.is_here() && !merged.target.is_remote {
        planner.add_event_log(&mut merged, &sizing.filled);
    }
    if choices.action.plans_launch() && choices.destination.is_here() && !choices.may_expose_secrets() {
        let patterns =
            secrets::patterns_in_code(&merged.settings, &merged.unsettled.may_override, merged.code.as_deref());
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
    notes.extend(show::not_kept_warm(&merged.selection.fields, inputs.line.kind, choices.action));
    notes.extend(sizing.notes);
    sizing.steps.extend(planner.tune_java(&mut merged, needs).map(|reason| ("java", reason)));
    notes.extend(planner.add_class_archive(&mut merged));

    let runs_on = match choices.action {
        Action::DryRun => show::runs_on(&inputs.install, planner.runtime(&merged)),
        _ => RunsOn::default(),
    };
    let results = Results {
        shape: facts.known_shape(),
        steps: sizing.steps,
        summary,
        findings,
        notes,
        runs_on,
        is_watched: false,
    };
    planner.finish(merged, results)
}

/// What the manager is asked with, before the launch and while it is watched.
pub fn query<'a>(inputs: &'a Inputs, merged: &'a Merged, contact: &'a Contact) -> Query<'a> {
    Query {
        master: &merged.target.master,
        conf: &contact.conf,
        env: contact.env,
        proxy_user: inputs.line.last("--proxy-user").and_then(|user| user.value.to_str()),
        spark_conf_dir: inputs.install.conf_dir.as_deref(),
    }
}

/// Takes each step of a plan, and hands it the values that it uses.
struct Planner<'a> {
    inputs: &'a Inputs,
    facts: &'a Facts,
    redactor: Redactor,
    /// Those whose values are not to be printed.
    hidden_variables: BTreeSet<String>,
}

impl<'a> Planner<'a> {
    fn new(inputs: &'a Inputs, merged: &Merged, facts: &'a Facts) -> Self {
        let (redactor, hidden_variables) =
            secrets::redactor(&merged.settings, &merged.selection, &facts.secrets, inputs.choices.action);
        Self { inputs, facts, redactor, hidden_variables }
    }

    /// Makes what sizing fills a layer.
    fn size(&self, merged: &mut Merged, needs: &Needs) -> Sizing {
        let facts = self.facts;
        let line = &self.inputs.line;
        let mut notes = Vec::from_iter(needs.note.clone());
        if !needs.fills {
            return Sizing { notes, ..Sizing::default() };
        }
        let jar_keys = facts.jar_keys.as_deref();
        let may_hide_sizes = size::may_hide_sizes(line, merged.code.as_deref()) && jar_keys.is_none();
        let mut sizing = sizing::fill(&sizing::Request {
            job: merged.job(line.kind),
            capacity: size::capacity(needs.shape_source, facts.shape.as_ref(), facts.advice(), &mut notes),
            options: &needs.options,
            dropped_count: size::dropped_count(&merged.dropped, &merged.target.master),
            machine: facts.machine,
            machine_cores: facts.machine_cores,
            driver_limits: facts.driver_limits,
            unread: size::unread_sizes(&merged.unsettled, may_hide_sizes, jar_keys.unwrap_or_default()).as_deref(),
            advice: facts.advice(),
            replaceable: &size::replaceable(&merged.settings, needs),
        });
        notes.append(&mut sizing.notes);
        notes.extend(facts.earlier_runs.as_ref().and_then(|runs| size::first_run_note(runs, &merged.conf)));
        let unread_note = merged.unsettled.unread_note.as_deref().unwrap_or(NOT_READ);
        if may_hide_sizes && sizing.filled.iter().any(size::is_guess) {
            notes.push(format!("{unread_note}; if it sets sizes itself, pass --no-sizing"));
        }
        // One note says it.
        if notes.iter().any(|note| note.contains(unread_note)) {
            merged.notes.retain(|note| note != unread_note);
        }
        sizing.filled.iter().for_each(|filled| merged.put(size::setting(filled, facts.advice())));
        Sizing { notes, ..sizing }
    }

    fn summary(&self, merged: &Merged) -> Option<Summary> {
        if merged.target.is_remote {
            return None;
        }
        Summary::of(merged.job(self.inputs.line.kind), self.facts.known_shape())
    }

    fn check(&self, merged: &Merged, needs: &Needs, summary: Option<&Summary>) -> Vec<Finding> {
        let replan = |values: &[(Key, String)], look: &mut dyn FnMut(&Launch)| {
            let mut other = merged.with_values(values);
            self.size(&mut other, needs);
            look(&self.launch(&other, self.summary(&other).as_ref()));
        };
        check::run(&self.launch(merged, summary), &replan)
    }

    fn launch<'b>(&'b self, merged: &'b Merged, summary: Option<&'b Summary>) -> Launch<'b> {
        let Self { inputs, facts, redactor, .. } = self;
        Launch {
            line: &inputs.line,
            choices: &inputs.choices,
            install: &inputs.install,
            site_file: inputs.files.site.as_ref(),
            profiles: &inputs.profiles,
            selection: &merged.selection,
            env: &merged.env,
            added_env: &merged.added_env,
            settings: &merged.settings,
            dropped: &merged.dropped,
            foreign: &merged.foreign,
            submitted_to: &merged.submitted_to,
            target: &merged.target,
            code: merged.code.as_deref(),
            unsettled: &merged.unsettled,
            job: merged.job(inputs.line.kind),
            shape: facts.known_shape(),
            summary,
            earlier_runs: facts.earlier_runs.as_ref(),
            runtime: self.runtime(merged),
            machine_memory: facts.machine,
            missing_paths: &facts.missing_paths,
            secrets: &facts.secrets,
            redactor,
        }
    }

    /// `None` where the job is not started from this machine, or by a script that we cannot follow.
    fn runtime<'b>(&'b self, merged: &'b Merged) -> Option<Runtime<'b>> {
        let Inputs { choices, install, .. } = self.inputs;
        let machine = self.facts.files.as_deref()?;
        let is_here = choices.destination.is_here() && !merged.target.is_remote;
        let is_seen = install.launcher.is_none() || install.shows_runtime();
        (is_here && is_seen).then(|| merged.runtime(install, machine))
    }

    /// A watched run that has no event log gets one in its record. Any log gets the keys that tell its run from others.
    fn add_event_log(&self, merged: &mut Merged, filled: &[Filled]) {
        let Inputs { line, choices, install, env, .. } = self.inputs;
        let place = self.facts.watching.place();
        // Behind a script that was not read, the site may have a log, and Spark may run as another user or elsewhere.
        let is_driver_seen = !merged.conf.is_cluster_mode() && install.unread.is_none() && !install.hides_site();
        let is_taken = |key: &Key| {
            let is_locked = merged.selection.locks.iter().any(|lock| lock.key == *key);
            merged.conf.has(key) || merged.unsettled.may_set(key) || is_locked
        };
        let folder = place.and_then(|place| place.event_logs.as_deref()).filter(|_| is_driver_seen);
        let mut added = folder.map(|folder| record::event_log(folder, is_taken)).unwrap_or_default();
        if added.is_empty() && !merged.conf.is_on(&key::EVENT_LOG_ENABLED) {
            return;
        }
        added.extend(place.map(record::id));
        let run = event_log::RunOf {
            identity: merged.identity(&choices.profiles),
            file: self.facts.file.as_deref(),
            is_of_script: line.kind.is_shell() && (place.is_some() || env.path(search::SCRIPT).is_some()),
        };
        added.extend(event_log::keys(merged.job(line.kind), run, filled, self.facts.earlier_runs.as_ref()));
        merged.settings.extend(added);
    }

    /// A platform's own options cannot be seen, so an export for one has none of ours.
    fn tune_java(&self, merged: &mut Merged, needs: &Needs) -> Option<String> {
        if !needs.fills || needs.options.tune_java != Some(true) {
            return None;
        }
        let job = merged.job(self.inputs.line.kind);
        let (setting, reason) = java::tuned(self.runtime(merged)?, job, &merged.target.master, &merged.selection.locks);
        setting.into_iter().for_each(|setting| merged.settings.prepend(setting));
        Some(reason)
    }

    /// Gives a dry run a note on why an archive is not used. A launch goes on in silence.
    fn add_class_archive(&self, merged: &mut Merged) -> Option<String> {
        let Inputs { line, choices, install, .. } = self.inputs;
        let archive = self.facts.class_archive.as_ref()?.as_ref().map_err(Clone::clone);
        let runtime = merged.runtime(install, self.facts.files.as_deref()?);
        match archive.and_then(|archive| archive.settings(runtime, line.program, &merged.selection.locks)) {
            Ok(settings) => {
                settings.into_iter().for_each(|setting| merged.settings.prepend(setting));
                None
            }
            Err(reason) if choices.action == Action::DryRun => {
                Some(format!("the class archive is not used, since {reason}"))
            }
            Err(_) => None,
        }
    }

    fn finish(&self, mut merged: Merged, mut results: Results) -> Result<Plan> {
        let Inputs { line, choices, install, files, env, .. } = self.inputs;
        let redactor = &self.redactor;
        if choices.action.plans_launch() && choices.destination.is_here() {
            secrets::widen_sparks_pattern(&mut merged.settings, redactor, install.version());
        }
        let builder = command::Builder {
            line,
            install,
            files,
            settings: &merged.settings,
            secrets: &self.facts.secrets,
            is_locale_utf8: self.facts.is_locale_utf8,
            redactor,
        };
        let (words, private_file) = if choices.action.plans_launch() {
            builder.for_launch(&mut results.notes)?
        } else {
            (builder.for_export(), None)
        };
        let variables = merged.selection.fields.env.values();
        let command = Command {
            launcher: install.launcher.clone(),
            may_lead_back: !install.is_stock || line.program.is_shell(),
            words,
            env: variables.filter_map(|it| Some((it.name.clone(), it.over(env.raw(&it.name))?))).collect(),
            private_file,
        };
        merge::deliver_to_yarn(&mut merged.settings, &merged.submitted_to);
        let is_recorded = choices.action == Action::Launch && !matches!(self.facts.watching, Watching::No);
        results.is_watched = matches!(self.facts.watching, Watching::Here(_));
        let recorded = is_recorded.then(|| self.recorded(&merged, &command.words, results.clone()));
        let builder = show::Builder { line, choices, install, redactor, hidden_variables: &self.hidden_variables };
        Ok(Plan { shown: builder.plan(&merged, &command.words, results), command, recorded })
    }

    fn recorded(&self, merged: &Merged, words: &[Word], results: Results) -> Recorded {
        let Inputs { line, install, .. } = self.inputs;
        // Only its owner can read a record, so it shows what a dry run does.
        let choices = &Choices { action: Action::DryRun, ..self.inputs.choices.clone() };
        let (mut redactor, hidden_variables) =
            secrets::redactor(&merged.settings, &merged.selection, &self.facts.secrets, choices.action);
        let typed = Vec::from_iter(line.words.iter().map(|word| word.to_string_lossy()));
        record::declare_secrets(&mut redactor, &merged.settings, &typed, &choices.vars, &merged.env);
        let builder =
            show::Builder { line, choices, install, redactor: &redactor, hidden_variables: &hidden_variables };
        let plan = builder.plan(merged, words, results);
        let contact = merged.contact(Action::Launch, &self.facts.secrets);
        let manager = watch::ManagerQuery::new(&query(self.inputs, merged, &contact), merged.job(line.kind));
        let shipped = plan.shipped.ship.as_ref().map(|code| code.paths.clone()).unwrap_or_default();
        Recorded {
            watching: self.facts.watching.clone(),
            record: Record {
                hides_site: install.hides_site() || install.unread.is_some(),
                ..record::record(&plan, &choices.vars, &redactor)
            },
            plan,
            job: watch::Job {
                conf: Some(merged.conf.clone()),
                application: line.application().map(|word| word.to_string_lossy().into_owned()),
                main_class: line.last("--class").map(|class| class.text().into_owned()),
                shipped,
                spark_home: install.home.clone(),
                spark_release: install.release.clone(),
                manager: Some(manager),
                redactor,
            },
        }
    }
}
