//! What profiles and a job say beside their settings, for `sparkrig profiles` and `sparkrig diff`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;
use serde_json::json;

use super::context::Context;
use super::format::deferred::Deferred;
use super::format::field::Text;
use super::format::file::{Dependencies, SizingOptions, Tables};
use super::format::table::Field;
use super::library::{ClusterChoice, Library};
use super::name::Name;
use super::selection::Selection;
use super::variables::{Expander, SECRET};
use crate::base::secret::{Redactor, SPARKS_PATTERN, Shown};
use crate::settings::{Inheritance, ProjectPath};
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

    fn of_words(field: &'static str, words: Vec<String>, redactor: &Redactor) -> Self {
        let shown: Vec<_> = redactor.written_words(&words).into_iter().map(Shown::into_owned).collect();
        let fact = Self::new(field, "", as_list(&words), as_list(&shown));
        Self { form: FactForm::Words(words.into_iter().zip(shown).collect()), ..fact }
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
    let fact = |field, member: &str, value: String| {
        let shown = redactor.written_value(member, &value).into_owned();
        Fact::new(field, member, value, shown)
    };
    if let Some(line) = &selection.line {
        let application =
            library.repository.as_ref().map(|found| found.path(&line.application, Path::new(&line.resource)));
        facts.push(fact("application", "", application.unwrap_or_else(|| line.application.clone())));
        let (class, options): (Vec<_>, Vec<_>) = line.options.iter().partition(|(name, _)| *name == "--class");
        facts.push(fact("class", "", class.last().and_then(|(_, class)| class.clone()).unwrap_or_default()));
        let options = options.into_iter().flat_map(|(name, value)| [Some(name.to_string()), value.clone()]).flatten();
        facts.push(Fact::of_words("arguments", line.arguments.clone(), &redactor));
        facts.push(Fact::of_words("options", options.collect(), &redactor));
    }
    let profiles = || names.iter().map(|&name| library.get(name));
    let tables: Vec<&Tables> = profiles().flat_map(|profile| profile.tables_by_file(context)).flatten().collect();
    let groups = profiles().filter_map(|profile| Some(expander.expand(profile.group.as_ref()?).shown()));
    facts.push(fact("group", "", list(groups)));
    let requires = profiles().flat_map(|profile| profile.requires.shown(&mut expander));
    facts.push(fact("requires", "", list(requires.map(|(name, range)| format!("{name} {range}")))));
    let cluster = match &selection.cluster {
        Some(ClusterChoice::Declared { name: Some(name), shape }) => format!("{name} ({shape})"),
        Some(choice) => choice.to_string(),
        None => unresolved_cluster(library, &tables, &mut expander).unwrap_or_default(),
    };
    facts.push(fact("cluster", "", cluster));
    for (name, switch) in [("watch", selection.fields.watch), ("keep_warm", selection.fields.keep_warm)] {
        facts.push(fact(name, "", switch.map(|is_on| is_on.to_string()).unwrap_or_default()));
    }
    let path = |text: &Text, expander: &mut Expander| {
        let given = ProjectPath { written: expander.expand(text).shown(), place: Some(text.place.clone()) };
        let in_repository = library.repository.as_ref().filter(|_| !given.written.is_empty());
        in_repository.map_or_else(|| given.written.clone(), |found| found.path(&given.written, &given.path()))
    };
    let shipped = tables.iter().flat_map(|tables| tables.ship.iter().flatten());
    facts.push(fact("ship", "", list(shipped.map(|text| path(text, &mut expander)))));
    let mut dependencies = Dependencies::default();
    tables.iter().for_each(|tables| dependencies.absorb(tables.dependencies.0.clone()));
    facts.extend(dependencies.file.map(|file| fact("dependencies", "", path(&file, &mut expander))));
    for (member, text) in [("python", dependencies.python), ("platform", dependencies.platform)] {
        facts.extend(text.map(|text| fact("dependencies", member, expander.expand(&text).shown())));
    }
    let upload = tables.iter().rev().find_map(|tables| tables.upload.as_ref());
    facts.extend(upload.map(|url| fact("upload", "", expander.expand(url).shown())));
    facts.push(fact("allow", "", list(selection.fields.allow.iter().cloned())));
    let locked = tables.iter().flat_map(|tables| &tables.locked.0).map(|key| expander.expand(key).shown());
    facts.push(fact("locked", "", list(locked)));
    let vars: BTreeMap<_, _> = tables.iter().flat_map(|tables| &tables.vars.0).collect();
    for (name, variable) in vars {
        let Some(value) = variable.origin.place().map(|place| expander.expand_at(&variable.value, place)) else {
            continue;
        };
        let name_to_judge =
            if value.is_secret || hidden.contains(name) { SECRET } else { secrets.judged_as(name, &value.text) };
        let shown = redactor.written_value(name_to_judge, &value.text).into_owned();
        facts.push(Fact::new("vars", name, value.text, shown));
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
        facts.push(fact("env", name, value));
    }
    let mut sizing = Deferred::<SizingOptions>::default();
    tables.iter().for_each(|tables| sizing.absorb(tables.sizing.clone()));
    for (name, value) in sizing.shown(&mut expander) {
        facts.push(Fact::new("sizing", name, value.clone(), value));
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
