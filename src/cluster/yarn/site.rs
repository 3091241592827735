//! Hadoop's configuration: in this machine's files, and as a ResourceManager shows its own.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::allocation;
use crate::base::env::Env;
use crate::cluster::error::{Answer, DetectError, one_line};
use crate::cluster::reply::Reply;
use crate::install::hadoop_site::{Site, Unreadable, YARN_SITE};
use crate::spark::conf::Conf;
use crate::spark::key::DRIVER_CLASS_PATH;

const MAX_PAGE_BYTES: u64 = 16 << 20;

/// The files on Spark's class path, under the launch's `spark.hadoop.*`, and why any of them could not be read.
pub fn of_client(conf: &Conf, env: &Env, spark_conf_dir: Option<&Path>) -> (Site, Vec<Unreadable>) {
    let folders = class_path(conf, env, spark_conf_dir);
    let mut site = Site::new(env);
    let mut unread = Vec::new();
    for name in ["core-site.xml", YARN_SITE, "resource-types.xml"] {
        unread.extend(site.add_resource(&folders, name).err());
    }
    if !allocation::names_fair_scheduler(&site) {
        unread.extend(site.add_resource(&folders, "capacity-scheduler.xml").err());
    }
    for (name, value) in conf.under("spark.hadoop.") {
        site.set(name, value);
    }
    (site, unread)
}

/// In the order of Spark's launcher, which splits each part at `:`.
fn class_path(conf: &Conf, env: &Env, spark_conf_dir: Option<&Path>) -> Vec<PathBuf> {
    let drivers = if conf.is_cluster_mode() { None } else { conf.get(&DRIVER_CLASS_PATH).map(Path::new) };
    let variables = ["HADOOP_CONF_DIR", "YARN_CONF_DIR", "SPARK_DIST_CLASSPATH"].map(|name| env.path(name));
    let lists = [drivers, spark_conf_dir].into_iter().chain(variables).flatten();
    // A vendor's class path has dozens of entries that stand for jars, and each would cost a launch several lookups.
    let is_jars = |entry: &Path| entry.ends_with("*") || entry.extension().is_some_and(|ending| ending == "jar");
    lists.flat_map(std::env::split_paths).filter(|entry| !entry.as_os_str().is_empty() && !is_jars(entry)).collect()
}

/// The page may not make us read a file.
pub fn of_server(page: Reply) -> Answer<Site> {
    let mut bytes = Vec::new();
    if page.take(MAX_PAGE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_PAGE_BYTES {
        return Err(DetectError::Other(format!("it is over {} MiB", MAX_PAGE_BYTES >> 20)));
    }
    let mut site = Site::default();
    site.add_text(&String::from_utf8_lossy(&bytes), None)
        .map_err(|cause| DetectError::Other(one_line(&cause.to_string())))?;
    Ok(site)
}
