//! How large a heap this process's limits and the machine's free memory allow.

use super::placement::round_heap;
use crate::spark::size::Mib;

/// Address space for classes, compiled code and libraries. Spark 4.3 on Java 17 reserved 1.6g.
const JVM_ADDRESS_SPACE: Mib = Mib::gib(2);
/// The part of it that is written to, which `ulimit -d` counts.
const JVM_DATA: Mib = Mib(768);
const MALLOC_ARENA: Mib = Mib(64);
/// The stacks of the threads that the JVM and Spark start for each core.
const STACKS_PER_CORE: Mib = Mib(16);

/// What limits a driver that starts now, besides the size of the machine.
#[derive(Clone, Copy, Debug, Default)]
pub struct DriverLimits {
    /// The memory that no other process is using.
    pub available: Option<Mib>,
    /// `ulimit -v`.
    pub address_space: Option<Mib>,
    /// `ulimit -d`.
    pub data: Option<Mib>,
    pub cores: u64,
    /// How many arenas the C library may reserve for a process with many threads.
    pub malloc_arenas: u64,
}

impl DriverLimits {
    /// The largest heap under each limit, with the reason. Each is half of what the limit leaves, since the JVM allows
    /// direct buffers as much again.
    pub(super) fn largest_heaps(self, off_heap: Mib) -> impl Iterator<Item = (Mib, String)> {
        let stacks = STACKS_PER_CORE * self.cores;
        let limits = [
            (self.available, Mib(0), "that is available now"),
            (
                self.address_space,
                JVM_ADDRESS_SPACE + MALLOC_ARENA * self.malloc_arenas + stacks,
                "that ulimit -v leaves",
            ),
            (self.data, JVM_DATA + stacks, "that ulimit -d leaves"),
        ];
        limits.into_iter().filter_map(move |(limit, reserved, origin)| {
            let left = limit? - reserved - off_heap;
            Some((round_heap(left / 2), format!("half of the {left} {origin}")))
        })
    }
}
