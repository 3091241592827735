//! Something wrong that a check found in a launch, or that a review found in a run.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub check: &'static str,
    pub level: Level,
    pub key: Option<String>,
    /// What was set, where, and what comes of it. Secrets are already hidden.
    pub message: String,
    pub fix: String,
}
