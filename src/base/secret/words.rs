//! Splits a name into its words.

/// `spark.ssl.keyStorePassword` gives `spark`, `ssl`, `key`, `Store` and `Password`. `S3AFileSystem` gives `S`, `3`,
/// `A`, `File` and `System`.
pub fn words(name: &str) -> impl Iterator<Item = &str> + Clone {
    let bytes = name.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + bytes[at..].iter().position(u8::is_ascii_alphanumeric)?;
        at = start + 1;
        while at < bytes.len() && continues(bytes[at - 1], bytes[at], bytes.get(at + 1)) {
            at += 1;
        }
        Some(&name[start..at])
    })
}

fn continues(before: u8, byte: u8, after: Option<&u8>) -> bool {
    match byte {
        b'0'..=b'9' => before.is_ascii_digit(),
        b'a'..=b'z' => before.is_ascii_alphabetic(),
        b'A'..=b'Z' => before.is_ascii_uppercase() && !after.is_some_and(u8::is_ascii_lowercase),
        _ => false,
    }
}

/// Whether a word is in a list with spaces between. Lists are one text, since a table of pointers is relocated at
/// every start.
pub fn is_among(word: &str, list: &str) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|listed| listed.eq_ignore_ascii_case(word.as_bytes()))
}

pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"._-".contains(&byte)
}
