//! The class archive of `sparkrig warm`: building it, keeping it, and finding one that still fits.

pub mod archive;
mod build;
mod manifest;
mod store;
mod training;

use archive::{ClassArchive, Unused};
pub use build::build;
pub use store::Scope;
use store::{Store, jars_folder};

use crate::base::error::Error;
use crate::profile::Lock;
use crate::runtime::Runtime;
use crate::spark::line::Program;
use crate::spark::size::Mib;
use crate::sys::locale;

/// The user's own archive, or else the one for all users. `None` where neither has one for this Spark.
pub fn find(runtime: Runtime) -> Option<Result<ClassArchive, Unused>> {
    let stores = [Scope::User, Scope::AllUsers].into_iter().filter_map(|scope| Store::existing(scope, runtime.env));
    let mut first_reason = None;
    for store in stores {
        match store.open(&jars_folder(runtime).ok()?, runtime.java().and_then(|java| java.home).as_deref()) {
            Some(Ok(manifest)) => return Some(for_locale(store.archive(manifest), runtime)),
            Some(Err(reason)) => first_reason = first_reason.or(Some(reason)),
            None => {}
        }
    }
    first_reason.map(Err)
}

/// As `find`, but an archive that these settings rule out is unused too.
pub fn find_usable(runtime: Runtime, program: Program, locks: &[Lock]) -> Option<Result<ClassArchive, Unused>> {
    Some(find(runtime)?.and_then(|archive| archive.settings(runtime, program, locks).and(Ok(archive))))
}

/// Removes this Spark's archive, and gives the sentence that says so.
pub fn remove(runtime: Runtime, scope: Scope, progress: &dyn Fn(&str)) -> Result<String, Error> {
    let jars = jars_folder(runtime)?;
    let mut bytes = 0;
    if let Some(store) = Store::existing(scope, runtime.env) {
        let _lock = store.lock(progress)?;
        bytes = store.remove(&jars)?;
    }
    let others = if find(runtime).is_none() {
        ""
    } else if scope == Scope::User {
        " The one for all users stays; root removes it with --all-users."
    } else {
        " Your own stays; leave out --all-users to remove it."
    };
    Ok(match bytes {
        0 => format!("There is no class archive to remove for this Spark.{others}"),
        bytes => format!("Removed the class archive, which took {} MiB.{others}", Mib::ceil(bytes).0),
    })
}

fn for_locale(archive: ClassArchive, runtime: Runtime) -> Result<ClassArchive, Unused> {
    let is_ascii = archive.folder.as_os_str().is_ascii() && archive.jars.as_os_str().is_ascii();
    if is_ascii || locale::is_utf8(runtime.env) { Ok(archive) } else { Err(Unused::NeedsUtf8Locale) }
}
