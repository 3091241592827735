//! What an archive was built from, so that a launch can tell whether it still fits.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::archive::{CLASSES, EMPTY_JAR, Unused};
use crate::base::error::Error;
use crate::runtime::class_path::jars_in;
use crate::sys::files::{self, unreadable};

/// It is written last. A folder without it holds an archive that is being built, or whose build was stopped.
pub const MANIFEST: &str = "manifest.json";
const BLOCK_BYTES: u64 = 256 << 10;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub jars: PathBuf,
    pub java_home: PathBuf,
    pub of_jars: Stamps,
    pub of_java: Stamps,
    pub of_archive: Stamps,
    pub packages: BTreeSet<String>,
    pub gain: Gain,
}

/// How long a small job took.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Gain {
    pub without: Duration,
    pub with: Duration,
}

impl Manifest {
    pub fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(folder.join(MANIFEST)).ok()?).ok()
    }

    pub fn check(&self, folder: &Path) -> Result<(), Unused> {
        if !self.of_jars.fit(jar_files(&self.jars)) {
            Err(Unused::JarsChanged)
        } else if !self.of_java.fit(java_files(&self.java_home)) {
            Err(Unused::JavaChanged)
        } else if !self.of_archive.fit(archive_files(folder)) {
            Err(Unused::Damaged)
        } else {
            Ok(())
        }
    }
}

/// In the order of the class path, which must stay the same too.
pub fn jar_files(jars: &Path) -> Vec<PathBuf> {
    jars_in(jars, &files::stored_names(jars)).collect()
}

/// Java's own classes, the virtual machine, and its own archive, on which ours is built.
pub fn java_files(home: &Path) -> Vec<PathBuf> {
    let machine = home.join("lib/server");
    files::file_names(&machine).into_iter().map(|name| machine.join(name)).chain([home.join("lib/modules")]).collect()
}

pub fn archive_files(folder: &Path) -> Vec<PathBuf> {
    vec![folder.join(EMPTY_JAR), folder.join(CLASSES)]
}

#[derive(Serialize, Deserialize)]
pub struct Stamps(Vec<Stamp>);

#[derive(Serialize, Deserialize)]
struct Stamp {
    path: PathBuf,
    bytes: u64,
    modified: i64,
    /// The time of the last change, which no program can set back. A new link or a copy moves it too, so if it
    /// differs the hash decides.
    changed: (i64, i64),
    hash: u64,
}

impl Stamps {
    pub fn of(files: Vec<PathBuf>) -> Result<Self, Error> {
        let stamp = |path: &PathBuf| Stamp::of(path).map_err(|cause| unreadable(path, &cause));
        files.iter().map(stamp).collect::<Result<_, _>>().map(Self)
    }

    pub fn bytes(&self) -> u64 {
        self.0.iter().map(|stamp| stamp.bytes).sum()
    }

    fn fit(&self, files: Vec<PathBuf>) -> bool {
        self.0.iter().map(|stamp| &stamp.path).eq(&files) && self.0.iter().all(Stamp::fits)
    }
}

impl Stamp {
    fn of(path: &Path) -> io::Result<Self> {
        let file = path.metadata()?;
        let bytes = file.len();
        let modified = file.mtime();
        let changed = (file.ctime(), file.ctime_nsec());
        Ok(Self { hash: hash(path)?, path: path.to_owned(), bytes, modified, changed })
    }

    fn fits(&self) -> bool {
        let Ok(file) = self.path.metadata() else { return false };
        // Java itself refuses the archive if a jar has a new time.
        let is_jar = self.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("jar"));
        if file.len() != self.bytes || is_jar && file.mtime() != self.modified {
            return false;
        }
        (file.ctime(), file.ctime_nsec()) == self.changed || hash(&self.path).is_ok_and(|it| it == self.hash)
    }
}

fn hash(path: &Path) -> io::Result<u64> {
    let file = File::open(path)?;
    let mut block = Vec::with_capacity(BLOCK_BYTES as usize);
    let mut hash = 0;
    while (&file).take(BLOCK_BYTES).read_to_end(&mut block)? > 0 {
        hash = XxHash3_64::oneshot_with_seed(hash, &block);
        block.clear();
    }
    Ok(hash)
}
