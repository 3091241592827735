//! Everything that is read before a launch is merged, as plain values.

use super::request::{Action, Choices, Destination, Purpose};
use crate::app::Code;
use crate::base::document::Place;
use crate::base::env::Env;
use crate::install::Install;
use crate::profile::trust::Trust;
use crate::profile::{Context, Host, Profiles};
use crate::spark::line::Line;
use crate::spark::master::{DeployMode, Manager, Master, Target};
use crate::spark::properties::Properties;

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
        let trust = Trust::needed(self.choices.purpose == Purpose::Application);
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

    /// Where these values send the application.
    pub fn target(&self, master: Option<&str>, mode: Option<&str>, is_remote: bool) -> Target {
        let mode = if mode == Some("cluster") { DeployMode::Cluster } else { DeployMode::Client };
        let master = match (self.choices.destination, master) {
            (Destination::Platform(platform), _) => {
                return Target { master: platform.master.clone(), mode: platform.mode, is_remote };
            }
            (Destination::Manager(Manager::Yarn), _) => Master::Yarn,
            (Destination::Manager(Manager::Standalone), _) => Master::Standalone(Vec::new()),
            (Destination::Manager(Manager::Kubernetes), _) => Master::Kubernetes(String::new()),
            (_, Some(url)) => Master::parse(url),
            (Destination::Here, None) if !self.may_miss_settings() => Master::Local,
            (_, None) => Master::Other,
        };
        Target { master, mode, is_remote }
    }

    /// Whether Spark may get settings that we cannot see, so that its defaults cannot be claimed.
    pub fn may_miss_settings(&self) -> bool {
        self.install.unread.is_some() || self.install.hides_site() && !self.line.hides_site()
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
