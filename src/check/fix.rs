//! What a finding tells its reader to do.

use std::fmt::Display;

use crate::spark::key::Key;

#[derive(Default)]
pub struct Fix {
    pub text: String,
    /// What it sets, where that is all that it does. Such a fix is tried before it is given.
    pub values: Vec<(Key, String)>,
    /// The words before those values.
    pub lead: &'static str,
    /// What to say instead if the values lead to a finding that no further value clears.
    pub otherwise: Option<String>,
}

impl Fix {
    pub fn setting(key: &str, value: &str, text: String) -> Self {
        Self { text, values: vec![(key.into(), value.to_owned())], ..Self::default() }
    }

    /// Adds another way out, which is not tried.
    pub fn or(self, other: impl Display) -> Self {
        Self { text: format!("{}, or {other}", self.text), ..self }
    }
}

impl<T: Into<String>> From<T> for Fix {
    fn from(text: T) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}
