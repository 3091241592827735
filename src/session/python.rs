//! Finds the Spark that belongs to the Python which is starting a session.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::names::{GATEWAY_FILE, PACKAGE};
use crate::base::env::{Env, is_variable_name};
use crate::base::error::{Error, Result};
use crate::profile::search;
use crate::sys::process;

/// Importing the package would take a second. The working folder is on the path only because of `-c`.
const FIND_PACKAGE: &str = "import sys; sys.path[:] = filter(None, sys.path); \
    import importlib.util, os; print(os.path.dirname(importlib.util.find_spec('pyspark').origin))";
const TO_ANSWER: Duration = Duration::from_secs(60);

/// macOS's framework Python starts again as the program inside `Python.app`, with its first path in this variable.
const FRAMEWORK_LAUNCHER: &str = "__PYVENV_LAUNCHER__";

/// Whether PySpark is starting a session, and so is our parent.
pub fn is_asking(env: &Env) -> bool {
    env.raw(GATEWAY_FILE).is_some()
}

/// The home that PySpark would have chosen without `SPARK_HOME`.
pub fn spark_home(env: &Env) -> Result<PathBuf> {
    let unknown = |cause: String| {
        Error::new(format!("cannot tell which Spark belongs to the Python that starts this session: {cause}"))
            .fix("set SPARK_HOME to that Spark before `sparkrig exec` or `sparkrig env`")
    };
    let package = match env.path(PACKAGE) {
        Some(package) => package.to_owned(),
        None => {
            let not_found = || unknown("its interpreter was not found".to_owned());
            let parent = Parent::read(parent_id()).ok_or_else(not_found)?;
            let python = interpreter(&parent, env).ok_or_else(not_found)?;
            let package = package_of(&python, &parent.flags);
            package.ok_or_else(|| unknown(format!("{} has no pyspark package", python.display())))?
        }
    };
    home_of(&package).ok_or_else(|| unknown(format!("{} has no Spark beside it", package.display())))
}

/// The Spark of the Python that is about to start sessions, where that is known beforehand.
pub fn home_of_program(program: Option<&Path>, env: &Env) -> Option<PathBuf> {
    let python =
        program.filter(|program| program.file_name().is_some_and(|name| name.as_bytes().starts_with(b"python")));
    home_of(&env.path(PACKAGE).map(Path::to_owned).or_else(|| package_of(python?, &[]))?)
}

fn package_of(python: &Path, flags: &[String]) -> Option<PathBuf> {
    let arguments = flags.iter().map(String::as_str).chain(["-c", FIND_PACKAGE]);
    process::output(duct::cmd(python, arguments), TO_ANSWER)?.lines().next_back().map(PathBuf::from)
}

fn home_of(package: &Path) -> Option<PathBuf> {
    // A tarball has the package in `python/`, or in a zip in `python/lib/`.
    let above = package.ancestors().skip(2).take(3).map(Path::to_owned);
    let mut homes = [package.join("spark-distribution"), package.to_owned()].into_iter().chain(above);
    homes.find(|home| {
        home.join("bin/spark-submit").is_file() && ["jars", "assembly"].iter().any(|it| home.join(it).is_dir())
    })
}

/// By the name that it was started with: the program behind a virtual environment's link has other packages.
fn interpreter(Parent { name, program, first_env, .. }: &Parent, env: &Env) -> Option<PathBuf> {
    if name.ends_with("Python.app/Contents/MacOS/Python") {
        let launcher = first_env.path(FRAMEWORK_LAUNCHER).or(env.path(FRAMEWORK_LAUNCHER)).map(Path::to_owned);
        let of_environment = env.path("VIRTUAL_ENV").map(|folder| folder.join("bin/python"));
        return launcher.or(of_environment).or(Some(name.clone()));
    }
    let path = first_env.raw("PATH").or(env.raw("PATH"));
    // It may have changed its folder since.
    let folders = [first_env.path("PWD"), Some(Path::new(".")), env.path(search::FOLDER)].into_iter().flatten();
    let by_name = folders.filter_map(|folder| which::which_in_all(name, path, folder).ok()).flatten();
    // Or its title.
    let of_environment = ["VIRTUAL_ENV", "CONDA_PREFIX"].iter().filter_map(|it| Some(env.path(it)?.join("bin/python")));
    let mut candidates = by_name.chain(of_environment);
    candidates.find(|path| program.is_none() || path.canonicalize().ok() == *program).or(program.clone())
}

#[derive(Default)]
struct Parent {
    name: PathBuf,
    program: Option<PathBuf>,
    first_env: Env,
    /// Those that change where Python looks for packages.
    flags: Vec<String>,
}

impl Parent {
    /// `line` is the command and then its variables, with blanks between them and no quotes.
    fn of_ps(name: &str, line: &str) -> Self {
        let launcher = line.rsplit_once(&format!(" {FRAMEWORK_LAUNCHER}=")).map(|(_, rest)| {
            let is_variable = |word: &str| word.split_once('=').is_some_and(|(name, _)| is_variable_name(name));
            let words: Vec<_> = rest.trim_end().split(' ').take_while(|word| !is_variable(word)).collect();
            (FRAMEWORK_LAUNCHER, words.join(" "))
        });
        Self { name: name.trim().into(), first_env: launcher.into_iter().collect(), ..Self::default() }
    }

    fn read(id: u32) -> Option<Self> {
        if !cfg!(target_os = "linux") {
            let name = process::output(duct::cmd!("ps", "-o", "comm=", "-p", id.to_string()), TO_ANSWER)?;
            // Python removes the variable once it has read it, but `ps` still shows it.
            let line = process::output(duct::cmd!("ps", "-Eww", "-o", "command=", "-p", id.to_string()), TO_ANSWER);
            return Some(Self::of_ps(&name, &line.unwrap_or_default()));
        }
        let [words, variables] =
            ["cmdline", "environ"].map(|file| fs::read(format!("/proc/{id}/{file}")).unwrap_or_default());
        let first_env = variables.split(|&byte| byte == 0).filter_map(|variable| {
            let sign = variable.iter().position(|&byte| byte == b'=')?;
            Some((OsStr::from_bytes(&variable[..sign]), OsStr::from_bytes(&variable[sign + 1..])))
        });
        let options = words.split(|&byte| byte == 0).skip(1).map_while(|word| word.strip_prefix(b"-"));
        let flags = options.filter(|letters| letters.iter().all(|letter| b"BEIOPSbdqsuv".contains(letter))).flatten();
        Some(Self {
            flags: flags
                .filter(|letter| b"EISs".contains(letter))
                .map(|&letter| format!("-{}", letter as char))
                .collect(),
            name: OsStr::from_bytes(words.split(|&byte| byte == 0).next()?).into(),
            program: fs::read_link(format!("/proc/{id}/exe")).ok(),
            first_env: first_env.collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_framework_python_is_known_by_the_path_that_it_was_started_with() {
        let app = "/Library/Frameworks/Python.framework/Versions/3.12/Resources/Python.app/Contents/MacOS/Python";
        let env = Env::from_iter([("VIRTUAL_ENV", "/active")]);
        for (variables, python) in [
            ("A=1 __PYVENV_LAUNCHER__=/my work/.venv/bin/python B=2\n", "/my work/.venv/bin/python"),
            ("__PYVENV_LAUNCHER__=/usr/local/bin/python3\n", "/usr/local/bin/python3"),
            ("A=1\n", "/active/bin/python"),
        ] {
            let parent = Parent::of_ps(&format!("{app}\n"), &format!("{app} job.py {variables}"));
            assert_eq!(interpreter(&parent, &env), Some(python.into()));
        }
    }
}
