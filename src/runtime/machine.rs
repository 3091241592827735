//! The questions that pure code asks about this machine's files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::samples::Samples;
use crate::base::env::Env;

pub trait Machine {
    fn is_file(&self, path: &Path) -> bool;
    /// The names in a folder, in order.
    fn list(&self, folder: &Path) -> Vec<String>;
    /// The same in the file system's own order, in which Java takes the jars of `lib/*`.
    fn list_as_stored(&self, folder: &Path) -> Vec<String>;
    /// The text of a small regular file.
    fn text(&self, file: &Path) -> Option<String>;
    /// The file that a shell would run for this name or path.
    fn program(&self, name: &Path, env: &Env) -> Option<PathBuf>;
    /// With symbolic links followed.
    fn real_path(&self, path: &Path) -> PathBuf;
    /// Whether this user can write in the folder, or can make it.
    fn can_write_in(&self, folder: &Path) -> bool;
    /// The home folder of this user's account, which Java takes in place of `HOME`.
    fn home(&self) -> Option<PathBuf>;
    /// A jar, another zip file or a folder of classes.
    fn jar(&self, path: &Path) -> Result<Rc<dyn Jar>, Unopened>;
    /// What Hadoop makes of its files, each given by its path and text, the weakest first. `None` if one cannot be read.
    fn hadoop_settings(&self, files: &[(PathBuf, String)], env: &Env) -> Option<BTreeMap<String, String>>;
    /// The start of a zip or tar file's list of names.
    fn listing(&self, archive: &Path) -> Listing;
    fn processor(&self) -> Processor;
}

/// What native code must be built for, in Rust's names.
pub struct Processor {
    pub system: &'static str,
    pub architecture: &'static str,
    pub has_avx2: bool,
}

pub trait Jar {
    fn has(&self, name: &str) -> bool;
    /// `None` for a file that is missing, damaged or very large.
    fn read(&self, name: &str) -> Option<Vec<u8>>;
    /// A folder of classes gives no names.
    fn each_name(&self, visit: &mut dyn FnMut(&str));
    fn samples(&self) -> Samples;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unopened {
    Missing,
    /// It is closed to this user, or is no regular file.
    Unreadable,
    Empty,
    Damaged,
}

#[derive(Default)]
pub struct Listing {
    pub names: Vec<String>,
    pub is_complete: bool,
}
