//! The local Connect servers that Spark keeps running for `keep_warm`.
//!
//! Spark finds its server by one file, and compares no settings. So each set of settings gets a folder of its own, named
//! by its `fingerprint`. `sitecustomize.py` asks for that folder as a session starts, and `servers` bounds their number.

mod fingerprint;
mod servers;

use serde_json::json;
pub use servers::stop_all;

use super::names::WHICH_SERVER;
use crate::base::env::Env;
use crate::base::error::Result;
use crate::launch::plan::Command;
use crate::launch::shown::ShownPlan;
use crate::spark::key::{self, Key};
use crate::spark::master::Master;
use crate::spark::version::Version;

const FIRST_SPARK: Version = Version(4, 3);

pub struct Answer {
    /// For Python. It is `null` where the session is to start as any other.
    pub json: String,
    pub note: Option<String>,
}

pub fn is_asked(env: &Env) -> bool {
    env.raw(WHICH_SERVER).is_some()
}

/// `plan` and `command` are those of the server's launch.
pub fn answer(plan: &ShownPlan, command: &Command, env: &Env) -> Result<Answer> {
    let master = plan.master.as_ref().map(|master| master.as_str());
    let Some(master) = master.filter(|&url| Master::parse(url) == Master::Local && plan.spark.version >= FIRST_SPARK)
    else {
        return Ok(Answer { json: "null".to_owned(), note: None });
    };
    if let Some(key) = plan.settings.properties().map(|it| &it.winner.key).find(|key| is_lost_over_connect(key)) {
        let note = format!("this Spark is not kept warm, since a session of Spark Connect would not get {key}");
        return Ok(Answer { json: "null".to_owned(), note: Some(note) });
    }
    let server = servers::prepare(fingerprint::of(plan, command, env)?, env)?;
    let note = if server.is_running {
        "this session uses the Spark that is running with these settings; `sparkrig warm --stop` ends it"
    } else {
        "no Spark is running with these settings, jars and variables, so one starts, and runs until \
         `sparkrig warm --stop`; RDD code cannot use it"
    };
    let json = json!({"master": master, "folder": server.folder.to_string_lossy()}).to_string();
    Ok(Answer { json, note: Some(note.to_owned()) })
}

/// Only a `SparkContext` in Python hands these to the job's code.
fn is_lost_over_connect(key: &Key) -> bool {
    [&key::PY_FILES, &key::FILES, &key::ARCHIVES].contains(&key) || key.starts_with("spark.executorEnv.")
}
