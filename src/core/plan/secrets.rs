//! What a plan does about secrets.

use std::collections::BTreeSet;

use crate::core::merge::{Facts, Merged};
use crate::core::request::{Action, Inputs};
use crate::core::secret::{Redactor, SPARKS_PATTERN};
use crate::core::settings::{Form, Origin, Setting, Settings, Source};
use crate::core::spark::catalog::{self, Status};
use crate::core::spark::key;
use crate::core::spark::version::Version;

/// Also gives the variables whose values are not to be printed.
pub fn redactor(inputs: &Inputs, merged: &Merged, facts: &Facts) -> (Redactor, BTreeSet<String>) {
    let mut redactor = Redactor::new(merged.conf.get(&key::REDACTION_REGEX));
    for setting in &merged.selection.settings {
        if let Form::Secret(secret) = &setting.form {
            redactor.declare(&setting.key, facts.secret(secret).unwrap_or_default());
        }
    }
    let hidden = merged.selection.declare_secret_variables(&mut redactor);
    (if inputs.choices.action == Action::Launch { redactor.for_log(is_sparks_key) } else { redactor }, hidden)
}

fn is_sparks_key(key: &str) -> bool {
    catalog::status(key, Version::NEWEST) != Status::Unknown
}

/// `--kill` and `--status` start no application, so they go on without a secret that cannot be read.
pub fn drop_unreadable(settings: &mut Settings, facts: &Facts) {
    let is_unreadable = |setting: &&Setting| setting.secret().is_some_and(|secret| facts.secret(secret).is_none());
    let keys: Vec<_> = settings.winners().filter(is_unreadable).map(|setting| setting.key.clone()).collect();
    keys.iter().for_each(|key| _ = settings.remove(key));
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
