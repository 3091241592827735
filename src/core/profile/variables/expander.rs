//! Replaces each `${{ name }}` in a value.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use super::{Cause, Expanded, FIXED, REPLACEABLE, Replacement, Unresolved, narrowed};
use crate::core::common::document::Place;
use crate::core::common::prose::{excerpt, nearest};
use crate::core::profile::context::{Context, Given};
use crate::core::profile::fault::Fault;
use crate::core::profile::field::Text;
use crate::core::profile::library::Library;
use crate::core::profile::properties::{Var, Vars};
use crate::core::profile::template::{self, OPEN, Piece, Reference};
use crate::core::secret::Redactor;
use crate::core::settings::Origin;

const LONGEST_VALUE: usize = 1 << 20;
const MOST_TEXT: usize = 16 << 20;
/// Seeking the nearest name for every unset one would take quadratic time.
const MOST_SUGGESTIONS: usize = 20;

pub struct Expander<'a> {
    context: &'a Context<'a>,
    library: &'a Library,
    /// Stronger than the files' own.
    of_profiles: BTreeMap<&'a str, &'a Var>,
    /// The variables that `from_env` names.
    pub secret_env: BTreeSet<String>,
    /// `None` while the variable's own value is being expanded.
    values: HashMap<String, Option<Expanded>>,
    path: Vec<String>,
    text_made: usize,
    suggestions: usize,
    /// By name, and for `root` by folder too.
    replacements: BTreeMap<(String, Option<String>), Replacement>,
}

impl<'a> Expander<'a> {
    /// `of_profiles` are weakest first.
    pub fn new(context: &'a Context, library: &'a Library, of_profiles: impl IntoIterator<Item = &'a Vars>) -> Self {
        let of_profiles = of_profiles.into_iter().flat_map(|vars| vars.0.values());
        Self {
            context,
            library,
            of_profiles: of_profiles.map(|variable| (variable.name.as_str(), variable)).collect(),
            secret_env: BTreeSet::new(),
            values: HashMap::new(),
            path: Vec::new(),
            text_made: 0,
            suggestions: 0,
            replacements: BTreeMap::new(),
        }
    }

    pub fn into_replacements(self) -> Vec<Replacement> {
        self.replacements.into_values().collect()
    }

    /// The variables that the files and the chosen profiles set.
    pub fn defined_names(&self) -> impl Iterator<Item = &str> {
        self.of_profiles.keys().copied().chain(self.library.vars.0.keys().map(String::as_str))
    }

    /// The variables that values have named so far.
    pub fn used_names(&self) -> impl Iterator<Item = &str> {
        self.replacements.keys().map(|(name, _)| name.as_str())
    }

    /// Whether a file, a chosen profile or the command line sets it.
    pub fn is_set(&self, name: &str) -> bool {
        self.context.given(name).is_some() || self.defined(name).is_some()
    }

    /// For a place that cannot keep a secret hidden.
    pub fn plain(&mut self, text: &Text) -> Result<String, Unresolved> {
        let expanded = self.expand(text);
        if expanded.is_secret && expanded.unresolved.is_none() {
            let message = "this value would hold a variable that is a secret, and only a setting can keep one hidden";
            let fix = "use the variable under `conf` or `env`; if it is no secret, give it another name";
            return Err(Unresolved::invalid(Fault::new(&text.place, message, fix)));
        }
        expanded.unresolved.map_or(Ok(expanded.text), Err)
    }

    pub fn expand(&mut self, Text { value, place }: &Text) -> Expanded {
        self.expand_at(value, place)
    }

    pub fn expand_at(&mut self, value: &str, place: &Place) -> Expanded {
        if !value.contains(OPEN) {
            return literal(value);
        }
        let mut whole = Expanded::default();
        for piece in template::pieces(value) {
            match piece {
                // Where references stay as they are written, escaped text must not look like one.
                Piece::Text(OPEN) if self.library.repository.is_some() => whole.text += &template::escape(OPEN),
                Piece::Text(text) => whole.text += text,
                Piece::Malformed(text) => whole.add(Expanded { unresolved: malformed(text, place), ..literal(text) }),
                Piece::Reference(_) if self.text_made > MOST_TEXT => {
                    return Expanded { unresolved: Some(too_large(place)), ..literal(value) };
                }
                Piece::Reference(reference) => {
                    let part = self.look_up(&reference, place);
                    self.text_made += part.text.len();
                    whole.add(Expanded { names: [reference.name.to_owned()].into(), ..part });
                    if whole.text.len() > LONGEST_VALUE.max(value.len()) {
                        let earlier = whole.unresolved.filter(|earlier| earlier.cause == Cause::Invalid);
                        return Expanded { unresolved: earlier.or_else(|| Some(too_large(place))), ..literal(value) };
                    }
                }
            }
        }
        whole
    }

    pub fn defined(&self, name: &str) -> Option<&'a Var> {
        self.of_profiles.get(name).copied().or_else(|| self.library.vars.0.get(name))
    }

    fn look_up(&mut self, reference: &Reference, place: &Place) -> Expanded {
        let (name, library) = (reference.name, self.library);
        let is_secret = |text: &str| {
            let name = library.secret_variables.get().map_or(name, |secrets| secrets.judged_as(name, text));
            Redactor::default().holds_secret(name.strip_prefix("env.").unwrap_or(name), text)
        };
        let as_written = |unresolved| Expanded {
            text: match (&library.repository, place.path().parent()) {
                (Some(repository), Some(folder)) if name == "root" => repository.root(folder),
                _ => reference.written.to_owned(),
            },
            is_secret: reference.default.is_some_and(is_secret),
            unresolved: Some(unresolved),
            ..Expanded::default()
        };
        let found = if let Some(Given { value, option, .. }) = self.context.given(name) {
            Ok((literal(value), Origin::Option(option, None)))
        } else if let Some(variable) = self.defined(name) {
            self.value_of(variable, reference, place).map(|value| (value, variable.origin.clone()))
        } else {
            self.outside_files(reference, place).map(|(text, origin)| (literal(&text), origin))
        };
        let (mut value, origin) = match found {
            Ok(found) => found,
            Err(unresolved) => return as_written(unresolved),
        };
        value.is_secret |= self.secret_env.contains(name) && !value.text.is_empty();
        // A value that is only another variable, and one that is not known, shows no secret.
        let is_unknown =
            value.unresolved.is_some() && template::references(&value.text).any(|inner| inner.written == value.text);
        if !value.is_secret && !is_unknown && !FIXED.contains(&name) {
            value.is_secret = is_secret(&value.text);
        }
        let folder = (name == "root").then(|| value.text.clone());
        let replacement = || Replacement { name: name.to_owned(), value: value.clone(), origin };
        self.replacements.entry((name.to_owned(), folder)).or_insert_with(replacement);
        value
    }

    fn value_of(&mut self, variable: &Var, reference: &Reference, at: &Place) -> Result<Expanded, Unresolved> {
        let name = &variable.name;
        let value = match (self.values.get(name), variable.origin.place()) {
            (Some(Some(known)), _) => known.clone(),
            (Some(None), _) => return Err(self.circular(reference, at)),
            (None, None) => literal(&variable.value),
            (None, Some(place)) => {
                self.values.insert(name.clone(), None);
                self.path.push(name.clone());
                // No length of chain may overflow the stack.
                let value = stacker::maybe_grow(256 << 10, 4 << 20, || self.expand_at(&variable.value, place));
                self.path.pop();
                self.values.insert(name.clone(), Some(value.clone()));
                value
            }
        };
        match value.unresolved {
            Some(unresolved) if unresolved.cause > Cause::Unset => Err(unresolved),
            _ => Ok(value),
        }
    }

    /// A built-in variable, the environment, or the reference's own default.
    fn outside_files(&mut self, reference: &Reference, place: &Place) -> Result<(String, Origin), Unresolved> {
        let (name, context) = (reference.name, self.context);
        let unset = |message: String, fix: String| {
            Unresolved::unset(Fault::new(&narrowed(place, reference.written), message, fix))
        };
        let default = reference.default.map(|text| (text.to_owned(), Origin::File(place.clone())));
        if let Some(variable) = name.strip_prefix("env.") {
            if let Some(distrust) = context.distrust(place.path()) {
                return Err(unset(format!("{distrust}, so it may not read {name}"), context.how_to_trust()));
            }
            let Some(env) = context.env else { return Err(unset(format!("{name} is not read here"), String::new())) };
            return match (env.raw(variable).map(|value| value.to_str()), default) {
                (None | Some(Some("")), Some(default)) => Ok(default),
                (Some(Some(value)), _) => Ok((value.to_owned(), Origin::Variable("the environment"))),
                (Some(None), _) => Err(unset(format!("{name} is not UTF-8"), "Spark takes only text".to_owned())),
                (None, None) => Err(unset(
                    format!("the environment variable {variable} is not set"),
                    format!("export {variable}=VALUE, or give it a default: ${{{{ {name} or 'VALUE' }}}}"),
                )),
            };
        }
        if FIXED.contains(&name) || REPLACEABLE.contains(&name) {
            let value = context.built_in(name, place.path().parent().unwrap_or(Path::new("")));
            let fix = match name {
                "spark" | "spark_minor" => "state Spark's version, as in --spark-version 3.5.10".to_owned(),
                "root" => "move the file to a folder whose name is UTF-8".to_owned(),
                _ => format!("add --var {name}=VALUE"),
            };
            let unknown = || unset(format!("the variable `{name}` is not known on this machine"), fix);
            return value.map(|value| (value, Origin::Variable("built in"))).ok_or_else(unknown);
        }
        default.ok_or_else(|| unset(format!("the variable `{}` is not set", excerpt(name)), self.how_to_set(name)))
    }

    fn how_to_set(&mut self, name: &str) -> String {
        self.suggestions += 1;
        let given = self.context.vars.iter().map(|given| given.name.as_str());
        let names = given.chain(self.defined_names()).chain(FIXED).chain(REPLACEABLE);
        let meant = if self.suggestions <= MOST_SUGGESTIONS { nearest(name, names) } else { None };
        let hint =
            meant.map(|meant| format!("`{meant}` is set, and has a similar name; otherwise ")).unwrap_or_default();
        format!("{hint}add --var {}=VALUE, or give it a value under [vars]; $${{{{ writes ${{{{ as text", excerpt(name))
    }

    fn circular(&self, reference: &Reference, place: &Place) -> Unresolved {
        let name = reference.name;
        let start = self.path.iter().rposition(|other| other == name).unwrap_or(0);
        let cycle: Vec<&str> = self.path[start..].iter().map(String::as_str).take(24).chain([name]).collect();
        let message = format!("variables are set from each other in a cycle: {}", excerpt(&cycle.join(" -> ")));
        let fix = format!("give one of them a value of its own, or add --var {name}=VALUE");
        Unresolved { cause: Cause::Circular, fault: Fault::new(&narrowed(place, reference.written), message, fix) }
    }
}

fn literal(text: &str) -> Expanded {
    Expanded { text: text.to_owned(), ..Expanded::default() }
}

/// A file that was written before there were variables keeps the text that it meant for another tool.
fn malformed(text: &str, place: &Place) -> Option<Unresolved> {
    if template::is_another_tools(text) && !place.document.has_variables.get() {
        return None;
    }
    let message =
        if text.ends_with("}}") { "this `${{ }}` does not hold a variable's name" } else { "this `${{` has no `}}`" };
    let fix = "write ${{ name }}, ${{ env.NAME }} or ${{ env.NAME or 'text' }}; $${{ writes ${{ as text";
    Some(Unresolved::invalid(Fault::new(&narrowed(place, text), message, fix)))
}

fn too_large(place: &Place) -> Unresolved {
    let message = "variables make this value too large: the limit is 1 MiB for one value, and 16 MiB for all";
    Unresolved::invalid(Fault::new(place, message, "look for variables that each use the one before more than once"))
}
