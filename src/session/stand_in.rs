//! A folder that looks like a Spark home. Its launchers call sparkrig, and all else links to the real home.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};

use twox_hash::XxHash32;

use super::home::Home;
use super::line::PIPELINES_CLASS;
use super::names::{BASH_ENV, CHOSEN_HOME, GATEWAY_FILE, OPTIONS, THROUGH_HOME, USERS_BASH_ENV};
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::install::wrapper::SUBMIT_CLASS;
use crate::spark::line::Program;
use crate::sys::files;

const HOMES: &str = "sparkrig/homes";
const SHIMS: &str = ".sparkrig-shims";
/// A link to the real home.
const REAL: &str = ".sparkrig-real";
/// A file that is there only to say that the real home was chosen and not just found.
const FIXED: &str = ".sparkrig-fixed";
/// Spark's launcher is a bash script, and bash first loads the file that `BASH_ENV` names. This one brings back a
/// session whose program has changed `SPARK_HOME`, as `findspark.init(path)` does.
const HOOK: &str = ".sparkrig-hook";
/// Its folder goes on `PYTHONPATH` for `keep_warm`.
const PYTHON_HOOK: &str = ".sparkrig-python/sitecustomize.py";

pub struct StandIn(PathBuf);

#[derive(Clone, Copy, PartialEq)]
pub enum Lifetime {
    OneCommand,
    /// Its path is kept, as in a kernel's definition.
    Lasting,
}

impl StandIn {
    pub fn open(folder: &Path) -> Option<Self> {
        // One that has been deleted is still no home of the user's.
        (folder.join(SHIMS).is_dir() || folder.parent()?.ends_with(HOMES)).then(|| Self(folder.to_owned()))
    }

    /// It is named after all that it holds and never changed, so any number of programs can share it. It is not in the
    /// cache, which may be cleared at any time.
    pub fn make(home: &Home, lifetime: Lifetime, env: &Env) -> Result<Self> {
        let failed = |cause| {
            Error::new(format!("cannot make a stand-in for SPARK_HOME: {cause}"))
                .fix("set XDG_DATA_HOME to a folder that you may write to")
        };
        let program = std::env::current_exe().map_err(failed)?;
        let data =
            env.path("XDG_DATA_HOME").map(Path::to_owned).or_else(|| Some(env.path("HOME")?.join(".local/share")));
        let data = data.filter(|data| data.is_absolute()).ok_or_else(|| io::Error::other("HOME is not set"));
        let write_in = |parent: &Path| write_once(parent, &links(&program, home), &scripts(home));
        let mut made = data.and_then(|data| write_in(&data.join(HOMES)));
        // A container often has no home to write to.
        if made.is_err() && lifetime == Lifetime::OneCommand {
            made = tempfile::tempdir().and_then(|temp| write_in(&temp.keep()));
        }
        made.map(Self).map_err(failed)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The variables that make it the home, for a program that would otherwise have `env`.
    pub fn variables(&self, env: &Env) -> Env {
        let mut variables = Env::from_iter([("SPARK_HOME", &self.0)]);
        // Bash would expand these signs in the path.
        if let Some(hook) = self.0.join(HOOK).to_str().filter(|path| !path.contains(['$', '`', '\\'])) {
            variables.set(BASH_ENV, hook);
            if let Some(users) = env.path(BASH_ENV) {
                variables.set(USERS_BASH_ENV, users);
            }
        }
        variables
    }

    /// For `PATH`, since a vendor's launcher pays no heed to `SPARK_HOME`.
    pub fn shims(&self) -> PathBuf {
        self.0.join(SHIMS)
    }

    pub fn python_hook(&self) -> PathBuf {
        self.0.join(PYTHON_HOOK)
    }

    pub fn real_home(&self) -> Option<PathBuf> {
        fs::read_link(self.0.join(REAL)).ok()
    }

    pub fn is_fixed(&self) -> bool {
        self.0.join(FIXED).exists()
    }
}

/// Gives the user's own `BASH_ENV` back.
pub fn remove_hook(env: &mut Env) {
    if env.path(BASH_ENV).is_some_and(|file| file.ends_with(HOOK)) {
        match env.path(USERS_BASH_ENV).map(Path::to_owned) {
            Some(users) => env.set(BASH_ENV, users),
            None => env.unset(BASH_ENV),
        }
    }
    env.unset(USERS_BASH_ENV);
}

fn write_once(parent: &Path, links: &[(PathBuf, PathBuf)], scripts: &[(&str, String)]) -> io::Result<PathBuf> {
    let all = format!("{links:?}{scripts:?}");
    let [high, low] = [0, 1].map(|seed| XxHash32::oneshot(seed, all.as_bytes()));
    let folder = parent.join(format!("{high:08x}{low:08x}"));
    // Looked at first, since it may appear at any moment, and then whole.
    if folder.exists() {
        let is_intact =
            |(name, text): &(&str, String)| fs::read_to_string(folder.join(name)).is_ok_and(|it| it == *text);
        if links.iter().all(|(name, _)| folder.join(name).is_symlink()) && scripts.iter().all(is_intact) {
            return Ok(folder);
        }
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(parent)?;
    let fresh = tempfile::tempdir_in(parent)?;
    fs::create_dir(fresh.path().join(SHIMS))?;
    for (name, text) in scripts {
        fs::create_dir_all(fresh.path().join(name).parent().unwrap_or(fresh.path()))?;
        let mut file = OpenOptions::new().write(true).create_new(true).mode(0o755).open(fresh.path().join(name))?;
        file.write_all(text.as_bytes())?;
    }
    links.iter().try_for_each(|(name, target)| symlink(target, fresh.path().join(name)))?;
    match fs::rename(fresh.path(), &folder) {
        // Another process may have made the same one meanwhile.
        Err(cause) if !folder.exists() => Err(cause),
        _ => Ok(folder),
    }
}

/// Each link's path inside the stand-in, and its target.
fn links(program: &Path, home: &Home) -> Vec<(PathBuf, PathBuf)> {
    let mut links = Vec::from(Program::ALL.map(|it| (Path::new(SHIMS).join(it.name()), program.to_owned())));
    let Some(real) = &home.path else { return links };
    links.push((REAL.into(), real.clone()));
    let in_bin = files::file_names(&real.join("bin")).into_iter().map(|name| format!("bin/{name}"));
    let names = files::file_names(real).into_iter().chain(in_bin);
    let is_ours = |name: &str| ["bin", "bin/spark-submit", "bin/spark-class"].contains(&name) || name.starts_with('.');
    links.extend(names.filter(|name| !is_ours(name)).map(|name| (PathBuf::from(&name), real.join(name))));
    links
}

/// They are scripts, because Spark's daemons run them with `bash` in front. A real `spark-submit` that is called by
/// its path comes to `spark-class`.
fn scripts(home: &Home) -> Vec<(&'static str, String)> {
    let submit = format!(
        r#"sparkrig=${{0%/*}}/../{SHIMS}/spark-submit
[ -e "$sparkrig" ] || {{ echo 'sparkrig has moved or is gone: run `sparkrig env` again' >&2; exit 127; }}
export {THROUGH_HOME}=1
exec "$sparkrig" "$@""#
    );
    let class = format!(
        r#"case $1 in
  {SUBMIT_CLASS}) shift ;;
  {PIPELINES_CLASS}) ;;
  *) SPARK_HOME=$(readlink "${{0%/*}}/../{REAL}") && exec "$SPARK_HOME/bin/spark-class" "$@"; exit 127 ;;
esac
{submit}"#
    );
    // Bash before 5.0 has no arguments yet, so the trap waits for the script's first command.
    let hook = format!(
        r#"if [ -n "${{{GATEWAY_FILE}-}}" ] && [ -n "${{{OPTIONS}-}}" ]; then
  export {CHOSEN_HOME}="${{SPARK_HOME-}}" SPARK_HOME="${{BASH_SOURCE%/*}}"
  trap 'exec "$SPARK_HOME/bin/spark-submit" "$@"' DEBUG
elif [ -r "${{{USERS_BASH_ENV}-}}" ]; then
  . "${USERS_BASH_ENV}"
fi"#
    );
    let mut scripts = vec![("bin/spark-submit", submit), ("bin/spark-class", class), (HOOK, hook)];
    if home.path.is_none() {
        // `pyspark` sources it. The launch loads the real one.
        scripts.push(("bin/load-spark-env.sh", String::new()));
    }
    if home.is_fixed {
        scripts.push((FIXED, String::new()));
    }
    let scripts = scripts.into_iter().map(|(name, text)| (name, format!("#!/bin/sh\n{text}\n")));
    scripts.chain([(PYTHON_HOOK, include_str!("kept/sitecustomize.py").to_owned())]).collect()
}
