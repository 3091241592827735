//! YARN's nodes, and which of them the node labels give to a launch.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;

use super::queue::room;
use crate::cluster::nodes::{self, Takes};
use crate::cluster::shape::{Nodes, Room, Shape};
use crate::install::hadoop_site::Site;
use crate::spark::conf::Conf;
use crate::spark::master::Manager;

const EXECUTOR_LABEL: &str = "spark.yarn.executor.nodeLabelExpression";
const MASTER_LABEL: &str = "spark.yarn.am.nodeLabelExpression";
/// Hadoop's setting, and EMR's older one.
const SITES_MASTER_LABEL: [&str; 2] = [
    "yarn.resourcemanager.node-labels.am.default-node-label-expression",
    "yarn.node-labels.am.default-node-label-expression",
];
const MASTERS_MAY_BORROW: &str = "yarn.resourcemanager.node-labels.am.allow-non-exclusive-allocation";

#[derive(Deserialize)]
pub struct NodesPage {
    #[serde(deserialize_with = "Option::deserialize")]
    nodes: Option<NodeList>,
}

#[derive(Deserialize)]
struct NodeList {
    #[serde(default)]
    node: Vec<Node>,
}

impl NodesPage {
    pub fn into_nodes(self) -> Vec<Node> {
        self.nodes.map(|nodes| nodes.node).unwrap_or_default()
    }
}

/// What is left is negative on a node that is overcommitted.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    id: String,
    state: String,
    #[serde(default)]
    node_labels: Vec<String>,
    #[serde(default, rename = "usedMemoryMB")]
    used_memory: i64,
    #[serde(default, rename = "availMemoryMB")]
    available_memory: i64,
    #[serde(default)]
    used_virtual_cores: i64,
    #[serde(default)]
    available_virtual_cores: i64,
}

impl Node {
    pub fn capacity(&self) -> Room {
        let cores = self.used_virtual_cores.saturating_add(self.available_virtual_cores);
        room(cores, self.used_memory.saturating_add(self.available_memory))
    }

    pub fn has_overbooked_cores(&self) -> bool {
        self.available_virtual_cores < 0
    }

    /// A node has at most one. The default partition's is empty.
    pub fn label(&self) -> &str {
        self.node_labels.first().map_or("", String::as_str)
    }

    fn is_running(&self) -> bool {
        self.state == "RUNNING"
    }
}

/// The labels in `/ws/v1/cluster/get-node-labels` that are not exclusive. Older releases write a lone label with no
/// list around it, and `false` as text.
pub fn non_exclusive_labels(page: &Value) -> BTreeSet<String> {
    let listed = &page["nodeLabelInfo"];
    let labels = listed.as_array().map_or(std::slice::from_ref(listed), Vec::as_slice);
    let non_exclusive = labels.iter().filter(|label| label["exclusivity"] == false || label["exclusivity"] == "false");
    non_exclusive.filter_map(|label| label["name"].as_str()).map(String::from).collect()
}

/// The labels that a launch's containers ask for.
#[derive(Default)]
pub struct Labels {
    pub executors: String,
    pub master: String,
    /// Their nodes also take containers that ask for no label.
    non_exclusive: BTreeSet<String>,
    may_master_borrow: bool,
    /// Only the capacity scheduler heeds labels.
    are_heeded: bool,
}

impl Labels {
    pub fn new(conf: &Conf, site: &Site, queues_default: Option<&str>, non_exclusive: BTreeSet<String>) -> Self {
        let sites_default = SITES_MASTER_LABEL.iter().find_map(|name| site.get(name));
        let label = |asked: Option<&str>| asked.or(queues_default).unwrap_or_default().trim().to_owned();
        Self {
            executors: label(conf.get(EXECUTOR_LABEL)),
            master: label(conf.get(MASTER_LABEL).or(sites_default.as_deref())),
            non_exclusive,
            may_master_borrow: site.is_on(MASTERS_MAY_BORROW),
            are_heeded: true,
        }
    }

    /// The room under the executors' own label, of which a queue's capacity is a part.
    pub fn partition_size(&self, nodes: &[Node]) -> Room {
        let own = nodes.iter().filter(|node| node.is_running() && self.is_under(node, &self.executors));
        own.fold(Room::default(), |sum, node| sum.plus(node.capacity()))
    }

    pub fn shape(&self, nodes: &[Node]) -> Shape {
        let mut usable = Vec::new();
        let mut reasons = Vec::new();
        for node in nodes {
            if !node.is_running() {
                reasons.push("not running");
                continue;
            }
            let takes = self.takes(node);
            if !takes.executors {
                reasons.push("under another node label");
            }
            let capacity = node.capacity();
            let free = room(node.available_virtual_cores, node.available_memory);
            usable.push((takes, Nodes { name: node.id.clone(), count: 1, capacity, free, free_pods: None }));
        }
        let mut notes = Vec::from_iter(nodes::left_out(reasons));
        if !usable.is_empty() && !usable.iter().any(|(takes, _)| takes.companion) {
            let nodes =
                if self.master.is_empty() { "without a label".into() } else { format!("with label {}", self.master) };
            notes.push(format!("the application master waits for a node {nodes}; {MASTER_LABEL} chooses its label"));
        }
        Shape { notes, ..nodes::shape(Manager::Yarn, usable, self.master == self.executors) }
    }

    fn takes(&self, node: &Node) -> Takes {
        let lends_to = |asked: &str| asked.is_empty() && self.non_exclusive.contains(node.label());
        Takes {
            executors: self.is_under(node, &self.executors) || lends_to(&self.executors),
            companion: self.is_under(node, &self.master) || self.may_master_borrow && lends_to(&self.master),
            is_borrowed: lends_to(&self.executors),
        }
    }

    fn is_under(&self, node: &Node, label: &str) -> bool {
        !self.are_heeded || node.label() == label
    }
}
