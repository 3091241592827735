//! What sizing is to do for a launch, and which cluster it needs known.

use super::request::{Action, Choices, Destination};
use crate::cluster::declared::Declared;
use crate::install::Install;
use crate::profile::{ClusterChoice, Selection, SizingOptions};
use crate::sizing::Scope;
use crate::spark::conf::Conf;
use crate::spark::master::{Master, Target};

pub struct Needs {
    pub options: SizingOptions,
    /// Whether sizing may fill anything.
    pub fills: bool,
    pub shape_source: ShapeSource,
    /// Why less is sized than the user might expect.
    pub note: Option<String>,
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
    pub fn of(choices: &Choices, install: &Install, selection: &Selection, target: &Target, conf: &Conf) -> Self {
        let options = choices.sizing.over(&selection.fields.sizing);
        let has_job = !target.is_remote && choices.action != Action::Inspect;
        let is_asked_for = has_job && options.enabled != Some(false);
        let hidden_settings = if has_job { hidden_settings(install) } else { None };
        let fills = is_asked_for && hidden_settings.is_none();
        let (shape_source, note) = shape_source(selection.cluster.as_ref(), target, conf, fills, choices.destination);
        let is_tuned = options.partitions_per_core.is_some() || options.tune_java == Some(true);
        let untuned =
            (has_job && is_tuned).then(|| "sizing is off, so no profile tunes partitions, joins or Java".into());
        Self { options, fills, shape_source, note: if fills { note } else { hidden_settings.or(untuned) } }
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

fn shape_source(
    cluster: Option<&ClusterChoice>,
    target: &Target,
    conf: &Conf,
    fills: bool,
    destination: Destination,
) -> (ShapeSource, Option<String>) {
    let other_resource = conf.under("spark.executor.resource.").find_map(|(name, _)| name.strip_suffix(".amount"));
    let unsized_since = |reason: &str| (ShapeSource::Nothing, Some(format!("no executor is sized, since {reason}")));
    match (&target.master, cluster) {
        _ if target.is_remote => (ShapeSource::Nothing, None),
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
