//! Keeps secrets out of a comparison. What is a secret anywhere in either revision is one everywhere in both.
//!
//! The change that mends a secret in plain text is the first sign that it was one, and its diff gets posted.

use std::collections::BTreeSet;

use crate::base::secret::{REDACTED, Redactor, has_token};
use crate::profile::summary::{Fact, FactForm, as_list, redactor_for};
use crate::profile::template::{OPEN, references};
use crate::profile::variables::SECRET;
use crate::spark::version::Version;
use crate::spark::{catalog, key};

/// What the revisions have shown so far.
#[derive(Default)]
pub struct Evidence {
    patterns: BTreeSet<String>,
    /// The keys and variables whose value comes from a secret somewhere.
    names: BTreeSet<String>,
    secrets: BTreeSet<String>,
    /// Every value that has a name, since that may yet turn out to be a secret's.
    values: BTreeSet<(String, String)>,
}

impl Evidence {
    pub fn add(&mut self, fact: &Fact) {
        if fact.member == *key::REDACTION_REGEX {
            self.patterns.insert(fact.value.clone());
        }
        if let FactForm::Words(words) = &fact.form {
            self.secrets.extend(words.iter().filter_map(|(word, shown)| masked_part(word, shown)));
        } else if !fact.member.is_empty() && comes_from_secret(fact) {
            self.names.insert(fact.member.clone());
        } else {
            self.secrets.extend(masked_part(&fact.value, &fact.shown));
            self.values.insert((fact.member.clone(), fact.value.clone()));
        }
    }

    /// Takes the changes of one profile or job, as before and after, and hides what it has lost to a secret.
    ///
    /// A secret may get another key as it moves. So where one is gained, no value that is removed is shown, except
    /// under Spark's own keys.
    pub fn add_changes(&mut self, changes: Vec<&mut [Option<Fact>; 2]>) {
        let is_secret = |fact: &Option<Fact>| fact.as_ref().is_some_and(comes_from_secret);
        let gains_secret = changes.iter().any(|[before, after]| is_secret(after) && !is_secret(before));
        for [before, after] in changes {
            let Some(before) = before.as_mut().filter(|before| !comes_from_secret(before)) else { continue };
            let mut hide_if_lost = |value: &str, shown: &mut String, is_lost: bool| {
                if is_lost && !value.is_empty() && !value.contains(OPEN) && (gains_secret || has_token(value)) {
                    self.secrets.insert(value.to_owned());
                    *shown = REDACTED.to_owned();
                }
            };
            if let FactForm::Words(words) = &mut before.form {
                let kept: BTreeSet<&str> = after.iter().flat_map(words_of).collect();
                for (word, shown) in words {
                    let is_option = word.starts_with('-') && !word.contains('=');
                    hide_if_lost(word, shown, !is_option && !kept.contains(&**word));
                }
            } else {
                let may_hold_secret = ["conf", "append", "env", "vars"].contains(&before.field)
                    && catalog::entry_in_any_release(&before.member, Version::NEWEST).is_none();
                let is_replaced = |after: &Fact| references(&after.value).any(|it| it.name.starts_with("env."));
                hide_if_lost(
                    &before.value,
                    &mut before.shown,
                    may_hold_secret && after.as_ref().is_none_or(is_replaced),
                );
            }
        }
    }

    pub fn into_censor(self) -> Censor {
        let mut redactor = redactor_for(self.patterns.iter().map(String::as_str));
        let is_secret = |(name, value): &&(String, String)| {
            !value.contains(OPEN) && (self.names.contains(name) || redactor.is_secret(name, value))
        };
        let by_name: Vec<_> = self.values.iter().filter(is_secret).map(|(_, value)| value).collect();
        for secret in by_name.into_iter().chain(&self.secrets) {
            redactor.declare_value(secret);
        }
        Censor { redactor, names: self.names }
    }
}

pub struct Censor {
    redactor: Redactor,
    names: BTreeSet<String>,
}

impl Censor {
    pub fn shown(&self, fact: &Fact) -> String {
        match &fact.form {
            FactForm::SecretsSource => fact.shown.clone(),
            FactForm::Words(words) => {
                let shown: Vec<_> = words.iter().map(|(_, shown)| shown.clone()).collect();
                as_list(&self.redactor.written_words(&shown))
            }
            FactForm::Value => {
                let is_plain_secret = self.names.contains(&fact.member) && !comes_from_secret(fact);
                let name = if is_plain_secret { SECRET } else { &fact.member };
                self.redactor.written_value(name, &fact.shown).into_owned()
            }
        }
    }
}

fn comes_from_secret(fact: &Fact) -> bool {
    let is_secret_name = |name: &str| Redactor::default().is_secret(name, "unknown");
    fact.form == FactForm::SecretsSource
        || references(&fact.value)
            .any(|reference| is_secret_name(reference.bare_name()) || is_secret_name(&fact.member))
}

fn words_of(fact: &Fact) -> impl Iterator<Item = &str> {
    let words = if let FactForm::Words(words) = &fact.form { &words[..] } else { &[] };
    words.iter().map(|(word, _)| word.as_str())
}

/// From the first mask to the last.
fn masked_part(value: &str, shown: &str) -> Option<String> {
    let before = shown.split_once(REDACTED)?.0;
    let after = shown.rsplit_once(REDACTED)?.1;
    Some(value.strip_prefix(before)?.strip_suffix(after)?.to_owned()).filter(|part| !part.contains(OPEN))
}
