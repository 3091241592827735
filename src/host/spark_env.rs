//! Runs `spark-env.sh` once, with all its effects, by becoming a bash that loads it and then becomes sparkrig again.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use crate::env::Env;
use crate::error::{Error, Result};
use crate::spark::install::Install;

/// Carries the launcher across bash, so that a `spark-env.sh` that changes `PATH` does not change which Spark runs.
pub const CHOSEN_LAUNCHER: &str = "SPARKRIG_CHOSEN_LAUNCHER";

/// The launcher that was chosen before `spark-env.sh` ran.
pub fn chosen_launcher(env: &Env) -> Option<PathBuf> {
    env.path(CHOSEN_LAUNCHER).map(Into::into)
}

/// Returns only where there is nothing to load. `arguments` start with the name that we were called by.
/// Where standard output is ours to write data to, the script's goes to standard error.
pub fn load(install: &Install, env: &Env, arguments: &[OsString], keeps_stdout: bool) -> Result<()> {
    let is_loaded = env.text("SPARK_ENV_LOADED").is_some() || env.raw(CHOSEN_LAUNCHER).is_some();
    let Some(conf_dir) = install.conf_dir.as_ref().filter(|folder| !is_loaded && folder.join("spark-env.sh").is_file())
    else {
        return Ok(());
    };
    let this_program =
        std::env::current_exe().map_err(|cause| Error::new(format!("cannot find sparkrig's own file: {cause}")))?;
    let redirect = if keeps_stdout { ">&2" } else { "" };
    let script = format!(
        r#"sparkrig=("$@"); shift 2; set -a; . "$SPARK_CONF_DIR/spark-env.sh" {redirect}; set +a; exec -a "${{sparkrig[1]}}" "${{sparkrig[0]}}" "${{sparkrig[@]:2}}""#
    );
    // The script sees the name and the variables that Spark would have given it.
    let script_name = install.home.as_ref().map_or("spark-class".into(), |home| home.join("bin/spark-class"));
    let cause = Command::new("bash")
        .args(["-c", &script])
        .args([script_name, this_program])
        .args(arguments)
        .envs(install.exports.iter().cloned())
        .envs(install.home.iter().map(|home| ("SPARK_HOME", home)))
        .env("SPARK_CONF_DIR", conf_dir)
        .env("SPARK_ENV_LOADED", "1")
        .env(CHOSEN_LAUNCHER, install.launcher.clone().unwrap_or_default())
        .exec();
    Err(Error::new(format!("cannot start bash to load {}/spark-env.sh: {cause}", conf_dir.display()))
        .fix("put bash on PATH; Spark needs it too")
        .exit_status(127))
}
