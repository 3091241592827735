//! `gc-pressure`: tasks spent much of their time waiting for the garbage collector.

use crate::review::draft::Draft;
use crate::review::tuning::Tuning;
use crate::runs::Run;
use crate::runs::amount::{Fraction, Millis};

const HIGH: Fraction = Fraction(0.1);

/// A young JVM collects this much while its heap grows to size.
const TRIVIAL: Millis = Millis::seconds(2);

pub fn find(run: &Run) -> Option<Draft> {
    let fraction = run.gc_fraction().filter(|&fraction| fraction > HIGH && run.work.gc_time >= TRIVIAL)?;
    let (fix, tuning) = if run.is_heap_nearly_empty() {
        // In a short run that is only the heap growing to size.
        let peak = run.well_sampled_peak_heap()?;
        let fix = format!("the heap peaked at {peak}, so a larger one will not help: try -Xms or another collector");
        (fix, Tuning::default())
    } else {
        let more = Tuning::more_heap(run);
        (format!("give each task more heap: {}", more.words(run)), more)
    };
    Some(Draft {
        check: "gc-pressure",
        evidence: format!(
            "garbage collection took {fraction} of task time ({} of {}) in a heap of {}",
            run.work.gc_time,
            run.work.run_time,
            run.heap(),
        ),
        fix,
        tuning,
    })
}
