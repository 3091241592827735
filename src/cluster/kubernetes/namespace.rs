//! What a namespace allows: its ResourceQuotas in all, and its LimitRanges for one pod.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::amount::Resources;
use super::list::Named;
use super::scope::{DefaultClass, Scopes};
use crate::base::prose::listed;
use crate::cluster::shape::{Allowance, Limit, Limits, Room, Share};
use crate::spark::quantity;
use crate::spark::size::Mib;

#[derive(Deserialize)]
pub struct Quota {
    metadata: Named,
    #[serde(default)]
    spec: QuotaSpec,
    #[serde(default)]
    status: QuotaStatus,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct QuotaSpec {
    hard: BTreeMap<String, String>,
    #[serde(flatten)]
    scopes: Scopes,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct QuotaStatus {
    used: BTreeMap<String, String>,
}

impl Quota {
    pub fn scopes(&self) -> &Scopes {
        &self.spec.scopes
    }

    /// The total and what is left of it, for each of these resources that the quota names.
    fn amounts(&self, names: &[&str], read: fn(&str) -> Option<u64>) -> Vec<(u64, u64)> {
        let amount = |&name: &&str| {
            let total = read(self.spec.hard.get(name)?)?;
            Some((total, total.saturating_sub(self.status.used.get(name).and_then(|used| read(used)).unwrap_or(0))))
        };
        names.iter().filter_map(amount).collect()
    }
}

/// Every quota applies at once, so the least of each amount counts.
pub fn share(quotas: &[Quota], class: &DefaultClass) -> Option<Share> {
    let mut names = BTreeSet::new();
    let mut least = |resources: &[&str], read| {
        let mut amounts = Vec::new();
        for quota in quotas.iter().filter(|quota| quota.scopes().may_cover_spark(class)) {
            for amount in quota.amounts(resources, read) {
                names.insert(quota.metadata.name.as_str());
                amounts.push(amount);
            }
        }
        [amounts.iter().map(|(total, _)| *total).min(), amounts.iter().map(|(_, free)| *free).min()]
    };
    let millicores = least(&["cpu", "requests.cpu"], quantity::milli);
    // Spark sets a pod's memory limit to its request.
    let bytes = least(&["memory", "requests.memory", "limits.memory"], quantity::whole);
    let pods = least(&["pods", "count/pods"], quantity::whole);
    let limit_millicores = least(&["limits.cpu"], quantity::milli);
    let [total, free] = [0, 1].map(|which| Allowance {
        millicores: millicores[which],
        memory: bytes[which].map(Mib::floor),
        pods: pods[which],
        limit_millicores: limit_millicores[which],
    });
    let origin = format!("ResourceQuota {}", listed(&names));
    (!names.is_empty()).then_some(Share { origin, total, free, overshoot: Room::default() })
}

#[derive(Deserialize)]
pub struct LimitRange {
    metadata: Named,
    spec: LimitRangeSpec,
}

#[derive(Deserialize)]
struct LimitRangeSpec {
    limits: Option<Vec<Range>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Range {
    r#type: String,
    min: Resources,
    max: Resources,
    default: Resources,
    max_limit_request_ratio: Resources,
}

/// An executor's pod has one container, so the limits on either are the same to it.
pub fn limits(ranges: &[LimitRange]) -> Limits {
    let mut limits = Limits::default();
    for LimitRange { metadata, spec } in ranges {
        let origin = format!("LimitRange {}", metadata.name);
        for range in spec.limits.iter().flatten().filter(|range| matches!(&*range.r#type, "Container" | "Pod")) {
            Limit::lower(&mut limits.max_millicores, range.max.millicores, &origin);
            Limit::lower(&mut limits.max_memory, range.max.bytes.map(Mib::floor), &origin);
            Limit::lower(&mut limits.default_limit_millicores, range.default.millicores, &origin);
            if range.max.millicores.or(range.max_limit_request_ratio.millicores).is_some() {
                limits.demands_cpu_limit = Some(origin.clone());
            }
            limits.min.millicores = limits.min.millicores.max(range.min.millicores.unwrap_or(0));
            limits.min.memory = limits.min.memory.max(Mib::ceil(range.min.bytes.unwrap_or(0)));
        }
    }
    limits
}
