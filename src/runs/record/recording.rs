//! Writes the record of a run. A record that cannot be written is lost, and nothing else happens.

use std::fs::{DirBuilder, File};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use jiff::Timestamp;
use nix::sys::signal::{SigSet, SigmaskHow};
use tempfile::NamedTempFile;

use super::events::{self, EventLogs};
use super::format::{EVENTS_FOLDER, FORMAT, PLAN_FILE, Plan, RUN_FILE, Record, Verdict};
use super::secrets::KnownSecrets;
use super::store::{self, Records};
use crate::base::{diagnostic, text};
use crate::runs::amount::Millis;
use crate::sys::terminal;

/// Names the record of a watched `sparkrig exec` to the sessions that its command starts.
pub const VARIABLE: &str = "SPARKRIG_RECORD";

/// An event log must not take the room that the job needs.
const MIN_FREE_BYTES: u64 = 2 * events::MAX_BYTES;
const TIDY_INTERVAL: Duration = Duration::from_secs(2);
/// What a dry run shows for the id that a launch would get.
const NO_ID_YET: &str = "0";

/// Where a run is recorded.
#[derive(Clone, Debug)]
pub struct Place {
    pub id: String,
    folder: PathBuf,
    /// `None` where the disk has no room for them.
    pub event_logs: Option<PathBuf>,
}

impl Place {
    /// Makes the folder of a new record.
    pub fn create(records: &Records) -> Option<Self> {
        let id = format!("{}-{}", Timestamp::now().strftime("%Y%m%d-%H%M%S-%6f"), std::process::id());
        let folder = records.folder(&id)?;
        DirBuilder::new().recursive(true).mode(0o700).create(folder.join(EVENTS_FOLDER)).ok()?;
        Some(Self::at(&folder))
    }

    pub fn discard(&self) {
        _ = std::fs::remove_dir_all(&self.folder);
    }

    /// For a dry run, which makes nothing.
    pub fn foreseen(records: &Records) -> Option<Self> {
        Some(Self::at(&records.folder(NO_ID_YET)?))
    }

    /// Of a record that another sparkrig is writing.
    pub fn existing(folder: &Path) -> Option<Self> {
        folder.join(EVENTS_FOLDER).is_dir().then(|| Self::at(folder))
    }

    fn at(folder: &Path) -> Self {
        let disk = folder.ancestors().find_map(|folder| rustix::fs::statvfs(folder).ok());
        let has_room = disk.is_some_and(|disk| disk.f_bavail.saturating_mul(disk.f_frsize) >= MIN_FREE_BYTES);
        Self {
            id: folder.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            folder: folder.to_owned(),
            event_logs: has_room.then(|| folder.join(EVENTS_FOLDER)),
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn plan(&self) -> Option<Plan> {
        store::plan(&self.folder)
    }

    pub fn write_plan(&self, json: &str) {
        self.write(PLAN_FILE, json.as_bytes());
    }

    /// The file is its owner's alone, and is whole or absent.
    pub fn write(&self, name: &str, bytes: &[u8]) {
        if let Ok(mut file) = NamedTempFile::new_in(&self.folder)
            && file.write_all(bytes).is_ok()
        {
            _ = file.persist(self.folder.join(name));
        }
    }
}

pub struct Recording {
    pub place: Place,
    pub record: Record,
    /// Keeps the record from being pruned.
    _lock: Option<File>,
}

impl Recording {
    /// Writes the record at once, so that a run has one even if sparkrig is killed. Says so if it cannot, since
    /// `review` would then show an earlier run.
    pub fn start(place: Option<Place>, record: Record) -> Option<Self> {
        let recording = place.map(|place| {
            let lock = File::open(&place.folder).ok().filter(|folder| folder.try_lock().is_ok());
            let working_folder = std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned();
            Self { place, record: Record { format: FORMAT, start_ms: now(), working_folder, ..record }, _lock: lock }
        });
        recording.iter().for_each(Self::save);
        if recording.as_ref().is_none_or(|recording| !recording.place.folder.join(RUN_FILE).exists()) {
            let note =
                "this run is not recorded, since the state folder cannot be written; XDG_STATE_HOME names another";
            terminal::log(&diagnostic::note(note, terminal::stderr_width()));
        }
        recording
    }

    pub fn save(&self) {
        self.place.write(RUN_FILE, text::json(&self.record).as_bytes());
    }

    /// Runs the job. Meanwhile old records go, and the event logs are kept small and free of secrets.
    pub fn during<T>(&self, secrets: &KnownSecrets, job: impl FnOnce() -> T) -> T {
        let mut logs = EventLogs::new(self.place.folder.join(EVENTS_FOLDER), secrets.clone());
        let records = Records(self.place.folder.parent().map(Path::to_owned));
        let (running, has_ended) = mpsc::channel::<()>();
        let tidy_until_end = move || {
            records.prune();
            while has_ended.recv_timeout(TIDY_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                logs.tidy();
            }
            logs.tidy();
            logs.make_private();
        };
        // Signals are for the thread that passes them on to the job. The new one could take one before its first line.
        let mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_BLOCK);
        let tidying = std::thread::Builder::new().spawn(tidy_until_end);
        _ = mask.and_then(|mask| mask.thread_set_mask());
        let result = job();
        drop(running);
        _ = tidying.map(JoinHandle::join);
        result
    }

    pub fn end(&mut self, exit_status: i32, verdict: Option<Verdict>) {
        self.record.end_ms = Some(now());
        self.record.exit_status = Some(exit_status);
        self.record.verdict = verdict;
        self.save();
    }
}

fn now() -> Millis {
    Millis(Timestamp::now().as_millisecond().try_into().unwrap_or(0))
}
