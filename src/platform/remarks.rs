//! What the user must be told about an export.

use crate::spark::key::Key;

pub struct Remarks {
    platform: &'static str,
    pub warnings: Vec<Warning>,
    pub notes: Vec<String>,
}

pub struct Warning {
    pub key: Option<Key>,
    /// Whether the job cannot run as it is.
    pub is_refusal: bool,
    pub message: String,
    pub fix: String,
}

impl Remarks {
    pub fn new(platform: &'static str) -> Self {
        Self { platform, warnings: Vec::new(), notes: Vec::new() }
    }

    /// `what` is the rest of a sentence that starts with the platform's name.
    pub fn refuse(&mut self, key: Option<&Key>, what: &str, fix: &str) {
        let message = format!("{} {what}", self.platform);
        self.warnings.push(Warning { key: key.cloned(), is_refusal: true, message, fix: fix.to_owned() });
    }

    pub fn limit(&mut self, key: Option<&Key>, what: &str, count: usize, max: usize, fix: &str) {
        if count > max {
            self.refuse(key, &format!("takes at most {max} {what}, and this job has {count}"), fix);
        }
    }

    pub fn warn(&mut self, key: Option<&Key>, message: String, fix: &str) {
        self.warnings.push(Warning { key: key.cloned(), is_refusal: false, message, fix: fix.to_owned() });
    }

    pub fn left_out(&mut self, key: Option<&Key>, what: &str, fix: &str) {
        self.warn(key, format!("the export for {} leaves out {what}", self.platform), fix);
    }
}
