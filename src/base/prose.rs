//! Small pieces of the sentences that messages are made of.

use std::fmt::Display;

/// `1 node`, `2 nodes`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `a`, `a and b`, `a, b and c`; a long list ends in `and 7 more`.
pub fn listed<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    const MAX_ITEMS: usize = 12;
    let mut items = items.into_iter();
    let mut words: Vec<String> = items.by_ref().take(MAX_ITEMS).map(|item| item.to_string()).collect();
    match items.count() {
        0 => {}
        more => words.push(format!("{more} more")),
    }
    match words.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => words.concat(),
    }
}

/// The name that a mistyped one most likely meant.
pub fn nearest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const MAX_LENGTH: usize = 100;
    let typed = Some(typed).filter(|typed| typed.len() <= MAX_LENGTH)?.to_lowercase();
    let max_edits = (typed.len() / 3).max(1);
    let near = names.into_iter().filter(|name| name.len().abs_diff(typed.len()) <= max_edits);
    let edits = near.map(|name| (strsim::osa_distance(&typed, &name.to_lowercase()), name));
    edits.min().filter(|&(edits, _)| edits <= max_edits).map(|(_, name)| name)
}

/// Advice for a name that is not among `names`.
pub fn instead<'a>(typed: &str, names: impl IntoIterator<Item = &'a str> + Clone) -> String {
    match nearest(typed, names.clone()) {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("the choices are {}", listed(names)),
    }
}

/// The start of a value that is too long to quote whole.
pub fn excerpt(text: &str) -> String {
    cut(text, 72)
}

/// Ends with `...` if it was longer.
pub fn cut(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// A word as it must be typed to a shell, after the command's name.
pub fn quote(word: &str) -> String {
    // `shell_words` would quote every `key=value`, and leaves braces and `!` to be expanded.
    let is_plain = !word.is_empty()
        && !word.starts_with('=')
        && word.chars().all(|c| c.is_alphanumeric() || "-_./:,=@+%".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
