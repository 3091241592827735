//! What a Hadoop configuration says about the size of one container.

use crate::cluster::shape::{Limit, Limits, Room};
use crate::install::hadoop_site::Site;
use crate::spark::size::Mib;

pub const CAPACITY: &str = "yarn.scheduler.capacity.";
pub const MAX_MEMORY: &str = "yarn.scheduler.maximum-allocation-mb";
const DEFAULT_STEP: Mib = Mib::gib(1);

pub fn names_fair_scheduler(site: &Site) -> bool {
    site.get("yarn.resourcemanager.scheduler.class").is_some_and(|class| class.ends_with("FairScheduler"))
}

/// Only what is stated: a client's files may lack what the ResourceManager's have, so no default maximum is assumed.
pub fn limits(site: &Site, is_fair: bool, queue: &str) -> Limits {
    let [max_memory, max_cores] = setting(site, "maximum-allocation");
    let [min_memory, min_cores] = setting(site, "minimum-allocation").map(|limit| limit.map(|limit| limit.value));
    let [increment, _] = setting(site, "increment-allocation").map(|limit| limit.map(|limit| limit.value));
    let step = if is_fair { increment } else { min_memory };
    let mut limits = Limits {
        min: Room::new(min_cores.unwrap_or(0), Mib(min_memory.unwrap_or(0))),
        memory_step: step.filter(|&step| step > 0).map_or(DEFAULT_STEP, Mib),
        rounds_up_to: max_memory.as_ref().map(|limit| Mib(limit.value)),
        unread: Vec::from_iter(malformed_maximum(site)),
        ..Limits::default()
    };
    let path = if is_fair { None } else { capacity_path(site, queue) };
    let of_queue = |suffix: &str| {
        // The nearest queue that states one decides.
        let mut ancestors = std::iter::successors(path.as_deref(), |path| Some(path.rsplit_once('.')?.0));
        ancestors.find_map(|path| stated(site, format!("{CAPACITY}{path}.maximum-allocation-{suffix}")))
    };
    for Limit { value, origin } in [max_memory, of_queue("mb")].into_iter().flatten() {
        Limit::lower(&mut limits.max_memory, Some(Mib(value)), &origin);
    }
    for Limit { value, origin } in [max_cores, of_queue("vcores")].into_iter().flatten() {
        Limit::lower(&mut limits.max_millicores, Some(value.saturating_mul(1000)), &origin);
    }
    limits
}

/// A maximum that is stated, but not as a number: `8g`, or a reference to a variable that is not set here.
fn malformed_maximum(site: &Site) -> Option<String> {
    let names = [MAX_MEMORY, "yarn.scheduler.maximum-allocation-vcores"];
    let name = names.into_iter().find(|name| site.get(name).is_some() && site.number(name).is_none())?;
    Some(format!("{name} in Hadoop's configuration is not a whole number"))
}

/// For memory and for vcores. Hadoop 3's resource types beat the older names.
fn setting(site: &Site, name: &str) -> [Option<Limit<u64>>; 2] {
    [("memory-mb", "mb"), ("vcores", "vcores")].map(|(resource, suffix)| {
        stated(site, format!("yarn.resource-types.{resource}.{name}"))
            .or_else(|| stated(site, format!("yarn.scheduler.{name}-{suffix}")))
    })
}

fn stated(site: &Site, name: String) -> Option<Limit<u64>> {
    Some(Limit { value: site.number(&name)?, origin: name })
}

/// `root.teams.etl` for `etl`.
fn capacity_path(site: &Site, queue: &str) -> Option<String> {
    if queue.starts_with("root.") {
        return Some(queue.into());
    }
    site.names().find_map(|name| {
        let parent = name.strip_prefix(CAPACITY)?.strip_suffix(".queues")?;
        site.list(name).iter().any(|child| child == queue).then(|| format!("{parent}.{queue}"))
    })
}
