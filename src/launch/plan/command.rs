//! The command that a launch executes: the user's words as typed, after the keys that a profile or sizing won.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use super::delivery::{Delivery, Reader};
use crate::base::error::Result;
use crate::base::secret::Redactor;
use crate::merge::{Files, Inputs, SecretValues};
use crate::settings::{Form, Origin, Setting, Settings, Variable, join};
use crate::spark::line::{Given, Line};
use crate::spark::{key, properties};

/// Linux takes 128 KiB in one word or variable, and `pyspark` packs the whole line into one variable.
const MAX_ON_LINE: usize = 64 << 10;

/// It holds secrets, so it is never printed.
pub struct Command {
    /// `None` on a machine with no Spark.
    pub launcher: Option<PathBuf>,
    /// Whether the launcher may call sparkrig again for this same launch. Spark's own `spark-submit` never does.
    pub may_lead_back: bool,
    pub words: Vec<Word>,
    /// The variables that profiles add.
    pub env: Vec<(String, OsString)>,
    pub private_file: Option<PrivateFile>,
}

/// A properties file that only this user may read.
pub struct PrivateFile {
    pub text: String,
    pub reader: Reader,
}

#[derive(Clone)]
pub enum Word {
    Text(OsString),
    /// The private file's path, which is known only once it is made.
    PrivateFile,
}

/// What a command is built from.
pub struct Builder<'a> {
    pub inputs: &'a Inputs,
    pub settings: &'a Settings,
    pub secrets: &'a SecretValues,
    pub is_locale_utf8: bool,
    pub redactor: &'a Redactor,
}

impl Builder<'_> {
    pub fn build<'v>(&self, variables: impl Iterator<Item = &'v Variable>, notes: &mut Vec<String>) -> Result<Command> {
        let submitted = self.settings.properties().filter_map(|property| property.submitted());
        let ours: Vec<&Setting> = submitted.filter(|setting| setting.is_ours()).collect();
        let mut edit = Edit::new(&self.inputs.line);
        let private_file = if self.inputs.choices.action.plans_launch() {
            self.for_launch(&ours, &mut edit, notes)?
        } else {
            self.for_export(&ours, &mut edit);
            None
        };
        let env = variables
            .filter_map(|variable| Some((variable.name.clone(), variable.over(self.inputs.env.raw(&variable.name))?)));
        let Inputs { install, line, .. } = self.inputs;
        let may_lead_back = !install.is_stock || line.program.is_shell();
        Ok(Command {
            launcher: install.launcher.clone(),
            may_lead_back,
            words: edit.finish(),
            env: env.collect(),
            private_file,
        })
    }

    /// Puts each setting on the line, unless it needs the private file.
    fn for_launch(&self, ours: &[&Setting], edit: &mut Edit, notes: &mut Vec<String>) -> Result<Option<PrivateFile>> {
        let delivery = Delivery::of(&self.inputs.install, &self.inputs.line);
        let length: usize = ours.iter().map(|setting| setting.key.len() + setting.value.len() + 8).sum();
        let has_secret = ours.iter().any(|setting| self.adds_secret(setting));
        let mut text = String::new();
        for &setting in ours {
            let is_secret = self.adds_secret(setting);
            let is_damaged = self.is_damaged_on_line(setting);
            // `--verbose` prints a properties file under that file's own pattern, whatever the line says.
            let is_pattern = has_secret && setting.key == key::REDACTION_REGEX;
            let needs_file = is_secret || is_damaged || is_pattern || length > MAX_ON_LINE;
            match delivery {
                Delivery::Possible(_) if needs_file => {
                    let value = self.reveal(setting);
                    if properties::trim(&value) != value {
                        notes.push(format!("{} starts or ends with spaces, which Spark will remove", setting.key));
                    }
                    text += &properties::write(&setting.key, &value);
                    edit.remove_typed(self.settings, setting);
                }
                Delivery::Impossible(obstacle) if is_secret => {
                    return Err(obstacle.error(&self.inputs.install, setting));
                }
                Delivery::Impossible(obstacle) if is_damaged => {
                    notes.push(obstacle.note(setting));
                    edit.add(setting);
                }
                _ => edit.add(setting),
            }
        }
        Ok(match delivery {
            Delivery::Possible(reader) if !text.is_empty() => {
                Some(PrivateFile { text: edit.name_private_file(&self.inputs.files) + &text, reader })
            }
            _ => None,
        })
    }

    /// Leaves out every setting that holds a secret, the typed ones too.
    fn for_export(&self, ours: &[&Setting], edit: &mut Edit) {
        let is_public = |setting: &Setting| setting.shown(self.redactor).is_public();
        ours.iter().filter(|setting| is_public(setting)).for_each(|setting| edit.add(setting));
        for setting in self.settings.properties().filter_map(|property| property.submitted()) {
            if !is_public(setting) {
                edit.remove_typed(self.settings, setting);
            }
        }
        // Those that lose or that Spark drops.
        for given in &self.inputs.line.options {
            let text = given.text();
            let pair =
                if given.option.name == "--conf" { text.split_once('=') } else { given.option.key.zip(Some(&*text)) };
            if pair.is_some_and(|(key, value)| !self.redactor.value(key, value).is_public()) {
                edit.remove(given);
            }
        }
    }

    fn adds_secret(&self, setting: &Setting) -> bool {
        added(setting, &self.inputs.line).any(|part| self.redactor.holds_secret(&part.key, &part.value))
    }

    /// Spark's scripts change control characters, and the JVM garbles all but ASCII unless the locale is UTF-8.
    fn is_damaged_on_line(&self, setting: &Setting) -> bool {
        let is_damaged = |c: char| c.is_control() || !c.is_ascii() && !self.is_locale_utf8;
        added(setting, &self.inputs.line).any(|part| part.key.contains(is_damaged) || part.value.contains(is_damaged))
    }

    fn reveal(&self, setting: &Setting) -> String {
        let values = setting.parts().iter().map(|part| match &part.form {
            Form::Secret(secret) => self.secrets.get(secret).unwrap_or_default(),
            _ => &part.value,
        });
        join(&setting.key, values)
    }
}

/// The parts of a setting that are not on the user's line already.
fn added<'a>(setting: &'a Setting, line: &'a Line) -> impl Iterator<Item = &'a Setting> {
    setting.parts().iter().filter(|part| typed_as(part, line).is_none())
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
    fn remove_typed(&mut self, settings: &Settings, setting: &Setting) {
        let losers = settings.property(&setting.key).into_iter().flat_map(|property| property.overridden());
        for given in setting.parts().iter().chain(losers).filter_map(|offer| typed_as(offer, self.line)) {
            self.remove(given);
        }
    }

    fn remove(&mut self, given: &Given) {
        self.replaced.extend(given.words.clone().map(|at| (at, Vec::new())));
    }

    /// Makes the private file the strongest file on the line, and gives the text of the file that it displaces.
    fn name_private_file(&mut self, files: &Files) -> String {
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
