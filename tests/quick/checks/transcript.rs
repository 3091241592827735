//! The findings of many launches, as one text for a snapshot.

use snapbox::data::Inline;
use snapbox::{IntoData, assert_data_eq};

use crate::support::Sandbox;

#[derive(Default)]
pub struct Transcript(String);

impl Transcript {
    /// Adds a line and its findings, of which there must be one at least. Gives the first fix.
    #[track_caller]
    pub fn add(&mut self, machine: &Sandbox, line: &str) -> String {
        let ran = machine.run(&format!("--dry-run --format json --no-sizing {line}"));
        let findings = ran.json()["findings"].as_array().unwrap().clone();
        ran.exits(findings.iter().any(|finding| finding["level"] == "error").into());
        self.0 += &format!("$ {}\n", line.replace(machine.root().to_str().unwrap(), "[ROOT]"));
        for finding in &findings {
            let [level, check, message, fix] =
                ["level", "check", "message", "fix"].map(|part| finding[part].as_str().unwrap());
            self.0 += &format!("{level}[{check}]: {message}\n  fix: {fix}\n");
        }
        findings.first().unwrap_or_else(|| panic!("{line} earns no finding"))["fix"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn assert_is(self, expected: Inline) {
        assert_data_eq!(self.0, expected.raw());
    }
}
