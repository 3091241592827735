//! What the merge gives.

use super::inputs::Inputs;
use crate::app::Assignment;
use crate::base::env::Env;
use crate::base::error::Error;
use crate::install::Install;
use crate::profile::Selection;
use crate::runtime::{Machine, Runtime};
use crate::settings::{Origin, Setting, Settings, Source, Variable};
use crate::spark::conf::Conf;
use crate::spark::key::{self, Key};
use crate::spark::master::Target;

#[derive(Debug)]
pub struct Merged {
    pub selection: Selection,
    /// The launcher's environment.
    pub env: Env,
    /// The variables that profiles add to it or change, with their final values.
    pub added_env: Vec<Variable>,
    /// Every value that was offered for a variable that a profile sets, with the variable's name as its key.
    pub offered_env: Settings,
    pub settings: Settings,
    /// The values of `settings` that are in force.
    pub conf: Conf,
    /// Where `spark-submit` is told to run the application.
    pub submitted_to: Target,
    /// Where it runs, once its code has had its say.
    pub target: Target,
    /// Flags that Spark drops for this master or deploy mode.
    pub dropped: Vec<Setting>,
    /// Keys that Spark drops for lack of `spark.`.
    pub foreign: Vec<Setting>,
    pub code: Unsettled,
    pub withheld: Option<Withheld>,
    pub notes: Vec<String>,
}

impl Merged {
    /// Makes a setting its key's winner, and so the value in force.
    pub fn put(&mut self, setting: Setting) {
        self.conf.set(&setting.key, &setting.value);
        self.settings.put_over(setting);
    }

    pub fn runtime<'a>(&'a self, install: &'a Install, machine: &'a dyn Machine) -> Runtime<'a> {
        Runtime { machine, install, settings: &self.settings, env: &self.env, target: &self.submitted_to }
    }

    /// Gives keys the values of a fix, in place of all that they had, also in the application's code.
    pub fn replace_values(&mut self, values: &[(Key, String)], inputs: &Inputs) {
        for (key, value) in values {
            self.settings.remove(key);
            self.settings.put_over(Setting::new(key, value, Source::Conf, Origin::Option("--conf", None)));
            self.dropped.retain(|flag| flag.key != *key);
            self.code.too_late.retain(|late| late.key != *key);
        }
        self.conf = self.settings.conf(inputs.install.version());
        let is_remote = self.target.is_remote;
        let submitted = |key: &Key| self.settings.submitted(key).map(|setting| setting.value.as_str());
        self.submitted_to = inputs.target(submitted(&key::MASTER), submitted(&key::DEPLOY_MODE), is_remote);
        self.target = inputs.target(self.conf.get(&key::MASTER), self.conf.get(&key::DEPLOY_MODE), is_remote);
    }
}

/// What code sets that does not win.
#[derive(Debug, Default)]
pub struct Unsettled {
    /// Computed or conditional.
    pub may_override: Vec<Setting>,
    pub too_late: Vec<Assignment>,
    /// How the keys start that the code computes.
    pub(super) key_starts: Vec<String>,
    /// The launch's note that the code was not fully read. Sizing may say it in a note of its own instead.
    pub unread_note: Option<String>,
}

impl Unsettled {
    pub fn may_set(&self, key: &Key) -> bool {
        self.may_override.iter().any(|setting| setting.key == *key)
            || self.key_starts.iter().any(|start| key.starts_with(start))
    }
}

/// Set where untrusted files do more than tune a command that launches nothing.
#[derive(Debug)]
pub struct Withheld {
    /// The launch as it would be without those files.
    pub(super) trusted: Box<Merged>,
    pub note: String,
    /// The master is theirs, so there is no manager to ask.
    pub master: Option<Error>,
}
