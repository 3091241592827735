//! What `sparkrig cluster` prints.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::declared::RESERVED;
use super::shape::{Allowance, Limit, Limits, Nodes, Room, Shape, Share};
use crate::base::prose::counted;
use crate::base::table;
use crate::base::text::{self, BOLD, DIM, escape, paragraph};
use crate::spark::master::Manager;
use crate::spark::size::Mib;

/// Rarer kinds of node are summed up in one line; the JSON lists them all.
const KINDS_SHOWN: usize = 12;

/// Nodes of one capacity, however busy each is.
#[derive(Serialize)]
struct NodeKind {
    count: u64,
    capacity: Room,
    /// On all of them together.
    free: Room,
}

pub fn text(shape: &Shape, master: &str, columns: Option<usize>) -> String {
    let companions = kinds(shape.companion_hosts());
    let kinds = kinds(shape.nodes.iter().flatten());
    let mut page = format!("{BOLD}{} cluster{BOLD:#}, master {}\n", shape.manager, escape(master));
    let mut section = |title: &str, body: String| page += &format!("\n{BOLD}{title}{BOLD:#}\n{body}");
    let sentence = |text: &str| paragraph("  ", "  ", text, columns);
    section(
        "Nodes",
        match (&shape.nodes, kinds.is_empty()) {
            (None, _) => sentence("Unknown."),
            (Some(_), true) => sentence("None on which executors may run."),
            (Some(_), false) => nodes(&kinds),
        },
    );
    if shape.companion_nodes.is_some() {
        let companion = if shape.manager == Manager::Yarn { "application master" } else { "driver" };
        let body = if companions.is_empty() { sentence("None.") } else { nodes(&companions) };
        section(&format!("Nodes for the {companion}"), body);
    }
    let limits = limits(&shape.limits, shape.manager);
    section("Limits on one executor", if limits.is_empty() { sentence("Only the nodes.") } else { table(&limits) });
    section(
        "Your share",
        match &shape.share {
            Some(share) => sentence(&share.origin) + &allowances(share) + &borrowed(shape, columns),
            None => sentence("The whole cluster."),
        },
    );
    if !shape.notes.is_empty() {
        section("Notes", shape.notes.iter().map(|note| paragraph("  - ", "    ", note, columns)).collect());
    }
    if let Some(snippet) = snippet(shape, &kinds, master) {
        page += &format!("\n{DIM}# To declare this cluster, paste into sparkrig.toml:{DIM:#}\n{snippet}");
    }
    page
}

pub fn json(shape: &Shape, master: &str) -> String {
    #[derive(Serialize)]
    struct Page<'a> {
        format: u8,
        master: &'a str,
        #[serde(flatten)]
        shape: &'a Shape,
        kinds: &'a [NodeKind],
        snippet: Option<String>,
    }
    let kinds = kinds(shape.nodes.iter().flatten());
    text::json(&Page { format: 1, master, shape, kinds: &kinds, snippet: snippet(shape, &kinds, master) })
}

/// The most common first.
fn kinds<'a>(nodes: impl Iterator<Item = &'a Nodes>) -> Vec<NodeKind> {
    let mut kinds = BTreeMap::new();
    for &Nodes { count, capacity, free, .. } in nodes {
        let kind = kinds.entry(capacity).or_insert(NodeKind { count: 0, capacity, free: Room::default() });
        kind.count += count;
        kind.free = kind.free.plus(free.times(count));
    }
    let mut kinds: Vec<_> = kinds.into_values().collect();
    kinds.sort_by_key(|kind| Reverse((kind.count, kind.capacity)));
    kinds
}

fn nodes(kinds: &[NodeKind]) -> String {
    let (shown, rest) = kinds.split_at(kinds.len().min(KINDS_SHOWN));
    let room = |room: Room| format!("{}, {}", cores(room.millicores), room.memory);
    let row = |kind: &NodeKind| [kind.count.to_string(), room(kind.capacity), room(kind.free)];
    let heading = ["count", "each offers", "free now, in all"].map(String::from);
    let mut lines = table(&[heading].into_iter().chain(shown.iter().map(row)).collect::<Vec<_>>());
    if !rest.is_empty() {
        lines += &format!("  and {} of rarer kinds\n", counted(rest.iter().map(|kind| kind.count).sum(), "node"));
    }
    lines
}

fn limits(limits: &Limits, manager: Manager) -> Vec<[String; 3]> {
    let of_cores = |label: &str, limit: &Limit<u64>| [label.into(), cores(limit.value), limit.origin.clone()];
    let plain = |label: &str, value: String| [label.into(), value, String::new()];
    let rows = [
        limits.max_memory.as_ref().map(|limit| ["at most".into(), limit.value.to_string(), limit.origin.clone()]),
        limits.max_millicores.as_ref().map(|limit| of_cores("at most", limit)),
        (limits.min.memory > Mib(0)).then(|| plain("at least", limits.min.memory.to_string())),
        (limits.min.millicores > 0).then(|| plain("at least", cores(limits.min.millicores))),
        (limits.memory_step > Mib(1)).then(|| plain("in steps of", limits.memory_step.to_string())),
        limits.default_limit_millicores.as_ref().map(|limit| of_cores("default limit", limit)),
        limits.demands_cpu_limit.as_ref().map(|origin| ["a CPU limit".into(), "needed".into(), origin.clone()]),
        (manager == Manager::Yarn).then(|| {
            ["placed by".into(), "memory".into(), if limits.places_by_cores { "and cores" } else { "alone" }.into()]
        }),
    ];
    rows.into_iter().flatten().collect()
}

fn allowances(share: &Share) -> String {
    let amounts = |allowance: &Allowance| {
        [
            allowance.memory.map(|memory| memory.to_string()),
            allowance.millicores.map(cores),
            allowance.limit_millicores.map(cores),
            allowance.pods.map(|pods| pods.to_string()),
        ]
    };
    let rows = ["memory", "CPU", "CPU limits", "pods"].into_iter().zip(amounts(&share.total)).zip(amounts(&share.free));
    let rows = rows.filter_map(|((label, total), free)| Some([label.into(), total?, format!("{} free now", free?)]));
    table(&rows.collect::<Vec<_>>())
}

fn borrowed(shape: &Shape, columns: Option<usize>) -> String {
    let borrowed = shape.nodes.iter().flatten().filter(|nodes| shape.borrowed.contains(&nodes.name));
    match borrowed.map(|nodes| nodes.count).sum() {
        0 => String::new(),
        count => {
            let text = format!("Also the free room on {} whose label is not exclusive.", counted(count, "node"));
            paragraph("  ", "  ", &text, columns)
        }
    }
}

/// Declares the most common kind of node.
fn snippet(shape: &Shape, kinds: &[NodeKind], master: &str) -> Option<String> {
    let NodeKind { count, capacity, .. } = kinds.first()?;
    let others = match kinds[1..].iter().map(|kind| kind.count).sum() {
        0 => String::new(),
        others => format!("  # the most common kind, without {}", counted(others, "other node")),
    };
    let master = serde_json::Value::from(escape(master));
    Some(format!(
        "[cluster.{}]\nmaster = {master}\nnodes = {count}{others}\n\
         # With the 1 core and 1g that sizing keeps back from a declared node.\n\
         cores = {}\nmemory = \"{}\"\n",
        shape.manager.to_string().to_lowercase(),
        capacity.cores() + RESERVED.cores(),
        capacity.memory + RESERVED.memory,
    ))
}

fn cores(millicores: u64) -> String {
    format!("{} core{}", millicores as f64 / 1000.0, if millicores == 1000 { "" } else { "s" })
}

fn table(rows: &[[String; 3]]) -> String {
    table::lines(rows, b"<<<", usize::MAX).map(|line| format!("  {line}\n")).collect()
}
