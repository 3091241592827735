//! The driver's heap, as far as this machine and this process's limits allow it.

use super::placement::round_heap;
use super::request::{Request, Sizing};
use crate::spark::key;
use crate::spark::resources::{DEFAULT_HEAP, MAX_COMPACT_HEAP};

/// In local mode the driver runs the tasks too.
pub fn fill_driver(request: &Request, sizing: &mut Sizing) {
    let Some(machine) = request.machine else { return };
    if request.job.conf.has(&key::DRIVER_MEMORY) {
        return;
    }
    let advised = request.advised_memory(&key::DRIVER_MEMORY);
    let mut limits = request.driver_limits;
    let by_rule = round_heap(machine / 4).min(MAX_COMPACT_HEAP);
    let (usual, reason) = match advised {
        Some(advised) if request.advice.is_some_and(|advice| advice.wants_usual_heap) && advised < by_rule => {
            (by_rule, "after two failures, a quarter of")
        }
        Some(advised) => (advised.min(round_heap(machine * 3 / 4)), "as earlier runs suggest, within"),
        None => (by_rule, "at most 31g, and a quarter of"),
    };
    if advised.is_some() {
        // The run has shown that the job needs this heap, however busy the machine is.
        limits.available = None;
    }
    let tightest = limits.largest_heaps(request.job.executor().off_heap).filter(|&(heap, _)| heap < usual).min();
    let (heap, reason) = tightest.unwrap_or_else(|| (usual, format!("{reason} this machine's {machine}")));
    if heap > DEFAULT_HEAP || advised.is_some() && heap == DEFAULT_HEAP {
        sizing.step("driver", format!("{heap}: {reason}"));
        sizing.fill(&key::DRIVER_MEMORY, heap, advised.is_some());
    } else if usual > DEFAULT_HEAP {
        sizing.notes.push(format!("the driver keeps Spark's heap of 1g, since {reason} is no more than that"));
    }
}
