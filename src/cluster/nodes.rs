//! Sorts a manager's nodes by what of a launch may run on them.

use std::collections::BTreeMap;

use super::shape::{CompanionNodes, Nodes, Shape};
use crate::base::prose::{counted, listed};
use crate::spark::master::Manager;

/// What a node takes. The companion is the driver or the application master.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Takes {
    pub executors: bool,
    pub companion: bool,
    /// It takes executors only because its YARN label is not exclusive.
    pub is_borrowed: bool,
}

/// A shape with these nodes, and no limit yet.
pub fn shape(manager: Manager, nodes: impl IntoIterator<Item = (Takes, Nodes)>, is_companion_in_share: bool) -> Shape {
    let mut classes = BTreeMap::<_, Vec<_>>::new();
    for (takes, node) in nodes {
        classes.entry(takes).or_default().push(node);
    }
    let is_companion_apart = !is_companion_in_share || classes.keys().any(|takes| takes.executors != takes.companion);
    let mut companion = CompanionNodes { counts_in_share: is_companion_in_share, ..CompanionNodes::default() };
    let mut shape = Shape::new(manager);
    let mut for_executors = Vec::new();
    for (takes, nodes) in classes {
        let groups = Nodes::grouped(nodes);
        let names = || groups.iter().map(|group| group.name.clone());
        if takes.is_borrowed {
            shape.borrowed.extend(names());
        }
        if takes.executors && takes.companion {
            companion.shared.extend(names());
        }
        if takes.executors {
            for_executors.extend(groups);
        } else if takes.companion {
            companion.others.extend(groups);
        }
    }
    Shape { nodes: Some(for_executors), companion_nodes: is_companion_apart.then_some(companion), ..shape }
}

/// `left out 3 nodes: 1 cordoned and 2 tainted`, from one reason for each node on which no executor may run.
pub fn left_out(reasons: impl IntoIterator<Item = &'static str>) -> Option<String> {
    let mut counts = BTreeMap::<_, u64>::new();
    for reason in reasons {
        *counts.entry(reason).or_default() += 1;
    }
    let reasons = listed(counts.iter().map(|(reason, count)| format!("{count} {reason}")));
    (!counts.is_empty()).then(|| format!("left out {}: {reasons}", counted(counts.values().sum(), "node")))
}
