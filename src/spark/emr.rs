//! The workers of EMR Serverless.

use std::ops::RangeInclusive;

use super::size::Mib;

pub const DEFAULT_CORES: u64 = 4;
pub const DEFAULT_HEAP: Mib = Mib::gib(14);

/// The gigabytes, overhead included, that a worker of so many cores may have; `None` where there is no such worker.
pub fn worker_memory(cores: u64) -> Option<&'static [RangeInclusive<u64>]> {
    Some(match cores {
        1 => &[2..=8],
        2 => &[4..=16],
        4 => &[8..=30],
        8 => &[16..=60],
        16 => &[32..=120],
        32 => &[60..=60, 120..=120, 244..=244],
        _ => return None,
    })
}
