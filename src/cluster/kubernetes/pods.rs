//! What the pods on each node have requested, counted as the scheduler counts it.

use std::collections::HashMap;

use serde::Deserialize;

use super::amount::{Amount, Resources, Use};
use super::autoscaler;
use super::list::Tally;

#[derive(Default)]
pub struct Pods {
    by_node: HashMap<String, Use>,
    /// One that runs as a pod itself.
    pub autoscaler: Option<&'static str>,
}

impl Pods {
    pub fn on(&self, node: &str) -> Use {
        self.by_node.get(node).copied().unwrap_or_default()
    }
}

impl Tally for Pods {
    type Item = Pod;

    fn count(&mut self, pod: Pod) {
        let requested = pod.spec.requested();
        let Some(node) = pod.spec.node_name else { return };
        if matches!(pod.status.phase.as_str(), "Succeeded" | "Failed") {
            return;
        }
        self.autoscaler = self.autoscaler.or_else(|| autoscaler::of_pod(&pod.metadata.name));
        let node = self.by_node.entry(node).or_default();
        node.pods += 1;
        node.requested = node.requested + requested;
        if pod.metadata.owner_references.iter().any(|owner| matches!(owner.kind.as_str(), "DaemonSet" | "Node")) {
            node.permanent = node.permanent + requested;
        }
    }
}

#[derive(Deserialize)]
pub struct Pod {
    metadata: Metadata,
    spec: Spec,
    #[serde(default)]
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    name: String,
    owner_references: Vec<Owner>,
}

#[derive(Deserialize)]
struct Owner {
    kind: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    phase: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    node_name: Option<String>,
    containers: Vec<Container>,
    init_containers: Vec<Container>,
    resources: Requirements,
    overhead: Resources,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Container {
    resources: Requirements,
    restart_policy: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Requirements {
    requests: Resources,
}

impl Spec {
    /// Init containers run one by one before the others, except sidecars, which stay.
    fn requested(&self) -> Amount {
        let mut sidecars = Amount::default();
        let mut start_up = Amount::default();
        for container in &self.init_containers {
            let running = sidecars + container.resources.requests.into();
            start_up = start_up.max(running);
            if container.restart_policy.as_deref() == Some("Always") {
                sidecars = running;
            }
        }
        let steady = self.containers.iter().fold(sidecars, |sum, container| sum + container.resources.requests.into());
        let containers = steady.max(start_up);
        let whole_pod = self.resources.requests;
        let requested = Amount {
            millicores: whole_pod.millicores.unwrap_or(containers.millicores),
            bytes: whole_pod.bytes.unwrap_or(containers.bytes),
        };
        requested + self.overhead.into()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn millicores(spec: Value) -> u64 {
        serde_json::from_value::<Spec>(spec).unwrap().requested().millicores
    }

    #[test]
    fn a_pod_requests_its_busiest_moment_and_its_overhead() {
        let container = |cpu: &str| json!({"resources": {"requests": {"cpu": cpu}}});
        let sidecar = json!({"restartPolicy": "Always", "resources": {"requests": {"cpu": "100m"}}});
        let containers = [container("1"), container("500m"), json!({})];
        assert_eq!(millicores(json!({"containers": containers, "initContainers": [container("1")]})), 1500);
        assert_eq!(millicores(json!({"containers": containers, "initContainers": [sidecar]})), 1600);
        assert_eq!(millicores(json!({"containers": containers, "initContainers": [container("2"), sidecar]})), 2000);
        assert_eq!(millicores(json!({"containers": containers, "initContainers": [sidecar, container("2")]})), 2100);
        let whole_pod = json!({"requests": {"cpu": "3"}});
        assert_eq!(
            millicores(json!({"containers": containers, "resources": whole_pod, "overhead": {"cpu": "250m"}})),
            3250
        );
    }
}
