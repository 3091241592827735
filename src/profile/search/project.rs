//! Searches upwards for a project's `sparkrig.toml`.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::profile::format::file::FILE_NAME;

#[derive(Clone)]
pub struct Project {
    pub file: PathBuf,
    /// Whether the application lies inside the folder in which the file was found.
    pub holds_application: bool,
}

/// The nearest file above the application, above the folder that a program was started in, and above the working
/// folder. `is_known` tells the files that are read in any case.
pub fn find(
    application: Option<&Path>,
    first_folder: Option<&Path>,
    is_known: impl Fn(&Path) -> bool,
    skipped: &mut Vec<String>,
) -> Vec<Project> {
    let application_folder = application.and_then(real_folder);
    let mut starts: Vec<PathBuf> = application_folder
        .iter()
        .cloned()
        .chain(first_folder.map(Path::to_owned))
        .chain(std::env::current_dir())
        .collect();
    starts.dedup();
    let mut projects: Vec<Project> = Vec::new();
    for start in &starts {
        let nearest = start.ancestors().find_map(|folder| Some((folder, usable(folder, &is_known, skipped)?)));
        let Some((folder, file)) = nearest else { continue };
        let holds_application = application_folder.as_ref().is_some_and(|inner| inner.starts_with(folder));
        if projects.iter().all(|project| project.file != file) {
            projects.push(Project { file, holds_application });
        }
    }
    projects
}

/// A link in a repository to an application elsewhere does not make that application the repository's.
fn real_folder(application: &Path) -> Option<PathBuf> {
    match application.canonicalize() {
        Ok(file) => file.parent().map(Path::to_owned),
        Err(_) => std::path::absolute(application).ok()?.parent()?.canonicalize().ok(),
    }
}

/// The folder's file, unless a stranger could have written it.
fn usable(folder: &Path, is_known: impl Fn(&Path) -> bool, skipped: &mut Vec<String>) -> Option<PathBuf> {
    let path = folder.join(FILE_NAME);
    let link = path.symlink_metadata().ok()?;
    let file = path.metadata().ok().filter(Metadata::is_file)?;
    let real = path.canonicalize().ok()?;
    let user = rustix::process::geteuid().as_raw();
    let reason = match [link.uid(), file.uid()].into_iter().find(|&owner| owner != user && owner != 0) {
        _ if is_known(&real) => return Some(real),
        Some(owner) => format!("user {owner} owns it"),
        None if file.mode() & 0o002 != 0 => "anyone may write to it".to_owned(),
        None => return Some(real),
    };
    let message = format!("{} is skipped, since {reason}", path.display());
    if !skipped.contains(&message) {
        skipped.push(message);
    }
    None
}
