//! What a check is, and what it reports.

use super::fix::Fix;
use super::launch::Launch;
use crate::runtime::class_path::{ClassPathItem, Role};
use crate::settings::Setting;
use crate::spark::key::Key;

pub struct Check {
    pub name: &'static str,
    /// For the reference page, as are the next three.
    pub finds: &'static str,
    /// A line that earns the finding, beside an `app.py` that is empty unless `with` gives it.
    pub wrong: &'static str,
    pub right: &'static str,
    /// A file that the two lines need: its name and its text.
    pub with: Option<(&'static str, &'static str)>,
    pub find: fn(&Launch) -> Vec<Draft>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// The launch works, but probably not as meant.
    Doubtful,
    /// The application will fail or hang.
    Breaks,
    /// `spark-submit` itself refuses its words, settings or variables. What rests on our model of the class path or of
    /// the machine is never this sure.
    Refused,
    /// A rule of the team's own forbids it, whatever the launcher would accept.
    Forbidden,
}

/// A finding, before its level is decided and its secrets are hidden.
pub struct Draft {
    pub severity: Severity,
    pub key: Option<Key>,
    /// If merely doubtful, it is reported only under `--strict`: so are the site's values, which are not the user's to fix.
    pub is_muted: bool,
    /// In how the line falls into options, application and arguments.
    pub is_in_words: bool,
    /// It is the cause of what other checks find in the same key or words, and is reported in their place.
    pub is_root_cause: bool,
    pub message: String,
    pub fix: Fix,
}

impl Draft {
    pub fn new(severity: Severity, message: impl Into<String>, fix: impl Into<Fix>) -> Self {
        Self {
            severity,
            key: None,
            is_muted: false,
            is_in_words: false,
            is_root_cause: false,
            message: message.into(),
            fix: fix.into(),
        }
    }

    pub fn doubtful(message: impl Into<String>, fix: impl Into<Fix>) -> Self {
        Self::new(Severity::Doubtful, message, fix)
    }

    pub fn breaks(message: impl Into<String>, fix: impl Into<Fix>) -> Self {
        Self::new(Severity::Breaks, message, fix)
    }

    pub fn refused(message: impl Into<String>, fix: impl Into<Fix>) -> Self {
        Self::new(Severity::Refused, message, fix)
    }

    pub fn about(self, setting: &Setting) -> Self {
        Self { is_muted: setting.source.is_inherited(), ..self.keyed(&setting.key) }
    }

    pub fn about_entry(self, entry: &ClassPathItem) -> Self {
        match entry.role {
            Role::Application => self.in_words(),
            Role::Named(setting) => self.about(setting),
            Role::Installed => self,
        }
    }

    /// For what several settings cause together: it is the site's only if all of them are.
    pub fn among(self, launch: &Launch, keys: &[&Key]) -> Self {
        let mut set = keys.iter().filter_map(|key| launch.winner(key)).peekable();
        let is_muted = set.peek().is_some() && set.all(|setting| setting.source.is_inherited());
        Self { is_muted, key: keys.first().map(|&key| key.clone()), ..self }
    }

    pub fn keyed(self, key: &Key) -> Self {
        Self { key: Some(key.clone()), ..self }
    }

    pub fn in_words(self) -> Self {
        Self { is_in_words: true, ..self }
    }

    pub fn root_cause(self) -> Self {
        Self { is_root_cause: true, ..self }
    }
}
