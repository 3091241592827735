//! Cores and memory, as the API writes them and as the scheduler adds them up.

use std::ops::Add;

use serde::de::{self, Deserialize, Deserializer};

use crate::cluster::shape::Room;
use crate::spark::quantity;
use crate::spark::size::Mib;

/// A map of resources, of which we read these.
#[derive(Clone, Copy, Default, serde::Deserialize)]
#[serde(default)]
pub struct Resources {
    #[serde(rename = "cpu", deserialize_with = "milli")]
    pub millicores: Option<u64>,
    #[serde(rename = "memory", deserialize_with = "whole")]
    pub bytes: Option<u64>,
    #[serde(deserialize_with = "whole")]
    pub pods: Option<u64>,
}

fn milli<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    quantity::milli(&String::deserialize(deserializer)?).map(Some).ok_or_else(|| de::Error::custom("no quantity"))
}

fn whole<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    quantity::whole(&String::deserialize(deserializer)?).map(Some).ok_or_else(|| de::Error::custom("no quantity"))
}

/// Kept in bytes until the last step, as the scheduler keeps it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Amount {
    pub millicores: u64,
    pub bytes: u64,
}

impl Amount {
    pub fn max(self, other: Self) -> Self {
        Self { millicores: self.millicores.max(other.millicores), bytes: self.bytes.max(other.bytes) }
    }

    pub fn room_after(self, taken: Self) -> Room {
        let memory = Mib::floor(self.bytes.saturating_sub(taken.bytes));
        Room { millicores: self.millicores.saturating_sub(taken.millicores), memory }
    }
}

/// What the pods on one node have requested.
#[derive(Clone, Copy, Default)]
pub struct Use {
    pub pods: u64,
    pub requested: Amount,
    /// The part that never leaves: DaemonSets, and the kubelet's static pods.
    pub permanent: Amount,
}

impl From<Resources> for Amount {
    fn from(resources: Resources) -> Self {
        Self { millicores: resources.millicores.unwrap_or(0), bytes: resources.bytes.unwrap_or(0) }
    }
}

impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            millicores: self.millicores.saturating_add(other.millicores),
            bytes: self.bytes.saturating_add(other.bytes),
        }
    }
}
