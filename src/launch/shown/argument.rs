//! The words of a command, with their secrets taken out.

use std::ffi::{OsStr, OsString};

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::secret::{Redactor, Shown};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Argument {
    /// Byte for byte.
    Public(OsString),
    Secret(Shown),
}

impl From<Shown> for Argument {
    fn from(shown: Shown) -> Self {
        if shown.is_public() { Self::Public(shown.into_owned().into()) } else { Self::Secret(shown) }
    }
}

impl Argument {
    pub fn all(words: &[&OsStr], redactor: &Redactor) -> Vec<Self> {
        let texts: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
        let shown = redactor.words(&texts).into_iter().zip(words);
        shown
            .map(|(shown, &word)| if shown.is_public() { Self::Public(word.into()) } else { Self::Secret(shown) })
            .collect()
    }

    pub fn shown(&self) -> &OsStr {
        match self {
            Self::Public(word) => word,
            Self::Secret(shown) => shown.as_str().as_ref(),
        }
    }

    /// The words for another program to run, which a mask would mislead.
    pub fn exported(arguments: &[Self]) -> Result<Vec<&OsStr>> {
        let Some(at) = arguments.iter().position(|argument| matches!(argument, Self::Secret(_))) else {
            return Ok(arguments.iter().map(Self::shown).collect());
        };
        let shown: Vec<_> =
            arguments[at.saturating_sub(1)..=at].iter().map(|word| word.shown().to_string_lossy()).collect();
        let error = Error::new(format!("nothing is exported, since an argument is a secret: {}", shown.join(" ")));
        Err(error.fix(
            "have the application read it from a variable, a file or a Spark property; \
             to print it all the same, add --allow secret-exposed",
        ))
    }
}
