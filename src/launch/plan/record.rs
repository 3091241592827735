//! What a watched launch adds for its record, and what the record keeps of the plan.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use url::Url;

use crate::base::env::Env;
use crate::base::secret::{Redactor, Shown};
use crate::launch::shown::ShownPlan;
use crate::merge::Watching;
use crate::profile::Given;
use crate::runs::record::{Place, Record};
use crate::runs::recorded;
use crate::settings::{Origin, Setting, Settings, Source};
use crate::spark::key::{self, Key};
use crate::watch;

/// The log is in parts, so that old ones can go, and is plain text, so that secrets can be taken out of it.
static LOG_FORM: [(Key, &str); 3] = [
    (Key::named("spark.eventLog.compress"), "false"),
    (Key::named("spark.eventLog.rolling.enabled"), "true"),
    (Key::named("spark.eventLog.rolling.maxFileSize"), "32m"),
];

/// It holds secrets, so it is never printed.
pub struct Recorded {
    pub watching: Watching,
    pub plan: ShownPlan,
    pub record: Record,
    pub job: watch::Job,
}

pub fn id(place: &Place) -> Setting {
    Setting::new(&recorded::RECORD, &place.id, Source::Sparkrig, Origin::Record)
}

/// The keys that send the event log to this folder. None if anyone has a say in one of them.
pub fn event_log(folder: &Path, is_taken: impl Fn(&Key) -> bool) -> Vec<Setting> {
    let Ok(url) = Url::from_file_path(folder) else { return Vec::new() };
    let form = LOG_FORM.iter().map(|(key, value)| (key, *value));
    let values = [(&key::EVENT_LOG_ENABLED, "true"), (&key::EVENT_LOG_DIR, url.as_str())].into_iter().chain(form);
    if values.clone().any(|(key, _)| is_taken(key)) {
        return Vec::new();
    }
    values.map(|(key, value)| Setting::new(key, value, Source::Sparkrig, Origin::Record)).collect()
}

/// Teaches the redactor the secrets that it recognises here, since a job may print one with no name beside it.
pub fn declare_secrets(redactor: &mut Redactor, settings: &Settings, words: &[Cow<str>], given: &[Given], env: &Env) {
    let offered = settings.properties().flat_map(|property| property.offers());
    let variables = env.iter().filter_map(|(name, value)| Some((name.to_str()?, value.to_str()?)));
    // `PWD`, or a variable that names a file of credentials.
    let variables = variables.filter(|(_, value)| !value.starts_with('/'));
    let pairs = offered.map(|setting| (&*setting.key, setting.value.as_str())).chain(variables);
    redactor.declare_recognised(pairs.chain(given.iter().map(|it| (it.name.as_str(), it.value.as_str()))), words);
}

pub fn record(plan: &ShownPlan, given: &[Given], redactor: &Redactor) -> Record {
    let mut words = plan.application.iter().map(|word| word.shown().to_string_lossy().into_owned());
    Record {
        job: plan.job.clone(),
        application: words.next().unwrap_or_default(),
        arguments: words.collect(),
        variables: variables(given, redactor),
        ..Record::default()
    }
}

pub fn variables(given: &[Given], redactor: &Redactor) -> BTreeMap<String, String> {
    // A short secret is not sought inside text, and so is known only as a whole value.
    let shown = |Given { name, value, .. }: &Given| {
        let is_secret = redactor.declared_values().any(|secret| secret == value);
        if is_secret { Shown::secret() } else { redactor.value(name, value) }
    };
    given.iter().map(|variable| (variable.name.clone(), shown(variable).into_owned())).collect()
}
