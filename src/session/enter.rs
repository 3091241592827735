//! Reads the profiles for `exec` and `env`, and makes the environment in which sessions find sparkrig.

use std::convert::Infallible;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::command_env::{self, CommandEnv};
use super::home::{self, Home};
use super::names::{KEEP_WARM, OPTIONS, REPLACED, RESTORED};
use super::printed::{self, Form};
use super::stand_in::{self, Lifetime, StandIn};
use super::{line, replaced, watched};
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::prose::quote;
use crate::base::secret::Redactor;
use crate::install::{launcher, locate};
use crate::launch;
use crate::launch::plan::{record, secrets};
use crate::launch::ship::Shipper;
use crate::launch::{exec, words};
use crate::merge::{self, Action, Choices, Destination, Inputs, PYTHON_PATH, Request};
use crate::profile::{Context, Selection, search};
use crate::settings::{Secret, Setting, Settings, Variable, read_secret};
use crate::spark::key;
use crate::spark::line::{Given, Line};
use crate::spark::master::Master;
use crate::sys::files;

pub struct Session {
    /// The options of `exec` or `env`.
    typed: Line,
    choices: Choices,
    inherited: Env,
    folder: PathBuf,
    script: Option<PathBuf>,
    home: Home,
    command_env: CommandEnv,
    shipper: Option<Shipper>,
    keeps_warm: bool,
    redactor: Redactor,
    /// Only for a command that is watched. It knows the value of each secret.
    watch: Option<Redactor>,
    pub notes: Vec<String>,
}

impl Session {
    /// `request` is that of a session with an empty builder. An error in its options or its profiles is reported now,
    /// and not from inside the command.
    pub fn read(mut request: Request, options: &[OsString], command: &[OsString]) -> Result<Self> {
        let folder = files::working_folder()?;
        let script = command_env::script(command).and_then(|at| Path::new(&command[at]).canonicalize().ok());
        let home = home::for_command(command.first().map(AsRef::as_ref), &request.env)?;
        let is_launcher_named = request.env.path(launcher::VARIABLE).is_some();
        if !is_launcher_named
            && home.path != request.install.home
            && let Some(path) = &home.path
        {
            request.install = locate::locate(Some(path.join("bin/spark-submit")), &request.env);
        }
        stand_in::remove_hook(&mut request.env);
        let mut session = Self {
            typed: words::line(options),
            choices: request.choices.clone(),
            inherited: request.env.clone(),
            command_env: CommandEnv::default(),
            redactor: Redactor::new(request.line.conf(&key::REDACTION_REGEX).as_deref()),
            shipper: None,
            keeps_warm: false,
            watch: None,
            notes: Vec::new(),
            folder,
            script,
            home,
        };
        request.choices = Choices { action: Action::Launch, destination: Destination::Here, ..request.choices };
        request.env.set(search::FOLDER, &session.folder);
        request.env.set(search::SCRIPT, session.script.clone().unwrap_or_default());
        // It must not run for the command, and may move the folder that has the site's profiles.
        let has_spark_env = request.install.conf_dir.as_ref().is_some_and(|dir| dir.join("spark-env.sh").exists());
        match read_names(request) {
            Ok(inputs) => session.apply_profiles(&inputs, command)?,
            Err(cause) if has_spark_env => session.note_no_variables(&cause),
            Err(cause) => return Err(cause),
        }
        Ok(session)
    }

    /// A project file that is not trusted has a say only where the command runs a file from its folder anyway.
    fn apply_profiles(&mut self, inputs: &Inputs, command: &[OsString]) -> Result<()> {
        let selection = Selection::new(&inputs.profiles.library, inputs.choices.asked(), &inputs.context())?;
        let offered = merge::merge_with(inputs, selection)?;
        self.redactor = redactor(&offered.settings, &offered.selection, &inputs.env);
        if inputs.choices.watches(&offered.selection.fields) && !watched::is_interactive(command) {
            let words = Vec::from_iter(self.typed.words.iter().chain(command).map(|word| word.to_string_lossy()));
            let redactor = self.watch.insert(self.redactor.clone());
            record::declare_secrets(redactor, &offered.settings, &words, &self.choices.vars, &offered.env);
        }
        let in_full = if command_env::runs_script(command) { merge::merge(inputs).ok() } else { None };
        let merged = in_full.map_or_else(|| merge::merge_trusted(inputs), Ok);
        let Ok(merged) = merged.inspect_err(|cause| self.note_no_variables(cause)) else { return Ok(()) };
        // What is not known yet is left to the session's launch, whose Spark or line may differ.
        let is_known = |variable: &&Variable| {
            merged.selection.use_at(&variable.origin).is_none_or(|used| used.value.unresolved.is_none())
        };
        let known = merged.added_env.iter().filter(is_known);
        self.command_env.of_profiles = known.filter_map(|it| Some((&it.name, merged.env.raw(&it.name)?))).collect();
        self.keeps_warm = merged.selection.fields.keep_warm == Some(true);
        self.shipper = Shipper::of(inputs, &merged)?;
        if command_env::is_server_elsewhere(&merged.settings) {
            // No launch will report an error.
            self.notes.extend(merge::merge(inputs)?.notes);
        }
        let version = inputs.install.version();
        let reveal =
            |setting: &Setting| secrets::reveal(setting, |part, secret| read_secret(part, secret, &merged.env));
        let connect = command_env::connect(&merged.settings, version, &self.inherited, &self.redactor, reveal)?;
        self.notes.extend(connect.note.clone());
        self.command_env.connect = connect;
        Ok(())
    }

    fn note_no_variables(&mut self, cause: &Error) {
        self.notes.push(format!("only Spark gets the profiles' variables, since they cannot be read yet: {cause}"));
    }

    /// Becomes the command or watches it, and returns only with the reason that it could not.
    pub fn exec(&self, program: &OsString, arguments: &[OsString]) -> Result<Infallible> {
        let stand_in = StandIn::make(&self.home, Lifetime::OneCommand, &self.inherited)?;
        let added: Env = self.added().iter().chain(self.python_path(&stand_in)?.iter()).collect();
        let mut env: Env = self.inherited.iter().chain(added.iter()).collect();
        env.set(REPLACED, replaced::record(&self.inherited, &added));
        env.unset(RESTORED);
        match &self.script {
            Some(script) => env.set(search::SCRIPT, script),
            None => env.unset(search::SCRIPT),
        }
        let path = launcher::search_path(&env);
        env.set("PATH", [stand_in.shims().as_os_str(), path].join(":".as_ref()));
        let own = self.own_variables(&stand_in)?;
        let mut process = Command::new(program);
        process.args(arguments).env_clear().envs(env.iter()).envs(own.iter());
        let cause = match self.watch.clone() {
            Some(redactor) => {
                let command = [std::slice::from_ref(program), arguments].concat();
                watched::run(process, &command, &self.choices.vars, redactor, &self.inherited)
            }
            None => process.exec(),
        };
        Err(exec::cannot_execute(Path::new(program), &cause))
    }

    /// What `sparkrig env` prints.
    pub fn printed(&mut self, form: Form) -> Result<String> {
        printed::refuse_secrets(&self.typed, &self.choices, &self.command_env, &self.redactor)?;
        let stand_in = StandIn::make(&self.home, Lifetime::Lasting, &self.inherited)?;
        let own = self.own_variables(&stand_in)?;
        self.command_env.of_profiles =
            self.command_env.of_profiles.iter().chain(self.python_path(&stand_in)?.iter()).collect();
        let (variables, note) = printed::variables(&self.command_env, &own, &self.inherited, &self.redactor)?;
        self.notes.extend(note);
        printed::text(&variables, &stand_in.shims(), form)
    }

    /// What a Connect server's session would not get of the plan.
    pub fn connect_note(&self) -> Option<&String> {
        self.command_env.connect.note.as_ref()
    }

    fn added(&self) -> Env {
        self.command_env.of_profiles.iter().chain(self.command_env.connect.variables.iter()).collect()
    }

    /// The command imports what is shipped before it starts a session. It reads the code from the project itself,
    /// where a notebook sees each edit.
    fn python_path(&self, stand_in: &StandIn) -> Result<Env> {
        let mut env = Env::default();
        let mut folders: Vec<PathBuf> = Vec::new();
        if self.keeps_warm {
            env.set(KEEP_WARM, stand_in.python_hook());
            folders.extend(stand_in.python_hook().parent().map(Path::to_owned));
        }
        if let Some(shipper) = &self.shipper {
            folders.extend(shipper.modules().iter().filter_map(|path| path.parent().map(Path::to_owned)));
            folders.dedup();
            folders.extend(shipper.install(&Master::Local)?.map(|entry| entry.path));
        }
        if !folders.is_empty() {
            let rest = self.command_env.of_profiles.path(PYTHON_PATH).or(self.inherited.path(PYTHON_PATH));
            let folders = folders.iter().map(|folder| folder.as_os_str()).chain(rest.map(Path::as_os_str));
            env.set(PYTHON_PATH, Vec::from_iter(folders).join(":".as_ref()));
        }
        Ok(env)
    }

    /// The variables that lead to the stand-in.
    fn own_variables(&self, stand_in: &StandIn) -> Result<Env> {
        let mut words: Vec<_> = self.typed.own.iter().map(|word| own_with_absolute_path(word, &self.folder)).collect();
        if let Some(file) = &self.choices.profiles_file {
            words.push(["--profiles-file".as_ref(), self.folder.join(file).as_os_str()].join("=".as_ref()));
        }
        words.extend(with_absolute_paths(&self.typed, &self.folder));
        let words: Option<Vec<_>> = words.iter().map(|word| word.to_str().map(quote)).collect();
        let words = words.ok_or_else(|| Error::new("an option is not UTF-8").fix("give it as UTF-8 text"))?;
        let mut own = stand_in.variables(&self.inherited.iter().chain(self.command_env.of_profiles.iter()).collect());
        // Some programs drop a variable that is empty.
        own.set(OPTIONS, if words.is_empty() { " ".to_owned() } else { words.join(" ") });
        own.set(search::FOLDER, &self.folder);
        Ok(own)
    }
}

/// The words with which Python would start a session whose builder is empty.
pub fn dry_run_line(options: &[OsString], session: Option<&Session>, inherited: &Env) -> Result<Vec<OsString>> {
    let added = session.map(Session::added).unwrap_or_default();
    let of_python = line::submit_args(&inherited.iter().chain(added.iter()).collect())?;
    let launch = words::line(&of_python);
    line::require_application(&launch)?;
    Ok([line::fit_options(options, &launch), of_python].concat())
}

/// Fails for a profile or cluster that is unknown or has an error. It asks nothing that depends on the Spark.
fn read_names(request: Request) -> Result<Inputs> {
    let inputs = launch::read(request)?;
    Selection::new(&inputs.profiles.library, inputs.choices.asked(), &Context::default())?;
    Ok(inputs)
}

/// It hides what any of the user's patterns match, even one that loses or is in a file that is not trusted.
fn redactor(settings: &Settings, selection: &Selection, env: &Env) -> Redactor {
    let property = settings.property(&key::REDACTION_REGEX);
    let offered = property.into_iter().flat_map(|property| [&property.winner].into_iter().chain(property.overridden()));
    let (redactor, _) = secrets::redactor_with(offered, selection, |setting, secret| match secret {
        // It may be a pipe, which only the launch may read.
        Secret::File { folder, name } if !folder.join(name).is_file() => None,
        _ => read_secret(setting, secret, env).ok(),
    });
    redactor
}

fn own_with_absolute_path(word: &OsString, folder: &Path) -> OsString {
    match word.to_str().and_then(|word| word.split_once('=')) {
        Some((name @ ("--ship" | "--dependencies"), path)) if !path.is_empty() => {
            [name.as_ref(), folder.join(path).as_os_str()].join("=".as_ref())
        }
        _ => word.clone(),
    }
}

/// A session may start in another folder.
fn with_absolute_paths(line: &Line, folder: &Path) -> Vec<OsString> {
    const OF_FILES: [&str; 7] =
        ["--properties-file", "--extra-properties-file", "--jars", "--files", "--archives", "--py-files", "--keytab"];
    let absolute = |item: &str| {
        let is_here = !item.is_empty() && folder.join(item.split(['#', '*']).next().unwrap_or_default()).exists();
        if is_here { folder.join(item).to_string_lossy().into_owned() } else { item.to_owned() }
    };
    let words_of = |given: &Given| match given.value.to_str() {
        Some(list) if OF_FILES.contains(&given.option.name) => {
            vec![given.option.name.into(), list.split(',').map(absolute).collect::<Vec<_>>().join(",").into()]
        }
        _ => line.words[given.words.clone()].to_vec(),
    };
    line.options.iter().flat_map(words_of).collect()
}
