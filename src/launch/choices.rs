//! The properties and variables that stand for sparkrig's own options.

use std::path::{Path, PathBuf};

use super::exec::BUILDER;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::prose::{excerpt, instead, quote};
use crate::check;
use crate::merge::Choices;
use crate::profile::{Given, check_name};
use crate::runtime::items;
use crate::spark::conf::Conf;
use crate::spark::line::{self, Line};

/// Adds to what the options chose. An option beats a `spark.sparkrig.*` property, which beats a variable.
pub fn complete(line: Line, mut choices: Choices, env: &Env) -> Result<(Line, Choices)> {
    if let Some(names) = line.conf("spark.sparkrig.profile") {
        choices.profiles.splice(..0, names_in(&[names]));
        choices.are_profiles_typed = true;
    }
    choices.cluster = choices.cluster.or_else(|| line.conf("spark.sparkrig.cluster"));
    choices.replaced_variables = replaced_variables(&choices, env);
    if !choices.are_profiles_typed {
        choices.profiles = names_in(env.text("SPARKRIG_PROFILE").as_slice());
    }
    choices.profiles_file = profiles_file(choices.profiles_file, env);
    choices.cluster = choices.cluster.or_else(|| env.text("SPARKRIG_CLUSTER").map(|cluster| cluster.trim().into()));
    choices.cluster.take_if(|cluster| cluster.is_empty());
    if !is_sizing_on(&line, env)? {
        choices.sizing.enabled = Some(false);
    }
    let in_conf: Vec<String> = line.options.iter().filter_map(variable_in).collect();
    choices.vars.splice(..0, variables(&in_conf, "--conf")?);
    choices.on_builder = on_builder(&line, env).unwrap_or_default();
    Ok((without_variables(line), choices))
}

/// Spark has no use for a variable, and `ps` would show a secret one for as long as the job runs.
pub fn without_variables(line: Line) -> Line {
    line.without(|given| variable_in(given).is_some())
}

pub fn profiles_file(named: Option<PathBuf>, env: &Env) -> Option<PathBuf> {
    named.or_else(|| env.path("SPARKRIG_PROFILES_FILE").map(Into::into))
}

fn is_sizing_on(line: &Line, env: &Env) -> Result<bool> {
    let Some(value) = line.conf("spark.sparkrig.sizing") else { return Ok(!env.is_on("SPARKRIG_NO_SIZING")) };
    value.trim().to_lowercase().parse().map_err(|_| {
        Error::new("spark.sparkrig.sizing is neither true nor false").fix("--conf spark.sparkrig.sizing=false")
    })
}

/// A variable is often set once, at login, and then forgotten. So the trace says when the line takes its place.
fn replaced_variables(typed: &Choices, env: &Env) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(names) = env.text("SPARKRIG_PROFILE").filter(|_| typed.are_profiles_typed) {
        let mut left_out = names_in(&[names]);
        left_out.retain(|name| !typed.profiles.contains(name));
        if !left_out.is_empty() {
            let all = quote(&[left_out, typed.profiles.clone()].concat().join(","));
            notes.push(format!("--profile replaces SPARKRIG_PROFILE={names}; to apply both, write --profile {all}"));
        }
    }
    for (option, variable, typed) in [
        ("--profiles-file", "SPARKRIG_PROFILES_FILE", typed.profiles_file.as_deref().and_then(Path::to_str)),
        ("--cluster", "SPARKRIG_CLUSTER", typed.cluster.as_deref()),
    ] {
        if let Some(value) = env.text(variable)
            && typed.is_some_and(|typed| typed != value.trim())
        {
            notes.push(format!("{option} replaces {variable}={value}"));
        }
    }
    notes
}

/// The checks that `--allow` names.
pub fn checks(lists: &[String]) -> Result<Vec<String>> {
    let names = names_in(lists);
    if let Some(unknown) = names.iter().find(|name| !check::names().contains(&name.as_str())) {
        let error = Error::new(format!("there is no check `{}` to allow", excerpt(unknown)));
        return Err(error.fix(instead(unknown, check::names())));
    }
    Ok(names)
}

/// Reads each `NAME=VALUE` that `option` gave.
pub fn variables(pairs: &[String], option: &'static str) -> Result<Vec<Given>> {
    let read = |pair: &String| {
        // With no name before it, nothing says whether the text is a secret.
        let lacks = || Error::new(format!("a variable of {option} has no `=`")).fix("write --var NAME=VALUE");
        let (name, value) = pair.split_once('=').ok_or_else(lacks)?;
        check_name(name)?;
        Ok(Given { name: name.to_owned(), value: value.to_owned(), option })
    };
    pairs.iter().map(read).collect()
}

/// The `NAME=VALUE` of `--conf spark.sparkrig.var.NAME=VALUE`.
fn variable_in(given: &line::Given) -> Option<String> {
    if given.option.name != "--conf" {
        return None;
    }
    given.text().strip_prefix("spark.sparkrig.var.").map(str::to_owned)
}

/// The values of a session's builder, where the line has come from one.
fn on_builder(line: &Line, env: &Env) -> Option<Conf> {
    let (first, count) = env.text(BUILDER)?.split_once(' ')?;
    let given = line.options.iter().skip(first.parse().ok()?).take(count.parse().ok()?);
    let pairs =
        given.filter_map(|given| given.text().split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned())));
    // sparkrig's own keys are options, however they are given.
    Some(pairs.filter(|(key, _)| !key.starts_with("spark.sparkrig.")).collect())
}

/// The names in lists with commas.
pub fn names_in(lists: &[impl AsRef<str>]) -> Vec<String> {
    lists.iter().flat_map(|list| items(list.as_ref())).map(str::to_owned).collect()
}
