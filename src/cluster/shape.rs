//! What a cluster can grant: each node's room, the manager's limits and this user's share.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::spark::master::Manager;
use crate::spark::size::Mib;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Shape {
    pub manager: Manager,
    /// The nodes on which this launch's executors may run; `None` where the user may not list them.
    pub nodes: Option<Vec<Nodes>>,
    /// The other pods could not be listed, so the nodes count as empty.
    pub is_free_room_estimated: bool,
    /// The names of those `nodes` that a YARN label lends while they are idle. The share does not limit them.
    pub borrowed: BTreeSet<String>,
    /// `None` where the driver or the application master is placed as the executors are.
    pub companion_nodes: Option<CompanionNodes>,
    /// What may add nodes for pods that wait.
    pub autoscaler: Option<&'static str>,
    pub limits: Limits,
    /// `None` where nothing but the nodes limits this user.
    pub share: Option<Share>,
    /// The share counts a quota that may not cover this launch.
    pub is_share_in_doubt: bool,
    /// What detection left out or could not learn.
    pub notes: Vec<String>,
}

impl Shape {
    /// A cluster of which nothing but its manager is known yet.
    pub fn new(manager: Manager) -> Self {
        Self {
            manager,
            nodes: None,
            is_free_room_estimated: false,
            borrowed: BTreeSet::new(),
            companion_nodes: None,
            autoscaler: None,
            limits: Limits::default(),
            share: None,
            is_share_in_doubt: false,
            notes: Vec::new(),
        }
    }

    /// The whole cores of all the executors' nodes together.
    pub fn cores(&self) -> u64 {
        let each_kind = self.nodes.iter().flatten().map(|nodes| nodes.capacity.cores().saturating_mul(nodes.count));
        each_kind.fold(0, u64::saturating_add)
    }

    /// The nodes on which the driver or the application master may run.
    pub fn companion_hosts(&self) -> impl Iterator<Item = &Nodes> + Clone {
        let others = self.companion_nodes.iter().flat_map(|companion| &companion.others);
        self.nodes.iter().flatten().filter(|nodes| self.takes_companion(nodes)).chain(others)
    }

    /// Whether the driver or the application master may run on these, which are among the executors' nodes.
    pub fn takes_companion(&self, nodes: &Nodes) -> bool {
        self.companion_nodes.as_ref().is_none_or(|companion| companion.shared.contains(&nodes.name))
    }

    /// Only what is certain to limit a launch, however long it waits.
    pub fn firm(&self) -> Self {
        let mut firm = self.clone();
        // Where no node matches, a pool may yet scale up from zero.
        if self.autoscaler.is_some() || self.nodes.as_ref().is_some_and(Vec::is_empty) {
            firm.nodes = None;
            firm.companion_nodes = None;
        }
        if self.is_share_in_doubt {
            firm.share = None;
        }
        firm
    }
}

/// Where a driver or an application master with its own node selectors or label may run.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct CompanionNodes {
    /// The names of the executors' nodes that take it too.
    pub shared: BTreeSet<String>,
    /// The nodes that take it, and no executor.
    pub others: Vec<Nodes>,
    /// False under another YARN label, since a queue has a separate capacity for each label.
    pub counts_in_share: bool,
}

/// Nodes that are alike.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Nodes {
    pub name: String,
    pub count: u64,
    /// What an idle node offers applications: net of the system's share and of DaemonSets.
    pub capacity: Room,
    /// What it has left now.
    pub free: Room,
    /// How many more pods it takes.
    pub free_pods: Option<u64>,
}

impl Nodes {
    /// Merges those with the same capacity and the same room left, under the first of their names.
    pub fn grouped(nodes: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut groups = BTreeMap::<_, Self>::new();
        for nodes in nodes {
            let group = groups.entry((nodes.capacity, nodes.free, nodes.free_pods));
            let group = group.or_insert_with(|| Self { count: 0, ..nodes.clone() });
            group.count += nodes.count;
            if nodes.name < group.name {
                group.name = nodes.name;
            }
        }
        groups.into_values().rev().collect()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Room {
    pub millicores: u64,
    #[serde(rename = "memory_mib")]
    pub memory: Mib,
}

impl Room {
    pub fn new(cores: u64, memory: Mib) -> Self {
        Self { millicores: cores.saturating_mul(1000), memory }
    }

    /// Whole cores.
    pub fn cores(self) -> u64 {
        self.millicores / 1000
    }

    /// The lesser of each amount.
    pub fn least(self, other: Self) -> Self {
        Self { millicores: self.millicores.min(other.millicores), memory: self.memory.min(other.memory) }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { millicores: self.millicores.saturating_add(other.millicores), memory: self.memory + other.memory }
    }

    pub fn times(self, count: u64) -> Self {
        Self { millicores: self.millicores.saturating_mul(count), memory: self.memory * count }
    }

    pub fn less(self, other: Self) -> Self {
        Self { millicores: self.millicores.saturating_sub(other.millicores), memory: self.memory - other.memory }
    }
}

/// What the manager demands of one container or pod.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Limits {
    pub max_millicores: Option<Limit<u64>>,
    #[serde(rename = "max_memory_mib")]
    pub max_memory: Option<Limit<Mib>>,
    /// YARN raises a smaller request to this; a LimitRange refuses it.
    pub min: Room,
    /// Memory is granted in multiples of this.
    #[serde(rename = "memory_step_mib")]
    pub memory_step: Mib,
    /// YARN rounds no further than the cluster's maximum, though it does round past a queue's.
    #[serde(rename = "rounds_up_to_mib")]
    pub rounds_up_to: Option<Mib>,
    /// False where the manager places by memory alone, as YARN's default resource calculator does.
    pub places_by_cores: bool,
    /// The CPU limit that a LimitRange gives a pod that states none. A pod that requests more is refused.
    pub default_limit_millicores: Option<Limit<u64>>,
    /// A LimitRange that refuses a pod with no CPU limit.
    pub demands_cpu_limit: Option<String>,
    /// What sizing leaves on each node for DaemonSets that could not be listed.
    pub unseen: Room,
    /// Why the manager's configuration could not be read in full. It may hold a lower limit than these.
    pub unread: Vec<String>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_millicores: None,
            max_memory: None,
            min: Room::default(),
            memory_step: Mib(1),
            places_by_cores: true,
            rounds_up_to: None,
            default_limit_millicores: None,
            demands_cpu_limit: None,
            unseen: Room::default(),
            unread: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Limit<T> {
    pub value: T,
    /// What sets it, for messages: `yarn.scheduler.maximum-allocation-mb`, `LimitRange pods`.
    pub origin: String,
}

impl<T: Ord> Limit<T> {
    /// Lowers `limit` to `value`, if that is the tighter.
    pub fn lower(limit: &mut Option<Self>, value: Option<T>, origin: &str) {
        if let Some(value) = value.filter(|value| limit.as_ref().is_none_or(|limit| *value < limit.value)) {
            *limit = Some(Self { value, origin: origin.into() });
        }
    }
}

/// The most that this user may hold in all: a YARN queue's or a namespace's quota.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Share {
    /// For messages: `queue root.etl`, `ResourceQuota team`.
    pub origin: String,
    pub total: Allowance,
    /// What is left of it now.
    pub free: Allowance,
    /// How far one last container may pass `total`: YARN checks a user limit before it adds a container, not after.
    pub overshoot: Room,
}

/// `None` is no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Allowance {
    pub millicores: Option<u64>,
    #[serde(rename = "memory_mib")]
    pub memory: Option<Mib>,
    pub pods: Option<u64>,
    /// A quota on `limits.cpu`, under which a pod with no CPU limit is refused.
    pub limit_millicores: Option<u64>,
}
