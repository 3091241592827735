//! Lays the trace's rows out in three columns: key, value and origin.

use std::collections::BTreeSet;
use std::fmt::Write;

use anstyle::Style;

use super::row::{MAX_LOGGED_WIDTH, Row};
use crate::base::text::{ACCENT, DIM, GOOD, WARNING, fold, padding, shorten, width};
use crate::settings::Source;

/// A longer key or value does not widen its column.
const MAX_KEY_WIDTH: usize = 44;
const MAX_VALUE_WIDTH: usize = 32;
const MIN_ORIGIN_WIDTH: usize = 16;
/// Before the key, and between columns.
const GAP: usize = 2;
/// Before a value that has lines of its own.
const VALUE_INDENT: usize = 6;

pub fn style(source: Source) -> Style {
    match source {
        Source::Default | Source::Sparkrig | Source::Environment | Source::Site => DIM,
        Source::Sizing => GOOD,
        Source::Profile => ACCENT,
        Source::PropertiesFile | Source::Conf | Source::Flag => Style::new(),
        Source::Code => WARNING,
    }
}

/// One line for each key, for `grep`. A long key or value pushes the rest of its own line along.
pub fn for_log(rows: &[Row]) -> String {
    let key_column = widest(rows, |row| &row.key, MAX_KEY_WIDTH);
    let value_column = widest(rows, |row| &row.value, MAX_VALUE_WIDTH);
    let mut text = String::new();
    for row in rows {
        let value = shorten(&row.value, MAX_LOGGED_WIDTH);
        let key_width = width(&row.key).max(key_column);
        let after_value = padding(&value, (key_column + value_column).saturating_sub(key_width));
        text.extend(["  ", &row.key, &padding(&row.key, key_column), "  ", &value, &after_value, "  "]);
        _ = writeln!(text, "{0}{1}{0:#}", style(row.source), row.origins[0]);
    }
    text
}

/// Whether every row fits a line of the terminal in its fullest wording.
fn fits(rows: &[Row], columns: usize) -> bool {
    let cells: [fn(&Row) -> usize; 3] = [|row| width(&row.key), |row| width(&row.value), |row| width(&row.origins[0])];
    cells.iter().map(|cell| GAP + rows.iter().map(cell).max().unwrap_or(0)).sum::<usize>() <= columns
}

/// Nothing is cut, and every origin starts in the same column. A value with no room beside its key goes below it.
pub fn for_terminal(rows: &[Row], columns: usize) -> String {
    let widest_key = if fits(rows, columns) { columns } else { MAX_KEY_WIDTH.min(columns / 2) };
    let value_at = GAP + widest(rows, |row| &row.key, widest_key) + GAP;
    let narrowest_origin = widest(rows, Row::shortest_origin, usize::MAX).min(MIN_ORIGIN_WIDTH);
    let origin_starts = rows.iter().map(|row| value_at + width(&row.value) + GAP);
    let origin_starts: BTreeSet<_> = origin_starts.filter(|at| at + narrowest_origin <= columns).collect();
    let layouts = origin_starts.into_iter().rev().chain([value_at]).map(|origin_at| {
        let mut text = String::new();
        rows.iter().for_each(|row| write_row(&mut text, row, value_at, origin_at, columns));
        text
    });
    // Values and origins compete for the width, and the split that wraps least is the easiest to read.
    layouts.min_by_key(|text| text.lines().count()).unwrap_or_default()
}

fn write_row(text: &mut String, row: &Row, value_at: usize, origin_at: usize, columns: usize) {
    let indented = |cell: &str, indent: usize| -> Vec<String> {
        fold(cell, columns.saturating_sub(indent)).iter().map(|line| format!("{:indent$}{line}", "")).collect()
    };
    let is_beside = GAP + width(&row.key) + GAP <= value_at && value_at + width(&row.value) + GAP <= origin_at;
    let left = if is_beside {
        vec![format!("  {}{}{}", row.key, padding(&row.key, value_at - GAP), row.value)]
    } else {
        [indented(&row.key, GAP), indented(&row.value, VALUE_INDENT)].concat()
    };
    let room = columns.saturating_sub(origin_at);
    let origin = row.origins.iter().find(|origin| width(origin) <= room).map_or(row.shortest_origin(), String::as_str);
    let origin = fold(origin, room);
    // A value between two lines of an origin would read as a part of it, so a long origin starts after the value.
    let (above, beside) = left.split_at(if origin.len() > 1 { left.len().saturating_sub(1) } else { 0 });
    above.iter().for_each(|line| _ = writeln!(text, "{}", line.trim_end()));
    write_beside(text, beside, &origin, origin_at, style(row.source));
}

/// Puts each line of the origin beside the next line on the left that leaves room for it.
fn write_beside(text: &mut String, left: &[String], origin: &[&str], origin_at: usize, style: Style) {
    let mut left = left.iter();
    let mut origin = origin.iter().peekable();
    while left.len() > 0 || origin.peek().is_some() {
        let line = left.next().map_or("", |line| line.trim_end());
        *text += line;
        if let Some(part) = origin.next_if(|_| line.is_empty() || width(line) + GAP <= origin_at) {
            _ = write!(text, "{}{style}{}{style:#}", padding(line, origin_at), part.trim_end());
        }
        text.push('\n');
    }
}

/// The widest of a column's cells that are no wider than `most`.
fn widest<'a>(rows: &'a [Row<'a>], cell: fn(&'a Row<'a>) -> &'a str, most: usize) -> usize {
    rows.iter().map(|row| width(cell(row))).filter(|&length| length <= most).max().unwrap_or(0)
}
