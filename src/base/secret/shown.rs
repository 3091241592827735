//! Text that is fit to print, and whether a secret was taken out of it.

use std::fmt;
use std::ops::{Deref, Range};

use serde::{Serialize, Serializer};

/// What Spark prints in a secret's place.
pub const REDACTED: &str = "*********(redacted)";
/// What a launch's log has in place of a value that may be a secret.
pub const HIDDEN: &str = "(hidden)";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shown {
    text: String,
    secrecy: Secrecy,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Secrecy {
    /// The text is the value.
    #[default]
    Public,
    /// The value is not plainly harmless, and the text leaves out all or part of it.
    Unknown,
    /// The value is a secret or holds one.
    Secret,
}

impl Shown {
    pub fn public(text: impl Into<String>) -> Self {
        Self { text: text.into(), secrecy: Secrecy::Public }
    }

    pub fn secret() -> Self {
        Self { text: REDACTED.to_owned(), secrecy: Secrecy::Secret }
    }

    pub fn unknown() -> Self {
        Self { text: HIDDEN.to_owned(), secrecy: Secrecy::Unknown }
    }

    /// The text with a mask over each span. Spans may overlap.
    pub(super) fn masked(text: &str, secrets: Vec<Range<usize>>, unknown: Vec<Range<usize>>) -> Self {
        let secrecy = match (secrets.is_empty(), unknown.is_empty()) {
            (true, true) => return Self::public(text),
            (true, false) => Secrecy::Unknown,
            (false, _) => Secrecy::Secret,
        };
        let secrets = secrets.into_iter().map(|span| (span, REDACTED));
        let mut spans: Vec<_> = secrets.chain(unknown.into_iter().map(|span| (span, HIDDEN))).collect();
        spans.sort_by_key(|(span, _)| span.start);
        let mut shown = String::new();
        let mut done = 0;
        for (span, mask) in spans {
            if span.start > done || shown.is_empty() {
                shown.extend([&text[done..span.start], mask]);
            }
            done = done.max(span.end);
        }
        Self { text: shown + &text[done..], secrecy }
    }

    pub(super) fn after(self, public: &str) -> Self {
        Self { text: format!("{public}{}", self.text), ..self }
    }

    pub fn secrecy(&self) -> Secrecy {
        self.secrecy
    }

    /// Whether the text is the whole value, so that it may be exported or pasted.
    pub fn is_public(&self) -> bool {
        self.secrecy == Secrecy::Public
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn into_owned(self) -> String {
        self.text
    }
}

impl Deref for Shown {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl Serialize for Shown {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}
