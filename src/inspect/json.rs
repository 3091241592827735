//! `sparkrig profiles` as JSON. Fields may be added, never renamed.

use serde_json::{Value, json};

use super::resolved::Resolved;
use crate::base::finding::Finding;
use crate::base::secret::Redactor;
use crate::base::text;
use crate::launch::output::json;
use crate::profile::{Fact, Library, Name};

pub fn list(library: &Library, findings: &[Finding]) -> String {
    let entry = |name: Name| {
        let profile = library.get(name);
        let place = library.place(name);
        let extends: Vec<_> = profile.bases().iter().map(|base| &base.value).collect();
        json!({
            "name": name.text(),
            "description": library.description(name),
            "file": place.path().is_absolute().then(|| place.path().to_string_lossy()),
            "extends": extends,
            "group": profile.group.as_ref().map(|group| &group.value),
        })
    };
    let clusters = library.clusters.iter().map(|(name, cluster)| {
        json!({
            "name": name,
            "file": cluster.place.path().to_string_lossy(),
            "shape": library.cluster(name).ok().map(|shape| shape.to_string()),
            "master": library.master_of(name).map(|master| Redactor::default().text(&master.value)),
        })
    });
    text::json(&json!({
        "format": 1,
        "profiles": library.profile_names().map(Name::Profile).map(entry).collect::<Value>(),
        "jobs": library.job_names().map(Name::Job).map(entry).collect::<Value>(),
        "clusters": clusters.collect::<Value>(),
        "findings": findings,
    }))
}

/// The fields that a dry run has too mean the same here.
pub fn resolved(Resolved { plan, facts, .. }: &Resolved, findings: &[Finding]) -> String {
    let mut page = json!(json::page(plan));
    if let Some(fields) = page.as_object_mut() {
        fields.retain(|name, _| ["format", "job", "profiles", "variables", "properties", "env"].contains(&&**name));
    }
    page["findings"] = json!(findings);
    page["fields"] = json!({});
    for Fact { field, member, shown, .. } in facts.iter().filter(|fact| fact.field != "env") {
        let field = &mut page["fields"][field];
        *(if member.is_empty() { field } else { &mut field[member] }) = shown.as_str().into();
    }
    text::json(&page)
}
