//! Puts keys together, as in `f"spark.sql.catalog.{name}"`. Other text that is put together counts as computed.

use ruff_python_ast::{self as ast, InterpolatedStringElement};

use super::reader::Reader;
use super::value::{Arguments, Value};

const LONGEST_KEY: usize = 300;

impl<'a> Reader<'a> {
    pub fn formatted(&mut self, text: &'a ast::FString) -> Value<'a> {
        let parts = text.elements.iter().map(|element| match element {
            InterpolatedStringElement::Literal(literal) => Value::Text(&literal.value),
            InterpolatedStringElement::Interpolation(field) => {
                let value = self.evaluate(&field.expression);
                let is_plain = field.conversion.is_none() && field.format_spec.is_none() && field.debug_text.is_none();
                if is_plain { value } else { Value::Unknown }
            }
        });
        let parts: Vec<_> = parts.collect();
        self.joined(&parts)
    }

    /// `None` for a method that is not understood.
    pub fn text_method(&mut self, text: &'a str, name: &str, arguments: &Arguments<'a>) -> Option<Value<'a>> {
        let values: Vec<_> = arguments.positional.iter().map(|argument| argument.value).collect();
        match (name, &*values) {
            ("format", _) => Some(self.filled(text, "{}", values)),
            ("replace", [Value::Text(old), Value::Text(new)])
                if text.len() <= LONGEST_KEY
                    && new.len() <= old.len()
                    && arguments.named.is_empty()
                    && !arguments.open =>
            {
                self.memory.steps += text.len() / 16;
                Some(Value::Text(text.replace(old, new).leak()))
            }
            _ => None,
        }
    }

    /// Puts a value in place of each `field`, which is `%s` or `{}`. It stops at any other form of field.
    pub fn filled(&mut self, template: &'a str, field: &str, values: Vec<Value<'a>>) -> Value<'a> {
        if template.len() > LONGEST_KEY {
            return Value::Unknown;
        }
        let (mut parts, mut rest, mut values) = (vec![], template, values.into_iter());
        while let Some(start) = rest.find(['%', '{', '}']) {
            parts.push(Value::Text(&rest[..start]));
            let after = rest[start..].strip_prefix(field);
            parts.push(after.and(values.next()).unwrap_or(Value::Unknown));
            rest = after.unwrap_or_default();
        }
        parts.push(Value::Text(rest));
        self.joined(&parts)
    }

    /// One of Spark's keys, or else the start of what may be a key or an address.
    pub fn joined(&mut self, parts: &[Value<'a>]) -> Value<'a> {
        let mut known = String::new();
        let is_whole = parts.iter().all(|&part| {
            let text = match part {
                Value::Text(text) | Value::TextStart(text) if known.len() + text.len() > LONGEST_KEY => None,
                Value::TextStart(start) => Value::Text(start).text(),
                _ => part.text(),
            };
            known.extend(text.as_deref());
            text.is_some() && !matches!(part, Value::TextStart(_))
        });
        if !known.contains(['.', ':']) {
            return Value::Unknown;
        }
        self.memory.steps += known.len() / 16;
        if is_whole && known.starts_with("spark.") { Value::Text(known.leak()) } else { Value::TextStart(known.leak()) }
    }
}
