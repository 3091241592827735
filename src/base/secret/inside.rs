//! Secrets that stand in a longer text after their names.

use std::ops::Range;

use super::names::{NameKind, says_nothing};
use super::words::{is_name_byte, is_number, words};

/// The values of `name=value`, `name: value`, `--name value` and `<name>value` whose names say that they are secret.
pub fn assigned_secrets(text: &str, judge: impl Fn(&str) -> NameKind) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let run_from =
        |start: usize, belongs: fn(u8) -> bool| start + bytes[start..].iter().take_while(|&&b| belongs(b)).count();
    let mut spans = Vec::new();
    let mut at = 0;
    while at < bytes.len() {
        let span = at..run_from(at, is_name_byte);
        at = span.end.max(at + 1);
        if span.is_empty() {
            continue;
        }
        let name = &text[span.clone()];
        let before = span.start.checked_sub(1).map(|index| bytes[index]);
        let sign = run_from(span.end, |b| b"\"'\\ \t".contains(&b));
        let start = match bytes.get(sign) {
            Some(b'=') if sign == span.end => sign + 1,
            Some(b'=') => run_from(sign + 1, |b| b == b' '),
            Some(b':') if sign > span.end || bytes.get(sign + 1) == Some(&b' ') => run_from(sign + 1, |b| b == b' '),
            Some(b':') if assigns_by_bare_colon(before, name, &text[sign + 1..]) => sign + 1,
            Some(b'>') if before == Some(b'<') => sign + 1,
            Some(_) if name.starts_with("--") && bytes[span.end] == b' ' => run_from(span.end, |b| b == b' '),
            // SQL's `OPTIONS (password 'x')`.
            _ if matches!(&bytes[span.end..], [b' ', b'\'' | b'"', ..]) => span.end + 1,
            _ => continue,
        };
        // The name is judged first: finding every value's end would take quadratic time.
        let is_access_code = name == "code" && matches!(before, Some(b'?' | b'&'));
        let name = if is_access_code { NameKind::SecretIfToken } else { judge(name) };
        if name != NameKind::Harmless {
            let end = value_end(text, start, before, bytes[sign] == b':');
            let value = text[start..end].trim_matches(['"', '\'']);
            if !says_nothing(value) && name.holds_secret(value) {
                spans.push(start..end);
            }
            // A value that is no secret may hold one, but only a short one is worth searching again.
            if spans.last() == Some(&(start..end)) || end - start > 256 {
                at = at.max(end);
            }
        }
    }
    spans
}

/// `password:x` assigns. Other colons stand between a class path's entries, the parts of Maven coordinates, or a host
/// and its port.
fn assigns_by_bare_colon(before: Option<u8>, name: &str, rest: &str) -> bool {
    if matches!(before, Some(b'/' | b':' | b'@')) || rest.starts_with('/') {
        return false;
    }
    let port: String = rest.chars().take(6).take_while(char::is_ascii_alphanumeric).collect();
    let ends_in_secret = words(name).last().is_some_and(|last| NameKind::of(last) != NameKind::Harmless);
    ends_in_secret && !name.contains("secretsmanager") && !(is_number(&port) && port.len() <= 5)
}

/// Where a value ends, by its own quotes or by the character before its name.
fn value_end(text: &str, start: usize, before_name: Option<u8>, after_colon: bool) -> usize {
    let rest = &text.as_bytes()[start..];
    let until = |from: usize, stops: &[u8]| {
        (from..rest.len()).find(|&index| stops.contains(&rest[index]) && (index == 0 || rest[index - 1] != b'\\'))
    };
    let length = match (rest.first(), before_name) {
        (Some(&quote @ (b'"' | b'\'')), _) => until(1, &[quote]).map(|end| end + 1),
        (Some(b'{'), _) => until(1, b"}").map(|end| end + 1),
        (Some(b'\\'), _) => None,
        (_, Some(quote @ (b'"' | b'\''))) if !after_colon => until(0, &[quote]),
        (_, Some(b'?' | b'&')) => until(0, b"& \t\n"),
        (_, Some(b'<')) => until(0, b"<"),
        (_, Some(b';')) => until(0, b";\n"),
        _ if after_colon => until(0, b"\n"),
        _ => until(0, b" \t\n"),
    };
    start + length.unwrap_or(rest.len())
}
