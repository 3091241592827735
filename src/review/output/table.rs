//! Figures in columns.

use crate::base::text::{BOLD, escape, padding, shorten, width};
use crate::runs::amount::Bytes;

/// A last column that holds names is cut to the screen, but not below this.
const MIN_NAME_WIDTH: usize = 12;

/// The first row is the heading. `sides` has a `<` or `>` for each column's alignment.
pub fn table(rows: &[Vec<String>], sides: &str, columns: usize) -> String {
    let widest = |column: usize| rows.iter().map(|row| width(&escape(&row[column]))).max().unwrap_or(0);
    let widths: Vec<usize> = (0..sides.len()).map(widest).collect();
    let mut text = String::new();
    for (number, row) in rows.iter().enumerate() {
        let mut line = String::new();
        for (column, side) in sides.chars().enumerate() {
            let cell = escape(&row[column]);
            let padding = padding(&cell, widths[column]);
            line += &match side {
                '>' => format!("{padding}{cell}  "),
                _ if column + 1 < sides.len() => format!("{cell}{padding}  "),
                _ => shorten(&cell, columns.saturating_sub(width(&line)).max(MIN_NAME_WIDTH)).into_owned(),
            };
        }
        let line = line.trim_end();
        text += &if number == 0 { format!("{BOLD}{line}{BOLD:#}\n") } else { format!("{line}\n") };
    }
    text
}

pub fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".to_owned(), |value| value.to_string())
}

pub fn amount(bytes: Bytes) -> String {
    or_dash(Some(bytes).filter(|bytes| bytes.0 > 0))
}

/// To two or three digits, since a short run costs a small part of an hour.
pub fn hours(hours: f64) -> String {
    let decimals = [100.0, 10.0, 0.1].iter().filter(|&&least| hours < least).count();
    format!("{hours:.decimals$}")
}
