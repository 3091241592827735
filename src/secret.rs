//! Recognises secrets, and hides them in anything that is printed.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use regex_lite::Regex;

use crate::spark::key::{self, Key};

pub const REDACTED: &str = "*********(redacted)";

/// The default of `spark.redaction.regex` in the newest Spark.
pub const SPARKS_PATTERN: &str = "(?i)secret|password|token|access[.]?key|credential";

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

#[derive(Clone, Debug, Default)]
pub struct Redactor {
    pattern: Pattern,
    keys: BTreeSet<Key>,
    values: Vec<String>,
}

/// The launch's own `spark.redaction.regex`.
#[derive(Clone, Debug, Default)]
enum Pattern {
    #[default]
    Unset,
    Set(Regex),
    /// Java syntax that we cannot read. Anything might match it.
    Unreadable,
}

impl Redactor {
    pub fn new(pattern: Option<&str>) -> Self {
        let pattern = match pattern.filter(|&pattern| pattern != SPARKS_PATTERN) {
            None => Pattern::Unset,
            Some(pattern) => Regex::new(pattern).map_or(Pattern::Unreadable, Pattern::Set),
        };
        Self { pattern, ..Self::default() }
    }

    pub fn hides_everything(&self) -> bool {
        matches!(self.pattern, Pattern::Unreadable)
    }

    /// Declares that a key holds a secret, whatever its name. The value is then hidden wherever it appears.
    pub fn declare(&mut self, key: &Key, value: &str) {
        self.keys.insert(key.clone());
        // Hiding every "1" or "on" would garble the output and give the value away.
        if value.len() >= 6 {
            self.values.push(value.to_owned());
        }
    }

    pub fn holds_secret(&self, key: &str, value: &str) -> bool {
        // An unreadable pattern hides everything from view, but does not make everything a secret.
        let hidden = if self.hides_everything() {
            Self { pattern: Pattern::Unset, ..self.clone() }.value(key, value)
        } else {
            self.value(key, value)
        };
        self.keys.contains(key) || hidden != value
    }

    /// A property's value, fit to print.
    pub fn value<'a>(&self, key: &str, value: &'a str) -> Cow<'a, str> {
        if key == &*key::REDACTION_REGEX {
            return value.into();
        }
        if self.keys.contains(key) || self.hides_everything() || self.is_secret(key, value) {
            return REDACTED.into();
        }
        match self.text(value) {
            Cow::Borrowed(_) if self.matches_pattern(value) => REDACTED.into(),
            hidden => hidden,
        }
    }

    /// The words of a command line, fit to print: `--password x`, `--password=x` and `db.password=x` are all hidden.
    pub fn words<S: AsRef<str>>(&self, words: &[S]) -> Vec<String> {
        let mut name = "";
        let hide = |word| match word {
            // `key = value`, split by a shell.
            "=" => word.to_owned(),
            _ if !word.starts_with("--") && awaits_value(name) && self.is_secret(name.trim_end_matches('='), word) => {
                name = "";
                REDACTED.to_owned()
            }
            _ => {
                name = word;
                self.word(word)
            }
        };
        words.iter().map(AsRef::as_ref).map(hide).collect()
    }

    fn word(&self, word: &str) -> String {
        let assignment = |word: &str| match split_assignment(word) {
            Some((name, value)) => format!("{name}={}", self.value(name.trim_matches(['"', '\'', ' ']), value)),
            None => self.text(word).into_owned(),
        };
        match word.strip_prefix("--conf=") {
            Some(property) => format!("--conf={}", assignment(property)),
            None => assignment(word),
        }
    }

    /// A line of a file that did not parse. Nothing can be assumed about where a secret in it ends.
    pub fn source_line(&self, line: &str) -> String {
        let mut names = line.split_inclusive(|c: char| !c.is_ascii() || !is_name_byte(c as u8));
        let mut end = 0;
        let found = names.any(|name| {
            end += name.len();
            sounds_secret(name.trim_end_matches(|c: char| !c.is_ascii_alphanumeric()))
        });
        let value = line[end..].trim_start_matches(['"', '\'', ' ', '\t', '=', ':']);
        let shown = self.text(&line[..line.len() - value.len()]);
        if found && !value.is_empty() && !line.starts_with('[') {
            format!("{shown}{REDACTED}")
        } else {
            self.text(line).into_owned()
        }
    }

    /// Free text with the secrets inside it hidden: `-D` options, a URL's parameters and password, JSON members.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut spans = self.assigned_secrets(text);
        spans.extend(url_passwords(text));
        for value in &self.values {
            spans.extend(text.match_indices(value).map(|(start, _)| start..start + value.len()));
        }
        if spans.is_empty() {
            return text.into();
        }
        spans.sort_by_key(|span| span.start);
        let (mut hidden, mut done) = (String::new(), 0);
        for span in spans {
            if span.start > done || hidden.is_empty() {
                hidden.extend([&text[done..span.start], REDACTED]);
            }
            done = done.max(span.end);
        }
        (hidden + &text[done..]).into()
    }

    /// One of our own sentences, which may quote a declared secret but has no `name=value` of a user's to judge.
    pub fn known_values(&self, sentence: &str) -> String {
        self.values.iter().fold(sentence.to_owned(), |sentence, value| sentence.replace(value, REDACTED))
    }

    /// Whether a key, option or parameter of this name holds a secret.
    pub fn is_secret(&self, name: &str, value: &str) -> bool {
        let is_blank_or_switch = ["", "true", "false", REDACTED].iter().any(|plain| value.eq_ignore_ascii_case(plain));
        !is_blank_or_switch && (self.matches_pattern(name) || sounds_secret(name))
    }

    fn matches_pattern(&self, text: &str) -> bool {
        matches!(&self.pattern, Pattern::Set(pattern) if pattern.is_match(text))
    }

    /// The values of `name=value`, `name: value` and `--name value` whose names are secret.
    fn assigned_secrets(&self, text: &str) -> Vec<Range<usize>> {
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
                Some(b':') if sign > name.end || bytes.get(sign + 1) == Some(&b' ') => {
                    run_from(sign + 1, |b| b == b' ')
                }
                Some(_) if text[name.clone()].starts_with("--") && bytes[name.end] == b' ' => {
                    run_from(name.end, |b| b == b' ')
                }
                _ => continue,
            };
            // The name is judged first: finding every value's end would take quadratic time.
            if self.is_secret(&text[name.clone()], "?") {
                let end = value_end(text, start, before, bytes[sign] == b':');
                if self.is_secret(&text[name], &text[start..end]) {
                    spans.push(start..end);
                }
                at = at.max(end);
            }
        }
        spans
    }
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
fn url_passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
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

fn sounds_secret(name: &str) -> bool {
    let letters: String = name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    let ends_with_any =
        |words: &[&str]| words.iter().any(|word| letters.ends_with(word) && starts_word(name, word.len()));
    let names_kubernetes_secret = name.starts_with("spark.kubernetes.")
        && [".secretKeyRef.", ".secrets.", ".pullSecrets"].iter().any(|part| name.contains(part));
    ends_with_any(&SECRET_LAST_WORDS)
        || SECRET_WORDS.iter().any(|word| letters.contains(word))
            && !ends_with_any(&HARMLESS_LAST_WORDS)
            && !names_kubernetes_secret
}

/// Whether the last `length` bytes of a name are a word of their own, as `File` is in `keyFile` but not in `profile`.
fn starts_word(name: &str, length: usize) -> bool {
    let (before, word) = name.as_bytes().split_at(name.len() - length);
    before
        .last()
        .is_none_or(|last| !last.is_ascii_alphabetic() || last.is_ascii_lowercase() && word[0].is_ascii_uppercase())
}

/// Whether the next word is this one's value: after an option, or a key that a shell parted from its value.
fn awaits_value(word: &str) -> bool {
    (word.starts_with('-') || word.starts_with("spark.")) && word.trim_end_matches('=').bytes().all(is_name_byte)
}

fn split_assignment(word: &str) -> Option<(&str, &str)> {
    word.split_once('=').filter(|(name, _)| !name.trim().contains([' ', '/', ':', '{']))
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"._-".contains(&byte)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(key: &str, value: &str) -> String {
        Redactor::default().value(key, value).replace(REDACTED, "#")
    }

    #[test]
    fn hides_the_value_of_a_secret_key() {
        for key in [
            "spark.hadoop.fs.s3a.secret.key",
            "spark.ssl.keyPassword",
            "spark.hadoop.fs.azure.account.key.acme.dfs.core.windows.net",
            "spark.hadoop.fs.s3a.server-side-encryption.key",
            "spark.executorEnv.OPENAI_API_KEY",
            "spark.hadoop.fs.gs.auth.service.account.private.key",
            "spark.kafka.sasl.jaas.config",
            "spark.myapp.db.pwd",
            "spark.myapp.secretprofile",
        ] {
            assert_eq!(shown(key, "hunter2"), "#", "{key}");
        }
    }

    #[test]
    fn shows_what_only_names_or_switches_a_secret() {
        for (key, value) in [
            ("spark.hadoop.fs.s3a.aws.credentials.provider", "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider"),
            ("spark.kubernetes.driver.secretKeyRef.AWS_SECRET_ACCESS_KEY", "aws-secrets:aws-secret-key"),
            ("spark.security.credentials.hive.enabled", "false"),
            ("spark.authenticate.secret.file", "/run/secret"),
            ("spark.driver.extraClassPath", "/opt/secret-agent:/opt/tokens.jar:/b.jar"),
            ("spark.eventLog.dir", "abfss://logs@acme.dfs.core.windows.net/spark"),
            ("spark.jars", "https://repo:8443/a@1.jar"),
        ] {
            assert_eq!(shown(key, value), value);
        }
    }

    #[test]
    fn hides_secrets_inside_values() {
        for (value, expected) in [
            ("-Da=1 -Ddb.password=p&q,r -Db=2", "-Da=1 -Ddb.password=# -Db=2"),
            ("-Dpassword='two words' -Db=2", "-Dpassword=# -Db=2"),
            ("\"-Dpassword=two words\" -Db=2", "\"-Dpassword=#\" -Db=2"),
            ("jdbc:postgresql://db/x?user=u&password=p&ssl=true", "jdbc:postgresql://db/x?user=u&password=#&ssl=true"),
            ("jdbc:sqlserver://db;password={a;b};user=u", "jdbc:sqlserver://db;password=#;user=u"),
            ("mongodb://user:p@ss@db:27017/x", "mongodb://user:#@db:27017/x"),
            ("s3a://KEY:se/cret@bucket/x", "s3a://KEY:#@bucket/x"),
            ("jdbc:oracle:thin:scott/tiger@db:1521", "jdbc:oracle:thin:scott/#@db:1521"),
            (r#"{"user": "u", "apiKey": "a\"b"}"#, r#"{"user": "u", "apiKey": #}"#),
            ("Authorization: Bearer abc", "Authorization: #"),
            ("run --token abc --day 1", "run --token # --day 1"),
        ] {
            assert_eq!(shown("spark.x", value), expected);
        }
    }

    #[test]
    fn hides_secrets_in_a_command_line() {
        let words = [
            "--db.password",
            "a b",
            "--token=a b",
            "--conf",
            "spark.ssl.keyPassword=a b",
            "--conf=spark.secret=a b",
            "x",
        ];
        let hidden = Redactor::default().words(&words).join("|").replace(REDACTED, "#");
        assert_eq!(hidden, "--db.password|#|--token=#|--conf|spark.ssl.keyPassword=#|--conf=spark.secret=#|x");
    }

    #[test]
    fn hides_a_secret_that_a_shell_parted_from_its_key() {
        let hidden = Redactor::default().words(&["--conf", "spark.db.password", "=", "hunter2", "app.py"]);
        assert_eq!(hidden, ["--conf", "spark.db.password", "=", REDACTED, "app.py"]);
    }

    #[test]
    fn hides_the_rest_of_a_broken_line() {
        let hidden = Redactor::default().source_line("\"spark.db.password\" = \"two \"words");
        assert_eq!(hidden, format!("\"spark.db.password\" = \"{REDACTED}"));
    }

    #[test]
    fn the_launchs_own_pattern_widens_ours() {
        let redactor = Redactor::new(Some("(?i)pin$"));
        assert_eq!([redactor.value("spark.PIN", "1"), redactor.value("spark.secret", "1")], [REDACTED; 2]);
        assert_eq!(Redactor::new(Some("(?<!x)pin")).value("spark.any", "1"), REDACTED);
    }

    #[test]
    fn a_declared_secret_is_hidden_under_any_name() {
        let mut redactor = Redactor::default();
        redactor.declare(&"spark.licence".into(), "hunter2");
        assert_eq!(redactor.value("spark.licence", "other"), REDACTED);
        assert_eq!(redactor.text("a hunter2 b"), format!("a {REDACTED} b"));
    }
}
