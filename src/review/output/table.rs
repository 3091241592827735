//! Figures in columns.

use crate::base::table::lines;
use crate::base::text::BOLD;
use crate::runs::amount::Bytes;

/// The first row is the heading.
pub fn table<const N: usize>(rows: &[[String; N]], sides: &[u8; N], columns: usize) -> String {
    let styled = |(number, line)| if number == 0 { format!("{BOLD}{line}{BOLD:#}\n") } else { format!("{line}\n") };
    lines(rows, sides, columns).enumerate().map(styled).collect()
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
