//! `sparkrig exec` and `sparkrig env`, and the launches that the programs under them make.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use super::call::Call;
use super::options::Options;
use super::{job, print, subcommand, submit};
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::launch::exec::{self, Nesting};
use crate::merge::Request;
use crate::session::{self, Form, PYTHON_SESSION, Role, Session, StandIn};
use crate::spark::line::{Line, Program, own_option};
use crate::sys::terminal;

pub const EXEC: &str = "exec";
pub const ENV: &str = "env";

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
    let command = words.arguments.unwrap_or_default();
    if options.dry_run {
        // The plan itself reports any fault.
        let session = read(call, line, &options, &words.options, &command).ok();
        let words = session::dry_run_line(&words.options, session.as_ref(), &call.env)?;
        let (line, options) = Options::read(Program::Submit, &words, &call.env)?;
        let status = submit::run(call, line, &options, nesting);
        print::notes(session.as_ref().and_then(Session::connect_note));
        return status;
    }
    let Some((program, arguments)) = command.split_first() else {
        return Err(Error::new("`sparkrig exec` needs a command to run").fix(usage));
    };
    if call.env.is_on("SPARKRIG_DISABLE") {
        return Err(exec::cannot_execute(program.as_ref(), &Command::new(program).args(arguments).exec()));
    }
    let session = read(call, line, &options, &words.options, &command)?;
    if !options.quiet {
        print::notes(&session.notes);
    }
    match session.exec(program, arguments)? {}
}

pub fn env(call: &Call) -> Result<ExitCode> {
    let mut words = job::Words::split(&call.words()[1..]);
    if words.job.is_some() || words.arguments.is_some() {
        return Err(Error::new("`sparkrig env` takes only options").fix("name a profile with --profile NAME"));
    }
    let line = Line::split(Program::Submit, &words.options, own_option);
    let (formats, own): (Vec<_>, Vec<_>) =
        line.own.into_iter().partition(|it| it.as_encoded_bytes().starts_with(b"--format"));
    let form = match formats.last().map(|format| format.to_str()) {
        None | Some(Some("--format=shell")) => Form::Shell,
        Some(Some("--format=json")) => Form::Json,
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
    let mut session = read(call, line, &options, &words.options, &[])?;
    let printed = session.printed(form)?;
    print::notes(&session.notes);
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

fn read(call: &Call, line: Line, options: &Options, typed: &[OsString], command: &[OsString]) -> Result<Session> {
    let request = Request { line, choices: options.choices()?, env: call.env.clone(), install: call.install(false)? };
    Session::read(request, typed, command)
}

/// For a call that has arrived under a stand-in.
pub fn leave(stand_in: &StandIn, call: &Call) -> Result<ExitCode> {
    let role = match call.first_word() {
        Some(job::NAME) => Role::Job,
        Some(name) if subcommand::is_named(name) || name == subcommand::COMPLETE => Role::Subcommand,
        _ if call.words().is_empty() && !call.program().is_shell() && !session::is_python_asking(&call.env) => {
            Role::Subcommand
        }
        _ => Role::Launch(call.program()),
    };
    match session::leave(stand_in, role, &call.arguments[0], call.words(), &call.env)? {}
}
