//! How a finding speaks of the choice of an interpreter.

use crate::base::prose::{excerpt, quote};
use crate::check::draft::{Draft, Severity};
use crate::check::launch::Launch;
use crate::runtime::python::{self, Choice, ChosenBy};

/// `PYSPARK_PYTHON=python3.9`.
pub fn cite(launch: &Launch, choice: Choice) -> String {
    match choice.by {
        ChosenBy::Setting(setting) => launch.cite(setting),
        ChosenBy::Variable(name) => format!("{name}={}", excerpt(&launch.redactor.value(name, choice.name))),
        ChosenBy::Default => format!("{} (Spark's default)", choice.name),
    }
}

/// How to choose another interpreter in the way that this one was chosen.
pub fn choose(launch: &Launch, choice: Choice, name: &str) -> String {
    match choice.by {
        ChosenBy::Setting(setting) => launch.revalued(setting, name),
        ChosenBy::Variable(variable) => format!("export {variable}={}", quote(name)),
        ChosenBy::Default => format!("export {}={}", python::VARIABLE, quote(name)),
    }
}

pub fn draft(severity: Severity, choice: Choice, message: String, fix: String) -> Draft {
    let draft = Draft::new(severity, message, fix);
    if let ChosenBy::Setting(setting) = choice.by { draft.keyed(&setting.key) } else { draft }
}
