//! The command, for a shell to run.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::text::escape;
use crate::inputs::Purpose;
use crate::plan::Plan;
use crate::prose;
use crate::secret::REDACTED;
use crate::spark::options::SparkOption;

pub fn shell(plan: &Plan) -> String {
    lines(plan).join(" ") + "\n"
}

/// The launcher and its arguments. `sparkrig size` has no launcher.
pub fn words(plan: &Plan) -> impl Iterator<Item = &OsStr> {
    let launcher = plan.install.launcher.as_deref().map_or(plan.program.name().as_ref(), AsRef::as_ref);
    plan.purpose.is_for_here().then_some(launcher).into_iter().chain(plan.shown_words.iter().map(AsRef::as_ref))
}

/// The quoted command in pieces: each variable, the launcher, each option with its value.
pub fn lines(plan: &Plan) -> Vec<String> {
    let variables =
        plan.shown_env.iter().filter(|(_, value)| plan.purpose != Purpose::Export || !value.contains(REDACTED));
    let mut lines: Vec<String> = variables.map(|(name, value)| format!("{name}={}", quote(value.as_ref()))).collect();
    let mut words = words(plan);
    while let Some(word) = words.next() {
        let takes_value = word.to_str().and_then(SparkOption::named).is_some_and(|option| option.value.is_some());
        let is_application = plan.application.first().is_some_and(|application| application == word);
        let rest = words.by_ref().take(if is_application { usize::MAX } else { takes_value.into() });
        lines.push(std::iter::once(word).chain(rest).map(quote).collect::<Vec<_>>().join(" "));
    }
    lines
}

/// Bytes that are not text, or that a terminal would act on, are written as `$'\x1b'`.
fn quote(word: &OsStr) -> String {
    match word.to_str().filter(|&text| escape(text) == text) {
        Some(text) => prose::quote(text),
        None => format!("$'{}'", word.as_bytes().escape_ascii()),
    }
}
