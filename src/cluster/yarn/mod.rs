//! YARN: the ResourceManager's nodes, queues and own configuration, found through Hadoop's files.

mod address;
mod allocation;
mod nodes;
mod queue;
mod site;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use allocation::CAPACITY;
use nodes::{Labels, Node, NodesPage};
use queue::{Partition, SchedulerPage};
use url::Url;

use super::detection::{Detection, Pending};
use super::fault::Answer;
use super::query::Query;
use super::reply::Reply;
use super::shape::{Limit, Limits, Shape};
use super::web;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::install::hadoop_site::{Site, Unreadable, YARN_SITE};
use crate::spark::conf::Conf;
use crate::spark::key::{DEPLOY_MODE, DRIVER_CLASS_PATH, YARN_QUEUE};
use crate::spark::master::Master;
use crate::sys::user;

pub fn detect(detection: &Detection, query: &Query) -> Result<Shape> {
    let (site, unread) = client_site(query);
    let servers = address::resource_managers(&site)
        .map_err(|error| unread.first().map_or(error, |file| Error::new(file.to_string())))?;
    let login = login(detection, query);
    let user = query.proxy_user.or(query.env.text("HADOOP_PROXY_USER")).unwrap_or(&login).to_owned();
    let pages = detection
        .first(&servers, move |detection, server| ask(detection, &server, &login))
        .map_err(|faults| web::all_failed("the ResourceManager", &servers, &faults))?;
    let mut shape = shape(pages, site, query.conf, &user)?;
    // The ResourceManager has told its maximum, but mappings of users to queues are only in the files.
    shape.notes.append(&mut shape.limits.unread);
    shape.notes.extend(unread.iter().map(|error| format!("{error}, so its settings are not counted")));
    Ok(shape)
}

pub fn configured_limits(query: &Query) -> Limits {
    let (site, unread) = client_site(query);
    let queue = query.conf.get(&YARN_QUEUE).unwrap_or("default");
    let mut limits = allocation::limits(&site, allocation::names_fair_scheduler(&site), queue);
    // A launch that states the limit itself needs no file to tell it.
    if !query.conf.has(&format!("spark.hadoop.{}", allocation::MAX_MEMORY)) {
        limits.unread.extend(unread.iter().map(Unreadable::to_string));
    }
    limits
}

/// One of Hadoop's properties, as a launch on YARN with these settings would have it.
pub fn hadoop_property(conf: &Conf, env: &Env, name: &str) -> Option<String> {
    let spark_conf_dir = env.path("SPARK_CONF_DIR");
    client_site(&Query { master: &Master::Yarn, conf, env, proxy_user: None, spark_conf_dir }).0.get(name)
}

/// The files on Spark's class path, under the launch's `spark.hadoop.*`, and why any of them could not be read.
fn client_site(query: &Query) -> (Site, Vec<Unreadable>) {
    let folders = class_path(query);
    let mut site = Site::new(query.env);
    let mut unread = Vec::new();
    for name in ["core-site.xml", YARN_SITE, "resource-types.xml"] {
        unread.extend(site.add_resource(&folders, name).err());
    }
    if !allocation::names_fair_scheduler(&site) {
        unread.extend(site.add_resource(&folders, "capacity-scheduler.xml").err());
    }
    for (name, value) in query.conf.under("spark.hadoop.") {
        site.set(name, value);
    }
    (site, unread)
}

/// In the order of Spark's launcher, which splits each part at `:`.
fn class_path(query: &Query) -> Vec<PathBuf> {
    let is_client = query.conf.get(&DEPLOY_MODE) != Some("cluster");
    let drivers = if is_client { query.conf.get(&DRIVER_CLASS_PATH).map(Path::new) } else { None };
    let variables = ["HADOOP_CONF_DIR", "YARN_CONF_DIR", "SPARK_DIST_CLASSPATH"].map(|name| query.env.path(name));
    let lists = [drivers, query.spark_conf_dir].into_iter().chain(variables).flatten();
    // A vendor's class path has dozens of entries that stand for jars, and each would cost a launch several lookups.
    let is_jars = |entry: &Path| entry.ends_with("*") || entry.extension().is_some_and(|ending| ending == "jar");
    lists.flat_map(std::env::split_paths).filter(|entry| !entry.as_os_str().is_empty() && !is_jars(entry)).collect()
}

/// Who Hadoop takes the launcher for.
fn login(detection: &Detection, query: &Query) -> String {
    let principal = query.conf.get("spark.kerberos.principal").and_then(|principal| principal.split(['/', '@']).next());
    principal.map(String::from).or_else(|| user::names(query.env, detection.time_left()).next()).unwrap_or_default()
}

struct Pages {
    nodes: Vec<Node>,
    scheduler: SchedulerPage,
    /// The server's own configuration, which some sites show only to administrators.
    site: Answer<Site>,
    non_exclusive_labels: Answer<BTreeSet<String>>,
}

fn ask(detection: &Detection, server: &Url, login: &str) -> Answer<Pages> {
    fn page<T: Send + 'static>(
        detection: &Detection,
        url: Url,
        accept: &'static str,
        read: fn(Reply) -> Answer<T>,
    ) -> Pending<T> {
        detection.start(move |detection| web::get(detection, &url, accept, read))
    }
    let url = |path| {
        let mut url = server.clone();
        url.set_path(path);
        // Hadoop's "simple" authentication, for sites that turn anonymous access off.
        url.query_pairs_mut().append_pair("user.name", login);
        url
    };
    let json = "application/json";
    let nodes =
        page(detection, url("/ws/v1/cluster/nodes"), json, |reply| reply.json::<NodesPage>("YARN's list of nodes"));
    let scheduler = page(detection, url("/ws/v1/cluster/scheduler"), json, |reply| reply.json("YARN's list of queues"));
    let site = page(detection, url("/conf"), "application/xml", |reply| Site::from_page(reply));
    let nodes = nodes.wait()?.into_nodes();
    let non_exclusive_labels = if nodes.iter().all(|node| node.label().is_empty()) {
        Ok(BTreeSet::new())
    } else {
        let labels = page(detection, url("/ws/v1/cluster/get-node-labels"), json, |reply| reply.json("YARN's labels"));
        labels.wait().map(|page| nodes::non_exclusive_labels(&page))
    };
    Ok(Pages { nodes, scheduler: scheduler.wait()?, site: site.wait(), non_exclusive_labels })
}

fn shape(pages: Pages, mut site: Site, conf: &Conf, user: &str) -> Result<Shape> {
    let mut notes = Vec::new();
    // The server's page leaves out capacity-scheduler.xml, so this machine's files still count beneath it.
    match pages.site {
        Ok(servers) => site.overlay(servers),
        Err(fault) => notes.push(format!("cannot read YARN's settings ({fault}), so this machine's copy is used")),
    }
    let placement = pages.scheduler.place(conf.get(&YARN_QUEUE).unwrap_or("default"), user, &site, &mut notes);

    let is_fair = pages.scheduler.is_fair();
    let mut limits = allocation::limits(&site, is_fair, &placement.path());
    if let Some(max) = placement.maximum_allocation() {
        // The running scheduler has the last word. A setting that agrees with it says where to change it.
        limits.max_memory.take_if(|limit| limit.value != max.memory);
        limits.max_millicores.take_if(|limit| limit.value != max.millicores);
        let origin = format!("the maximum allocation of queue {}", placement.path());
        Limit::lower(&mut limits.max_memory, Some(max.memory), &origin);
        Limit::lower(&mut limits.max_millicores, Some(max.millicores), &origin);
    }
    // A stale file must not cap what the scheduler says that it grants.
    limits.rounds_up_to.take_if(|most| limits.max_memory.as_ref().is_some_and(|limit| limit.value > *most));
    if limits.max_memory.is_none() {
        return Err(Error::new("neither the ResourceManager nor yarn-site.xml tells YARN's maximum allocation"));
    }

    let labels = if pages.scheduler.is_capacity() {
        let non_exclusive = pages.non_exclusive_labels.unwrap_or_else(|fault| {
            notes.push(format!("cannot read YARN's node labels ({fault}), so each counts as exclusive"));
            BTreeSet::new()
        });
        Labels::new(conf, &site, placement.default_label(), non_exclusive)
    } else {
        Labels::default()
    };
    let label = labels.executors.as_str();
    let size = labels.partition_size(&pages.nodes);
    let calculator = site.get(&format!("{CAPACITY}resource-calculator"));
    limits.places_by_cores = (pages.scheduler.places_by_cores(label, size, limits.memory_step))
        .or(calculator.map(|class| !class.ends_with("DefaultResourceCalculator")))
        // Where nothing tells, counting cores asks for no more than will be granted.
        .unwrap_or_else(|| pages.nodes.iter().all(|node| !node.has_overbooked_cores()));
    // Even where it places by memory alone, YARN refuses more vcores than any node has.
    let most_cores = pages.nodes.iter().map(|node| node.capacity().millicores).max().filter(|&most| most > 0);
    Limit::lower(&mut limits.max_millicores, most_cores, "the largest node");
    let partition = Partition { label, size, step: limits.memory_step, places_by_cores: limits.places_by_cores };
    let share = placement.share(user, &partition);
    let mut shape = labels.shape(&pages.nodes);
    notes.append(&mut shape.notes);
    notes.extend(placement.masters_note(&labels.master, limits.min.memory.max(limits.memory_step)));
    Ok(Shape { limits, share, notes, ..shape })
}
