//! Secrets that are known by their form, whatever they are called.

use std::ops::Range;

use super::harmless::is_harmless;
use super::token::has_token;
use super::words::{is_name_byte, is_number};

/// How the tokens of well-known services start. `eyJ` starts a JSON web token.
const TOKEN_PREFIXES: &str = "sk- sk_live_ sk_test_ rk_live_ ghp_ gho_ ghs_ ghu_ ghr_ github_pat_ glpat- xoxb- xoxp- \
    xoxa- xapp- hf_ npm_ pypi- dapi dckr_pat_ hvs. SG. ya29. AIza GOCSPX- eyJ";
/// Whoever knows the rest of such an address may post to it.
const WEBHOOKS: [&str; 3] = ["hooks.slack.com/", "/api/webhooks/", ".webhook.office.com/"];
const MIN_TOKEN_LENGTH: usize = 15;

pub fn secrets(text: &str) -> Vec<Range<usize>> {
    if text.contains("PRIVATE KEY-----") {
        return Vec::from([0..text.len(); 1]);
    }
    let mut spans = Vec::new();
    let mut offset = 0;
    let mut previous = "";
    for word in text.split([' ', '\n']) {
        let after_scheme =
            previous.ends_with("Bearer") && !is_harmless(word) || previous.ends_with("Basic") && has_token(word);
        let found = if after_scheme { Some(0..word.len()) } else { url_password(word).or_else(|| webhook(word)) };
        spans.extend(found.into_iter().chain(tokens(word)).map(|span| offset + span.start..offset + span.end));
        (offset, previous) = (offset + word.len() + 1, word);
    }
    spans
}

fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut offset = 0;
    text.as_bytes().split(|&byte| !is_name_byte(byte)).filter_map(move |run| {
        let span = offset..offset + run.len();
        offset = span.end + 1;
        (run.len() >= MIN_TOKEN_LENGTH && is_known_token(&text[span.clone()])).then_some(span)
    })
}

fn is_known_token(run: &str) -> bool {
    // Every key of a launch comes here, so they skip the list.
    if run.starts_with("spark.") {
        return false;
    }
    let is_aws_key = run.len() == 20
        && (run.starts_with("AKIA") || run.starts_with("ASIA"))
        && run.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    is_aws_key || TOKEN_PREFIXES.split(' ').filter_map(|prefix| run.strip_prefix(prefix)).any(has_token)
}

fn webhook(word: &str) -> Option<Range<usize>> {
    if !word.contains("https://") {
        return None;
    }
    WEBHOOKS.iter().find_map(|start| Some(word.find(start)? + start.len()..word.len()))
}

/// What stands before the `@` of `scheme://user:password@host`, `https://token@host`, Oracle's
/// `user/password@host:port` and MySQL's `user:password@tcp(host)`.
fn url_password(word: &str) -> Option<Range<usize>> {
    let end = word.rfind('@')?;
    let before = &word[..end];
    let start = if let Some(driver) = before.find("oracle:") {
        driver + before[driver..].find('/')? + 1
    } else if before.contains("://") {
        before.match_indices("://").find_map(|(scheme, _)| {
            Some(scheme + 3 + password_in_authority(&before[..scheme], &before[scheme + 3..])?)
        })?
    } else if let Some((user, password)) = before.split_once('/').filter(|(user, _)| !user.contains(':')) {
        let port = word[end..].split_once(':')?.1.split(['/', ':']).next()?;
        if !is_number(port) || port.len() > 5 || password.contains('/') {
            return None;
        }
        user.len() + 1
    } else {
        let (user, password) = before.split_once(':')?;
        let is_image = word[end..].starts_with("@sha256:");
        if is_image || user.contains('/') || user == "mailto" || password.contains([':', '/']) {
            return None;
        }
        user.len() + 1
    };
    (start < end).then_some(start..end)
}

fn password_in_authority(scheme: &str, authority: &str) -> Option<usize> {
    // Azure's `abfss://container@account` has the form of `https://token@host`.
    let is_token = |user: &str| (scheme.ends_with("http") || scheme.ends_with("https")) && has_token(user);
    let Some(at) = authority.find([':', '/']) else { return is_token(authority).then_some(0) };
    let after_colon = authority[at..].strip_prefix(':')?;
    let (port, rest) = after_colon.split_at(after_colon.find(['/', ',', '?', ';']).unwrap_or(after_colon.len()));
    // After a port come a path, more hosts or parameters, and the `@` is in one of those.
    let is_port = is_number(port) && (rest.starts_with('/') || rest.contains(['=', ':', '/']));
    if is_port {
        return None;
    }
    Some(if is_token(&authority[..at]) { 0 } else { at + 1 })
}
