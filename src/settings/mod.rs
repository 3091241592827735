//! Every value that was offered for every key, and which won.

mod origin;
mod secret;
mod secret_source;
mod setting;
mod shipping;
mod variable;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

pub use origin::{Origin, Owner, Source};
pub use secret::Secret;
pub use secret_source::read_secret;
pub use setting::{Form, Setting, join};
pub use shipping::{ProjectPath, Shipping};
pub use variable::{Inheritance, Variable};

use crate::spark::catalog::{self, Status};
use crate::spark::conf::Conf;
use crate::spark::key::Key;
use crate::spark::version::Version;

#[derive(Clone, Debug, Default)]
pub struct Settings(BTreeMap<Key, Property>);

#[derive(Clone, Debug)]
pub struct Property {
    pub winner: Setting,
    /// Weakest first.
    losers: VecDeque<Setting>,
}

impl Property {
    /// Strongest first.
    pub fn overridden(&self) -> impl Iterator<Item = &Setting> + Clone {
        self.losers.iter().rev()
    }

    /// The winner too, strongest first.
    pub fn offers(&self) -> impl DoubleEndedIterator<Item = &Setting> {
        std::iter::once(&self.winner).chain(self.losers.iter().rev())
    }

    /// What `spark-submit` starts the application with, before its code has a say.
    pub fn submitted(&self) -> Option<&Setting> {
        self.offers().find(|setting| setting.source != Source::Code)
    }

    /// Weakest first.
    pub fn into_settings(mut self) -> Vec<Setting> {
        self.losers.push_back(self.winner);
        self.losers.into()
    }
}

impl Settings {
    /// `offered` is weakest first. Its appended values are joined.
    pub fn of(offered: Vec<Setting>) -> Self {
        let appended = offered.iter().filter(|setting| matches!(setting.form, Form::Append));
        let appended: BTreeSet<Key> = appended.map(|setting| setting.key.clone()).collect();
        let mut settings = Self::default();
        settings.extend(offered);
        appended.iter().for_each(|key| settings.join_appends(key));
        settings
    }

    /// Makes a setting its key's winner.
    pub fn put_over(&mut self, setting: Setting) {
        match self.0.get_mut(&setting.key) {
            Some(property) => property.losers.push_back(std::mem::replace(&mut property.winner, setting)),
            None => _ = self.0.insert(setting.key.clone(), Property { winner: setting, losers: VecDeque::new() }),
        }
    }

    /// Makes a setting its key's weakest.
    pub fn put_under(&mut self, setting: Setting) {
        match self.0.get_mut(&setting.key) {
            Some(property) => property.losers.push_front(setting),
            None => self.put_over(setting),
        }
    }

    /// Joins a setting to the front of what `spark-submit` gets for its key.
    pub fn prepend(&mut self, first: Setting) {
        let mut offered = self.remove(&first.key).map(Property::into_settings).unwrap_or_default();
        match offered.iter().rposition(|setting| setting.source != Source::Code) {
            Some(at) => {
                let parts = [&[first], offered[at].parts()].concat();
                offered.splice(at..=at, Setting::joined(parts));
            }
            None => offered.insert(0, first),
        }
        self.extend(offered);
    }

    pub fn remove(&mut self, key: &str) -> Option<Property> {
        self.0.remove(key)
    }

    /// Takes back all that a source offered, so that what it beat wins again.
    pub fn withdraw(&mut self, source: Source) {
        let offers = std::mem::take(&mut self.0).into_values().flat_map(Property::into_settings);
        self.extend(offers.filter(|offer| offer.source != source));
    }

    /// Joins a key's appended values to the strongest of its others.
    pub fn join_appends(&mut self, key: &Key) {
        let offered = self.remove(key).map(Property::into_settings).unwrap_or_default();
        let base = offered.iter().rposition(|setting| !matches!(setting.form, Form::Append));
        let mut parts = Vec::new();
        for (at, setting) in offered.into_iter().enumerate() {
            match setting.form {
                Form::Joined(earlier) if Some(at) == base => parts.extend(earlier),
                _ if Some(at) == base || matches!(setting.form, Form::Append) => parts.push(setting),
                _ => self.put_over(setting),
            }
        }
        parts.sort_by_key(|part| part.source);
        if let Some(joined) = Setting::joined(parts) {
            self.put_over(joined);
        }
    }

    pub fn property(&self, key: &str) -> Option<&Property> {
        self.0.get(key)
    }

    pub fn winner(&self, key: &str) -> Option<&Setting> {
        self.property(key).map(|property| &property.winner)
    }

    pub fn submitted(&self, key: &str) -> Option<&Setting> {
        self.property(key)?.submitted()
    }

    /// By key.
    pub fn properties(&self) -> impl Iterator<Item = &Property> + Clone {
        self.0.values()
    }

    pub fn winners(&self) -> impl Iterator<Item = &Setting> + Clone {
        self.properties().map(|property| &property.winner)
    }

    /// The values in force, with an old spelling standing in for a new one that no one set.
    pub fn conf(&self, version: Version) -> Conf {
        let mut conf = Conf::default();
        for Setting { key, value, .. } in self.winners() {
            conf.set(key, value);
            if let Status::Renamed { new, still_read: true } = catalog::status(key, version)
                && self.property(new).is_none()
            {
                conf.set(&Key::named(new), value);
            }
        }
        conf
    }
}

impl Extend<Setting> for Settings {
    /// Weakest first.
    fn extend<I: IntoIterator<Item = Setting>>(&mut self, settings: I) {
        settings.into_iter().for_each(|setting| self.put_over(setting));
    }
}
