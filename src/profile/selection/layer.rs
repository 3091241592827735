//! What the profiles and the job of one launch come to.

use std::collections::{BTreeMap, BTreeSet};

use super::warnings::Warning;
use crate::base::document::Place;
use crate::profile::format::file::SizingOptions;
use crate::profile::job::JobLine;
use crate::profile::library::ClusterChoice;
use crate::profile::variables::{Expanded, Replacement, Unresolved};
use crate::settings::{Origin, Owner, Setting, Shipping, Variable};
use crate::spark::key::Key;

#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// The profiles' names. They are weakest first, as are `applied` and `settings`.
    pub names: Vec<String>,
    pub job: Option<String>,
    /// The profiles and the jobs.
    pub applied: Vec<Owner>,
    pub settings: Vec<Setting>,
    /// How many of `settings` are weaker than the properties files that a job's `options` name.
    pub below_jobs_files: usize,
    pub line: Option<JobLine>,
    /// The variables that each of the job's arguments names.
    pub in_arguments: Vec<BTreeSet<String>>,
    pub fields: Fields,
    pub cluster: Option<ClusterChoice>,
    pub locks: Vec<Lock>,
    /// The settings, and the entries of `env`, that hold variables.
    pub uses: Vec<Use>,
    pub variables: Vec<Replacement>,
    /// What stops a launch whichever values win.
    pub obstacles: Vec<Unresolved>,
    pub warnings: Vec<Warning>,
    /// Whether another Spark could give other settings.
    pub depends_on_spark: bool,
}

/// The profiles' other fields, merged.
#[derive(Clone, Debug, Default)]
pub struct Fields {
    pub allow: Vec<String>,
    pub env: BTreeMap<String, Variable>,
    pub shipping: Shipping,
    pub sizing: SizingOptions,
    pub watch: Option<bool>,
    pub keep_warm: Option<bool>,
}

/// A value in which variables were replaced.
#[derive(Clone, Debug)]
pub struct Use {
    /// The key, or the name under `env`.
    pub name: String,
    pub origin: Origin,
    pub value: Expanded,
}

#[derive(Clone, Debug)]
pub struct Lock {
    pub key: Key,
    pub owner: Owner,
    pub place: Place,
    /// How many of the selection's settings are no stronger than the lock.
    pub rank: usize,
    /// A variable in the key's value to which a stronger source gives another value.
    pub changed_by: Option<Replacement>,
}

impl Selection {
    pub fn allows(&self, check: &str) -> bool {
        self.fields.allow.iter().any(|allowed| allowed == check)
    }

    /// The use of variables that a setting or an entry of `env` came from.
    pub fn use_at(&self, origin: &Origin) -> Option<&Use> {
        // They are sorted by place, since a file may hold a million.
        let at = self.uses.binary_search_by_key(&position(origin), |found| position(&found.origin)).ok()?;
        Some(&self.uses[at])
    }
}

pub fn position(origin: &Origin) -> Option<(usize, &std::path::Path)> {
    origin.place().map(|place| (place.span.start, place.path()))
}
