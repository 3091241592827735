//! This machine's files as Python's importer sees them, where an archive is a folder.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::archive::Archive;
use crate::app::python::{FileKind, FileSystem};
use crate::app::unread::Cause;

#[derive(Default)]
pub struct Disk {
    /// Each is opened when a module is first looked for in it.
    archives: HashMap<PathBuf, Result<Archive, String>>,
}

impl Disk {
    /// The archive that a path leads through, and the rest of the path.
    fn archive<'p>(&mut self, path: &'p Path) -> Result<Option<(&mut Archive, &'p Path)>, Cause> {
        let mut folders = path.ancestors().skip(1);
        let known = folders.clone().find(|folder| self.archives.contains_key(*folder));
        let Some(file) = known.or_else(|| folders.find(|folder| folder.is_file())) else { return Ok(None) };
        let opened = self.archives.entry(file.to_owned());
        match opened.or_insert_with(|| Archive::open(file).map_err(|error| error.to_string())) {
            Ok(archive) => Ok(path.strip_prefix(file).ok().map(|inside| (archive, inside))),
            Err(reason) => Err(Cause::Unreadable(file.to_owned(), reason.clone())),
        }
    }
}

impl FileSystem for Disk {
    fn kind(&mut self, path: &Path) -> Result<Option<FileKind>, Cause> {
        match fs::metadata(path) {
            Ok(metadata) if metadata.is_file() => Ok(Some(FileKind::File)),
            Ok(metadata) if metadata.is_dir() => Ok(Some(FileKind::Folder)),
            Err(error) if error.kind() == ErrorKind::NotADirectory => {
                Ok(self.archive(path)?.and_then(|(archive, inside)| archive.kind(inside)))
            }
            // Python passes over a folder that it may not look into, too.
            _ => Ok(None),
        }
    }

    fn read(&mut self, path: &Path, max_bytes: usize) -> io::Result<Vec<u8>> {
        match fs::metadata(path) {
            Ok(metadata) if metadata.is_file() => {
                let mut bytes = Vec::with_capacity(max_bytes.min(metadata.len() as usize) + 1);
                File::open(path)?.take(max_bytes as u64).read_to_end(&mut bytes)?;
                Ok(bytes)
            }
            // Reading a pipe would empty it, or wait for ever.
            Ok(_) => Err(io::Error::other("it is not a regular file")),
            Err(error) => match self.archive(path) {
                Ok(Some((archive, inside))) => archive.read(inside, max_bytes),
                _ => Err(error),
            },
        }
    }
}
