//! The `code` layer: what the application sets for itself. It is reported, and never changed.

use crate::app::{Assignment, Code, NOT_READ, Setter};
use crate::settings::{Origin, Setting, Settings, Source};
use crate::spark::catalog::{self, Read};
use crate::spark::key::Key;
use crate::spark::line::{Kind, Line};
use crate::spark::path::NO_FILE;
use crate::spark::version::Version;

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
#[derive(Clone, Debug, Default)]
pub struct Unsettled {
    /// Computed or conditional.
    pub may_override: Vec<Setting>,
    pub too_late: Vec<Assignment>,
    /// How the keys start that the code computes.
    key_starts: Vec<String>,
    /// The launch's note that the code was not fully read. Sizing may say it in a note of its own instead.
    pub unread_note: Option<String>,
}

impl Unsettled {
    pub fn may_set(&self, key: &Key) -> bool {
        self.may_override.iter().any(|setting| setting.key == *key)
            || self.key_starts.iter().any(|start| key.starts_with(start))
    }
}

pub fn unread_note(line: &Line, code: Option<&Code>) -> Option<String> {
    let is_users_code = line.application().is_some_and(|application| application != NO_FILE);
    let reason = match line.kind {
        Kind::Jvm if is_users_code => "it is a jar".to_owned(),
        Kind::R if is_users_code => "it is in R".to_owned(),
        _ => code?.unread_code.as_ref()?.to_string(),
    };
    Some(format!("{NOT_READ}: {reason}"))
}

pub fn apply(code: &Code, version: Version, settings: &mut Settings, unsettled: &mut Unsettled) {
    for assignment in &code.settings {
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
    unsettled.key_starts = code.key_starts.keys().cloned().collect();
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
    match setter {
        Setter::Builder => is_read_by_launcher(key),
        Setter::ConfSet => is_read_by_launcher(key) || is_read_at_startup,
        Setter::Mention => false,
    }
}
