//! What a plan does about secrets.

use std::ffi::OsString;

use super::command::Word;
use crate::merge::Merged;
use crate::needs::Facts;
use crate::secret::{Redactor, SPARKS_PATTERN};
use crate::setting::{Form, Origin, Setting, Source};
use crate::settings::Settings;
use crate::spark::catalog;
use crate::spark::key;
use crate::spark::version::Version;

/// Stands for the private file's path in what is printed.
const PRIVATE_FILE: &str = "(private file)";

pub fn redactor(merged: &Merged, facts: &Facts) -> Redactor {
    let mut redactor = Redactor::new(merged.conf.get(&key::REDACTION_REGEX));
    for setting in &merged.selection.settings {
        if let Form::Secret(secret) = &setting.form {
            redactor.declare(
                &setting.key,
                facts.secrets.get(secret).and_then(|value| value.as_deref().ok()).unwrap_or_default(),
            );
        }
    }
    redactor
}

/// Adds the keys of a profile's secrets to `spark.redaction.regex`, so that Spark's UI and event log hide them too.
pub fn widen_sparks_pattern(settings: &mut Settings, redactor: &Redactor, version: Version) {
    let pattern = &key::REDACTION_REGEX;
    let parts = settings.properties().filter_map(|property| property.submitted()).flat_map(Setting::parts);
    let secrets = parts.filter(|part| part.is_ours() && redactor.holds_secret(&part.key, &part.value));
    let appends: Vec<Setting> = secrets
        .map(|secret| Setting {
            key: pattern.clone(),
            value: regex_lite::escape(&secret.key),
            form: Form::Append,
            ..secret.clone()
        })
        .collect();
    if appends.is_empty() || settings.winner(pattern).is_some_and(|winner| winner.source == Source::Code) {
        return;
    }
    if settings.property(pattern).is_none() {
        let default = catalog::entry(pattern, version).and_then(|entry| entry.default).unwrap_or(SPARKS_PATTERN);
        settings.put_over(Setting::new(pattern, default, Source::Default, Origin::Default));
    }
    settings.extend(appends);
    settings.join_appends(pattern);
}

pub fn redact(setting: &mut Setting, redactor: &Redactor) {
    if !matches!(setting.source, Source::Default | Source::Sizing) {
        setting.value = redactor.value(&setting.key, &setting.value).into_owned();
    }
}

/// Words fit to print. One that holds no secret keeps its bytes.
pub fn redact_words(words: &[Word], redactor: &Redactor) -> Vec<OsString> {
    let words =
        words.iter().map(|word| if let Word::Text(text) = word { text.as_os_str() } else { PRIVATE_FILE.as_ref() });
    let texts: Vec<_> = words.clone().map(|word| word.to_string_lossy()).collect();
    let shown = redactor.words(&texts).into_iter().zip(&texts).zip(words);
    shown.map(|((shown, text), word)| if shown == *text { word.to_owned() } else { shown.into() }).collect()
}
