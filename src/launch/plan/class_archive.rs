//! What a local launch adds in order to use the class archive.

use std::path::Path;

use crate::merge::{Action, Facts, Inputs, Merged};
use crate::runtime::Runtime;
use crate::settings::{Origin, Setting, Source};
use crate::spark::line::Program;
use crate::warm::archive::{ClassArchive, Unused};

/// Gives a dry run a note on why an archive is not used. A launch goes on in silence.
pub fn add(inputs: &Inputs, merged: &mut Merged, facts: &Facts) -> Option<String> {
    let found = facts.class_archive.as_ref()?;
    let machine = facts.files.as_deref()?;
    let runtime = merged.runtime(&inputs.install, machine);
    match settings(found.as_ref(), inputs, merged, runtime) {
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

pub fn settings(
    found: Result<&ClassArchive, &Unused>,
    inputs: &Inputs,
    merged: &Merged,
    runtime: Runtime,
) -> Result<[Setting; 2], Unused> {
    let archive = found.map_err(Unused::clone)?;
    // `pyspark` leaves its line in a variable, where it would beat the builder of each session that a server starts.
    let python = Path::new(runtime.driver_python().name).file_name().unwrap_or_default();
    if inputs.line.program == Program::PySpark && !python.to_string_lossy().contains("python") {
        return Err(Unused::NotebookServer);
    }
    let values = archive.settings(runtime)?;
    if let Some(lock) = merged.selection.locks.iter().find(|lock| values.iter().any(|(key, _)| lock.key == **key)) {
        return Err(Unused::Locked(lock.key.clone()));
    }
    Ok(values.map(|(key, value)| Setting::new(key, value, Source::Sparkrig, Origin::ClassArchive)))
}
