//! Reads a project's profile files twice: at a git revision, and in the working tree.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::compare::Revisions;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::prose::excerpt;
use crate::profile;
use crate::profile::format::file::{FILE_NAME, File};
use crate::profile::order::order;
use crate::profile::repository::Repository;
use crate::profile::search::includes::{self, Files};
use crate::profile::variables::names;
use crate::sys::files;
use crate::sys::git::{Found, Revision};

/// Reads the named file, or else the nearest one in or above the working folder, with all that it includes.
pub fn read(named: Option<&Path>, revision: &str, env: &Env) -> Result<Revisions> {
    let named =
        named.map(|path| std::path::absolute(path).map_err(|cause| files::unreadable(path, &cause))).transpose()?;
    let folder = named.as_deref().and_then(Path::parent).unwrap_or(Path::new("."));
    let folder = folder.canonicalize().map_err(|cause| files::unreadable(folder, &cause))?;
    let mut old = Revision::open(&folder, revision, env)?;
    let candidates: Vec<PathBuf> = match named.as_deref().and_then(Path::file_name) {
        Some(name) => vec![folder.join(name)],
        None => folder
            .ancestors()
            .take_while(|above| above.starts_with(&old.top))
            .map(|above| above.join(FILE_NAME))
            .collect(),
    };

    let mut on_disk = Files::default();
    let nearest = candidates.iter().filter(|path| path.is_file()).find_map(|path| path.canonicalize().ok());
    let project = nearest.as_deref().and_then(Path::parent).unwrap_or(&old.top).to_owned();
    let paths = on_disk.with_includes(nearest)?;
    let after: Vec<File> = paths.iter().filter_map(|path| Some(on_disk.take(path)?.1)).collect();

    let mut untracked = Vec::new();
    let before = read_old(&mut old, &candidates, &mut untracked)
        .map_err(|error| Error { message: format!("at revision {}: {}", excerpt(revision), error.message), ..error })?;
    if before.is_empty() && after.is_empty() {
        let wanted = candidates.first().map_or(Path::new(FILE_NAME), PathBuf::as_path).display();
        return Err(Error::new(format!("there is no {wanted}, in the working tree or at {}", excerpt(revision)))
            .fix("run this in or below the folder of the project's sparkrig.toml, or name it with --profiles-file"));
    }
    Ok(Revisions {
        revision: revision.to_owned(),
        before,
        after,
        untracked,
        repository: Repository { top: old.top.clone(), project },
    })
}

/// A file's real path, and its id if git has it.
type Source = (PathBuf, Option<String>);

fn read_old(old: &mut Revision, candidates: &[PathBuf], untracked: &mut Vec<PathBuf>) -> Result<Vec<File>> {
    let mut root = None;
    for candidate in candidates {
        root = match old.find(candidate)? {
            Found::File(path, id) => Some((path, Some(id))),
            Found::Elsewhere(path) => Some((path, None)),
            Found::Nothing => continue,
        };
        break;
    }
    let mut read = HashMap::new();
    let order = order(root, |(path, id): &Source| {
        let bytes = match id {
            Some(id) => old.read(id)?,
            None => {
                untracked.push(path.clone());
                files::read(path).map_err(|cause| files::unreadable(path, &cause))?
            }
        };
        let file = profile::read(&includes::document(path, &bytes)?)?;
        let sources = file.includes().iter().map(|include| {
            Ok(match old.find(&names::path_of(include)?)? {
                Found::File(path, id) => (path, Some(id)),
                _ => (includes::included(include)?, None),
            })
        });
        let sources = sources.collect::<Result<Vec<Source>>>()?;
        read.insert(path.clone(), file);
        Ok::<_, Error>(sources)
    })?;
    Ok(order.nodes.iter().filter_map(|(path, _)| read.remove(path)).collect())
}
