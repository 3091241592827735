//! The nodes on which an executor may run.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::list::{Amount, Resources};
use super::pods::Use;
use crate::shape::Nodes;
use crate::spark::conf::Conf;

#[derive(Deserialize)]
pub struct Node {
    metadata: Metadata,
    #[serde(default)]
    spec: Spec,
    #[serde(default)]
    status: Status,
}

#[derive(Deserialize)]
struct Metadata {
    name: String,
    #[serde(default)]
    labels: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    unschedulable: bool,
    taints: Vec<Taint>,
}

#[derive(Deserialize)]
struct Taint {
    effect: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    allocatable: Resources,
    conditions: Vec<Condition>,
}

#[derive(Deserialize)]
struct Condition {
    r#type: String,
    status: String,
}

/// The labels that Spark demands of an executor's node.
pub fn selectors(conf: &Conf) -> BTreeMap<&str, &str> {
    conf.under("spark.kubernetes.node.selector.")
        .chain(conf.under("spark.kubernetes.executor.node.selector."))
        .collect()
}

impl Node {
    pub fn name(&self) -> &str {
        &self.metadata.name
    }

    pub fn allocatable(&self) -> Amount {
        self.status.allocatable.into()
    }

    /// Why no executor can run here. Spark's pods tolerate no taint.
    pub fn obstacle(&self, selectors: &BTreeMap<&str, &str>) -> Option<&'static str> {
        let label = |name: &str| self.metadata.labels.get(name).map(String::as_str);
        let is_ready = |condition: &Condition| condition.r#type == "Ready" && condition.status == "True";
        if selectors.iter().any(|(&name, &value)| label(name) != Some(value)) {
            Some("outside Spark's node selectors")
        } else if self.spec.unschedulable {
            Some("cordoned")
        } else if !self.status.conditions.iter().any(is_ready) {
            Some("not ready")
        } else if self.spec.taints.iter().any(|taint| taint.effect != "PreferNoSchedule") {
            Some("tainted")
        } else {
            None
        }
    }

    pub fn room(&self, used: Use) -> Nodes {
        Nodes {
            name: self.metadata.name.clone(),
            count: 1,
            capacity: self.allocatable().room_after(used.for_good),
            free: self.allocatable().room_after(used.requested),
            free_pods: self.status.allocatable.pods.map(|pods| pods.saturating_sub(used.pods)),
        }
    }
}
