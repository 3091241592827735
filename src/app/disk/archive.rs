//! A zip, egg or wheel that Python imports from.

use std::fs::File;
use std::io;
use std::path::Path;

use rawzip::{FileReader, ZipArchive};

use crate::app::python::FileKind;
use crate::base::zip::Zip;

pub struct Archive(Zip<FileReader>);

impl Archive {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        Zip::new(|buffer| ZipArchive::from_file(file, buffer)).map(Self)
    }

    /// An archive need not list its folders.
    pub fn kind(&self, path: &Path) -> Option<FileKind> {
        let name = path.to_str()?;
        if self.0.names_under(&format!("{name}/")).next().is_some() {
            return Some(FileKind::Folder);
        }
        self.0.has(name).then_some(FileKind::File)
    }

    pub fn read(&self, path: &Path, max_bytes: usize) -> io::Result<Vec<u8>> {
        self.0.read(&path.to_string_lossy(), max_bytes as u64)
    }
}
