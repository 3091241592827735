//! The command, for a POSIX shell to run.

use std::ffi::OsStr;
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;

use crate::base::error::Result;
use crate::base::prose;
use crate::base::text::escape;
use crate::launch::shown::{Argument, ShownPlan};
use crate::merge::Action;
use crate::spark::options::SparkOption;

pub fn shell(plan: &ShownPlan) -> Result<String> {
    Argument::exported(&plan.arguments)?;
    Ok(lines(plan).join(" ") + "\n")
}

/// The launcher and its arguments. `sparkrig size` has no launcher.
pub fn words(plan: &ShownPlan) -> impl Iterator<Item = &OsStr> {
    let launcher = plan.spark.launcher.as_os_str();
    plan.destination.is_here().then_some(launcher).into_iter().chain(plan.arguments.iter().map(Argument::shown))
}

/// The quoted command in pieces: each variable, the launcher, each option with its value.
pub fn lines(plan: &ShownPlan) -> Vec<String> {
    let variables = plan.env.iter().filter(|variable| plan.action != Action::Export || variable.value.is_public());
    let mut lines: Vec<String> =
        variables.map(|variable| format!("{}={}", variable.name, quote(variable.value.as_str().as_ref()))).collect();
    let mut words = words(plan);
    while let Some(word) = words.next() {
        let takes_value = word.to_str().and_then(SparkOption::named).is_some_and(|option| option.value.is_some());
        let is_application = plan.application.first().is_some_and(|application| application.shown() == word);
        let rest = words.by_ref().take(if is_application { usize::MAX } else { takes_value.into() });
        lines.push(std::iter::once(word).chain(rest).map(quote).collect::<Vec<_>>().join(" "));
    }
    lines
}

/// Bytes that are not text, or that a terminal would act on, are left for `printf` to write: `sh` has no `$'...'`.
fn quote(word: &OsStr) -> String {
    if let Some(text) = word.to_str().filter(|&text| escape(text) == text) {
        return prose::quote(text);
    }
    let bytes = word.as_bytes();
    // A shell drops the line ends at the end of what a command prints.
    let (body, line_ends) = bytes.split_at(bytes.iter().rposition(|&byte| byte != b'\n').map_or(0, |last| last + 1));
    let mut format = String::new();
    for (at, &byte) in body.iter().enumerate() {
        let is_special = b"%\\'!".contains(&byte) || at == 0 && byte == b'-';
        match byte {
            b' '..=b'~' if !is_special => format.push(byte.into()),
            _ => _ = write!(format, "\\{byte:03o}"),
        }
    }
    let line_ends = if line_ends.is_empty() { String::new() } else { format!("'{}'", "\n".repeat(line_ends.len())) };
    format!("\"$(printf '{format}')\"{line_ends}")
}
