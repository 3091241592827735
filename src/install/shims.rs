//! Links Spark's program names to sparkrig.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::base::error::{Error, Result};
use crate::base::prose::{listed, quote};
use crate::base::text::{escape, paragraph};
use crate::spark::line::Program;
use crate::sys::terminal;

pub fn link(dir: &Path) -> Result<()> {
    let failed = |cause| {
        Error::new(format!("cannot make links in {}: {cause}", dir.display()))
            .fix("name a folder that you may write to")
    };
    let dir = std::path::absolute(dir).map_err(failed)?;
    let this_program = std::env::current_exe().map_err(failed)?;
    let links = Program::ALL.map(|program| dir.join(program.name()));
    let is_ours =
        |link: &Path| fs::read_link(link).is_ok_and(|target| target == this_program || target.ends_with("sparkrig"));
    let others: Vec<_> = links
        .iter()
        .filter(|link| link.symlink_metadata().is_ok() && !is_ours(link))
        .map(|link| link.display())
        .collect();
    if !others.is_empty() {
        let error = Error::new(format!("nothing is changed, since sparkrig did not make {}", listed(others)));
        return Err(error.fix("use a separate folder for the links, and put that before Spark's on PATH"));
    }
    fs::create_dir_all(&dir).map_err(failed)?;
    for link in &links {
        // Renamed into place, so that a launch meanwhile never finds the name missing.
        let fresh = tempfile::Builder::new().make_in(&dir, |path| symlink(&this_program, path)).map_err(failed)?;
        fresh.persist(link).map_err(|error| failed(error.error))?;
    }
    let done = format!("Linked {} to sparkrig. Put them before Spark's own:", listed(Program::ALL.map(Program::name)));
    let export = format!("  export PATH={}:\"$PATH\"\n", escape(&quote(&dir.to_string_lossy())));
    terminal::print(&(paragraph("", "", &done, terminal::stdout_width()) + &export))
}
