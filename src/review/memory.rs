//! How much memory a run needed, and how much answers a shortage. Findings and learning both use these rules.

use crate::runs::Run;
use crate::runs::outcome::{Lack, Shortage};
use crate::sizing::PARTITION;
use crate::spark::key::{self, Key};
use crate::spark::resources::{DEFAULT_HEAP, MAX_COMPACT_HEAP, RESERVED_HEAP};
use crate::spark::size::{Mib, Unit};

pub const STEP: Mib = Mib(128);
/// Some large sorts always spill. Past this much heap for a task, spilling is the cheaper way.
pub const AMPLE_HEAP_PER_TASK: Mib = Mib::gib(8);
const HEADROOM: f64 = 1.2;
/// YARN rounds a container up to this by default, so a smaller rise can leave it as it was.
const ALLOCATION_STEP: Mib = Mib::gib(1);

/// A heap is only as good as the number of tasks that share it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Heap {
    pub size: Mib,
    pub cores: u64,
}

impl Heap {
    pub fn of(run: &Run) -> Self {
        Self { size: run.heap(), cores: run.cores_per_executor() }
    }

    /// Twice this memory for each task, with at most `cores`: by the heap while that can grow, then by fewer cores.
    pub fn doubled(self, cores: u64, min_cores: u64) -> Self {
        let size = (self.size * 2 * cores / self.cores).round_up(STEP).max(self.size);
        let largest = MAX_COMPACT_HEAP.max(self.size);
        if size <= largest {
            Self { size, cores }
        } else if size * 3 / 4 <= largest {
            Self { size: largest, cores }
        } else if cores / 2 >= min_cores {
            self.doubled(cores / 2 / min_cores * min_cores, min_cores)
        } else {
            Self { size, cores }
        }
    }

    /// The size that gives the tasks of so many cores no less than they have in this one.
    pub fn size_for(self, cores: u64) -> Mib {
        if cores > self.cores { (self.size * cores / self.cores).round_up(STEP) } else { self.size }
    }
}

/// The heap that would have done for this run, with headroom. `None` where the log cannot tell.
pub fn needed_heap(run: &Run) -> Option<Mib> {
    let peak = run.well_sampled_peak_heap()?;
    // Tasks get only a part of the heap, and would spill in one that merely holds the peak. Each keeps room for a partition.
    let of_task = if run.off_heap() > Mib(0) { Mib(0) } else { Mib::ceil(run.work.peak_task_memory.0) };
    let pool = of_task.max(PARTITION) * run.tasks_per_executor();
    let pool = pool.max(Mib::ceil(run.peak_pool.0));
    let needed = Mib::ceil(peak.0).max(pool.scaled(1.0 / run.job().memory_fraction()) + RESERVED_HEAP);
    Some(needed.scaled(HEADROOM).round_up(STEP).max(DEFAULT_HEAP))
}

impl Lack {
    /// `None` where no setting limits that memory.
    pub fn of(run: &Run, shortage: Shortage) -> Option<Self> {
        let doubled = |shortage, had: Mib| Some(Self { shortage, had, next: had * 2 });
        match (shortage, run.conf.size(&key::PYSPARK_MEMORY, Unit::Mib)) {
            (Shortage::Heap, _) => doubled(shortage, run.heap()),
            (Shortage::Driver, _) => doubled(shortage, run.driver_heap()),
            (Shortage::Python, Some(limit)) => doubled(shortage, limit),
            (Shortage::OffHeap, _) => doubled(shortage, Some(run.off_heap()).filter(|size| size.0 > 0)?),
            // Only containers have an overhead.
            _ if run.is_local() || run.is_standalone() => None,
            _ => Some(Self {
                shortage: Shortage::Overhead,
                had: run.job().executor().overhead(),
                next: more_overhead(run),
            }),
        }
    }
}

pub fn key_of(shortage: Shortage, is_local: bool) -> &'static Key {
    match shortage {
        Shortage::Heap if !is_local => &key::EXECUTOR_MEMORY,
        Shortage::Heap | Shortage::Driver => &key::DRIVER_MEMORY,
        Shortage::Overhead => &key::EXECUTOR_OVERHEAD,
        Shortage::Python => &key::PYSPARK_MEMORY,
        Shortage::OffHeap => &key::OFF_HEAP_SIZE,
    }
}

/// A manager limits the whole container, so what ran out includes the part of the heap that was not in use.
fn more_overhead(run: &Run) -> Mib {
    let executor = run.job().executor();
    let overhead = executor.overhead();
    let container = executor.footprint().round_up(ALLOCATION_STEP);
    let outside = run.peak_heap.map_or(Mib(0), |peak| container - Mib::ceil(peak.0));
    let past_rounding = overhead + (container - executor.footprint()) + ALLOCATION_STEP / 2;
    (overhead * 2).max(overhead + outside / 2).max(past_rounding).round_up(STEP)
}
