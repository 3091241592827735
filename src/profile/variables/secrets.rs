//! The variables that some value in the files puts in a secret, whichever profile sets them.

use std::collections::{HashMap, HashSet};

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
