//! What a change to the profile files does to each job and profile. Fields of the JSON may be added, never renamed.

use std::fmt::Write;

use serde_json::json;

use super::compare::{Change, Comparison, Difference, Status};
use crate::base::text::{self, BOLD, DIM, ERROR, GOOD, escape};

pub fn text(Comparison { revision, differences, notes }: &Comparison) -> String {
    let section = |difference: &Difference| {
        let mut text = format!("{BOLD}{}{BOLD:#}{}\n", escape(&difference.owner.to_string()), status(difference));
        let mut when = &None;
        for change in &difference.changes {
            if let Some(range) = change.when.as_ref().filter(|_| change.when != *when) {
                _ = writeln!(text, "  {DIM}when {range}{DIM:#}");
            }
            when = &change.when;
            let indent = if when.is_some() { "    " } else { "  " };
            for (sign, style, value) in [('-', ERROR, &change.before), ('+', GOOD, &change.after)] {
                let Some(value) = value else { continue };
                _ = writeln!(text, "{indent}{style}{sign}{style:#} {} = {}", escape(&label(change)), escape(value));
            }
        }
        text
    };
    let notes = notes.iter().map(|note| format!("{BOLD}note:{BOLD:#} {}\n", escape(note)));
    page(notes.chain(differences.iter().map(section)), &escape(revision))
}

pub fn markdown(Comparison { revision, differences, notes }: &Comparison) -> String {
    let section = |difference: &Difference| {
        let kind = if difference.owner.is_job { "Job" } else { "Profile" };
        let mut text = format!("### {kind} {}{}\n", code(&difference.owner.name), status(difference));
        if !difference.changes.is_empty() {
            text += "\n| Key | Before | After |\n| --- | --- | --- |\n";
        }
        for change in &difference.changes {
            let when = change.when.as_ref().map(|range| format!(" when {}", code(range))).unwrap_or_default();
            let [before, after] = [&change.before, &change.after].map(|value| match value.as_deref() {
                None => "not set".to_owned(),
                Some("") => "empty".to_owned(),
                Some(value) => code(value),
            });
            let row = [code(&label(change)) + &when, before, after].map(|cell| cell.replace('|', "\\|"));
            _ = writeln!(text, "| {} |", row.join(" | "));
        }
        text
    };
    let notes = notes.iter().map(|note| format!("**Note:** {}\n", code(note)));
    page(notes.chain(differences.iter().map(section)), &code(revision))
}

/// After a note, it would be too much to say that nothing differs.
fn page(sections: impl Iterator<Item = String>, revision: &str) -> String {
    let page = sections.collect::<Vec<_>>().join("\n");
    if page.is_empty() { format!("No job or profile differs from {revision}.\n") } else { page }
}

pub fn json(Comparison { revision, differences, notes }: &Comparison) -> String {
    let of_kind = |is_job: bool| -> serde_json::Map<_, _> {
        let entry =
            |found: &Difference| (found.owner.name.clone(), json!({"status": found.status, "changes": found.changes}));
        differences.iter().filter(|found| found.owner.is_job == is_job).map(entry).collect()
    };
    text::json(
        &json!({"format": 1, "revision": revision, "notes": notes, "jobs": of_kind(true), "profiles": of_kind(false)}),
    )
}

fn status(difference: &Difference) -> &'static str {
    match difference.status {
        Status::Added => " (added)",
        Status::Removed => " (removed)",
        Status::Changed => "",
    }
}

fn label(Change { field, key, .. }: &Change) -> String {
    match *field {
        "append" => format!("{key} (appended)"),
        "vars" | "env" | "sizing" => format!("{field}.{key}"),
        _ => key.clone(),
    }
}

/// Inside a code span, no text can become a link, a mention or HTML.
fn code(text: &str) -> String {
    let text = escape(text);
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let space = if longest_run > 0 { " " } else { "" };
    format!("{fence}{space}{text}{space}{fence}")
}
