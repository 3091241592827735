//! Turns the text of profile files into a layer of settings.

mod connectors;
mod context;
mod coverage;
mod deferred;
pub mod diff;
mod fault;
mod field;
mod format;
mod job;
mod library;
mod lineage;
mod node;
pub mod order;
pub mod plain_secrets;
mod profiles;
mod properties;
mod read;
mod releases;
mod report;
mod repository;
mod secret_variables;
mod selection;
mod summary;
mod table;
pub mod template;
pub mod trust;
mod variables;

pub use connectors::is_connector;
pub use context::{Context, Given, Host};
pub use fault::Fault;
pub use format::{FILE_NAME, File, SizingOptions, schema};
pub use library::{ClusterChoice, Library};
pub use lineage::{DEFAULT, Name};
pub use node::Placed;
pub use profiles::Profiles;
pub use read::read;
pub use releases::Release;
pub use repository::Repository;
pub use selection::{Asked, Lock, Selection};
pub use summary::{Fact, facts};
pub use table::Table;
pub use variables::{Cause, Replacement, Unresolved, check_name, path_of};

use crate::core::common::document::Document;
use crate::core::common::error::Result;

macro_rules! shipped {
    ($($name:literal),*) => {
        [$((concat!("profiles/", $name, ".toml"), include_str!(concat!("../../../profiles/", $name, ".toml")))),*]
    };
}

/// The files in `profiles/`, which are compiled in. Only their paths are relative.
pub fn shipped() -> Result<Vec<File>> {
    let files = shipped!(
        "dynamic",
        "emr-geospatial",
        "emr-serverless",
        "fast-start",
        "gc-log",
        "geospatial",
        "rdd",
        "requester-pays"
    );
    files.into_iter().map(|(path, text)| read(&Document::new(path, text))).collect()
}
