//! Text that looks as if a variable was meant, and that is not replaced.

use crate::core::common::document::Place;
use crate::core::common::prose::{excerpt, nearest};
use crate::core::profile::context::Context;
use crate::core::profile::template::{self, OPEN, Piece};
use crate::core::profile::variables::Expander;
use crate::core::secret::Redactor;
use crate::core::settings::Setting;
use crate::core::spark::key::Key;

#[derive(Clone, Debug)]
pub struct Doubt {
    pub key: Option<Key>,
    pub message: String,
    pub fix: String,
}

/// `${name}`, where `name` is a variable, and the `${{ ... }}` of another tool.
pub fn single_braces(value: &str, place: &Place, key: Option<&Key>, expander: &Expander) -> Option<Doubt> {
    if !value.contains("${") {
        return None;
    }
    let doubt = |message: String, fix: String| Doubt { key: key.cloned(), message, fix };
    let is_variable = |name: &&str| {
        expander.is_set(name) || place.document.variables.get().is_some_and(|names| names.contains(*name))
    };
    if let Some(name) = template::in_single_braces(value).find(is_variable).map(excerpt) {
        let (wrong, right) = (format!("${{{name}}}"), format!("${{{{ {name} }}}}"));
        let line = place.document.text[place.document.line(place.line()).span.start..].lines().next()?.trim();
        let may_quote = line.contains(&wrong) && excerpt(line) == line && Redactor::default().source_line(line) == line;
        let mended = if may_quote { format!("`{}`", line.replace(&wrong, &right)) } else { right };
        let place = place.brief();
        let message = format!("{wrong} ({place}) is passed on as it is, though `{name}` is a variable");
        return Some(doubt(message, format!("write {mended} at {place}")));
    }
    let is_kept = |piece: &Piece| matches!(piece, Piece::Malformed(text) if template::is_another_tools(text));
    (!place.document.has_variables.get() && template::pieces(value).iter().any(is_kept)).then(|| {
        let place = place.brief();
        doubt(
            format!("the ${{{{ at {place} names no variable, so it is passed on as it is"),
            "if that is meant, write $${{ there, which is needed once the file sets a variable or has a job".to_owned(),
        )
    })
}

/// In the values of the variables that were used.
pub fn in_variables(expander: &Expander) -> Vec<Doubt> {
    let in_files = expander.used_names().filter_map(|name| expander.defined(name));
    in_files.filter_map(|variable| single_braces(&variable.value, variable.origin.place()?, None, expander)).collect()
}

pub fn in_key(setting: &Setting) -> Option<Doubt> {
    if !setting.key.contains(OPEN) {
        return None;
    }
    Some(Doubt {
        key: Some(setting.key.clone()),
        message: format!(
            "{} ({}) keeps its ${{{{, since only values take variables",
            excerpt(&setting.key),
            setting.origin.brief()
        ),
        fix: "write the key in full, in a profile for each case".to_owned(),
    })
}

/// A slip in the name of a variable that has a default would go unseen.
pub fn unused_variables(context: &Context, expander: &Expander) -> Vec<Doubt> {
    let unused = context.vars.iter().filter(|given| {
        expander.used_names().all(|used| used != given.name) && expander.defined(&given.name).is_none()
    });
    let doubts = unused.filter_map(|given| {
        let known = expander.used_names().chain(expander.defined_names());
        let meant = nearest(&given.name, known.filter(|&name| context.given(name).is_none()))?;
        Some(Doubt {
            key: None,
            message: format!("this launch does not use the variable `{}` ({})", excerpt(&given.name), given.option),
            fix: format!("did you mean `{meant}`?"),
        })
    });
    doubts.collect()
}
