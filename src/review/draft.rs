//! A finding before it has its level.

use super::tuning::Tuning;

pub struct Draft {
    pub check: &'static str,
    /// What was measured, in one short sentence.
    pub evidence: String,
    pub fix: String,
    pub tuning: Tuning,
}
