//! All the profile files of one launch.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::format::read::read;
use super::library::Library;
use super::shipped;
use super::trust::Trust;
use crate::base::document::Document;
use crate::base::env::Env;
use crate::base::error::Result;

#[derive(Debug, Default)]
pub struct Profiles {
    pub library: Rc<Library>,
    /// The files that the library is made of, weakest first, without the shipped ones.
    pub documents: Vec<(Rc<Document>, Trust)>,
    /// The files that were found by searching upwards.
    pub found: Vec<(PathBuf, Trust)>,
    /// The names that `allow` may hold.
    pub checks: Vec<&'static str>,
    /// Why each file that others could have written was not read.
    pub skipped: Vec<String>,
    /// Which untrusted files were left out for an error, by a command that they must not stop.
    pub note: Option<String>,
}

impl Profiles {
    /// The found files that have less than this trust.
    pub fn below(&self, trust: Trust) -> Vec<&Path> {
        self.found.iter().filter(|(_, has)| *has < trust).map(|(path, _)| path.as_path()).collect()
    }

    /// The files that have less than this trust, the included ones too.
    pub fn documents_below(&self, trust: Trust) -> Vec<&Path> {
        self.documents.iter().filter(|(_, has)| *has < trust).map(|(document, _)| document.path.as_path()).collect()
    }

    /// The part of an environment that the files name as `env.NAME`.
    pub fn named_part_of(&self, env: &Env) -> Env {
        let names = self.documents.iter().filter_map(|(document, _)| document.variables.get()).flatten();
        names.filter_map(|name| name.strip_prefix("env.")).filter_map(|name| Some((name, env.raw(name)?))).collect()
    }

    /// The library of only those files that have this trust. They are parsed again, since few launches need this.
    pub fn library_with(&self, trust: Trust) -> Result<Library> {
        let mut files = shipped::shipped()?;
        for (document, _) in self.documents.iter().filter(|(_, has)| *has >= trust) {
            files.push(read(document)?);
        }
        Ok(Library::new(files, &self.checks))
    }
}
