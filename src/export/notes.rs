//! What an export leaves out of the plan.

use std::collections::BTreeSet;

use crate::base::prose::listed;
use crate::launch::shown::ShownPlan;

pub fn notes(plan: &ShownPlan) -> Vec<String> {
    let mut notes = Vec::from_iter(secrets(plan));
    if let Some(platform) = plan.destination.platform()
        && let Some(job) = &plan.submission
    {
        notes.extend(platform.export(job.clone()).remarks.notes);
        // A check reports those that were typed.
        for flag in plan.dropped.iter().filter(|flag| !flag.source.is_typed()) {
            notes.push(format!("this export leaves out {}, which {} ignores", flag.key, platform.name));
        }
    }
    notes
}

fn secrets(plan: &ShownPlan) -> Option<String> {
    let given = plan.settings.properties().filter_map(|property| property.submitted()).chain(&plan.foreign);
    let keys = given.filter(|setting| !setting.value.is_public()).map(|setting| &*setting.key);
    let variables = plan.env.iter().filter(|variable| !variable.value.is_public());
    let mut secrets: BTreeSet<&str> = keys.chain(variables.map(|variable| &*variable.name)).collect();
    if let Some(job) = &plan.submission {
        // The platform's export says what becomes of these.
        secrets.retain(|&name| !job.secrets.contains_key(name) && !job.secret_env.contains(name));
        secrets.extend(job.has_secret_proxy_user.then_some("--proxy-user"));
    }
    (!secrets.is_empty()).then(|| format!("this export leaves out the secrets in {}", listed(secrets)))
}
