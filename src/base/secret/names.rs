//! Whether a key, option or parameter holds a secret, by the words of its name.

use super::harmless::{is_class, is_harmless};
use super::shown::REDACTED;
use super::token::has_token;
use super::words::{is_among, is_number, words};

/// These mean a secret wherever they stand, even inside a word, as in `PGPASSWORD`.
const SECRET_PARTS: [&str; 9] = [
    "secret",
    "password",
    "passwd",
    "passphrase",
    "apikey",
    "accesskey",
    "privatekey",
    "accountkey",
    "connectionstring",
];
/// These do so as whole words.
const SECRET_WORDS: &str = "jaas sas";
/// These do so as a name's last word.
const SECRET_LAST_WORDS: &str =
    "pwd pw psw pswd passcode pat psk jwt bearer sig signature authorization cookie userinfo";
/// These do so before `key`.
const SECRET_KEYS: &str = "api access account private encryption encrypt decryption crypto sse aes hmac signing shared \
    license licence master subscription client consumer auth ssh admin service storage";
/// As a last word, these hold a secret only where the value looks like a token.
const DOUBTFUL_LAST_WORDS: &str = "key keys sk salt pepper license licence sid";
/// A name that ends so only names, switches or tunes a secret.
const HARMLESS_LAST_WORDS: &str = "provider providers enabled enable class impl path file dir type name regex interval \
    ratio wait timeout bits length algorithm endpoint column col count limit size mode scope arn region";
/// A name that ends so says where a secret is, or tunes it. Its value is secret only if it does not look harmless.
const DESCRIBING_LAST_WORDS: &str = "id url uri address env var ttl seconds ms minutes budget version location exclude \
    mechanism method format prefix audience expiry expiration lifetime cache";
/// Anywhere in a name, these may mean a secret.
const DOUBTFUL_WORDS: &str = "pwd pass pat hmac webhook";
/// Before `key`, these make it a column.
const COLUMN_KEYS: &str = "partition sort join primary group merge dedup unique foreign shard range row bucket business \
    natural record cluster distribution";
const FILE_ENDINGS: &str = "json yml yaml toml conf properties ini env txt pem jks p12 keytab csv parquet avro orc gz";
/// What `auth` may be set to, other than a password.
const AUTH_METHODS: &str = "none simple basic digest plain kerberos ldap sasl nosasl oauth oauth2 iam sigv4 token tls";

/// How much a name says about its value.
#[derive(Clone, Copy, PartialEq)]
pub enum NameKind {
    Harmless,
    Secret,
    /// `tokens` and `max_token`, which may be counts.
    SecretUnlessCount,
    /// `credentials` and `PWD`, which may name a file.
    SecretUnlessPath,
    /// `secret_id` and `token_url`.
    SecretUnlessHarmless,
    /// `auth`, which may name a method.
    SecretUnlessMethod,
    /// `key`, which may name a column.
    SecretIfToken,
}

impl NameKind {
    pub fn of(name: &str) -> Self {
        let name = name.strip_prefix("-D").unwrap_or(name);
        let mut found = Self::Harmless;
        let mut before = "";
        let mut last = "";
        for word in words(name).filter(|word| !is_number(word)) {
            (before, last) = (last, word);
            if found != Self::Secret {
                found = anywhere(before, last).unwrap_or(found);
            }
        }
        if found == Self::Harmless {
            match at_end(before, last) {
                Self::Harmless => before_end(name, last),
                by_end => by_end,
            }
        } else if is_among(last, HARMLESS_LAST_WORDS) || names_kubernetes_secret(name) {
            Self::Harmless
        } else if is_among(last, DESCRIBING_LAST_WORDS) && !is_among(before, "key connection") {
            Self::SecretUnlessHarmless
        } else if is_among(last, "secrets jaas") || is_among(before, "jaas") {
            Self::SecretUnlessPath
        } else {
            found
        }
    }

    pub fn holds_secret(self, value: &str) -> bool {
        let is_file = || value.rsplit_once('.').is_some_and(|(_, ending)| is_among(ending, FILE_ENDINGS));
        let is_path = || (value.starts_with(['/', '.', '~']) || is_file()) && is_harmless(value);
        match self {
            Self::Harmless => false,
            _ if is_reference(value) => false,
            Self::Secret => true,
            Self::SecretUnlessCount => !is_number(value.trim_end_matches(['k', 'K', 'm', 'M'])) || value.len() > 7,
            Self::SecretUnlessHarmless => !is_harmless(value),
            Self::SecretUnlessPath => !is_path() && !is_among(value, "keytab ccache"),
            Self::SecretUnlessMethod => !is_among(value, AUTH_METHODS),
            Self::SecretIfToken => {
                let is_plain = is_harmless(value) || value.split('=').all(is_harmless) && !value.ends_with('=');
                !value.contains(' ') && !is_plain && !is_file() && (has_token(value) || value.len() >= 7)
            }
        }
    }
}

/// An event log holds the mask where Spark has hidden a value already. Spark and Hadoop fill in `${env:NAME}` later.
pub fn says_nothing(value: &str) -> bool {
    let variable = value.strip_prefix("${env").and_then(|rest| rest.strip_prefix([':', '.'])?.strip_suffix('}'));
    let is_reference =
        variable.is_some_and(|name| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'));
    is_reference || value.is_empty() || value == REDACTED || is_among(value, "true false")
}

/// The name of a key that a service keeps, or of the class that fetches one.
fn is_reference(value: &str) -> bool {
    let is_kept = ["arn:aws:kms:", "arn:aws:secretsmanager:", "alias/", "EMR.secret@"];
    is_kept.iter().any(|start| value.starts_with(start)) || is_class(value) && value.matches('.').count() > 2
}

/// `DB_PASS_PROD` and `db.pwd.prod`.
fn before_end(name: &str, last: &str) -> NameKind {
    match words(name).find(|word| is_among(word, DOUBTFUL_WORDS)) {
        None => NameKind::Harmless,
        Some(_) if is_among(last, HARMLESS_LAST_WORDS) => NameKind::Harmless,
        Some(word) if word.eq_ignore_ascii_case("pwd") => NameKind::Secret,
        Some(_) => NameKind::SecretIfToken,
    }
}

/// What a word says wherever it stands in a name.
fn anywhere(before: &str, word: &str) -> Option<NameKind> {
    let is = |other: &str| word.eq_ignore_ascii_case(other);
    let is_secret_pair = is("key") && is_among(before, "api access account private encryption")
        || is("string") && is_among(before, "connection conn");
    if is_secret_pair || SECRET_PARTS.iter().any(|part| contains(word, part)) || is_among(word, SECRET_WORDS) {
        Some(NameKind::Secret)
    } else if is("tokens") || is("token") && is_among(before, "max min num per") {
        Some(NameKind::SecretUnlessCount)
    } else if ends_with(word, "token") || is_misspelt_secret(word) {
        Some(NameKind::Secret)
    } else if contains(word, "credential") || is("creds") {
        Some(NameKind::SecretUnlessPath)
    } else {
        None
    }
}

fn at_end(before: &str, last: &str) -> NameKind {
    let is = |other: &str| last.eq_ignore_ascii_case(other);
    let ends_in_password =
        ends_with(last, "pwd") || ends_with(last, "pass") && !is_among(last, "bypass compass overpass");
    if is("pwd") && before.is_empty() {
        NameKind::SecretUnlessPath
    } else if ends_in_password || is_among(last, SECRET_LAST_WORDS) || is("info") && before.eq_ignore_ascii_case("user")
    {
        NameKind::Secret
    } else if is("key") && is_among(before, SECRET_KEYS) {
        NameKind::SecretUnlessPath
    } else if is("auth") {
        NameKind::SecretUnlessMethod
    } else if is_among(last, DOUBTFUL_LAST_WORDS) && !is_among(before, COLUMN_KEYS) {
        NameKind::SecretIfToken
    } else {
        NameKind::Harmless
    }
}

/// Spark ignores `keyPasword`, and the finding that says so would print its value.
fn is_misspelt_secret(word: &str) -> bool {
    let is_near = |right: &&str| {
        word.len().abs_diff(right.len()) <= 1
            && word[..1].eq_ignore_ascii_case(&right[..1])
            && strsim::osa_distance(&word.to_ascii_lowercase(), right) == 1
    };
    // `spark` has a length near that of `secret`, and starts every key.
    word != "spark" && (["password", "passphrase", "secret"].iter().any(is_near) || is_among(word, "tokn toekn tokne"))
}

fn names_kubernetes_secret(name: &str) -> bool {
    name.starts_with("spark.kubernetes.")
        && [".secretKeyRef.", ".secrets.", ".pullSecrets", ".tokenSecret."].iter().any(|part| name.contains(part))
}

fn contains(word: &str, part: &str) -> bool {
    word.as_bytes().windows(part.len()).any(|window| window.eq_ignore_ascii_case(part.as_bytes()))
}

fn ends_with(word: &str, ending: &str) -> bool {
    word.len() >= ending.len() && word[word.len() - ending.len()..].eq_ignore_ascii_case(ending)
}
