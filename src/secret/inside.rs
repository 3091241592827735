//! Where in a longer text its secrets stand.

use std::ops::Range;

use super::names::is_name_byte;

/// The values of `name=value`, `name: value` and `--name value` whose names are secret.
pub fn assigned_secrets(text: &str, is_secret: impl Fn(&str, &str) -> bool) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let run_from =
        |start: usize, belongs: fn(u8) -> bool| start + bytes[start..].iter().take_while(|&&b| belongs(b)).count();
    let (mut spans, mut at) = (Vec::new(), 0);
    while at < bytes.len() {
        let name = at..run_from(at, is_name_byte);
        at = name.end.max(at + 1);
        if name.is_empty() {
            continue;
        }
        let before = name.start.checked_sub(1).map(|index| bytes[index]);
        let sign = run_from(name.end, |b| b"\"'\\ \t".contains(&b));
        let start = match bytes.get(sign) {
            Some(b'=') if sign == name.end => sign + 1,
            Some(b'=') => run_from(sign + 1, |b| b == b' '),
            // A bare colon only parts a class path's entries, or a host from its port.
            Some(b':') if sign > name.end || bytes.get(sign + 1) == Some(&b' ') => run_from(sign + 1, |b| b == b' '),
            Some(_) if text[name.clone()].starts_with("--") && bytes[name.end] == b' ' => {
                run_from(name.end, |b| b == b' ')
            }
            _ => continue,
        };
        // The name is judged first: finding every value's end would take quadratic time.
        if is_secret(&text[name.clone()], "?") {
            let end = value_end(text, start, before, bytes[sign] == b':');
            if is_secret(&text[name], &text[start..end]) {
                spans.push(start..end);
            }
            at = at.max(end);
        }
    }
    spans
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
        (_, Some(b';')) => until(0, b";\n"),
        _ if after_colon => until(0, b"\n"),
        _ => until(0, b" \t\n"),
    };
    start + length.unwrap_or(rest.len())
}

/// The passwords of `scheme://user:password@host`, and of Oracle's `thin:user/password@host`.
pub fn url_passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
    let words = text
        .split_inclusive([' ', '\n'])
        .scan(0, |next, word| Some((std::mem::replace(next, *next + word.len()), word)));
    words.filter_map(|(offset, word)| {
        let end = word.rfind('@')?;
        let start = match word[..end].find(":thin:") {
            Some(driver) => driver + word[driver..end].find('/')? + 1,
            None => word[..end].match_indices("://").find_map(|(scheme, _)| {
                let authority = &word[scheme + 3..end];
                let colon = authority.find([':', '/']).filter(|&at| authority.as_bytes()[at] == b':')?;
                let after_digits = authority[colon + 1..].trim_start_matches(|c: char| c.is_ascii_digit());
                let is_port =
                    after_digits.len() < authority.len() - colon - 1 && after_digits.starts_with(['/', ',', '?', ';']);
                (!is_port).then_some(scheme + 3 + colon + 1)
            })?,
        };
        (start < end).then_some(offset + start..offset + end)
    })
}
