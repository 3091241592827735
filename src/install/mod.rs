//! Finds the Spark that a launch will reach, and what the scripts in front of it do.

pub mod hadoop_site;
pub mod launcher;
pub mod locate;
pub mod shims;
pub mod spark_env;
pub mod wrapper;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use wrapper::Unread;

use crate::spark::build::Build;
use crate::spark::version::Version;

#[derive(Clone, Debug, Default)]
pub struct Install {
    /// `None` on a machine with no Spark.
    pub launcher: Option<PathBuf>,
    pub home: Option<PathBuf>,
    /// `4.3.0`, or a vendor's `3.5.1-amzn-0`.
    pub release: Option<String>,
    pub jars: Jars,
    pub conf_dir: Option<PathBuf>,
    /// The launcher is a script or program other than Spark's own, which may accept what Spark does not.
    pub is_wrapped: bool,
    /// The launcher is Spark's own, so it never calls sparkrig again for the same launch.
    pub is_stock: bool,
    /// The launcher is Spark's own script, or leads to it through scripts that were read.
    pub reaches_sparks_script: bool,
    /// The launcher is Spark's own `spark-submit`, with nothing in front and nothing added to it.
    pub is_plain_submit_script: bool,
    /// The variables that the scripts in front export.
    pub exports: Vec<(String, String)>,
    /// The names of those that they only fill, as with `${NAME:-value}`.
    pub defaults: Vec<String>,
    /// The file that one of them sources to set `JAVA_HOME`.
    pub java_finder: Option<PathBuf>,
    /// The variables that `spark-env.sh` sets, where Spark will load it once more.
    pub set_after_us: Vec<String>,
    /// A script in front that may set anything.
    pub unread: Option<Unread>,
}

/// The file names in Spark's `jars` folder. It is listed when they are first asked for, since most launches never ask.
#[derive(Clone, Debug, Default)]
pub struct Jars {
    source: Option<(PathBuf, ListFolder)>,
    names: OnceCell<Vec<String>>,
}

type ListFolder = fn(&Path) -> Vec<String>;

impl Jars {
    pub fn new(folder: PathBuf, list: ListFolder) -> Self {
        Self { source: Some((folder, list)), names: OnceCell::new() }
    }

    pub fn names(&self) -> &[String] {
        self.names.get_or_init(|| self.source.as_ref().map(|(folder, list)| list(folder)).unwrap_or_default())
    }

    /// What stands between `start` and `.jar` in a name, if that begins with a digit.
    pub fn version_after(&self, start: &str) -> Option<&str> {
        let mut rests = self.names().iter().filter_map(|name| name.strip_prefix(start)?.strip_suffix(".jar"));
        rests.find(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    }
}

impl Install {
    /// `2.12`, as Spark's jars show it.
    pub fn scala(&self) -> Option<&str> {
        Some(self.jars.version_after("spark-core_")?.split_once('-')?.0)
    }

    /// `3.3.4`, as Spark's jars show it. A Spark that is built without Hadoop has none.
    pub fn hadoop(&self) -> Option<&str> {
        self.jars.version_after("hadoop-client-api-").or_else(|| self.jars.version_after("hadoop-common-"))
    }

    /// With the usual Scala and Hadoop of this release where no jar shows them, as for a Spark that is not installed.
    pub fn build(&self) -> Option<Build> {
        Build::new(self.release.as_deref()?, self.scala(), self.hadoop())
    }

    /// The version whose rules apply: the newest, where it is unknown.
    pub fn version(&self) -> Version {
        self.known_version().unwrap_or(Version::NEWEST)
    }

    pub fn known_version(&self) -> Option<Version> {
        self.release.as_deref().and_then(Version::parse)
    }

    /// Whether we can be sure of what this launcher refuses.
    pub fn is_predictable(&self) -> bool {
        // A vendor's build, such as `3.5.1-amzn-0`, may take masters and options of its own.
        let is_apaches =
            self.release.as_ref().is_some_and(|release| release.split('.').all(|part| part.parse::<u8>().is_ok()));
        self.launcher.is_none() || !self.is_wrapped && is_apaches && self.known_version().is_some_and(Version::is_known)
    }

    /// Whether Spark starts on this machine, with the jars and the variables that we see.
    pub fn shows_runtime(&self) -> bool {
        let is_followed = self.launcher.is_some() && (!self.is_wrapped || self.reaches_sparks_script);
        is_followed && self.java_finder.is_none() && !self.hides_site()
    }

    /// Whether the launcher may read a site file that we cannot find, or a script's file in its place.
    pub fn hides_site(&self) -> bool {
        self.launcher.is_some() && self.conf_dir.is_none()
    }

    /// Whether an unread script names a key, so that the site's value for it may not reach Spark.
    pub fn may_replace(&self, key: &str) -> bool {
        self.unread.as_ref().is_some_and(|script| script.keys.contains(key))
    }
}
