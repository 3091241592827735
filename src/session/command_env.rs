//! The variables that the command itself gets: the profiles' own, and those that lead Python to a Connect server.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use super::names::REMOTE;
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::prose::{excerpt, listed};
use crate::base::secret::Redactor;
use crate::settings::{Setting, Settings, Source};
use crate::spark::key;
use crate::spark::version::Version;

const TOKEN_KEY: &str = "spark.connect.authenticate.token";
/// The first Spark whose Connect client reads settings from its environment.
const WITH_CLIENT_SETTINGS: Version = Version(4, 0);

#[derive(Default)]
pub struct CommandEnv {
    pub of_profiles: Env,
    pub connect: Connect,
}

#[derive(Default)]
pub struct Connect {
    pub variables: Env,
    /// The keys whose secrets those variables add to the environment.
    pub secret_keys: Vec<String>,
    pub note: Option<String>,
}

/// Whether Python would connect to a server that is running already, so that no launch follows.
pub fn is_server_elsewhere(settings: &Settings) -> bool {
    settings.winner(&key::REMOTE).is_some_and(|remote| !remote.value.starts_with("local"))
}

/// Python chooses a Connect server before it starts any launcher. So it gets what `spark-submit --remote` would give it.
pub fn connect(
    settings: &Settings,
    version: Version,
    inherited: &Env,
    redactor: &Redactor,
    reveal: impl Fn(&Setting) -> Result<String>,
) -> Result<Connect> {
    let mut connect = Connect::default();
    if settings.winner(&key::REMOTE).is_none() {
        return Ok(connect);
    }
    let mut of_session = BTreeMap::new();
    let mut left_out = Vec::new();
    for setting in settings.winners().filter(|setting| !setting.key.starts_with("spark.sparkrig.")) {
        let variable = match &*setting.key {
            "spark.remote" => Some(REMOTE),
            TOKEN_KEY => Some("SPARK_CONNECT_AUTHENTICATE_TOKEN"),
            // A local server is launched with all of them.
            _ if !is_server_elsewhere(settings) => continue,
            key if key.starts_with("spark.sql.") && version >= WITH_CLIENT_SETTINGS => None,
            _ => {
                left_out.extend((setting.source > Source::Site).then(|| excerpt(&redactor.key(&setting.key))));
                continue;
            }
        };
        let value = reveal(setting)?;
        let is_secret = setting.secret().is_some() || !redactor.value(&setting.key, &value).is_public();
        let is_inherited = variable.is_some_and(|name| inherited.text(name) == Some(&value));
        match variable {
            Some(_) if setting.source == Source::Environment => continue,
            Some(name) => connect.variables.set(name, value),
            None => _ = of_session.insert(&*setting.key, value),
        }
        connect.secret_keys.extend((is_secret && !is_inherited).then(|| setting.key.to_string()));
    }
    if !of_session.is_empty() {
        // Python reads only the last of these groups.
        connect.variables.set("PYSPARK_REMOTE_INIT_CONF_LEN", "1");
        connect.variables.set("PYSPARK_REMOTE_INIT_CONF_0", serde_json::json!(of_session).to_string());
    }
    if !left_out.is_empty() {
        connect.note = Some(format!("a session on a Connect server does not get {}", listed(left_out)));
    }
    Ok(connect)
}

/// The Python file that a command names.
pub fn script(command: &[OsString]) -> Option<usize> {
    command.iter().position(|word| word.as_encoded_bytes().ends_with(b".py"))
}

/// Whether the command is certain to run that file, as `python -u job.py` is and `ruff check job.py` is not.
pub fn runs_script(command: &[OsString]) -> bool {
    let Some(at) = script(command) else { return false };
    let Some((program, flags)) = command[..at].split_first() else { return true };
    let name = Path::new(program).file_name().and_then(OsStr::to_str).unwrap_or_default();
    let is_runner = name.starts_with("python") || ["ipython", "pytest", "spark-submit"].contains(&name);
    let is_switch =
        |word: &OsString| word.to_str().is_some_and(|word| word.starts_with('-') && !word.contains(['c', 'm']));
    is_runner && flags.iter().all(is_switch)
}
