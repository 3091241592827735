//! What a hosted platform is to receive of a launch.

use std::collections::BTreeMap;

use crate::base::secret::Redactor;
use crate::install::Install;
use crate::platform::{Platform, Submission};
use crate::profile::Selection;
use crate::settings::{Secret, Setting, Settings, Source};
use crate::spark::key::{self, Key};
use crate::spark::line::Line;

/// The application and its arguments have masks in place of their secrets.
pub fn submission(
    platform: &Platform,
    line: &Line,
    install: &Install,
    selection: &Selection,
    settings: &Settings,
    redactor: &Redactor,
) -> Submission {
    let given = settings.properties().filter_map(|property| property.submitted()).filter(|setting| {
        let is_jobs = !matches!(setting.source, Source::Default | Source::Environment);
        is_jobs && !setting.key.starts_with("spark.sparkrig.") && redactor.key(&setting.key).is_public()
    });
    let (public, secret): (Vec<_>, Vec<_>) = given.partition(|setting| setting.shown(redactor).is_public());
    // All of them: that this machine has a variable already says nothing of the platform's machines.
    let variables = selection.fields.env.values();
    let (env, secret_env): (Vec<_>, Vec<_>) =
        variables.partition(|variable| redactor.value(&variable.name, &variable.value).is_public());
    let words = redactor.words(&Vec::from_iter(line.words.iter().map(|word| word.to_string_lossy())));
    let word = |&at: &usize| words[at].to_string();
    let option = |name| line.last(name).map(|given| given.text().into_owned());
    let has_secret_proxy_user = option("--proxy-user").is_some_and(|user| !redactor.value("", &user).is_public());
    Submission {
        settings: public.iter().map(|setting| (setting.key.clone(), setting.value.clone())).collect(),
        secrets: secret_names(&secret),
        env: env.iter().map(|variable| (variable.name.clone(), variable.value.clone())).collect(),
        secret_env: secret_env.iter().map(|variable| variable.name.clone()).collect(),
        job: selection.job.clone(),
        release: install.release.clone().unwrap_or_else(|| format!("{}.0", install.version())),
        kind: line.kind,
        mode: platform.mode_for(settings.submitted(&key::DEPLOY_MODE).map(|mode| mode.value.as_str())),
        main_class: option("--class"),
        proxy_user: option("--proxy-user").filter(|_| !has_secret_proxy_user),
        has_secret_proxy_user,
        application: line.application.as_ref().map(word),
        arguments: line.arguments.iter().map(word).collect(),
    }
}

/// A secret keeps the name of its `from_env` variable. Any other is named after its key, as `SPARK_DB_PASSWORD`.
fn secret_names(secrets: &[&Setting]) -> BTreeMap<Key, String> {
    let mut names: BTreeMap<Key, String> =
        secrets.iter().filter_map(|setting| Some((setting.key.clone(), variable(setting)?.to_owned()))).collect();
    for setting in secrets.iter().filter(|setting| variable(setting).is_none()) {
        let mut name = setting.key.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        while names.values().any(|taken| *taken == name) {
            name.push('_');
        }
        names.insert(setting.key.clone(), name);
    }
    names
}

/// The variable that holds a setting's whole value.
fn variable(setting: &Setting) -> Option<&str> {
    match setting.secret()? {
        secret @ Secret::Variable(name) if secret.is_plainly_named() && setting.parts().len() == 1 => Some(name),
        _ => None,
    }
}
