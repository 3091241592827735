//! Styles, escaping and layout that every page shares.

use std::borrow::Cow;

use anstyle::{AnsiColor, Style};
use textwrap::{Options, WordSplitter};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const ACCENT: Style = AnsiColor::Cyan.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const ERROR: Style = AnsiColor::Red.on_default().bold();

/// Shows control characters as escapes, so that a value cannot move the cursor, forge a line or reorder text.
/// A no-break space is shown too, since it passes for a blank.
pub fn escape(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| {
        c.is_control() || matches!(c, '\u{a0}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
    };
    if text.bytes().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~')) || !text.contains(is_unsafe) {
        return text.into();
    }
    text.chars().map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// Columns on a terminal.
pub fn width(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.width() }
}

/// Spaces that bring `text` to `columns`.
pub fn padding(text: &str, columns: usize) -> String {
    " ".repeat(columns.saturating_sub(width(text)))
}

/// Cuts the middle out of text that is wider than `columns`: both ends of a path or a list say the most.
pub fn shorten(text: &str, columns: usize) -> Cow<'_, str> {
    if width(text) <= columns {
        return text.into();
    }
    let fitting = |chars: &mut dyn Iterator<Item = char>, mut room: usize| -> usize {
        let fits = |c: &char| room.checked_sub(c.width().unwrap_or(0)).map(|left| room = left).is_some();
        chars.take_while(fits).map(char::len_utf8).sum()
    };
    let room = columns.saturating_sub(3);
    let head = fitting(&mut text.chars(), room / 2);
    let tail = fitting(&mut text.chars().rev(), room - room / 2);
    format!("{}...{}", &text[..head], &text[text.len() - tail..]).into()
}

/// Breaks text into lines of at most `columns`, and keeps every character. It breaks a list after its separators, and
/// an item only where that alone is too long.
pub fn fold(text: &str, columns: usize) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut rest = text;
    loop {
        let mut used = 0;
        let overflows = |(_, c): &(usize, char)| {
            used += c.width().unwrap_or(0);
            used > columns
        };
        let Some((edge, first)) = rest.char_indices().find(overflows) else { break };
        let ends_item = |&(at, sign): &(usize, &str)| at > 2 && (sign != ":" || !rest[at + 1..].starts_with("//"));
        let after = |signs: &[char]| rest[..edge].rmatch_indices(signs).find(ends_item).map(|(at, _)| at + 1);
        let end = if first == ' ' { Some(edge + 1) } else { after(&[' ', ',']) };
        let end = end.or_else(|| after(&[':'])).or_else(|| after(&['/', '.']));
        let (line, after_line) = rest.split_at(end.unwrap_or(if edge == 0 { first.len_utf8() } else { edge }));
        lines.push(line);
        rest = after_line;
    }
    if !rest.is_empty() {
        lines.push(rest);
    }
    lines
}

/// One paragraph with its line end: escaped, and wrapped to the terminal where there is one. `lead` may be styled.
pub fn paragraph(lead: &str, indent: &str, text: &str, columns: Option<usize>) -> String {
    let text = escape(text);
    let Some(columns) = columns else { return format!("{lead}{text}\n") };
    let options = Options::new(columns).initial_indent(lead).subsequent_indent(indent);
    textwrap::fill(&text, options.break_words(false).word_splitter(WordSplitter::NoHyphenation)) + "\n"
}

/// Indented JSON with its line end.
pub fn json(value: &impl serde::Serialize) -> String {
    let json = serde_json::to_string_pretty(value).expect("every map that we print has text keys");
    // JSON allows these raw, but a terminal acts on them.
    let is_unsafe = |c: char| matches!(c, '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut safe = String::with_capacity(json.len() + 1);
    for c in json.chars().chain(['\n']) {
        if is_unsafe(c) { safe += &format!("\\u{:04x}", c as u32) } else { safe.push(c) }
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_shown_not_obeyed() {
        assert_eq!(escape("a\n\x1b[2Jé"), "a\\n\\u{1b}[2Jé");
    }

    #[test]
    fn shortening_keeps_both_ends_and_counts_columns() {
        assert_eq!(shorten("/usr/lib/hadoop/a.jar", 13), "/usr/...a.jar");
        assert_eq!(shorten("日本語の長い名前", 11), "日本...名前");
    }
}
