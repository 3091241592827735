//! Reads profile files, and the files that they include.

use std::collections::HashMap;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::base::document::Document;
use crate::base::error::{Error, Result};
use crate::base::prose::quote;
use crate::profile;
use crate::profile::error::FileError;
use crate::profile::format::file::File;
use crate::profile::format::node::Placed;
use crate::profile::order::order;
use crate::profile::variables::names;
use crate::sys::files;

/// Each file is read once, however often it is reached.
#[derive(Default)]
pub struct Files {
    /// These outlast `take`, since a pipe cannot be read again.
    documents: HashMap<PathBuf, Rc<Document>>,
    opened: HashMap<PathBuf, Opened>,
}

struct Opened {
    document: Rc<Document>,
    file: File,
    /// One for each of the file's `include`s.
    includes: Vec<PathBuf>,
}

impl Files {
    /// The roots and all that they include, weakest first.
    pub fn with_includes(&mut self, roots: impl IntoIterator<Item = PathBuf>) -> Result<Vec<PathBuf>> {
        let order = order(roots, |path: &PathBuf| {
            if !self.documents.contains_key(path) {
                self.documents.insert(path.clone(), read(path)?);
            }
            if !self.opened.contains_key(path) {
                self.opened.insert(path.clone(), open(Rc::clone(&self.documents[path]))?);
            }
            Ok::<_, Error>(self.opened[path].includes.clone())
        })?;
        order.cycle.map_or(Ok(order.nodes), |cycle| Err(self.cycle_error(&cycle)))
    }

    pub fn get(&self, path: &Path) -> &File {
        &self.opened[path].file
    }

    pub fn take(&mut self, path: &Path) -> Option<(Rc<Document>, File)> {
        self.opened.remove(path).map(|opened| (opened.document, opened.file))
    }

    fn cycle_error(&self, cycle: &[PathBuf]) -> Error {
        let last = &self.opened[&cycle[cycle.len() - 2]];
        let closing = last.includes.iter().position(|path| *path == cycle[0]).unwrap_or(0);
        let names: Vec<_> = cycle.iter().map(|path| path.display().to_string()).collect();
        let message = format!("files include each other in a cycle: {}", names.join(" -> "));
        last.file.includes()[closing].place.error(message).fix("remove one of these from its `include`")
    }
}

/// One name for a file, however it is reached. A pipe such as `<(...)` has only the one that it was given.
pub fn identity(path: &Path) -> io::Result<PathBuf> {
    if path.metadata()?.is_file() { path.canonicalize() } else { std::path::absolute(path) }
}

fn read(path: &Path) -> Result<Rc<Document>> {
    document(path, &files::read(path).map_err(|cause| files::unreadable(path, &cause))?)
}

pub fn document(path: &Path, bytes: &[u8]) -> Result<Rc<Document>> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    // TOML would keep a CRLF inside a multi-line string.
    let document = Document::new(path, text.replace("\r\n", "\n"));
    if is_malformed && let Some(at) = document.text.find(char::REPLACEMENT_CHARACTER) {
        return Err(FileError::new(&document.at(at..at + 3), "this is not UTF-8", "save the file as UTF-8").into());
    }
    Ok(document)
}

fn open(document: Rc<Document>) -> Result<Opened> {
    let file = profile::read(&document)?;
    let includes = file.includes().iter().map(included).collect::<Result<_>>()?;
    Ok(Opened { document, file, includes })
}

pub fn included(include @ Placed { place, .. }: &Placed<String>) -> Result<PathBuf> {
    let path = names::path_of(include)?;
    let refuse = |cause: &str, fix: &str| place.error(format!("cannot include {}: {cause}", path.display())).fix(fix);
    let unreadable = |cause: io::Error| refuse(&cause.to_string(), "give its path from this file's folder");
    let metadata = path.metadata().map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(refuse("it is not a regular file", "name a file, not a folder, a pipe or a device"));
    }
    if metadata.mode() & 0o002 != 0 {
        return Err(refuse("anyone may write to it", &format!("chmod o-w {}", quote(&path.to_string_lossy()))));
    }
    path.canonicalize().map_err(unreadable)
}
