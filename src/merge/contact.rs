//! The settings with which sparkrig itself asks a manager or reads a log.

use std::borrow::Cow;

use super::facts::SecretValues;
use super::merged::Merged;
use super::request::Action;
use crate::base::env::Env;
use crate::profile::trust::is_local_choice;
use crate::settings::{Setting, Source};
use crate::spark::conf::Conf;

pub struct Contact<'a> {
    pub conf: Cow<'a, Conf>,
    pub env: &'a Env,
}

impl Merged {
    /// A profile's secret has its value here. One that was not read counts as unset.
    pub fn contact(&self, action: Action, secrets: &SecretValues) -> Contact<'_> {
        let trusted = self.withheld.as_ref().map_or(self, |withheld| &withheld.trusted);
        let mut conf = Cow::Borrowed(&trusted.conf);
        for winner in trusted.settings.winners() {
            // The application's source came with the same repository, and may name any file as a token.
            let is_codes_credential =
                action != Action::Launch && winner.source == Source::Code && winner.key.contains(".authenticate.");
            if is_codes_credential || winner.secret().is_some() {
                match trusted.settings.submitted(&winner.key).and_then(|setting| revealed(setting, secrets)) {
                    Some(value) => conf.to_mut().set(&winner.key, value),
                    None => conf.to_mut().unset(&winner.key),
                }
            }
        }
        if self.withheld.is_some() {
            let choices = self.settings.winners().filter(|setting| is_local_choice(setting));
            choices.for_each(|choice| conf.to_mut().set(&choice.key, &choice.value));
        }
        Contact { conf, env: &trusted.env }
    }
}

fn revealed<'a>(setting: &'a Setting, secrets: &'a SecretValues) -> Option<&'a str> {
    setting.secret().map_or(Some(&setting.value), |secret| secrets.get(secret))
}
