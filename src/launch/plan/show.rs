//! Makes the part of a plan that is safe to print.

use std::collections::BTreeSet;
use std::ffi::OsStr;

use super::edit::Word;
use crate::base::finding::Finding;
use crate::base::prose::counted;
use crate::base::secret::{Redactor, Shown};
use crate::cluster::shape::Shape;
use crate::install::Install;
use crate::launch::shown::{AddedVariable, Argument, Properties, RunsOn, ShownPlan, ShownSetting, Spark};
use crate::merge::{Action, Choices, Destination, Merged, submission};
use crate::profile::{ClusterChoice, Fields, Replacement};
use crate::runtime::Runtime;
use crate::settings::Setting;
use crate::sizing::Summary;
use crate::spark::key::{self, Key};
use crate::spark::line::{Kind, Line, looks_like_application};

/// Stands for the private file's path.
const PRIVATE_FILE: &str = "(private file)";

/// What sizing and the checks gave.
#[derive(Clone, Default)]
pub struct Results<'a> {
    pub shape: Option<&'a Shape>,
    pub steps: Vec<(&'static str, String)>,
    pub summary: Option<Summary>,
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
    pub runs_on: RunsOn,
    pub is_watched: bool,
}

/// How a plan is shown.
pub struct Builder<'a> {
    pub line: &'a Line,
    pub choices: &'a Choices,
    pub install: &'a Install,
    pub redactor: &'a Redactor,
    pub hidden_variables: &'a BTreeSet<String>,
}

impl Builder<'_> {
    pub fn plan(self, merged: &Merged, words: &[Word], results: Results) -> ShownPlan {
        let Self { line, choices, install, redactor, hidden_variables } = self;
        let words = words.iter().map(|word| match word {
            Word::Text(text) => text.as_os_str(),
            Word::PrivateFile => PRIVATE_FILE.as_ref(),
        });
        let settings = Properties::new(&merged.settings, redactor);
        let known = |key: &Key| {
            let winner = settings.winner(key).filter(|winner| !winner.source.may_lose_unseen(install));
            winner.map(|winner| winner.value.clone())
        };
        let is_resolved = |used: &&Replacement| used.value.unresolved.is_none();
        let variable = |Replacement { name, value, origin }: &Replacement| AddedVariable {
            name: name.clone(),
            value: if hidden_variables.contains(name) { Shown::secret() } else { redactor.value(name, &value.text) },
            origin: origin.located(),
        };
        let platform = choices.destination.platform();
        let shown =
            |settings: &[Setting]| settings.iter().map(|setting| ShownSetting::new(setting, redactor)).collect();
        ShownPlan {
            action: choices.action,
            destination: choices.destination,
            spark: Spark {
                launcher: install.launcher.clone().map_or(line.program.name().into(), Into::into),
                home: install.home.clone(),
                conf_dir: install.conf_dir.clone(),
                release: install.release.clone(),
                version: install.version(),
                runs_on: results.runs_on,
            },
            is_watched: results.is_watched,
            shipped: merged.shipped.clone(),
            master: known(&key::MASTER),
            deploy_mode: known(&key::DEPLOY_MODE),
            profiles: merged.selection.names.clone(),
            job: merged.selection.job.clone(),
            applied: merged.selection.applied.clone(),
            variables: merged.selection.variables.iter().filter(is_resolved).map(variable).collect(),
            cluster: results.shape.map(|shape| describe_cluster(merged.selection.cluster.as_ref(), shape)),
            settings,
            may_override: shown(&merged.unsettled.may_override),
            steps: results.steps,
            summary: results.summary,
            findings: results.findings,
            notes: results.notes.iter().map(|note| redactor.known_values(note)).collect(),
            submission: platform
                .map(|platform| submission(platform, line, install, &merged.selection, &merged.settings, redactor)),
            application: application(line, choices, redactor),
            arguments: arguments(words, choices, redactor),
            env: merged.added_env.iter().map(|variable| AddedVariable::new(variable, redactor)).collect(),
            offered_env: Properties::of_variables(&merged.offered_env, redactor),
            foreign: shown(&merged.foreign),
            dropped: shown(&merged.dropped),
        }
    }
}

pub fn runs_on(install: &Install, runtime: Option<Runtime>) -> RunsOn {
    RunsOn {
        scala: install.scala().map(str::to_owned),
        hadoop: install.hadoop().map(str::to_owned),
        java: runtime.and_then(|runtime| runtime.java()?.release),
    }
}

fn application(line: &Line, choices: &Choices, redactor: &Redactor) -> Vec<Argument> {
    if choices.action != Action::Launch {
        // The words before one can tell that it is a secret.
        let typed = arguments(line.words.iter().map(AsRef::as_ref), choices, redactor);
        return line.application.iter().chain(&line.arguments).map(|&at| typed[at].clone()).collect();
    }
    // Any other word may be the second half of a password whose quotes were forgotten.
    let Some(first) = line.application.filter(|&at| looks_like_application(&line.text(at))) else { return Vec::new() };
    let words: Vec<_> = (first..line.words.len()).map(|at| line.text(at)).collect();
    redactor.application_for_log(&words).into_iter().map(Argument::from).collect()
}

fn arguments<'a>(words: impl Iterator<Item = &'a OsStr>, choices: &Choices, redactor: &Redactor) -> Vec<Argument> {
    match choices.action {
        Action::Launch => Vec::new(),
        Action::Export if choices.may_expose_secrets() => words.map(|word| Argument::Public(word.into())).collect(),
        _ => Argument::all(&words.collect::<Vec<_>>(), redactor),
    }
}

/// `depends` says whether the profiles depend on the version.
pub fn assumed_version(choices: &Choices, install: &Install, depends: bool) -> Option<String> {
    if install.release.is_some() && (install.launcher.is_some() || choices.spark_version.is_some()) {
        return None;
    }
    let is_exported = choices.destination.platform().is_some_and(|platform| platform.needs_version);
    let cause = match choices.destination {
        Destination::Here if install.launcher.is_none() => "no Spark is installed",
        // The script's own note says so.
        Destination::Here if install.unread.is_some() && !depends => return None,
        Destination::Here => "the launcher's version is unknown",
        Destination::Platform(_) if depends || is_exported => "the platform's Spark is unknown",
        _ => return None,
    };
    let advice = if depends {
        "; the profiles depend on it, so state it with --spark-version"
    } else if is_exported {
        "; state the image's with --spark-version"
    } else {
        ""
    };
    Some(format!("{cause}, so this assumes Spark {}{advice}", install.version()))
}

fn describe_cluster(choice: Option<&ClusterChoice>, shape: &Shape) -> String {
    match (choice, &shape.nodes) {
        (Some(ClusterChoice::Declared { name: Some(name), shape }), _) => format!("cluster {name} ({shape})"),
        (Some(ClusterChoice::Declared { name: None, shape }), _) => format!("declared cluster ({shape})"),
        (_, Some(nodes)) => {
            format!("detected cluster ({})", counted(nodes.iter().map(|nodes| nodes.count).sum(), "node"))
        }
        (_, None) => "detected cluster (nodes not listed)".to_owned(),
    }
}

/// A dry run of `sparkrig exec` has the line of a session that is not kept.
pub fn not_kept_warm(fields: &Fields, kind: Kind, action: Action) -> Option<String> {
    let may_be_kept = kind == Kind::Server || kind == Kind::PythonShell && action != Action::Launch;
    (fields.keep_warm == Some(true) && !may_be_kept && action.plans_launch()).then(|| {
        "this Spark is not kept warm; that is for a local SparkSession that Python builds under `sparkrig exec`"
            .to_owned()
    })
}
