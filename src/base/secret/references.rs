//! Text of a profiles file, in which a `${{ name }}` only says where a secret comes from.

use std::ops::Range;

use super::Redactor;
use super::shown::Shown;
use super::words::is_name_byte;

struct Reference<'a> {
    name: &'a str,
    whole: Range<usize>,
    /// Its default, or whatever else follows the name.
    literal: Range<usize>,
}

/// No service issues a shorter token, nor one of only so few capitals. Such a one is a word, or a coin's symbol.
const MIN_TOKEN_LENGTH: usize = 6;
const MAX_SYMBOL_LENGTH: usize = 10;

impl Redactor {
    /// Whether the name says that this is a secret, and the looks of the value add nothing to that.
    pub fn is_named_secret(&self, name: &str, value: &str) -> bool {
        let is_symbol = |part: &str| part.len() <= MAX_SYMBOL_LENGTH && part.bytes().all(|it| it.is_ascii_uppercase());
        let deciding = if value.len() < MIN_TOKEN_LENGTH || value.split(',').all(is_symbol) {
            name.to_ascii_lowercase().replace("token", "")
        } else {
            name.to_owned()
        };
        self.is_secret(&deciding, "word") && self.is_secret(name, value)
    }

    /// As `value`, but each reference stays as it is written, except for a default that is a secret.
    pub fn written_value(&self, key: &str, value: &str) -> Shown {
        if self.hides_everything() {
            return self.value(key, value);
        }
        self.around_references(value, |text| self.secrets_in_value(key, text))
    }

    /// As `words`, with the references kept in the same way.
    pub fn written_words(&self, words: &[String]) -> Vec<Shown> {
        let show = |(word, shown): (&String, Shown)| {
            if shown.is_public() || !word.contains("${{") {
                return shown;
            }
            // An option before it may be what makes the whole word a secret.
            self.written_value(if shown == Shown::secret() { "secret" } else { "" }, word)
        };
        words.iter().zip(self.words(words)).map(show).collect()
    }

    /// The names of the references that would be in a secret, if each stood for `sample`.
    pub fn secret_references<'a>(&self, key: &str, value: &'a str, sample: &str) -> Vec<&'a str> {
        let mut text = String::new();
        let mut starts = Vec::new();
        let mut done = 0;
        for Reference { name, whole, .. } in references(value) {
            text += &value[done..whole.start];
            starts.push((name, text.len()));
            text += sample;
            done = whole.end;
        }
        let secrets = self.secrets_in_value(key, &(text + &value[done..]));
        let is_secret = |start: &usize| secrets.iter().any(|secret| secret.contains(start));
        starts.into_iter().filter(|(_, start)| is_secret(start)).map(|(name, _)| name).collect()
    }

    /// `find` gives the secrets of a text. It sees harmless words in place of each reference.
    pub(super) fn around_references(&self, text: &str, find: impl Fn(&str) -> Vec<Range<usize>>) -> Shown {
        let references = references(text);
        if references.is_empty() {
            return Shown::masked(text, find(text), Vec::new());
        }
        let mut filled = text.to_owned();
        for Reference { whole, .. } in &references {
            filled.replace_range(whole.clone(), &"word-".chars().cycle().take(whole.len()).collect::<String>());
        }
        let mut is_hidden = vec![false; text.len()];
        find(&filled).into_iter().chain(self.declared_in(text)).for_each(|secret| is_hidden[secret].fill(true));
        for Reference { name, whole, literal } in references {
            let default = &text[literal.clone()];
            let is_secret = is_hidden[whole.start] || self.holds_secret(name, default) || !find(default).is_empty();
            is_hidden[whole].fill(false);
            is_hidden[literal].fill(is_secret);
        }
        let mut secrets = Vec::new();
        let mut start = 0;
        for run in is_hidden.chunk_by(|one, next| one == next) {
            let span = start..start + run.len();
            start = span.end;
            // The quotes and brackets around a reference are no secret.
            if run[0] && text[span.clone()].contains(|c| !"\"'[]{}, ".contains(c)) {
                secrets.push(span);
            }
        }
        Shown::masked(text, secrets, Vec::new())
    }
}

fn references(text: &str) -> Vec<Reference<'_>> {
    let mut found = Vec::new();
    let mut done = 0;
    while let Some(start) = text[done..].find("${{").map(|at| done + at)
        && let Some(end) = text[start..].find("}}").map(|at| start + at)
    {
        // `$${{` is literal text.
        if text[..start].ends_with('$') {
            done = end;
            continue;
        }
        let inside = text[start + 3..end].trim_start();
        let (name, rest) = inside.split_at(inside.bytes().take_while(|&byte| is_name_byte(byte)).count());
        let is_padding = |c| " \"'\\".contains(c);
        let rest = rest.trim_start();
        let rest = rest.strip_prefix("or").unwrap_or(rest).trim_start_matches(is_padding);
        let literal = end - rest.len()..end - rest.len() + rest.trim_end_matches(is_padding).len();
        done = end + 2;
        found.push(Reference { name, whole: start..done, literal });
    }
    found
}
