//! YARN: the ResourceManager's nodes, queues and own configuration, found through Hadoop's files.

mod address;
mod allocation;
mod nodes;
mod pages;
mod queue;
mod site;

use std::collections::BTreeSet;

use nodes::NodesPage;
use pages::Pages;
use url::Url;

use super::detection::{Detection, Pending};
use super::error::Answer;
use super::query::Query;
use super::reply::Reply;
use super::shape::{Limits, Shape};
use super::web;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::install::hadoop_site::Unreadable;
use crate::spark::conf::Conf;
use crate::spark::key::YARN_QUEUE;
use crate::sys::user;

pub fn detect(detection: &Detection, query: &Query) -> Result<Shape> {
    let (site, unread) = site::of_client(query.conf, query.env, query.spark_conf_dir);
    let servers = address::resource_managers(&site)
        .map_err(|error| unread.first().map_or(error, |file| Error::new(file.to_string())))?;
    // Who Hadoop takes the launcher for.
    let principal = query.conf.kerberos_user().map(String::from);
    let login = principal.or_else(|| user::names(query.env, detection.time_left()).next()).unwrap_or_default();
    let user = query.proxy_user.or(query.env.text("HADOOP_PROXY_USER")).unwrap_or(&login).to_owned();
    let pages = detection
        .first(&servers, move |detection, server| ask(detection, &server, &login))
        .map_err(|errors| web::all_failed("the ResourceManager", &servers, &errors))?;
    let mut shape = pages::shape(pages, site, query.conf, &user)?;
    // The ResourceManager has told its maximum, but mappings of users to queues are only in the files.
    shape.notes.append(&mut shape.limits.unread);
    shape.notes.extend(unread.iter().map(|error| format!("{error}, so its settings are not counted")));
    Ok(shape)
}

pub fn configured_limits(query: &Query) -> Limits {
    let (site, unread) = site::of_client(query.conf, query.env, query.spark_conf_dir);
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
    let (site, _) = site::of_client(conf, env, env.path("SPARK_CONF_DIR"));
    site.get(name)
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
    let site = page(detection, url("/conf"), "application/xml", site::of_server);
    let nodes = nodes.wait()?.into_nodes();
    let non_exclusive_labels = if nodes.iter().all(|node| node.label().is_empty()) {
        Ok(BTreeSet::new())
    } else {
        let labels = page(detection, url("/ws/v1/cluster/get-node-labels"), json, |reply| reply.json("YARN's labels"));
        labels.wait().map(|page| nodes::non_exclusive_labels(&page))
    };
    Ok(Pages { nodes, scheduler: scheduler.wait()?, site: site.wait(), non_exclusive_labels })
}
