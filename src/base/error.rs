//! What stops sparkrig: a cause, its place and its fix.

use std::fmt;
use std::ops::Range;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    pub message: String,
    pub snippet: Option<Box<Snippet>>,
    pub fix: Option<String>,
    pub exit_status: u8,
}

/// The line of a file that an error points at.
#[derive(Clone, Debug, PartialEq)]
pub struct Snippet {
    pub file: String,
    pub line: usize,
    /// The line's text, with its secrets already hidden.
    pub text: String,
    /// The bytes of `text` to point at.
    pub span: Range<usize>,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), snippet: None, fix: None, exit_status: 1 }
    }

    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    pub fn at(self, snippet: Snippet) -> Self {
        Self { snippet: Some(Box::new(snippet)), ..self }
    }

    pub fn exit_status(self, exit_status: u8) -> Self {
        Self { exit_status, ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(snippet) = &self.snippet {
            write!(f, "{}:{}: ", snippet.file, snippet.line)?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
