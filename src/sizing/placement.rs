//! Where containers fit on a shape, by its manager's arithmetic.

use crate::cluster::shape::{Limit, Nodes, Room, Shape, Share};
use crate::spark::master::Manager;
use crate::spark::resources::{Container, Job, Role};
use crate::spark::size::Mib;

/// A fix that needs a smaller heap is not worth giving.
pub const MIN_SUGGESTED_HEAP: Mib = Mib(512);

/// What a container takes from a node and from the user's share.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    pub room: Room,
    limit_millicores: u64,
    /// Whether the last one may pass a limit that the manager enforces loosely.
    overshoots: bool,
}

impl Claim {
    /// What the manager charges, which decides whether a container starts.
    pub fn charged(shape: &Shape, container: &Container) -> Self {
        let millicores = if shape.limits.places_by_cores { container.millicores() } else { 0 };
        Self { overshoots: true, ..Self::new(shape, container, millicores, container.requested(shape.manager)) }
    }

    /// What the container may really use, which sizing leaves room for even where the manager would overbook.
    pub fn used(shape: &Shape, container: &Container) -> Self {
        Self::new(shape, container, container.millicores(), container.footprint())
    }

    fn new(Shape { limits, .. }: &Shape, container: &Container, millicores: u64, memory: Mib) -> Self {
        let default_limit = limits.default_limit_millicores.as_ref().map_or(0, |limit| limit.value);
        let rounded = memory.max(limits.min.memory).round_up(limits.memory_step);
        let cap = limits.rounds_up_to.filter(|&cap| memory <= cap);
        Self {
            room: Room { millicores, memory: rounded.min(cap.unwrap_or(rounded)) },
            limit_millicores: container.limit_millicores.unwrap_or(default_limit.max(millicores)),
            overshoots: false,
        }
    }

    /// How many such claims `room` holds.
    pub fn within(self, room: Room) -> u64 {
        times(room.millicores, self.room.millicores).min(times(room.memory.0, self.room.memory.0))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    Idle,
    Now,
}

impl Moment {
    /// What one of these nodes has room for, and how many more pods it takes.
    fn space(self, nodes: &Nodes) -> (Room, u64) {
        match self {
            Self::Idle => (nodes.capacity, u64::MAX),
            Self::Now => (nodes.free, nodes.free_pods.unwrap_or(u64::MAX)),
        }
    }
}

/// How many executors there is room for. `u64::MAX` where nothing is known to limit them.
#[derive(Clone, Copy, Debug)]
pub struct Fit {
    /// On the nodes, with no companion.
    pub slots: u64,
    /// On the nodes, wherever the manager puts the companion.
    pub on_nodes: u64,
    /// Within the share, and on borrowed nodes, which it does not limit.
    pub in_share: u64,
}

impl Fit {
    pub fn of(shape: &Shape, moment: Moment, executor: Claim, companion: Option<Claim>) -> Self {
        let is_apart_from_share = shape.companion_nodes.as_ref().is_some_and(|nodes| !nodes.counts_in_share);
        let charged = if is_apart_from_share { None } else { companion };
        let in_share = shape.share.as_ref().map_or(u64::MAX, |share| in_share(share, moment, executor, charged));
        let Some(nodes) = &shape.nodes else { return Self { slots: u64::MAX, on_nodes: u64::MAX, in_share } };

        let holds = |claim: Claim, (room, pods): (Room, u64)| claim.within(room).min(pods);
        let slots_on = |nodes: &Nodes| holds(executor, moment.space(nodes)).saturating_mul(nodes.count);
        let displaced_on = |nodes: &Nodes| match (companion, moment.space(nodes)) {
            (Some(companion), (room, pods)) if shape.takes_companion(nodes) && holds(companion, (room, pods)) > 0 => {
                holds(executor, (room, pods)) - holds(executor, (room.less(companion.room), pods - 1))
            }
            _ => 0,
        };
        let slots_and_displaced = |nodes: &mut dyn Iterator<Item = &Nodes>| {
            nodes.fold((0, 0), |(slots, displaced): (u64, u64), nodes| {
                (slots.saturating_add(slots_on(nodes)), displaced.max(displaced_on(nodes)))
            })
        };
        let (slots, displaced) = slots_and_displaced(&mut nodes.iter());
        let (borrowed, displaced_from_borrowed) =
            slots_and_displaced(&mut nodes.iter().filter(|nodes| shape.borrowed.contains(&nodes.name)));

        // Where no node matches the companion, its pool may yet scale up from zero.
        let companion_starts = companion.is_none_or(|companion| {
            let mut hosts = shape.companion_hosts().peekable();
            hosts.peek().is_none() || hosts.any(|nodes| holds(companion, moment.space(nodes)) > 0)
        });
        Self {
            slots,
            on_nodes: if companion_starts { slots - displaced } else { 0 },
            in_share: in_share.saturating_add(borrowed - displaced_from_borrowed),
        }
    }

    /// Beside the job's own driver or application master.
    pub fn of_job(shape: &Shape, moment: Moment, job: Job, executor: Claim) -> Self {
        Self::of(shape, moment, executor, job.companion().map(|companion| Claim::charged(shape, &companion)))
    }

    pub fn count(self) -> u64 {
        self.on_nodes.min(self.in_share)
    }
}

fn in_share(share: &Share, moment: Moment, executor: Claim, companion: Option<Claim>) -> u64 {
    let allowance = if moment == Moment::Now { share.free } else { share.total };
    let overshoot = if executor.overshoots && allowance == share.total { share.overshoot } else { Room::default() };
    let count = |allowed: Option<u64>, overshoot: u64, need: fn(Claim) -> u64| {
        let within = |allowed: u64| times(allowed.saturating_sub(companion.map_or(0, need)), need(executor));
        allowed.map_or(u64::MAX, |allowed| {
            let one_more = u64::from(companion.map_or(0, need) <= allowed);
            within(allowed).saturating_add(one_more).min(within(allowed.saturating_add(overshoot)))
        })
    };
    count(allowance.millicores, overshoot.millicores, |claim| claim.room.millicores)
        .min(count(allowance.memory.map(|memory| memory.0), overshoot.memory.0, |claim| claim.room.memory.0))
        .min(count(allowance.limit_millicores, 0, |claim| claim.limit_millicores))
        .min(count(allowance.pods, 0, |_| 1))
}

fn times(whole: u64, part: u64) -> u64 {
    whole.checked_div(part).unwrap_or(u64::MAX)
}

/// Why not even one such container can ever start.
#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    Memory(Limit<Mib>),
    Millicores(Limit<u64>),
    /// A LimitRange's minimum.
    TooSmall(Room),
    /// The pod states no CPU limit, and is refused for this reason.
    NoCpuLimit(String),
}

/// Whether the manager would ever start this container, once given any CPU limit that it needs.
pub fn admits(shape: &Shape, container: &Container) -> bool {
    matches!(obstacle(shape, container), None | Some(Obstacle::NoCpuLimit(_)))
}

pub fn obstacle(shape: &Shape, container: &Container) -> Option<Obstacle> {
    let limits = &shape.limits;
    let own_limit = container.limit_millicores.map(|value| Limit { value, origin: "its own limit.cores".to_owned() });
    // YARN holds the request against its maximum before it rounds it up.
    if let Some(limit) = limits.max_memory.as_ref().filter(|limit| container.requested(shape.manager) > limit.value) {
        return Some(Obstacle::Memory(limit.clone()));
    }
    let most_cpu = container.millicores().max(container.limit_millicores.unwrap_or(0));
    let exceeded = limits.max_millicores.as_ref().filter(|limit| most_cpu > limit.value);
    if let Some(limit) = exceeded.or(own_limit.as_ref().filter(|limit| container.millicores() > limit.value)) {
        return Some(Obstacle::Millicores(limit.clone()));
    }
    let is_small =
        container.requested(shape.manager) < limits.min.memory || container.millicores() < limits.min.millicores;
    if shape.manager == Manager::Kubernetes && is_small {
        return Some(Obstacle::TooSmall(limits.min));
    }
    larger_than_every_node(shape, container.role, Claim::charged(shape, container))
        .or_else(|| needs_cpu_limit(shape, container).map(Obstacle::NoCpuLimit))
}

fn needs_cpu_limit(Shape { limits, share, .. }: &Shape, container: &Container) -> Option<String> {
    let quota = share.as_ref().filter(|share| share.total.limit_millicores.is_some()).map(|share| &share.origin);
    match &limits.default_limit_millicores {
        _ if container.limit_millicores.is_some() => None,
        Some(Limit { value, origin }) => {
            (container.millicores() > *value).then(|| format!("the default of {origin} is below the request"))
        }
        None => quota.or(limits.demands_cpu_limit.as_ref()).map(|origin| format!("{origin} demands one")),
    }
}

fn larger_than_every_node(shape: &Shape, role: Role, claim: Claim) -> Option<Obstacle> {
    if role == Role::Executor || shape.companion_nodes.is_none() {
        larger_than_all(shape.nodes.iter().flatten(), "the largest node", claim)
    } else {
        larger_than_all(shape.companion_hosts(), "the largest node that it may run on", claim)
    }
}

fn larger_than_all<'a>(nodes: impl Iterator<Item = &'a Nodes> + Clone, origin: &str, claim: Claim) -> Option<Obstacle> {
    let rooms = nodes.map(|nodes| nodes.capacity);
    let origin = origin.to_owned();
    match rooms.clone().filter(|room| room.millicores >= claim.room.millicores).map(|room| room.memory).max() {
        Some(value) => (value < claim.room.memory).then_some(Obstacle::Memory(Limit { value, origin })),
        None => rooms.map(|room| room.millicores).max().map(|value| Obstacle::Millicores(Limit { value, origin })),
    }
}

/// The largest round heap, from `least` up, that `fits`: whole GiB from 8g, else a multiple of 128 MiB.
pub fn largest_heap(least: Mib, fits: impl Fn(Mib) -> bool) -> Option<Mib> {
    if !fits(least) {
        return None;
    }
    let mut fitting = least;
    let mut too_large = Mib(1 << 31);
    while too_large - fitting > Mib(1) {
        let middle = (fitting + too_large) / 2;
        if fits(middle) { fitting = middle } else { too_large = middle }
    }
    Some(round_heap(fitting).max(least))
}

/// The most that a driver may take of this machine.
pub fn max_heap_on(machine: Mib) -> Mib {
    round_heap(machine * 3 / 4)
}

pub fn round_heap(heap: Mib) -> Mib {
    heap.round_down(if heap >= Mib::gib(8) { Mib::gib(1) } else { Mib(128) })
}
