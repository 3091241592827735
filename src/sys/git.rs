//! Reads files as they are at a git revision. It changes nothing in the repository, and lets git fetch nothing.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};

use super::files::MAX_BYTES;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::prose::excerpt;

const MAX_LINKS: usize = 40;

pub struct Revision<'a> {
    /// The top folder of the working tree.
    pub top: PathBuf,
    git: Git<'a>,
    tree: String,
    /// By the tree's id.
    listings: HashMap<String, HashMap<OsString, Object>>,
}

#[derive(Clone)]
enum Object {
    File(String),
    Link(String),
    Folder(String),
    Submodule,
}

pub enum Found {
    /// With its real path, and its id.
    File(PathBuf, String),
    /// Outside the repository, or in a submodule.
    Elsewhere(PathBuf),
    Nothing,
}

struct Git<'a> {
    folder: PathBuf,
    env: &'a Env,
}

impl Git<'_> {
    /// Its output, or the last line of its complaint.
    fn run(&self, words: &[&str]) -> Result<Vec<u8>> {
        let command = duct::cmd("git", words).dir(&self.folder).env("GIT_NO_LAZY_FETCH", "1");
        // An older git does not know the variable above, so no way to fetch is left to it.
        let command =
            command.env("GIT_ALLOW_PROTOCOL", "none").env("GIT_OPTIONAL_LOCKS", "0").full_env(self.env.iter());
        let output = command.stdin_null().stdout_capture().stderr_capture().unchecked().run();
        let output = output.map_err(|cause| Error::new(format!("cannot run git: {cause}")).fix("put git on PATH"))?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let complaint = String::from_utf8_lossy(&output.stderr);
        let cause = complaint.lines().last().unwrap_or_default().trim_start_matches("fatal: ");
        Err(Error::new(format!("git cannot read {}: {cause}", self.folder.display()))
            .fix("run this inside a full clone of the repository that holds the profiles"))
    }

    fn line(&self, words: &[&str]) -> Result<OsString> {
        let mut line = self.run(words)?;
        line.pop();
        Ok(OsString::from_vec(line))
    }
}

impl<'a> Revision<'a> {
    pub fn open(folder: &Path, name: &str, env: &'a Env) -> Result<Self> {
        let git = Git { folder: folder.to_owned(), env };
        let top = PathBuf::from(git.line(&["rev-parse", "--show-toplevel"])?);
        let unknown = |_| {
            Error::new(format!("the repository has no revision `{}`", excerpt(name)))
                .fix("name one commit, branch or tag; in a shallow clone, fetch it first")
        };
        let verify = |name: &str| git.line(&["rev-parse", "--verify", "--quiet", "--end-of-options", name]);
        let id = verify(name).map_err(unknown)?;
        let tree = verify(&format!("{}^{{tree}}", id.display())).map_err(unknown)?.to_string_lossy().into_owned();
        Ok(Self { top: top.canonicalize().unwrap_or(top), git, tree, listings: HashMap::new() })
    }

    /// Follows an absolute path through the revision's own symbolic links.
    pub fn find(&mut self, path: &Path) -> Result<Found> {
        let parts = |path: &Path| path.components().rev().map(|part| part.as_os_str().to_owned()).collect::<Vec<_>>();
        let mut waiting = parts(path);
        let mut real = PathBuf::new();
        let mut links = 0;
        while let Some(part) = waiting.pop() {
            match Path::new(&part).components().next() {
                Some(Component::ParentDir) => _ = real.pop(),
                Some(Component::CurDir) => {}
                _ => real.push(&part),
            }
            if !real.starts_with(&self.top) {
                continue;
            }
            match self.object(&real)? {
                Some(Object::Folder(_)) => {}
                Some(Object::File(id)) if waiting.is_empty() => return Ok(Found::File(real, id)),
                Some(Object::Link(id)) if links < MAX_LINKS => {
                    links += 1;
                    real.pop();
                    waiting.extend(parts(Path::new(OsStr::from_bytes(&self.read(&id)?))));
                }
                Some(Object::Submodule) => {
                    real.extend(waiting.into_iter().rev());
                    return Ok(Found::Elsewhere(real));
                }
                _ => return Ok(Found::Nothing),
            }
        }
        Ok(if real.starts_with(&self.top) { Found::Nothing } else { Found::Elsewhere(real) })
    }

    pub fn read(&self, id: &str) -> Result<Vec<u8>> {
        let size = self.git.line(&["cat-file", "-s", id])?;
        if size.to_str().and_then(|size| size.parse::<u64>().ok()).is_none_or(|size| size > MAX_BYTES) {
            return Err(Error::new("a profiles file is larger than the limit of 16 MiB").fix("name another revision"));
        }
        self.git.run(&["cat-file", "blob", id])
    }

    /// `path` has no link among its folders.
    fn object(&mut self, path: &Path) -> Result<Option<Object>> {
        let mut object = Some(Object::Folder(self.tree.clone()));
        for name in path.strip_prefix(&self.top).unwrap_or(path) {
            let Some(Object::Folder(id)) = object else { return Ok(None) };
            if !self.listings.contains_key(&id) {
                let listing = self.git.run(&["ls-tree", "-z", "--full-tree", &id])?;
                self.listings.insert(id.clone(), listing.split(|&byte| byte == 0).filter_map(entry).collect());
            }
            object = self.listings[&id].get(name).cloned();
        }
        Ok(object)
    }
}

/// Reads `MODE TYPE ID<tab>NAME`.
fn entry(line: &[u8]) -> Option<(OsString, Object)> {
    let (head, name) = line.split_at(line.iter().position(|&byte| byte == b'\t')?);
    let head = std::str::from_utf8(head).ok()?;
    let id = head.rsplit(' ').next()?.to_owned();
    let object = match head.split(' ').next()? {
        "040000" => Object::Folder(id),
        "120000" => Object::Link(id),
        "160000" => Object::Submodule,
        _ => Object::File(id),
    };
    Some((OsStr::from_bytes(&name[1..]).to_owned(), object))
}
