//! The trace's last line: the application and its arguments.

use super::row::MAX_LOGGED_WIDTH;
use crate::base::prose::quote;
use crate::base::text::{DIM, paragraph, shorten};
use crate::launch::shown::Argument;

/// A glob can give thousands. The dry run lists them all.
const MAX_WORDS: usize = 100;

pub fn line(words: &[Argument], columns: Option<usize>) -> String {
    if words.is_empty() {
        return String::new();
    }
    let mut shown: Vec<String> = words.iter().take(MAX_WORDS).map(|word| quoted(word, columns.is_none())).collect();
    if words.len() > MAX_WORDS {
        shown.push(format!("and {} more", words.len() - MAX_WORDS));
    }
    paragraph(&format!("{DIM}application:{DIM:#} "), "  ", &shown.join(" "), columns)
}

fn quoted(word: &Argument, is_for_log: bool) -> String {
    match word {
        Argument::Secret(shown) => shown.to_string(),
        Argument::Public(word) if is_for_log => {
            unlike_sparks_reports(quote(&shorten(&word.to_string_lossy(), MAX_LOGGED_WIDTH)))
        }
        Argument::Public(word) => quote(&word.to_string_lossy()),
    }
}

/// Airflow reads a launch's ids from its log, and would take an argument such as `application_17_0001`
/// for this run's. Empty quotes break the match, and a shell reads the word as before.
fn unlike_sparks_reports(mut word: String) -> String {
    for (start, next) in [("application", "0123456789_"), ("driver-", "0123456789-")] {
        let ends: Vec<usize> = word.rmatch_indices(start).map(|(at, _)| at + start.len()).collect();
        for end in ends {
            if word[end..].starts_with(|c| next.contains(c)) {
                word.insert_str(end, "''");
            }
        }
    }
    word
}
