//! The command line: decides what a call is, and runs it.

mod call;
mod cluster;
mod completions;
mod context;
mod diff;
mod doctor;
mod format;
mod history;
mod init;
mod job;
mod options;
mod print;
mod profiles;
mod review;
mod session;
mod size;
mod subcommand;
mod submit;
mod warm;

use std::path::Path;
use std::process::ExitCode;

use call::Call;
pub use subcommand::manual;

use crate::base::diagnostic;
use crate::base::error::Result;
use crate::launch::exec::Nesting;
use crate::launch::words::{ENV, EXEC, RUN};
use crate::spark::line::Program;
use crate::sys::terminal;

/// Picks the role from the name that we were called by, and turns an error into an exit status.
pub fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    let name = arguments.first().and_then(|path| Path::new(path).file_name());
    let shim = name.and_then(|name| Program::named(name.to_str()?));
    run(&Call { shim, arguments, env: std::env::vars_os().collect() }).unwrap_or_else(|error| {
        terminal::log(&diagnostic::error(&error, terminal::stderr_width()));
        ExitCode::from(error.exit_status)
    })
}

fn run(call: &Call) -> Result<ExitCode> {
    if let Some(stand_in) = crate::session::current(&call.env) {
        let subcommand = call.first_word().filter(|&word| subcommand::is_named(word) || word == subcommand::COMPLETE);
        match crate::session::leave(&stand_in, &call.arguments, call.program(), subcommand, &call.env)? {}
    }
    let nesting = Nesting::read(call.program(), call.words(), &call.env)?;
    match call.first_word() {
        Some(RUN) => job::run(call, &nesting),
        Some(EXEC) => session::exec(call, &nesting),
        Some(ENV) => session::env(call),
        Some(subcommand::COMPLETE) => completions::complete(call, &manual()).map(|()| ExitCode::SUCCESS),
        Some(name) if subcommand::is_named(name) => subcommand::run(call),
        _ => submit::main(call, &nesting),
    }
}
