//! `gc-pressure`: tasks spent much of their time waiting for the garbage collector.

use crate::review::amount::{Fraction, Millis};
use crate::review::change::{Change, Verdict};
use crate::review::run::Run;

const HIGH: Fraction = Fraction(0.1);

/// A young JVM collects this much while its heap grows to size.
const TRIVIAL: Millis = Millis::seconds(2);

pub fn find(run: &Run) -> Option<Verdict> {
    let fraction = run.gc_fraction().filter(|&fraction| fraction > HIGH && run.work.gc_time >= TRIVIAL)?;
    let change = Change::more_memory(run);
    Some(Verdict {
        check: "gc-pressure",
        evidence: format!(
            "garbage collection took {fraction} of task time ({} of {}) in a heap of {}",
            run.work.gc_time,
            run.work.run_time,
            run.heap(),
        ),
        fix: format!("give each task more heap: {}", change.words(run)),
        change,
    })
}
