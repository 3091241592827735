//! The nodes on which a pod of Spark may run.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::amount::{Amount, Resources, Use};
use crate::cluster::shape::Nodes;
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
    #[serde(default)]
    annotations: Annotations,
}

#[derive(Default, Deserialize)]
struct Annotations {
    #[serde(rename = "cluster-autoscaler.kubernetes.io/scale-down-disabled")]
    scale_down_disabled: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    unschedulable: bool,
    taints: Vec<Taint>,
}

#[derive(Deserialize)]
struct Taint {
    #[serde(default)]
    key: String,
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

/// What a kind of pod demands of its node.
pub struct Demands<'a> {
    labels: BTreeMap<&'a str, &'a str>,
    /// Only a pod template can give Spark's pods a toleration.
    may_tolerate_taints: bool,
}

impl<'a> Demands<'a> {
    pub fn of_executor(conf: &'a Conf) -> Self {
        Self { labels: selectors(conf, "spark.kubernetes.executor.node.selector."), may_tolerate_taints: false }
    }

    /// `None` in client mode, where the driver is no pod of this launch.
    pub fn of_driver(conf: &'a Conf) -> Option<Self> {
        conf.is_cluster_mode().then(|| Self {
            labels: selectors(conf, "spark.kubernetes.driver.node.selector."),
            may_tolerate_taints: conf.has("spark.kubernetes.driver.podTemplateFile"),
        })
    }
}

/// A pod's own selector replaces the common one for the same label.
fn selectors<'a>(conf: &'a Conf, own_prefix: &'a str) -> BTreeMap<&'a str, &'a str> {
    conf.under("spark.kubernetes.node.selector.").chain(conf.under(own_prefix)).collect()
}

impl Node {
    pub fn name(&self) -> &str {
        &self.metadata.name
    }

    pub fn allocatable(&self) -> Amount {
        self.status.allocatable.into()
    }

    pub fn label(&self, name: &str) -> Option<&str> {
        self.metadata.labels.get(name).map(String::as_str)
    }

    pub fn taints(&self) -> impl Iterator<Item = &str> {
        self.spec.taints.iter().map(|taint| taint.key.as_str())
    }

    pub fn is_annotated_by_cluster_autoscaler(&self) -> bool {
        self.metadata.annotations.scale_down_disabled.is_some()
    }

    /// Why such a pod cannot run here.
    pub fn obstacle(&self, pod: &Demands) -> Option<&'static str> {
        let is_ready = |condition: &Condition| condition.r#type == "Ready" && condition.status == "True";
        if pod.labels.iter().any(|(&name, &value)| self.label(name) != Some(value)) {
            Some("outside Spark's node selectors")
        } else if self.spec.unschedulable {
            Some("cordoned")
        } else if !self.status.conditions.iter().any(is_ready) {
            Some("not ready")
        } else if !pod.may_tolerate_taints && self.spec.taints.iter().any(|taint| taint.effect != "PreferNoSchedule") {
            Some("tainted")
        } else {
            None
        }
    }

    pub fn room(&self, used: Use) -> Nodes {
        Nodes {
            name: self.metadata.name.clone(),
            count: 1,
            capacity: self.allocatable().room_after(used.permanent),
            free: self.allocatable().room_after(used.requested),
            free_pods: self.status.allocatable.pods.map(|pods| pods.saturating_sub(used.pods)),
        }
    }
}
