//! How a table of `sparkrig.toml` is read, merged, described and listed, from the types of its fields.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use serde_json::{Value, json};

use super::fault::Fault;
use super::node::{Node, Outcome};
use crate::core::common::document::Place;

/// The type of a field.
pub trait Field: Default {
    fn read(node: &Node, reader: &mut Reader) -> Outcome<Self>;

    /// Takes in the same field of a stronger file or profile.
    fn absorb(&mut self, stronger: Self);

    /// `checks` are the names that `allow` may hold.
    fn schema(checks: &[&str]) -> Value;

    /// For `sparkrig profiles NAME`. `None` if it is unset, or is listed elsewhere.
    fn show(&self) -> Option<String> {
        None
    }
}

pub trait Table: Field {
    const FIELDS: &[&str];

    /// Each field's name, and how it is shown.
    fn shown_fields(&self) -> Vec<(&'static str, Option<String>)>;
}

/// The profile or cluster that is being read. A fault in one field does not hide those in the others.
#[derive(Default)]
pub struct Reader {
    pub name: String,
    pub faults: Vec<Fault>,
}

/// Defines a struct with these fields, and makes it a `Table`.
macro_rules! table {
    ($table:ident, $noun:literal { $(#[doc = $help:literal] $field:ident: $kind:ty,)* }) => {
        #[derive(Clone, Debug, Default)]
        pub struct $table {
            $(#[doc = $help] pub $field: $kind,)*
        }

        impl super::table::Table for $table {
            const FIELDS: &[&str] = &[$(stringify!($field)),*];

            fn shown_fields(&self) -> Vec<(&'static str, Option<String>)> {
                vec![$((stringify!($field), self.$field.show())),*]
            }
        }

        impl Field for $table {
            fn read(node: &Node, reader: &mut super::table::Reader) -> super::node::Outcome<Self> {
                let mut table = Self::default();
                for member in node.table()? {
                    let outcome = match member.name.as_str() {
                        $(stringify!($field) => Field::read(&member, reader).map(|value| table.$field = value),)*
                        _ => Err(member.unknown($noun, <Self as super::table::Table>::FIELDS)),
                    };
                    reader.faults.extend(outcome.err());
                }
                Ok(table)
            }

            fn absorb(&mut self, stronger: Self) {
                $(self.$field.absorb(stronger.$field);)*
            }

            fn schema(checks: &[&str]) -> serde_json::Value {
                super::table::object_schema([$((stringify!($field), $help, <$kind>::schema(checks))),*])
            }

            fn show(&self) -> Option<String> {
                super::table::show_table(self)
            }
        }
    };
}
pub(super) use table;

pub fn object_schema(fields: impl IntoIterator<Item = (&'static str, &'static str, Value)>) -> Value {
    let mut object = json!({"type": "object", "additionalProperties": false, "properties": {}});
    for (name, help, mut schema) in fields {
        schema["description"] = help.trim().into();
        object["properties"][name] = schema;
    }
    object
}

/// `resize = true, max_executors = 40`.
pub fn show_table(table: &impl Table) -> Option<String> {
    let set = table.shown_fields().into_iter().filter_map(|(name, shown)| Some(format!("{name} = {}", shown?)));
    set.reduce(|all, next| format!("{all}, {next}"))
}

/// A table that users define under a name of their choice.
pub trait Definition: Table {
    /// Runs once all the fields are read.
    fn finish(&mut self, _node: &Node, _faults: &mut Vec<Fault>) {}
}

#[derive(Clone, Debug)]
pub struct Defined<T> {
    pub value: T,
    /// Of its name, in the weakest file that has it.
    pub place: Place,
    /// These stop only the launches that use it.
    pub faults: Vec<Fault>,
}

#[derive(Clone, Debug, Default)]
pub struct Named<T>(pub BTreeMap<String, Defined<T>>);

impl<T: Definition> Field for Named<T> {
    fn read(node: &Node, _: &mut Reader) -> Outcome<Self> {
        let define = |node: Node| {
            let mut reader = Reader { name: node.name.clone(), faults: Vec::new() };
            let mut value = T::read(&node, &mut reader).unwrap_or_else(|fault| {
                reader.faults.push(fault);
                T::default()
            });
            value.finish(&node, &mut reader.faults);
            (node.name, Defined { value, place: node.place, faults: reader.faults })
        };
        Ok(Self(node.table()?.into_iter().map(define).collect()))
    }

    fn absorb(&mut self, stronger: Self) {
        for (name, defined) in stronger.0 {
            match self.0.entry(name) {
                Entry::Vacant(entry) => _ = entry.insert(defined),
                Entry::Occupied(mut entry) => {
                    entry.get_mut().value.absorb(defined.value);
                    entry.get_mut().faults.extend(defined.faults);
                }
            }
        }
    }

    fn schema(checks: &[&str]) -> Value {
        json!({"type": "object", "additionalProperties": T::schema(checks)})
    }
}
