//! Fits the shipped profile `with-comet` to the launch's other settings, its Spark and its manager.

use crate::install::Install;
use crate::runtime::{comet, items};
use crate::settings::{Form, Setting};
use crate::spark::key::{self, Key};
use crate::spark::master::Master;
use crate::spark::version::Version;

const SHUFFLE_MANAGER: &str = "spark.shuffle.manager";
const SHUFFLE_STORAGE: &str = "spark.shuffle.sort.io.plugin.class";
const NEEDS_JAR_ON_NODES: &str = "which on Spark 3 needs the jar on every node; put it there, and name it as in \
                                  --jars local:/opt/comet-spark.jar";

/// `offered` is weakest first, and its appended values are not yet joined. It gives back notes.
pub fn fit(offered: &mut Vec<Setting>, install: &Install, master: &Master) -> Vec<String> {
    let Some(of_profile) = offered.iter().find(|setting| comet::is_of_profile(setting)).cloned() else {
        return Vec::new();
    };
    let setting =
        |key: &str, value: &str| Setting::new(&key.into(), value, of_profile.source, of_profile.origin.clone());
    let mut added = Vec::new();
    let mut notes = Vec::new();

    let is_installed = install.jars.names().iter().any(|name| comet::is_jar(name));
    let is_named = [&key::JARS, &key::PACKAGES, &key::DRIVER_CLASS_PATH]
        .into_iter()
        .any(|key| jars(offered, key).any(|(part, _)| !comet::is_of_profile(part)));
    if is_installed || is_named {
        offered.retain(|setting| setting.key != key::PACKAGES || !comet::is_of_profile(setting));
    }

    // An executor of Spark 3 makes its shuffle manager before it fetches the job's jars.
    let is_on_class_path = is_installed || jars(offered, &key::EXECUTOR_CLASS_PATH).next().is_some();
    let mut obstacle = other_shuffle(offered).map(|it| format!("since {} is set ({})", it.key, it.origin));
    if obstacle.is_none() && install.version() < Version(4, 0) && *master != Master::Local && !is_on_class_path {
        match path_on_executors(offered, master) {
            Some(path) => added.push(Setting { form: Form::Append, ..setting(&key::EXECUTOR_CLASS_PATH, &path) }),
            None => obstacle = Some(NEEDS_JAR_ON_NODES.to_owned()),
        }
    }
    if let Some(obstacle) = obstacle {
        offered.retain(|setting| *setting.key != *SHUFFLE_MANAGER || !comet::is_of_profile(setting));
        added.push(setting("spark.comet.shuffle.enabled", "false"));
        notes.push(format!("Comet runs without its shuffle, {obstacle}"));
    }

    let at = offered.iter().position(comet::is_of_profile).unwrap_or_default();
    offered.splice(at..at, added);
    notes
}

/// A remote shuffle service must stay, and Comet turns itself off if its shuffle is on under another manager.
fn other_shuffle(offered: &[Setting]) -> Option<&Setting> {
    let strongest = |key: &str| offered.iter().rfind(|it| *it.key == *key && !comet::is_of_profile(it));
    let is_sparks = |it: &Setting| it.value.starts_with("org.apache.spark.shuffle.sort.") || it.value.ends_with("sort");
    let wins = |manager: &Setting| in_force(offered, SHUFFLE_MANAGER).any(|winner| std::ptr::eq(winner, manager));
    match strongest(SHUFFLE_MANAGER) {
        Some(manager) if manager.value.contains("Comet") => None,
        Some(manager) if wins(manager) || !is_sparks(manager) => Some(manager),
        _ => strongest(SHUFFLE_STORAGE).filter(|storage| !is_sparks(storage)),
    }
}

/// The strongest value of a key, and all that is appended to it.
fn in_force<'a>(offered: &'a [Setting], key: &'a str) -> impl Iterator<Item = &'a Setting> {
    let of_key = move || offered.iter().filter(move |setting| *setting.key == *key);
    let is_appended = |setting: &&Setting| matches!(setting.form, Form::Append);
    of_key().rfind(|setting| !is_appended(setting)).into_iter().chain(of_key().filter(is_appended))
}

/// Comet's jars or packages in a list, each with the setting that names it.
fn jars<'a>(offered: &'a [Setting], key: &'a Key) -> impl Iterator<Item = (&'a Setting, &'a str)> {
    in_force(offered, key).flat_map(|setting| {
        let jars = setting.value.split(key.separator()).flat_map(items).filter(|item| comet::is_jar(item));
        jars.map(move |jar| (setting, jar))
    })
}

/// Where an executor finds the jar as it starts. YARN puts each of a job's jars in the container's folder.
fn path_on_executors(offered: &[Setting], master: &Master) -> Option<String> {
    let jar = jars(offered, &key::JARS).next().map(|(_, jar)| jar);
    if let Some(path) = jar.and_then(|jar| jar.strip_prefix("local:")) {
        return Some(format!("/{}", path.trim_start_matches('/')));
    }
    if *master != Master::Yarn {
        return None;
    }
    if let Some(jar) = jar {
        return jar.rsplit(['/', '#']).next().map(str::to_owned);
    }
    let (_, package) = jars(offered, &key::PACKAGES).next()?;
    // Ivy's name for its copy.
    Some(format!("{}.jar", package.replacen(':', "_", 1).replacen(':', "-", 1)))
}
