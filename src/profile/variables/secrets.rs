//! The variables that some value in the files puts in a secret, whichever profile sets them.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::base::secret::{Redactor, is_harmless};
use crate::profile::template::{self, OPEN};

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
    /// `variables` are all that the files set, and `settings` all their other values, each after its name.
    pub fn of(variables: &[(&str, String)], settings: &[(&str, String)]) -> Self {
        let mut definitions = HashMap::<&str, Vec<&str>>::new();
        for (name, value) in variables {
            definitions.entry(name).or_default().push(value);
        }
        let redactor = Redactor::default();
        let mut always = Vec::new();
        let mut unless_harmless = Vec::new();
        for (key, value) in variables.iter().chain(settings).filter(|(_, value)| value.contains(OPEN)) {
            let found = |sample| HashSet::<&str>::from_iter(redactor.secret_references(key, value, sample));
            always
                .extend(HARMLESS_SAMPLES.map(found).into_iter().reduce(|one, other| &one & &other).unwrap_or_default());
            unless_harmless.extend(found(TOKEN_SAMPLE));
        }
        let parts = |name: &str| {
            let values = definitions.get(name).into_iter().flatten();
            values.flat_map(|value| template::references(value)).map(|part| part.name).collect()
        };
        let set_in_files = |names| {
            with_parts(names, parts).into_iter().filter(|name| definitions.contains_key(name.as_str())).collect()
        };
        Self { always: set_in_files(always), unless_harmless: set_in_files(unless_harmless) }
    }

    /// The name by which to judge a variable's value.
    pub fn judged_as<'a>(&self, name: &'a str, value: &str) -> &'a str {
        let is_secret = self.always.contains(name) || self.unless_harmless.contains(name) && !is_harmless(value);
        if is_secret { SECRET } else { name }
    }
}

/// These variables, and all that they are made from. What goes into a secret is one.
pub fn with_parts<'a>(mut names: Vec<&'a str>, parts: impl Fn(&str) -> Vec<&'a str>) -> BTreeSet<String> {
    let mut all = BTreeSet::new();
    while let Some(name) = names.pop() {
        if all.insert(name.to_owned()) {
            names.extend(parts(name));
        }
    }
    all
}
