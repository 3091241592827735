//! The folder of a user's records.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::format::{FORMAT, PLAN_FILE, Plan, RUN_FILE, Record};
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::sys::files;

const MAX_RECORDS: usize = 200;
const MAX_BYTES: u64 = 2 << 30;

/// `None` for a user with no home.
#[derive(Clone, Default)]
pub struct Records(pub(super) Option<PathBuf>);

impl Records {
    pub fn of(env: &Env) -> Self {
        Self(env.state_folder().map(|state| state.join("runs")))
    }

    /// Newest first.
    pub fn all(&self) -> impl Iterator<Item = Result<Record>> {
        self.ids().into_iter().filter_map(|id| self.read(&id).transpose())
    }

    pub fn read(&self, id: &str) -> Result<Option<Record>> {
        let Some(folder) = self.folder(id) else { return Ok(None) };
        let path = folder.join(RUN_FILE);
        let bytes = match files::read(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            bytes => bytes.map_err(|cause| files::unreadable(&path, &cause))?,
        };
        let damaged = |cause| {
            Error::new(format!("the record {} is damaged: {cause}", path.display())).fix("delete the record's folder")
        };
        let document: serde_json::Value = serde_json::from_slice(&bytes).map_err(damaged)?;
        if document["format"].as_u64().is_some_and(|format| format > FORMAT.into()) {
            let message = format!("the record {} has the newer format {}", path.display(), document["format"]);
            return Err(Error::new(message).fix("upgrade sparkrig"));
        }
        let record = serde_json::from_value(document).map_err(damaged)?;
        Ok(Some(Record { id: id.to_owned(), plan: plan(&folder).unwrap_or_default(), folder, ..record }))
    }

    /// An id may come from anyone's event log, so it is never taken as a path.
    pub fn folder(&self, id: &str) -> Option<PathBuf> {
        Some(self.0.as_ref().filter(|_| is_id(id))?.join(id))
    }

    /// Deletes the oldest records that are past the limits, except those of runs that go on.
    pub(super) fn prune(&self) {
        let mut bytes = 0;
        for (newer, folder) in self.ids().iter().filter_map(|id| self.folder(id)).enumerate() {
            bytes += files_under(&folder).iter().map(|(_, size)| size).sum::<u64>();
            let is_over = newer >= MAX_RECORDS || bytes > MAX_BYTES;
            if is_over && File::open(&folder).is_ok_and(|open| !is_locked(&open)) {
                _ = fs::remove_dir_all(&folder);
            }
        }
    }

    /// Newest first, since an id starts with its time.
    fn ids(&self) -> Vec<String> {
        let names = self.0.as_deref().map(files::file_names).unwrap_or_default();
        names.into_iter().rev().filter(|name| is_id(name)).collect()
    }
}

/// A command under `exec` may start no Spark, and then has none.
pub(super) fn plan(folder: &Path) -> Option<Plan> {
    serde_json::from_slice(&files::read(&folder.join(PLAN_FILE)).ok()?).ok()
}

fn is_id(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_digit() || c == '-')
}

fn is_locked(folder: &File) -> bool {
    matches!(folder.try_lock(), Err(fs::TryLockError::WouldBlock))
}

/// Each with its size. Links are not followed.
pub(super) fn files_under(folder: &Path) -> Vec<(PathBuf, u64)> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.metadata() {
            Ok(metadata) if metadata.is_dir() => found.extend(files_under(&entry.path())),
            Ok(metadata) if metadata.is_file() => found.push((entry.path(), metadata.len())),
            _ => {}
        }
    }
    found
}
