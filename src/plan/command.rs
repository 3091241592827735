//! The command that a launch executes: the user's words as typed, after the keys that a profile or sizing won.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use crate::error::Result;
use crate::inputs::{Inputs, Purpose};
use crate::merge::needs_site;
use crate::needs::Facts;
use crate::secret::Redactor;
use crate::setting::{Form, Origin, Setting, join};
use crate::settings::Settings;
use crate::spark::key;
use crate::spark::line::{Given, Line};
use crate::spark::properties;

/// Linux takes 128 KiB in one word or variable, and `pyspark` packs the whole line into one variable.
const MOST_ON_LINE: usize = 64 << 10;

#[derive(Default)]
pub struct Command {
    pub words: Vec<Word>,
    /// What only this user may read, as a properties file.
    pub private_file: Option<String>,
    pub notes: Vec<String>,
}

#[derive(Clone)]
pub enum Word {
    Text(OsString),
    /// The private file's path, which is known only once it is made.
    PrivateFile,
}

impl Command {
    pub fn build(inputs: &Inputs, settings: &Settings, facts: &Facts, redactor: &Redactor) -> Result<Self> {
        let line = &inputs.line;
        let ours: Vec<&Setting> = settings
            .properties()
            .filter_map(|property| property.submitted())
            .filter(|setting| setting.is_ours())
            .collect();
        let is_crowded =
            ours.iter().map(|setting| setting.key.len() + setting.value.len() + 8).sum::<usize>() > MOST_ON_LINE;
        let is_run = matches!(inputs.choices.purpose, Purpose::Launch | Purpose::DryRun);
        // With no file of the user's to carry, ours must carry the site's.
        let can_carry =
            !inputs.install.hides_site() || line.has("--properties-file") || line.has("--extra-properties-file");
        let (mut edit, mut private, mut notes) = (Edit::new(line), String::new(), Vec::new());
        for setting in ours {
            let added = || setting.parts().iter().filter(|part| typed_as(part, line).is_none());
            let is_secret = added().any(|part| redactor.holds_secret(&part.key, &part.value));
            // The shell and the JVM damage what is not plain ASCII, under LANG=C or in any locale.
            let is_fragile = is_crowded
                || added().any(|part| !part.value.bytes().chain(part.key.bytes()).all(|b| (b' '..=b'~').contains(&b)));
            // On the line, our wider pattern would match the line itself, and Spark would hide all of it.
            let is_pattern = setting.key == key::REDACTION_REGEX
                && setting.parts().iter().all(|part| typed_as(part, line).is_none());
            match (is_secret, is_run && can_carry) {
                (true, false) if is_run => {
                    return Err(needs_site(setting, "is a secret, whose file must also carry the site's defaults"));
                }
                (true, false) => {}
                (_, true) if is_secret || is_fragile || is_pattern => {
                    let value = reveal(setting, facts);
                    if properties::trim(&value) != value {
                        notes.push(format!("{} has blanks at an end, which Spark will trim", setting.key));
                    }
                    private += &properties::write(&setting.key, &value);
                    edit.remove_typed(settings, setting);
                }
                _ => edit.add(setting),
            }
        }
        let private_file = (!private.is_empty()).then(|| edit.name_private_file(inputs) + &private);
        Ok(Self { words: edit.finish(), private_file, notes })
    }
}

fn reveal(setting: &Setting, facts: &Facts) -> String {
    let values = setting.parts().iter().map(|part| match &part.form {
        Form::Secret(secret) => facts.secrets.get(secret).and_then(|value| value.as_deref().ok()).unwrap_or_default(),
        _ => &part.value,
    });
    join(&setting.key, values)
}

fn typed_as<'a>(setting: &Setting, line: &'a Line) -> Option<&'a Given> {
    match setting.origin {
        Origin::Option(_, Some(at)) => line.options.get(at),
        _ => None,
    }
}

/// Changes to the user's line.
struct Edit<'a> {
    line: &'a Line,
    before: Vec<Word>,
    /// What stands in place of the word at each position.
    replaced: BTreeMap<usize, Vec<Word>>,
}

impl<'a> Edit<'a> {
    fn new(line: &'a Line) -> Self {
        Self { line, before: Vec::new(), replaced: BTreeMap::new() }
    }

    fn add(&mut self, setting: &Setting) {
        let typed = setting
            .parts()
            .split_last()
            .and_then(|(last, appended)| Some((last, typed_as(last, self.line)?, appended)));
        let Some((last, given, appended)) = typed else {
            return self.before.extend([text("--conf"), text(&format!("{}={}", setting.key, setting.value))]);
        };
        // The user's value ends its word, and is kept byte for byte.
        let at = given.words.end - 1;
        let word = self.line.words[at].as_bytes();
        let key_length = if given.option.key.is_some() {
            0
        } else {
            given.value.as_bytes().iter().position(|&b| b == b'=').map_or(0, |sign| sign + 1)
        };
        let (head, value) = word.split_at(word.len() - given.value.len() + key_length);
        let appended = join(&setting.key, appended.iter().map(|part| part.value.as_str()));
        let separator = if appended.is_empty() || last.value.is_empty() { "" } else { setting.key.separator() };
        let rewritten = [head, appended.as_bytes(), separator.as_bytes(), value].concat();
        self.replaced.insert(at, vec![Word::Text(OsString::from_vec(rewritten))]);
    }

    /// Takes a key off the line, where it would beat the private file that now holds its value.
    fn remove_typed(&mut self, settings: &Settings, setting: &Setting) {
        let losers = settings.property(&setting.key).into_iter().flat_map(|property| property.overridden());
        for given in setting.parts().iter().chain(losers).filter_map(|offer| typed_as(offer, self.line)) {
            self.replaced.extend(given.words.clone().map(|at| (at, Vec::new())));
        }
    }

    /// Makes the private file the strongest file on the line, and gives the text of the file that it displaces.
    fn name_private_file(&mut self, inputs: &Inputs) -> String {
        let words = |option: &str| vec![text(option), Word::PrivateFile];
        let displaced = if let Some(given) = self.line.last("--extra-properties-file") {
            let at = given.words.end - 1;
            self.replaced
                .insert(at, [vec![Word::Text(self.line.words[at].clone())], words(given.option.name)].concat());
            None
        } else if let Some(given) = self.line.last("--properties-file") {
            self.replaced.extend(given.words.clone().map(|at| (at, Vec::new())));
            self.replaced.insert(given.words.start, words(given.option.name));
            inputs.files.own.as_ref()
        } else {
            self.before.extend(words("--properties-file"));
            inputs.files.site.as_ref()
        };
        // The blank line ends an entry that the file left open with a backslash.
        displaced.map_or_else(String::new, |file| format!("{}\n\n", file.document.text))
    }

    fn finish(mut self) -> Vec<Word> {
        let mut typed = self
            .line
            .words
            .iter()
            .enumerate()
            .flat_map(|(at, word)| self.replaced.remove(&at).unwrap_or_else(|| vec![Word::Text(word.clone())]));
        let mut words: Vec<Word> = typed.by_ref().take(self.line.first_option).collect();
        words.extend(self.before.into_iter().chain(typed));
        words
    }
}

fn text(word: &str) -> Word {
    Word::Text(word.into())
}
