//! Starts sparkrig again as if there were no stand-in, and gives a launch the options that it stands for.

use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::names::{CHOSEN_HOME, OPTIONS, PACKAGE, REMOTE, RESTORED, SERVERS_BUILDER, THROUGH_HOME};
use super::stand_in::{self, StandIn};
use super::{home, line, python, replaced};
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::install::launcher;
use crate::launch::exec::{self, BUILDER};
use crate::launch::words;
use crate::spark::line::{Line, Program, own_option};

/// The stand-in that this call was made under. Any other call pays only for a look at two variables.
pub fn current(env: &Env) -> Option<StandIn> {
    if env.raw(OPTIONS).is_none() && env.raw(THROUGH_HOME).is_none() {
        return None;
    }
    StandIn::open(env.path("SPARK_HOME")?)
}

/// Python waits for ever on a launcher that has ended with status 0.
pub fn is_python_waiting(env: &Env) -> bool {
    env.raw(launcher::OF_SESSION).is_some() && python::is_asking(env)
}

/// Returns only with the reason that it could not. `arguments` start with the name that we were called by.
pub fn leave(
    stand_in: &StandIn,
    arguments: &[OsString],
    program: Program,
    subcommand: Option<&str>,
    env: &Env,
) -> Result<Infallible> {
    let options = env.text(OPTIONS).and_then(|options| shell_words::split(options).ok()).ok_or_else(|| {
        Error::new(format!("SPARK_HOME is sparkrig's stand-in, but {OPTIONS} has been lost or changed"))
            .fix("pass SPARKRIG_* on together with SPARK_HOME, as with tox's pass_env")
    })?;
    let mut options = Vec::from_iter(options.into_iter().map(OsString::from));
    let is_through_home = env.raw(THROUGH_HOME).is_some();
    let mut words = arguments[1..].to_vec();
    let asks_for_help = words.is_empty() && !program.is_shell() && !python::is_asking(env);
    let mut real = without_stand_in(stand_in, env);
    let restored = replaced::restore(&mut real);
    let has_remote = restored.iter().any(|name| name == REMOTE) || words::line(&options).has("--remote");
    if is_through_home && let Some(of_pipeline) = line::of_pipeline(&words, has_remote) {
        words = of_pipeline;
    }
    match subcommand {
        None if !asks_for_help => {
            let launch = Line::split(program, &words, own_option);
            if is_through_home && python::is_asking(env) {
                line::require_application(&launch)?;
            }
            options = line::fit_options(&options, &launch);
            if is_through_home {
                let first = words::line(&options).options.len();
                let of_server = line::builder_of_server(env);
                let count = of_server.len() / 2 + line::count_builder_values(&words, env);
                real.set(BUILDER, format!("{first} {count}"));
                options.extend(of_server);
            }
            words.splice(launch.first_option..launch.first_option, options);
        }
        Some(words::RUN) => _ = words.splice(1..1, options),
        // These take none of the options.
        _ => real.set(RESTORED, restored.join(" ")),
    }
    let real = with_real_home(real, stand_in, env)?;
    let this_program = std::env::current_exe().map_err(|cause| exec::cannot_execute("sparkrig".as_ref(), &cause))?;
    let cause = Command::new(&this_program).arg0(&arguments[0]).args(words).env_clear().envs(real.iter()).exec();
    Err(exec::cannot_execute(&this_program, &cause))
}

fn without_stand_in(stand_in: &StandIn, env: &Env) -> Env {
    let mut real = env.clone();
    for name in ["SPARK_HOME", OPTIONS, THROUGH_HOME, CHOSEN_HOME, PACKAGE, SERVERS_BUILDER] {
        real.unset(name);
    }
    stand_in::remove_hook(&mut real);
    if let Some(path) = env.raw("PATH") {
        let others = std::env::split_paths(path).filter(|folder| *folder != stand_in.shims());
        real.set("PATH", std::env::join_paths(others).unwrap_or_else(|_| path.to_owned()));
    }
    real
}

/// `arrived` is the environment that this call came with.
fn with_real_home(real: Env, stand_in: &StandIn, arrived: &Env) -> Result<Env> {
    let is_through_home = arrived.raw(THROUGH_HOME).is_some();
    let is_fixed = stand_in.is_fixed() && arrived.raw(CHOSEN_HOME).is_none();
    let chosen = arrived.path(CHOSEN_HOME).map(PathBuf::from).or(stand_in.real_home().filter(|_| is_fixed));
    let (home, is_stated) = match chosen {
        Some(home) => (Some(home), true),
        None if is_through_home && python::is_asking(arrived) => (Some(python::spark_home(arrived)?), true),
        None => match home::on_path(&real) {
            Some(home) => (Some(home), false),
            None => (stand_in.real_home(), is_through_home),
        },
    };
    let Some(home) = home else { return Ok(real) };
    // Spark's scripts build other variables from the home, such as SPARK_CONF_DIR and PYTHONPATH.
    let mut real: Env = real.iter().map(|(name, value)| (name, with_folder(value, stand_in.path(), &home))).collect();
    if is_stated {
        real.set("SPARK_HOME", &home);
    }
    if is_stated && is_through_home {
        real.set(launcher::OF_SESSION, home.join("bin/spark-submit"));
    }
    Ok(real)
}

fn with_folder(value: &OsStr, old: &Path, new: &Path) -> OsString {
    let value = value.as_bytes();
    let old = old.as_os_str().as_bytes();
    let mut bytes = Vec::new();
    let mut copied = 0;
    for at in memchr::memmem::find_iter(value, old) {
        bytes.extend([&value[copied..at], new.as_os_str().as_bytes()].concat());
        copied = at + old.len();
    }
    OsString::from_vec([&bytes, &value[copied..]].concat())
}
