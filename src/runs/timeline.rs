//! A number of cores over time, in constant memory however often it changes.

use std::collections::BTreeMap;

use super::amount::Millis;

const MAX_BUCKETS: usize = 4096;
const SLICES: u64 = 200;

/// Changes may come in any order. They are summed in buckets, which double in width when there are too many.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    buckets: BTreeMap<u64, Changes>,
    /// A bucket is `1 << scale` milliseconds wide.
    scale: u32,
}

/// Two sums from which the core time up to any later moment follows exactly.
#[derive(Clone, Copy, Debug, Default)]
struct Changes {
    millicores: i128,
    weighted_by_time: i128,
}

impl Changes {
    fn add(&mut self, other: Self) {
        self.millicores += other.millicores;
        self.weighted_by_time += other.weighted_by_time;
    }

    fn core_millis_until(self, moment: u64) -> f64 {
        (self.millicores * i128::from(moment) - self.weighted_by_time) as f64 / 1000.0
    }
}

impl Timeline {
    pub fn add(&mut self, from: Millis, until: Millis, millicores: u32) {
        self.change(from, millicores.into());
        self.change(until.max(from), -i128::from(millicores));
    }

    fn change(&mut self, at: Millis, millicores: i128) {
        let change = Changes { millicores, weighted_by_time: millicores * i128::from(at.0) };
        self.buckets.entry(at.0 >> self.scale).or_default().add(change);
        while self.buckets.len() > MAX_BUCKETS {
            self.scale += 1;
            for (index, changes) in std::mem::take(&mut self.buckets) {
                self.buckets.entry(index / 2).or_default().add(changes);
            }
        }
    }

    /// Cores times the time for which they were held.
    pub fn core_time(&self) -> Millis {
        Millis(self.core_millis_until(u64::MAX) as u64)
    }

    /// The mean number of cores in each of `slices` equal parts of a period.
    pub fn means(&self, from: Millis, until: Millis, slices: usize) -> Vec<f64> {
        let edge = |slice: usize| from.0 + (u128::from((until - from).0) * slice as u128 / slices as u128) as u64;
        let mean =
            |start: u64, end: u64| (self.core_millis_until(end) - self.core_millis_until(start)) / (end - start) as f64;
        (0..slices).map(|slice| mean(edge(slice), edge(slice + 1).max(edge(slice) + 1))).collect()
    }

    /// The period from the first change until `end` in slices, each as its length and its mean number of cores.
    pub fn slices(&self, end: Millis) -> impl Iterator<Item = (Millis, f64)> {
        let start = self.buckets.keys().next().map_or(end, |index| Millis(index << self.scale)).min(end);
        let count = (end - start).0.clamp(1, SLICES);
        self.means(start, end, count as usize).into_iter().map(move |mean| (Millis((end - start).0 / count), mean))
    }

    /// For how long there were more than so many cores.
    pub fn time_above(&self, cores: f64, end: Millis) -> Millis {
        // Rounding leaves a trace in a slice that had none.
        Millis(self.slices(end).filter(|&(_, mean)| mean > cores + 0.001).map(|(length, _)| length.0).sum())
    }

    /// Exact at a bucket's edges, and interpolated between them.
    fn core_millis_until(&self, moment: u64) -> f64 {
        let index = moment >> self.scale;
        let mut sum = Changes::default();
        self.buckets.range(..index).for_each(|(_, &changes)| sum.add(changes));
        let Some(&inside) = self.buckets.get(&index) else { return sum.core_millis_until(moment) };
        let start = index << self.scale;
        let width = 1 << self.scale;
        let before = sum.core_millis_until(start);
        sum.add(inside);
        before + (sum.core_millis_until(start.saturating_add(width)) - before) * (moment - start) as f64 / width as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_changes_keep_the_total_exact_and_the_memory_bounded() {
        let start = 1_800_000_000_000;
        let mut timeline = Timeline::default();
        for task in (0..100_000).rev() {
            let cores = if task < 50_000 { 4000 } else { 1000 };
            timeline.add(Millis(start + task * 10), Millis(start + task * 10 + 10), cores);
        }
        assert!(timeline.buckets.len() <= MAX_BUCKETS);
        assert_eq!(timeline.core_time(), Millis(2_500_000));
        let means = timeline.means(Millis(start), Millis(start + 1_000_000), 4);
        assert_eq!(means.iter().map(|mean| (mean * 100.0).round()).collect::<Vec<_>>(), [400.0, 400.0, 100.0, 100.0]);
    }
}
