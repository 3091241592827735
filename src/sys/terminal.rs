//! Standard output and standard error. Colour follows the terminal and `NO_COLOR`.

use std::fs::File;
use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use terminal_size::{Width, terminal_size_of};

use crate::base::error::{Error, Result};

/// A file that takes the place of standard error, which a notebook does not show. Our Python module sets it.
pub const LOG_FILE: &str = "SPARKRIG_SESSION_LOG";

/// The width of the terminal behind standard output, or `None` for a file or pipe.
pub fn stdout_width() -> Option<usize> {
    terminal_size_of(io::stdout()).map(|(Width(columns), _)| columns.into())
}

/// The width of the terminal behind standard error, or `None` for a file or pipe.
pub fn stderr_width() -> Option<usize> {
    terminal_size_of(io::stderr()).map(|(Width(columns), _)| columns.into())
}

/// Prints styled text to standard output.
pub fn print(text: &str) -> Result<()> {
    print_bytes(for_stream(text, AutoStream::choice(&io::stdout())).as_bytes())
}

/// Prints data to standard output exactly as given.
pub fn print_bytes(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    stdout
        .write_all(bytes)
        .and_then(|()| stdout.flush())
        .map_err(|cause| Error::new(format!("cannot write to standard output: {cause}")))
}

/// Prints styled text to standard error. A log that cannot be written must not stop a launch.
pub fn log(text: &str) {
    if let Some(mut file) = std::env::var_os(LOG_FILE).and_then(|path| File::options().append(true).open(path).ok()) {
        let _ = file.write_all(for_stream(text, ColorChoice::Never).as_bytes());
        return;
    }
    let _ = io::stderr().write_all(for_stream(text, AutoStream::choice(&io::stderr())).as_bytes());
}

/// Strips styles beforehand, because a stripping stream makes one system call for each styled span.
fn for_stream(text: &str, colour: ColorChoice) -> String {
    match colour {
        ColorChoice::Never => anstream::adapter::strip_str(text).collect(),
        _ => text.to_owned(),
    }
}
