//! Paths for `sparkrig diff`, which are the same wherever the repository was cloned.

use std::path::{Component, Path, PathBuf};

use super::template::OPEN;

#[derive(Clone, Debug)]
pub struct Repository {
    pub top: PathBuf,
    /// The folder of the file that includes the others.
    pub project: PathBuf,
}

impl Repository {
    /// One outside the repository has only its own name.
    pub fn file_name(&self, file: &Path) -> String {
        let name = self.relative(file).or_else(|| file.file_name().map(PathBuf::from));
        name.unwrap_or_default().display().to_string()
    }

    /// The `root` of a file in this folder, in terms of the project's own.
    pub(super) fn root(&self, folder: &Path) -> String {
        match self.relative(folder).filter(|path| !path.as_os_str().is_empty()) {
            Some(path) => format!("${{{{ root }}}}/{}", path.display()),
            None => "${{ root }}".to_owned(),
        }
    }

    /// A path that some file writes, as the project's own file would write it. `full` is what it stands for.
    pub(super) fn path(&self, written: &str, full: &Path) -> String {
        let is_relative = !written.starts_with('/') && !written.starts_with(OPEN);
        match self.relative(full) {
            Some(path) if is_relative => path.display().to_string(),
            _ => written.to_owned(),
        }
    }

    /// From the project's folder, if it is in the repository.
    fn relative(&self, path: &Path) -> Option<PathBuf> {
        let mut plain = PathBuf::new();
        for part in path.components() {
            if part == Component::ParentDir { _ = plain.pop() } else { plain.push(part) }
        }
        let mut shared = self.project.ancestors().take_while(|folder| folder.starts_with(&self.top)).enumerate();
        shared.find_map(|(ups, folder)| {
            Some(
                std::iter::repeat_n(Component::ParentDir, ups)
                    .chain(plain.strip_prefix(folder).ok()?.components())
                    .collect(),
            )
        })
    }
}
