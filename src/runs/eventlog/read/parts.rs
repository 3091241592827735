//! The files that make up a rolling log: their order, and whether any is missing.

use super::stream::Ending;

pub struct Part {
    pub name: String,
    pub size: u64,
}

impl Part {
    /// The N of a rolling log's `events_N_ID`.
    fn index(&self) -> Option<u64> {
        self.name.rsplit('/').next()?.strip_prefix("events_")?.split_once('_')?.0.parse().ok()
    }

    /// Databricks moves the events so far to `eventlog-DATE--TIME.gz`, and goes on in `eventlog`.
    fn databricks_rank(&self) -> Option<(bool, &str)> {
        let rest = self.name.rsplit('/').next()?.strip_prefix("eventlog")?.trim_end_matches(".gz");
        (rest.is_empty() || rest.starts_with("-2")).then_some((rest.is_empty(), rest))
    }

    fn is_compacted(&self) -> bool {
        self.name.ends_with(".compact")
    }
}

/// A rolling log's event files in order. A compacted file stands for itself and all before it.
pub fn rolled(mut files: Vec<Part>) -> Vec<Part> {
    if files.iter().any(|file| file.databricks_rank().is_some()) {
        files.retain(|file| file.databricks_rank().is_some());
        files.sort_by(|one, other| one.databricks_rank().cmp(&other.databricks_rank()));
        return files;
    }
    // A compaction that is still being written is named `.compact.inprogress`.
    files.retain(|file| file.index().is_some() && !file.name.ends_with(".inprogress"));
    files.sort_by_key(|file| (file.index(), file.is_compacted()));
    files.split_off(files.iter().rposition(Part::is_compacted).unwrap_or(0))
}

/// Why events are missing from before the last one.
pub fn gap(parts: &[Part], has_start: bool, endings: &[Ending]) -> Option<&'static str> {
    let first = parts[0].index().unwrap_or(1);
    let is_in_sequence = parts.iter().zip(first..=u64::MAX).all(|(part, n)| part.index().unwrap_or(n) == n);
    if parts[0].is_compacted() {
        Some("the History Server compacted this log and dropped its finished jobs")
    } else if !is_in_sequence || endings[..endings.len() - 1].contains(&Ending::Cut) {
        Some("a file of this rolling log is missing or cut short")
    } else {
        (!has_start).then_some("the start of the run is not in this log")
    }
}
