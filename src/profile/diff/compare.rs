//! What differs between two revisions of the profile files, for each job and profile.
//!
//! Its `Context` knows no machine, so no value depends on the machine, the user, the day or the Spark.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::Serialize;

use super::secrets::{Censor, Evidence};
use crate::base::error::Result;
use crate::base::prose::listed;
use crate::base::secret::{REDACTED, Redactor};
use crate::profile::context::{Context, Given};
use crate::profile::error::FileError;
use crate::profile::format::file::File;
use crate::profile::format::table::Field;
use crate::profile::library::{Library, secret_variables};
use crate::profile::name::Name;
use crate::profile::releases::{Release, Releases};
use crate::profile::repository::Repository;
use crate::profile::selection::Selection;
use crate::profile::summary::{Fact, FactForm, facts};
use crate::profile::{shipped, template};
use crate::settings::{Form, Owner, Secret, Setting, Settings};

const MAX_ERRORS: usize = 10;

/// The files of each side are weakest first.
pub struct Revisions {
    /// As the user named the older side.
    pub revision: String,
    pub before: Vec<File>,
    pub after: Vec<File>,
    /// Included files that the revision does not hold, and that are read from the disk for both.
    pub untracked: Vec<PathBuf>,
    pub repository: Repository,
}

pub struct Comparison {
    pub revision: String,
    pub differences: Vec<Difference>,
    /// Why a difference may be missing.
    pub notes: Vec<String>,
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

/// The member's name, and then the field's.
type Subject = (String, &'static str);
type Facts = BTreeMap<Subject, Fact>;
/// Before and after.
type Pair = [Option<Fact>; 2];

/// A change that may hold secrets, which are known only once all have been seen.
struct Unshown {
    subject: Subject,
    when: Option<String>,
    pair: Pair,
}

impl Unshown {
    fn shown(self, censor: &Censor) -> Change {
        let (member, field) = self.subject;
        let [before, after] = self.pair.map(|fact| Some(censor.shown(&fact?)));
        let key = if member.is_empty() { field.to_owned() } else { Redactor::default().key(&member).into_owned() };
        Change { field, key, when: self.when, before, after }
    }
}

pub fn between(revisions: Revisions, checks: &[&str]) -> Result<Comparison> {
    let Revisions { revision, before, after, untracked, repository } = revisions;
    let mut own = File::default();
    before.iter().chain(&after).for_each(|file| own.absorb(file.clone()));
    let shipped = shipped::shipped()?;
    let mut sides = [before, after].map(|files| Library::new(shipped.iter().cloned().chain(files), checks));
    let settings = sides.iter().flat_map(Library::all_tables).flat_map(|tables| &tables.conf.0);
    let secret_keys = settings.filter(|it| it.setting.secret().is_some()).map(|it| &*it.setting.key).collect();
    let secrets = secret_variables(&sides.each_ref(), &secret_keys);
    for library in &mut sides {
        library.secret_variables = secrets.clone().into();
        library.repository = Some(repository.clone());
    }
    let setters = setters(&sides);
    let names =
        own.job.0.keys().map(|name| Name::Job(name)).chain(own.profile.0.keys().map(|name| Name::Profile(name)));
    let mut evidence = Evidence::default();
    let changed: Vec<_> = names.map(|name| (name, changes(&sides, name, &setters, &mut evidence))).collect();
    let censor = evidence.into_censor();
    let difference = |(name, changes): (Name, Vec<Unshown>)| {
        let status = match sides.each_ref().map(|library| library.has(name)) {
            [false, _] => Status::Added,
            [_, false] => Status::Removed,
            _ => Status::Changed,
        };
        let changes: Vec<_> = changes.into_iter().map(|change| change.shown(&censor)).collect();
        (status != Status::Changed || !changes.is_empty()).then(|| Difference { owner: name.owner(), status, changes })
    };
    let differences = changed.into_iter().filter_map(difference).collect();

    let note = |FileError { place, message, .. }| {
        let file = repository.file_name(place.path());
        format!("a change may be missing here, because of {file}:{}: {message}", place.line())
    };
    let mut notes: Vec<_> = sides[1].errors().take(MAX_ERRORS).map(note).collect();
    if !untracked.is_empty() {
        let names = listed(untracked.iter().map(|path| repository.file_name(path)));
        notes.push(format!("changes in {names} are not shown, since this repository does not hold them at {revision}"));
    }
    Ok(Comparison { revision, differences, notes })
}

/// The profiles that set each variable.
type Setters<'a> = BTreeMap<&'a str, BTreeSet<Name<'a>>>;

fn setters(sides: &[Library; 2]) -> Setters<'_> {
    let mut setters = Setters::new();
    for library in sides {
        for name in library.profile_names().map(Name::Profile) {
            for variable in library.get(name).all_tables().flat_map(|tables| tables.vars.0.keys()) {
                setters.entry(variable).or_default().insert(name);
            }
        }
    }
    setters
}

fn changes(sides: &[Library; 2], name: Name, setters: &Setters, evidence: &mut Evidence) -> Vec<Unshown> {
    let starts = range_starts(sides, name);
    let by_range: Vec<_> = starts.iter().map(|&release| changed_for(sides, name, release, setters, evidence)).collect();
    let mut changes = Vec::new();
    for subject in by_range.iter().flat_map(BTreeMap::keys).collect::<BTreeSet<_>>() {
        let mut end = 0;
        for run in by_range.chunk_by(|one, next| one.get(subject) == next.get(subject)) {
            let start = end;
            end += run.len();
            let Some(pair) = run[0].get(subject) else { continue };
            let from = (start > 0).then(|| format!(">={}", starts[start].brief()));
            let bounds: Vec<_> =
                from.into_iter().chain(starts.get(end).map(|next| format!("<{}", next.brief()))).collect();
            let when = (!bounds.is_empty()).then(|| format!("spark {}", bounds.join(", ")));
            changes
                .push(((when.is_some(), start, end), Unshown { subject: subject.clone(), when, pair: pair.clone() }));
        }
    }
    changes.sort_by_key(|(range, _)| *range);
    evidence.add_changes(changes.iter_mut().map(|(_, change)| &mut change.pair).collect());
    changes.into_iter().map(|(_, change)| change).collect()
}

/// Splits all Sparks into ranges, in each of which the same `when` tables apply.
fn range_starts(sides: &[Library; 2], name: Name) -> Vec<Release> {
    let mut ranges: Vec<&Releases> = Vec::new();
    for library in sides.iter().filter(|library| library.has(name)) {
        let names = library.full_lineage(&[name], &Context::default()).nodes;
        ranges.extend(names.into_iter().flat_map(|name| library.get(name).ranges()));
    }
    let mut starts: Vec<_> = ranges.iter().flat_map(|range| range.edges()).chain([Release::default()]).collect();
    starts.sort();
    starts.dedup_by(|next, one| ranges.iter().all(|range| range.includes(*one) == range.includes(*next)));
    starts
}

fn changed_for(
    sides: &[Library; 2],
    name: Name,
    release: Release,
    setters: &Setters,
    evidence: &mut Evidence,
) -> BTreeMap<Subject, Pair> {
    let context = Context { assumed_release: Some(release), ..Context::default() };
    let lineages = sides
        .each_ref()
        .map(|library| if library.has(name) { library.full_lineage(&[name], &context).nodes } else { Vec::new() });
    let resolve = |context: &Context| [0, 1].map(|side| winners(&sides[side], &lineages[side], context));
    let [(was, used_before), (is, used_after)] = resolve(&context);
    was.values().chain(is.values()).for_each(|fact| evidence.add(fact));
    let mut changes = changed(&was, &is);

    // An equal value still changes if it now depends on other variables that a launch is meant to set.
    let is_set_elsewhere = |variable: &str| {
        setters.get(variable).into_iter().flatten().any(|setter| lineages.iter().all(|names| !names.contains(setter)))
    };
    let open = used_before.iter().chain(&used_after).filter(|used| used.is_default || is_set_elsewhere(&used.name));
    let as_written =
        |used: &Used| Given { name: used.name.clone(), value: format!("${{{{ {} }}}}", used.name), option: "--var" };
    let vars: Vec<_> = open.map(as_written).collect();
    if !vars.is_empty() {
        let [(was, _), (is, _)] = resolve(&Context { vars: &vars, ..context.clone() });
        for (subject, pair) in changed(&was, &is).into_iter().filter(|(_, pair)| pair.iter().all(Option::is_some)) {
            changes.entry(subject).or_insert(pair);
        }
    }
    changes
}

fn changed(was: &Facts, is: &Facts) -> BTreeMap<Subject, Pair> {
    let differs = |at: &&Subject| was.get(*at).map(|fact| &fact.value) != is.get(*at).map(|fact| &fact.value);
    let subjects = was.keys().chain(is.keys()).filter(differs);
    subjects.map(|at| (at.clone(), [was, is].map(|facts| facts.get(at).cloned()))).collect()
}

/// A variable that was replaced.
struct Used {
    name: String,
    /// Whether only the reference's own default gave it a value.
    is_default: bool,
}

fn winners(library: &Library, names: &[Name], context: &Context) -> (Facts, Vec<Used>) {
    let selection = Selection::of(library, names, None, context).unwrap_or_default();
    let mut all = facts(library, &selection, context);
    // Such a base is in the site's file or is chosen by a variable, so only its name can be compared.
    let bases = names.iter().flat_map(|&name| library.get(name).bases().iter().map(move |base| (name, &base.value)));
    let unknown: Vec<_> =
        bases.filter(|&(name, base)| library.base(name, base).is_none()).map(|(_, base)| &**base).collect();
    if !unknown.is_empty() {
        all.push(Fact::new("extends", "", unknown.join(", "), unknown.join(", ")));
    }

    let settings = Settings::of(selection.settings.clone());
    let mut redactor = Redactor::default();
    selection.declare_secret_variables(&mut redactor);
    all.extend(settings.winners().map(|winner| fact_of(library, winner, &redactor)));
    let expander = library.expander(names, context);
    let used =
        selection.variables.into_iter().map(|used| Used { is_default: !expander.is_set(&used.name), name: used.name });
    (all.into_iter().map(|fact| ((fact.member.clone(), fact.field), fact)).collect(), used.collect())
}

fn fact_of(library: &Library, winner: &Setting, redactor: &Redactor) -> Fact {
    let has_base = winner.parts().iter().any(|part| !matches!(part.form, Form::Append));
    let field = if has_base { "conf" } else { "append" };
    let (table, name) = match winner.secret() {
        Some(Secret::Variable(name)) => ("from_env", name.clone()),
        Some(Secret::File { folder, name }) => {
            let path = library.repository.as_ref().map(|repository| repository.path(name, &folder.join(name)));
            ("from_file", path.unwrap_or_else(|| name.clone()))
        }
        None => {
            let shown = redactor.written_value(&winner.key, &winner.value).into_owned();
            return Fact::new(field, &winner.key, winner.value.clone(), shown);
        }
    };
    let is_name = winner.secret().is_some_and(Secret::is_plainly_named) || name.contains(template::OPEN);
    let shown = format!("({table} {})", if is_name { &name } else { REDACTED });
    let value = format!("{table} {name} {}", winner.value);
    Fact { form: FactForm::SecretsSource, ..Fact::new(field, &winner.key, value, shown) }
}
