//! Signs that something adds nodes for pods that wait. No API says so, and each user may see only some of the signs.

use serde::Deserialize;

use super::list::Named;
use super::nodes::Node;

pub const API_GROUPS: &str = "/apis";
/// The cluster autoscaler writes this, also where GKE or AKS runs it out of sight.
pub const STATUS: &str = "/api/v1/namespaces/kube-system/configmaps/cluster-autoscaler-status";

const KARPENTER: &str = "Karpenter";
const CLUSTER_AUTOSCALER: &str = "the cluster autoscaler";
const AUTOPILOT: &str = "GKE Autopilot";

/// A node's label, how its value starts, and what made the node. EKS Auto Mode and AKS's provisioning are Karpenter.
const NODE_LABELS: [(&str, &str, &str); 7] = [
    ("karpenter.sh/nodepool", "", KARPENTER),
    ("karpenter.sh/provisioner-name", "", KARPENTER),
    ("eks.amazonaws.com/compute-type", "auto", "EKS Auto Mode"),
    ("eks.amazonaws.com/compute-type", "fargate", "Fargate"),
    ("cloud.google.com/gke-nodepool", "nap-", "GKE's node auto-provisioning"),
    ("spotinst.io/node-lifecycle", "", "Spot Ocean"),
    ("provisioner.cast.ai/managed-by", "", "Cast AI"),
];
/// The cluster autoscaler puts these on a node that it means to remove.
const TAINTS: [&str; 2] = ["ToBeDeletedByClusterAutoscaler", "DeletionCandidateOfClusterAutoscaler"];
/// The labels of node pools that a cloud manages, where an autoscaler is usual.
const MANAGED_POOLS: [&str; 5] = [
    "cloud.google.com/gke-nodepool",
    "kubernetes.azure.com/agentpool",
    "kubernetes.azure.com/cluster",
    "eks.amazonaws.com/nodegroup",
    "doks.digitalocean.com/node-pool",
];

pub fn of_node(node: &Node) -> Option<&'static str> {
    let is_labelled = |(name, start, _): &&(&str, &str, _)| node.label(name).is_some_and(|it| it.starts_with(start));
    if let Some((_, _, autoscaler)) = NODE_LABELS.iter().find(is_labelled) {
        Some(autoscaler)
    } else if node.name().starts_with("gk3-") {
        Some(AUTOPILOT)
    } else if node.taints().any(|key| TAINTS.contains(&key)) || node.is_annotated_by_cluster_autoscaler() {
        Some(CLUSTER_AUTOSCALER)
    } else {
        None
    }
}

pub fn of_pod(name: &str) -> Option<&'static str> {
    // OpenShift runs its cluster-autoscaler-operator whether or not anything scales.
    if name.contains("cluster-autoscaler") && !name.contains("cluster-autoscaler-operator") {
        Some(CLUSTER_AUTOSCALER)
    } else if name.starts_with("karpenter-") {
        Some(KARPENTER)
    } else {
        None
    }
}

/// For a user who cannot read the cluster autoscaler's status.
pub fn of_managed_pool(node: &Node) -> Option<&'static str> {
    MANAGED_POOLS.iter().any(|name| node.label(name).is_some()).then_some("the cloud's autoscaler")
}

/// Every user may list these, and they show Karpenter while it has made no node.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ApiGroups {
    groups: Vec<Named>,
}

impl ApiGroups {
    pub fn autoscaler(&self) -> Option<&'static str> {
        self.groups.iter().any(|group| group.name == "karpenter.sh").then_some(KARPENTER)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Status {
    metadata: Named,
}

impl Status {
    pub fn autoscaler(&self) -> Option<&'static str> {
        (self.metadata.name == "cluster-autoscaler-status").then_some(CLUSTER_AUTOSCALER)
    }
}
