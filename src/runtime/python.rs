//! The interpreters that PySpark will start.

use std::fmt;
use std::path::{Path, PathBuf};

use super::launch::Runtime;
use crate::settings::Setting;
use crate::spark::master::{DeployMode, Master};

pub const VARIABLE: &str = "PYSPARK_PYTHON";
pub const DRIVER_VARIABLE: &str = "PYSPARK_DRIVER_PYTHON";
pub const KEY: &str = "spark.pyspark.python";
pub const DRIVER_KEY: &str = "spark.pyspark.driver.python";

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct PythonVersion(pub u8, pub u8);

impl PythonVersion {
    /// Reads `3.11`, `3.11.7` and `3.13t`.
    fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.split(|c: char| !c.is_ascii_digit()).map(str::parse);
        Some(Self(numbers.next()?.ok()?, numbers.next()?.ok()?))
    }

    /// Of a file or folder such as `bin/python3.11`.
    pub fn in_name(path: &Path) -> Option<Self> {
        let version = path.file_name()?.to_str()?.strip_prefix("python")?;
        if version == "2" { Some(Self(2, 7)) } else { Self::parse(version) }
    }
}

impl fmt::Display for PythonVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

/// An interpreter as it was asked for.
#[derive(Clone, Copy)]
pub struct Choice<'a> {
    pub name: &'a str,
    pub by: ChosenBy<'a>,
}

#[derive(Clone, Copy)]
pub enum ChosenBy<'a> {
    Setting(&'a Setting),
    Variable(&'static str),
    Default,
}

pub struct Python {
    pub program: PathBuf,
    /// `None` for a script that stands in Python's place.
    pub version: Option<PythonVersion>,
}

impl<'a> Runtime<'a> {
    pub fn driver_python(&self) -> Choice<'a> {
        let by_setting = self.python_by_setting(DRIVER_KEY).or_else(|| self.python_by_setting(KEY));
        by_setting.or_else(|| self.python_by_variable(DRIVER_VARIABLE)).unwrap_or_else(|| self.worker_python())
    }

    /// The driver tells the workers which to start, so their own environment has no say.
    pub fn worker_python(&self) -> Choice<'a> {
        let chosen = self.python_by_setting(KEY).or_else(|| self.python_by_variable(VARIABLE));
        chosen.unwrap_or(Choice { name: "python3", by: ChosenBy::Default })
    }

    fn python_by_setting(&self, key: &str) -> Option<Choice<'a>> {
        self.submitted(key).map(|setting| Choice { name: &setting.value, by: ChosenBy::Setting(setting) })
    }

    /// A variable of the driver's. In cluster mode a setting can give it, and else Spark passes this machine's on.
    pub fn python_by_variable(&self, name: &'static str) -> Option<Choice<'a>> {
        let prefix = match (self.target.mode, &self.target.master) {
            (DeployMode::Cluster, Master::Yarn) => Some("spark.yarn.appMasterEnv."),
            (DeployMode::Cluster, Master::Kubernetes(_)) => Some("spark.kubernetes.driverEnv."),
            _ => None,
        };
        let by_setting = prefix.and_then(|prefix| self.python_by_setting(&format!("{prefix}{name}")));
        by_setting.or_else(|| Some(Choice { name: self.env.text(name)?, by: ChosenBy::Variable(name) }))
    }

    /// `None` if this machine has no such program.
    pub fn python(&self, name: &str) -> Option<Python> {
        let program = self.machine.program(Path::new(name), self.env)?;
        let version = PythonVersion::in_name(&self.machine.real_path(&program))
            .or_else(|| self.version_of_environment(&program))
            .or_else(|| PythonVersion::in_name(&program));
        Some(Python { program, version })
    }

    /// The oldest Python that this Spark supports, if `version` is older.
    pub fn needed_python(&self, version: PythonVersion) -> Option<PythonVersion> {
        Some(PythonVersion(3, self.stock()?.oldest_python)).filter(|&oldest| version < oldest)
    }

    /// A virtual environment may hold a copy of the interpreter, and not a link to it.
    fn version_of_environment(&self, program: &Path) -> Option<PythonVersion> {
        let text = self.machine.text(&program.parent()?.parent()?.join("pyvenv.cfg"))?;
        let mut pairs = text.lines().filter_map(|line| line.split_once('='));
        PythonVersion::parse(pairs.find(|(name, _)| ["version", "version_info"].contains(&name.trim()))?.1.trim())
    }

    /// Whether the driver's Python may have a package whose name starts so.
    pub fn may_have_package(&self, start: &str) -> bool {
        let Some(Python { program, version: Some(version) }) = self.python(self.driver_python().name) else {
            return true;
        };
        let homes = program.ancestors().nth(2).map(Path::to_owned).into_iter();
        let homes = homes.chain(["/usr/local".into()]).chain(self.env.path("HOME").map(|home| home.join(".local")));
        let folders = homes.flat_map(|home| {
            ["site-packages", "dist-packages"].map(|packages| home.join(format!("lib/python{version}/{packages}")))
        });
        folders.flat_map(|folder| self.machine.list(&folder)).any(|name| name.starts_with(start))
    }
}
