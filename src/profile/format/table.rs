//! How a table of `sparkrig.toml` is read, merged, described and listed, from the types of its fields.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use serde_json::{Value, json};

use super::node::{Node, Outcome};
use crate::base::document::Place;
use crate::profile::error::FileError;
use crate::settings::Owner;

/// The type of a field.
pub trait Field: Default {
    fn read(node: &Node, reader: &mut Reader) -> Outcome<Self>;

    /// Takes in the same field of a stronger file or profile.
    fn absorb(&mut self, stronger: Self);

    /// `checks` are the names that `allow` may hold.
    fn schema(checks: &[&str]) -> Value;

    /// The value of a field that holds one. `None` if it is unset.
    fn show(&self) -> Option<String> {
        None
    }
}

pub trait Table: Field {
    /// What a message calls it.
    const NOUN: &str;

    fn fields() -> Vec<&'static str>;

    /// Each field's name, help and schema.
    fn field_schemas(checks: &[&str]) -> Vec<(&'static str, &'static str, Value)>;

    /// Each field's name, and how it is shown.
    fn shown_fields(&self) -> Vec<(&'static str, Option<String>)>;

    /// `None` if there is no field of this name.
    fn read_member(&mut self, member: &Node, reader: &mut Reader) -> Option<Outcome<()>>;

    fn take_member(&mut self, member: &Node, reader: &mut Reader) {
        let outcome = self.read_member(member, reader);
        reader.errors.extend(outcome.unwrap_or_else(|| Err(member.unknown(Self::NOUN, &Self::fields()))).err());
    }
}

/// The profile, job or cluster that is being read. An error in one field does not hide those in the others.
#[derive(Default)]
pub struct Reader {
    /// `None` at the top of a file.
    pub owner: Option<Owner>,
    pub errors: Vec<FileError>,
}

/// Defines a struct with these fields, and makes it a `Table`. After `and` comes a table whose fields it also has.
macro_rules! table {
    ($table:ident, $noun:literal $(, and $rest:ident: $other:ty)? {
        $(#[doc = $help:literal] $field:ident: $kind:ty,)*
    }) => {
        #[derive(Clone, Debug, Default)]
        pub struct $table {
            $(#[doc = $help] pub $field: $kind,)*
            $(pub $rest: $other,)?
        }

        impl Table for $table {
            const NOUN: &str = $noun;

            fn fields() -> Vec<&'static str> {
                [vec![$(stringify!($field)),*] $(, <$other>::fields())?].concat()
            }

            fn field_schemas(checks: &[&str]) -> Vec<(&'static str, &'static str, Value)> {
                let own = vec![$((stringify!($field), $help, <$kind>::schema(checks))),*];
                [own $(, <$other>::field_schemas(checks))?].concat()
            }

            fn shown_fields(&self) -> Vec<(&'static str, Option<String>)> {
                [vec![$((stringify!($field), self.$field.show())),*] $(, self.$rest.shown_fields())?].concat()
            }

            fn read_member(&mut self, member: &Node, reader: &mut Reader) -> Option<Outcome<()>> {
                let own = match member.name.as_str() {
                    $(stringify!($field) => Some(Field::read(member, reader).map(|value| self.$field = value)),)*
                    _ => None,
                };
                own $(.or_else(|| self.$rest.read_member(member, reader)))?
            }
        }

        impl Field for $table {
            fn read(node: &Node, reader: &mut Reader) -> Outcome<Self> {
                let mut table = Self::default();
                node.table()?.iter().for_each(|member| table.take_member(member, reader));
                Ok(table)
            }

            fn absorb(&mut self, stronger: Self) {
                $(self.$field.absorb(stronger.$field);)*
                $(self.$rest.absorb(stronger.$rest);)?
            }

            fn schema(checks: &[&str]) -> Value {
                super::table::object_schema(Self::field_schemas(checks))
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

/// A table that users define under a name of their choice.
pub trait Definition: Field {
    const IS_JOB: bool = false;

    /// Runs once all the fields are read.
    fn finish(&mut self, _node: &Node, _errors: &mut Vec<FileError>) {}

    /// Takes in a stronger file's table of the same name.
    fn absorb_file(&mut self, stronger: Self) {
        self.absorb(stronger);
    }
}

#[derive(Clone, Debug)]
pub struct Defined<T> {
    pub value: T,
    /// Of its name, in the weakest file that has it.
    pub place: Place,
    /// These stop only the launches that use it.
    pub errors: Vec<FileError>,
}

#[derive(Clone, Debug, Default)]
pub struct Named<T>(pub BTreeMap<String, Defined<T>>);

impl<T: Definition> Field for Named<T> {
    fn read(node: &Node, _: &mut Reader) -> Outcome<Self> {
        let define = |node: Node| {
            let owner = Owner { is_job: T::IS_JOB, ..Owner::profile(&node.name) };
            let mut reader = Reader { owner: Some(owner), errors: Vec::new() };
            let mut value = T::read(&node, &mut reader).unwrap_or_else(|error| {
                reader.errors.push(error);
                T::default()
            });
            value.finish(&node, &mut reader.errors);
            (node.name, Defined { value, place: node.place, errors: reader.errors })
        };
        Ok(Self(node.table()?.into_iter().map(define).collect()))
    }

    fn absorb(&mut self, stronger: Self) {
        for (name, defined) in stronger.0 {
            match self.0.entry(name) {
                Entry::Vacant(entry) => _ = entry.insert(defined),
                Entry::Occupied(mut entry) => {
                    entry.get_mut().value.absorb_file(defined.value);
                    entry.get_mut().errors.extend(defined.errors);
                }
            }
        }
    }

    fn schema(checks: &[&str]) -> Value {
        json!({"type": "object", "additionalProperties": T::schema(checks)})
    }
}
