//! The variables that some value in the files puts in a secret, whichever profile sets them.

use std::collections::{HashMap, HashSet};

use super::library::Library;
use super::template::{self, OPEN};
use crate::core::secret::{Redactor, is_harmless};

/// A name whose every value is a secret.
pub const SECRET: &str = "secret";
/// A count, a path and a method. Some names hold a secret unless the value is one of these.
const HARMLESS_SAMPLES: [&str; 3] = ["1", "/a", "none"];
const TOKEN_SAMPLE: &str = "q8Zr2LxV7mKd4TbW9sHn";

#[derive(Clone, Debug, Default)]
pub struct SecretVariables {
    always: HashSet<String>,
    unless_harmless: HashSet<String>,
}

impl SecretVariables {
    pub fn of(libraries: &[&Library]) -> Self {
        let (mut definitions, mut values) = (HashMap::<&str, Vec<&str>>::new(), Vec::new());
        let mut lines = Vec::new();
        for library in libraries {
            let tables = || library.names().flat_map(|name| library.get(name).0.all_tables());
            for (name, variable) in tables().flat_map(|tables| &tables.vars.0).chain(&library.vars.0) {
                definitions.entry(name).or_default().push(&variable.value);
                values.push((name.as_str(), variable.value.as_str()));
            }
            for tables in tables() {
                values.extend(tables.entries().map(|entry| (&*entry.setting.key, entry.setting.value.as_str())));
                for (name, value) in &tables.env.0 {
                    values.extend(value.items.iter().map(|item| (name.as_str(), item.value.as_str())));
                }
            }
            for words in library.jobs.values().flat_map(|job| [&job.value.arguments, &job.value.options]).flatten() {
                lines.push(words.0.iter().map(|word| word.value.as_str()).collect::<Vec<_>>().join(" "));
            }
            lines.extend(library.clusters.keys().filter_map(|name| Some(library.master_of(name)?.value)));
        }
        values.extend(lines.iter().map(|line| ("", line.as_str())));

        let (redactor, mut always, mut unless_harmless) = (Redactor::default(), Vec::new(), Vec::new());
        for (key, value) in values.into_iter().filter(|(_, value)| value.contains(OPEN)) {
            let found = |sample| HashSet::<&str>::from_iter(redactor.secret_references(key, value, sample));
            always
                .extend(HARMLESS_SAMPLES.map(found).into_iter().reduce(|one, other| &one & &other).unwrap_or_default());
            unless_harmless.extend(found(TOKEN_SAMPLE));
        }
        Self { always: with_parts(always, &definitions), unless_harmless: with_parts(unless_harmless, &definitions) }
    }

    /// The name by which to judge a variable's value.
    pub fn judged_as<'a>(&self, name: &'a str, value: &str) -> &'a str {
        let is_secret = self.always.contains(name) || self.unless_harmless.contains(name) && !is_harmless(value);
        if is_secret { SECRET } else { name }
    }
}

/// Those of these that the files set, and all the variables that they are made from.
fn with_parts<'a>(mut names: Vec<&'a str>, definitions: &HashMap<&str, Vec<&'a str>>) -> HashSet<String> {
    let mut all = HashSet::new();
    while let Some(name) = names.pop() {
        if let Some(values) = definitions.get(name)
            && all.insert(name.to_owned())
        {
            names.extend(values.iter().flat_map(|value| template::references(value)).map(|part| part.name));
        }
    }
    all
}
