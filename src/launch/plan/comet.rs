//! Fits the shipped profile `with-comet` to what the job's code sets, and to what sizing filled.

use crate::base::error::{Error, Result};
use crate::merge::{Action, Merged};
use crate::runtime::comet::{self, PROFILE};
use crate::settings::Setting;
use crate::sizing::MIN_OFF_HEAP;
use crate::spark::key;
use crate::spark::size::{Mib, Unit};

const ENCRYPTION: &str = "spark.io.encryption.enabled";

/// It gives back notes.
pub fn fit(merged: &mut Merged, action: Action) -> Result<Vec<String>> {
    let Some(of_profile) = comet::plugin_of_profile(&merged.settings).cloned() else { return Ok(Vec::new()) };
    if let Some(Setting { origin, .. }) = encryption(merged) {
        let message = format!(
            "profile {PROFILE} cannot keep {ENCRYPTION}=true ({origin}): Comet writes its shuffle files in plain text"
        );
        return Err(Error::new(message).fix("leave the profile out"));
    }
    let mut notes = Vec::new();

    let size_key = &key::OFF_HEAP_SIZE;
    let has_no_size = merged
        .settings
        .winner(size_key)
        .is_none_or(|size| size.source.is_inherited() && merged.conf.size(size_key, Unit::Byte) == Some(Mib(0)));
    if !merged.conf.is_on(&key::OFF_HEAP_ENABLED) {
        notes.push(format!("Comet will turn itself off, since {} is not true", key::OFF_HEAP_ENABLED));
    } else if has_no_size && action != Action::Inspect {
        merged.put(Setting::new(size_key, MIN_OFF_HEAP.to_string(), of_profile.source, of_profile.origin));
        notes.push(format!(
            "Comet gets {MIN_OFF_HEAP} on top of the heap, since nothing is sized; {size_key} sets more"
        ));
    }
    Ok(notes)
}

/// A setting of the launch, or of the code, that may turn it on.
fn encryption(merged: &Merged) -> Option<&Setting> {
    let mut may_apply = merged.settings.winners().chain(&merged.unsettled.may_override);
    may_apply.find(|setting| *setting.key == *ENCRYPTION && setting.value.trim().eq_ignore_ascii_case("true"))
}
