//! Everything that is read before a launch is merged, as plain values.

use super::{Action, Choices};
use crate::core::code::Code;
use crate::core::common::document::Place;
use crate::core::common::env::Env;
use crate::core::profile::trust::Trust;
use crate::core::profile::{Context, Host, Profiles};
use crate::core::spark::install::Install;
use crate::core::spark::line::Line;
use crate::core::spark::properties::Properties;

#[derive(Debug, Default)]
pub struct Inputs {
    pub line: Line,
    pub choices: Choices,
    pub env: Env,
    pub install: Install,
    pub files: Files,
    pub profiles: Profiles,
    /// Without it, `user`, `today` and `root` are not known.
    pub host: Option<Host>,
    /// What a Python application sets. It is read after the merge, which says where its modules are.
    pub code: Option<Code>,
}

#[derive(Debug, Default)]
pub struct Files {
    pub site: Option<Properties>,
    /// The user's `--properties-file`.
    pub own: Option<Properties>,
    pub extra: Vec<Properties>,
}

impl Inputs {
    /// What the profiles' variables and conditions are decided by.
    pub fn context(&self) -> Context<'_> {
        let trust = Trust::needed(!self.choices.is_query && !self.line.is_kill_or_status());
        Context {
            vars: &self.choices.vars,
            install: Some(&self.install),
            env: (self.choices.action != Action::Inspect).then_some(&self.env),
            host: self.host,
            untrusted: self.profiles.documents_below(trust),
            untrusted_projects: self.profiles.below(trust),
            assumed_release: None,
        }
    }

    /// The first place at which the application applies settings whose keys cannot be read.
    pub fn unreadable_settings(&self) -> Option<Place> {
        self.code.as_ref()?.unread_settings.first().cloned()
    }

    /// Whether we have seen all that the application does to its session's settings.
    pub fn has_read_application(&self) -> bool {
        self.code.as_ref().is_some_and(Code::is_complete)
    }
}
