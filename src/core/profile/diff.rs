//! What differs between two revisions of the profile files, for each job and profile.
//!
//! It uses the default `Context`, so no value depends on the machine, the user, the day or the Spark.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::context::Context;
use super::fault::Fault;
use super::field::Scalar;
use super::format::File;
use super::library::Library;
use super::lineage::Name;
use super::selection::Selection;
use super::summary::{Fact, facts};
use super::table::Field;
use crate::core::common::error::Result;
use crate::core::secret::{REDACTED, Redactor};
use crate::core::settings::{Form, Owner, Secret, Setting, Settings};
use crate::core::spark::key;

pub struct Comparison {
    pub differences: Vec<Difference>,
    /// Those of the newer files. What a fault is in may be missing from the differences.
    pub faults: Vec<Fault>,
}

pub struct Difference {
    pub owner: Owner,
    pub status: Status,
    pub changes: Vec<Change>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Added,
    Removed,
    Changed,
}

/// Its values are fit to print. `None` is a value that is not set.
#[derive(Serialize)]
pub struct Change {
    /// `conf`, `append`, `arguments` and so on.
    pub field: &'static str,
    /// The key or the member, and the field's own name where it has none.
    pub key: String,
    /// The Sparks for which it holds, unless it does for all.
    pub when: Option<String>,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// By the member's name, and then the field's.
type Facts = BTreeMap<(String, &'static str), Fact>;

/// The files are weakest first.
pub fn between(before: Vec<File>, after: Vec<File>, checks: &[&str]) -> Result<Comparison> {
    let mut own = File::default();
    before.iter().chain(&after).for_each(|file| own.absorb(file.clone()));
    let shipped = super::shipped()?;
    let [before, after] = [before, after].map(|files| Library::new(shipped.iter().cloned().chain(files), checks));
    let names =
        own.job.0.keys().map(|name| Name::Job(name)).chain(own.profile.0.keys().map(|name| Name::Profile(name)));
    let differences = names.filter_map(|name| difference(&before, &after, name)).collect();
    Ok(Comparison { differences, faults: after.faults().collect() })
}

fn difference(before: &Library, after: &Library, name: Name) -> Option<Difference> {
    let status = match (before.has(name), after.has(name)) {
        (false, _) => Status::Added,
        (_, false) => Status::Removed,
        _ => Status::Changed,
    };
    let (was, is) = (winners(before, name, None), winners(after, name, None));
    let mut all: Vec<Change> = changed(&was, &is).map(|at| change(at, None, &was, &is)).collect();
    for range in &ranges(before, name) | &ranges(after, name) {
        let (was_then, is_then) = (winners(before, name, Some(&range)), winners(after, name, Some(&range)));
        let is_its_own = |at: &&_| was_then.get(*at) != was.get(*at) || is_then.get(*at) != is.get(*at);
        let own = changed(&was_then, &is_then).filter(is_its_own);
        all.extend(own.map(|at| change(at, Some(&range), &was_then, &is_then)));
    }
    (status != Status::Changed || !all.is_empty()).then(|| Difference { owner: name.owner(), status, changes: all })
}

fn changed<'a>(was: &'a Facts, is: &'a Facts) -> impl Iterator<Item = &'a (String, &'static str)> {
    let all: BTreeSet<_> = was.keys().chain(is.keys()).collect();
    all.into_iter().filter(|at| was.get(*at).map(|fact| &fact.value) != is.get(*at).map(|fact| &fact.value))
}

fn change(at @ (member, field): &(String, &'static str), range: Option<&str>, was: &Facts, is: &Facts) -> Change {
    let shown = |facts: &Facts| facts.get(at).map(|fact| fact.shown.clone());
    let key = if member.is_empty() { field.to_string() } else { Redactor::default().key(member).into_owned() };
    Change { field, key, when: range.map(|range| format!("spark {range}")), before: shown(was), after: shown(is) }
}

/// The ranges of all the `when` tables that it or its bases have.
fn ranges(library: &Library, name: Name) -> BTreeSet<String> {
    if !library.has(name) {
        return BTreeSet::new();
    }
    let names = library.full_lineage(&[name], &Context::default()).0.nodes;
    names.into_iter().flat_map(|name| library.get(name).0.ranges()).map(Scalar::show).collect()
}

/// With the `when` tables of this range alone.
fn winners(library: &Library, name: Name, range: Option<&str>) -> Facts {
    if !library.has(name) {
        return Facts::new();
    }
    let context = Context { range, ..Context::default() };
    let names = library.full_lineage(&[name], &context).0.nodes;
    let selection = Selection::of(library, &names, None, &context).unwrap_or_default();
    let mut all = facts(library, &selection, &context);
    // Such a base is in the site's file or is chosen by a variable, so only its name can be compared.
    let bases = names.iter().flat_map(|&name| library.get(name).0.bases().iter().map(move |base| (name, &base.value)));
    let unknown: Vec<_> =
        bases.filter(|&(name, base)| library.base(name, base).is_none()).map(|(_, base)| &**base).collect();
    if !unknown.is_empty() {
        all.push(Fact {
            field: "extends",
            member: String::new(),
            value: unknown.join(", "),
            shown: unknown.join(", "),
        });
    }

    let mut settings = Settings::default();
    settings.extend(selection.settings.iter().cloned());
    let appended = selection.settings.iter().filter(|setting| matches!(setting.form, Form::Append));
    appended
        .map(|setting| &setting.key)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .for_each(|key| settings.join_appends(key));
    let mut redactor = Redactor::new(settings.winner(&key::REDACTION_REGEX).map(|pattern| pattern.value.as_str()));
    selection.declare_secret_variables(&mut redactor);
    all.extend(settings.winners().map(|winner| fact_of(winner, &redactor)));
    all.into_iter().map(|fact| ((fact.member.clone(), fact.field), fact)).collect()
}

fn fact_of(winner: &Setting, redactor: &Redactor) -> Fact {
    let has_base = winner.parts().iter().any(|part| !matches!(part.form, Form::Append));
    let (field, member) = (if has_base { "conf" } else { "append" }, winner.key.to_string());
    let (table, name) = match winner.secret() {
        Some(Secret::Variable(name)) => ("from_env", name),
        Some(Secret::File { name, .. }) => ("from_file", name),
        None => {
            let shown = redactor.value(&winner.key, &winner.value).into_owned();
            return Fact { field, member, value: winner.value.clone(), shown };
        }
    };
    let is_name = winner.secret().is_some_and(Secret::is_plainly_named) || name.contains(super::template::OPEN);
    let shown = format!("({table} {})", if is_name { name } else { REDACTED });
    Fact { field, member, value: format!("{table} {name} {}", winner.value), shown }
}
