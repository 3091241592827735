//! The command line: decides what a call is, and runs it.

mod call;
mod candidates;
mod cluster;
mod completions;
mod context;
mod diff;
mod doctor;
mod format;
mod history;
mod init;
mod job;
mod mistyped;
mod options;
mod pass_through;
mod print;
mod profiles;
mod review;
mod session;
mod shims;
mod size;
mod subcommand;
mod submit;
mod warm;

use std::path::Path;
use std::process::ExitCode;

use call::Call;
use options::Options;
pub use subcommand::manual;

use crate::base::diagnostic;
use crate::base::error::Result;
use crate::install::launcher;
use crate::launch::exec::Nesting;
use crate::spark::line::Program;
use crate::sys::terminal;

/// Picks the role from the name that we were called by, and turns an error into an exit status.
pub fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    let name = arguments.first().and_then(|path| Path::new(path).file_name());
    let shim = name.and_then(|name| Program::named(name.to_str()?));
    run(&Call { shim, arguments, env: std::env::vars_os().collect() }).unwrap_or_else(|error| {
        terminal::log(&diagnostic::fault(&error, terminal::stderr_width()));
        ExitCode::from(error.exit_status)
    })
}

fn run(call: &Call) -> Result<ExitCode> {
    let program = call.program();
    let words = call.words();
    let env = &call.env;
    if let Some(stand_in) = crate::session::current(env) {
        return session::leave(&stand_in, call);
    }
    let nesting = Nesting::read(program, words, env)?;
    match call.first_word() {
        Some(job::NAME) => return job::run(call, &nesting),
        Some(session::EXEC) => return session::exec(call, &nesting),
        Some(session::ENV) => return session::env(call),
        Some(name) if subcommand::is_named(name) => return subcommand::run(call),
        Some(subcommand::COMPLETE) => {
            let typed = words.get(1).map(|typed| typed.to_string_lossy()).unwrap_or_default();
            return candidates::run(call, &typed, &manual()).map(|()| ExitCode::SUCCESS);
        }
        _ if env.is_on("SPARKRIG_DISABLE") || !nesting.tried.is_empty() => {
            return pass_through::disabled(call, &nesting);
        }
        _ => {}
    }
    let (line, options) = Options::read(program, words, env)?;
    if !program.is_shell() && (line.has("--help") || words.is_empty()) {
        subcommand::help(None)?;
        return Ok(u8::from(words.is_empty()).into());
    }
    if line.has("--version") && call.shim.is_none() && options.format.is_none() {
        terminal::print(concat!("sparkrig ", env!("CARGO_PKG_VERSION"), "\n"))?;
        if launcher::find(program, env, &[]).is_err() {
            return Ok(ExitCode::SUCCESS);
        }
    }
    if ["--version", "--help", "--usage-error"].iter().any(|name| line.has(name)) {
        return pass_through::run(call, &line, &options, Vec::new(), &nesting);
    }
    mistyped::refuse(call, &line, &options)?;
    let status = submit::run(call, line, &options, &nesting)?;
    Ok(if crate::session::is_python_waiting(env) { ExitCode::FAILURE } else { status })
}
