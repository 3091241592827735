//! A table of sizes, counts and switches, in which a value that holds a variable is read only once that is known.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::field::Text;
use super::node::{Node, Outcome};
use super::table::{Definition, Field, Reader, Table};
use crate::profile::template::OPEN;
use crate::profile::variables::{Expander, Unresolved};

#[derive(Clone, Debug, Default)]
pub struct Deferred<T> {
    pub known: T,
    /// By the field's name.
    pub waiting: BTreeMap<String, Text>,
}

impl<T: Table + Clone> Deferred<T> {
    /// A field that cannot be read is left unset, and the second value says why.
    pub fn resolve(&self, expander: &mut Expander) -> (T, Option<Unresolved>) {
        let mut table = self.known.clone();
        let mut unresolved = None;
        for (name, text) in &self.waiting {
            let read = expander.plain(text).and_then(|value| {
                let read = Node::with_expanded(name, &text.place, value, |node| {
                    table.read_member(node, &mut Reader::default()).unwrap_or(Ok(()))
                });
                read.map_err(Unresolved::invalid)
            });
            unresolved = unresolved.into_iter().chain(read.err()).reduce(Unresolved::and);
        }
        (table, unresolved)
    }

    /// Each field that is set, with its variables replaced as far as they are known.
    pub fn shown(&self, expander: &mut Expander) -> Vec<(&'static str, String)> {
        let show = |(name, shown)| match self.waiting.get(name) {
            Some(text) => Some((name, expander.expand(text).shown())),
            None => Some((name, shown?)),
        };
        self.known.shown_fields().into_iter().filter_map(show).collect()
    }
}

impl<T: Table> Field for Deferred<T> {
    fn read(node: &Node, reader: &mut Reader) -> Outcome<Self> {
        let mut table = Self::default();
        for member in node.table()? {
            match member.text() {
                Ok(text) if text.value.contains(OPEN) && T::fields().contains(&&*member.name) => {
                    table.waiting.insert(member.name, text);
                }
                _ => table.known.take_member(&member, reader),
            }
        }
        Ok(table)
    }

    fn absorb(&mut self, stronger: Self) {
        if !self.waiting.is_empty() {
            for (name, _) in stronger.known.shown_fields().iter().filter(|(_, shown)| shown.is_some()) {
                self.waiting.remove(*name);
            }
        }
        self.known.absorb(stronger.known);
        self.waiting.extend(stronger.waiting);
    }

    fn schema(checks: &[&str]) -> Value {
        let mut schema = T::schema(checks);
        for field in schema["properties"].as_object_mut().into_iter().flat_map(|fields| fields.values_mut()) {
            let description = field.as_object_mut().and_then(|field| field.remove("description"));
            let with_variable = json!({"type": "string", "pattern": r"\$\{\{"});
            *field = json!({"description": description, "anyOf": [field.take(), with_variable]});
        }
        schema
    }
}

impl<T: Table> Definition for Deferred<T> {}
