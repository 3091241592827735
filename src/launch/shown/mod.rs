//! The part of a plan that is safe to print, which every format renders. It holds no secret and no text of any file.

mod argument;
mod values;

use std::ffi::OsString;
use std::path::PathBuf;

pub use argument::Argument;
use serde::Serialize;
pub use values::{AddedVariable, Properties, Property, ShownSetting};

use crate::base::finding::{Finding, Level};
use crate::base::secret::Shown;
use crate::merge::{Action, Destination};
use crate::platform::Submission;
use crate::settings::{Owner, Source};
use crate::ship::Shipped;
use crate::sizing::Summary;
use crate::spark::version::Version;

#[derive(Clone, Debug, Serialize)]
pub struct ShownPlan {
    pub action: Action,
    pub destination: Destination,
    pub spark: Spark,
    pub is_watched: bool,
    pub shipped: Shipped,
    /// `None` where Spark may get another that we cannot see. So is the deploy mode.
    pub master: Option<Shown>,
    pub deploy_mode: Option<Shown>,
    pub profiles: Vec<String>,
    pub job: Option<String>,
    /// The profiles and the jobs, weakest first.
    pub applied: Vec<Owner>,
    /// What each `${{ name }}` was replaced by.
    pub variables: Vec<AddedVariable>,
    /// The shape that sizing used, in words.
    pub cluster: Option<String>,
    pub settings: Properties,
    pub may_override: Vec<ShownSetting>,
    /// Keys that Spark drops for lack of `spark.`.
    pub foreign: Vec<ShownSetting>,
    /// Flags that Spark drops for this master or deploy mode.
    pub dropped: Vec<ShownSetting>,
    /// Sizing's arithmetic: a label and a sentence for each step.
    pub steps: Vec<(&'static str, String)>,
    pub summary: Option<Summary>,
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
    /// The job for a hosted platform, in an export for one.
    pub submission: Option<Submission>,
    /// The application, then its arguments.
    pub application: Vec<Argument>,
    /// The launcher's arguments. A launch does not print them, so it leaves this empty.
    pub arguments: Vec<Argument>,
    /// The variables that profiles add or change, with their final values.
    pub env: Vec<AddedVariable>,
    /// Which value won each variable that a profile sets.
    pub offered_env: Properties,
}

#[derive(Clone, Debug, Serialize)]
pub struct Spark {
    /// Its path, or its name where no Spark is installed.
    pub launcher: OsString,
    pub home: Option<PathBuf>,
    pub conf_dir: Option<PathBuf>,
    pub release: Option<String>,
    /// The one whose rules apply.
    pub version: Version,
    #[serde(flatten)]
    pub runs_on: RunsOn,
}

/// The versions that are known. A launch prints none, and so does not look for them.
#[derive(Clone, Debug, Default, Serialize)]
pub struct RunsOn {
    pub scala: Option<String>,
    pub hadoop: Option<String>,
    pub java: Option<String>,
}

impl ShownPlan {
    pub fn has_error(&self) -> bool {
        self.findings.iter().any(|finding| finding.level == Level::Error)
    }

    pub fn uses_class_archive(&self) -> bool {
        self.settings.properties().filter_map(Property::submitted).any(ShownSetting::names_class_archive)
    }

    /// What `spark-submit` is given that may be used elsewhere: no secret, no default and no key of sparkrig's own.
    pub fn exportable(&self) -> impl Iterator<Item = &ShownSetting> {
        let given = self.settings.properties().filter_map(|property| property.submitted());
        given.filter(|entry| {
            entry.source != Source::Default && entry.value.is_public() && !entry.key.starts_with("spark.sparkrig.")
        })
    }
}
