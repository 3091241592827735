//! A plain script's variables, and what its words expand to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::base::env::{Env, is_variable_name};

/// No program can be given a longer variable.
const MAX_VALUE_BYTES: usize = 128 << 10;
/// The shell sets these itself, as it does those that start with `BASH`.
const SHELLS_OWN: &str = "_ DIRSTACK EPOCHREALTIME EPOCHSECONDS EUID FUNCNAME GROUPS HISTCMD HOSTNAME HOSTTYPE IFS LINENO \
    MACHTYPE OLDPWD OPTERR OPTIND OSTYPE PIPESTATUS PPID PS4 PWD RANDOM SECONDS SHELLOPTS SHLVL SRANDOM UID";
const OWN_FOLDER: &str = "(dirname \"$0\")";

pub struct Variables<'a> {
    env: &'a Env,
    script: &'a Path,
    assigned: BTreeMap<String, String>,
    exported: BTreeSet<String>,
}

impl<'a> Variables<'a> {
    pub fn new(env: &'a Env, script: &'a Path) -> Self {
        Self { env, script, assigned: BTreeMap::new(), exported: BTreeSet::new() }
    }

    /// Empty if it is not set, and `None` if its value cannot be known.
    pub fn get(&self, name: &str) -> Option<&str> {
        match self.assigned.get(name) {
            Some(value) => Some(value),
            None if !is_variable_name(name) || name.starts_with("BASH") => None,
            None if SHELLS_OWN.split(' ').any(|own| own == name) => None,
            None => self.env.raw(name).unwrap_or_default().to_str(),
        }
    }

    pub fn assign(&mut self, name: &str, value: String) {
        self.assigned.insert(name.to_owned(), value);
    }

    pub fn export(&mut self, name: &str) {
        self.exported.insert(name.to_owned());
    }

    /// The assigned variables that a program gets.
    pub fn exports(mut self) -> BTreeMap<String, String> {
        self.assigned.retain(|name, _| self.exported.contains(name) || self.env.raw(name).is_some());
        self.assigned
    }

    /// Removes quotes and fills in variables. `None` for a word with anything else that a shell would act on.
    pub fn expand(&self, word: &str) -> Option<String> {
        let mut text = String::new();
        let mut is_quoted = false;
        let mut chars = word.chars();
        while let Some(c) = chars.next() {
            match c {
                '"' => is_quoted = !is_quoted,
                '\'' if !is_quoted => text.extend(chars.by_ref().take_while(|&c| c != '\'')),
                '$' => {
                    let (value, rest) = self.reference(chars.as_str(), is_quoted)?;
                    text += &value;
                    chars = rest.chars();
                }
                '\\' | '`' => return None,
                '~' | '(' | ')' | '<' | '>' | '&' | '|' | '{' if !is_quoted => return None,
                _ => text.push(c),
            }
            if text.len() > MAX_VALUE_BYTES {
                return None;
            }
        }
        Some(text)
    }

    /// The value of the `NAME`, `{NAME}`, `{NAME:-default}` or script's folder after a `$`, and the text that follows.
    fn reference<'t>(&self, text: &'t str, is_quoted: bool) -> Option<(String, &'t str)> {
        if let Some(rest) = text.strip_prefix(OWN_FOLDER) {
            return Some((self.script.parent()?.to_str()?.to_owned(), rest));
        }
        let Some(braced) = text.strip_prefix('{') else {
            let length = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
            return Some((self.get(&text[..length])?.to_owned(), &text[length..]));
        };
        let is_end = |at: &usize| braced[..*at].matches('{').count() == braced[..*at].matches('}').count();
        let end = braced.match_indices('}').map(|(at, _)| at).take(8).find(is_end)?;
        let (name, default) = braced[..end].split_once(":-").unwrap_or((&braced[..end], ""));
        let value = match self.get(name)? {
            // Inside double quotes, the shell keeps single ones.
            "" if is_quoted && default.contains('\'') => return None,
            "" => self.expand(default)?,
            value => value.to_owned(),
        };
        Some((value, &braced[end + 1..]))
    }
}
