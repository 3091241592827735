//! The queue that a launch enters, and what it lets one user hold, from `/ws/v1/cluster/scheduler`.

use serde::Deserialize;

use super::allocation::CAPACITY;
use crate::cluster::shape::{Allowance, Room, Share};
use crate::install::hadoop_site::Site;
use crate::spark::size::Mib;

#[derive(Deserialize)]
pub struct SchedulerPage {
    scheduler: Scheduler,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Scheduler {
    scheduler_info: Queue,
}

/// A queue of either scheduler. Each fills its own fields, and releases before 3.3 lack some.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Queue {
    queue_name: String,
    #[serde(alias = "childQueues")]
    queues: Option<Children>,
    #[serde(alias = "maxContainerAllocation")]
    maximum_allocation: Option<Resource>,

    root_queue: Option<Box<Queue>>,
    max_resources: Option<Resource>,
    used_resources: Resource,

    capacities: Capacities,
    resources: Usages,
    default_node_label_expression: Option<String>,
    user_limit_factor: Option<f64>,
    users: Option<Users>,
    #[serde(rename = "AMResourceLimit")]
    masters_limit: Option<Resource>,
    #[serde(rename = "usedAMResource")]
    masters_use: Resource,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Children {
    queue: Vec<Queue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Capacities {
    queue_capacities_by_partition: Vec<Capacity>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Capacity {
    partition_name: String,
    absolute_capacity: f64,
    absolute_max_capacity: f64,
    effective_min_resource: Option<Resource>,
    effective_max_resource: Option<Resource>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Usages {
    resource_usages_by_partition: Vec<Usage>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Usage {
    partition_name: String,
    used: Resource,
    #[serde(rename = "amUsed")]
    masters_use: Resource,
    #[serde(rename = "amLimit")]
    masters_limit: Option<Resource>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Users {
    user: Vec<User>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct User {
    username: String,
    resources: Usages,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Resource {
    memory: i64,
    v_cores: i64,
}

impl Resource {
    fn room(self) -> Room {
        room(self.v_cores, self.memory)
    }
}

/// YARN's amounts are signed.
pub fn room(vcores: i64, megabytes: i64) -> Room {
    Room::new(vcores.max(0) as u64, Mib(megabytes.max(0) as u64))
}

impl Usages {
    fn under(&self, label: &str) -> Option<&Usage> {
        self.resource_usages_by_partition.iter().find(|usage| usage.partition_name == label)
    }

    fn of(&self, label: &str) -> Room {
        self.under(label).map(|usage| usage.used.room()).unwrap_or_default()
    }
}

impl SchedulerPage {
    pub fn is_fair(&self) -> bool {
        self.scheduler.scheduler_info.root_queue.is_some()
    }

    /// The FIFO scheduler, the third kind, has no queues below its root.
    pub fn is_capacity(&self) -> bool {
        !self.is_fair() && !self.root().children().is_empty()
    }

    fn root(&self) -> &Queue {
        let info = &self.scheduler.scheduler_info;
        info.root_queue.as_deref().unwrap_or(info)
    }

    /// No page names the capacity scheduler's resource calculator, but the default one leaves a mark: it rounds every
    /// queue's limit for masters to one vcore, however large the limit. `None` where all are too small to tell.
    pub fn places_by_cores(&self, label: &str, cluster: Room, step: Mib) -> Option<bool> {
        if !self.is_capacity() {
            return Some(self.is_fair());
        }
        let limits: Vec<_> =
            self.root().leaves().filter_map(|placement| placement.leaf().masters_limit).map(Resource::room).collect();
        let is_worth_two_cores = |limit: &Room| (limit.memory - step) * cluster.cores() > cluster.memory;
        if limits.iter().any(|limit| limit.cores() > 1) {
            Some(true)
        } else {
            // Those limits are of the default partition.
            (label.is_empty() && limits.iter().any(is_worth_two_cores)).then_some(false)
        }
    }

    /// The root alone stands for a queue that cannot be told, or does not exist yet.
    pub fn place(&self, asked: &str, user: &str, site: &Site, notes: &mut Vec<String>) -> Placement<'_> {
        let find = |name: &str| {
            self.root().leaves().find(|placement| {
                // The capacity scheduler also knows a leaf by the end of its path.
                let above = placement.path().strip_suffix(name).map(String::from);
                above.is_some_and(|above| ["", "root."].contains(&&*above) || !self.is_fair() && above.ends_with('.'))
            })
        };
        let root = || Placement { queues: vec![self.root()] };
        let found = if self.is_fair() && asked == "default" {
            notes.push("with no queue named, the fair scheduler's own rules choose one".into());
            Ok(find(&user.replace('.', "_dot_")).or_else(|| find(asked)).unwrap_or_else(root))
        } else if !self.is_fair() && self.root().children().is_empty() {
            Ok(root()) // The FIFO scheduler.
        } else {
            let name = if self.is_fair() { Some(asked.into()) } else { mapped(site, asked, user) };
            let name = name.ok_or_else(|| "the scheduler's mapping rules choose the queue".to_owned());
            name.and_then(|name| find(&name).ok_or_else(|| format!("YARN lists no queue {name}")))
        };
        found.unwrap_or_else(|cause| {
            notes.push(format!("{cause}, so no queue's limit is counted"));
            root()
        })
    }
}

/// The capacity scheduler's choice of queue; `None` where it depends on groups, which only the server knows.
fn mapped(site: &Site, asked: &str, user: &str) -> Option<String> {
    if asked != "default" && !site.is_on(&format!("{CAPACITY}queue-mappings-override.enable")) {
        return Some(asked.into());
    }
    if site.get(&format!("{CAPACITY}mapping-rule-format")).as_deref() == Some("json") {
        return None;
    }
    for rule in site.list(&format!("{CAPACITY}queue-mappings")) {
        match rule.split(':').map(str::trim).collect::<Vec<_>>()[..] {
            ["u", who, _] if who != user && who != "%user" => {}
            ["u", _, queue] => return Some(queue.replace("%user", user)).filter(|queue| !queue.contains('%')),
            _ => return None,
        }
    }
    Some(asked.into())
}

impl Queue {
    fn children(&self) -> &[Queue] {
        self.queues.as_ref().map_or(&[], |children| &children.queue)
    }

    fn short_name(&self) -> &str {
        self.queue_name.rsplit('.').next().unwrap_or_default()
    }

    /// Each leaf, with the queues from this root down to it.
    fn leaves(&self) -> impl Iterator<Item = Placement<'_>> {
        let mut unexplored = vec![Placement { queues: vec![self] }];
        std::iter::from_fn(move || {
            loop {
                let placement = unexplored.pop()?;
                let children = placement.leaf().children();
                if children.is_empty() {
                    return Some(placement);
                }
                unexplored.extend(
                    children.iter().map(|child| Placement { queues: [&placement.queues[..], &[child]].concat() }),
                );
            }
        })
    }

    /// What the capacity scheduler guarantees the queue, and lets it grow to.
    fn capacity(&self, label: &str, cluster: Room) -> Option<(Room, Room)> {
        let capacity = self.capacities.queue_capacities_by_partition.iter().find(|it| it.partition_name == label)?;
        let room =
            |stated: Option<Resource>, percent| stated.map_or_else(|| scaled(cluster, percent / 100.0), Resource::room);
        let guaranteed = room(capacity.effective_min_resource, capacity.absolute_capacity);
        Some((guaranteed, room(capacity.effective_max_resource, capacity.absolute_max_capacity)))
    }
}

/// A queue and those above it, the root first.
pub struct Placement<'a> {
    queues: Vec<&'a Queue>,
}

/// What a share is counted against.
pub struct Partition<'a> {
    pub label: &'a str,
    pub size: Room,
    pub step: Mib,
    pub places_by_cores: bool,
}

impl<'a> Placement<'a> {
    fn leaf(&self) -> &'a Queue {
        self.queues[self.queues.len() - 1]
    }

    pub fn path(&self) -> String {
        self.queues.iter().map(|queue| queue.short_name()).collect::<Vec<_>>().join(".")
    }

    pub fn default_label(&self) -> Option<&str> {
        self.leaf().default_node_label_expression.as_deref().filter(|&label| label != "<DEFAULT_PARTITION>")
    }

    pub fn maximum_allocation(&self) -> Option<Room> {
        self.leaf().maximum_allocation.map(Resource::room).filter(|room| room.memory > Mib(0))
    }

    /// The first master always starts; the others wait while the masters' part of the queue is full.
    pub fn masters_note(&self, label: &str, smallest: Mib) -> Option<String> {
        let (used, limit) = if label.is_empty() {
            (self.leaf().masters_use, self.leaf().masters_limit?)
        } else {
            let usage = self.leaf().resources.under(label)?;
            (usage.masters_use, usage.masters_limit?)
        };
        let used = used.room().memory;
        let limit = limit.room().memory;
        (used > Mib(0) && used + smallest > limit).then(|| {
            format!(
                "a new job waits until another in queue {} ends: their masters hold {used}, and \
                 maximum-am-resource-percent allows {limit}",
                self.path()
            )
        })
    }

    /// `None` where the user may take the whole partition.
    pub fn share(&self, user: &str, partition: &Partition) -> Option<Share> {
        let &Partition { label, size, step, places_by_cores } = partition;
        let ceiling = |queue: &&Queue| match queue.max_resources {
            Some(max) => Some((max.room(), queue.used_resources.room())),
            None => Some((queue.capacity(label, size)?.1, queue.resources.of(label))),
        };
        let mut ceilings: Vec<_> = self.queues.iter().filter_map(ceiling).collect();
        ceilings.retain(|(max, _)| max.memory < size.memory || places_by_cores && max.millicores < size.millicores);
        let mut origin = format!("queue {}", self.path());

        let leaf = self.leaf();
        let mut overshoot = Room::default();
        let firm = ceilings.iter().fold(size, |least, (max, _)| least.least(*max));
        let factor = leaf.user_limit_factor.filter(|&factor| factor >= 0.0);
        let guaranteed =
            leaf.capacity(label, size).map(|(guaranteed, _)| guaranteed).filter(|room| room.memory > Mib(0));
        if let Some((factor, guaranteed)) = factor.zip(guaranteed) {
            let limit = scaled(Room { memory: guaranteed.memory.max(step), ..guaranteed }, factor);
            let limit = Room { memory: limit.memory.round_up(step), ..limit };
            if limit.memory < firm.memory {
                origin = format!("the user limit of {origin}");
                overshoot = firm.less(limit);
            }
            let own = leaf.users.iter().flat_map(|users| &users.user).find(|it| it.username == user);
            let used = own.map(|own| own.resources.of(label)).unwrap_or_default();
            ceilings.extend((limit.memory < size.memory).then_some((limit, used)));
        }
        let allowance = |rooms: Vec<Room>| Allowance {
            millicores: if places_by_cores { rooms.iter().map(|room| room.millicores).min() } else { None },
            memory: rooms.iter().map(|room| room.memory).min(),
            ..Allowance::default()
        };
        let total = allowance(ceilings.iter().map(|(max, _)| *max).collect());
        let free = allowance(ceilings.iter().map(|(max, used)| max.less(*used)).collect());
        (!ceilings.is_empty()).then_some(Share { origin, total, free, overshoot })
    }
}

fn scaled(room: Room, factor: f64) -> Room {
    Room::new((room.cores() as f64 * factor) as u64, room.memory.scaled(factor))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mappings_by_user_are_followed_and_those_by_group_are_unknown() {
        let mut site = Site::default();
        site.set("yarn.scheduler.capacity.queue-mappings", "u:etl:nightly, u:bi:teams.%user, g:staff:adhoc");
        let queue = |asked, user| mapped(&site, asked, user);
        assert_eq!(queue("default", "etl").unwrap(), "nightly");
        assert_eq!(queue("default", "bi").unwrap(), "teams.bi");
        assert_eq!(queue("small", "etl").unwrap(), "small");
        assert_eq!(queue("default", "other"), None);
    }
}
