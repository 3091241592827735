//! What a launch goes on with, though its variables do not do what was meant.

use std::collections::BTreeSet;

use crate::base::document::Place;
use crate::base::prose::{excerpt, nearest};
use crate::base::secret::Redactor;
use crate::profile::context::Given;
use crate::profile::library::Library;
use crate::profile::paths;
use crate::profile::template::{self, OPEN, Piece};
use crate::profile::variables::Expander;
use crate::settings::Setting;
use crate::spark::key::Key;

#[derive(Clone, Debug)]
pub struct Warning {
    pub key: Option<Key>,
    /// Whether it is about the folder that `root` stands for in the key's value.
    pub is_about_root: bool,
    pub message: String,
    pub fix: String,
}

/// `${name}`, where `name` is a variable, and the `${{ ... }}` of another tool.
pub fn single_braces(value: &str, place: &Place, key: Option<&Key>, expander: &Expander) -> Option<Warning> {
    if !value.contains("${") {
        return None;
    }
    let warning = |message: String, fix: String| Warning { key: key.cloned(), is_about_root: false, message, fix };
    let is_variable = |name: &&str| {
        expander.is_set(name) || place.document.variables.get().is_some_and(|names| names.contains(*name))
    };
    if let Some(name) = template::in_single_braces(value).find(is_variable).map(excerpt) {
        let wrong = format!("${{{name}}}");
        let right = format!("${{{{ {name} }}}}");
        let line = place.document.text[place.document.line(place.line()).span.start..].lines().next()?.trim();
        let may_quote = line.contains(&wrong) && excerpt(line) == line && Redactor::default().source_line(line) == line;
        let mended = if may_quote { format!("`{}`", line.replace(&wrong, &right)) } else { right };
        let place = place.brief();
        let message = format!("{wrong} ({place}) is passed on as it is, though `{name}` is a variable");
        return Some(warning(message, format!("write {mended} at {place}")));
    }
    let is_kept = |piece: &Piece| matches!(piece, Piece::Malformed(text) if template::is_another_tools(text));
    (!place.document.has_variables.get() && template::pieces(value).iter().any(is_kept)).then(|| {
        let place = place.brief();
        warning(
            format!("the ${{{{ at {place} names no variable, so it is passed on as it is"),
            "if that is meant, write $${{ there, which is needed once the file sets a variable or has a job".to_owned(),
        )
    })
}

/// In the values of the variables that were used.
pub fn in_variables(expander: &Expander) -> Vec<Warning> {
    let in_files = expander.used_names().filter_map(|name| expander.defined(name));
    in_files.filter_map(|variable| single_braces(&variable.value, variable.origin.place()?, None, expander)).collect()
}

pub fn in_key(setting: &Setting) -> Option<Warning> {
    if !setting.key.contains(OPEN) {
        return None;
    }
    Some(Warning {
        key: Some(setting.key.clone()),
        is_about_root: false,
        message: format!(
            "{} ({}) keeps its ${{{{, since only values take variables",
            excerpt(&setting.key),
            setting.origin.brief()
        ),
        fix: "write the key in full, in a profile for each case".to_owned(),
    })
}

pub fn unusable_root(setting: &Setting, root: &str) -> Option<Warning> {
    let sign = paths::lost_sign(&setting.key, root)?;
    let Setting { key, origin, .. } = setting;
    Some(Warning {
        key: Some(key.clone()),
        is_about_root: true,
        message: format!("Spark cannot find the files of {key} ({}), since {root} has `{sign}` in it", origin.brief()),
        fix: "move the project to a folder without that sign, or keep these files elsewhere".to_owned(),
    })
}

/// Whoever sets a variable believes that it has an effect. But a scheduler may pass one that the files declare
/// to every job, so that is unused only if no value at all names it.
pub fn unused_variables(given: &[Given], library: &Library, expander: &Expander) -> Vec<Warning> {
    let used: BTreeSet<&str> = expander.used_names().collect();
    let is_for_others = |name: &str| expander.defined(name).is_some() && library.names_variable(name);
    let unused = given.iter().filter(|variable| !used.contains(&*variable.name) && !is_for_others(&variable.name));
    let warning = |Given { name, option, .. }: &Given| {
        let known = used.iter().copied().chain(expander.defined_names());
        let fix = match nearest(name, known.filter(|&known| given.iter().all(|other| other.name != known))) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => format!("leave it out, or add the profile whose values name ${{{{ {} }}}}", excerpt(name)),
        };
        let message = format!("this launch does not use the variable `{}` ({option})", excerpt(name));
        Warning { key: None, is_about_root: false, message, fix }
    };
    unused.map(warning).collect()
}
