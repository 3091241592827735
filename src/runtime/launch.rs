//! Where a launch's driver runs, and what `spark-submit` is given.

use super::machine::Machine;
use crate::base::env::Env;
use crate::install::Install;
use crate::settings::{Setting, Settings};
use crate::spark::build::Stock;
use crate::spark::master::{DeployMode, Master, Target};

/// A launch on this machine. Each part of it is read only when it is asked for.
#[derive(Clone, Copy)]
pub struct Runtime<'a> {
    pub machine: &'a dyn Machine,
    pub install: &'a Install,
    pub settings: &'a Settings,
    pub env: &'a Env,
    pub target: &'a Target,
}

impl<'a> Runtime<'a> {
    /// Whether the driver runs on this machine, in an environment that we have seen.
    pub fn is_known(&self) -> bool {
        self.target.mode == DeployMode::Client && self.install.shows_runtime()
    }

    /// Whether the driver runs on this machine's Spark. YARN's does, unless the cluster has a copy of its own.
    pub fn runs_this_spark(&self) -> bool {
        let is_uploaded = self.target.master == Master::Yarn
            && self.install.shows_runtime()
            && ["spark.yarn.jars", "spark.yarn.archive"].iter().all(|key| self.submitted(key).is_none());
        self.is_known() || is_uploaded
    }

    /// What Apache's own build of this release runs on.
    pub fn stock(&self) -> Option<&'static Stock> {
        Stock::of(self.install.known_version()?)
    }

    /// What `spark-submit` itself gets for a key, unless that is empty or a secret.
    pub fn submitted(&self, key: &str) -> Option<&'a Setting> {
        self.settings.submitted(key).filter(|setting| !setting.value.is_empty() && setting.secret().is_none())
    }
}

/// The items of a list with commas.
pub fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty())
}
