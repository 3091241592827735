//! Finds the secrets that a profiles file holds as plain text.

use super::library::Library;
use super::name::Name;
use super::selection::Selection;
use super::template;
use super::variables::Var;
use crate::base::finding::{Finding, Level};
use crate::base::prose::excerpt;
use crate::base::secret::{Redactor, Shown};
use crate::settings::Origin;

/// Those that belong to no profile.
pub fn outside_profiles(library: &Library) -> Vec<Finding> {
    let masters = library.clusters.keys().filter_map(|name| library.master_of(name));
    let masters = masters.filter_map(|master| in_setting(&master.key, &master.value, &master.origin));
    masters.chain(library.vars.0.values().filter_map(|variable| in_vars(library, variable))).collect()
}

/// `selection` is this profile's or job's, and shows what the files' own variables put in its values.
pub fn in_profile(library: &Library, name: Name, selection: &Selection) -> Vec<Finding> {
    let mut found = Vec::new();
    for tables in library.get(name).all_tables() {
        let settings = tables.settings().map(|entry| &entry.setting);
        found.extend(settings.filter_map(|setting| in_setting(&setting.key, &setting.value, &setting.origin)));
        found.extend(tables.vars.0.values().filter_map(|variable| in_vars(library, variable)));
        found.extend(
            tables.env.0.iter().filter_map(|(name, value)| in_variable(name, name, &value.written(), &value.origin)),
        );
    }
    // A variable that is a secret by itself is reported where it is set.
    let uses = selection.uses.iter().filter(|used| used.value.unresolved.is_none() && !used.value.is_secret);
    found.extend(uses.filter_map(|used| in_setting(&used.name, &used.value.text, &used.origin)));
    if let Name::Job(job) = name {
        let job = &library.jobs[job].value;
        for (field, words) in [("arguments", &job.arguments), ("options", &job.options)] {
            let words = words.as_ref().map_or(&[][..], |words| &words.0);
            let texts: Vec<_> = words.iter().map(|word| word.value.as_str()).collect();
            let is_plain_secret = |(at, shown): &(usize, Shown)| {
                !shown.is_public() && (!texts[*at].contains('{') || holds_secret("", texts[*at]))
            };
            let secrets = Redactor::default().words(&texts).into_iter().enumerate().filter(is_plain_secret);
            for (at, _) in secrets {
                let origin = Origin::Profile(name.owner(), words[at].place.clone());
                found.push(finding(&format!("`{field}`"), &origin));
            }
        }
    }
    found
}

fn in_setting(key: &str, value: &str, origin: &Origin) -> Option<Finding> {
    holds_secret(key, value).then(|| {
        let key = excerpt(&Redactor::default().key(key));
        let fix = format!("change the secret, and name its variable under `from_env`: \"{key}\" = \"VARIABLE\"");
        Finding { key: Some(key.clone()), fix, ..finding(&key, origin) }
    })
}

fn in_vars(library: &Library, Var { name, value, origin }: &Var) -> Option<Finding> {
    in_variable(library.find_secret_variables().judged_as(name, value), name, value, origin)
}

fn in_variable(judged_as: &str, name: &str, value: &str, origin: &Origin) -> Option<Finding> {
    holds_secret(judged_as, value).then(|| finding(&format!("the variable `{}`", excerpt(name)), origin))
}

fn finding(holder: &str, origin: &Origin) -> Finding {
    let message = format!("the secret in {holder} ({}) is plain text in the file", origin.brief());
    let fix = "change the secret, and keep it in the environment: ${{ env.NAME }}".to_owned();
    Finding { check: "secret-exposed", level: Level::Error, key: None, message, fix }
}

/// What sparkrig, Spark or YARN puts in place of braces is not in the file, so only the text around them is judged.
fn holds_secret(name: &str, value: &str) -> bool {
    let redactor = Redactor::default();
    if !value.contains("${") && !value.contains("{{") {
        return redactor.holds_secret(name, value);
    }
    let mut defaults = template::references(value).filter_map(|reference| Some((reference.name, reference.default?)));
    let is_secret = |(variable, text)| redactor.holds_secret(variable, text) || redactor.holds_secret(name, text);
    let mut around = value.split('}').filter_map(|part| part.split(['$', '{']).next());
    defaults.any(is_secret) || around.any(|text| redactor.holds_secret("", text))
}
