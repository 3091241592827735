//! A job as a platform receives it: with no secret's value, no default and nothing of this machine.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::spark::key::Key;
use crate::spark::line::Kind;
use crate::spark::master::DeployMode;

pub const IVY_FOLDER: &str = "spark.jars.ivy";
pub const EXECUTOR_ENV: &str = "spark.executorEnv.";

#[derive(Clone, Debug, Serialize)]
pub struct Submission {
    pub settings: BTreeMap<Key, String>,
    /// The keys that hold a secret, each with the name under which the platform is to keep it.
    pub secrets: BTreeMap<Key, String>,
    /// The profiles' variables, for the driver and the executors.
    pub env: BTreeMap<String, String>,
    pub secret_env: BTreeSet<String>,
    /// The name that `sparkrig run` was given.
    pub job: Option<String>,
    /// Spark's, as in `3.5.5`.
    pub release: String,
    #[serde(skip)]
    pub kind: Kind,
    #[serde(skip)]
    pub mode: DeployMode,
    pub main_class: Option<String>,
    /// `None` too where it is a secret.
    pub proxy_user: Option<String>,
    pub has_secret_proxy_user: bool,
    pub application: Option<String>,
    pub arguments: Vec<String>,
}

impl Submission {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.settings.get(key).map(String::as_str)
    }

    pub fn take(&mut self, key: &str) -> Option<String> {
        self.settings.remove(key)
    }

    /// Leaves the setting where it is unless `read` accepts its value.
    pub fn take_as<T>(&mut self, key: &str, read: impl Fn(&str) -> Option<T>) -> Option<T> {
        let value = read(self.get(key)?.trim())?;
        self.take(key);
        Some(value)
    }

    /// Removes the settings and secrets whose keys start in one of these ways.
    pub fn remove_keys(&mut self, starts: &[&str]) -> Vec<Key> {
        let is_removed = |key: &Key, _: &mut String| starts.iter().any(|start| key.starts_with(start));
        let removed = self.settings.extract_if(.., is_removed).chain(self.secrets.extract_if(.., is_removed));
        removed.map(|(key, _)| key).collect()
    }

    pub fn count(&self, key: &str) -> Option<u64> {
        self.get(key)?.trim().parse().ok()
    }

    pub fn take_list(&mut self, key: &str) -> Vec<String> {
        let list = self.take(key).unwrap_or_default();
        list.split(',').map(str::trim).filter(|item| !item.is_empty()).map(String::from).collect()
    }

    pub fn application(&self, url: &str) -> Result<String> {
        match &self.application {
            Some(application) if !self.kind.is_shell() => Ok(application.clone()),
            _ => {
                Err(Error::new("a job for a platform needs an application")
                    .fix(format!("end the line with its {url} URL")))
            }
        }
    }

    /// The job's name, or else the application's file name without its extension.
    pub fn short_name(&self) -> &str {
        let file = self.application.as_deref().unwrap_or_default().split(['?', '#']).next().unwrap_or_default();
        let file = file.rsplit('/').next().unwrap_or(file);
        self.job.as_deref().unwrap_or(file.rsplit_once('.').map_or(file, |(stem, _)| stem))
    }

    /// Makes a setting of each variable, once under each prefix. A setting that the job has already wins.
    pub fn move_env_to_settings(&mut self, prefixes: &[&str]) {
        for (name, value) in mem::take(&mut self.env) {
            for key in self.unset_keys(prefixes, &name) {
                self.settings.insert(key, value.clone());
            }
        }
    }

    /// The same for the variables that hold secrets.
    pub fn move_secret_env_to_secrets(&mut self, prefixes: &[&str]) {
        for name in mem::take(&mut self.secret_env) {
            for key in self.unset_keys(prefixes, &name) {
                self.secrets.insert(key, name.clone());
            }
        }
    }

    /// Leaves those in Java options, which a process shows to everyone, and those that Spark needs before the code runs.
    pub fn take_secrets(&mut self) -> Vec<(Key, String)> {
        const SPARKS: [&str; 5] =
            ["spark.jars", "spark.files", "spark.archives", "spark.submit.", "spark.authenticate."];
        let is_left = |key: &Key| key.ends_with("JavaOptions") || SPARKS.iter().any(|start| key.starts_with(start));
        self.secrets.extract_if(.., |key, _| !is_left(key)).collect()
    }

    pub fn has(&self, key: &str) -> bool {
        self.settings.contains_key(key) || self.secrets.contains_key(key)
    }

    fn unset_keys(&self, prefixes: &[&str], name: &str) -> Vec<Key> {
        prefixes.iter().map(|prefix| Key::from(format!("{prefix}{name}"))).filter(|key| !self.has(key)).collect()
    }
}
