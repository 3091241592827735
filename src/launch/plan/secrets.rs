//! What a plan does about secrets.

use std::collections::BTreeSet;

use regex_lite::Regex;

use crate::base::error::{Error, Result};
use crate::base::secret::{Redactor, SPARKS_PATTERN};
use crate::merge::{Action, COMPUTED, Merged, SecretValues};
use crate::settings::{Form, Origin, Property, Setting, Settings, Source, join};
use crate::spark::catalog::{self, Status};
use crate::spark::key;
use crate::spark::version::Version;

/// Also gives the variables whose values are not to be printed.
pub fn redactor(merged: &Merged, secrets: &SecretValues, action: Action) -> (Redactor, BTreeSet<String>) {
    let mut redactor = Redactor::new(users_patterns(&merged.settings).as_deref());
    for setting in &merged.selection.settings {
        if let Form::Secret(secret) = &setting.form {
            redactor.declare(&setting.key, secrets.get(secret).unwrap_or_default());
        }
    }
    let hidden = merged.selection.declare_secret_variables(&mut redactor);
    (if action == Action::Launch { redactor.for_log(is_sparks_key) } else { redactor }, hidden)
}

/// What the launcher is told to hide stays hidden where the application's code sets a pattern of its own.
fn users_patterns(settings: &Settings) -> Option<String> {
    let property = settings.property(&key::REDACTION_REGEX)?;
    match property.submitted() {
        Some(submitted) if submitted.value != property.winner.value => {
            Some(join(&key::REDACTION_REGEX, [submitted.value.as_str(), &property.winner.value]))
        }
        _ => Some(property.winner.value.clone()),
    }
}

fn is_sparks_key(key: &str) -> bool {
    catalog::status(key, Version::NEWEST) != Status::Unknown
}

/// Leaves out the secrets that cannot be read, and all of sparkrig's if the private file cannot reach Spark.
pub fn drop_unusable(settings: &mut Settings, secrets: &SecretValues, is_deliverable: bool, redactor: &Redactor) {
    let is_unusable =
        |secret: &&Setting| !is_deliverable || secret.secret().is_some_and(|it| secrets.get(it).is_none());
    let keys: Vec<_> = added_secrets(settings, redactor).filter(is_unusable).map(|secret| secret.key.clone()).collect();
    keys.iter().for_each(|key| _ = settings.remove(key));
}

/// Spark copies these keys, without this start, into Hadoop's settings or into a container's variables.
const COPIED_WITHOUT: [&str; 4] =
    ["spark.hadoop.", "spark.executorEnv.", "spark.yarn.appMasterEnv.", "spark.kubernetes.driverEnv."];

/// The shortest name under which Spark shows a key's value. The key itself ends in it.
fn shortest_name(key: &str) -> &str {
    if key.starts_with("spark.hive.") {
        return &key["spark.".len()..];
    }
    COPIED_WITHOUT.iter().find_map(|start| key.strip_prefix(start)).unwrap_or(key)
}

/// What sparkrig gives Spark that holds a secret.
fn added_secrets<'a>(settings: &'a Settings, redactor: &'a Redactor) -> impl Iterator<Item = &'a Setting> {
    let parts = settings.properties().filter_map(|property| property.submitted()).flat_map(Setting::parts);
    parts.filter(|part| part.is_ours() && redactor.holds_secret(&part.key, &part.value))
}

/// Adds the keys of a profile's secrets to `spark.redaction.regex`, so that Spark's UI and event log hide them too.
pub fn widen_sparks_pattern(settings: &mut Settings, redactor: &Redactor, version: Version) {
    let pattern = &key::REDACTION_REGEX;
    let as_append = |secret: &Setting| {
        let name = shortest_name(&secret.key);
        // A short name must not hide every value that happens to hold it.
        let value = if name == &*secret.key {
            regex_lite::escape(name)
        } else {
            format!(
                "^({})?{}$",
                regex_lite::escape(&secret.key[..secret.key.len() - name.len()]),
                regex_lite::escape(name)
            )
        };
        Setting { key: pattern.clone(), value, form: Form::Append, ..secret.clone() }
    };
    let appends: Vec<Setting> = added_secrets(settings, redactor).map(as_append).collect();
    if appends.is_empty() {
        return;
    }
    let offered = settings.remove(pattern).map(Property::into_settings).unwrap_or_default();
    let (in_code, mut submitted): (Vec<_>, Vec<_>) = offered.into_iter().partition(|it| it.source == Source::Code);
    if submitted.is_empty() {
        let default = catalog::entry(pattern, version).and_then(|entry| entry.default).unwrap_or(SPARKS_PATTERN);
        submitted.push(Setting::new(pattern, default, Source::Default, Origin::Default));
    }
    settings.extend(submitted.into_iter().chain(appends));
    settings.join_appends(pattern);
    settings.extend(in_code);
}

/// The application's own pattern replaces the widened one, and Spark then shows each secret that it does not match.
pub fn refuse_pattern_in_code(
    settings: &Settings,
    may_be_set: &[Setting],
    secrets: &SecretValues,
    redactor: &Redactor,
) -> Result<()> {
    let key = &key::REDACTION_REGEX;
    let in_code = settings.winner(key).filter(|winner| winner.source == Source::Code);
    for pattern in in_code.into_iter().chain(may_be_set.iter().filter(|setting| setting.key == *key)) {
        let regex = Regex::new(&pattern.value).ok().filter(|_| pattern.value != COMPUTED);
        let is_hidden = |secret: &&Setting| {
            let value = secret.secret().and_then(|source| secrets.get(source)).unwrap_or(&secret.value);
            let names = [&*secret.key, shortest_name(&secret.key)];
            regex.as_ref().is_some_and(|regex| names.iter().all(|name| regex.is_match(name)) || regex.is_match(value))
        };
        let mut declared =
            added_secrets(settings, redactor).filter(|it| redactor.holds_declared_secret(&it.key, &it.value));
        if let Some(secret) = declared.find(|secret| !is_hidden(secret)) {
            let place = pattern.origin.brief();
            let message = format!(
                "{} ({}) is a secret, and Spark would show it in its UI and its event log: {place} sets {key} to a \
                 pattern that is not known to match it",
                secret.key,
                secret.origin.brief()
            );
            return Err(Error::new(message).fix(format!(
                "move {key} from {place} to a profile, and sparkrig adds the secret's key to it; \
                 to launch all the same, add --allow secret-exposed"
            )));
        }
    }
    Ok(())
}
