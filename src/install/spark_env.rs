//! Runs `spark-env.sh` once, with all its effects, by becoming a bash that loads it and then becomes sparkrig again.
//!
//! Spark loads the file after its own and a vendor's scripts have run, and we load it before them. So the file is given
//! what those scripts would have set, and `launcher_command` keeps them from undoing what the file did.
//! The file that `BASH_ENV` names is loaded first, since each of Spark's scripts starts with it.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Install;
use super::launcher::{search_path, sourced_file};
use super::wrapper::SUBMIT_CLASS;
use crate::base::env::{Env, is_variable_name};
use crate::base::error::{Error, Result};
use crate::base::prose::quote;
use crate::spark::line::{Line, Program, own_option};

/// Starts the name of each variable that carries something across bash. Spark gets none of them.
const CARRIED: &str = "SPARKRIG_CARRIED_";
/// So that a `spark-env.sh` that changes `PATH` does not change which Spark runs.
const LAUNCHER: &str = "SPARKRIG_CARRIED_LAUNCHER";
/// With a variable's name after it: the value that sparkrig was started with.
const ORIGINAL: &str = "SPARKRIG_CARRIED_ORIGINAL_";
/// The path of bash, where the file changed what Spark's own `spark-submit` script sets or needs.
const SKIP_SUBMIT_SCRIPT: &str = "SPARKRIG_CARRIED_BASH";
/// Set where only Spark itself can load the file to the right effect.
const LOAD_AGAIN: &str = "SPARKRIG_CARRIED_LOAD_AGAIN";
/// The names of the variables that scripts in front export.
const SET_IN_FRONT: &str = "SPARKRIG_CARRIED_SET_IN_FRONT";
/// The names of the only variables whose originals are carried, where the environment is too large to carry all.
const ONLY_ORIGINALS: &str = "SPARKRIG_CARRIED_ONLY";
/// Each original takes its room once more, and the system limits the size of an environment.
const MAX_CARRIED_BYTES: usize = 100 << 10;
/// `load` sets or compares these.
const SET_BY_LOAD: [&str; 7] =
    ["PATH", "BASH_ENV", "SPARK_HOME", "SPARK_CONF_DIR", "SPARK_ENV_LOADED", "PYTHONHASHSEED", "SPARK_CONNECT_MODE"];

/// The launcher that was chosen before `spark-env.sh` ran.
pub fn chosen_launcher(env: &Env) -> Option<PathBuf> {
    env.path(LAUNCHER).map(Into::into)
}

/// Whether this process is sparkrig started again behind `spark-env.sh`.
pub fn has_run(env: &Env) -> bool {
    env.raw(LAUNCHER).is_some()
}

/// The variables that `spark-env.sh` assigns, where Spark will load it once more.
pub fn set_after_us(install: &Install, env: &Env) -> Vec<String> {
    let is_loaded_later = env.raw(LOAD_AGAIN).is_some() || install.unread.is_some();
    match &install.conf_dir {
        Some(folder) if is_loaded_later => assigned_in(&folder.join("spark-env.sh")),
        _ => Vec::new(),
    }
}

fn assigned_in(file: &Path) -> Vec<String> {
    let text = sourced_file(file).unwrap_or_default();
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let assigned = lines.flat_map(|line| line.split([' ', '\t', ';'])).filter_map(|word| word.split_once('='));
    let names = assigned.map(|(name, _)| name.trim_end_matches('+')).filter(|name| is_variable_name(name));
    names.map(str::to_owned).collect()
}

/// Returns only where there is nothing to load. `arguments` start with the name that we were called by.
/// Where standard output is ours to write data to, the script's goes to standard error.
pub fn load(install: &Install, env: &Env, arguments: &[OsString], keeps_stdout: bool) -> Result<()> {
    // Behind an unread script, the file may depend on anything. Spark loads it there, and we claim nothing from it.
    let Some(conf_dir) = install.conf_dir.as_ref().filter(|_| install.unread.is_none() && !has_run(env)) else {
        return Ok(());
    };
    let file = conf_dir.join("spark-env.sh");
    let has_file = env.text("SPARK_ENV_LOADED").is_none() && file.is_file();
    if !has_file && env.path("BASH_ENV").is_none() {
        return Ok(());
    }
    let this_program =
        std::env::current_exe().map_err(|cause| Error::new(format!("cannot find sparkrig's own file: {cause}")))?;
    let (called_as, typed) = arguments.split_first().map_or((None, arguments), |(name, typed)| (Some(name), typed));
    let program = called_as.and_then(|name| Program::named(Path::new(name).file_name()?.to_str()?)).unwrap_or_default();

    // The words that end both lists are passed once, since the size of a command line is limited.
    let seen = arguments_under_spark(program, typed);
    let shared = seen.iter().rev().zip(typed.iter().rev()).take_while(|(seen, typed)| seen == typed).count();
    let script = script(install, program, 1 + arguments.len(), shared, keeps_stdout);
    let script_name = Path::new(if program == Program::PySpark { "bin/pyspark" } else { "bin/spark-class" });
    let only = only_originals(install, env, &file);
    let is_carried = |name: &OsStr| only.as_ref().is_none_or(|only| only.iter().any(|other| name == other.as_str()));
    let originals = env.iter().filter(|(name, _)| is_carried(name));
    let originals = originals.map(|(name, value)| ([OsStr::new(ORIGINAL), name].join(OsStr::new("")), value));
    let bash = which::which_in("bash", Some(search_path(env)), ".").unwrap_or_else(|_| "bash".into());
    let cause = Command::new(bash)
        .args(["-c", &script])
        .args([install.home.clone().unwrap_or_default().join(script_name), this_program])
        .args(arguments)
        .args(&seen[..seen.len() - shared])
        .envs(originals)
        .envs(only.as_ref().map(|names| (ONLY_ORIGINALS, names.join(" "))))
        // The script loads it itself, so that what it prints stays out of our output.
        .env_remove("BASH_ENV")
        .envs(install.exports.iter().cloned())
        .envs(install.home.iter().map(|home| ("SPARK_HOME", home)))
        .envs(set_by_spark(program).iter().copied())
        .env("SPARK_CONF_DIR", conf_dir)
        .env(SET_IN_FRONT, set_in_front(install).collect::<Vec<_>>().join(" "))
        .env(LAUNCHER, install.launcher.clone().unwrap_or_default())
        .exec();
    Err(Error::new(format!("cannot start bash to load {}: {cause}", file.display()))
        .fix("put bash on PATH; Spark needs it too")
        .exit_status(127))
}

/// Of a large environment, only the variables that the file or a script assigns. `None` stands for all.
fn only_originals(install: &Install, env: &Env, file: &Path) -> Option<Vec<String>> {
    let bytes: usize = env.iter().map(|(name, value)| ORIGINAL.len() + name.len() + value.len()).sum();
    if bytes <= MAX_CARRIED_BYTES {
        return None;
    }
    Some(set_in_front(install).chain(SET_BY_LOAD).map(str::to_owned).chain(assigned_in(file)).collect())
}

fn set_in_front(install: &Install) -> impl Iterator<Item = &str> {
    let java_home = install.java_finder.as_ref().map(|_| "JAVA_HOME");
    install.exports.iter().map(|(name, _)| name.as_str()).chain(java_home)
}

/// What Spark's own scripts export before they load the file.
fn set_by_spark(program: Program) -> &'static [(&'static str, &'static str)] {
    match program {
        Program::PySpark => &[],
        Program::SparkSql => &[("PYTHONHASHSEED", "0"), ("SPARK_CONNECT_MODE", "0")],
        _ => &[("PYTHONHASHSEED", "0")],
    }
}

/// The file's `$@` under plain Spark.
fn arguments_under_spark(program: Program, typed: &[OsString]) -> Vec<OsString> {
    let first: &[&str] = match program {
        Program::Submit | Program::Submit3 => &[SUBMIT_CLASS],
        Program::SparkShell => &[SUBMIT_CLASS, "--class", "org.apache.spark.repl.Main", "--name", "Spark shell"],
        Program::SparkSql => &[SUBMIT_CLASS, "--class", "org.apache.spark.sql.hive.thriftserver.SparkSQLCLIDriver"],
        Program::PySpark => &[],
    };
    first.iter().map(OsString::from).chain(Line::split(program, typed, own_option).words).collect()
}

/// Its first `ours` arguments start sparkrig again. The rest, then the last `shared` of ours, are the file's.
fn script(install: &Install, program: Program, ours: usize, shared: usize, keeps_stdout: bool) -> String {
    let values = |names: &mut dyn Iterator<Item = &str>| names.map(|name| format!("${{{name}-}}|")).collect::<String>();
    let fronts = values(&mut set_in_front(install).chain(["BASH_ENV"]));
    let sparks = values(&mut set_by_spark(program).iter().map(|&(name, _)| name));
    let find_java = install.java_finder.as_ref().map(|file| format!(". {} >&2", quote(&file.to_string_lossy())));
    let find_java = find_java.unwrap_or_default();
    let load_again = format!("export {LOAD_AGAIN}=1");
    let skip_scripts = if install.is_plain_submit_script {
        format!("export {SKIP_SUBMIT_SCRIPT}=\"$BASH\"")
    } else {
        load_again.clone()
    };
    let redirect = if keeps_stdout { ">&2" } else { "" };
    let first_shared = ours - shared;
    format!(
        r#"sparkrig=("${{@:1:{ours}}}"); shift {ours}; set -- "$@" "${{sparkrig[@]:{first_shared}}}"
if [[ ${{{ORIGINAL}BASH_ENV+set}} ]]; then export BASH_ENV=${{BASH_ENV-${ORIGINAL}BASH_ENV}}; fi
if [[ -f ${{BASH_ENV-}} ]]; then . "$BASH_ENV" >/dev/null; fi
{find_java}
sparkrig_before=("{fronts}" "{sparks}" "$*")
if [[ -z ${{SPARK_ENV_LOADED-}} && -f $SPARK_CONF_DIR/spark-env.sh ]]; then
  export SPARK_ENV_LOADED=1; set -a; . "$SPARK_CONF_DIR/spark-env.sh" {redirect}; set +a
else {load_again}; fi
IFS=' '
if [[ "{fronts}" != "${{sparkrig_before[0]}}" ]]; then {load_again}; fi
if [[ "${{1-}}" == {SUBMIT_CLASS} && "$*" != "${{sparkrig_before[2]}}" ]]; then {load_again}; fi
if [[ "{sparks}" != "${{sparkrig_before[1]}}" ]]; then {skip_scripts}; fi
if [[ "${{PATH-}}" != "${{{ORIGINAL}PATH-}}" ]] && ! type -P bash >/dev/null; then {skip_scripts}; fi
exec -a "${{sparkrig[1]}}" "${{sparkrig[0]}}" "${{sparkrig[@]:2}}""#
    )
}

/// The command that starts the launcher, without its words, in the environment that it would have without sparkrig.
pub fn launcher_command(launcher: &Path) -> Command {
    let mut command = Command::new(launcher);
    if std::env::var_os(LAUNCHER).is_none() {
        return command;
    }
    let env: Env = std::env::vars_os().collect();
    let originals: Env = env
        .iter()
        .filter_map(|(name, value)| {
            Some((OsStr::from_bytes(name.as_bytes().strip_prefix(ORIGINAL.as_bytes())?), value))
        })
        .collect();
    let loads_again = env.raw(LOAD_AGAIN).is_some();
    if loads_again && env.raw(ONLY_ORIGINALS).is_none() {
        command.env_clear().envs(originals.iter());
        return command;
    }
    if !loads_again && let (Some(bash), Some(home)) = (env.path(SKIP_SUBMIT_SCRIPT), env.path("SPARK_HOME")) {
        // This is the last line of that script.
        command = Command::new(bash);
        command.arg(home.join("bin/spark-class")).arg(SUBMIT_CLASS);
    }
    // What sets its variables once more may add to what it finds in them.
    let set_again = env.text(if loads_again { ONLY_ORIGINALS } else { SET_IN_FRONT });
    for name in set_again.unwrap_or_default().split_whitespace() {
        match originals.raw(name) {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    for (name, _) in env.iter().filter(|(name, _)| name.as_bytes().starts_with(CARRIED.as_bytes())) {
        command.env_remove(name);
    }
    command
}
