//! All that decides what uv installs: a file, the files and folders that it names, and uv's settings.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::digest::Digest;
use super::references::Kind;
use super::tree;
use crate::base::env::Env;
use crate::base::secret::Redactor;
use crate::sys::files;

/// uv's variables that choose packages. Those that hold only credentials change no result.
const VARIABLES: &str = "UV_INDEX UV_DEFAULT_INDEX UV_INDEX_URL UV_EXTRA_INDEX_URL UV_INDEX_STRATEGY UV_FIND_LINKS \
    UV_CONSTRAINT UV_OVERRIDE UV_EXCLUDE UV_EXCLUDE_NEWER UV_PRERELEASE UV_RESOLUTION UV_TORCH_BACKEND UV_NO_SOURCES \
    UV_CONFIG_FILE UV_NO_CONFIG";
const PROJECT_FILES: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];
const DISTRIBUTIONS: [&str; 3] = ["whl", "gz", "zip"];

pub struct Inputs {
    pub digest: Digest,
    /// The projects that are installed from a folder.
    pub projects: Vec<PathBuf>,
    /// Where uv runs.
    folder: PathBuf,
    /// The project whose dependencies these are, which is not installed itself.
    own: Option<PathBuf>,
    seen: BTreeSet<PathBuf>,
    /// Those that a requirements file names as `${NAME}`.
    variables: BTreeSet<String>,
}

impl Inputs {
    pub fn read(file: &Path, lock: Option<&Path>, folder: &Path, env: &Env) -> Self {
        let own = (Kind::of(file) == Kind::Project).then(|| folder.canonicalize().unwrap_or_default());
        let mut inputs = Self {
            digest: Digest::default(),
            projects: Vec::new(),
            folder: folder.into(),
            own,
            seen: BTreeSet::new(),
            variables: BTreeSet::new(),
        };
        inputs.add_file(file);
        lock.into_iter().for_each(|lock| inputs.add_file(lock));
        if Kind::of(file) == Kind::Project {
            PROJECT_FILES.iter().for_each(|name| inputs.add_file(&folder.join(name)));
        }
        for project in folder.ancestors().map(|folder| folder.join("pyproject.toml")).filter(|file| file.is_file()) {
            let text = files::read(&project).unwrap_or_default();
            if inputs.own.is_some() && memmem::find(&text, b"tool.uv.workspace").is_some() {
                inputs.add_file(&project);
            } else if memmem::find(&text, b"tool.uv").is_some() {
                inputs.digest.add(text);
            }
        }
        inputs.add_file("/etc/uv/uv.toml".as_ref());
        let of_user = env.config_folder();
        for settings in folder.ancestors().map(Path::to_owned).chain(of_user.map(|folder| folder.join("uv"))) {
            inputs.add_file(&settings.join("uv.toml"));
        }
        for (name, value) in VARIABLES.split(' ').filter_map(|name| Some((name, env.text(name)?))) {
            inputs.digest.add(name);
            for item in value.split([' ', ',']) {
                // A token in an index's address may be new each day.
                inputs.digest.add(item.rsplit('@').next().unwrap_or(item));
                inputs.add_named(&folder.join(item.trim_start_matches("file://")), true);
            }
        }
        for name in inputs.variables.iter().filter(|name| !Redactor::default().is_secret_name(name)) {
            inputs.digest.add(env.text(name).unwrap_or_default());
        }
        inputs
    }

    fn add_file(&mut self, file: &Path) {
        if !file.is_file() || !self.seen.insert(file.canonicalize().unwrap_or_default()) {
            return;
        }
        if is_distribution(file) {
            return self.add_contents(file);
        }
        let bytes = files::read(file).unwrap_or_default();
        // uv also reads UTF-16, as PowerShell writes it.
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let kind = Kind::of(file);
        for line in kind.lines(&text) {
            self.digest.add(line);
            self.variables.extend(line.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0.to_owned())));
            for path in kind.paths(line) {
                self.add_named(&file.with_file_name(path), kind == Kind::Requirements);
                if kind == Kind::Requirements {
                    self.add_named(&self.folder.join(path), true);
                }
            }
        }
    }

    /// A project's file names many others, such as its README, that have no bearing on what is installed.
    fn add_named(&mut self, path: &Path, may_be_any_file: bool) {
        if let Some(members) = path.parent().filter(|_| path.ends_with("*")) {
            let names = files::file_names(members).into_iter().filter(|name| name != "*");
            return names.for_each(|name| self.add_named(&members.join(name), false));
        }
        let Ok(real) = path.canonicalize() else { return };
        if !real.is_dir() {
            if may_be_any_file || is_distribution(&real) || has_extension(&real, &["txt", "in"]) {
                self.add_file(path);
            }
        } else if self.seen.insert(real.clone()) {
            let is_project = PROJECT_FILES.iter().any(|name| real.join(name).is_file());
            PROJECT_FILES.iter().for_each(|name| self.add_file(&real.join(name)));
            if !is_project {
                self.add_wheels(&real);
            } else if !self.own.as_ref().is_some_and(|own| own.starts_with(&real)) {
                self.add_project(real);
            }
        }
    }

    fn add_wheels(&mut self, folder: &Path) {
        for name in
            files::file_names(folder).into_iter().filter(|name| name.ends_with(".whl") || name.ends_with(".tar.gz"))
        {
            self.add_stamp(&folder.join(&name));
            self.digest.add(name);
        }
    }

    /// Its packages are the folders that hold Python. The others may hold what a job or a build writes.
    fn add_project(&mut self, folder: PathBuf) {
        let is_source = |path: &Path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_built = name.ends_with(".egg-info") || ["build", "dist", "target"].iter().any(|it| path == *it);
            !name.starts_with('.') && !is_built && !folder.join(path).join("pyvenv.cfg").exists()
        };
        let found = tree::list(&folder, &is_source).unwrap_or_default();
        let paths = || found.iter().map(|(path, _)| path);
        let packages: BTreeSet<_> =
            paths().filter(|path| has_extension(path, &["py"])).filter_map(|path| path.iter().next()).collect();
        for path in paths().filter(|path| path.iter().next().is_some_and(|top| packages.contains(top))) {
            self.digest.add(path.as_os_str().as_encoded_bytes());
            self.add_contents(&folder.join(path));
        }
        self.projects.push(folder);
    }

    fn add_contents(&mut self, file: &Path) {
        match file.is_file().then(|| files::read(file)) {
            Some(Ok(bytes)) => self.digest.add(bytes),
            Some(Err(_)) => self.add_stamp(file),
            None => {}
        }
    }

    /// For what is too large to read at each launch.
    fn add_stamp(&mut self, file: &Path) {
        let stamp = file.metadata().map(|file| [file.len() as i64, file.mtime(), file.mtime_nsec()]);
        self.digest.add(stamp.unwrap_or_default().map(i64::to_le_bytes).as_flattened());
    }
}

fn is_distribution(file: &Path) -> bool {
    has_extension(file, &DISTRIBUTIONS)
}

fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    file.extension().is_some_and(|own| extensions.iter().any(|extension| own == *extension))
}
