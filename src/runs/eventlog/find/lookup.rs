//! Reads the runs that a path, an id or `last` names.

use std::ffi::OsStr;
use std::path::Path;

use super::filter::{RunFilter, Which};
use super::folder;
use super::store::Store;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::prose::{counted, excerpt};
use crate::runs::eventlog::progress::Meter;
use crate::runs::eventlog::read::Log;
use crate::runs::run::Run;
use crate::spark::conf::Conf;
use crate::sys::user;

const NO_RUN_FIX: &str =
    "launch with spark.eventLog.enabled=true, or set SPARK_USER if Spark knows you by another name";

/// Where to look for a log that is not given by its path.
#[derive(Default)]
pub struct Lookup {
    /// The merged settings.
    pub conf: Conf,
    pub env: Env,
    pub history_server: Option<String>,
}

impl Lookup {
    pub fn store(&self) -> Result<Store> {
        Store::of(&self.conf, &self.env, self.history_server.as_deref())
    }

    pub fn filter(&self, which: Which) -> RunFilter {
        let mut users = match self.env.text("SPARK_USER") {
            Some(user) => vec![user.to_owned()],
            None => user::names(&self.env, user::MAX_WAIT).collect(),
        };
        users.extend(self.conf.kerberos_user().map(String::from));
        if let Which::Of(application) = &which {
            users.extend(application.proxy_user.clone());
        }
        RunFilter { users, which }
    }
}

/// How a log is named.
pub enum LogName<'a> {
    /// A path or a URL.
    Path(&'a OsStr),
    Id(&'a str),
    /// `last`, or `last~N` for the run so many before it.
    Last {
        back: usize,
    },
}

impl<'a> LogName<'a> {
    pub fn of(word: &'a OsStr) -> Self {
        let Some(text) = word.to_str() else { return Self::Path(word) };
        let back = if text == "last" { Some(0) } else { text.strip_prefix("last~").and_then(|back| back.parse().ok()) };
        if let Some(back) = back {
            Self::Last { back }
        } else if text.contains('/') || text.is_empty() || Path::new(word).exists() {
            Self::Path(word)
        } else {
            Self::Id(text)
        }
    }
}

/// Reads the log that a path, an application's id or `last` names.
pub fn read(log: &OsStr, lookup: &Lookup) -> Result<Run> {
    let meter = &Meter::shown();
    match LogName::of(log) {
        LogName::Path(path) => match path.to_str() {
            Some(location) if !Path::new(path).exists() => Log::open(&folder::local_path(location)?)?.read(meter),
            _ => Log::open(Path::new(path))?.read(meter),
        },
        LogName::Id(id) => {
            let store = (lookup.store())
                .map_err(|error| Error { message: format!("{id} is not a file, and {}", error.message), ..error })?;
            store.find(id, meter)?.read(meter)
        }
        LogName::Last { back } => {
            let store = lookup.store()?;
            let filter = lookup.filter(Which::All);
            let mut seen = 0;
            let run = store.runs(&filter, meter)?.inspect(|_| seen += 1).nth(back);
            run.unwrap_or_else(|| {
                let runs = if seen == 0 { "no run".to_owned() } else { format!("only {}", counted(seen, "run")) };
                let verb = if seen > 1 { "belong" } else { "belongs" };
                Err(Error::new(format!("{} has {runs} that {verb} to you", store.name())).fix(NO_RUN_FIX))
            })
        }
    }
}

#[derive(Default)]
pub struct Listing {
    /// Newest first.
    pub runs: Vec<Run>,
    /// Why a run is left out, or why there is none.
    pub notes: Vec<String>,
}

/// This user's newest runs, perhaps of one name.
pub fn list(name: Option<&str>, limit: usize, lookup: &Lookup) -> Result<Listing> {
    let store = lookup.store()?;
    let filter = lookup.filter(name.map_or(Which::All, |name| Which::Named(name.to_owned())));
    let mut listing = Listing::default();
    for run in store.runs(&filter, &Meter::shown())?.take(limit) {
        match run {
            Ok(run) => listing.runs.push(run),
            Err(error) => listing.notes.push(format!("a run is left out: {}", error.message)),
        }
    }
    if listing.runs.is_empty() && listing.notes.is_empty() {
        let named = name.map(|name| format!(" of `{}`", excerpt(name))).unwrap_or_default();
        listing.notes.push(format!("{} has no run{named} that belongs to you; {NO_RUN_FIX}", store.name()));
    }
    Ok(listing)
}
