//! What a local launch adds in order to use the class archive.

use crate::merge::{Action, Facts, Inputs, Merged};

/// Gives a dry run a note on why an archive is not used. A launch goes on in silence.
pub fn add(inputs: &Inputs, merged: &mut Merged, facts: &Facts) -> Option<String> {
    let found = facts.class_archive.as_ref()?;
    let machine = facts.files.as_deref()?;
    let runtime = merged.runtime(&inputs.install, machine);
    let archive = found.as_ref().map_err(Clone::clone);
    match archive.and_then(|archive| archive.settings(runtime, inputs.line.program, &merged.selection.locks)) {
        Ok(settings) => {
            settings.into_iter().for_each(|setting| merged.settings.prepend(setting));
            None
        }
        Err(reason) if inputs.choices.action == Action::DryRun => {
            Some(format!("the class archive is not used, since {reason}"))
        }
        Err(_) => None,
    }
}
