//! Answers the questions about this machine's jars, programs and folders. Nothing is run.

mod jar;
mod listing;

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustix::fs::{Access, access};

use super::machine::{Jar, Listing, Machine, Processor, Unopened};
use crate::base::env::Env;
use crate::install::hadoop_site::Site;
use crate::install::{launcher, locate};
use crate::sys::files;

/// Several checks ask about the same jars, and each is opened once.
#[derive(Default)]
pub struct Disk {
    jars: RefCell<HashMap<PathBuf, Opened>>,
    buffer: jar::Buffer,
}

type Opened = Result<Rc<dyn Jar>, Unopened>;

impl Machine for Disk {
    fn is_file(&self, path: &Path) -> bool {
        path.is_file()
    }

    fn list(&self, folder: &Path) -> Vec<String> {
        files::file_names(folder)
    }

    fn list_as_stored(&self, folder: &Path) -> Vec<String> {
        files::stored_names(folder)
    }

    fn text(&self, file: &Path) -> Option<String> {
        jar::regular_file(file).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    fn program(&self, name: &Path, env: &Env) -> Option<PathBuf> {
        let found = which::which_in(name, Some(launcher::search_path(env)), ".").ok()?;
        Some(locate::behind_pyenv_shim(&found, env).unwrap_or(found))
    }

    fn real_path(&self, path: &Path) -> PathBuf {
        path.canonicalize().unwrap_or_else(|_| path.to_owned())
    }

    fn can_write_in(&self, folder: &Path) -> bool {
        let is_there = |path: &&Path| !fs::metadata(path).is_err_and(|error| error.kind() == ErrorKind::NotFound);
        let nearest = folder.ancestors().find(is_there).unwrap_or(Path::new("."));
        nearest.is_dir() && access(nearest, Access::WRITE_OK | Access::EXEC_OK).is_ok()
    }

    fn home(&self) -> Option<PathBuf> {
        let accounts = self.text(Path::new("/etc/passwd"))?;
        let id = rustix::process::getuid().as_raw().to_string();
        let account = accounts.lines().find(|account| account.split(':').nth(2) == Some(&id))?;
        account.split(':').nth(5).map(PathBuf::from)
    }

    fn jar(&self, path: &Path) -> Opened {
        self.jars.borrow_mut().entry(path.to_owned()).or_insert_with(|| jar::open(path, &self.buffer)).clone()
    }

    fn processor(&self) -> Processor {
        #[cfg(target_arch = "x86_64")]
        let has_avx2 = is_x86_feature_detected!("avx2");
        #[cfg(not(target_arch = "x86_64"))]
        let has_avx2 = false;
        Processor { system: std::env::consts::OS, architecture: std::env::consts::ARCH, has_avx2 }
    }

    fn hadoop_settings(&self, files: &[(PathBuf, String)], env: &Env) -> Option<BTreeMap<String, String>> {
        let mut site = Site::new(env);
        files.iter().try_for_each(|(path, text)| site.add_text(text, Some(path))).ok()?;
        Some(site.names().filter_map(|name| Some((name.to_owned(), site.get(name)?))).collect())
    }

    fn listing(&self, archive: &Path) -> Listing {
        let Ok(zip) = self.jar(archive) else { return listing::of_tar(archive) };
        let mut names = Vec::new();
        zip.each_name(&mut |name| names.push(name.to_owned()));
        Listing { is_complete: !names.is_empty(), names }
    }
}
