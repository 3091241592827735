//! Writes a project's first profiles file.

use std::fs::File;
use std::io::{ErrorKind, Write};

use super::format::file::FILE_NAME;
use crate::base::error::{Error, Result};

/// Writes it in the working folder, and gives what to tell the user.
pub fn write(text: &str) -> Result<String> {
    let written = File::create_new(FILE_NAME).and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(|cause| match cause.kind() {
        ErrorKind::AlreadyExists => {
            Error::new(format!("{FILE_NAME} already exists, and was not changed")).fix("edit it, or move it away first")
        }
        _ => Error::new(format!("cannot write {FILE_NAME}: {cause}")).fix("run this in a folder that you may write to"),
    })?;
    Ok(format!("Wrote {FILE_NAME}. Launches in and below this folder use it; `sparkrig profiles` checks it.\n"))
}
