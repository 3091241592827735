//! Whether a key, option or parameter holds a secret, by its name.

/// Spark's pattern and our additions, sought in a name without its case and punctuation.
const SECRET_WORDS: [&str; 13] = [
    "secret",
    "password",
    "token",
    "accesskey",
    "credential",
    "accountkey",
    "encryptionkey",
    "apikey",
    "privatekey",
    "jaas",
    "passwd",
    "passphrase",
    "connectionstring",
];

/// Too short or too common to seek inside a name.
const SECRET_LAST_WORDS: [&str; 4] = ["pwd", "sig", "signature", "authorization"];

/// A name that ends so only names, switches or tunes a secret.
const HARMLESS_LAST_WORDS: [&str; 20] = [
    "provider",
    "providers",
    "enabled",
    "enable",
    "class",
    "impl",
    "path",
    "file",
    "dir",
    "type",
    "name",
    "regex",
    "interval",
    "ratio",
    "wait",
    "timeout",
    "bits",
    "length",
    "algorithm",
    "endpoint",
];

pub fn sounds_secret(name: &str) -> bool {
    let mut letters = Vec::with_capacity(name.len());
    letters.extend(name.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase()));
    let ends_with_any =
        |words: &[&str]| words.iter().any(|word| letters.ends_with(word.as_bytes()) && starts_word(name, word.len()));
    let is_secret_from = |at: usize| {
        SECRET_WORDS.iter().any(|word| word.as_bytes()[0] == letters[at] && letters[at..].starts_with(word.as_bytes()))
    };
    let names_kubernetes_secret = || {
        name.starts_with("spark.kubernetes.")
            && [".secretKeyRef.", ".secrets.", ".pullSecrets"].iter().any(|part| name.contains(part))
    };
    ends_with_any(&SECRET_LAST_WORDS)
        || (0..letters.len()).any(is_secret_from) && !ends_with_any(&HARMLESS_LAST_WORDS) && !names_kubernetes_secret()
}

/// Whether the last `length` bytes of a name are a word of their own, as `File` is in `keyFile` but not in `profile`.
fn starts_word(name: &str, length: usize) -> bool {
    let (before, word) = name.as_bytes().split_at(name.len() - length);
    before
        .last()
        .is_none_or(|last| !last.is_ascii_alphabetic() || last.is_ascii_lowercase() && word[0].is_ascii_uppercase())
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"._-".contains(&byte)
}
