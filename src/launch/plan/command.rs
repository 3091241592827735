//! The command that a launch executes: the user's words as typed, after the keys that a profile or sizing won.

use std::ffi::OsString;
use std::path::PathBuf;

use super::delivery::{Delivery, Reader};
use super::edit::{Edit, Word, typed_as};
use super::secrets::reveal;
use crate::base::error::Result;
use crate::base::secret::Redactor;
use crate::install::Install;
use crate::merge::{Files, SecretValues, key_and_value};
use crate::settings::{Origin, Setting, Settings};
use crate::spark::line::{Kind, Line};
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

/// What a command is built from.
pub struct Builder<'a> {
    pub line: &'a Line,
    pub install: &'a Install,
    pub files: &'a Files,
    pub settings: &'a Settings,
    pub secrets: &'a SecretValues,
    pub is_locale_utf8: bool,
    pub redactor: &'a Redactor,
}

impl Builder<'_> {
    /// Puts each setting on the line, unless it needs the private file.
    pub fn for_launch(&self, notes: &mut Vec<String>) -> Result<(Vec<Word>, Option<PrivateFile>)> {
        let of_builder = self.secrets_for_kept_server();
        let is_of_builder = |key: &str| of_builder.iter().any(|setting| *setting.key == *key);
        let mut ours = Vec::from_iter(self.submitted().filter(|it| it.is_ours() && !is_of_builder(&it.key)));
        ours.extend(&of_builder);
        let mut edit = Edit::new(self.line);
        let moved =
            self.line.options.iter().filter(|given| key_and_value(given).is_some_and(|(key, _)| is_of_builder(&key)));
        moved.for_each(|given| edit.remove(given));
        let delivery = Delivery::of(self.install, self.line);
        let length: usize = ours.iter().map(|setting| setting.key.len() + setting.value.len() + 8).sum();
        let has_secret = ours.iter().any(|setting| self.adds_secret(setting));
        let mut text = String::new();
        for setting in ours {
            let is_secret = self.adds_secret(setting);
            let is_damaged = self.is_damaged_on_line(setting);
            // `--verbose` prints a properties file under that file's own pattern, whatever the line says.
            let is_pattern = has_secret && setting.key == key::REDACTION_REGEX;
            let needs_file = is_secret || is_damaged || is_pattern || length > MAX_ON_LINE;
            match delivery {
                Delivery::Possible(_) if needs_file => {
                    let value =
                        reveal(setting, |_, secret| Ok(self.secrets.get(secret).unwrap_or_default().to_owned()))?;
                    if properties::trim(&value) != value {
                        notes.push(format!("{} starts or ends with spaces, which Spark will remove", setting.key));
                    }
                    text += &properties::write(&setting.key, &value);
                    edit.remove_typed(self.settings, setting);
                }
                Delivery::Impossible(obstacle) if is_secret => {
                    return Err(obstacle.error(self.install, setting));
                }
                Delivery::Impossible(obstacle) if is_damaged => {
                    notes.push(obstacle.note(setting));
                    edit.add(setting);
                }
                _ => edit.add(setting),
            }
        }
        let private_file = match delivery {
            Delivery::Possible(reader) if !text.is_empty() => {
                Some(PrivateFile { text: edit.name_private_file(self.files) + &text, reader })
            }
            _ => None,
        };
        Ok((edit.finish(), private_file))
    }

    /// Leaves out every setting that holds a secret, the typed ones too.
    pub fn for_export(&self) -> Vec<Word> {
        let mut edit = Edit::new(self.line);
        for setting in self.submitted() {
            if !setting.shown(self.redactor).is_public() {
                edit.remove_typed(self.settings, setting);
            } else if setting.is_ours() {
                edit.add(setting);
            }
        }
        // Those that lose or that Spark drops.
        for given in &self.line.options {
            if key_and_value(given).is_some_and(|(key, value)| !self.redactor.value(&key, &value).is_public()) {
                edit.remove(given);
            }
        }
        edit.finish()
    }

    /// It is we who put its builder's values on a server's line, which Spark also writes to the server's log.
    fn secrets_for_kept_server(&self) -> Vec<&Setting> {
        if self.line.kind != Kind::Server {
            return Vec::new();
        }
        let is_of_builder = |setting: &&Setting| matches!(setting.origin, Origin::Option(Origin::BUILDER, None));
        // Java options are on the JVM's line whatever we do.
        let can_move = |setting: &&Setting| !setting.key.ends_with("JavaOptions");
        self.settings.winners().filter(is_of_builder).filter(can_move).filter(|it| self.adds_secret(it)).collect()
    }

    fn submitted(&self) -> impl Iterator<Item = &Setting> {
        self.settings.properties().filter_map(|property| property.submitted())
    }

    fn adds_secret(&self, setting: &Setting) -> bool {
        added(setting, self.line).any(|part| self.redactor.holds_secret(&part.key, &part.value))
    }

    /// Spark's scripts change control characters, and the JVM garbles all but ASCII unless the locale is UTF-8.
    fn is_damaged_on_line(&self, setting: &Setting) -> bool {
        let is_damaged = |c: char| c.is_control() || !c.is_ascii() && !self.is_locale_utf8;
        added(setting, self.line).any(|part| part.key.contains(is_damaged) || part.value.contains(is_damaged))
    }
}

/// The parts of a setting that are not on the user's line already.
fn added<'a>(setting: &'a Setting, line: &'a Line) -> impl Iterator<Item = &'a Setting> {
    setting.parts().iter().filter(|part| typed_as(part, line).is_none())
}
