//! A cluster's shape as its user states it: `10x16x64g`.

use std::fmt;
use std::str::FromStr;

use super::shape::{Limits, Nodes, Room, Shape};
use crate::base::error::{Error, Result};
use crate::base::prose::{counted, excerpt};
use crate::spark::master::Manager;
use crate::spark::size::Mib;

/// What each node keeps for its system.
pub const RESERVED: Room = Room { millicores: 1000, memory: Mib::gib(1) };

const MAX_NODES: u64 = 100_000;
const MAX_CORES: u64 = 10_000;
const MAX_MEMORY: Mib = Mib::gib(1024 * 1024);
const FORM: &str = "write NODESxCORESxMEMORY, with the cores and memory of one node, as in 10x16x64g";

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Declared {
    nodes: u64,
    node: Room,
}

impl Declared {
    pub fn new(nodes: u64, cores: u64, memory: Mib) -> Result<Self> {
        let cause = if !(1..=MAX_NODES).contains(&nodes) {
            format!("a cluster has from 1 to {MAX_NODES} nodes, not {nodes}")
        } else if !(1..=MAX_CORES).contains(&cores) {
            format!("a node has from 1 to {MAX_CORES} cores, not {cores}")
        } else if !(Mib(1)..=MAX_MEMORY).contains(&memory) {
            format!("a node has from 1m to {MAX_MEMORY} of memory, not {memory}")
        } else {
            return Ok(Self { nodes, node: Room::new(cores, memory) });
        };
        Err(Error::new(cause).fix("give the number of nodes, then the cores and memory of one"))
    }

    pub fn shape(self, manager: Manager, limits: Limits) -> Shape {
        let room = self.node.less(RESERVED);
        let nodes =
            Nodes { name: "declared".to_owned(), count: self.nodes, capacity: room, free: room, free_pods: None };
        Shape { nodes: Some(vec![nodes]), limits, ..Shape::new(manager) }
    }
}

impl FromStr for Declared {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let refuse =
            |cause: String| Error::new(format!("`{}` is not a cluster's shape: {cause}", excerpt(text))).fix(FORM);
        let [nodes, cores, memory] = text.split(['x', 'X', '×']).map(str::trim).collect::<Vec<_>>()[..] else {
            return Err(refuse("it must have three parts".to_owned()));
        };
        let count = |part: &str, of: &str| {
            part.parse().map_err(|_| refuse(format!("`{}` is not a possible number of {of}", excerpt(part))))
        };
        let memory = memory.parse().map_err(|cause| refuse(format!("the memory `{}` {cause}", excerpt(memory))))?;
        Self::new(count(nodes, "nodes")?, count(cores, "cores")?, memory).map_err(|error| refuse(error.message))
    }
}

impl fmt::Display for Declared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}, {}", counted(self.nodes, "node"), counted(self.node.cores(), "core"), self.node.memory)
    }
}
