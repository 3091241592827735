//! What sizing gives back. Every value that it fills is written here.

use crate::spark::conf::Conf;
use crate::spark::key::{self, Key};
use crate::spark::resources::Job;

/// Spark reads a count as a Java `int`.
pub const MAX_COUNT: u64 = i32::MAX as u64;

#[derive(Clone, Debug, Default)]
pub struct Sizing {
    /// The values that someone set, with those that are filled so far.
    pub conf: Conf,
    pub filled: Vec<Filled>,
    /// The arithmetic: a label and a sentence for each step.
    pub steps: Vec<(&'static str, String)>,
    pub notes: Vec<String>,
    /// What was left for a shared cluster's other users, each as a clause.
    pub held_back: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Filled {
    pub key: Key,
    pub value: String,
    pub from_run: bool,
}

impl Sizing {
    pub(super) fn around(set: &Conf) -> Self {
        Self { conf: set.clone(), ..Self::default() }
    }

    /// A key that has a value keeps it.
    pub(super) fn fill(&mut self, key: &Key, value: impl ToString, from_run: bool) {
        if !self.conf.has(key) {
            self.conf.set(key, value.to_string());
            self.filled.push(Filled { key: key.clone(), value: value.to_string(), from_run });
        }
    }

    /// As `fill`, but it also replaces a value that sizing has filled.
    pub(super) fn refill(&mut self, key: &Key, value: impl ToString) {
        if let Some(filled) = self.filled.iter_mut().find(|filled| filled.key == *key) {
            filled.value = value.to_string();
            self.conf.set(key, &filled.value);
        } else {
            self.fill(key, value, false);
        }
    }

    /// Asks for so many executors of so many cores, by the key that the job's manager heeds.
    pub(super) fn fill_count(&mut self, job: Job, count: u64, cores: u64, from_run: bool) {
        let key = job.count_key();
        let value = if job.is_dynamic() {
            // Spark refuses a maximum below the number that it starts with.
            count.max(job.initial_executors().unwrap_or(1)).max(1)
        } else if *key == key::CORES_MAX {
            count.max(1).saturating_mul(cores)
        } else {
            count.max(1)
        };
        self.fill(key, value.min(MAX_COUNT), from_run);
    }

    pub(super) fn has_filled(&self, key: &Key) -> bool {
        self.filled.iter().any(|filled| filled.key == *key)
    }

    pub(super) fn step(&mut self, label: &'static str, text: String) {
        self.steps.push((label, text));
    }

    pub(super) fn hold_back(&mut self, clause: impl Into<String>) {
        self.held_back.push(clause.into());
    }
}
