//! Picks the role from the name that we were called by, and turns an error into an exit status.

use std::path::Path;
use std::process::ExitCode;

use sparkrig::cli::{self, Call};

use sparkrig::host::terminal;
use sparkrig::render::diagnostic;
use sparkrig::spark::line::Program;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    let name = arguments.first().and_then(|path| Path::new(path).file_name());
    let shim = name.and_then(|name| Program::named(name.to_str()?));
    cli::run(&Call { shim, arguments, env: std::env::vars_os().collect() }).unwrap_or_else(|error| {
        terminal::log(&diagnostic::fault(&error, terminal::stderr_width()));
        ExitCode::from(error.exit_status)
    })
}
