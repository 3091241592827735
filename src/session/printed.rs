//! What `sparkrig env` prints, and what it must not.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use super::command_env::CommandEnv;
use super::names::{REPLACED, RESTORED};
use super::replaced;
use crate::base::env::{Env, is_variable_name};
use crate::base::error::{Error, Result};
use crate::base::prose::{excerpt, listed, quote};
use crate::base::secret::Redactor;
use crate::launch::words;
use crate::merge::{Choices, key_and_value};
use crate::spark::line::Line;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Shell,
    Json,
}

impl Form {
    /// Takes `--format` out of the options of `env`, since it has other values there than for a launch.
    pub fn take_from(options: &mut Vec<OsString>) -> Result<Self> {
        let line = words::line(options);
        let (formats, own): (Vec<_>, Vec<_>) =
            line.own.into_iter().partition(|it| it.as_encoded_bytes().starts_with(b"--format"));
        *options = [own, line.words].concat();
        match formats.last().map(|format| format.to_str()) {
            None | Some(Some("--format=shell")) => Ok(Self::Shell),
            Some(Some("--format=json")) => Ok(Self::Json),
            Some(_) => Err(Error::new("`sparkrig env` has no such format").fix("use --format shell or --format json")),
        }
    }
}

/// One with no value is to be unset.
type Variables = BTreeMap<String, Option<String>>;

pub fn refuse_secrets(line: &Line, choices: &Choices, command: &CommandEnv, redactor: &Redactor) -> Result<()> {
    let words = line.words.iter().map(|word| word.to_string_lossy());
    let words: Vec<_> = words.chain(choices.history_server.iter().map(Into::into)).collect();
    let variables = choices.vars.iter().map(|given| (given.name.clone(), given.value.clone()));
    let mut pairs = line.options.iter().filter_map(key_and_value).chain(variables);
    let in_pair = pairs.any(|(name, value)| !redactor.value(&name, &value).is_public());
    if in_pair || redactor.words(&words).iter().any(|word| !word.is_public()) {
        let error = Error::new("an option holds a secret, and sparkrig would print it");
        return Err(error.fix("give it through a profile's from_env or from_file, or use `sparkrig exec`"));
    }
    if !command.connect.secret_keys.is_empty() {
        let keys = listed(&command.connect.secret_keys);
        return Err(Error::new(format!(
            "Python needs the secret in {keys} as a variable, and sparkrig would print it"
        ))
        .fix("use `sparkrig exec` or sparkrig.activate(), which print nothing"));
    }
    Ok(())
}

/// The variables, and a note on those that are left out. `own` are those that lead to the stand-in.
pub fn variables(
    command: &CommandEnv,
    own: &Env,
    inherited: &Env,
    redactor: &Redactor,
) -> Result<(Variables, Option<String>)> {
    let is_printable = |name: &str, value: Option<&OsStr>| {
        value.is_none_or(|value| plain_text(value).is_ok_and(|text| redactor.value(name, text).is_public()))
    };
    let is_new = |(name, value): &(&OsStr, &OsStr)| inherited.raw(&name.to_string_lossy()) != Some(value);
    let mut added: Env = command.connect.variables.iter().filter(is_new).collect();
    let mut left_out = Vec::new();
    for (name, value) in command.of_profiles.iter() {
        let name = name.to_string_lossy();
        // The record holds the inherited value too.
        if is_variable_name(&name) && is_printable(&name, Some(value)) && is_printable(&name, inherited.raw(&name)) {
            added.set(&*name, value);
        } else {
            left_out.push(excerpt(&name));
        }
    }
    let printable: Env =
        inherited.iter().filter(|(name, value)| is_printable(&name.to_string_lossy(), Some(value))).collect();
    let mut variables = BTreeMap::new();
    for name in inherited.text(RESTORED).unwrap_or_default().split(' ').filter(|name| is_variable_name(name)) {
        variables.insert(name.to_owned(), printable.raw(name).map(|value| value.to_string_lossy().into_owned()));
    }
    if added.iter().next().is_some() || !variables.is_empty() {
        added.set(REPLACED, replaced::record(&printable, &added));
    }
    for (name, value) in added.iter().chain(own.iter()) {
        variables.insert(name.to_string_lossy().into_owned(), Some(plain_text(value)?.to_owned()));
    }
    let note = (!left_out.is_empty()).then(|| {
        let names = listed(left_out);
        format!("only Spark gets {names}, which cannot be printed safely; use `sparkrig exec` to give Python that too")
    });
    Ok((variables, note))
}

/// JSON has no way to unset a variable, or to add to `PATH`.
pub fn text(variables: &Variables, shims: &Path, form: Form) -> Result<String> {
    if form == Form::Json {
        let set = BTreeMap::from_iter(variables.iter().filter(|(_, value)| value.is_some()));
        return Ok(format!("{:#}\n", serde_json::json!(set)));
    }
    let mut script = String::new();
    for (name, value) in variables {
        script += &match value {
            Some(value) => format!("export {name}={}\n", quote(value)),
            None => format!("unset {name}\n"),
        };
    }
    Ok(script + &format!("export PATH={}:\"$PATH\"\n", quote(plain_text(shims.as_os_str())?)))
}

fn plain_text(value: &OsStr) -> Result<&str> {
    value.to_str().filter(|text| !text.contains(char::is_control)).ok_or_else(|| {
        Error::new("a folder's name or an option cannot be printed as plain text").fix("use `sparkrig exec`")
    })
}
