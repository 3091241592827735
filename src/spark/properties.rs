//! Java's `.properties` format, as Spark reads it.

use std::fmt::Write;
use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

use super::key::Key;
use crate::base::document::{Document, Place};
use crate::base::error::{Error, Result};

const BLANKS: [char; 3] = [' ', '\t', '\x0c'];
/// Far above any real file. It bounds the memory and the time that a launch takes.
const MAX_ENTRIES: usize = 100_000;

#[derive(Debug)]
pub struct Properties {
    pub document: Rc<Document>,
    /// In the file's order; of a repeated key the last counts.
    pub entries: Vec<Entry>,
}

#[derive(Debug)]
pub struct Entry {
    pub key: Key,
    /// As Java gives it. Spark then applies `trim`.
    pub value: String,
    /// The entry as written, with its continuation lines.
    pub place: Place,
}

impl Properties {
    pub fn parse(path: impl Into<PathBuf>, bytes: &[u8]) -> Result<Self> {
        let path = path.into();
        let text = String::from_utf8_lossy(bytes);
        let lines: Vec<_> = logical_lines(&text).take(MAX_ENTRIES + 1).collect();
        if lines.len() > MAX_ENTRIES {
            let error = Error::new(format!("{} has more keys than the limit of {MAX_ENTRIES}", path.display()));
            return Err(error.fix("check that it is the properties file you mean"));
        }
        let document = Document::new(path, text);
        let entries = lines.into_iter().map(|(line, span)| entry(&line, document.at(span))).collect::<Result<_>>()?;
        Ok(Self { document, entries })
    }
}

/// Spark trims a file's values, but for line ends.
pub fn trim(value: &str) -> &str {
    value.trim_matches(|c| c <= ' ' && c != '\r' && c != '\n')
}

/// One entry with its line end, in ASCII.
pub fn write(key: &str, value: &str) -> String {
    let mut line = String::new();
    escape(&mut line, key, |_, c| " =:#!".contains(c));
    line.push('=');
    escape(&mut line, value, |at, c| at == 0 && c == ' ');
    line + "\n"
}

fn escape(line: &mut String, text: &str, needs_backslash: impl Fn(usize, char) -> bool) {
    for (at, c) in text.char_indices() {
        match c {
            _ if c == '\\' || needs_backslash(at, c) => line.extend(['\\', c]),
            ' '..='~' => line.push(c),
            _ => c.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(line, "\\u{unit:04x}")),
        }
    }
}

/// Each entry with its continuation lines joined, and where it is written.
fn logical_lines(text: &str) -> impl Iterator<Item = (String, Range<usize>)> {
    let mut lines = natural_lines(text).peekable();
    std::iter::from_fn(move || {
        let mut logical = String::new();
        let mut start = 0;
        loop {
            let (offset, line) = lines.next()?;
            let text = line.trim_start_matches(BLANKS);
            if logical.is_empty() {
                start = offset + line.len() - text.len();
                if text.starts_with(['#', '!']) {
                    continue;
                }
            }
            let continues = (text.len() - text.trim_end_matches('\\').len()) % 2 == 1;
            logical += &text[..text.len() - usize::from(continues)];
            if !logical.is_empty() && (!continues || lines.peek().is_none()) {
                return Some((logical, start..offset + line.len()));
            }
        }
    })
}

/// Each line with its offset. `\n`, `\r` and `\r\n` all end one.
fn natural_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let offset = next;
        let rest = text.get(next..).filter(|rest| !rest.is_empty())?;
        let length = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
        next += length + if rest[length..].starts_with("\r\n") { 2 } else { 1 };
        Some((offset, &rest[..length]))
    })
}

fn entry(logical: &str, place: Place) -> Result<Entry> {
    let mut escaped = false;
    let ends_key = |c: char| {
        let ends = !escaped && (c == '=' || c == ':' || BLANKS.contains(&c));
        escaped = !escaped && c == '\\';
        ends
    };
    let (key, rest) = logical.split_at(logical.find(ends_key).unwrap_or(logical.len()));
    let rest = rest.trim_start_matches(BLANKS);
    let value = rest.strip_prefix(['=', ':']).unwrap_or(rest).trim_start_matches(BLANKS);
    match (unescape(key), unescape(value)) {
        (Some(key), Some(value)) => Ok(Entry { key: key.into(), value, place }),
        _ => {
            let at = place.span.start + place.text().find("\\u").unwrap_or(0);
            let error = place
                .document
                .at(at..at + 2)
                .error("Spark refuses this file: `\\u` must be followed by four hex digits");
            Err(error.fix("write each backslash twice, or use `/` in paths"))
        }
    }
}

fn unescape(text: &str) -> Option<String> {
    if !text.contains('\\') {
        return Some(text.to_owned());
    }
    let mut units = Vec::new();
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        let plain = match (c, if c == '\\' { chars.next() } else { None }) {
            (_, Some('u')) => {
                let unit = (0..4).try_fold(0, |unit, _| Some(unit * 16 + chars.next()?.to_digit(16)? as u16))?;
                units.push(unit);
                continue;
            }
            (_, Some('t')) => '\t',
            (_, Some('n')) => '\n',
            (_, Some('r')) => '\r',
            (_, Some('f')) => '\x0c',
            (_, Some(other)) | (other, None) => other,
        };
        units.extend_from_slice(plain.encode_utf16(&mut [0; 2]));
    }
    Some(String::from_utf16_lossy(&units))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<(String, String, usize)> {
        let entries = Properties::parse("f", text.as_bytes()).unwrap().entries;
        entries.into_iter().map(|entry| (entry.key.to_string(), entry.value, entry.place.line())).collect()
    }

    #[test]
    fn entries_keep_the_line_they_start_on() {
        let expected = [("a", "1 # one", 2), ("b", "x,y", 3), ("c", "", 6)];
        assert_eq!(
            read("# c\r\na\t1 # one\r\nb = x,\\\r\n  y\r\n\r\nc"),
            expected.map(|(k, v, line)| (k.into(), v.into(), line))
        );
    }

    #[test]
    fn a_windows_path_is_refused_with_its_line() {
        let error = Properties::parse("f", b"a 1\nspark.local.dir C:\\users").unwrap_err();
        assert_eq!(error.snippet.map(|snippet| (snippet.line, snippet.span)), Some((2, 18..20)));
    }

    #[test]
    fn what_is_written_reads_back() {
        let key = "#a b=c:\\";
        let value = " é🙂\n\\ = \"x\"";
        assert_eq!(read(&write(key, value)), [(key.into(), value.into(), 1)]);
    }
}
