//! Finds a log in `spark.eventLog.dir`.

use std::collections::{BinaryHeap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use url::Url;

use super::found::{Found, Head};
use super::references::{self, References};
use crate::base::error::{Error, Result};
use crate::base::secret::Redactor;
use crate::runs::Run;
use crate::runs::amount::Millis;
use crate::runs::eventlog::progress::Meter;
use crate::runs::eventlog::read::Log;
use crate::spark::key;

/// How many of the newest logs are looked at. A site may keep a million.
const MAX_OPENED: usize = 5000;

pub struct Folder(pub PathBuf);

impl Folder {
    pub fn of(references: &References) -> Result<Self> {
        let written = references.conf.get(&key::EVENT_LOG_DIR).unwrap_or(key::DEFAULT_EVENT_LOG_DIR);
        let expanded = references.in_folder(written)?;
        let path = local_path(&expanded)?;
        let is_of_machine = written.contains("${env:") || written.contains("${system:");
        if is_of_machine && references.conf.is_cluster_mode() && !path.exists() {
            let message = format!(
                "spark.eventLog.dir is {} here, which does not exist, and the driver's machine may give it another value",
                path.display()
            );
            return Err(Error::new(message).fix(references::FIX));
        }
        Ok(Self(path))
    }

    /// The log of an application's last attempt.
    pub fn find(&self, id: &str) -> Result<Option<Log>> {
        // Spark's own rule for making a file name of an id.
        let id = id.replace([' ', ':', '/'], "-").replace(['.', '$', '{', '}', '\'', '"'], "_").to_lowercase();
        let attempt = |path: &Path| {
            let name = path.file_name()?.to_str()?.split('.').next()?.to_lowercase();
            match name.strip_prefix("eventlog_v2_").unwrap_or(&name).strip_prefix(&id)? {
                "" => Some(0),
                rest => rest.strip_prefix('_').filter(|attempt| attempt.len() < 4)?.parse::<u32>().ok(),
            }
        };
        let last = self.entries()?.into_iter().filter_map(|path| Some((attempt(&path)?, path))).max();
        last.map(|(_, path)| open(&path)).transpose()
    }

    /// The logs whose heads pass, by their runs' starts, newest first. Those last written before `since` are not opened.
    pub fn logs<F: Fn(&Run) -> bool>(
        &self,
        passes: F,
        since: Millis,
        meter: Meter,
    ) -> Result<impl Iterator<Item = Found> + use<F>> {
        let mut unopened: Vec<_> = self.entries()?.into_iter().filter_map(|it| Some((modified(&it)?, it))).collect();
        unopened.retain(|(modified, _)| *modified >= since);
        unopened.sort();
        unopened.drain(..unopened.len().saturating_sub(MAX_OPENED));
        let mut found: BinaryHeap<(Head, PathBuf)> = BinaryHeap::new();
        let heads = std::iter::from_fn(move || {
            // A log is written after its run starts, so few need opening: an older file cannot hold a later start.
            while let Some((_, path)) =
                unopened.pop_if(|(modified, _)| found.peek().is_none_or(|(head, _)| *modified >= head.start))
            {
                // The folder is shared: others' logs cannot be read, and not every file is a log.
                let head = open(&path).and_then(|mut log| log.head(&meter)).ok().filter(&passes);
                found.extend(head.and_then(|head| Some((Head::of(&head)?, path))));
            }
            found.pop()
        });
        Ok(heads.filter_map(|(head, path)| Some(Found { head, log: open(&path).ok()? })))
    }

    /// A listing can miss both names of a log that is renamed meanwhile. Spark renames a log only once, so one of two
    /// listings has it.
    fn entries(&self) -> Result<Vec<PathBuf>> {
        let mut names: HashSet<_> = self.names()?.into_iter().collect();
        names.extend(self.names()?);
        Ok(names.into_iter().map(|name| self.0.join(name)).collect())
    }

    fn names(&self) -> Result<Vec<OsString>> {
        let listed = fs::read_dir(&self.0).and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
        listed.or_else(|cause| match cause.kind() {
            ErrorKind::NotFound => Ok(Vec::new()),
            _ => Err(Error::new(format!("cannot list the event logs in {}: {cause}", self.0.display()))),
        })
    }
}

/// The path behind a path or a `file:` URL. Other file systems need Hadoop's libraries and credentials.
pub fn local_path(location: &str) -> Result<PathBuf> {
    let Ok(url) = Url::parse(location) else { return Ok(location.into()) };
    if url.scheme() == "file"
        && let Ok(path) = url.to_file_path()
    {
        return Ok(path);
    }
    Err(Error::new(format!("{} is not on this machine's file system", Redactor::default().text(location)))
        .fix("read it through a History Server: add --history-server URL, and name the run by its id or as `last`"))
}

fn open(listed: &Path) -> Result<Log> {
    Log::open(listed).or_else(|error| final_name(listed).map_or(Err(error), |path| Log::open(&path)))
}

/// Spark drops `.inprogress` from a log's name when its run ends, which may be after the folder was listed.
fn final_name(listed: &Path) -> Option<PathBuf> {
    let is_renamed = listed.extension()? == "inprogress" && !listed.exists();
    is_renamed.then(|| listed.with_extension(""))
}

/// When a log was last written; `None` for what cannot be one, such as a pipe or Hadoop's hidden checksums.
fn modified(path: &Path) -> Option<Millis> {
    let name = path.file_name()?.as_encoded_bytes();
    let metadata = fs::metadata(path).ok().or_else(|| fs::metadata(final_name(path)?).ok());
    let metadata = metadata.filter(|metadata| metadata.is_file() || metadata.is_dir())?;
    let since_1970 = metadata.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    (!name.starts_with(b".")).then_some(Millis(since_1970.as_millis() as u64))
}
