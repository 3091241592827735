//! What the trace says of one key.

use std::borrow::Cow;
use std::path::Path;

use crate::base::text::{escape, shorten};
use crate::launch::shown::{Property, ShownSetting};
use crate::settings::{Origin, Source};

/// A log has no edge to wrap at, and a class path of 900 characters helps no one there.
pub const MAX_LOGGED_WIDTH: usize = 100;

/// The dry run lists them all.
const MAX_LOSERS: usize = 3;

/// A terminal has little room, so it names an origin without its line.
#[derive(Clone, Copy)]
pub enum Wording {
    Full,
    Short,
}

pub struct Row<'a> {
    pub key: Cow<'a, str>,
    pub value: Cow<'a, str>,
    pub source: Source,
    /// Where the value comes from, what it beat, and what may override it.
    pub origin: String,
    /// The site file, for a value of its own that nothing contests.
    pub site_file: Option<&'a Path>,
}

impl<'a> Row<'a> {
    /// `in_code` may override it.
    pub fn new(property: &'a Property, in_code: Option<&ShownSetting>, wording: Wording) -> Self {
        let winner = &property.winner;
        let is_beaten = |loser: &&ShownSetting| {
            let differs = loser.value != winner.value || !loser.value.is_public();
            differs && loser.source != Source::Default && !loser.names_class_archive()
        };
        let mut origin = winner.parts().iter().map(|part| name(part, wording)).collect::<Vec<_>>().join(" + ");
        let mut is_contested = !winner.joins.is_empty();
        for loser in property.overridden.iter().filter(is_beaten).take(MAX_LOSERS) {
            let value = shorten(&loser.value, MAX_LOGGED_WIDTH);
            origin += &match wording {
                Wording::Full => format!(", over {value} from {}", name(loser, wording)),
                Wording::Short => format!(", over {value} ({})", name(loser, wording)),
            };
            is_contested = true;
        }
        if let Some(setting) = in_code {
            origin += &format!(", unless {} sets it", setting.origin.brief());
            is_contested = true;
        }
        let site_file = match (&winner.origin, winner.source) {
            (Origin::File(place), Source::Site) if !is_contested => Some(&*place.path),
            _ => None,
        };
        Self { site_file, ..Self::of(winner, &origin) }
    }

    /// A key that only the application's code may set.
    pub fn may_be_set(setting: &'a ShownSetting) -> Self {
        Self::of(setting, &format!("{} may set it", setting.origin.brief()))
    }

    pub fn variable(variable: &'a Property, wording: Wording) -> Self {
        let row = Self::new(variable, None, wording);
        Self { key: format!("env {}", row.key).into(), ..row }
    }

    fn of(ShownSetting { key, value, source, .. }: &'a ShownSetting, origin: &str) -> Self {
        Self {
            key: escape(key),
            value: visible(value),
            source: *source,
            origin: escape(origin).into(),
            site_file: None,
        }
    }
}

pub fn visible(value: &str) -> Cow<'_, str> {
    if value.is_empty() { "(empty)".into() } else { escape(value) }
}

fn name(setting: &ShownSetting, wording: Wording) -> String {
    match (wording, &setting.origin) {
        (Wording::Short, Origin::File(_)) if setting.source == Source::Site => "site".to_owned(),
        (Wording::Short, Origin::Profile(owner, _)) => owner.whole().to_string(),
        (Wording::Short, Origin::Cluster(name, _)) => format!("cluster {name}"),
        (Wording::Short, Origin::Default) => "default".to_owned(),
        (_, origin) => origin.brief(),
    }
}
