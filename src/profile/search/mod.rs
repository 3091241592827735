//! Finds the profile files, and decides how far each is trusted.

pub mod includes;
mod project;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub use includes::Files;
use includes::identity;
use project::Project;

use super::connectors::is_connector;
use super::format::file::FILE_NAME;
use super::library::Library;
use super::name::Name;
use super::profiles::Profiles;
use super::shipped::{is_shipped, shipped, shipped_for};
use super::trust::Trust;
use super::variables::names;
use crate::base::document::Document;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::prose::listed;
use crate::sys::files;

/// The folder in which `exec` or `env` ran. Its project file counts wherever a session starts.
pub const FOLDER: &str = "SPARKRIG_FOLDER";

/// The Python file that the command of `exec` names. It counts as the application of the sessions that it starts.
pub const SCRIPT: &str = "SPARKRIG_SCRIPT";

/// What decides which files are read.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    /// `--profiles-file`.
    pub named: Option<&'a Path>,
    pub conf_dir: Option<&'a Path>,
    /// A local application.
    pub application: Option<&'a Path>,
    /// The profiles that the line itself names.
    pub typed_profiles: &'a [String],
    /// All the profiles that a launch asks for. `None` for any other command.
    pub of_launch: Option<&'a [String]>,
    pub job: Option<&'a str>,
    /// The names that `allow` may hold.
    pub checks: &'a [&'static str],
    /// The trust that a file needs for this command to take all of it.
    pub needed: Trust,
    /// For a command that no untrusted file may stop: whether it can work with a library.
    pub trial: Option<Trial<'a>>,
}

type Trial<'a> = &'a dyn Fn(&Library) -> Result<()>;

/// The files that the user or the site has chosen, and the folders that they trust.
struct Chosen {
    own: Vec<PathBuf>,
    named: Option<PathBuf>,
    /// The two above, with all that they include.
    files: Vec<PathBuf>,
    folders: Vec<PathBuf>,
}

impl Chosen {
    fn trusts(&self, file: &PathBuf) -> bool {
        self.files.contains(file) || self.folders.iter().any(|folder| file.starts_with(folder))
    }
}

/// `files` keeps their text for another search, since a pipe cannot be read twice.
pub fn search(search: Search, files: &mut Files, env: &Env) -> Result<Profiles> {
    let named = search.named.map(|path| identity(path).map_err(|cause| files::unreadable(path, &cause))).transpose()?;
    let own = own_files(search.conf_dir, env);
    let mut skipped = Vec::new();
    let is_known = |path: &Path| own.iter().chain(&named).any(|known| known == path);
    let projects = project::find(search.application, env.path(FOLDER), is_known, &mut skipped);

    let mut chosen_files = files.with_includes(own.clone())?;
    let folders = trusted_folders(files, &chosen_files, env)?;
    chosen_files.extend(files.with_includes(named.clone())?);
    let chosen = Chosen { own, named, files: chosen_files, folders };

    let mut try_with = |projects: Vec<Project>| {
        let profiles = load(search, files, &chosen, projects)?;
        search.trial.map_or(Ok(()), |trial| trial(&profiles.library))?;
        Ok::<_, Error>(Profiles { skipped: skipped.clone(), ..profiles })
    };
    let error = match try_with(projects.clone()) {
        Err(error) if search.trial.is_some() => error,
        loaded => return loaded,
    };
    let (trusted, untrusted): (Vec<_>, Vec<_>) = projects.into_iter().partition(|it| chosen.trusts(&it.file));
    let Ok(profiles) = try_with(trusted) else { return Err(error) };
    let names = listed(untrusted.iter().map(|project| project.file.display()));
    let note = format!("this command skips the untrusted {names} because of an error: {error}");
    Ok(Profiles { note: Some(note), ..profiles })
}

fn load(search: Search, files: &mut Files, chosen: &Chosen, projects: Vec<Project>) -> Result<Profiles> {
    // A file that is found after one that includes it stays the weaker of the two.
    let mut roots = Vec::new();
    for root in chosen.own.iter().chain(projects.iter().map(|project| &project.file)) {
        if !files.with_includes(roots.clone())?.contains(root) {
            roots.push(root.clone());
        }
    }
    let order = files.with_includes(roots.into_iter().chain(chosen.named.clone()))?;
    let shipped = match search.of_launch {
        Some(asked) => shipped_for(asked, &Vec::from_iter(order.iter().map(|path| files.get(path))))?,
        None => shipped()?,
    };

    let typed_profiles = search.typed_profiles.iter().filter(|name| !is_shipped(name) && !is_connector(name));
    let typed: Vec<Name> = typed_profiles.map(|name| Name::Profile(name)).chain(search.job.map(Name::Job)).collect();
    let mut trust: HashMap<PathBuf, Trust> = chosen.files.iter().map(|path| (path.clone(), Trust::Full)).collect();
    let mut found = Vec::new();
    for Project { file, holds_application } in projects {
        let its_files = HashSet::<PathBuf>::from_iter(files.with_includes([file.clone()])?);
        let is_trusted = |path: &PathBuf| trust.get(path) == Some(&Trust::Full);
        // To type a name that no other file defines is to choose this one.
        let is_only_its = |&name: &Name| {
            let defining: Vec<_> = order.iter().filter(|path| files.get(path).defines(name)).collect();
            !defining.is_empty() && defining.iter().all(|path| its_files.contains(*path) && !is_trusted(path))
        };
        let level = if is_trusted(&file) || chosen.trusts(&file) || typed.iter().any(is_only_its) {
            Trust::Full
        } else if holds_application {
            Trust::ForLaunch
        } else {
            Trust::None
        };
        for path in its_files {
            trust.entry(path).and_modify(|known| *known = level.max(*known)).or_insert(level);
        }
        found.push((file, level));
    }

    let (documents, read): (Vec<_>, Vec<_>) = order
        .iter()
        .filter_map(|path| files.take(path).map(|(document, file)| ((document, trust[path]), file)))
        .unzip();
    documents.iter().for_each(|(document, trust)| document.is_trusted.set(*trust >= search.needed));
    Document::tell_apart(documents.iter().map(|(document, _)| &**document).collect());
    let checks = search.checks.to_vec();
    let library = Rc::new(Library::new(shipped.into_iter().chain(read), &checks));
    Ok(Profiles { library, documents, found, checks, ..Profiles::default() })
}

/// The site's and the user's own files, weakest first.
fn own_files(conf_dir: Option<&Path>, env: &Env) -> Vec<PathBuf> {
    let config_home = env.config_folder();
    let folders =
        [Some("/etc/sparkrig".into()), conf_dir.map(Path::to_owned), config_home.map(|home| home.join("sparkrig"))];
    folders.into_iter().flatten().filter_map(|folder| identity(&folder.join(FILE_NAME)).ok()).collect()
}

/// A folder that is not there holds no file, and so is passed over.
fn trusted_folders(files: &Files, own: &[PathBuf], env: &Env) -> Result<Vec<PathBuf>> {
    let mut folders = Vec::new();
    for folder in own.iter().flat_map(|path| files.get(path).trust.iter().flatten()) {
        let path = match Path::new(&folder.value).strip_prefix("~") {
            Ok(in_home) => env.path("HOME").map(|home| home.join(in_home)),
            Err(_) => Some(names::path_of(folder)?),
        };
        folders.extend(path.and_then(|path| path.canonicalize().ok()));
    }
    Ok(folders)
}
