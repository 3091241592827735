//! The settings with which sparkrig itself asks a manager or reads a log.

use std::borrow::Cow;

use super::facts::SecretValues;
use super::merged::{Merged, Withheld};
use super::request::Action;
use crate::base::env::Env;
use crate::settings::{Setting, Source};
use crate::spark::conf::Conf;
use crate::spark::key::Key;

/// The settings and variables with which sparkrig itself asks a manager or reads a log.
pub struct Contact<'a> {
    pub conf: Cow<'a, Conf>,
    pub env: &'a Env,
}

impl Merged {
    /// A profile's secret has its value here. One that was not read counts as unset.
    pub fn contact(&self, action: Action, secrets: &SecretValues) -> Contact<'_> {
        let mut conf = Cow::Borrowed(&self.conf);
        let mut put = |key: &Key, setting: Option<&Setting>| {
            let value = setting.and_then(|setting| match setting.secret() {
                Some(secret) => secrets.get(secret),
                None => Some(setting.value.as_str()),
            });
            match value {
                Some(value) => conf.to_mut().set(key, value),
                None => conf.to_mut().unset(key),
            }
        };
        for setting in self.settings.winners() {
            // The application's source came with the same repository, and may name any file as a token.
            let is_codes_credential = setting.source == Source::Code && setting.key.contains(".authenticate.");
            if is_codes_credential && action != Action::Launch {
                put(&setting.key, self.settings.submitted(&setting.key));
            } else if setting.secret().is_some() {
                put(&setting.key, Some(setting));
            }
        }
        let Some(Withheld { trusted, keys, .. }) = &self.withheld else { return Contact { conf, env: &self.env } };
        keys.iter().for_each(|key| put(key, trusted.settings.winner(key)));
        Contact { conf, env: &trusted.env }
    }
}
