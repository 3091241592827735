//! Tells text that a machine made at random from text that a person wrote.

use super::words::{is_number, words};

/// Whether anything in the text could be a token, a generated password or a hash.
pub fn has_token(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric()).any(is_token) || has_uuid(text)
}

/// Judges one run of letters and digits.
pub fn is_token(run: &str) -> bool {
    const MAX_DIGITS: usize = 19;
    if is_number(run) {
        return run.len() > MAX_DIGITS;
    }
    let is_timestamp = run.trim_end_matches('Z').split('T').all(is_number);
    if run.len() < 4 || is_timestamp || run.starts_with("log4j") {
        return false;
    }
    let changes = run.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count();
    if changes >= 3 || changes == 2 && run.len() > 12 || words(run).any(is_unpronounceable) {
        return true;
    }
    let mixes_case = run.contains(|c: char| c.is_ascii_lowercase()) && run.contains(|c: char| c.is_ascii_uppercase());
    let unlike_words = words(run.trim_end_matches(|c: char| c.is_ascii_digit())).filter(|word| !is_wordlike(word));
    mixes_case && run.len() > 5 && unlike_words.count() >= 2
}

pub fn is_wordlike(word: &str) -> bool {
    word.len() >= 3 && word.contains(is_vowel)
}

fn is_unpronounceable(word: &str) -> bool {
    if is_number(word) {
        return word.len() > 14;
    }
    let consonants = word.split(is_vowel).map(str::len).max().unwrap_or(0);
    let is_poor_in_vowels = word.len() >= 14 && word.matches(is_vowel).count() * 10 < word.len() * 3;
    consonants > 5 || is_poor_in_vowels || word.len() > 24
}

fn is_vowel(c: char) -> bool {
    matches!(c.to_ascii_lowercase(), 'a' | 'e' | 'i' | 'o' | 'u' | 'y')
}

fn has_uuid(text: &str) -> bool {
    let fits = |(at, byte): (usize, &u8)| {
        if matches!(at, 8 | 13 | 18 | 23) { *byte == b'-' } else { byte.is_ascii_hexdigit() }
    };
    text.as_bytes().windows(36).any(|window| window[8] == b'-' && window.iter().enumerate().all(fits))
}
