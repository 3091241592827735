//! The profiles and the job that one launch uses, as one layer.

mod builder;
mod conditions;
mod doubts;
mod env;
mod secrets;
mod values;

use std::collections::BTreeMap;

use builder::{Builder, Wanted};
pub use doubts::Doubt;

use super::context::Context;
use super::format::SizingOptions;
use super::job::JobLine;
use super::library::{ClusterChoice, Library};
use super::lineage::{DEFAULT, Name};
use super::variables::{Expanded, Replacement, Unresolved};
use crate::core::common::document::Place;
use crate::core::common::error::{Error, Result};
use crate::core::common::prose::{excerpt, instead};
use crate::core::settings::{Origin, Owner, Setting, Variable};
use crate::core::spark::key::Key;

/// What a command line names.
#[derive(Clone, Copy, Default)]
pub struct Asked<'a> {
    pub job: Option<&'a str>,
    pub profiles: &'a [String],
    /// It beats the profiles' own.
    pub cluster: Option<&'a str>,
}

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
    pub fields: Fields,
    pub cluster: Option<ClusterChoice>,
    pub locks: Vec<Lock>,
    /// The settings, and the entries of `env`, that hold variables.
    pub uses: Vec<Use>,
    pub variables: Vec<Replacement>,
    /// What stops a launch whichever values win.
    pub obstacles: Vec<Unresolved>,
    pub doubts: Vec<Doubt>,
    /// Whether another Spark could give other settings.
    pub depends_on_spark: bool,
}

/// The profiles' other fields, merged.
#[derive(Clone, Debug, Default)]
pub struct Fields {
    pub allow: Vec<String>,
    pub env: BTreeMap<String, Variable>,
    pub sizing: SizingOptions,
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
    /// The `default` profile, then the job, then the profiles that are asked for.
    ///
    /// It fails for a name that is unknown or a profile that has a fault. What only a launch must have is kept in
    /// `obstacles` and `uses`.
    pub fn new(library: &Library, asked: Asked, context: &Context) -> Result<Self> {
        let lineage = library.full_lineage(&roots(library, asked)?, context);
        if let Some(cycle) = &lineage.cycle {
            return Err(library.cycle_fault(cycle).into());
        }
        if let Some(fault) = lineage.nodes.iter().find_map(|&name| library.get(name).2.first()) {
            return Err(fault.clone().into());
        }
        let builder = Builder::new(library, &lineage.nodes, context, &|_, _| true);
        let mut selection = builder.with_unasked(lineage.unasked).build(asked.cluster)?;
        selection.obstacles.splice(..0, lineage.unresolved);
        Ok(selection)
    }

    /// Exactly these, weakest first. It fails only for a `cluster` that cannot be used.
    pub fn of(library: &Library, names: &[Name], cluster: Option<&str>, context: &Context) -> Result<Self> {
        Builder::new(library, names, context, &|_, _| true).build(cluster)
    }

    /// As `of`, with only those settings whose keys are wanted from their profile.
    pub fn part_of(library: &Library, names: &[Name], context: &Context, is_wanted: Wanted) -> Self {
        Builder::new(library, names, context, is_wanted).build(None).unwrap_or_default()
    }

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

fn position(origin: &Origin) -> Option<(usize, &std::path::Path)> {
    origin.place().map(|place| (place.span.start, place.path()))
}

fn roots<'a>(library: &Library, asked: Asked<'a>) -> Result<Vec<Name<'a>>> {
    if let Some(unknown) = asked.job.filter(|&job| !library.jobs.contains_key(job)) {
        let fix = if library.profiles.contains_key(unknown) {
            format!("that is a profile: write `sparkrig --profile {} APPLICATION`", excerpt(unknown))
        } else if library.jobs.is_empty() {
            "run this in or below a folder whose sparkrig.toml has a [job.NAME] table, or add --profiles-file"
                .to_owned()
        } else {
            instead(unknown, library.job_names())
        };
        return Err(Error::new(format!("there is no job `{}`", excerpt(unknown))).fix(fix));
    }
    let (known, unknown): (Vec<_>, Vec<_>) =
        asked.profiles.iter().partition(|&name| library.profiles.contains_key(name));
    if let Some(unknown) = unknown.into_iter().find(|&name| name != DEFAULT) {
        let error = Error::new(format!("there is no profile `{}`", excerpt(unknown)));
        return Err(error.fix(library.instead_of_profile(unknown)));
    }
    Ok(asked.job.map(Name::Job).into_iter().chain(known.into_iter().map(|name| Name::Profile(name))).collect())
}
