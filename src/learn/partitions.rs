//! Learns how many partitions a job needs.

use super::recent::Recent;
use crate::review::{Tuning, pressure};
use crate::runs::recorded;
use crate::sizing::{Advice, Bound, Learned};
use crate::spark::conf::Conf;
use crate::spark::key::{self, Key};

/// Partitions never become fewer. Adaptive execution merges those that a small day does not need.
pub fn learn(recent: &Recent, of_newest: Vec<Tuning>, advice: &mut Advice) {
    let tunings: Vec<_> = recent.all.iter().flat_map(pressure).chain(of_newest).collect();
    let is_adaptive = !recent.newest.conf.is_off(&key::ADAPTIVE_EXECUTION);
    let base = recent.base(&key::SHUFFLE_PARTITIONS);
    let sparks_default = base.job().with(&Conf::default()).shuffle_partitions();
    let was_sized = recorded::filled(&base.conf, &key::SHUFFLE_PARTITIONS).is_some();
    let had = base.job().shuffle_partitions().max(if is_adaptive && !was_sized { sparks_default } else { 1 });
    let has_shuffle = advice.shuffle.is_some() || base.conf.has(&key::SHUFFLE_PARTITIONS);
    let mut suggest = |key: &Key, had: Option<u64>, needed: Option<u64>| {
        if let Some(count) = had.max(needed) {
            advice.suggested.set(key, count);
        }
        advice.learned.extend(needed.map(|count| Learned::count(key, Bound::AtLeast, count)));
    };
    let needed = tunings.iter().filter_map(|tuning| tuning.partitions).max();
    suggest(&key::SHUFFLE_PARTITIONS, (has_shuffle || needed.is_some()).then_some(had), needed);
    let needed = tunings.iter().filter_map(|tuning| tuning.parallelism).max();
    suggest(
        &key::DEFAULT_PARALLELISM,
        recent.base(&key::DEFAULT_PARALLELISM).job().count(&key::DEFAULT_PARALLELISM),
        needed,
    );
}
