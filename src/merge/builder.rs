//! The values of a session's builder, where Python starts Spark.
//!
//! Python puts each on the line. Once the JVM is up it sets them all again, so they beat every other source, and their
//! keys need not start with `spark.`.

use super::code::is_read_by_launcher;
use crate::settings::{Origin, Setting, Settings, Source};
use crate::spark::conf::Conf;
use crate::spark::key::{self, Key};

/// The line's settings as the launcher acts on them. The builder's others are only the code's.
pub fn for_launcher(line: Vec<Setting>, on_builder: &Conf) -> impl Iterator<Item = Setting> {
    line.into_iter().filter_map(|setting| match setting.origin {
        Origin::Option("--conf", at) if on_builder.get(&setting.key) == Some(&setting.value) => {
            let origin = Origin::Option(Origin::BUILDER, at);
            (is_read_by_launcher(&setting.key) || setting.key == key::MASTER).then_some(Setting { origin, ..setting })
        }
        _ => Some(setting),
    })
}

pub fn add(settings: &mut Settings, on_builder: &Conf) {
    // What the launcher has acted on stands, whatever Python sets later.
    let wins = |key: &Key, value| !is_read_by_launcher(key) || settings.winner(key).is_some_and(|it| it.value == value);
    let origin = Origin::Option(Origin::BUILDER, None);
    let winners = on_builder.iter().filter(|&(key, value)| wins(key, value));
    settings.extend(Vec::from_iter(winners.map(|(key, value)| Setting::new(key, value, Source::Code, origin.clone()))));
}
