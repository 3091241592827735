//! Lays the trace's rows out in three columns: key, value and origin.

use std::fmt::Write;

use anstyle::Style;

use super::row::{MAX_LOGGED_WIDTH, Row};
use crate::base::text::{ACCENT, DIM, GOOD, WARNING, fold, padding, shorten, width};
use crate::settings::Source;

/// A longer key or value does not widen its column.
const MAX_KEY_WIDTH: usize = 44;
const MAX_VALUE_WIDTH: usize = 32;
const MIN_ORIGIN_WIDTH: usize = 18;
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
        _ = writeln!(text, "{0}{1}{0:#}", style(row.source), row.origin);
    }
    text
}

/// Nothing is cut. A long key stands above its row, and a long value below it.
pub fn for_terminal(rows: &[Row], columns: usize) -> String {
    let key_column = widest(rows, |row| &row.key, MAX_KEY_WIDTH.min(columns / 2));
    let value_at = GAP + key_column + GAP;
    let value_column = widest(rows, |row| &row.value, columns.saturating_sub(value_at + GAP + MIN_ORIGIN_WIDTH));
    let origin_at = value_at + value_column + GAP;
    let own_lines = |cell: &str, indent: usize| -> String {
        let lines = fold(cell, columns.saturating_sub(indent));
        lines.iter().map(|line| format!("{:indent$}{}\n", "", line.trim_end())).collect()
    };
    let mut text = String::new();
    for row in rows {
        let key_fits = width(&row.key) <= key_column;
        let value_fits = width(&row.value) <= value_column;
        if !key_fits {
            text += &own_lines(&row.key, GAP);
        }
        let key = if key_fits { &*row.key } else { "" };
        let value = if value_fits { &*row.value } else { "" };
        let mut left = format!("  {key}{}  {value}", padding(key, key_column));
        let style = style(row.source);
        for line in fold(&row.origin, columns.saturating_sub(origin_at)) {
            _ = writeln!(text, "{left}{}{style}{}{style:#}", padding(&left, origin_at), line.trim_end());
            left.clear();
        }
        if !value_fits {
            text += &own_lines(&row.value, VALUE_INDENT);
        }
    }
    text
}

/// The widest of a column's cells that are no wider than `max`.
fn widest<'a>(rows: &'a [Row<'a>], cell: fn(&'a Row<'a>) -> &'a str, max: usize) -> usize {
    rows.iter().map(|row| width(cell(row))).filter(|&length| length <= max).max().unwrap_or(0)
}
