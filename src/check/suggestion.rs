//! Helps a check to choose the value that it suggests: one that there is room for, and that counts in this launch.

use super::launch::Launch;
use super::{bad_value, does_not_fit, no_effect, tight_memory};
use crate::settings::{Setting, Source};
use crate::sizing::placement::{MIN_SUGGESTED_HEAP, largest_heap, max_heap_on};
use crate::spark::key::{self, Key};
use crate::spark::size::Mib;

impl Launch<'_> {
    /// Looks at the launch with these values. What sizing filled is left out, since sizing would fit around them.
    fn with<T>(&self, values: &[(&Key, String)], look: impl Fn(&Launch) -> T) -> T {
        let mut conf = self.job.conf.clone();
        let filled = self.settings.winners().filter(|setting| setting.source == Source::Sizing);
        filled.for_each(|setting| conf.unset(&setting.key));
        values.iter().for_each(|(key, value)| conf.set(key, value));
        look(&Launch { job: self.job.with(&conf), ..*self })
    }

    /// Whether the cluster has room for these values, leaving aside what it has no room for already.
    pub fn has_room_for(&self, values: &[(&Key, String)]) -> bool {
        let misfits = |launch: &Launch| {
            let found = (does_not_fit::CHECK.find)(launch).into_iter();
            found
                .filter(|draft| launch.machine_memory.is_none() || draft.key.as_ref() != Some(&key::DRIVER_MEMORY))
                .count()
        };
        let has_limits = self.shape.is_some() || self.destination().platform().is_some();
        !has_limits || self.with(values, misfits) <= self.with(&[], misfits)
    }

    /// Whether these values leave a task too little memory.
    pub fn is_tight_with(&self, values: &[(&Key, String)]) -> bool {
        let has_filled_heap = self.winner(&key::EXECUTOR_MEMORY).is_some_and(|heap| heap.source == Source::Sizing);
        !has_filled_heap && self.with(values, tight_memory::is_tight)
    }

    /// The wanted heap for the driver or an executor, or else the largest that there is room for.
    pub fn fitting_heap(&self, key: &Key, wanted: Mib) -> Mib {
        let fits = |heap: Mib| self.has_room_for(&[(key, heap.to_string())]);
        match self.machine_memory {
            Some(machine) if *key == key::DRIVER_MEMORY && wanted > machine => max_heap_on(machine),
            _ if fits(wanted) => wanted,
            _ => largest_heap(MIN_SUGGESTED_HEAP, |heap| heap <= wanted && fits(heap)).unwrap_or(wanted),
        }
    }

    /// A value to suggest for a key: the given one, unless it is a heap that there is no room for.
    pub fn fitting_value(&self, key: &Key, value: &str) -> String {
        let is_heap = *key == key::DRIVER_MEMORY || *key == key::EXECUTOR_MEMORY;
        if is_heap && let Ok(wanted) = value.parse::<Mib>() {
            let fitting = self.fitting_heap(key, wanted);
            if fitting != wanted {
                return fitting.to_string();
            }
        }
        value.to_owned()
    }

    /// The fix for a setting whose key should be another.
    pub fn renamed(&self, setting: &Setting, key: &str) -> String {
        if let Some(other) = self.chosen(key).filter(|other| other.source >= setting.source) {
            return format!("remove it; {key} is already set ({})", other.origin.brief());
        }
        let meant = Setting { key: key.into(), ..setting.clone() };
        let fitting = self.fitting_value(&meant.key, &meant.value);
        let fix = match bad_value::corrected(self, &meant) {
            Some(value) => self.revalued(&meant, &value),
            None if fitting != meant.value => self.revalued(&meant, &fitting),
            None => self.rekeyed(setting, key),
        };
        match no_effect::counts_elsewhere(self, &meant) {
            Some(place) if setting.source.is_typed() => format!("remove it; it would count only {place}, as {fix}"),
            _ => fix,
        }
    }
}
