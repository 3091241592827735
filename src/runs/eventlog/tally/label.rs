//! A few words by which a person knows a stage.

use serde::Deserialize;

use crate::runs::eventlog::event::Rdd;

const MAX_LENGTH: usize = 1000;
const IN_MOST_STAGES: [&str; 4] = ["WholeStageCodegen", "mapPartitions", "Exchange", "AQEShuffleRead"];

/// A description as it is; a call site without its folder; and where that is only the JVM's reflection, as under
/// PySpark's DataFrames, the stage's operators.
pub fn of_stage(name: &str, rdds: &[Rdd]) -> String {
    let is_call_site = |(action, place): &(&str, &str)| {
        !action.contains(' ') && place.rsplit_once(':').is_some_and(|(_, line)| line.parse::<u32>().is_ok())
    };
    first_words(&match name.split_once(" at ").filter(is_call_site) {
        Some((action, place)) if place.ends_with(":0") => match operators(rdds) {
            operators if operators.is_empty() => action.to_owned(),
            operators => format!("{action}: {}", operators.join(", ")),
        },
        Some((action, place)) => format!("{action} at {}", place.rsplit('/').next().unwrap_or(place)),
        None => name.to_owned(),
    })
}

/// On one line. No word is cut, as half of a secret would not be recognised.
pub fn first_words(text: &str) -> String {
    let mut length = 0;
    let fits = |word: &&str| {
        length += word.len() + 1;
        length <= MAX_LENGTH
    };
    text.split_whitespace().take_while(fits).collect::<Vec<_>>().join(" ")
}

/// In the order in which data passes through them.
fn operators(rdds: &[Rdd]) -> Vec<String> {
    #[derive(Deserialize)]
    struct Operator {
        name: String,
    }
    let mut rdds: Vec<_> = rdds.iter().collect();
    rdds.sort_by_key(|rdd| rdd.id.0);
    let scopes = rdds.iter().filter_map(|rdd| serde_json::from_str::<Operator>(rdd.scope.as_ref()?).ok());
    let says_nothing = |name: &str| IN_MOST_STAGES.iter().any(|common| name.starts_with(common));
    let mut names: Vec<_> = scopes.map(|scope| scope.name.trim().to_owned()).filter(|it| !says_nothing(it)).collect();
    names.dedup();
    names
}
