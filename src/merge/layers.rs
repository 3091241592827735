//! The settings that the environment, the files and the line offer.

use crate::base::env::Env;
use crate::install::Install;
use crate::platform::Platform;
use crate::settings::{Origin, Setting, Source};
use crate::spark::key::{self, Key};
use crate::spark::line::{Given, Kind, Line, Program};
use crate::spark::master::{DeployMode, Master, Target};
use crate::spark::options::{Scope, SparkOption};
use crate::spark::properties::{self, Properties};
use crate::spark::version::Version;

/// The variables that Spark falls back on, weakest first, and where each counts.
static VARIABLES: [(&str, &Key, Scope); 9] = [
    ("MASTER", &key::MASTER, Scope::Everywhere),
    ("DEPLOY_MODE", &key::DEPLOY_MODE, Scope::Everywhere),
    ("SPARK_REMOTE", &key::REMOTE, Scope::Everywhere),
    ("SPARK_YARN_APP_NAME", &key::APP_NAME, Scope::Yarn),
    ("SPARK_MEM", &key::DRIVER_MEMORY, Scope::Everywhere),
    ("SPARK_DRIVER_MEMORY", &key::DRIVER_MEMORY, Scope::Everywhere),
    ("SPARK_DAEMON_MEMORY", &key::DRIVER_MEMORY, Scope::Everywhere),
    ("SPARK_EXECUTOR_MEMORY", &key::EXECUTOR_MEMORY, Scope::AnyCluster),
    ("SPARK_EXECUTOR_CORES", &key::EXECUTOR_CORES, Scope::AnyCluster),
];

pub fn environment(env: &Env, kind: Kind, version: Version) -> impl Iterator<Item = Setting> {
    let is_read = move |name: &str| match name {
        "SPARK_REMOTE" => version >= Version::WITH_CONNECT,
        "SPARK_MEM" => env.text(name).is_some(),
        "SPARK_DAEMON_MEMORY" => env.text(name).is_some() && kind == Kind::Server,
        _ => true,
    };
    VARIABLES.iter().filter(move |variable| is_read(variable.0)).filter_map(|&(name, key, _)| {
        Some(Setting::new(key, env.raw(name)?.to_string_lossy(), Source::Environment, Origin::Variable(name)))
    })
}

pub fn platform(platform: &Platform) -> impl Iterator<Item = Setting> {
    let default =
        |&(key, value)| Setting::new(&Key::named(key), value, Source::Default, Origin::Platform(platform.name));
    platform.defaults.iter().map(default)
}

pub fn file(file: &Properties, source: Source) -> impl Iterator<Item = Setting> {
    file.entries.iter().map(move |entry| {
        Setting::new(&entry.key, properties::trim(&entry.value), source, Origin::File(entry.place.clone()))
    })
}

/// Weakest first: named flags beat `--conf`, but for those that rank with it.
pub fn line(line: &Line) -> Vec<Setting> {
    let mut early = Vec::new();
    let mut late = Vec::new();
    // The shells' own scripts put a name before the user's options.
    let shell_name = match line.program {
        Program::PySpark => Some(("PySparkShell", "pyspark")),
        Program::SparkShell => Some(("Spark shell", "spark-shell")),
        _ => None,
    };
    late.extend(
        shell_name.map(|(name, shell)| Setting::new(&key::APP_NAME, name, Source::Flag, Origin::Option(shell, None))),
    );
    for (at, given) in line.options.iter().enumerate() {
        let option = given.option;
        let text = given.text();
        let origin = Origin::Option(option.name, Some(at));
        if let Some(key) = option.key {
            let value = if option.value.is_some() { &text } else { "true" };
            let layer = if option.ranks_with_conf() { &mut early } else { &mut late };
            layer.push(Setting::new(&Key::named(key), value, Source::Flag, origin));
        } else if let ("--conf", Some((key, value))) = (option.name, text.split_once('=')) {
            early.push(Setting::new(&key.into(), value, Source::Conf, origin));
        }
    }
    early.append(&mut late);
    early
}

/// The key and the value that an option sets.
pub fn key_and_value(given: &Given) -> Option<(String, String)> {
    let text = given.text();
    let (key, value) = match given.option.key {
        Some(key) => (key, &*text),
        None if given.option.name == "--conf" => text.split_once('=')?,
        None => return None,
    };
    Some((key.to_owned(), value.to_owned()))
}

/// Whether Spark drops this flag or variable for this master and deploy mode.
pub fn is_dropped(setting: &Setting, target: &Target) -> bool {
    let scope = match setting.origin {
        Origin::Option(name, Some(_)) => SparkOption::named(name).map(|option| option.scope),
        // Only the launcher reads it, for the JVM that it starts itself.
        Origin::Variable("SPARK_MEM") => return target.mode == DeployMode::Cluster,
        Origin::Variable("SPARK_YARN_APP_NAME") => return target.master != Master::Yarn,
        Origin::Variable(name) => VARIABLES.iter().find(|variable| variable.0 == name).map(|variable| variable.2),
        _ => setting.jobs_flag().map(|option| option.scope),
    };
    scope.is_some_and(|scope| !scope.includes(target))
}

impl Source {
    /// Whether a master or deploy mode from here may lose to one that we cannot see: a site file's, or a script's.
    pub fn may_lose_unseen(self, install: &Install) -> bool {
        install.hides_site() && self == Source::Environment || install.unread.is_some() && self < Source::Flag
    }
}
