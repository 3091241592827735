//! `sparkrig exec` and `sparkrig env`, and the launches that the programs under them make.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use super::call::Call;
use super::options::Options;
use super::{job, print, subcommand, submit};
use crate::base::error::{Error, Result};
use crate::launch::choices;
use crate::launch::exec::{self, Nesting};
use crate::launch::words::{self, ENV, EXEC, RUN, Words};
use crate::merge::Request;
use crate::session::{self, Form, PYTHON_SESSION, Role, Session, StandIn};
use crate::sys::terminal;

pub fn exec(call: &Call, nesting: &Nesting) -> Result<ExitCode> {
    let words = Words::split(&call.words()[1..]);
    let usage = "write `sparkrig exec [OPTIONS] -- COMMAND`, as in `sparkrig exec --profile dev -- pytest`";
    if words.arguments.is_some() && words.has_unknown_option() {
        words.refuse_stray(subcommand::option_names)?;
    }
    if words.job.is_some() {
        return Err(Error::new("the command must stand after --").fix(usage));
    }
    let Some(options) = job::read_options(EXEC, &words)? else { return Ok(ExitCode::SUCCESS) };
    let command = words.arguments.unwrap_or_default();
    if options.dry_run {
        // The plan itself reports any error.
        let session = read(call, &options, &words.options, &command).ok();
        let line = words::line(&session::dry_run_line(&words.options, session.as_ref(), &call.env)?);
        let options = Options::of(&line)?;
        let status = submit::run(call, line, &options, options.typed()?, nesting);
        print::notes(session.as_ref().and_then(Session::connect_note));
        return status;
    }
    let Some((program, arguments)) = command.split_first() else {
        return Err(Error::new("`sparkrig exec` needs a command to run").fix(usage));
    };
    if call.env.is_on("SPARKRIG_DISABLE") {
        return Err(exec::cannot_execute(program.as_ref(), &Command::new(program).args(arguments).exec()));
    }
    let session = read(call, &options, &words.options, &command)?;
    if !options.is_quiet(&call.env) {
        print::notes(&session.notes);
    }
    match session.exec(program, arguments)? {}
}

pub fn env(call: &Call) -> Result<ExitCode> {
    let mut words = Words::split(&call.words()[1..]);
    if words.job.is_some() || words.arguments.is_some() {
        return Err(Error::new("`sparkrig env` takes only options").fix("name a profile with --profile NAME"));
    }
    let line = words::line(&words.options);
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
    let Some(options) = job::read_options(ENV, &words)? else { return Ok(ExitCode::SUCCESS) };
    if options.dry_run {
        return Err(
            Error::new("`sparkrig env` has no dry run").fix("`sparkrig exec --dry-run` shows what a session gets")
        );
    }
    let mut session = read(call, &options, &words.options, &[])?;
    let printed = session.printed(form)?;
    print::notes(&session.notes);
    terminal::print_bytes(printed.as_bytes()).map(|()| ExitCode::SUCCESS)
}

fn read(call: &Call, options: &Options, typed: &[OsString], command: &[OsString]) -> Result<Session> {
    let line = words::line(&[typed, &[PYTHON_SESSION.into()]].concat());
    let (line, choices) = choices::complete(line, options.typed()?, &call.env)?;
    let request = Request { line, choices, env: call.env.clone(), install: call.install(false)? };
    Session::read(request, typed, command)
}

/// For a call that has arrived under a stand-in.
pub fn leave(stand_in: &StandIn, call: &Call) -> Result<ExitCode> {
    let role = match call.first_word() {
        Some(RUN) => Role::Job,
        Some(name) if subcommand::is_named(name) || name == subcommand::COMPLETE => Role::Subcommand,
        _ if call.words().is_empty() && !call.program().is_shell() && !session::is_python_asking(&call.env) => {
            Role::Subcommand
        }
        _ => Role::Launch(call.program()),
    };
    match session::leave(stand_in, role, &call.arguments[0], call.words(), &call.env)? {}
}
