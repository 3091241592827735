//! Turns a command line into a job, for `--format toml`. It takes only what was typed, and nothing of this machine's.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::base::error::{Error, Result};
use crate::base::prose::{excerpt, listed};
use crate::base::secret::Redactor;
use crate::launch::plan::secrets;
use crate::launch::probe;
use crate::launch::shown::Argument;
use crate::merge::{self, Choices, Inputs, Purpose};
use crate::profile::template::{escape, references};
use crate::profile::{Library, Profiles, Table};
use crate::settings::{Origin, Owner, ProjectPath, Property, Settings};
use crate::spark::catalog::{self, Status};
use crate::spark::key;
use crate::spark::line::{Given, Line};
use crate::spark::master::{Master, Target};
use crate::spark::options::SparkOption;
use crate::spark::path::{NO_FILE, is_local, local_path};
use crate::spark::version::Version;

/// These stand for options of sparkrig's, which become the job's fields.
const FIELD_KEYS: [&str; 3] = ["spark.sparkrig.profile", "spark.sparkrig.cluster", "spark.sparkrig.sizing"];

/// Its values are as a profiles file must hold them, with `${{` escaped. None is a secret.
#[derive(Default)]
pub struct JobTable {
    pub name: String,
    pub extends: Vec<String>,
    /// `None` for a job that extends another.
    pub application: Option<String>,
    pub class: Option<String>,
    pub arguments: Vec<String>,
    pub options: Vec<String>,
    pub cluster: Option<String>,
    pub allow: Vec<String>,
    pub watch: Option<bool>,
    pub ship: Vec<String>,
    /// The members of its table.
    pub dependencies: Vec<(&'static str, String)>,
    pub upload: Option<String>,
    pub vars: BTreeMap<String, String>,
    pub conf: BTreeMap<String, String>,
    pub from_env: BTreeMap<String, String>,
    pub sizing: Vec<(&'static str, String)>,
    pub notes: Vec<String>,
}

/// `typed` are sparkrig's options without those from variables. `folder` is the working folder.
pub fn as_job(inputs: &Inputs, typed: &Choices, folder: &Path) -> Result<JobTable> {
    let Inputs { line, choices, .. } = inputs;
    let library = &inputs.profiles.library;
    let merged = merge::merge(inputs)?;
    // The line may repeat a profile's secret.
    let action = choices.action;
    let (redactor, hidden) =
        secrets::redactor(&merged.settings, &merged.selection, &probe::secrets(&merged, action), action);
    let words = application_words(line, choices, &redactor)?;
    let profiles = choices.profiles.iter().filter(|&name| library.profiles.contains_key(name));
    // The line of `sparkrig run` starts with the job's own options, which the new job gets by extending it.
    let options = &line.options[merged.selection.line.as_ref().map_or(0, |job| job.options.len())..];
    let is_inherited = typed.job.is_some() && choices.more_arguments.is_empty();
    let project = project_folder(folder, &inputs.profiles);
    let shipping = &typed.shipping;
    let path = |given: &ProjectPath| from_project(&given.written, folder, project);
    let dependencies = [
        ("file", shipping.dependencies.as_ref().map(path)),
        ("python", shipping.python.clone()),
        ("platform", shipping.platform.clone()),
    ];
    let mut job = JobTable {
        name: name(line, typed.job.as_deref(), library),
        extends: typed.job.iter().chain(profiles).map(|name| escape(name)).collect(),
        application: typed.job.is_none().then(|| escape(&from_project(words[0], folder, project))),
        class: options.iter().rfind(|given| given.option.name == "--class").map(|class| escape(&class.text())),
        arguments: if is_inherited {
            Vec::new()
        } else {
            arguments(&words[1..], &merged.selection.applied, library, project)
        },
        cluster: typed.cluster.as_deref().map(escape),
        allow: typed.allow.clone(),
        watch: typed.watch,
        ship: shipping.code.iter().map(|given| escape(&path(given))).collect(),
        dependencies: dependencies.into_iter().filter_map(|(name, value)| Some((name, escape(&value?)))).collect(),
        upload: shipping.upload.as_deref().map(escape),
        ..JobTable::default()
    };
    let mut secret_variables = Vec::new();
    for given in &typed.vars {
        if given.value.is_empty() {
            let message = format!("nothing is exported, since the variable `{}` is empty", excerpt(&given.name));
            return Err(
                Error::new(message).fix("give it a value or leave it out; in a file, an empty one takes no default")
            );
        }
        let value = if hidden.contains(&given.name) || redactor.holds_secret(&given.name, &given.value) {
            secret_variables.push(variable_name(&given.name));
            format!("${{{{ env.{} }}}}", variable_name(&given.name))
        } else {
            escape(&given.value)
        };
        job.vars.insert(given.name.clone(), value);
    }
    let spelling = |key| spelling_that_wins(key, &merged.settings, inputs.install.version());
    job.take_options(options, &merged.submitted_to, spelling, &redactor)?;
    job.take_sizing(typed, &redactor);
    secret_variables.extend(job.from_env.values().cloned());
    job.notes = notes(line, choices, &secret_variables);
    Ok(job)
}

impl JobTable {
    fn take_options(
        &mut self,
        options: &[Given],
        target: &Target,
        spelling: impl Fn(String) -> String,
        redactor: &Redactor,
    ) -> Result<()> {
        let mut winners = BTreeMap::new();
        for given in options.iter().filter(|given| given.option.name != "--class") {
            let text = given.value.to_str().map(|_| given.text().into_owned()).ok_or_else(not_text)?;
            let (key, value) = match (given.option.key, text.split_once('=')) {
                (Some(key), _) if !acts_only_as_flag(given.option, target) => (key, text.as_str()),
                (None, Some(pair)) if given.option.name == "--conf" => pair,
                (None, None) if given.option.name == "--conf" => return Err(not_sound()),
                (key, _) => {
                    if !redactor.value(key.unwrap_or_default(), &text).is_public() {
                        let message = format!("nothing is exported, since {} holds a secret", given.option.name);
                        return Err(Error::new(message).fix("leave the option out, and add its key under `from_env`"));
                    }
                    self.options.push(given.option.name.to_owned());
                    self.options.extend(given.option.value.map(|_| escape(&text)));
                    continue;
                }
            };
            if !redactor.key(key).is_public() || key.contains(char::is_control) {
                return Err(not_sound());
            }
            let wins = winners.get(key).is_none_or(|&(earlier, _)| is_named_flag(given) || !is_named_flag(earlier));
            if wins && !FIELD_KEYS.contains(&key) {
                winners.insert(key.to_owned(), (given, value.to_owned()));
            }
        }
        for (key, (_, value)) in winners {
            self.set(spelling(key), &value, redactor);
        }
        Ok(())
    }

    fn take_sizing(&mut self, typed: &Choices, redactor: &Redactor) {
        let sizing = typed.sizing.shown_fields().into_iter();
        self.sizing = sizing.filter_map(|(field, value)| Some((field, escape(&value?)))).collect();
        match typed.size_from.as_ref().map(|log| log.to_string_lossy()) {
            Some(log) if log == "last" || log == "none" => self.sizing.push(("from", log.into_owned())),
            Some(log) => self.set(merge::SIZE_FROM.to_string(), &log, redactor),
            None => {}
        }
        if let Some(server) = &typed.history_server {
            self.set(merge::HISTORY_SERVER.to_string(), server, redactor);
        }
    }

    fn set(&mut self, key: String, value: &str, redactor: &Redactor) {
        if redactor.value(&key, value).is_public() {
            self.conf.insert(key, escape(value));
            return;
        }
        let mut variable = variable_name(key.trim_start_matches("spark.").trim_start_matches("hadoop."));
        while self.from_env.values().any(|taken| *taken == variable) {
            variable += "_2";
        }
        self.from_env.insert(key, variable);
    }
}

/// An old name on the line beats a profile's new one. In a job, only the new name does.
fn spelling_that_wins(key: String, settings: &Settings, version: Version) -> String {
    let has_beaten_new =
        |property: &Property| property.overridden().any(|loser| matches!(loser.origin, Origin::Through(..)));
    match catalog::status(&key, version) {
        Status::Renamed { new, .. } if settings.property(&key).is_some_and(has_beaten_new) => new.to_owned(),
        _ => key,
    }
}

fn is_named_flag(given: &Given) -> bool {
    given.option.key.is_some() && !given.option.ranks_with_conf()
}

/// Whether Spark would act otherwise on the option's key: it drops some flags, and on YARN it moves others.
fn acts_only_as_flag(option: &SparkOption, target: &Target) -> bool {
    let is_moved = ["--jars", "--files", "--archives"].contains(&option.name) && target.master == Master::Yarn;
    is_moved || option.value.is_none() || !option.scope.includes(target)
}

/// The application, then its arguments.
fn application_words<'a>(line: &'a Line, choices: &Choices, redactor: &Redactor) -> Result<Vec<&'a str>> {
    if !line.unknown.is_empty() || line.unfinished.is_some() {
        return Err(not_sound());
    }
    if line.application.is_none()
        || line.first_option > 0
        || line.kind.is_shell()
        || choices.purpose == Purpose::KillOrStatus
    {
        let error = Error::new("nothing is exported, since a job runs an application and this line has none");
        return Err(error.fix("end the line with a .py file or a jar; for a shell, write a profile"));
    }
    let words: Vec<&OsStr> = line.application.iter().chain(&line.arguments).map(|&at| &*line.words[at]).collect();
    if !choices.may_expose_secrets() {
        Argument::exported(&Argument::all(&words, redactor))?;
    }
    words.into_iter().map(|word| word.to_str().ok_or_else(not_text)).collect()
}

/// Those that come from a job keep their variables.
fn arguments(words: &[&str], applied: &[Owner], library: &Library, project: &Path) -> Vec<String> {
    let mut jobs = applied.iter().rev().filter(|owner| owner.is_job);
    let written = jobs.find_map(|job| library.jobs[&job.name].value.arguments.as_ref());
    let mut arguments: Vec<_> = words.iter().map(|word| escape(word)).collect();
    for (argument, text) in arguments.iter_mut().zip(written.iter().flat_map(|words| &words.0)) {
        // In a file of another folder, `root` means that folder.
        let is_beside = text.place.path().parent() == Some(project);
        if is_beside || references(&text.value).all(|reference| reference.name != "root") {
            argument.clone_from(&text.value);
        }
    }
    arguments
}

fn not_text() -> Error {
    Error::new("nothing is exported, since TOML cannot hold a word that is not UTF-8").fix("leave that word out")
}

fn not_sound() -> Error {
    Error::new("nothing is exported, since the line has an option that cannot be read")
        .fix("run the same line with --dry-run alone, and mend what that finds")
}

/// From the application's name, its class or its file. No other job has it, so the table can be pasted beside them.
fn name(line: &Line, job: Option<&str>, library: &Library) -> String {
    let named = line.last("--name").map(|name| name.text().into_owned()).or_else(|| line.conf(&key::APP_NAME));
    let class = line.last("--class").and_then(|class| Some(class.text().rsplit('.').next()?.to_owned()));
    let file = line.application().and_then(|word| Some(Path::new(word).file_stem()?.to_string_lossy().into_owned()));
    let simplified = |text: String| {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
        Some(excerpt(&words.collect::<Vec<_>>().join("-")).replace('.', "")).filter(|name| !name.is_empty())
    };
    let name = [job.map(str::to_owned), named, class, file].into_iter().flatten().find_map(simplified);
    let name = name.unwrap_or_else(|| "job".to_owned());
    let numbered = (2..).map(|number| format!("{name}-{number}"));
    [name.clone()].into_iter().chain(numbered).find(|name| !library.jobs.contains_key(name)).unwrap_or_default()
}

/// The file that the table is meant for: the project's, if the working folder is inside it.
fn project_folder<'a>(folder: &'a Path, profiles: &'a Profiles) -> &'a Path {
    let found = profiles.found.iter().filter_map(|(file, _)| file.parent());
    found.filter(|project| folder.starts_with(project)).max().unwrap_or(folder)
}

/// A job's application is relative to its file, and a line's to the working folder.
fn from_project(application: &str, folder: &Path, project: &Path) -> String {
    if !is_local(application) || application.starts_with("file:") || application == NO_FILE {
        return application.to_owned();
    }
    let path: PathBuf = folder.join(application).components().collect();
    path.strip_prefix(project).unwrap_or(&path).to_string_lossy().into_owned()
}

fn variable_name(name: &str) -> String {
    let name: String =
        name.chars().map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' }).collect();
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { format!("SECRET_{name}") }
}

fn notes(line: &Line, choices: &Choices, secret_variables: &[String]) -> Vec<String> {
    let options = [("--strict", choices.strict), ("--profiles-file", choices.profiles_file.is_some())];
    let left_out: Vec<_> = options.into_iter().filter(|(_, is_given)| *is_given).map(|(name, _)| name).collect();
    let files = ["--jars", "--py-files", "--files", "--archives", "--keytab", "--properties-file"];
    let is_relative = |given: &Given| given.text().split(',').filter_map(local_path).any(|path| path.is_relative());
    let relative: Vec<_> = files.into_iter().filter(|name| line.all(name).any(is_relative)).collect();

    let mut notes = Vec::new();
    if !secret_variables.is_empty() {
        notes.push(format!("the job reads its secrets from the environment; set {}", listed(secret_variables)));
    }
    if !relative.is_empty() {
        notes.push(format!(
            "the paths from {} start at the working folder; to run the job from any other, start them with \
             ${{{{ root }}}}",
            listed(relative)
        ));
    }
    if !left_out.is_empty() {
        notes.push(format!("a job cannot hold {}; add that to `sparkrig run`", listed(left_out)));
    }
    notes
}
