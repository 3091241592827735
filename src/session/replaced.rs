//! Remembers what the command's variables were, so that each launch applies its profiles once, to the user's own.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::names::REPLACED;
use crate::base::env::Env;

#[derive(Deserialize, Serialize)]
struct Change {
    before: Option<String>,
    after: String,
}

/// The value for `REPLACED`, where `added` goes over `inherited`. What is not UTF-8 is not put back.
pub fn record(inherited: &Env, added: &Env) -> String {
    let changes = added.iter().filter_map(|(name, after)| {
        let name = name.to_str()?;
        let before = match inherited.raw(name) {
            Some(before) => Some(before.to_str()?.to_owned()),
            None => None,
        };
        Some((name, Change { before, after: after.to_str()?.to_owned() }))
    });
    serde_json::to_string(&BTreeMap::from_iter(changes)).expect("its keys are text")
}

/// Puts back each variable that the command has not set itself, and gives their names.
pub fn restore(env: &mut Env) -> Vec<String> {
    let changes: BTreeMap<String, Change> =
        env.text(REPLACED).and_then(|record| serde_json::from_str(record).ok()).unwrap_or_default();
    env.unset(REPLACED);
    let mut names = Vec::new();
    for (name, Change { before, after }) in changes {
        let Some(front) = env.raw(&name).and_then(|value| value.to_str()?.strip_suffix(&after)) else { continue };
        // Spark's scripts put folders in front of a list, and those stay.
        let value = match (front, before) {
            ("", before) => before,
            (front, _) if !front.ends_with(':') => continue,
            (front, Some(before)) => Some(format!("{front}{before}")),
            (front, None) => Some(front.trim_end_matches(':').to_owned()),
        };
        match value {
            Some(value) => env.set(&name, value),
            None => env.unset(&name),
        }
        names.push(name);
    }
    names
}
