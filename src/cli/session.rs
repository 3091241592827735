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
use crate::launch::words::{self, ENV, EXEC, Words};
use crate::merge::Request;
use crate::session::{self, Form, PYTHON_SESSION, Session};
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
    let form = Form::take_from(&mut words.options)?;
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
