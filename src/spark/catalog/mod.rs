//! Spark's keys in each release: their types, defaults and old spellings.
//!
//! `scripts/catalog/generate.py` writes `catalog.tsv` from real Sparks. It is searched where it lies in the binary, so
//! it costs nothing until it is asked. Its rows are sorted by the key's length, which keeps near misses together, then
//! by the key and the release. A row holds from its release until the key's next row. The columns are the key, the
//! release, the state, when it is read, the kind, the default, a linked key, and old spellings.

mod kind;
mod spelling;
#[cfg(test)]
mod tests;
mod value;

pub use kind::{Choices, Kind, TimeUnit};
use serde::Serialize;

use super::size::Unit;
use super::version::Version;

const CATALOG: &str = include_str!("catalog.tsv");

/// Prefixes under which any name may follow. One text, since a table of pointers is relocated at every start.
const OPEN_PREFIXES: &str = "spark.hadoop. spark.hive. spark.executorEnv. spark.sql.catalog. spark.metrics.conf. \
    spark.driver.resource. spark.executor.resource. spark.task.resource. spark.worker.resource. \
    spark.security.credentials. spark.kafka.clusters. spark.sql.streaming.stateStore.rocksdb. \
    spark.yarn.appMasterEnv. spark.yarn.am.resource. spark.yarn.driver.resource. spark.yarn.executor.resource. \
    spark.kubernetes.driverEnv. spark.kubernetes.node.selector. \
    spark.kubernetes.driver.annotation. spark.kubernetes.driver.label. spark.kubernetes.driver.node.selector. \
    spark.kubernetes.driver.secretKeyRef. spark.kubernetes.driver.secrets. spark.kubernetes.driver.volumes. \
    spark.kubernetes.driver.service.annotation. spark.kubernetes.driver.service.label. \
    spark.kubernetes.executor.annotation. spark.kubernetes.executor.label. spark.kubernetes.executor.node.selector. \
    spark.kubernetes.executor.secretKeyRef. spark.kubernetes.executor.secrets. spark.kubernetes.executor.volumes.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyInfo {
    pub name: &'static str,
    pub kind: Kind,
    /// As a user would write it. `None` where there is none, or it depends on the machine or on another key.
    pub default: Option<&'static str>,
    pub read: Read,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Read {
    Startup,
    /// `spark.conf.set` takes effect.
    Query,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Current(KeyInfo),
    Renamed {
        new: &'static str,
        still_read: bool,
    },
    Removed {
        /// `None` when it was gone by the oldest release of the catalog.
        since: Option<Version>,
        /// Whether Spark SQL throws when it is given anything but `default`.
        refused: bool,
        default: Option<&'static str>,
    },
    NotYet {
        since: Version,
    },
    Unknown,
}

/// Whether Spark reads two texts as one value of a key, as it does `4g` and `4096m`.
pub fn is_same_value(key: &str, one: &str, other: &str, version: Version) -> bool {
    let kind = entry_in_any_release(key, version).map_or(Kind::Text, |entry| entry.kind);
    value::is_same(key, kind, one, other)
}

/// Also of an old spelling, and of a later release's key: a team's file may be for several releases.
pub fn entry_in_any_release(key: &str, version: Version) -> Option<KeyInfo> {
    match status(key, version) {
        Status::Current(entry) => Some(entry),
        Status::Renamed { new, .. } => entry_in_any_release(new, version),
        Status::NotYet { since } => entry(key, since),
        Status::Removed { .. } | Status::Unknown => None,
    }
}

/// What a release makes of a key. Releases outside the catalog count as the nearest in it.
pub fn status(key: &str, version: Version) -> Status {
    let Some(row) = row_in(key, version) else {
        return rows_of(key).next().map_or(Status::Unknown, |first| Status::NotYet { since: first.since() });
    };
    match row.state() {
        "public" | "internal" => Status::Current(row.entry()),
        state @ ("renamed" | "replaced") => Status::Renamed { new: row.column(LINK), still_read: state == "renamed" },
        state @ ("removed" | "refused") => Status::Removed {
            since: Some(row.since()).filter(|&since| since > Version::OLDEST),
            refused: state == "refused",
            default: row.optional(DEFAULT),
        },
        _ => Status::Unknown,
    }
}

pub fn entry(key: &str, version: Version) -> Option<KeyInfo> {
    row_in(key, version).filter(Row::is_current).map(Row::entry)
}

/// When Spark reads a key. For one that it does not know, this is a guess from the name.
pub fn read(key: &str, version: Version) -> Read {
    match status(key, version) {
        Status::Current(entry) => entry.read,
        Status::Renamed { new, .. } => read(new, version),
        _ if key.starts_with("spark.sql.") => Read::Query,
        _ => Read::Startup,
    }
}

/// The names that Spark still reads for `key`, and that `key` beats.
pub fn old_spellings(key: &str, version: Version) -> impl Iterator<Item = &'static str> + use<> {
    row_in(key, version).and_then(|row| row.optional(OLD_SPELLINGS)).into_iter().flat_map(|names| names.split(','))
}

/// The current key that an unknown one is probably a slip for.
pub fn nearest(key: &str, version: Version) -> Option<&'static str> {
    if let Some(row) = rows_of(key).next() {
        return row.optional(LINK).filter(|&meant| row.state() == "mistaken" && entry(meant, version).is_some());
    }
    if is_open_ended(key) {
        return None;
    }
    let from = first_row(|name| name.len() + spelling::MAX_EDITS >= key.len());
    let to = first_row(|name| name.len() > key.len() + spelling::MAX_EDITS);
    let near = rows(&CATALOG[from..to]).filter_map(|row| Some((spelling::edits(key, row.name)?, row.name)));
    let current = near.filter_map(|(edits, name)| match status(name, version) {
        Status::Current(_) => Some((edits, name)),
        Status::Renamed { new, .. } => Some((edits, new)),
        _ => None,
    });
    current.min().map(|(_, name)| name)
}

/// The key with its prefix mended, where that is a slip for one under which any name may follow.
pub fn nearest_prefix(key: &str) -> Option<String> {
    if is_open_ended(key) || rows_of(key).next().is_some() {
        return None;
    }
    let splits = key.match_indices('.').map(|(dot, _)| key.split_at(dot + 1)).filter(|(_, rest)| !rest.is_empty());
    let near = splits.flat_map(|(head, rest)| {
        OPEN_PREFIXES.split(' ').filter_map(move |prefix| Some((spelling::edits(head, prefix)?, prefix, rest)))
    });
    near.min().map(|(_, prefix, rest)| format!("{prefix}{rest}"))
}

/// The keys to offer a user, in alphabetical order.
pub fn keys(version: Version) -> impl Iterator<Item = &'static str> {
    let holds = |row: &Row| row.state() == "public" && row_in(row.name, version) == Some(*row);
    let mut names: Vec<_> = rows(CATALOG).filter(holds).map(|row| row.name).collect();
    names.sort_unstable();
    names.into_iter()
}

fn is_open_ended(key: &str) -> bool {
    OPEN_PREFIXES.split(' ').any(|prefix| key.starts_with(prefix))
}

#[derive(Clone, Copy, PartialEq)]
struct Row {
    name: &'static str,
    columns: &'static str,
}

const SINCE: usize = 0;
const STATE: usize = 1;
const READ: usize = 2;
const KIND: usize = 3;
const DEFAULT: usize = 4;
const LINK: usize = 5;
const OLD_SPELLINGS: usize = 6;

impl Row {
    fn column(self, index: usize) -> &'static str {
        // Columns are too short for a vectorised search to pay.
        let mut widths = self.columns.as_bytes().split(|&byte| byte == b'\t').map(<[u8]>::len);
        let start: usize = widths.by_ref().take(index).map(|width| width + 1).sum();
        widths.next().map_or("", |width| &self.columns[start..start + width])
    }

    fn optional(self, index: usize) -> Option<&'static str> {
        Some(self.column(index)).filter(|text| !text.is_empty())
    }

    fn since(self) -> Version {
        Version::parse(self.column(SINCE)).unwrap_or(Version::OLDEST)
    }

    fn state(self) -> &'static str {
        self.column(STATE)
    }

    fn is_current(&self) -> bool {
        matches!(self.state(), "public" | "internal")
    }

    fn entry(self) -> KeyInfo {
        KeyInfo {
            name: self.name,
            kind: kind(self.column(KIND)),
            default: self.optional(DEFAULT),
            read: if self.column(READ) == "query" { Read::Query } else { Read::Startup },
        }
    }
}

fn kind(column: &'static str) -> Kind {
    match column.split_once(':').unwrap_or((column, "")) {
        ("boolean", _) => Kind::Boolean,
        ("int", _) => Kind::Int,
        ("long", _) => Kind::Long,
        ("double", _) => Kind::Double,
        ("list", _) => Kind::List,
        ("choice", names) => Kind::Choice(Choices { names, any_case: true }),
        ("exactly", names) => Kind::Choice(Choices { names, any_case: false }),
        ("bytes", "byte") => Kind::Bytes(Unit::Byte),
        ("bytes", "kib") => Kind::Bytes(Unit::Kib),
        ("bytes", "mib") => Kind::Bytes(Unit::Mib),
        ("bytes", "gib") => Kind::Bytes(Unit::Gib),
        ("time", "nanoseconds") => Kind::Time(TimeUnit::Nanoseconds),
        ("time", "microseconds") => Kind::Time(TimeUnit::Microseconds),
        ("time", "milliseconds") => Kind::Time(TimeUnit::Milliseconds),
        ("time", "seconds") => Kind::Time(TimeUnit::Seconds),
        ("time", "minutes") => Kind::Time(TimeUnit::Minutes),
        ("time", "hours") => Kind::Time(TimeUnit::Hours),
        ("time", "days") => Kind::Time(TimeUnit::Days),
        _ => Kind::Text,
    }
}

fn rows(mut text: &'static str) -> impl Iterator<Item = Row> {
    std::iter::from_fn(move || {
        let tab = memchr::memchr(b'\t', text.as_bytes())?;
        let end = tab + memchr::memchr(b'\n', &text.as_bytes()[tab..])?;
        let row = Row { name: &text[..tab], columns: &text[tab + 1..end] };
        text = &text[end + 1..];
        Some(row)
    })
}

fn rows_of(key: &str) -> impl Iterator<Item = Row> {
    let from = first_row(|name| (name.len(), name) >= (key.len(), key));
    rows(&CATALOG[from..]).take_while(move |row| row.name == key)
}

fn row_in(key: &str, version: Version) -> Option<Row> {
    rows_of(key).take_while(|row| row.since() <= version.max(Version::OLDEST)).last()
}

/// Where the first row whose name has `reached` some point in the order starts.
fn first_row(reached: impl Fn(&str) -> bool) -> usize {
    let row = NAMES.partition_point(|&[start, end]| !reached(&CATALOG[start as usize..end as usize]));
    NAMES.get(row).map_or(CATALOG.len(), |&[start, _]| start as usize)
}

/// Where each row's name starts and ends. The compiler works it out, and offsets need no relocation.
static NAMES: [[u32; 2]; names::<0>().1] = names().0;

/// The first `N` rows' names, and how many rows there are.
const fn names<const N: usize>() -> ([[u32; 2]; N], usize) {
    let mut names = [[0; 2]; N];
    let mut rows = 0;
    let mut rest = CATALOG.as_bytes();
    let mut start = 0;
    let mut end = 0;
    let mut at = 0;
    while let [byte, after @ ..] = rest {
        match byte {
            b'\t' if end <= start => end = at,
            b'\n' => {
                if rows < N {
                    names[rows] = [start, end];
                }
                rows += 1;
                start = at + 1;
            }
            _ => {}
        }
        rest = after;
        at += 1;
    }
    (names, rows)
}
