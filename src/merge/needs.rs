//! What a merged launch needs known about the world.

use std::path::PathBuf;

use super::inputs::Inputs;
use super::merged::Merged;
use super::request::{Action, Destination};
use crate::cluster::declared::Declared;
use crate::install::Install;
use crate::profile::{ClusterChoice, SizingOptions};
use crate::settings::Setting;
use crate::sizing::Scope;
use crate::spark::key::{self};
use crate::spark::line::Kind;
use crate::spark::master::{DeployMode, Master, Target};
use crate::spark::path::local_path;

pub struct Needs {
    pub options: SizingOptions,
    /// Whether sizing may fill anything.
    pub fills: bool,
    pub shape_source: ShapeSource,
    /// Why less is sized than the user might expect.
    pub note: Option<String>,
    pub paths: Vec<PathBuf>,
    /// Whether a profile has text that is not ASCII, which only some locales let through.
    pub locale: bool,
    pub machine: bool,
    /// The application, if it is a jar on this machine.
    pub jar: Option<PathBuf>,
    pub class_archive: bool,
}

/// Where the cluster's shape comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum ShapeSource {
    Nothing,
    Local,
    Declared(Declared),
    Detected(Scope),
}

impl Needs {
    pub fn of(inputs: &Inputs, merged: &Merged) -> Self {
        let Inputs { choices, line, .. } = inputs;
        let options = choices.sizing.over(&merged.selection.fields.sizing);
        let has_job = !merged.target.is_remote && choices.action != Action::Inspect;
        let is_asked_for = has_job && options.enabled != Some(false);
        let hidden_settings = if has_job { hidden_settings(&inputs.install) } else { None };
        let fills = is_asked_for && hidden_settings.is_none();
        let (shape_source, note) = shape_source(merged, fills, choices.destination);
        let is_here = choices.destination.is_here();
        let application = line.application().and_then(|word| local_path(word.to_str()?));
        let files = named_files(merged).into_iter().map(|(_, path)| path);
        let is_local = |target: &Target| target.master == Master::Local && target.mode == DeployMode::Client;
        let runs_locally = has_job && is_here && is_local(&merged.submitted_to) && is_local(&merged.target);
        Self {
            options,
            fills,
            shape_source,
            note: if fills { note } else { hidden_settings },
            jar: if is_here && line.kind == Kind::Jvm { application.clone() } else { None },
            paths: if is_here { application.into_iter().chain(files).collect() } else { Vec::new() },
            locale: merged
                .selection
                .settings
                .iter()
                .any(|setting| !setting.key.is_ascii() || !setting.value.is_ascii()),
            // An export may be run later, when nothing checks that the archive still fits.
            class_archive: runs_locally && choices.action.plans_launch(),
            machine: is_here && merged.submitted_to.mode == DeployMode::Client,
        }
    }
}

/// Why anything that we filled might override a value that we cannot see.
fn hidden_settings(install: &Install) -> Option<String> {
    let Some(script) = &install.unread else {
        let note = "nothing is sized and no site value is shown, since the launcher's conf folder cannot be located; \
                    set SPARK_CONF_DIR";
        return install.hides_site().then(|| note.to_owned());
    };
    let site = if script.names_properties_file {
        "; its --properties-file may take the place of the site's file"
    } else if install.hides_site() {
        "; set SPARK_CONF_DIR to see the site's values"
    } else {
        ""
    };
    let version = match install.release {
        None => format!("; this assumes Spark {}", install.version()),
        Some(_) => String::new(),
    };
    let path = script.path.display();
    Some(format!(
        "nothing is sized, since the script {path} was not read, and what it sets is not shown{version}{site}"
    ))
}

fn shape_source(merged: &Merged, fills: bool, destination: Destination) -> (ShapeSource, Option<String>) {
    let conf = &merged.conf;
    let other_resource = conf.under("spark.executor.resource.").find_map(|(name, _)| name.strip_suffix(".amount"));
    let unsized_since = |reason: &str| (ShapeSource::Nothing, Some(format!("no executor is sized, since {reason}")));
    match (&merged.target.master, &merged.selection.cluster) {
        _ if merged.target.is_remote => (ShapeSource::Nothing, None),
        (Master::Local, None) => (ShapeSource::Local, None),
        (Master::Local, Some(_)) => {
            (ShapeSource::Local, Some("the cluster's shape is unused, since the master is local".to_owned()))
        }
        (Master::Other, cluster) => match destination.platform() {
            Some(_) if cluster.is_none() => (ShapeSource::Nothing, None),
            Some(platform) => unsized_since(&format!("{} has no cluster's shape", platform.name)),
            None => unsized_since("the master is not YARN, Kubernetes or standalone"),
        },
        _ if other_resource.is_some() => {
            unsized_since(&format!("each asks for other resources ({})", other_resource.unwrap_or_default()))
        }
        (Master::Kubernetes(_), _)
            if destination.platform().is_none() && conf.has("spark.kubernetes.executor.podTemplateFile") =>
        {
            unsized_since("they come from a pod template")
        }
        (_, Some(ClusterChoice::Declared { shape, .. })) => (ShapeSource::Declared(*shape), None),
        _ if !fills => (ShapeSource::Nothing, None),
        // A manager that this machine can reach is not the platform's.
        (_, None) if destination.platform().is_some() => (ShapeSource::Nothing, None),
        (_, Some(ClusterChoice::Auto)) if destination.platform().is_some() => {
            unsized_since("an export asks no cluster; --cluster 10x16x64g declares a shape")
        }
        (_, Some(ClusterChoice::Auto)) => (ShapeSource::Detected(Scope::Whole), None),
        (_, None) => (ShapeSource::Detected(Scope::Shared), None),
    }
}

/// The files and folders that Spark will look for on this machine, each with the setting that names it.
pub fn named_files(merged: &Merged) -> Vec<(&Setting, PathBuf)> {
    let Merged { submitted_to: target, conf, .. } = merged;
    let drives_here = target.mode == DeployMode::Client;
    let reads_here = target.reads_files_here();
    let lists = if reads_here { vec![&key::JARS, &key::FILES, &key::ARCHIVES, &key::PY_FILES] } else { Vec::new() };
    let keytab = (conf.has(&key::PRINCIPAL) && reads_here).then_some(&key::KEYTAB);
    let event_logs = (conf.is_on(&key::EVENT_LOG_ENABLED) && drives_here).then_some(&key::EVENT_LOG_DIR);
    let settings = lists.into_iter().chain(keytab).chain(event_logs).filter_map(|key| merged.settings.winner(key));
    let parts = settings.filter(|setting| setting.secret().is_none()).flat_map(Setting::parts);
    let mut files: Vec<_> =
        parts.flat_map(|part| part.value.split(',').filter_map(local_path).map(move |path| (part, path))).collect();
    if event_logs.is_some_and(|key| !conf.has(key)) {
        files.extend(
            merged.settings.winner(&key::EVENT_LOG_ENABLED).map(|enabled| (enabled, key::DEFAULT_EVENT_LOG_DIR.into())),
        );
    }
    files
}
