//! Stops a launch that would use a variable that is not set, or a profile whose conditions are not met.

use super::combine::merge_with;
use super::inputs::Inputs;
use super::merged::Merged;
use super::request::Purpose;
use crate::base::error::Result;
use crate::profile::{Selection, Unresolved};
use crate::settings::{Origin, Setting};

/// A command that starts no application goes on without the values that it cannot resolve.
pub fn require_resolved(inputs: &Inputs, merged: Merged) -> Result<Merged> {
    let Some(unresolved) = unresolved(&merged) else { return Ok(merged) };
    if inputs.choices.purpose == Purpose::Application {
        return Err(unresolved.into());
    }
    let Merged { selection, withheld, mut notes, .. } = merged;
    let mut kept = selection.clone();
    kept.settings.retain(|setting| unresolved_at(&selection, &setting.origin).is_none());
    kept.fields.env.retain(|_, variable| unresolved_at(&selection, &variable.origin).is_none());
    kept.below_jobs_files = kept.below_jobs_files.min(kept.settings.len());
    notes.push(unresolved.note());
    Ok(Merged { withheld, notes, ..merge_with(inputs, kept)? })
}

/// A value that another overrides is not used, so it stops nothing.
pub fn unresolved(Merged { selection, settings, added_env, .. }: &Merged) -> Option<Unresolved> {
    if selection.obstacles.is_empty() && selection.uses.is_empty() {
        return None;
    }
    let in_force = settings.winners().flat_map(Setting::parts).map(|setting| &setting.origin);
    let in_force = in_force.chain(added_env.iter().map(|variable| &variable.origin));
    let in_values = in_force.filter_map(|origin| unresolved_at(selection, origin));
    selection.obstacles.iter().chain(in_values).cloned().reduce(Unresolved::and)
}

fn unresolved_at<'a>(selection: &'a Selection, origin: &Origin) -> Option<&'a Unresolved> {
    selection.use_at(origin)?.value.unresolved.as_ref()
}
