//! `sparkrig exec` and `sparkrig env`, and the launches that the programs under them make.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use clap::Args;

use super::call::Call;
use super::options::Options;
use super::{candidates, job, subcommand, submit};
use crate::core::common::env::Env;
use crate::core::common::error::{Error, Result};
use crate::core::common::prose::quote;
use crate::core::render::text;
use crate::core::request::Request;
use crate::core::secret::Redactor;
use crate::core::spark::line::{Given, Line, Program, own_option};
use crate::edge::host::{profiles, terminal};
use crate::edge::launch::{self, BUILDER, Nesting};
use crate::edge::session::{self, Lifetime, OPTIONS, StandIn};
use crate::planner;

pub const EXEC: &str = "exec";
pub const ENV: &str = "env";

/// What a session that Python starts has in the application's place.
const PYTHON_SESSION: &str = "pyspark-shell";

/// For the help alone, as a job's are.
#[derive(Args)]
#[command(
    override_usage = "sparkrig exec [OPTIONS] -- COMMAND...",
    after_help = "It takes all the options that `sparkrig --help` lists, such as --profile and --conf. \
                  --dry-run shows what a session with an empty builder would get, and runs nothing."
)]
pub struct ExecArguments {
    /// The program and its arguments, such as pytest or python job.py
    #[arg(value_hint = clap::ValueHint::CommandName)]
    command: Vec<String>,
}

#[derive(Args)]
#[command(
    override_usage = "eval \"$(sparkrig env [OPTIONS])\"",
    after_help = "It takes all the options that `sparkrig --help` lists, such as --profile and --conf."
)]
pub struct EnvArguments {
    /// For a POSIX shell, or for a kernel's definition
    #[arg(long, default_value = "shell", value_parser = ["shell", "json"])]
    format: String,
}

pub fn exec(call: &Call, nesting: &Nesting) -> Result<ExitCode> {
    let words = job::Words::split(&call.words()[1..]);
    let usage = "write `sparkrig exec [OPTIONS] -- COMMAND`, as in `sparkrig exec --profile dev -- pytest`";
    if words.arguments.is_some() && words.has_unknown_option() {
        words.refuse_stray()?;
    }
    if words.job.is_some() {
        return Err(Error::new("the command must stand after --").fix(usage));
    }
    let Some((line, options)) = read_options(EXEC, &words, &call.env)? else { return Ok(ExitCode::SUCCESS) };
    if options.dry_run {
        return submit::run(call, line, &options, nesting);
    }
    let Some((program, arguments)) = words.arguments.as_deref().and_then(<[_]>::split_first) else {
        return Err(Error::new("`sparkrig exec` needs a command to run").fix(usage));
    };
    let mut command = Command::new(program);
    if !call.env.is_on("SPARKRIG_DISABLE") {
        let (stand_in, variables) = prepare(call, &words.options, line, options, Some(program), Lifetime::OneCommand)?;
        let path =
            [stand_in.shims().as_os_str(), call.env.raw("PATH").unwrap_or("/usr/bin:/bin".as_ref())].join(":".as_ref());
        let script = [program].into_iter().chain(arguments).find(|word| word.as_encoded_bytes().ends_with(b".py"));
        let script = script.and_then(|script| Path::new(script).canonicalize().ok());
        command
            .envs(variables)
            .env("PATH", path)
            .env_remove(profiles::SCRIPT)
            .envs(script.map(|it| (profiles::SCRIPT, it)));
    }
    Err(launch::cannot_execute(Path::new(program), &command.args(arguments).exec()))
}

pub fn env(call: &Call) -> Result<ExitCode> {
    let mut words = job::Words::split(&call.words()[1..]);
    if words.job.is_some() || words.arguments.is_some() {
        return Err(Error::new("`sparkrig env` takes only options").fix("name a profile with --profile NAME"));
    }
    let line = Line::split(Program::Submit, &words.options, own_option);
    let (formats, own): (Vec<_>, Vec<_>) =
        line.own.into_iter().partition(|it| it.as_encoded_bytes().starts_with(b"--format"));
    let is_json = match formats.last().map(|format| format.to_str()) {
        None | Some(Some("--format=shell")) => false,
        Some(Some("--format=json")) => true,
        Some(_) => {
            return Err(Error::new("`sparkrig env` has no such format").fix("use --format shell or --format json"));
        }
    };
    words.options = [own, line.words].concat();
    let Some((line, options)) = read_options(ENV, &words, &call.env)? else { return Ok(ExitCode::SUCCESS) };
    if options.dry_run {
        return Err(
            Error::new("`sparkrig env` has no dry run").fix("`sparkrig exec --dry-run` shows what a session gets")
        );
    }
    refuse_secrets(&words.options, &options)?;
    let (stand_in, variables) = prepare(call, &words.options, line, options, None, Lifetime::Lasting)?;
    let text_of = |value: &OsStr| {
        let text = value.to_str().filter(|text| text::escape(text) == *text).map(str::to_owned);
        text.ok_or_else(|| {
            Error::new("a folder's name or an option cannot be printed as plain text").fix("use `sparkrig exec`")
        })
    };
    let variables =
        variables.iter().map(|(name, value)| Ok((name, text_of(value)?))).collect::<Result<BTreeMap<_, _>>>()?;
    let printed = if is_json {
        text::json(&variables)
    } else {
        let exports: String =
            variables.iter().map(|(name, value)| format!("export {name}={}\n", quote(value))).collect();
        format!("{exports}export PATH={}:\"$PATH\"\n", quote(&text_of(stand_in.shims().as_os_str())?))
    };
    terminal::print_bytes(printed.as_bytes()).map(|()| ExitCode::SUCCESS)
}

/// The line of a session with an empty builder. `None` once the help has been printed.
fn read_options(name: &str, words: &job::Words, env: &Env) -> Result<Option<(Line, Options)>> {
    words.refuse_stray()?;
    let (line, _) = Options::read(Program::Submit, &words.options, env)?;
    if line.has("--help") {
        return subcommand::help(Some(name)).map(|()| None);
    }
    job::refuse_unrunnable(&line, &format!("`sparkrig {name}`"))?;
    Options::read(Program::Submit, &[words.options.as_slice(), &[PYTHON_SESSION.into()]].concat(), env).map(Some)
}

fn refuse_secrets(words: &[OsString], options: &Options) -> Result<()> {
    let (redactor, words) = (Redactor::default(), Line::split(Program::Submit, words, own_option).words);
    let words: Vec<_> =
        words.iter().map(|word| word.to_string_lossy()).chain(options.history_server.iter().map(Into::into)).collect();
    let has_secret_variable = options.choices()?.vars.iter().any(|it| redactor.holds_secret(&it.name, &it.value));
    if has_secret_variable || redactor.words(&words).iter().any(|word| !word.is_public()) {
        let error = Error::new("an option holds a secret, and sparkrig would print it");
        return Err(error.fix("give it through a profile's from_env or from_file, or use `sparkrig exec`"));
    }
    Ok(())
}

/// The stand-in, and the variables that lead to it. A mistake in the options or the profiles is reported now, and not
/// from inside the program.
fn prepare(
    call: &Call,
    typed: &[OsString],
    line: Line,
    options: Options,
    command: Option<&OsStr>,
    lifetime: Lifetime,
) -> Result<(StandIn, [(&'static str, OsString); 3])> {
    let install = call.install(false)?;
    // `spark-env.sh` must not run for the program, and may move the folder that has the site's profiles.
    if !install.conf_dir.as_ref().is_some_and(|folder| folder.join("spark-env.sh").exists()) {
        planner::check_names(Request { line, choices: options.choices()?, env: call.env.clone(), install })?;
    }
    let folder =
        std::env::current_dir().map_err(|cause| Error::new(format!("cannot find the working folder: {cause}")))?;
    let typed = Line::split(Program::Submit, typed, own_option);
    let file = options
        .profiles_file
        .map(|file| ["--profiles-file".as_ref(), folder.join(file).as_os_str()].join("=".as_ref()));
    let words = [typed.own.clone(), Vec::from_iter(file), with_absolute_paths(&typed, &folder)].concat();
    let words: Option<Vec<_>> = words.iter().map(|word| word.to_str().map(quote)).collect();
    let words = words.ok_or_else(|| Error::new("an option is not UTF-8").fix("give it as UTF-8 text"))?;
    let (real, is_fixed) = session::spark_for(command, &call.env)?;
    let stand_in = StandIn::make(real.as_deref(), is_fixed, lifetime, &call.env)?;
    // Some programs drop a variable that is empty.
    let options = if words.is_empty() { " ".to_owned() } else { words.join(" ") };
    let variables =
        [("SPARK_HOME", stand_in.path().into()), (OPTIONS, options.into()), (profiles::FOLDER, folder.into())];
    Ok((stand_in, variables))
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

/// Starts sparkrig again as if there were no stand-in, and gives a launch the options that it stands for.
pub fn leave(stand_in: &StandIn, call: &Call) -> Result<ExitCode> {
    let options = call.env.text(OPTIONS).and_then(|options| shell_words::split(options).ok()).ok_or_else(|| {
        Error::new(format!("SPARK_HOME is sparkrig's stand-in, but {OPTIONS} has been lost or changed"))
            .fix("pass SPARKRIG_* on together with SPARK_HOME, as with tox's pass_env")
    })?;
    let (options, words) = (Vec::from_iter(options.into_iter().map(OsString::from)), call.words());
    let mut env = session::real_environment(stand_in, &call.env)?;
    let at = match call.first_word() {
        Some(job::NAME) => Some(1),
        Some(name) if subcommand::is_named(name) || name == candidates::SUBCOMMAND => None,
        _ if words.is_empty() && !call.program().is_shell() => None,
        _ => Some(Line::split(call.program(), words, own_option).first_option),
    };
    if session::is_through_home(&call.env) {
        let before = Line::split(Program::Submit, &options, own_option).options.len();
        env.set(BUILDER, format!("{before} {}", builder_values(words, &call.env)));
    }
    let words = at.map_or(words.to_vec(), |at| [&words[..at], &options, &words[at..]].concat());
    let this_program = std::env::current_exe().map_err(|cause| launch::cannot_execute("sparkrig".as_ref(), &cause))?;
    let cause = Command::new(&this_program).arg0(&call.arguments[0]).args(words).env_clear().envs(env.iter()).exec();
    Err(launch::cannot_execute(&this_program, &cause))
}

/// PySpark's line is a `--conf` for each value on the builder, and then the words of a variable.
fn builder_values(words: &[OsString], env: &Env) -> usize {
    if Line::split(Program::Submit, words, own_option).application().is_none_or(|word| word != PYTHON_SESSION) {
        return 0;
    }
    let of_variable =
        env.text("PYSPARK_SUBMIT_ARGS").and_then(|text| shell_words::split(text).ok()).map_or(1, |it| it.len());
    let of_testing = if env.text("SPARK_TESTING").is_some() { 2 } else { 0 };
    let own = &words[..words.len().saturating_sub(of_variable + of_testing)];
    own.chunks_exact(2).take_while(|pair| pair[0] == "--conf").count()
}
