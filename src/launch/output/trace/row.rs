//! What the trace says of one key.

use std::borrow::Cow;
use std::path::Path;

use crate::base::text::{escape, shorten};
use crate::launch::record::{Property, ShownSetting};
use crate::settings::{Origin, Source};

/// A log has no edge to wrap at, and a class path of 900 characters helps no one there.
pub const MAX_LOGGED_WIDTH: usize = 100;

/// The dry run lists them all.
const MAX_LOSERS: usize = 3;

pub struct Row<'a> {
    pub key: Cow<'a, str>,
    pub value: Cow<'a, str>,
    pub source: Source,
    /// The origin and what it beat, from the fullest wording to the shortest.
    pub origins: Vec<String>,
    /// The site file, for a value of its own that nothing contests.
    pub site_file: Option<&'a Path>,
}

impl<'a> Row<'a> {
    pub fn new(property: &'a Property, may_override: &[ShownSetting]) -> Self {
        let winner = &property.winner;
        let is_beaten = |loser: &&ShownSetting| {
            let differs = loser.value != winner.value || !loser.value.is_public();
            differs && loser.source != Source::Default && !loser.names_class_archive()
        };
        let losers: Vec<&ShownSetting> = property.overridden.iter().filter(is_beaten).take(MAX_LOSERS).collect();
        let doubt = may_override.iter().find(|setting| setting.key == winner.key);
        match (&winner.origin, winner.source) {
            (Origin::File(place), Source::Site) if winner.joins.is_empty() && losers.is_empty() && doubt.is_none() => {
                Self { site_file: Some(&place.path), ..Self::of(winner, vec![place.brief()]) }
            }
            _ => Self::of(winner, wordings(winner, &losers, doubt)),
        }
    }

    /// A key that only the application's code may set.
    pub fn may_be_set(setting: &'a ShownSetting) -> Self {
        Self::of(setting, vec![format!("{} may set it", setting.origin.brief())])
    }

    pub fn variable(variable: &'a Property) -> Self {
        let row = Self::new(variable, &[]);
        Self { key: format!("env {}", row.key).into(), ..row }
    }

    fn of(ShownSetting { key, value, source, .. }: &'a ShownSetting, mut origins: Vec<String>) -> Self {
        for origin in &mut origins {
            if let Cow::Owned(escaped) = escape(origin) {
                *origin = escaped;
            }
        }
        let value = if value.is_empty() { "(empty)".into() } else { escape(value) };
        Self { key: escape(key), value, source: *source, origins, site_file: None }
    }

    pub fn shortest_origin(&self) -> &str {
        &self.origins[self.origins.len().saturating_sub(1)]
    }
}

/// From the fullest wording to the shortest, which still says what was beaten and what may override.
fn wordings(winner: &ShownSetting, losers: &[&ShownSetting], doubt: Option<&ShownSetting>) -> Vec<String> {
    let joined = |name: fn(&ShownSetting) -> String| winner.parts().iter().map(name).collect::<Vec<_>>().join(" + ");
    let full = joined(|part| part.origin.brief());
    let short = joined(terse);
    let doubt = doubt.map(|setting| format!(", unless {} sets it", setting.origin.brief())).unwrap_or_default();
    let over = |most: usize, words: &dyn Fn(&ShownSetting, &str) -> String| -> String {
        losers
            .iter()
            .take(most)
            .map(|loser| format!(", over {}", words(loser, &shorten(&loser.value, MAX_LOGGED_WIDTH))))
            .collect()
    };
    let in_brackets = |loser: &ShownSetting, value: &str| format!("{value} ({})", terse(loser));
    vec![
        full + &over(MAX_LOSERS, &|loser, value| format!("{value} from {}", loser.origin.brief())) + &doubt,
        short.clone() + &over(MAX_LOSERS, &in_brackets) + &doubt,
        short + &over(1, &in_brackets) + &doubt,
    ]
}

fn terse(entry: &ShownSetting) -> String {
    match (&entry.origin, entry.source) {
        (Origin::File(_), Source::Site) => "site".to_owned(),
        (Origin::Profile(owner, _), _) => owner.whole().to_string(),
        (Origin::Cluster(name, _), _) => format!("cluster {name}"),
        (Origin::Default, _) => "default".to_owned(),
        (origin, _) => origin.brief(),
    }
}
