//! Kubernetes: the nodes less their pods, and the namespace's quotas and limit ranges.

mod kubectl;
mod list;
mod namespace;
mod nodes;
mod pods;

use std::collections::BTreeMap;
use std::time::Duration;

use url::Url;
use url::form_urlencoded::byte_serialize;

use super::errand::{Errand, Pending, TOO_SLOW, one_line};
use super::{left_out, web};
use crate::error::{Error, Result};
use crate::shape::{Limits, Nodes, Room, Shape};
use crate::spark::conf::Conf;
use crate::spark::master::Manager;
use kubectl::Kubectl;
use list::{Amount, List, Tally};
use namespace::{LimitRange, Quota};
use nodes::Node;
use pods::{Use, UseByNode};

const NAMESPACE: &str = "spark.kubernetes.namespace";
/// An executor that fills a whole node never starts beside DaemonSets, so where they are hidden they get this much.
const USUAL_DAEMONS: Amount = Amount { millicores: 500, bytes: 1 << 30 };
/// Answered from the API server's cache, so that a launch puts no load on etcd.
const CACHED: &str = "resourceVersion=0";
const UNFINISHED: &str = "fieldSelector=status.phase!%3DSucceeded,status.phase!%3DFailed";
/// How long after the nodes the pods may arrive before we prepare to do without them.
const PATIENCE_FOR_PODS: Duration = Duration::from_millis(250);

pub fn detect(errand: &Errand, server: &str, conf: &Conf) -> Result<Shape> {
    let server = Url::parse(server).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let server = server.ok_or_else(|| Error::new("the master URL does not name an HTTP or HTTPS server"))?;
    ask(errand, &server, conf)
        .map_err(|fault| Error::new(format!("cannot ask Kubernetes at {}: {fault}", web::name(&server))))
}

fn ask(errand: &Errand, server: &Url, conf: &Conf) -> Result<Shape> {
    let namespace = conf.get(NAMESPACE).unwrap_or("default");
    if namespace.is_empty() || !namespace.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')) {
        return Err(Error::new(format!("{NAMESPACE} is not the name of a namespace")));
    }
    let (kubectl, _kubeconfig) = Kubectl::open(errand, server, conf)?;
    let api = Api { errand, kubectl };
    let quotas = api.list::<Vec<Quota>>(format!("namespaces/{namespace}/resourcequotas"));
    let ranges = api.list::<Vec<LimitRange>>(format!("namespaces/{namespace}/limitranges"));
    let mut notes = Vec::new();
    let (nodes, unseen) = nodes(&api, conf, &mut notes)?.unzip();
    let quotas = unless_forbidden(quotas.wait(), &format!("the quotas of namespace {namespace}"), &mut notes)?;
    let ranges = unless_forbidden(ranges.wait(), &format!("the limit ranges of namespace {namespace}"), &mut notes)?;
    if nodes.is_none() && quotas.is_none() && ranges.is_none() {
        return Err(Error::new(notes.join("; ")));
    }
    let limits = Limits { unseen: unseen.unwrap_or_default(), ..namespace::limits(&ranges.unwrap_or_default()) };
    let share = namespace::share(&quotas.unwrap_or_default());
    Ok(Shape { manager: Manager::Kubernetes, nodes, limits, share, notes })
}

struct Api<'a> {
    errand: &'a Errand,
    kubectl: Kubectl,
}

impl Api<'_> {
    fn list<T: Tally + Send + 'static>(&self, path: String) -> Pending<T> {
        let kubectl = self.kubectl.clone();
        self.errand.start(move |errand| {
            let list = kubectl.get(errand, &format!("/api/v1/{path}"), |reply| reply.json::<List<T>>("the API's"))?;
            Ok(list.items)
        })
    }
}

fn is_forbidden(fault: &Error) -> bool {
    fault.message.starts_with("Error from server (Forbidden)")
}

/// Many users may see only part. Any other fault could hide a limit, so it ends detection.
fn unless_forbidden<T>(outcome: Result<T>, what: &str, notes: &mut Vec<String>) -> Result<Option<T>> {
    match outcome {
        Err(fault) if is_forbidden(&fault) => {
            notes.push(format!("you may not list {what}"));
            Ok(None)
        }
        outcome => outcome.map(Some),
    }
}

/// The nodes for executors, if they may be listed, and the room to leave on each for what cannot be seen.
fn nodes(api: &Api, conf: &Conf, notes: &mut Vec<String>) -> Result<Option<(Vec<Nodes>, Room)>> {
    let nodes = api.list::<Vec<Node>>(format!("nodes?{CACHED}"));
    let pods = api.list::<UseByNode>(format!("pods?{CACHED}&{UNFINISHED}"));
    let Some(mut nodes) = unless_forbidden(nodes.wait(), "nodes", notes)? else { return Ok(None) };
    let selectors = nodes::selectors(conf);
    notes.extend(left_out::note(nodes.iter().filter_map(|node| node.obstacle(&selectors))));
    nodes.retain(|node| node.obstacle(&selectors).is_none());
    Ok(Some(rooms(api, &nodes, pods, notes)))
}

/// Where all the pods cannot arrive in time, those of one node still tell what DaemonSets take from each.
fn rooms(api: &Api, nodes: &[Node], pods: Pending<UseByNode>, notes: &mut Vec<String>) -> (Vec<Nodes>, Room) {
    let Some(typical) = most_common(nodes) else { return Default::default() };
    let (pods, sample) = match pods.wait_for(PATIENCE_FOR_PODS.min(api.errand.time_left())) {
        Some(pods) => (pods, None),
        None => {
            let node: String = byte_serialize(typical.name().as_bytes()).collect();
            let sample = api.list::<UseByNode>(format!("pods?{CACHED}&{UNFINISHED},spec.nodeName%3D{node}"));
            (pods.wait(), sample.wait().ok())
        }
    };
    let fault = match pods {
        Ok(pods) => {
            let used = |node: &Node| pods.0.get(node.name()).copied().unwrap_or_default();
            return (Nodes::grouped(nodes.iter().map(|node| node.room(used(node)))), Room::default());
        }
        Err(fault) if is_forbidden(&fault) => "you may not list every namespace's pods".into(),
        Err(fault) if fault.message == TOO_SLOW => "the list of pods did not arrive in time".into(),
        Err(fault) => format!("the pods could not be listed ({})", one_line(&fault.message)),
    };
    let for_good = sample.map(|sample| sample.0.get(typical.name()).copied().unwrap_or_default().for_good);
    let daemons = if for_good.is_some() { "the DaemonSets seen on one" } else { "half a core and 1g for DaemonSets" };
    notes.push(format!("{fault}, so the nodes count as empty but for {daemons}"));
    let used = Use { pods: 0, requested: for_good.unwrap_or(USUAL_DAEMONS), for_good: for_good.unwrap_or_default() };
    (Nodes::grouped(nodes.iter().map(|node| node.room(used))), used.requested.room_after(used.for_good))
}

fn most_common(nodes: &[Node]) -> Option<&Node> {
    let mut kinds = BTreeMap::new();
    for node in nodes {
        kinds.entry(node.allocatable().room_after(Default::default())).or_insert((0, node)).0 += 1;
    }
    kinds.into_values().max_by_key(|(count, _)| *count).map(|(_, node)| node)
}
