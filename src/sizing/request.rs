//! What sizing is given, and what it gives back.

use super::advice::Advice;
use super::driver_limits::DriverLimits;
use crate::cluster::shape::Shape;
use crate::profile::SizingOptions;
use crate::spark::conf::Conf;
use crate::spark::key::{self, Key};
use crate::spark::resources::Job;
use crate::spark::size::Mib;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// With the values that someone set.
    pub job: Job<'a>,
    pub capacity: Capacity<'a>,
    pub options: &'a SizingOptions,
    /// A `--num-executors` that Spark drops on standalone.
    pub dropped_count: Option<u64>,
    /// The memory of the machine that a client-mode driver runs on.
    pub machine: Option<Mib>,
    pub driver_limits: DriverLimits,
    /// Why the application may size its executors in a way that we cannot see.
    pub unread: Option<&'a str>,
    pub advice: Option<&'a Advice>,
    /// Set keys that `--resize` lets sizing replace.
    pub replaceable: &'a [Key],
}

/// What the job is sized for.
#[derive(Clone, Copy)]
pub enum Capacity<'a> {
    Local,
    Cluster(&'a Shape, Scope),
    /// A cluster that did not answer.
    Undetected,
    Unknown,
}

/// How much of a cluster a launch is sized for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Declared,
    /// `--cluster auto`.
    Whole,
    /// Detected unasked, on a cluster that others use too.
    Shared,
}

#[derive(Debug, Default)]
pub struct Sizing {
    pub filled: Vec<Filled>,
    /// The arithmetic: a label and a sentence for each step.
    pub steps: Vec<(&'static str, String)>,
    pub notes: Vec<String>,
}

#[derive(Debug)]
pub struct Filled {
    pub key: Key,
    pub value: String,
    pub from_run: bool,
}

impl Sizing {
    pub fn fill(&mut self, key: &Key, value: impl ToString, from_run: bool) {
        self.filled.push(Filled { key: key.clone(), value: value.to_string(), from_run });
    }

    pub fn has_filled(&self, key: &Key) -> bool {
        self.filled.iter().any(|filled| filled.key == *key)
    }

    pub fn step(&mut self, label: &'static str, text: String) {
        self.steps.push((label, text));
    }

    pub fn append(&mut self, other: Self) {
        self.filled.extend(other.filled);
        self.steps.extend(other.steps);
        self.notes.extend(other.notes);
    }

    /// `conf` with the filled values added.
    pub fn applied_to(&self, conf: &Conf) -> Conf {
        let mut conf = conf.clone();
        self.filled.iter().for_each(|filled| conf.set(&filled.key, &filled.value));
        conf
    }
}

/// Fills the maximum of dynamic allocation with a profile's `max_executors`, which holds however little else is filled.
pub fn fill_max_executors(request: &Request, sizing: &mut Sizing) {
    let job = request.job;
    if let Some(most) = request.options.max_executors
        && !job.conf.has(&key::MAX_EXECUTORS)
    {
        // Spark refuses a maximum below the number that it starts with.
        let most = most.max(job.initial_executors().unwrap_or(1)).clamp(1, i32::MAX as u64);
        sizing.fill(&key::MAX_EXECUTORS, most, false);
    }
}
