//! Fits the shipped profile `with-comet` to what the job's code sets, and to what sizing filled.

use crate::base::error::{Error, Result};
use crate::merge::{Action, COMPUTED, Merged};
use crate::runtime::comet::{self, PROFILE, REBASE_MODE};
use crate::settings::Setting;
use crate::sizing::MIN_OFF_HEAP;
use crate::spark::key;
use crate::spark::size::{Mib, Unit};

const ENCRYPTION: &str = "spark.io.encryption.enabled";
const NATIVE_SCAN: &str = "spark.comet.scan.enabled";

/// It gives back notes.
pub fn fit(merged: &mut Merged, action: Action, jar_names_rebase_mode: bool) -> Result<Vec<String>> {
    let Some(of_profile) = comet::plugin_of_profile(&merged.settings).cloned() else { return Ok(Vec::new()) };
    if let Some(Setting { origin, .. }) = may_apply(merged).find(|it| *it.key == *ENCRYPTION && is(it, "true")) {
        let message = format!(
            "profile {PROFILE} cannot keep {ENCRYPTION}=true ({origin}): Comet writes its shuffle files in plain text"
        );
        return Err(Error::new(message).fix("leave the profile out"));
    }
    let setting =
        |key: &str, value: &str| Setting::new(&key.into(), value, of_profile.source, of_profile.origin.clone());
    let mut notes = Vec::new();

    let size_key = &key::OFF_HEAP_SIZE;
    let has_no_size = merged
        .settings
        .winner(size_key)
        .is_none_or(|size| size.source.is_inherited() && merged.conf.size(size_key, Unit::Byte) == Some(Mib(0)));
    if !merged.conf.is_on(&key::OFF_HEAP_ENABLED) {
        notes.push(format!("Comet will turn itself off, since {} is not true", key::OFF_HEAP_ENABLED));
    } else if has_no_size && action != Action::Inspect {
        merged.put(setting(size_key, &MIN_OFF_HEAP.to_string()));
        notes.push(format!(
            "Comet gets {MIN_OFF_HEAP} on top of the heap, since nothing is sized; {size_key} sets more"
        ));
    }

    let in_jar = jar_names_rebase_mode.then(|| "the jar names a rebase mode".to_owned());
    if let Some(reason) = old_calendar(merged).or(in_jar).filter(|_| !merged.conf.has(NATIVE_SCAN)) {
        for (key, value) in [(NATIVE_SCAN, "false"), ("spark.comet.convert.parquet.enabled", "true")] {
            if !merged.conf.has(key) {
                merged.put(setting(key, value));
            }
        }
        notes.push(format!(
            "Spark reads Parquet for Comet, which cannot rebase dates before 1582, since {reason}; if the files have \
             none, set {NATIVE_SCAN}=true"
        ));
    }
    Ok(notes)
}

fn may_apply(merged: &Merged) -> impl Iterator<Item = &Setting> {
    merged.settings.winners().chain(&merged.unsettled.may_override)
}

fn is(setting: &Setting, value: &str) -> bool {
    setting.value.trim().eq_ignore_ascii_case(value)
}

/// What says that the job's Parquet files count early days as Spark 2 did.
fn old_calendar(merged: &Merged) -> Option<String> {
    let is_mode = |setting: &&Setting| setting.key.contains(".parquet.") && setting.key.contains(REBASE_MODE);
    if let Some(setting) = may_apply(merged).filter(is_mode).find(|it| is(it, "LEGACY") || is(it, COMPUTED)) {
        return Some(format!("{} is {}", setting.key, setting.value.trim()));
    }
    // A reader takes the mode as an option too, whose name ends there.
    let code = merged.code.as_ref()?;
    let has_option = ['"', '\'', '='].iter().any(|end| code.mentions(&format!("{REBASE_MODE}{end}")));
    has_option.then(|| "the code gives a reader a rebase mode".to_owned())
}
