//! Keeps a variable that is a secret hidden, with every value that it was put in.

use std::collections::{BTreeMap, BTreeSet};

use super::layer::Selection;
use crate::base::secret::Redactor;
use crate::profile::variables::with_parts;

impl Selection {
    /// Tells the redactor of the secret variables. Gives the names of all whose values are not to be printed.
    pub fn declare_secret_variables(&self, redactor: &mut Redactor) -> BTreeSet<String> {
        let hidden = self.hidden_variables(redactor);
        for variable in self.variables.iter().filter(|variable| variable.value.is_secret) {
            redactor.declare_value(&variable.value.text);
        }
        for used in self.uses.iter().filter(|used| used.value.is_secret) {
            redactor.declare(&used.name, &used.value.text);
        }
        hidden
    }

    /// A variable with a harmless name is hidden too where it is the secret part of a value.
    fn hidden_variables(&self, redactor: &Redactor) -> BTreeSet<String> {
        let values: BTreeMap<_, _> = self.variables.iter().map(|variable| (&*variable.name, &variable.value)).collect();
        let mut masked = Vec::new();
        for (name, value) in self.uses.iter().map(|used| (&*used.name, &used.value)).chain(values.clone()) {
            let shown = redactor.value(name, &value.text);
            let is_masked = |part: &&String| values.get(part.as_str()).is_some_and(|part| !shown.contains(&part.text));
            masked.extend(value.names.iter().filter(is_masked));
        }
        if let Some(line) = self.line.as_ref().filter(|_| self.in_arguments.iter().any(|names| !names.is_empty())) {
            let words = redactor.words(&line.arguments).into_iter().zip(&self.in_arguments);
            masked.extend(words.filter(|(shown, _)| !shown.is_public()).flat_map(|(_, names)| names));
        }
        let parts =
            |name: &str| values.get(name).into_iter().flat_map(|value| &value.names).map(String::as_str).collect();
        let mut hidden = with_parts(masked.into_iter().map(String::as_str).collect(), parts);
        hidden.extend(values.into_iter().filter(|(_, value)| value.is_secret).map(|(name, _)| name.to_owned()));
        hidden
    }
}
