//! The sizes at which a job ran out of memory, from its recent runs and from what they carried forward.

use std::collections::BTreeMap;

use jiff::civil::Date;
use jiff::tz::TimeZone;

use crate::review::memory::{AMPLE_HEAP_PER_TASK, key_of};
use crate::review::pressure;
use crate::runs::Run;
use crate::runs::outcome::{Lack, Shortage};
use crate::runs::recorded::{self, FailedSize};
use crate::spark::conf::Conf;
use crate::spark::size::Mib;

/// Longer than a month, so that a month's end is remembered at the next.
const DAYS_CARRIED: i32 = 45;
const MAX_GROWTHS: u8 = 2;

#[derive(Default)]
pub struct FailedSizes {
    sizes: Vec<FailedSize>,
    /// The shortages since the last run that had none.
    series: BTreeMap<Shortage, Series>,
    is_local: bool,
}

#[derive(Clone, Copy)]
struct Series {
    last: FailedSize,
    /// How often that memory grew, and still ran out.
    growths: u8,
}

impl FailedSizes {
    /// Days count up to the newest run, not to today: a job that has paused has not changed.
    pub fn of(runs: &[Run]) -> Self {
        let Some(newest) = runs.first() else { return Self::default() };
        let mut all = Self { is_local: newest.is_local(), ..Self::default() };
        let is_recent = |size: &FailedSize| (date(newest) - size.date).get_days() <= DAYS_CARRIED;
        for run in runs.iter().rev() {
            // This launch saw more of the series than we may, and has recorded which of its sizes count.
            all.sizes.retain(|size| !recorded::has_stopped_growing(&run.conf, size.lack.shortage));
            recorded::failed_sizes(&run.conf).filter(is_recent).for_each(|size| all.keep(size));
            all.add(run);
        }
        all
    }

    fn add(&mut self, run: &Run) {
        if run.is_whole() && run.deaths.is_empty() {
            self.series.clear();
        }
        // The job has shown again that such a heap would be too small.
        let peak = run.peak_heap.map_or(Mib(0), |peak| Mib::floor(peak.0));
        for size in self.sizes.iter_mut().filter(|size| size.lack.shortage == Shortage::Heap && peak >= size.lack.had) {
            size.date = size.date.max(date(run));
        }
        // A heap that slowed the job down is remembered too, or the job would shrink back to it.
        let has_room_to_grow = run.heap() * 2 <= AMPLE_HEAP_PER_TASK * run.tasks_per_executor();
        if has_room_to_grow && run.deaths.is_empty() && pressure(run).any(|tuning| tuning.heap.is_some()) {
            let lack = Lack { shortage: Shortage::Heap, had: run.heap(), next: run.heap() * 2 };
            self.keep(FailedSize { lack, cores: run.cores_per_executor(), date: date(run) });
        }
        let has_spilled_off_heap = run.deaths.is_empty() && pressure(run).any(|tuning| tuning.off_heap.is_some());
        if let Some(lack) = Lack::of(run, Shortage::OffHeap).filter(|_| has_spilled_off_heap) {
            self.keep(FailedSize { lack, cores: run.cores_per_executor(), date: date(run) });
        }
        for lack in run.deaths.keys().filter_map(|&shortage| Lack::of(run, shortage)) {
            let size = FailedSize { lack, cores: run.cores_per_executor(), date: date(run) };
            let growths = match self.series.get(&lack.shortage) {
                _ if recorded::has_stopped_growing(&run.conf, lack.shortage) => MAX_GROWTHS,
                Some(Series { last, growths }) => {
                    growths + u8::from(lack.had > last.lack.had || size.cores < last.cores)
                }
                None => 0,
            };
            self.series.insert(lack.shortage, Series { last: size, growths });
            // After that, size is not what is wrong.
            if growths < MAX_GROWTHS {
                self.keep(size);
            }
        }
    }

    /// Keeps only what no other size covers, by being as large and as recent.
    fn keep(&mut self, new: FailedSize) {
        let covers = |one: &FailedSize, other: &FailedSize| {
            let is_as_large =
                one.lack.next >= other.lack.next && one.lack.next * other.cores >= other.lack.next * one.cores;
            one.lack.shortage == other.lack.shortage && is_as_large && one.date >= other.date
        };
        if !self.sizes.iter().any(|kept| covers(kept, &new)) {
            self.sizes.retain(|kept| !covers(&new, kept));
            self.sizes.push(new);
        }
    }

    pub fn of_kind(&self, shortage: Shortage) -> impl Iterator<Item = &FailedSize> {
        self.sizes.iter().filter(move |size| size.lack.shortage == shortage)
    }

    pub fn has_grown_once(&self, shortage: Shortage) -> bool {
        self.series.get(&shortage).is_some_and(|series| series.growths == 1)
    }

    fn stopped(&self) -> impl Iterator<Item = Lack> {
        self.series.values().filter(|series| series.growths >= MAX_GROWTHS).map(|series| series.last.lack)
    }

    pub fn why_stopped(&self) -> Option<String> {
        let lack = self.stopped().next()?;
        let key = key_of(lack.shortage, self.is_local);
        Some(format!(
            "sizing has stopped growing {key}: it grew twice, to {}, and the job still ran out of that memory",
            lack.had
        ))
    }

    /// What the next run records.
    pub fn properties(&self) -> Conf {
        let sizes = Vec::from_iter(self.sizes.iter().map(ToString::to_string));
        let stopped = Vec::from_iter(self.stopped().map(|lack| lack.shortage.name()));
        let lists = [(recorded::FAILED.clone(), sizes.join(",")), (recorded::STOPPED.clone(), stopped.join(","))];
        lists.into_iter().filter(|(_, list)| !list.is_empty()).collect()
    }
}

fn date(run: &Run) -> Date {
    TimeZone::UTC.to_datetime(run.application.start.unwrap_or(run.end).timestamp()).date()
}
