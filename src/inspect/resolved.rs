//! What the profiles and the job that are named come to.

use super::judge::plan;
use crate::base::error::{Error, Result};
use crate::launch::shown::ShownPlan;
use crate::merge::Inputs;
use crate::profile::{Asked, Cause, Fact, Selection, Unresolved, facts};

pub struct Resolved {
    pub plan: ShownPlan,
    pub facts: Vec<Fact>,
    /// Why they cannot be launched with this Spark.
    pub notes: Vec<String>,
}

pub fn resolve(inputs: &Inputs, names: Vec<String>) -> Result<Resolved> {
    let library = &inputs.profiles.library;
    let context = inputs.context();
    let is_job = |name: &String| library.jobs.contains_key(name) && !library.profiles.contains_key(name);
    let (jobs, profiles): (Vec<_>, Vec<_>) = names.into_iter().partition(is_job);
    if jobs.len() > 1 {
        return Err(Error::new("`sparkrig profiles` takes one job at a time").fix("name one job, and any profiles"));
    }
    let asked = Asked { job: jobs.first().map(String::as_str), profiles: &profiles, cluster: None };
    let selection = Selection::new(library, asked, &context)?;
    let obstacles = |cause| selection.obstacles.iter().filter(move |obstacle| obstacle.cause == cause);
    if let Some(obstacle) = obstacles(Cause::Invalid).next() {
        return Err(obstacle.error.clone().into());
    }
    let notes = obstacles(Cause::OtherSpark).map(Unresolved::note).collect();
    let facts = facts(library, &selection, &context);
    Ok(Resolved { plan: plan(inputs, selection)?, facts, notes })
}
