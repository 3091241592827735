//! Properties as an application receives them: one value a key, with no history.

use std::collections::BTreeMap;
use std::str::FromStr;

use super::key::{self, Key};
use super::size::{self, Mib, Unit};

/// The typed readers give `None` for a value that is unset or malformed; reporting the latter is a check's job.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conf(BTreeMap<Key, String>);

impl Conf {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    pub fn number<N: FromStr>(&self, key: &str) -> Option<N> {
        self.get(key)?.trim_ascii().parse().ok()
    }

    pub fn switch(&self, key: &str) -> Option<bool> {
        self.get(key)?.trim_ascii().to_ascii_lowercase().parse().ok()
    }

    pub fn is_on(&self, key: &str) -> bool {
        self.switch(key) == Some(true)
    }

    /// For a switch that is on by default.
    pub fn is_off(&self, key: &str) -> bool {
        self.switch(key) == Some(false)
    }

    /// Whether the driver runs on the cluster, and not on this machine.
    pub fn is_cluster_mode(&self) -> bool {
        self.get(&key::DEPLOY_MODE) == Some("cluster")
    }

    /// The short name of the Kerberos principal that Spark logs in as.
    pub fn kerberos_user(&self) -> Option<&str> {
        self.get(&key::PRINCIPAL)?.split(['/', '@']).next()
    }

    /// A size whose bare numbers count in `unit`.
    pub fn size(&self, key: &str, unit: Unit) -> Option<Mib> {
        size::bytes(self.get(key)?, unit).ok().map(Mib::floor)
    }

    /// The keys that start with `prefix`, less that prefix, with their values.
    pub fn under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.iter().filter_map(move |(key, value)| Some((key.strip_prefix(prefix)?, value.as_str())))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Key, &str)> {
        self.0.iter().map(|(key, value)| (key, value.as_str()))
    }

    pub fn set(&mut self, key: &Key, value: impl ToString) {
        self.0.insert(key.clone(), value.to_string());
    }

    pub fn unset(&mut self, key: &str) {
        self.0.remove(key);
    }
}

impl<K: Into<Key>, V: Into<String>> FromIterator<(K, V)> for Conf {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
    }
}
