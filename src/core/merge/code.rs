//! The `code` layer: what the application sets for itself. It is reported, and never changed.

use super::{Merged, target};
use crate::core::code::{Assignment, Code, Setter};
use crate::core::request::Inputs;
use crate::core::settings::{Origin, Setting, Settings, Source};
use crate::core::spark::catalog::{self, Read};
use crate::core::spark::key::{self, Key};
use crate::core::spark::version::Version;

/// What the trace shows in place of a value that cannot be read from the source.
pub const COMPUTED: &str = "(computed)";

/// `spark-submit` has acted on these before the application starts.
const READ_BY_LAUNCHER: [&str; 12] = [
    "spark.driver.memory",
    "spark.driver.memoryOverhead",
    "spark.driver.memoryOverheadFactor",
    "spark.driver.cores",
    "spark.driver.extraJavaOptions",
    "spark.driver.defaultJavaOptions",
    "spark.driver.extraClassPath",
    "spark.driver.extraLibraryPath",
    "spark.jars.packages",
    "spark.jars.excludes",
    "spark.jars.repositories",
    "spark.submit.deployMode",
];

pub fn is_read_by_launcher(key: &str) -> bool {
    READ_BY_LAUNCHER.contains(&key)
}

/// What code sets that does not win.
#[derive(Debug, Default)]
pub struct Unsettled {
    /// Computed or conditional.
    pub may_override: Vec<Setting>,
    pub too_late: Vec<Assignment>,
}

impl Unsettled {
    pub fn may_set(&self, key: &Key) -> bool {
        self.may_override.iter().any(|setting| setting.key == *key)
    }
}

/// Puts what the application sets over the other layers.
pub fn add_code(inputs: &Inputs, merged: &mut Merged) {
    let Some(code) = &inputs.code else { return };
    // A hosted platform takes only remote applications, and its export does not say which value wins.
    let is_expected = inputs.choices.destination.platform().is_some() && code.documents.is_empty();
    if !is_expected && !inputs.line.is_kill_or_status() {
        merged.notes.extend(note(code));
    }
    if code.settings.is_empty() && code.key_starts.is_empty() {
        return;
    }
    let version = inputs.install.version();
    merged.code = apply(&mut merged.settings, code, version);
    merged.conf = merged.settings.conf(version);
    let conf = &merged.conf;
    merged.target = target(conf.get(&key::MASTER), conf.get(&key::DEPLOY_MODE), conf.has(&key::REMOTE), inputs);
}

fn note(code: &Code) -> Option<String> {
    if let Some(unread) = &code.unread_code {
        return Some(format!("the session may be built with other values, in code that was not read: {unread}"));
    }
    let place = code.unread_settings.first()?.brief();
    Some(format!("the session may get other values: {place} gives it settings that were not read"))
}

fn apply(settings: &mut Settings, code: &Code, version: Version) -> Unsettled {
    let mut unsettled = Unsettled::default();
    let (builder, session): (Vec<_>, Vec<_>) =
        code.settings.iter().partition(|assignment| assignment.setter == Setter::Builder);
    for assignment in builder.into_iter().chain(session) {
        let value = assignment.value.literal().unwrap_or(COMPUTED);
        let setting = Setting::new(&assignment.key, value, Source::Code, Origin::File(assignment.place.clone()));
        if is_too_late(assignment, version) {
            unsettled.too_late.push(assignment.clone());
        } else if assignment.certain {
            unsettled.may_override.retain(|earlier| earlier.key != setting.key);
            settings.put_over(setting);
        } else {
            unsettled.may_override.push(setting);
        }
    }
    unsettled.may_override.extend(computed_keys(settings, code));
    unsettled
}

/// The keys that are set, and that a computed key may turn out to be.
fn computed_keys(settings: &Settings, code: &Code) -> Vec<Setting> {
    let matches = settings.winners().filter_map(|Setting { key, .. }| {
        let place = key.char_indices().rev().find_map(|(end, _)| code.key_starts.get(&key[..end]))?;
        Some(Setting::new(key, COMPUTED, Source::Code, Origin::File(place.clone())))
    });
    matches.collect()
}

fn is_too_late(Assignment { key, setter, .. }: &Assignment, version: Version) -> bool {
    // A key that Spark does not know is the application's or a library's, to read when it likes.
    let is_read_at_startup = catalog::entry(key, version).is_some_and(|entry| entry.read == Read::Startup);
    is_read_by_launcher(key) || *setter == Setter::ConfSet && is_read_at_startup
}
