//! A line that Spark gets with no plan: `--version`, a shell's `--help`, or any line while sparkrig is disabled.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::json;

use crate::base::env::Env;
use crate::base::prose::{listed, quote};
use crate::base::secret::{Redactor, Shown};
use crate::base::{diagnostic, text};
use crate::spark::line::Line;

/// The variables and properties that would have changed the launch.
const VARIABLES: [&str; 3] = ["SPARKRIG_PROFILE", "SPARKRIG_PROFILES_FILE", "SPARKRIG_CLUSTER"];
const PROPERTIES: [&str; 2] = ["spark.sparkrig.profile", "spark.sparkrig.cluster"];
/// The options that would not have.
const HARMLESS: [&str; 5] = ["--dry-run", "--format", "--quiet", "--no-sizing", "--allow"];

fn own_options(line: &Line) -> BTreeSet<String> {
    line.own.iter().map(|option| option.to_string_lossy().split('=').next().unwrap_or_default().to_owned()).collect()
}

pub fn asks_for_dry_run(line: &Line) -> bool {
    own_options(line).iter().any(|name| name == "--dry-run" || name == "--format")
}

/// A note on what has no effect. A launch that a script has led back here `is_planned`, with all but its options.
pub fn ignored(line: &Line, env: &Env, is_planned: bool) -> Option<String> {
    let options = own_options(line);
    let mut ignored: Vec<&str> = options.iter().map(String::as_str).filter(|name| !HARMLESS.contains(name)).collect();
    if !is_planned {
        ignored.extend(VARIABLES.iter().filter(|name| env.path(name).is_some()));
        ignored.extend(PROPERTIES.iter().filter(|key| line.conf(key).is_some()));
    }
    let cause = if is_planned { "this launch is already planned" } else { "SPARKRIG_DISABLE is set" };
    (!ignored.is_empty()).then(|| format!("{cause}, so sparkrig ignores {}", listed(ignored)))
}

pub struct DryRun {
    pub notes: Vec<String>,
    command: Vec<String>,
    /// Whether the command shows every word byte for byte.
    is_whole: bool,
}

impl DryRun {
    pub fn new(launcher: &Path, line: &Line, note: Option<String>) -> Self {
        let mut notes = Vec::from_iter(note);
        notes.push("Spark would get this line as it is, with no profile, sizing or check".to_owned());
        let typed: Vec<_> = line.words.iter().map(|word| word.to_string_lossy()).collect();
        let shown = Redactor::default().words(&typed);
        let is_whole = shown.iter().zip(&line.words).all(|(shown, word)| word == shown.as_str());
        let mut command = vec![launcher.to_string_lossy().into_owned()];
        command.extend(shown.into_iter().map(Shown::into_owned));
        Self { notes, command, is_whole }
    }

    pub fn text(&self, columns: Option<usize>) -> String {
        let notes: String = self.notes.iter().map(|note| diagnostic::note(note, columns)).collect();
        format!("{notes}\nCommand\n  {}\n", text::escape(&self.quoted()))
    }

    pub fn json(&self) -> String {
        let Self { notes, command, .. } = self;
        text::json(
            &json!({"format": 1, "profiles": [], "properties": {}, "findings": [], "notes": notes, "command": command}),
        )
    }

    /// `None` where a shell would not run the same line.
    pub fn shell(&self) -> Option<String> {
        let quoted = self.quoted();
        (self.is_whole && text::escape(&quoted) == quoted).then(|| format!("{quoted}\n"))
    }

    fn quoted(&self) -> String {
        self.command.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")
    }
}
