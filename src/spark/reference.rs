//! The references that Spark replaces when it reads a setting: `${spark.key}`, `${env:NAME}` and `${system:name}`.

use regex_lite::Regex;

/// Ends a circle, which Spark refuses, and references that double at each step.
const MAX_REPLACEMENTS: usize = 200;

#[derive(Clone, Copy)]
pub struct Reference<'a> {
    /// Such as `env`. Without one, the name is a key.
    pub prefix: Option<&'a str>,
    pub name: &'a str,
}

#[derive(Debug, PartialEq)]
pub enum Unexpanded {
    /// The reference, as it is written. Spark may have a value for it that we cannot see.
    Unknown(String),
    Circular,
}

/// The text with each reference replaced by its value, in which references are replaced too.
pub fn expand(text: &str, value_of: impl Fn(Reference) -> Option<String>) -> Result<String, Unexpanded> {
    let mut text = text.to_owned();
    if !text.contains("${") {
        return Ok(text);
    }
    let pattern = Regex::new(r"\$\{(?:(\w+):)?(\S+?)\}").expect("the pattern is valid");
    for _ in 0..MAX_REPLACEMENTS {
        let Some(found) = pattern.captures(&text) else { return Ok(text) };
        let reference = Reference { prefix: found.get(1).map(|prefix| prefix.as_str()), name: &found[2] };
        let value = value_of(reference).ok_or_else(|| Unexpanded::Unknown(found[0].to_owned()))?;
        text = text.replacen(&found[0], &value, 1);
    }
    Err(Unexpanded::Circular)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(text: &str) -> Result<String, Unexpanded> {
        expand(text, |reference| {
            let value = match (reference.prefix, reference.name) {
                (Some("env"), "A") => "a",
                (Some("env"), "EMPTY") => "",
                (None, "spark.nested") => "${env:A}/${env:A}",
                (None, "spark.circle") => "${spark.circle}${spark.circle}",
                _ => return None,
            };
            Some(value.to_owned())
        })
    }

    #[test]
    fn references_are_replaced_also_in_their_values() {
        assert_eq!(expanded("/${spark.nested}${env:EMPTY}/$${env:A}}").unwrap(), "/a/a/$a}");
    }

    #[test]
    fn other_text_stays() {
        for text in ["$A", "${}", "${env:A B}", "${env:A"] {
            assert_eq!(expanded(text).unwrap(), text);
        }
    }

    #[test]
    fn an_unknown_reference_and_a_circle_are_told_apart() {
        assert_eq!(expanded("${env:A}${system:A}"), Err(Unexpanded::Unknown("${system:A}".to_owned())));
        assert_eq!(expanded("${spark.circle}"), Err(Unexpanded::Circular));
    }
}
