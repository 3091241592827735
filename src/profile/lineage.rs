//! Which profiles and jobs apply, and in what order.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;

use super::context::Context;
use super::error::FileError;
use super::format::file::{Profile, Tables};
use super::library::Library;
use super::name::{DEFAULT, Name};
use super::order::{Order, order};
use super::template::OPEN;
use super::variables::{Expander, Unresolved};
use crate::base::prose::excerpt;

/// The profiles and jobs of one launch.
#[derive(Default)]
pub struct Lineage<'a> {
    /// Weakest first.
    pub nodes: Vec<Name<'a>>,
    pub cycle: Option<Vec<Name<'a>>>,
    /// The profiles that only `default` extends.
    pub unasked: HashSet<Name<'a>>,
    /// Why a base that a variable chooses is not known.
    pub unresolved: Vec<Unresolved>,
}

/// What each item of an `extends` that holds a variable stands for, by its owner and its text.
type Chosen<'a> = HashMap<(Name<'a>, &'a str), Name<'a>>;

impl Library {
    /// What a name in an `extends` means. Only a job can extend a job, and a profile of that name comes first.
    pub fn base(&self, of: Name, name: &str) -> Option<Name<'_>> {
        let profile = self.profiles.get_key_value(name).map(|(name, _)| Name::Profile(name));
        let job = if of.is_job() { self.jobs.get_key_value(name).map(|(name, _)| Name::Job(name)) } else { None };
        profile.or(job)
    }

    /// These after all that they extend, but for the bases that variables choose.
    pub fn lineage<'a>(&'a self, roots: impl IntoIterator<Item = Name<'a>>) -> Order<Name<'a>> {
        self.lineage_with(roots, &Chosen::new())
    }

    /// Every profile and job, each after its bases.
    pub fn bases_first(&self) -> Vec<Name<'_>> {
        // As roots, the bases would move to their own places. So all are the bases of one root that has no name.
        let bases = |of: &Option<Name>| {
            let Some(name) = *of else { return Ok::<_, Infallible>(self.names().map(Some).collect()) };
            Ok(self.get(name).bases().iter().filter_map(|base| self.base(name, &base.value)).map(Some).collect())
        };
        let Ok(order) = order([None], bases);
        order.nodes.into_iter().flatten().collect()
    }

    /// The `default` profile and then these, after all that they extend.
    pub fn full_lineage<'a>(&'a self, roots: &[Name<'a>], context: &Context) -> Lineage<'a> {
        let default = self.profiles.contains_key(DEFAULT).then_some(Name::Profile(DEFAULT));
        let mut chosen = Chosen::new();
        // A base that a variable chooses may set variables too, so this goes on until it adds none.
        loop {
            let lineage = self.lineage_with(default.iter().chain(roots).copied(), &chosen);
            let known = chosen.len();
            let bases =
                lineage.nodes.iter().flat_map(|&name| self.get(name).bases().iter().map(move |base| (name, base)));
            let mut expander = None;
            let mut unresolved = Vec::new();
            for (name, base) in bases.filter(|(_, base)| base.value.contains(OPEN)) {
                let expander = expander.get_or_insert_with(|| self.expander(&lineage.nodes, context));
                let invalid =
                    |message: String, fix: String| Unresolved::invalid(FileError::new(&base.place, message, fix));
                let choice = expander.plain(base).and_then(|text| {
                    let unknown = || format!("there is no profile `{}` to extend", excerpt(&text));
                    let found =
                        self.base(name, &text).ok_or_else(|| invalid(unknown(), self.instead_of_profile(&text)))?;
                    if *chosen.entry((name, &base.value)).or_insert(found) == found {
                        return Ok(());
                    }
                    let message = "a profile that this brings in changes the variable that chose it";
                    Err(invalid(message.to_owned(), "set the variable only under [vars], or with --var".to_owned()))
                });
                unresolved.extend(choice.err());
            }
            if chosen.len() == known {
                let unasked = self.only_through_default(&lineage.nodes, roots, &chosen);
                return Lineage { nodes: lineage.nodes, cycle: lineage.cycle, unasked, unresolved };
            }
        }
    }

    /// It knows the variables of these profiles and jobs, which are weakest first.
    pub fn expander<'a>(&'a self, names: &[Name], context: &'a Context) -> Expander<'a> {
        let tables = names.iter().flat_map(|&name| self.get(name).tables_by_file(context)).flatten();
        Expander::new(context, self.scope(), tables.map(|tables| &tables.vars))
    }

    pub fn cycle_error(&self, cycle: &[Name]) -> FileError {
        let last = cycle[cycle.len() - 2];
        let link = self.get(last).bases().iter().find(|base| base.value == cycle[0].text());
        let names: Vec<_> = cycle.iter().map(|name| name.text()).collect();
        FileError::new(
            link.map_or(self.place(last), |base| &base.place),
            format!("profiles extend each other in a cycle: {}", names.join(" -> ")),
            "remove one of these from its `extends`",
        )
    }

    fn lineage_with<'a>(&'a self, roots: impl IntoIterator<Item = Name<'a>>, chosen: &Chosen<'a>) -> Order<Name<'a>> {
        let Ok(order) = order(roots, |&name| Ok::<_, Infallible>(self.bases_of(name, chosen)));
        order
    }

    fn only_through_default<'a>(
        &'a self,
        all: &[Name<'a>],
        roots: &[Name<'a>],
        chosen: &Chosen<'a>,
    ) -> HashSet<Name<'a>> {
        let mut unreached: HashSet<Name> = all.iter().copied().collect();
        let mut waiting = roots.to_vec();
        while let Some(name) = waiting.pop() {
            if name != Name::Profile(DEFAULT) && unreached.remove(&name) {
                waiting.extend(self.bases_of(name, chosen));
            }
        }
        unreached
    }

    fn bases_of<'a>(&'a self, name: Name<'a>, chosen: &Chosen<'a>) -> Vec<Name<'a>> {
        let written = self.get(name).bases().iter().map(|base| base.value.as_str());
        written.filter_map(|base| self.base(name, base).or_else(|| chosen.get(&(name, base)).copied())).collect()
    }
}

impl Profile {
    /// The tables that apply to this Spark, weakest first. A file's own are together, since it locks them as one.
    pub fn tables_by_file(&self, context: &Context) -> Vec<Vec<&Tables>> {
        let mut files = vec![vec![&self.tables]];
        for when in &self.when {
            let applies = match (&when.spark, context.release()) {
                (None, _) => {
                    files.push(Vec::new());
                    true
                }
                (Some(range), Some(release)) => range.includes(release),
                (Some(range), None) => context.assumed_release.is_some_and(|release| range.includes(release)),
            };
            if let Some(tables) = files.last_mut()
                && applies
            {
                tables.push(&when.tables);
            }
        }
        files
    }
}
