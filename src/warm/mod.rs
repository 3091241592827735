//! The class archive of `sparkrig warm`: building it, keeping it, and finding one that still fits.

pub mod archive;
mod build;
mod manifest;
mod store;
mod training;

use archive::{ClassArchive, Unused};
pub use build::{Built, build};
pub use store::{Scope, Store, jars_folder};

use crate::runtime::Runtime;
use crate::sys::locale;

/// The user's own archive, or else the one for all users. `None` where neither has one for this Spark.
pub fn find(runtime: Runtime) -> Option<Result<ClassArchive, Unused>> {
    let stores = [Scope::User, Scope::AllUsers].into_iter().filter_map(|scope| Store::existing(scope, runtime.env));
    let mut first_fault = None;
    for store in stores {
        match store.open(&jars_folder(runtime).ok()?, runtime.java().and_then(|java| java.home).as_deref()) {
            Some(Ok(manifest)) => return Some(for_locale(store.archive(manifest), runtime)),
            Some(Err(fault)) => first_fault = first_fault.or(Some(fault)),
            None => {}
        }
    }
    first_fault.map(Err)
}

fn for_locale(archive: ClassArchive, runtime: Runtime) -> Result<ClassArchive, Unused> {
    let is_ascii = archive.folder.as_os_str().is_ascii() && archive.jars.as_os_str().is_ascii();
    if is_ascii || locale::is_utf8(runtime.env) { Ok(archive) } else { Err(Unused::NeedsUtf8Locale) }
}
