//! Reaches the parts of the files that no single launch does, for `sparkrig profiles` and completions.

use std::collections::{BTreeSet, HashSet};

use super::context::Context;
use super::library::{Library, shape_of};
use super::name::Name;
use super::releases::Release;
use super::template::references;
use super::variables::{Expander, Unresolved, Vars, check_name};

impl Library {
    /// Enough Sparks to reach each of its `when` tables, all within its `requires`. `None` is the one of `context`.
    pub fn releases_to_check(&self, name: Name, context: &Context) -> Vec<Option<Release>> {
        let profile = self.get(name);
        let current = context.release();
        let required = profile.requires.known.spark.as_ref();
        let is_allowed = |release: &Release| required.is_none_or(|range| range.includes(*release));
        let mut releases = Vec::from_iter(current.filter(is_allowed));
        for range in profile.ranges().chain(required) {
            if !releases.iter().any(|&release| range.includes(release)) {
                releases.extend(range.examples().find(is_allowed));
            }
        }
        releases.into_iter().map(|release| (Some(release) != current).then_some(release)).collect()
    }

    pub fn locked_keys(&self) -> HashSet<&str> {
        self.all_tables().flat_map(|tables| &tables.locked.0).map(|key| key.value.as_str()).collect()
    }

    /// Those that the files set or name, and that a user may set.
    pub fn variable_names(&self) -> BTreeSet<&str> {
        let documents = self.names().map(|name| &self.place(name).document);
        let names = documents.filter_map(|document| document.variables.get()).flatten().map(String::as_str);
        names.chain(self.vars.0.keys().map(String::as_str)).filter(|name| check_name(name).is_ok()).collect()
    }

    /// Whether any value in the files of the profiles and jobs names this variable.
    pub(super) fn names_variable(&self, variable: &str) -> bool {
        let mut seen = HashSet::new();
        let mut places = self.names().map(|name| self.place(name)).filter(|place| seen.insert(place.path()));
        places.any(|place| references(&place.document.text).any(|reference| reference.name == variable))
    }

    /// In `[vars]` and in the clusters.
    pub fn errors_outside_profiles(&self, context: &Context) -> Vec<Unresolved> {
        let mut expander = self.expander(&[], context);
        let mut errors = unresolved_in(&self.vars, &mut expander);
        for (name, cluster) in self.clusters.iter().filter(|(_, cluster)| cluster.errors.is_empty()) {
            errors.extend(shape_of(name, cluster, &mut expander).err());
            errors.extend(cluster.value.waiting.get("master").and_then(|master| expander.expand(master).unresolved));
        }
        errors
    }

    /// In the `vars` of the last of these, even if no value names them.
    pub fn errors_in_vars(&self, names: &[Name], context: &Context) -> Vec<Unresolved> {
        let own = names.last().into_iter().flat_map(|&name| self.get(name).all_tables());
        let own = own.filter(|tables| !tables.vars.0.is_empty());
        own.flat_map(|tables| unresolved_in(&tables.vars, &mut self.expander(names, context))).collect()
    }
}

fn unresolved_in(vars: &Vars, expander: &mut Expander) -> Vec<Unresolved> {
    let values = vars.0.values().filter_map(|variable| Some((&variable.value, variable.origin.place()?)));
    values.filter_map(|(value, place)| expander.expand_at(value, place).unresolved).collect()
}
