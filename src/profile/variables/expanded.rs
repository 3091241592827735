//! What a value becomes when its variables are replaced.

use std::collections::BTreeSet;

use super::unresolved::Unresolved;
use crate::base::secret::REDACTED;
use crate::settings::Origin;

#[derive(Clone, Debug, Default)]
pub struct Expanded {
    pub text: String,
    /// Whether it holds a variable that may be a secret, and so is never printed.
    pub is_secret: bool,
    /// Whether that variable is a secret by its source or its name. Only such a one can stop a launch.
    pub is_surely_secret: bool,
    /// The variables that it names itself.
    pub names: BTreeSet<String>,
    pub unresolved: Option<Unresolved>,
}

impl Expanded {
    pub fn literal(text: &str) -> Self {
        Self { text: text.to_owned(), ..Self::default() }
    }

    pub fn add(&mut self, part: Self) {
        self.text += &part.text;
        self.is_secret |= part.is_secret;
        self.is_surely_secret |= part.is_surely_secret;
        self.names.extend(part.names);
        self.unresolved = self.unresolved.take().into_iter().chain(part.unresolved).reduce(Unresolved::and);
    }

    pub fn shown(self) -> String {
        if self.is_secret { REDACTED.to_owned() } else { self.text }
    }
}

/// A variable that was used, and what it was replaced by.
#[derive(Clone, Debug)]
pub struct Replacement {
    pub name: String,
    pub value: Expanded,
    pub origin: Origin,
}
