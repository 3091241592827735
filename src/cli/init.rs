//! `sparkrig init`.

use std::fs::File;
use std::io::{ErrorKind, Write};

use crate::base::error::{Error, Result};
use crate::profile::FILE_NAME;
use crate::sys::terminal;

pub fn run() -> Result<()> {
    let written = File::create_new(FILE_NAME).and_then(|mut file| file.write_all(include_bytes!("init.toml")));
    written.map_err(|cause| match cause.kind() {
        ErrorKind::AlreadyExists => {
            Error::new(format!("{FILE_NAME} already exists, and was not changed")).fix("edit it, or move it away first")
        }
        _ => Error::new(format!("cannot write {FILE_NAME}: {cause}")).fix("run this in a folder that you may write to"),
    })?;
    terminal::print(&format!(
        "Wrote {FILE_NAME}. Launches in and below this folder use it; `sparkrig profiles` checks it.\n"
    ))
}
