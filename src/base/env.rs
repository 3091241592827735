//! Environment variables as a plain value, so that a pure function can be given any environment.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default)]
pub struct Env(BTreeMap<OsString, OsString>);

impl Env {
    /// The variable's value, even an empty one.
    pub fn raw(&self, name: &str) -> Option<&OsStr> {
        self.0.get(OsStr::new(name)).map(OsString::as_os_str)
    }

    /// The variable as text; an empty one counts as unset.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.raw(name).and_then(OsStr::to_str).filter(|value| !value.is_empty())
    }

    /// The variable as a path; an empty one counts as unset.
    pub fn path(&self, name: &str) -> Option<&Path> {
        self.raw(name).filter(|value| !value.is_empty()).map(Path::new)
    }

    /// The folder that a variable such as `XDG_CACHE_HOME` names, or else `in_home` under `HOME`. A relative one is ignored.
    pub fn user_folder(&self, name: &str, in_home: &str) -> Option<PathBuf> {
        let absolute = |name| self.path(name).filter(|path| path.is_absolute());
        absolute(name).map(Path::to_owned).or_else(|| Some(absolute("HOME")?.join(in_home)))
    }

    /// Where programs look for this user's settings.
    pub fn config_folder(&self) -> Option<PathBuf> {
        self.path("XDG_CONFIG_HOME").map(Path::to_owned).or_else(|| Some(self.path("HOME")?.join(".config")))
    }

    /// Where sparkrig keeps what must outlast its cache.
    pub fn state_folder(&self) -> Option<PathBuf> {
        Some(self.user_folder("XDG_STATE_HOME", ".local/state")?.join("sparkrig"))
    }

    /// Whether a switch such as `SPARKRIG_QUIET` is on.
    pub fn is_on(&self, name: &str) -> bool {
        self.text(name)
            .is_some_and(|value| !["0", "false", "no", "off"].iter().any(|off| value.eq_ignore_ascii_case(off)))
    }

    pub fn set(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        self.0.insert(name.into(), value.into());
    }

    pub fn unset(&mut self, name: &str) {
        self.0.remove(OsStr::new(name));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }
}

pub fn is_variable_name(word: &str) -> bool {
    word.starts_with(|c: char| !c.is_ascii_digit()) && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

impl<N: Into<OsString>, V: Into<OsString>> FromIterator<(N, V)> for Env {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(variables: I) -> Self {
        Self(variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}
