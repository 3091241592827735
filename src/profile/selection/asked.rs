//! From the names on a command line to a selection.

use super::builder::Builder;
use super::layer::Selection;
use super::part::Part;
use crate::base::error::{Error, Result};
use crate::base::prose::{excerpt, instead};
use crate::profile::context::Context;
use crate::profile::library::Library;
use crate::profile::name::{DEFAULT, Name};

/// What a command line names.
#[derive(Clone, Copy, Default)]
pub struct Asked<'a> {
    pub job: Option<&'a str>,
    pub profiles: &'a [String],
    /// It beats the profiles' own.
    pub cluster: Option<&'a str>,
}

impl Selection {
    /// The `default` profile, then the job, then the profiles that are asked for.
    ///
    /// It fails for a name that is unknown or a profile that has an error. What only a launch must have is kept in
    /// `obstacles` and `uses`.
    pub fn new(library: &Library, asked: Asked, context: &Context) -> Result<Self> {
        let lineage = library.full_lineage(&roots(library, asked)?, context);
        if let Some(cycle) = &lineage.cycle {
            return Err(library.cycle_error(cycle).into());
        }
        if let Some(error) = lineage.nodes.iter().find_map(|&name| library.errors_in(name).first()) {
            return Err(error.clone().into());
        }
        let builder = Builder::new(library, &lineage.nodes, context);
        let mut selection = builder.with_unasked(lineage.unasked).build(asked.cluster)?;
        selection.obstacles.splice(..0, lineage.unresolved);
        Ok(selection)
    }

    /// Exactly these, weakest first. It fails only for a `cluster` that cannot be used.
    pub fn of(library: &Library, names: &[Name], cluster: Option<&str>, context: &Context) -> Result<Self> {
        Builder::new(library, names, context).build(cluster)
    }

    /// As `of`, with all the settings of `own` and only a part of the others'.
    pub fn part_of(library: &Library, names: &[Name], context: &Context, own: Name, of_others: &Part) -> Self {
        Builder::new(library, names, context).with_part(own, of_others).build(None).unwrap_or_default()
    }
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
