//! What a log lacks, and what in it had to be left out.

use super::parts::Part;
use super::stream::{Ending, Reading};
use crate::runs::amount::Count;
use crate::runs::run::Run;

/// More may have held whole stages, so the run counts as lacking events.
const MAX_HARMLESS_LINES: u64 = 10;

#[derive(Default)]
pub struct Flaws {
    /// How the last file that was read ended.
    ending: Option<Ending>,
    next_number: Option<u64>,
    is_compacted: bool,
    lacks_part: bool,
    damaged_lines: u64,
    first_damaged: Option<String>,
    strays: Vec<String>,
}

impl Flaws {
    pub fn add_part(&mut self, part: &Part, is_only: bool, reading: &Reading) {
        self.lacks_part |= matches!(self.ending.replace(reading.ending), Some(Ending::Cut | Ending::Corrupt));
        self.is_compacted |= part.is_compacted();
        if let Some(number) = part.number() {
            self.add_number(number);
        }
        if let Some((count, line)) = reading.damaged {
            self.damaged_lines += count;
            let file = if is_only { String::new() } else { format!(" of {}", part.file_name()) };
            self.first_damaged.get_or_insert(format!("line {line}{file}"));
        }
    }

    /// A part's number, which Spark has in the file's name, and Databricks in its first event.
    pub fn add_number(&mut self, number: u64) {
        self.lacks_part |= self.next_number.replace(number.saturating_add(1)).is_some_and(|next| next != number);
    }

    pub fn add_stray(&mut self, part: &Part) {
        self.strays.push(part.file_name().to_owned());
    }

    pub fn is_cut(&self) -> bool {
        self.ending != Some(Ending::Whole)
    }

    pub fn note(self, run: &mut Run) {
        if let Some(first) = self.strays.first() {
            run.notes.push(match self.strays.len() {
                1 => format!("{first} is left out, as it is no part of the log"),
                count => format!("{first} and {} more are left out, as they are no part of the log", count - 1),
            });
        }
        run.is_damaged = self.damaged_lines > 0 || self.ending == Some(Ending::Corrupt);
        if let Some(first) = &self.first_damaged {
            run.notes.push(match self.damaged_lines {
                1 => format!("{first} is damaged, and is left out"),
                count => format!("{} lines are damaged, and are left out; the first is {first}", Count(count)),
            });
        }
        let gap = if self.is_compacted {
            Some("the History Server compacted this log and dropped its finished jobs")
        } else if self.lacks_part {
            Some("a file of this rolling log is missing or cut short")
        } else {
            run.application.start.is_none().then_some("the start of the run is not in this log")
        };
        run.notes.extend(gap.map(|gap| format!("{gap}, so the figures cover only what is left")));
        if gap.is_some() || self.damaged_lines > MAX_HARMLESS_LINES {
            run.mark_missing_events();
        }
        let so_far = "the run is in progress or was killed, and the figures cover it so far";
        run.notes.extend(match self.ending {
            _ if run.finished => None,
            Some(Ending::Corrupt) => {
                Some("the rest of the log cannot be decompressed, so the figures cover only its start".to_owned())
            }
            Some(Ending::Cut) => Some(format!("the log is cut short in the middle of an event: {so_far}")),
            _ => Some(format!("the log stops before the run's end: {so_far}")),
        });
    }
}
