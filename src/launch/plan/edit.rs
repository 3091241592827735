//! Changes to the user's line, which keep every other word as it was typed.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use crate::merge::Files;
use crate::settings::{Origin, Setting, Settings, join};
use crate::spark::line::{Given, Line};

#[derive(Clone)]
pub enum Word {
    Text(OsString),
    /// The private file's path, which is known only once it is made.
    PrivateFile,
}

pub fn typed_as<'a>(setting: &Setting, line: &'a Line) -> Option<&'a Given> {
    match setting.origin {
        Origin::Option(_, Some(at)) => line.options.get(at),
        _ => None,
    }
}

pub struct Edit<'a> {
    line: &'a Line,
    before: Vec<Word>,
    /// What stands in place of the word at each position.
    replaced: BTreeMap<usize, Vec<Word>>,
}

impl<'a> Edit<'a> {
    pub fn new(line: &'a Line) -> Self {
        Self { line, before: Vec::new(), replaced: BTreeMap::new() }
    }

    pub fn add(&mut self, setting: &Setting) {
        let typed = setting
            .parts()
            .split_last()
            .and_then(|(last, appended)| Some((last, typed_as(last, self.line)?, appended)));
        let Some((last, given, appended)) = typed else {
            return self.before.extend(match setting.jobs_flag() {
                Some(flag) if flag.value.is_none() => vec![text(flag.name)],
                Some(flag) => vec![text(flag.name), text(&setting.value)],
                None => vec![text("--conf"), text(&format!("{}={}", setting.key, setting.value))],
            });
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

    /// Takes every value of a key off the line.
    pub fn remove_typed(&mut self, settings: &Settings, setting: &Setting) {
        let losers = settings.property(&setting.key).into_iter().flat_map(|property| property.overridden());
        for given in setting.parts().iter().chain(losers).filter_map(|offer| typed_as(offer, self.line)) {
            self.remove(given);
        }
    }

    pub fn remove(&mut self, given: &Given) {
        self.replaced.extend(given.words.clone().map(|at| (at, Vec::new())));
    }

    /// Makes the private file the strongest file on the line, and gives the text of the file that it displaces.
    pub fn name_private_file(&mut self, files: &Files) -> String {
        let words = |option: &str| vec![text(option), Word::PrivateFile];
        let displaced = if let Some(given) = self.line.last("--extra-properties-file") {
            let at = given.words.end - 1;
            self.replaced
                .insert(at, [vec![Word::Text(self.line.words[at].clone())], words(given.option.name)].concat());
            None
        } else if let Some(given) = self.line.last("--properties-file") {
            self.remove(given);
            self.replaced.insert(given.words.start, words(given.option.name));
            files.own.as_ref()
        } else {
            self.before.extend(words("--properties-file"));
            files.site.as_ref()
        };
        // The blank line ends an entry that the file left open with a backslash.
        displaced.map_or_else(String::new, |file| format!("{}\n\n", file.document.text))
    }

    pub fn finish(mut self) -> Vec<Word> {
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
