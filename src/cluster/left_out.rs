//! The nodes on which no executor may run, as one note.

use std::collections::BTreeMap;

use crate::prose::{counted, listed};

/// `left out 3 nodes: 1 cordoned and 2 tainted`, from one reason for each node.
pub fn note(reasons: impl IntoIterator<Item = &'static str>) -> Option<String> {
    let mut counts = BTreeMap::<_, u64>::new();
    for reason in reasons {
        *counts.entry(reason).or_default() += 1;
    }
    let reasons = listed(counts.iter().map(|(reason, count)| format!("{count} {reason}")));
    (!counts.is_empty()).then(|| format!("left out {}: {reasons}", counted(counts.values().sum(), "node")))
}
