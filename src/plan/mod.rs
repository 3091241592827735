//! The plan: what a dry run prints and a launch executes.

mod command;
mod secrets;
mod size;

use std::ffi::OsString;

pub use command::{Command, Word};

use crate::check::{self, Launch};
use crate::error::Result;
use crate::finding::{Finding, Level};
use crate::inputs::{Inputs, Purpose};
use crate::merge::{self, Merged};
use crate::needs::{Facts, Needs};
use crate::profile::ClusterChoice;
use crate::prose::{counted, listed};
use crate::secret::{REDACTED, Redactor};
use crate::setting::{Setting, Source};
use crate::settings::Settings;
use crate::sizing::Summary;
use crate::spark::install::Install;
use crate::spark::line::Program;

/// All but `command` and `env` is fit to print.
pub struct Plan {
    pub purpose: Purpose,
    pub program: Program,
    pub install: Install,
    pub profiles: Vec<String>,
    /// The shape that sizing used, in words.
    pub cluster: Option<String>,
    pub settings: Settings,
    pub may_override: Vec<Setting>,
    pub steps: Vec<(&'static str, String)>,
    pub summary: Option<Summary>,
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
    pub main_class: Option<String>,
    /// The application, then its arguments.
    pub application: Vec<OsString>,
    pub shown_words: Vec<OsString>,
    pub shown_env: Vec<(String, String)>,
    pub command: Command,
    /// The variables that profiles add.
    pub env: Vec<(String, String)>,
}

impl Plan {
    /// Sizes, then checks.
    pub fn new(inputs: &Inputs, mut merged: Merged, needs: &Needs, facts: &Facts) -> Result<Self> {
        let (line, purpose) = (&inputs.line, inputs.choices.purpose);
        if let Some(Err(error)) = facts.secrets.values().find(|secret| secret.is_err() && purpose == Purpose::Launch) {
            return Err(error.clone());
        }
        let redactor = secrets::redactor(&merged, facts);
        let sizing = size::size(inputs, &mut merged, needs, facts);
        let (job, shape) = (size::job(inputs, &merged), facts.shape.as_ref().and_then(|shape| shape.as_ref().ok()));
        let summary = Summary::of(job, shape).filter(|_| !merged.target.is_remote);
        let findings = check::run(&Launch {
            inputs,
            merged: &merged,
            facts,
            job,
            shape,
            summary: summary.as_ref(),
            redactor: &redactor,
        });

        let cluster = describe_cluster(&merged, facts);
        let Merged { mut settings, selection, added_env, mut notes, code, submitted_to, .. } = merged;
        if matches!(purpose, Purpose::Launch | Purpose::DryRun) {
            secrets::widen_sparks_pattern(&mut settings, &redactor, inputs.install.version());
        }
        let mut command = Command::build(inputs, &settings, facts, &redactor)?;
        merge::deliver_to_yarn(&mut settings, &submitted_to);
        settings.rewrite(|setting| secrets::redact(setting, &redactor));
        let mut may_override = code.may_override;
        may_override.iter_mut().for_each(|setting| secrets::redact(setting, &redactor));
        let application = line.application.iter().chain(&line.arguments).map(|&at| Word::Text(line.words[at].clone()));
        notes.extend(
            caveats(inputs, &redactor).into_iter().chain(sizing.notes).chain(std::mem::take(&mut command.notes)),
        );

        let mut plan = Self {
            purpose,
            program: line.program,
            install: inputs.install.clone(),
            profiles: selection.names,
            cluster,
            settings,
            may_override,
            steps: sizing.steps,
            summary,
            findings,
            notes: notes.iter().map(|note| redactor.known_values(note)).collect(),
            main_class: line.last("--class").map(|class| class.text().into_owned()),
            application: secrets::redact_words(&application.collect::<Vec<_>>(), &redactor),
            shown_words: secrets::redact_words(&command.words, &redactor),
            shown_env: added_env
                .iter()
                .map(|(name, value)| (name.clone(), redactor.value(name, value).into_owned()))
                .collect(),
            command,
            env: added_env,
        };
        plan.notes.extend(plan.left_out());
        Ok(plan)
    }

    pub fn has_error(&self) -> bool {
        self.findings.iter().any(|finding| finding.level == Level::Error)
    }

    /// What `spark-submit` is given that may be used elsewhere: no secret, no default and no key of sparkrig's own.
    pub fn exportable(&self) -> impl Iterator<Item = &Setting> {
        let given = self.settings.properties().filter_map(|property| property.submitted());
        given.filter(|setting| {
            setting.source != Source::Default
                && !setting.value.contains(REDACTED)
                && !setting.key.starts_with("spark.sparkrig.")
        })
    }

    /// What an export leaves out.
    fn left_out(&self) -> Option<String> {
        let keys =
            self.settings.winners().filter(|setting| setting.value.contains(REDACTED)).map(|setting| &*setting.key);
        let variables =
            self.shown_env.iter().filter(|(_, value)| value.contains(REDACTED)).map(|(name, _)| name.as_str());
        let argument = self
            .application
            .iter()
            .any(|word| word.to_string_lossy().contains(REDACTED))
            .then_some("the application's arguments");
        let secrets: Vec<&str> = keys.chain(variables).chain(argument).collect();
        let is_export = matches!(self.purpose, Purpose::Export | Purpose::EmrExport);
        (is_export && !secrets.is_empty()).then(|| format!("this export leaves out the secrets in {}", listed(secrets)))
    }
}

fn caveats(inputs: &Inputs, redactor: &Redactor) -> Vec<String> {
    let (install, mut notes) = (&inputs.install, Vec::new());
    match (&install.launcher, &install.release) {
        _ if !inputs.choices.purpose.is_for_here() => {}
        (None, _) => notes.push(format!("no Spark is installed, so this assumes Spark {}", install.version())),
        (_, None) => {
            notes.push(format!("the launcher's version is unknown, so this assumes Spark {}", install.version()))
        }
        _ => {}
    }
    if redactor.hides_everything() {
        notes.push("every value is hidden, since sparkrig cannot read this spark.redaction.regex".to_owned());
    }
    notes
}

fn describe_cluster(merged: &Merged, facts: &Facts) -> Option<String> {
    let shape = facts.shape.as_ref()?.as_ref().ok()?;
    Some(match (&merged.selection.cluster, &shape.nodes) {
        (Some(ClusterChoice::Declared { name: Some(name), shape }), _) => format!("cluster {name} ({shape})"),
        (Some(ClusterChoice::Declared { name: None, shape }), _) => format!("declared cluster ({shape})"),
        (_, Some(nodes)) => {
            format!("detected cluster ({})", counted(nodes.iter().map(|nodes| nodes.count).sum(), "node"))
        }
        (_, None) => "detected cluster (nodes not listed)".to_owned(),
    })
}
