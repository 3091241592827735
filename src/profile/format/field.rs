//! The fields that hold one value, which a stronger file replaces whole.

use serde_json::{Value, json};

use super::node::{Node, Outcome, Placed};
use super::table::{Field, Reader};
use crate::spark::size::Mib;

pub type Text = Placed<String>;
/// One text, or a list of them.
pub type Texts = Vec<Text>;

/// The names of checks.
#[derive(Clone, Debug, Default)]
pub struct Checks(pub Texts);

/// The words of a command line.
#[derive(Clone, Debug, Default)]
pub struct Words(pub Texts);

pub trait Scalar: Sized {
    fn read(node: &Node) -> Outcome<Self>;
    fn schema(checks: &[&str]) -> Value;
    fn show(&self) -> String;
}

impl<T: Scalar> Field for Option<T> {
    fn read(node: &Node, _: &mut Reader) -> Outcome<Self> {
        T::read(node).map(Some)
    }

    fn absorb(&mut self, stronger: Self) {
        if stronger.is_some() {
            *self = stronger;
        }
    }

    fn schema(checks: &[&str]) -> Value {
        T::schema(checks)
    }

    fn show(&self) -> Option<String> {
        self.as_ref().map(T::show)
    }
}

impl Scalar for Text {
    fn read(node: &Node) -> Outcome<Self> {
        node.text()
    }

    fn schema(_: &[&str]) -> Value {
        json!({"type": "string"})
    }

    fn show(&self) -> String {
        self.value.clone()
    }
}

impl Scalar for Texts {
    fn read(node: &Node) -> Outcome<Self> {
        node.texts()
    }

    fn schema(_: &[&str]) -> Value {
        one_or_more(json!({"type": "string"}))
    }

    fn show(&self) -> String {
        self.iter().map(Scalar::show).collect::<Vec<_>>().join(", ")
    }
}

impl Scalar for Checks {
    fn read(node: &Node) -> Outcome<Self> {
        node.texts().map(Self)
    }

    fn schema(checks: &[&str]) -> Value {
        one_or_more(json!({"enum": checks}))
    }

    fn show(&self) -> String {
        self.0.show()
    }
}

impl Scalar for Words {
    fn read(node: &Node) -> Outcome<Self> {
        node.words().map(Self)
    }

    fn schema(_: &[&str]) -> Value {
        json!({"type": "array", "items": {"type": ["string", "number", "boolean"]}})
    }

    fn show(&self) -> String {
        self.0.show()
    }
}

impl Scalar for u64 {
    fn read(node: &Node) -> Outcome<Self> {
        node.count()
    }

    fn schema(_: &[&str]) -> Value {
        json!({"type": "integer", "minimum": 1})
    }

    fn show(&self) -> String {
        self.to_string()
    }
}

impl Scalar for bool {
    fn read(node: &Node) -> Outcome<Self> {
        node.switch()
    }

    fn schema(_: &[&str]) -> Value {
        json!({"type": "boolean"})
    }

    fn show(&self) -> String {
        self.to_string()
    }
}

impl Scalar for Mib {
    fn read(node: &Node) -> Outcome<Self> {
        node.size()
    }

    fn schema(_: &[&str]) -> Value {
        json!({"type": "string", "pattern": "^[0-9.]+ ?([kKmMgGtTpP][iI]?[bB]?|[bB])$"})
    }

    fn show(&self) -> String {
        self.to_string()
    }
}

fn one_or_more(item: Value) -> Value {
    json!({"anyOf": [item, {"type": "array", "items": item}]})
}
