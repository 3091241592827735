//! Merges the layers into winners, each with its origin. `docs/launching.md` states the order.

mod builder;
mod code;
mod combine;
mod comet;
mod contact;
mod earlier_runs;
mod environment;
mod facts;
mod indirect;
mod inputs;
mod layers;
mod merged;
mod needs;
mod paths;
mod placement;
mod request;
mod shipping;
mod submission;
mod trust;
mod variables;

pub use code::{COMPUTED, Unsettled};
pub use combine::{merge_with, needs_site};
pub use contact::Contact;
pub use earlier_runs::{HISTORY_SERVER, SIZE_FROM, size_from};
pub use facts::{EarlierRuns, Facts, SecretValues, Watching};
pub use indirect::{MOVED_ON_YARN, deliver_to_yarn};
pub use inputs::{Files, Inputs};
pub use layers::key_and_value;
pub use merged::Merged;
pub use needs::{Needs, ShapeSource};
pub use paths::{local_application, may_ship, named_files};
pub use request::{Action, Choices, Destination, Purpose, Request};
pub use shipping::PYTHON_PATH;
pub use submission::submission;
pub use trust::merge_trusted;

use crate::base::error::Result;

/// A value that cannot be resolved stops a launch. A command that starts no application goes on without it.
pub fn merge(inputs: &Inputs) -> Result<Merged> {
    let mut merged = trust::merge_within_trust(inputs)?;
    merged.notes.extend(inputs.profiles.note.clone());
    let Some(unresolved) = variables::unresolved(&merged.selection, &merged.settings, &merged.added_env) else {
        return Ok(merged);
    };
    if inputs.choices.purpose == Purpose::Application {
        return Err(unresolved.into());
    }
    merged.notes.push(unresolved.note());
    let resolved = merge_with(inputs, variables::without_unresolved(&merged.selection))?;
    Ok(Merged { withheld: merged.withheld, notes: merged.notes, ..resolved })
}
