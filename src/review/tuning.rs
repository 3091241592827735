//! What a finding would change in the next run.

use super::memory::Heap;
use crate::runs::{Run, recorded};
use crate::spark::conf::Conf;
use crate::spark::key::{self, Key};
use crate::spark::size::Mib;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tuning {
    pub partitions: Option<u64>,
    pub parallelism: Option<u64>,
    pub heap: Option<Mib>,
    pub off_heap: Option<Mib>,
    pub cores: Option<u64>,
    /// Any other settings.
    pub others: Vec<(Key, String)>,
}

impl Tuning {
    /// Twice the heap for each task.
    pub fn more_heap(run: &Run) -> Self {
        let had = Heap::of(run);
        let next = had.doubled(had.cores, run.min_cores());
        Self {
            heap: Some(next.size).filter(|&size| size != had.size),
            cores: Some(next.cores).filter(|&cores| cores != had.cores),
            ..Self::default()
        }
    }

    /// The same where the heap can grow. Fewer cores would cost more time than a slow heap does.
    pub fn larger_heap(run: &Run) -> Self {
        Some(Self::more_heap(run)).filter(|tuning| tuning.cores.is_none()).unwrap_or_default()
    }

    pub fn setting(key: &Key, value: impl ToString) -> Self {
        Self { others: vec![(key.clone(), value.to_string())], ..Self::default() }
    }

    /// One that meets both: the more partitions and memory, the fewer cores.
    pub fn and(self, other: Self) -> Self {
        let least = |one: Option<u64>, another: Option<u64>| one.into_iter().chain(another).min();
        Self {
            partitions: self.partitions.max(other.partitions),
            parallelism: self.parallelism.max(other.parallelism),
            heap: self.heap.max(other.heap),
            off_heap: self.off_heap.max(other.off_heap),
            cores: least(self.cores, other.cores),
            others: [self.others, other.others].concat(),
        }
    }

    /// As properties for this run, without the partitions that it had already.
    pub fn conf(&self, run: &Run) -> Conf {
        let numbers = [
            (&key::SHUFFLE_PARTITIONS, self.partitions.filter(|&count| count != run.job().shuffle_partitions())),
            (&key::DEFAULT_PARALLELISM, self.parallelism),
            (&key::EXECUTOR_CORES, self.cores),
        ];
        let mut sizes =
            [(run.heap_key(), self.heap), (&key::OFF_HEAP_SIZE, self.off_heap), (&key::EXECUTOR_OVERHEAD, None)];
        // Sizing made these by splitting one heap, and would choose the others anew once one is set.
        if self.heap.or(self.off_heap).is_some() && recorded::filled(&run.conf, &key::OFF_HEAP_SIZE).is_some() {
            for (key, size) in &mut sizes {
                *size = size.or_else(|| recorded::filled(&run.conf, key)?.parse().ok());
            }
        }
        let sizes = sizes.into_iter().filter_map(|(key, size)| Some((key.clone(), size?.to_string())));
        let numbers = numbers.into_iter().filter_map(|(key, number)| Some((key.clone(), number?.to_string())));
        numbers.chain(sizes).chain(self.others.iter().cloned()).collect()
    }

    /// Some advice, and then any settings that go with it.
    pub fn after(&self, advice: &str, run: &Run) -> String {
        match self.words(run) {
            words if words.is_empty() => advice.to_owned(),
            words if advice.contains(':') => format!("{advice} ({words})"),
            words => format!("{advice}: {words}"),
        }
    }

    /// `spark.a=1 and spark.b=2`, for a sentence.
    pub fn words(&self, run: &Run) -> String {
        self.conf(run).iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(" and ")
    }
}
