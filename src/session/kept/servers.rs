//! The folders of a user's kept servers. Spark writes a server's address, process id and log in its folder.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime};

use rustix::process::{Pid, Signal, kill_process};

use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::ship::Digest;
use crate::sys::{cache, files, process};

/// Each holds about a GiB.
const MAX_RUNNING: usize = 3;
/// Each session holds a shared lock on this file.
const USERS: &str = "users";
const SERVER_CLASS: &str = "SparkConnectServer";
const MAX_WAIT: Duration = Duration::from_secs(20);
const FIX: &str = "set XDG_STATE_HOME to a folder that you may write to";

pub struct Server {
    pub folder: PathBuf,
    pub is_running: bool,
}

/// Where a new server is to start, this makes room for it.
pub fn prepare(fingerprint: Digest, env: &Env) -> Result<Server> {
    let all = all_folder(env)?;
    let folder = all.join(fingerprint.to_string());
    let is_running = process_of(&folder).is_some();
    if !is_running {
        let (mut running, ended): (Vec<_>, Vec<_>) = folders(&all).partition(|folder| process_of(folder).is_some());
        running.sort_by_key(|folder| folder.join(USERS).metadata().and_then(|users| users.modified()).ok());
        let surplus = (running.len() + 1).saturating_sub(MAX_RUNNING);
        let idle = running.into_iter().filter(|folder| is_idle(folder)).take(surplus);
        ended.into_iter().filter(|folder| is_idle(folder)).chain(idle).try_for_each(|folder| remove(&folder))?;
    }
    cache::make_folder(&folder, 0o700)
        .and_then(|()| File::options().create(true).append(true).open(folder.join(USERS)))
        .and_then(|users| users.set_modified(SystemTime::now()))
        .map_err(|cause| Error::new(format!("cannot write in {}: {cause}", folder.display())).fix(FIX))?;
    Ok(Server { folder, is_running })
}

/// Gives how many were running.
pub fn stop_all(env: &Env) -> Result<u64> {
    let folders = Vec::from_iter(folders(&all_folder(env)?));
    let count = folders.iter().filter_map(|folder| process_of(folder)).count();
    folders.iter().try_for_each(|folder| remove(folder))?;
    Ok(count as u64)
}

/// Not in the cache, which may be cleared while a server runs.
fn all_folder(env: &Env) -> Result<PathBuf> {
    let no_home = || Error::new("a kept Spark needs a folder, and HOME is not set").fix(FIX);
    Ok(env.state_folder().ok_or_else(no_home)?.join("servers"))
}

fn folders(all: &Path) -> impl Iterator<Item = PathBuf> {
    files::file_names(all).into_iter().map(|name| all.join(name))
}

/// After a restart of the machine, the id may be another program's.
fn process_of(folder: &Path) -> Option<Pid> {
    let file = files::file_names(folder).into_iter().find(|name| name.ends_with(".pid"))?;
    let id: i32 = fs::read_to_string(folder.join(file)).ok()?.trim().parse().ok().filter(|&id| id > 1)?;
    let line = process::output(duct::cmd!("ps", "-ww", "-o", "command=", "-p", id.to_string()), MAX_WAIT)?;
    Pid::from_raw(id).filter(|_| line.contains(SERVER_CLASS))
}

fn is_idle(folder: &Path) -> bool {
    File::open(folder.join(USERS)).is_ok_and(|users| users.try_lock().is_ok())
}

/// Stops the folder's server first.
fn remove(folder: &Path) -> Result<()> {
    if let Some(id) = process_of(folder) {
        let deadline = Instant::now() + MAX_WAIT;
        _ = kill_process(id, Signal::TERM);
        while process_of(folder).is_some() {
            if Instant::now() > deadline {
                let id = id.as_raw_pid();
                return Err(Error::new(format!("the kept Spark {id} does not stop")).fix(format!("kill -KILL {id}")));
            }
            sleep(Duration::from_millis(50));
        }
    }
    // Another sparkrig may be removing it too.
    _ = fs::remove_dir_all(folder);
    Ok(())
}
