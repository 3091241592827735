//! What profiles and a job say beside their settings, for `sparkrig profiles` and `sparkrig diff`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;
use serde_json::json;

use super::context::Context;
use super::deferred::Deferred;
use super::format::{SizingOptions, Tables};
use super::library::{ClusterChoice, Library};
use super::name::Name;
use super::selection::Selection;
use super::table::Field;
use super::variables::{Expander, SECRET};
use crate::base::secret::{Redactor, SPARKS_PATTERN, Shown};
use crate::settings::Inheritance;
use crate::spark::key;

/// A field, or one member of a table.
#[derive(Clone, Debug, PartialEq)]
pub struct Fact {
    pub field: &'static str,
    /// Empty for a field that holds one value.
    pub member: String,
    /// It may hold secrets, so it is only compared.
    pub(super) value: String,
    pub shown: String,
    pub(super) form: FactForm,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum FactForm {
    Value,
    /// It says where a secret is kept.
    SecretsSource,
    /// Each word, and how it is shown.
    Words(Vec<(String, String)>),
}

impl Fact {
    pub(super) fn new(field: &'static str, member: &str, value: String, shown: String) -> Self {
        Self { field, member: member.to_owned(), value, shown, form: FactForm::Value }
    }
}

pub fn facts(library: &Library, selection: &Selection, context: &Context) -> Vec<Fact> {
    let secrets = library.find_secret_variables();
    let names: &Vec<Name> = &selection.applied.iter().map(Name::of).collect();
    let mut expander = library.expander(names, context);
    let patterns = selection.settings.iter().filter(|setting| setting.key == key::REDACTION_REGEX);
    let mut redactor = redactor_for(patterns.map(|pattern| pattern.value.as_str()));
    let hidden = selection.declare_secret_variables(&mut redactor);
    let mut facts = Vec::new();
    let mut add = |field, member: &str, value: String, shown: Option<String>| {
        let shown = shown.unwrap_or_else(|| redactor.written_value(member, &value).into_owned());
        facts.push(Fact::new(field, member, value, shown));
    };
    let mut lists = Vec::new();
    if let Some(line) = &selection.line {
        let application =
            library.repository.as_ref().map(|found| found.path(&line.application, Path::new(&line.resource)));
        add("application", "", application.unwrap_or_else(|| line.application.clone()), None);
        let (class, options): (Vec<_>, Vec<_>) = line.options.iter().partition(|(name, _)| *name == "--class");
        add("class", "", class.last().and_then(|(_, class)| class.clone()).unwrap_or_default(), None);
        let options = options.into_iter().flat_map(|(name, value)| [Some(name.to_string()), value.clone()]).flatten();
        for (field, words) in [("arguments", line.arguments.clone()), ("options", options.collect())] {
            let shown: Vec<_> = redactor.written_words(&words).into_iter().map(Shown::into_owned).collect();
            add(field, "", as_list(&words), Some(as_list(&shown)));
            lists.push((field, words.into_iter().zip(shown).collect()));
        }
    }
    let profiles = || names.iter().map(|&name| library.get(name).0);
    let tables: Vec<&Tables> = profiles().flat_map(|profile| profile.tables_by_file(context)).flatten().collect();
    let groups = profiles().filter_map(|profile| Some(expander.expand(profile.group.as_ref()?).shown()));
    add("group", "", list(groups), None);
    let requires = profiles().flat_map(|profile| profile.requires.shown(&mut expander));
    add("requires", "", list(requires.map(|(name, range)| format!("{name} {range}"))), None);
    let cluster = match &selection.cluster {
        Some(ClusterChoice::Declared { name: Some(name), shape }) => format!("{name} ({shape})"),
        Some(choice) => choice.to_string(),
        None => unresolved_cluster(library, &tables, &mut expander).unwrap_or_default(),
    };
    add("cluster", "", cluster, None);
    add("allow", "", list(selection.fields.allow.iter().cloned()), None);
    let locked = tables.iter().flat_map(|tables| &tables.locked.0).map(|key| expander.expand(key).shown());
    add("locked", "", list(locked), None);
    let vars: BTreeMap<_, _> = tables.iter().flat_map(|tables| &tables.vars.0).collect();
    for (name, variable) in vars {
        let Some(value) = variable.origin.place().map(|place| expander.expand_at(&variable.value, place)) else {
            continue;
        };
        let name_to_judge =
            if value.is_secret || hidden.contains(name) { SECRET } else { secrets.judged_as(name, &value.text) };
        let shown = redactor.written_value(name_to_judge, &value.text).into_owned();
        add("vars", name, value.text, Some(shown));
    }
    for (name, variable) in &selection.fields.env {
        // The rest is written as a shell would have it.
        let value = match &variable.inheritance {
            Inheritance::Prepends(front) if *front == variable.value => format!("{front}:${name}"),
            Inheritance::Prepends(front) => {
                format!("{front}:${{{name}:-{}}}", variable.value[front.len()..].trim_start_matches(':'))
            }
            Inheritance::Fills | Inheritance::Replaces => variable.value.clone(),
        };
        add("env", name, value, None);
    }
    let mut sizing = Deferred::<SizingOptions>::default();
    tables.iter().for_each(|tables| sizing.absorb(tables.sizing.clone()));
    for (name, value) in sizing.shown(&mut expander) {
        add("sizing", name, value.clone(), Some(value));
    }
    for (field, words) in lists {
        if let Some(fact) = facts.iter_mut().find(|fact| fact.field == field) {
            fact.form = FactForm::Words(words);
        }
    }
    facts.retain(|fact| !fact.value.is_empty() || !fact.member.is_empty());
    facts
}

/// It hides what any of these values of `spark.redaction.regex` matches.
pub(super) fn redactor_for<'a>(patterns: impl Iterator<Item = &'a str>) -> Redactor {
    let own = patterns.filter(|pattern| !["", SPARKS_PATTERN].contains(pattern));
    Redactor::new(Some(&own.map(|pattern| format!("(?:{pattern})")).collect::<Vec<_>>().join("|")))
}

/// A cluster whose name or shape holds a variable that is not set.
fn unresolved_cluster(library: &Library, tables: &[&Tables], expander: &mut Expander) -> Option<String> {
    let name = expander.expand(tables.iter().rev().find_map(|tables| tables.cluster.as_ref())?).shown();
    let Some(cluster) = library.clusters.get(&name) else { return Some(name) };
    let sizes = cluster.value.shown(expander).into_iter().filter(|(field, _)| *field != "master");
    Some(format!("{name} ({})", sizes.map(|(field, value)| format!("{field} {value}")).collect::<Vec<_>>().join(", ")))
}

fn list(items: impl Iterator<Item = String>) -> String {
    Vec::from_iter(items.collect::<BTreeSet<_>>()).join(", ")
}

/// As the file would have it, and empty for no words.
pub(super) fn as_list(words: &[impl Serialize]) -> String {
    let items: Vec<_> = words.iter().map(|word| json!(word).to_string()).collect();
    if items.is_empty() { String::new() } else { format!("[{}]", items.join(", ")) }
}
