//! Puts the options of `tune_java` in front of those that the JVM of the tasks has anyway.

use crate::profile::Lock;
use crate::runtime::Runtime;
use crate::settings::{Origin, Setting, Source};
use crate::sizing;
use crate::spark::java::options;
use crate::spark::key;
use crate::spark::master::Master;
use crate::spark::resources::{DEFAULT_HEAP, Job};

/// The setting, if anything is left to add, and the reason.
pub fn tuned(runtime: Runtime, job: Job, master: &Master, locks: &[Lock]) -> (Option<Setting>, String) {
    let is_local = *master == Master::Local;
    // Code that may set the extra options would replace ours, so it can never name a second collector.
    let (key, heap_key, prefix) = if is_local {
        (&key::DRIVER_JAVA_OPTIONS, &key::DRIVER_MEMORY, "spark.driver.")
    } else {
        (&key::EXECUTOR_JAVA_OPTIONS, &key::EXECUTOR_MEMORY, "spark.executor")
    };
    let reaches_jvm = |setting: &&Setting| {
        setting.key.starts_with(prefix) && (setting.key.ends_with("JavaOptions") || setting.key.contains("JAVA_"))
    };
    let set = Vec::from_iter(runtime.settings.winners().filter(reaches_jvm));
    if locks.iter().any(|lock| lock.key == *key) {
        return (None, format!("untuned, since {key} is locked"));
    }
    if runtime.settings.winner(key).is_some_and(|winner| winner.source == Source::Code) && !is_local {
        return (None, format!("untuned, since the code sets {key}"));
    }
    // The launcher does not read a `-D`, but it would read the value once we had joined ours to it.
    if let Some(hidden) = set.iter().find(|it| it.secret().is_some() || matches!(it.origin, Origin::Through(..))) {
        return (None, format!("untuned, since {} cannot be added to", hidden.key));
    }
    // A standalone worker starts its executors with its conf folder, which is usually a copy of this one.
    let mut others = if is_local || job.is_standalone() { runtime.java_options() } else { Vec::new() };
    others.extend(set.iter().filter_map(|setting| options(&setting.value)).flatten());
    let heap = job.memory(heap_key).unwrap_or(DEFAULT_HEAP);
    let (added, reason) = sizing::java_options(&others, heap, runtime.java().and_then(|java| java.version()));
    ((!added.is_empty()).then(|| Setting::new(key, added, Source::Sizing, Origin::Sizing)), reason)
}
