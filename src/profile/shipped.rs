//! The files in `profiles/`, which are compiled in. Only their paths are relative.

use std::collections::BTreeSet;

use super::format::file::File;
use super::format::read::read;
use crate::base::document::Document;
use crate::base::error::Result;

struct Shipped {
    /// Of its one profile.
    name: &'static str,
    path: &'static str,
    text: &'static str,
}

macro_rules! files {
    ($($name:literal),*) => {
        &[$(Shipped {
            name: $name,
            path: concat!("profiles/", $name, ".toml"),
            text: include_str!(concat!("../../profiles/", $name, ".toml")),
        }),*]
    };
}

const FILES: &[Shipped] = files!(
    "dynamic",
    "emr-geospatial",
    "emr-serverless",
    "fast-sql",
    "fast-start",
    "gc-log",
    "geospatial",
    "keep-warm",
    "rdd",
    "requester-pays",
    "with-comet"
);

impl Shipped {
    fn read(&self) -> Result<File> {
        read(&Document::new(self.path, self.text))
    }
}

pub fn is_shipped(name: &str) -> bool {
    FILES.iter().any(|file| file.name == name)
}

pub fn shipped() -> Result<Vec<File>> {
    FILES.iter().map(Shipped::read).collect()
}

/// Only those that a launch asks for or that its files name, since to parse the others would cost it a tenth of its time.
pub fn shipped_for(asked: &[String], files: &[&File]) -> Result<Vec<File>> {
    let defined: BTreeSet<&str> = files.iter().flat_map(|file| file.profile.0.keys()).map(String::as_str).collect();
    let named: BTreeSet<&str> =
        asked.iter().map(String::as_str).chain(files.iter().flat_map(|file| bases(file))).collect();
    let is_used = |file: &&Shipped| named.contains(file.name) || defined.contains(file.name);
    let used = FILES.iter().filter(is_used).map(Shipped::read).collect::<Result<Vec<_>>>()?;
    // Any other name may hold a variable, or be a slip whose fix is a shipped one.
    let knows_names = named.iter().all(|name| defined.contains(name) || is_shipped(name));
    if knows_names && used.iter().flat_map(bases).next().is_none() { Ok(used) } else { shipped() }
}

fn bases(file: &File) -> impl Iterator<Item = &str> {
    file.all_profiles().flat_map(|profile| profile.bases()).map(|base| base.value.as_str())
}
