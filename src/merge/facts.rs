//! What was found out about the world for a merged launch.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::rc::Rc;

use crate::base::error::{Error, Result};
use crate::cluster::shape::Shape;
use crate::runs::record::Place;
use crate::runtime::Machine;
use crate::settings::Secret;
use crate::sizing::{Advice, DriverLimits};
use crate::spark::key::Key;
use crate::spark::size::Mib;
use crate::warm::archive::{ClassArchive, Unused};

#[derive(Clone, Default)]
pub struct Facts {
    pub shape: Option<Result<Shape>>,
    pub missing_paths: BTreeSet<PathBuf>,
    pub secrets: SecretValues,
    pub is_locale_utf8: bool,
    /// This machine's memory, or the part of it that we may use.
    pub machine: Option<Mib>,
    /// Read only for a local job whose profiles size by them.
    pub machine_cores: Option<u64>,
    /// Read only where the driver's heap may be filled.
    pub driver_limits: DriverLimits,
    /// `None` unless the launch asks to learn from earlier runs.
    pub earlier_runs: Option<EarlierRuns>,
    /// The sizing keys that the application's jar mentions, if it was read.
    pub jar_keys: Option<Vec<Key>>,
    /// The application's jar, if its classes name `spark.redaction.regex`. It is read only for a launch with a secret.
    pub jar_naming_pattern: Option<PathBuf>,
    /// `None` where no one has built one for this Spark.
    pub class_archive: Option<std::result::Result<ClassArchive, Unused>>,
    pub watching: Watching,
    /// The application's absolute path, where an event log needs it.
    pub file: Option<PathBuf>,
    /// For questions about jars, Java and Python. It reads nothing until it is asked.
    pub files: Option<Rc<dyn Machine>>,
}

#[derive(Clone, Default)]
pub enum Watching {
    #[default]
    No,
    /// It has no place where no record can be written.
    Here(Option<Place>),
    /// The launch is of a session, and `sparkrig exec` watches the command that starts it.
    ByExec(Place),
}

impl Watching {
    pub fn place(&self) -> Option<&Place> {
        match self {
            Self::No => None,
            Self::Here(place) => place.as_ref(),
            Self::ByExec(place) => Some(place),
        }
    }
}

#[derive(Clone, Default)]
pub struct EarlierRuns {
    /// `None` where there are none yet.
    pub advice: Option<Advice>,
    /// Why some or all could not be read.
    pub error: Option<Error>,
}

impl Facts {
    pub fn advice(&self) -> Option<&Advice> {
        self.earlier_runs.as_ref()?.advice.as_ref()
    }

    pub fn known_shape(&self) -> Option<&Shape> {
        self.shape.as_ref()?.as_ref().ok()
    }
}

/// The values of the profiles' secrets, those that lose too: an argument may repeat one.
#[derive(Clone, Default)]
pub struct SecretValues {
    pub values: BTreeMap<Secret, String>,
    /// Why each secret that the launch needs cannot be read.
    pub missing: Vec<Error>,
}

impl SecretValues {
    pub fn get(&self, secret: &Secret) -> Option<&str> {
        self.values.get(secret).map(String::as_str)
    }
}
