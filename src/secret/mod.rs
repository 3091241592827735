//! Recognises secrets, and hides them in anything that is printed.

mod inside;
mod names;

use std::borrow::Cow;
use std::collections::BTreeSet;

use inside::{assigned_secrets, url_passwords};
use names::{is_name_byte, sounds_secret};
use regex_lite::Regex;

pub const REDACTED: &str = "*********(redacted)";

/// The default of `spark.redaction.regex` in the newest Spark.
pub const SPARKS_PATTERN: &str = "(?i)secret|password|token|access[.]?key|credential";

#[derive(Clone, Debug, Default)]
pub struct Redactor {
    pattern: Pattern,
    keys: BTreeSet<String>,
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
    pub fn declare(&mut self, key: &str, value: &str) {
        self.keys.insert(key.to_owned());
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
        // The pattern matches itself.
        if key == "spark.redaction.regex" {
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
        let mut end = 0;
        let mut names =
            line.split_inclusive(|c: char| !c.is_ascii() || !is_name_byte(c as u8)).inspect(|name| end += name.len());
        let found = names.find(|name| sounds_secret(name.trim_end_matches(|c: char| !c.is_ascii_alphanumeric())));
        let value = line[end..].trim_start_matches(['"', '\'', ' ', '\t', '=', ':']);
        match found.filter(|_| !value.is_empty() && !line.starts_with('[')) {
            Some(name) => {
                let (before, name) = line[..line.len() - value.len()].split_at(end - name.len());
                format!("{}{name}{REDACTED}", self.text(before))
            }
            None => self.text(line).into_owned(),
        }
    }

    /// Free text with the secrets inside it hidden: `-D` options, a URL's parameters and password, JSON members.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        // Most values are class paths and numbers, which these two quick looks pass by.
        let mut spans = if text.bytes().any(|byte| matches!(byte, b'=' | b' ' | b'\t' | b'"' | b'\'')) {
            assigned_secrets(text, |name, value| self.is_secret(name, value))
        } else {
            Vec::new()
        };
        if text.contains('@') {
            spans.extend(url_passwords(text));
        }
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
}

/// Whether the next word is this one's value: after an option, or a key that a shell parted from its value.
fn awaits_value(word: &str) -> bool {
    (word.starts_with('-') || word.starts_with("spark.")) && word.trim_end_matches('=').bytes().all(is_name_byte)
}

fn split_assignment(word: &str) -> Option<(&str, &str)> {
    word.split_once('=').filter(|(name, _)| !name.trim().contains([' ', '/', ':', '{']))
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
        redactor.declare("spark.licence", "hunter2");
        assert_eq!(redactor.value("spark.licence", "other"), REDACTED);
        assert_eq!(redactor.text("a hunter2 b"), format!("a {REDACTED} b"));
    }
}
