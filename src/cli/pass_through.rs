//! A line that Spark gets with no plan: `--version`, a shell's `--help`, or any line while sparkrig is disabled.

use std::ffi::OsString;
use std::process::ExitCode;

use serde_json::json;

use super::call::Call;
use super::format::Format;
use super::options::Options;
use super::print;
use crate::base::error::{Error, Result};
use crate::base::prose::{listed, quote};
use crate::base::secret::{Redactor, Shown};
use crate::base::{diagnostic, text};
use crate::install::{launcher, locate, spark_env};
use crate::launch::exec::{self, Nesting};
use crate::spark::line::{Line, own_option};
use crate::sys::terminal;

/// The variables and properties that would have changed the launch.
const VARIABLES: [&str; 3] = ["SPARKRIG_PROFILE", "SPARKRIG_PROFILES_FILE", "SPARKRIG_CLUSTER"];
const PROPERTIES: [&str; 2] = ["spark.sparkrig.profile", "spark.sparkrig.cluster"];

/// Reads no profile and no site file, so that no fault in them can stop the launch.
pub fn disabled(call: &Call, nesting: &Nesting) -> Result<ExitCode> {
    let line = Line::split(call.program(), call.words(), own_option);
    let mut ignored = ignored_options(&line);
    // A launch that a script has led back here was told of the rest before.
    if nesting.tried.is_empty() {
        ignored.extend(VARIABLES.into_iter().filter(|name| call.env.path(name).is_some()).map(str::to_owned));
        ignored.extend(PROPERTIES.into_iter().filter(|key| line.conf(key).is_some()).map(str::to_owned));
    }
    let cause = if nesting.tried.is_empty() { "SPARKRIG_DISABLE is set" } else { "this launch is already planned" };
    let mut notes = Vec::new();
    if !ignored.is_empty() {
        notes.push(format!("{cause}, so sparkrig ignores {}", listed(ignored)));
    }
    let options = if line.own.iter().any(|option| option == "--dry-run" || name(option) == "--format") {
        Options::read(call.program(), call.words(), &call.env)?.1
    } else {
        Options::default()
    };
    run(call, &line, &options, notes, nesting)
}

fn name(option: &OsString) -> String {
    option.to_string_lossy().split('=').next().unwrap_or_default().to_owned()
}

fn ignored_options(line: &Line) -> Vec<String> {
    let mut names: Vec<String> = line.own.iter().map(name).collect();
    names.retain(|name| !["--dry-run", "--format", "--quiet", "--no-sizing", "--allow"].contains(&name.as_str()));
    names.sort();
    names.dedup();
    names
}

pub fn run(call: &Call, line: &Line, options: &Options, mut notes: Vec<String>, nesting: &Nesting) -> Result<ExitCode> {
    let launcher = match spark_env::chosen_launcher(&call.env) {
        Some(launcher) => Ok(launcher),
        None => launcher::find(line.program, &call.env, &nesting.tried),
    };
    if !options.dry_run {
        print::notes(&notes);
        let launcher = launcher?;
        let may_lead_back = line.program.is_shell() || !locate::locate(Some(launcher.clone()), &call.env).is_stock;
        return Err(exec::untouched(&launcher, &line.words, may_lead_back.then_some(nesting)));
    }
    notes.push("Spark would get this line as it is, with no profile, sizing or check".to_owned());
    let launcher = launcher.unwrap_or_else(|_| line.program.name().into());
    let typed: Vec<_> = line.words.iter().map(|word| word.to_string_lossy()).collect();
    let shown = Redactor::default().words(&typed);
    let is_whole = shown.iter().zip(&line.words).all(|(shown, word)| word == shown.as_str());
    let command: Vec<String> =
        [launcher.to_string_lossy().into_owned()].into_iter().chain(shown.into_iter().map(Shown::into_owned)).collect();
    let quoted = command.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ");
    match options.format.unwrap_or_default() {
        Format::Text => {
            let notes: String = notes.iter().map(|note| diagnostic::note(note, terminal::stdout_width())).collect();
            terminal::print(&format!("{notes}\nCommand\n  {}\n", text::escape(&quoted)))?;
        }
        Format::Json => {
            let page = json!({"format": 1, "profiles": [], "properties": {}, "findings": [], "notes": notes, "command": command});
            terminal::print_bytes(text::json(&page).as_bytes())?;
        }
        Format::Shell if is_whole && text::escape(&quoted) == quoted => {
            print::notes(&notes);
            terminal::print_bytes(format!("{quoted}\n").as_bytes())?;
        }
        Format::Shell | Format::Properties | Format::Toml | Format::Platform(_) => {
            print::notes(&notes);
            return Err(Error::new("this line has no plan to export").fix("use --format text or --format json"));
        }
    }
    Ok(ExitCode::SUCCESS)
}
