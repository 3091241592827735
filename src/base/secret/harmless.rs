//! Values that are plainly no secret. A launch's own log shows no others, except under Spark's own keys.

use std::ops::Range;

use super::token::{has_token, is_wordlike};
use super::words::{is_name_byte, is_number, words};

/// A number, size, switch, date, plain word, class name, path or address, or a list of these.
pub fn is_harmless(value: &str) -> bool {
    value.split([',', ';', ' ']).all(is_harmless_item)
}

fn is_harmless_item(item: &str) -> bool {
    if let Some(property) = item.strip_prefix("-D") {
        let (name, value) = property.split_once('=').unwrap_or((property, ""));
        return name.bytes().all(is_name_byte) && !has_token(name) && !value.starts_with("-D") && is_harmless(value);
    }
    if let Some(flag) = item.strip_prefix("-XX:") {
        let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
        return is_class_name(name.trim_start_matches(['+', '-'])) && is_plain(value);
    }
    is_class(item) || is_plain(item)
}

/// With its package.
pub fn is_class(item: &str) -> bool {
    item.rsplit_once('.').is_some_and(|(package, name)| {
        package.contains('.') && package.bytes().all(is_name_byte) && !has_token(package) && is_class_name(name)
    })
}

fn is_plain(item: &str) -> bool {
    (is_word(item) || is_address(item)) && !has_token(item)
}

/// Class names hold short pieces, as `S3AFileSystem` does, but most of their letters are in real words.
fn is_class_name(name: &str) -> bool {
    let in_words: usize = words(name).filter(|word| is_wordlike(word)).map(str::len).sum();
    let is_identifier = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'$');
    is_identifier
        && name.starts_with(|c: char| c.is_ascii_uppercase())
        && (name.len() <= 8 || in_words * 10 >= name.len() * 7)
}

/// `prod`, `us-east-1`, `4g`, `lz4`, `2027-01-01`. A longer word with digits, such as `hunter2`, may be a password.
fn is_word(item: &str) -> bool {
    if !item.chars().all(|c| c.is_alphanumeric() || "._-+*".contains(c)) {
        return false;
    }
    let letters = item.chars().filter(|c| c.is_alphabetic()).count();
    let is_one_run = item.chars().all(char::is_alphanumeric);
    let is_amount = item.starts_with(|c: char| c.is_ascii_digit()) && letters <= 3;
    let has_digit = item.contains(|c: char| c.is_ascii_digit());
    // Rules for passwords ask for a capital, a digit and a sign, and people answer with `Welcome.123`.
    let mut cases = item.chars().filter(|c| c.is_alphabetic()).map(char::is_uppercase);
    let is_capitalised = (cases.next(), cases.next()) == (Some(true), Some(false));
    let is_like_password = is_one_run || is_capitalised || item.contains(['+', '*']);
    !is_like_password || !has_digit || is_amount || item.len() <= 6 || item.starts_with("python")
}

/// A path, a URL, `host:port`, a time or Maven coordinates.
fn is_address(item: &str) -> bool {
    let (address, query) = item.split_once('?').unwrap_or((item, ""));
    let is_harmless_parameter = |parameter: &str| parameter.splitn(2, '=').all(is_word);
    if !query.split('&').all(is_harmless_parameter) {
        return false;
    }
    let is_rooted = address.starts_with(['/', '.', '~', '$', '{']) || address.contains(":/");
    let punctuation = if is_rooted { "._-+*/:@~#%=${}[]" } else { "._-+*/:@" };
    if !address.chars().all(|c| c.is_alphanumeric() || punctuation.contains(c)) {
        return false;
    }
    if let Some((user, host)) = address.rsplit("://").next().and_then(|rest| rest.rsplit_once('@')) {
        let has_password = host.split_once(':').is_some_and(|(_, rest)| !is_port_or_time(rest) && !rest.contains('/'));
        return !user.contains([':', '/', '@']) && is_word(user) && host.contains(['.', '/', ':']) && !has_password;
    }
    match address.split_once(':') {
        Some(_) if is_rooted => true,
        // `user:password` has the form of `host:port`, but for the port.
        Some((first, rest)) => {
            let is_list_or_coordinates = first.contains('/') || first.contains('.') && rest.contains([':', '.', '/']);
            is_list_or_coordinates || ["arn", "file"].contains(&first) || is_port_or_time(rest)
        }
        None => address.contains('/'),
    }
}

fn is_port_or_time(after_colon: &str) -> bool {
    let digits = after_colon.split([':', '/', '.', 'Z', '+']).next().unwrap_or_default();
    is_number(digits) && digits.len() <= 5
}

/// Where a text of Java options has `-D` values that are not plainly harmless.
pub fn unknown_properties(options: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut next = 0;
    for (at, _) in options.match_indices("-D") {
        let before = options[..at].chars().next_back().unwrap_or(' ');
        if at < next || !(before.is_whitespace() || "\"'".contains(before)) {
            continue;
        }
        let name = options[at..].find(|c: char| c.is_whitespace() || "=\"'".contains(c)).unwrap_or(0);
        let Some(rest) = options[at + name..].strip_prefix('=') else { continue };
        let start = options.len() - rest.len();
        next = start + option_length(rest, before);
        if !is_harmless(options[start..next].trim_matches(['"', '\''])) {
            spans.push(start..next);
        }
    }
    spans
}

/// How far an option goes on, which is to the next blank outside quotes. `before` is the character before its `-D`.
fn option_length(rest: &str, before: char) -> usize {
    let mut quote = if before.is_whitespace() { None } else { Some(before) };
    let mut chars = rest.char_indices();
    while let Some((at, c)) = chars.next() {
        match (c, quote) {
            ('\\', _) => _ = chars.next(),
            (_, Some(open)) if c == open => quote = None,
            ('"' | '\'', None) => quote = Some(c),
            (_, None) if c.is_whitespace() => return at,
            _ => {}
        }
    }
    rest.len()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::strategy::ValueTree;
    use proptest::test_runner::TestRunner;

    use super::*;

    #[test]
    fn ordinary_values_are_harmless() {
        let values = "512|0.9|-1|4g|128MB|134217728|true|2027-01-01|2027-01-01T10:00:00Z|20270101T100000Z|prod|Zürich|\
            word count|us-east-1|customer_id|UTF-8|lz4|AES256|SSE-KMS|python3|python3.11|Europe/Berlin|nightlyOrders|\
            org.apache.hadoop.fs.s3a.S3AFileSystem|com.amazonaws.auth.DefaultAWSCredentialsProviderChain|\
            org.apache.iceberg.aws.s3.S3FileIO|/etc/sa.json|./env/bin/python|/usr/lib/a.jar:/opt/b/*|{{PWD}}/lib|\
            file:log4j2.properties|file:///tmp/x|s3a://acme-prod/warehouse/day=2027-01-01|thrift://metastore01.corp:9083|\
            abfss://logs@acme.dfs.core.windows.net/spark|jdbc:postgresql://db:5432/x?ssl=true&user=etl|k1:9092,k2:9092|\
            io.delta:delta-spark_2.12:3.3.0|data-team@acme.example|-Xss4m -XX:+UseG1GC -Dfile.encoding=UTF-8|\
            arn:aws:iam::123456789012:role/etl|/usr/lib/jvm/java-17-openjdk-amd64|TLSv1.2|metastore01.corp|\
            git@code.example:acme/etl.git|acme/spark:latest|";
        for value in values.split('|') {
            assert!(is_harmless(value), "{value}");
        }
    }

    #[test]
    fn what_could_be_a_secret_is_not() {
        let values = "hunter2|Summer2024|Passw0rd_1|S3cr3t!|p@ssword|Zq7xK2mP9vLw|scott:tiger|scott/tiger@db.example|\
            user=u,x=y|wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY|123e4567-e89b-12d3-a456-426614174000|x7k2-9fq3-m4z8|\
            https://hooks.example/services/T0/Zq7xK2mP9vLw|https://u:p@host/x|https://h/x?k=hunter2|{\"a\": 1}|\
            dXNlcjpwYXNz|a.b.Zq7xK2mP9vLw|-Dx=Zq7xK2mP9vLw|d41d8cd98f00b204e9800998ecf8427e|\
            svc.etl:hunter2|etl@corp.example:hunter2|P4ss+w0rd|Winter2024*|Welcome.123";
        for value in values.split('|') {
            assert!(!is_harmless(value), "{value}");
        }
    }

    #[test]
    fn random_tokens_almost_never_pass() {
        let mut runner = TestRunner::deterministic();
        let digits = "0123456789";
        let lower = "abcdefghijklmnopqrstuvwxyz";
        let base62 = format!("{digits}{lower}{}", lower.to_uppercase());
        let hex = &base62[..16];
        let base32 = &base62[36..];
        let base36 = &base62[..36];
        for alphabet in
            [&base62, &format!("{base62}+/"), &format!("{base62}_-"), hex, &format!("{base32}234567"), base36]
        {
            let chars = proptest::sample::select(alphabet.chars().collect::<Vec<_>>());
            let tokens = proptest::collection::vec(chars, 20..=40).prop_map(String::from_iter);
            let mut token = || tokens.new_tree(&mut runner).unwrap().current();
            let passed: Vec<_> = (0..2000).map(|_| token()).filter(|token| is_harmless(token)).collect();
            assert!(passed.len() <= 4, "{passed:?}");
        }
    }
}
