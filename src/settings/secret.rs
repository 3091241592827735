//! A secret that a profile names.

use std::fmt;
use std::path::PathBuf;

use crate::base::secret::{Redactor, is_harmless};

/// Where a profile's secret is kept.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secret {
    Variable(String),
    File { folder: PathBuf, name: String },
}

impl Secret {
    /// Whether the profile holds what looks like a name. By a slip, it may hold the secret itself.
    pub fn is_plainly_named(&self) -> bool {
        match self {
            Self::Variable(name) => {
                let is_one_case = *name == name.to_uppercase() || *name == name.to_lowercase() && name.contains('_');
                is_one_case && is_harmless(name) && !Redactor::default().holds_secret("", name)
            }
            Self::File { name, .. } => is_harmless(name),
        }
    }
}

impl fmt::Display for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable(name) if self.is_plainly_named() => write!(f, "the variable {name}"),
            Self::Variable(_) => f.write_str("the variable that from_env names"),
            Self::File { folder, name } if self.is_plainly_named() => {
                write!(f, "the file {}", folder.join(name).display())
            }
            Self::File { .. } => f.write_str("the file that from_file names"),
        }
    }
}
