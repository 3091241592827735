//! Fills the driver's heap.

use super::filled::Sizing;
use super::placement::{Obstacle, admits, largest_heap, max_heap_on, obstacle, round_heap};
use super::request::{Capacity, Request};
use super::sizer::{MAX_DRIVER_HEAP, Sizer};
use crate::spark::key;
use crate::spark::master::DeployMode;
use crate::spark::resources::{Container, DEFAULT_HEAP, MAX_COMPACT_HEAP, Role};
use crate::spark::size::Mib;

/// In local mode the driver runs the tasks too.
pub fn fill_local(request: &Request, sizing: &mut Sizing) {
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
        Some(advised) => (advised.min(max_heap_on(machine)), "as earlier runs suggest, within"),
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

/// The suggested heap of a cluster's driver, as far as there is room for it where it runs.
pub fn fill_learned(request: &Request, sizing: &mut Sizing) {
    let Some(advised) = request.advised_memory(&key::DRIVER_MEMORY) else { return };
    let mut limits = Vec::new();
    if request.job.mode == DeployMode::Client {
        limits.extend(request.machine.map(max_heap_on));
        limits.extend(request.driver_limits.largest_heaps(Mib(0)).map(|(heap, _)| heap));
    } else if let Capacity::Cluster(shape, _) = request.capacity
        && let Some(driver) = request.job.companion().filter(|companion| companion.role == Role::Driver)
    {
        let starts = |heap| {
            heap <= advised && !matches!(obstacle(shape, &driver.sized(driver.cores, heap)), Some(Obstacle::Memory(_)))
        };
        if !starts(advised) {
            limits.push(largest_heap(DEFAULT_HEAP, starts).unwrap_or(DEFAULT_HEAP));
        }
    }
    let heap = limits.into_iter().fold(advised, |heap, limit| heap.min(limit.max(DEFAULT_HEAP)));
    sizing.step(
        "driver",
        format!("{heap}: as earlier runs suggest{}", if heap < advised { ", as far as it fits" } else { "" }),
    );
    sizing.fill(&key::DRIVER_MEMORY, heap, true);
}

/// A driver as large as its executors, where no earlier run tells more.
pub fn fill_beside(request: &Request, sizer: &Sizer, executor: &Container, sizing: &mut Sizing) {
    if !sizer.fills_driver {
        if !sizer.job.conf.has(&key::DRIVER_MEMORY) {
            sizing.hold_back("leaves the driver's memory alone");
        }
        return;
    }
    let mut bounds = Vec::new();
    if sizer.job.mode == DeployMode::Client {
        bounds.extend(request.machine.map(|machine| (round_heap(machine / 4), "a quarter of this machine".to_owned())));
        bounds.extend(request.driver_limits.largest_heaps(Mib(0)));
    }
    bounds.push((executor.heap.min(MAX_DRIVER_HEAP), "the executor's heap, at most 4g".to_owned()));
    let Some((heap, bound)) = bounds.into_iter().min_by_key(|&(heap, _)| heap) else { return };
    let driver = sizer.companion_of(executor).filter(|companion| companion.role == Role::Driver);
    if heap >= DEFAULT_HEAP && driver.is_none_or(|driver| admits(sizer.shape, &driver)) {
        sizing.step("driver", format!("{heap}: {bound}"));
        sizing.fill(&key::DRIVER_MEMORY, heap, false);
    }
}
