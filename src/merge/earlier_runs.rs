//! Which earlier runs a launch learns from, and where they are.

use std::ffi::OsString;

use super::contact::Contact;
use super::merged::Merged;
use super::request::Choices;
use crate::base::error::{Error, Result};
use crate::base::prose::excerpt;
use crate::runs::recorded::Identity;
use crate::settings::Source;
use crate::spark::conf::Conf;
use crate::spark::key::{self, Key};
use crate::spark::line::Kind;

pub static SIZE_FROM: Key = Key::named("spark.sparkrig.sizeFrom");
pub static HISTORY_SERVER: Key = Key::named("spark.sparkrig.historyServer");

const OFF: &str = "none";

impl Merged {
    /// The option, else the property or a profile's `from`, whichever comes from the stronger source.
    pub fn size_from(&self, choices: &Choices, kind: Kind) -> Result<Option<OsString>> {
        if let Some(log) = &choices.size_from {
            return Ok(Some(log.clone()).filter(|log| log != OFF));
        }
        // A profile serves shells and exports too, which have no earlier runs here.
        if !choices.destination.is_here() || kind.is_shell() {
            return Ok(None);
        }
        let property = self.settings.submitted(&SIZE_FROM);
        let log = match (&self.selection.fields.sizing.from, property) {
            (Some(from), _) if property.is_none_or(|property| property.source < Source::Profile) => {
                if !["last", OFF].contains(&from.value.as_str()) {
                    let message = format!("{}: from cannot be `{}`", from.place, excerpt(&from.value));
                    return Err(Error::new(message).fix(r#"write from = "last", or from = "none" to turn it off"#));
                }
                &from.value
            }
            (_, Some(property)) => property.value.trim(),
            (_, None) => OFF,
        };
        Ok(if [OFF, ""].contains(&log) { None } else { Some(log.into()) })
    }

    /// The settings that say where logs are. An application's code may choose their folder. It has no say in whom
    /// sparkrig contacts, not even through a key that an address refers to.
    pub fn event_log_conf(&self, contact: &Contact) -> Conf {
        let mut conf = contact.conf.clone().into_owned();
        for setting in self.settings.winners() {
            if setting.source == Source::Code && setting.key != key::EVENT_LOG_DIR {
                conf.unset(&setting.key);
            }
        }
        conf
    }

    /// Only the profiles that were asked for count, so that a team can rearrange their bases.
    pub fn identity(&self, profiles: &[String]) -> Identity {
        let key = self.selection.fields.sizing.key.as_ref().map(|key| key.value.as_str());
        Identity::new(&self.conf, profiles, self.selection.job.as_deref(), key)
    }
}
