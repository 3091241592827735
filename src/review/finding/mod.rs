//! One file a finding. Each has its thresholds at its top, and one line in `drafts`.

mod failed;
mod gc_pressure;
mod idle_cores;
mod not_granted;
mod out_of_memory;
mod skew;
mod spill;
mod unused_memory;

use super::draft::Draft;
use crate::runs::{Run, Workload};

/// The gravest first.
pub fn drafts(run: &Run) -> Vec<Draft> {
    let mut drafts = Vec::from_iter(failed::find(run));
    drafts.extend(out_of_memory::find(run));
    drafts.extend(pressure(run));
    // A run that was short of memory has none to give back, whatever its samples say.
    let unused_memory = if drafts.is_empty() { unused_memory::find(run) } else { None };
    let skew = skew::find(run);
    // The cores of a failed run idle while its last tasks are tried again.
    let is_judged = run.failure.is_none() && !run.may_have_failed && run.workload == Workload::Batch;
    let idle_cores = if is_judged { idle_cores::find(run, skew.is_some()) } else { None };
    drafts.extend([not_granted::find(run), skew, idle_cores, unused_memory].into_iter().flatten());
    drafts
}

/// The findings of a run that was slowed by too little memory.
pub fn pressure(run: &Run) -> impl Iterator<Item = Draft> {
    spill::find(run).into_iter().chain(gc_pressure::find(run))
}
