//! Lays the trace's rows out in columns.

use std::borrow::Cow;
use std::fmt::Write;

use anstyle::Style;

use super::row::Row;
use crate::render::text::{ACCENT, DIM, GOOD, WARNING, padding, shorten, width};
use crate::setting::Source;

/// A log has no edge, but a class path of 900 characters helps no one there either.
const WIDEST_LOGGED_VALUE: usize = 100;
/// A longer key or value pushes its own row along, and leaves the others aligned.
const WIDEST_KEY_COLUMN: usize = 44;
const WIDEST_VALUE_COLUMN: usize = 32;
const NARROWEST_VALUE: usize = 12;
/// The indent, and the spaces between three columns.
const GAPS: usize = 6;

pub fn style(source: Source) -> Style {
    match source {
        Source::Default | Source::Environment | Source::Site => DIM,
        Source::Sizing => GOOD,
        Source::Profile => ACCENT,
        Source::PropertiesFile | Source::Conf | Source::Flag => Style::new(),
        Source::Code => WARNING,
    }
}

pub struct Table<'a> {
    lines: Vec<Line<'a>>,
}

/// A row's cells as they will be shown, with the column at which the value and the tail start.
struct Line<'a> {
    key: Cow<'a, str>,
    value_at: usize,
    value: Cow<'a, str>,
    tail_at: usize,
    tail: &'a str,
    source: Source,
}

impl<'a> Table<'a> {
    pub fn new(rows: &'a [Row<'a>], columns: Option<usize>) -> Self {
        let widest = |cell: fn(&'a Row<'a>) -> &'a str, most: usize| {
            rows.iter().map(|row| width(cell(row))).filter(|&length| length <= most).max().unwrap_or(0)
        };
        let edge = columns.unwrap_or(usize::MAX);
        let key_column = widest(|row| &row.key, WIDEST_KEY_COLUMN.min(edge / 2));
        let beside = |tail: usize| edge.saturating_sub(key_column + tail + GAPS);
        // The site's values are long and their origins short; a launch's own are the other way round.
        let is_site = columns.is_some() && rows.iter().all(|row| row.site.is_some());
        let site_tail = is_site.then(|| widest(Row::shortest_tail, usize::MAX));
        let value_column = match (columns, site_tail) {
            (None, _) => widest(|row| &row.value, WIDEST_VALUE_COLUMN),
            (_, Some(tail)) => widest(|row| &row.value, usize::MAX).min(beside(tail)),
            (_, None) => widest(|row| &row.value, beside(widest(Row::usual_tail, edge / 3)).max(5)),
        };
        let line = |row: &'a Row| {
            // What the key and the value have between them.
            let room = edge.saturating_sub(GAPS + site_tail.unwrap_or_else(|| width(row.modest_tail())));
            let key_room = room.saturating_sub(width(&row.value).min(NARROWEST_VALUE));
            let key = shorten(&row.key, key_room.max(2 * NARROWEST_VALUE));
            let key_width = width(&key).max(key_column.min(key_room));
            let value = shorten(&row.value, room.saturating_sub(key_width).clamp(NARROWEST_VALUE, WIDEST_LOGGED_VALUE));
            let tail_at = (key_width + width(&value)).max((key_column + value_column).min(room)) + GAPS;
            let fitting = row.tails.iter().find(|tail| !is_site && tail_at + width(tail) <= edge);
            let tail = fitting.map_or(row.shortest_tail(), String::as_str);
            Line { key, value_at: key_width + 4, value, tail_at, tail, source: row.source }
        };
        Self { lines: rows.iter().map(line).collect() }
    }

    pub fn width(&self) -> usize {
        self.lines.iter().map(|line| line.tail_at + width(line.tail)).max().unwrap_or(0)
    }

    pub fn write(&self, text: &mut String) {
        for Line { key, value_at, value, tail_at, tail, source } in &self.lines {
            text.extend(["  ", key, &padding(key, value_at - 2), value, &padding(value, tail_at - value_at)]);
            _ = writeln!(text, "{0}{tail}{0:#}", style(*source));
        }
    }
}
