//! Keeps Comet from silently ignoring what a job asks of Spark. It runs once the job's code has been read.

use crate::base::error::{Error, Result};
use crate::merge::{COMPUTED, Merged};
use crate::runtime::comet::{self, REBASE_MODE};
use crate::settings::Setting;

const ENCRYPTION: &str = "spark.io.encryption.enabled";
const NATIVE_SCAN: &str = "spark.comet.scan.enabled";

/// It gives back a note.
pub fn guard(merged: &mut Merged, jar_names_rebase_mode: bool) -> Result<Option<String>> {
    let Some(of_profile) = comet::plugin_of_profile(&merged.settings).cloned() else { return Ok(None) };
    if let Some(Setting { origin, .. }) = may_apply(merged).find(|it| *it.key == *ENCRYPTION && is(it, "true")) {
        let profile = comet::PROFILE;
        let message = format!(
            "profile {profile} cannot keep {ENCRYPTION}=true ({origin}): Comet writes its shuffle files in plain text"
        );
        return Err(Error::new(message).fix("leave the profile out"));
    }
    let in_jar = jar_names_rebase_mode.then(|| "the jar names a rebase mode".to_owned());
    let Some(reason) = old_calendar(merged).or(in_jar).filter(|_| !merged.conf.has(NATIVE_SCAN)) else {
        return Ok(None);
    };
    for (key, value) in [(NATIVE_SCAN, "false"), ("spark.comet.convert.parquet.enabled", "true")] {
        if !merged.conf.has(key) {
            merged.put(Setting::new(&key.into(), value, of_profile.source, of_profile.origin.clone()));
        }
    }
    Ok(Some(format!(
        "Spark reads Parquet for Comet, which cannot rebase dates before 1582, since {reason}; if the files have none, \
         set {NATIVE_SCAN}=true"
    )))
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
