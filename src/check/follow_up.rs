//! Tries a fix by planning the launch with it, and adds the changes that it makes necessary.

use super::draft::Draft;
use super::fix::Fix;
use super::launch::Launch;
use crate::spark::key::Key;

/// A check's name, and what it found.
pub type Found = (&'static str, Draft);

/// Memory, cores, count and one more key are the longest chain of changes.
const MAX_ROUNDS: usize = 5;

/// The fix of `found[at]`, if it must change. `find_with` gives the launch's findings with other values.
pub fn completed(
    launch: &Launch,
    found: &[Found],
    at: usize,
    find_with: impl Fn(&[(Key, String)]) -> Vec<Found>,
) -> Option<Fix> {
    let fix = &found[at].1.fix;
    let mut values = fix.values.clone();
    for _ in 0..MAX_ROUNDS {
        // A finding that stands already has a fix of its own, unless this fix sets its key.
        let is_new = |(check, draft): &Found| {
            let is_set = values.iter().any(|(key, _)| draft.key.as_ref() == Some(key));
            let is_same = |(other, old): &Found| other == check && old.key == draft.key;
            is_set || !found.iter().any(is_same)
        };
        let Some((_, next)) = find_with(&values).into_iter().find(is_new) else {
            if values == fix.values {
                return None;
            }
            return Some(format!("{}{}", fix.lead, launch.set_all(values).text).into());
        };
        if next.fix.values.is_empty() {
            break;
        }
        for (key, value) in next.fix.values {
            match values.iter_mut().find(|(set, _)| *set == key) {
                Some((_, old)) => *old = value,
                None => values.push((key, value)),
            }
        }
    }
    fix.otherwise.clone().map(Fix::from)
}
