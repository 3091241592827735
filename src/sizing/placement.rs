//! Where containers fit on a shape, by its manager's arithmetic.

use super::job::Container;
use crate::shape::{Allowance, Limit, Nodes, Room, Shape};
use crate::spark::master::Manager;
use crate::spark::size::Mib;

/// What a container takes from a node and from the user's share.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    pub room: Room,
    limit_millicores: u64,
}

impl Claim {
    /// What the manager charges, which decides whether a container starts.
    pub fn charged(shape: &Shape, container: &Container) -> Self {
        let millicores = if shape.limits.places_by_cores { container.millicores() } else { 0 };
        Self::new(shape, container, millicores, container.requested(shape.manager))
    }

    /// What the container may really use, which sizing leaves room for even where the manager would overbook.
    pub fn used(shape: &Shape, container: &Container) -> Self {
        Self::new(shape, container, container.millicores(), container.footprint())
    }

    fn new(Shape { limits, .. }: &Shape, container: &Container, millicores: u64, memory: Mib) -> Self {
        let default_limit = limits.default_limit_millicores.as_ref().map(|limit| limit.value);
        Self {
            room: Room { millicores, memory: memory.max(limits.min.memory).round_up(limits.memory_step) },
            limit_millicores: container.limit_millicores.or(default_limit).unwrap_or(millicores),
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

/// How many executors there is room for. `u64::MAX` where nothing is known to limit them.
#[derive(Clone, Copy, Debug)]
pub struct Fit {
    /// On the nodes, with no companion.
    pub slots: u64,
    /// On the nodes, wherever the manager puts the companion.
    pub on_nodes: u64,
    pub in_share: u64,
}

impl Fit {
    pub fn of(shape: &Shape, moment: Moment, executor: Claim, companion: Option<Claim>) -> Self {
        let allowance = shape.share.as_ref().map(|share| if moment == Moment::Now { share.free } else { share.total });
        let in_share = allowance.map_or(u64::MAX, |allowance| in_share(allowance, executor, companion));
        let Some(nodes) = &shape.nodes else { return Self { slots: u64::MAX, on_nodes: u64::MAX, in_share } };
        let space = |nodes: &Nodes| match moment {
            Moment::Idle => (nodes.capacity, u64::MAX),
            Moment::Now => (nodes.free, nodes.free_pods.unwrap_or(u64::MAX)),
        };
        let on_one = |(room, pods): (Room, u64)| executor.within(room).min(pods);
        let slots =
            nodes.iter().map(|nodes| on_one(space(nodes)).saturating_mul(nodes.count)).fold(0, u64::saturating_add);
        let on_nodes = companion.map_or(slots, |companion| {
            let hosts = nodes.iter().map(space).filter(|&(room, pods)| companion.within(room).min(pods) > 0);
            let displaced =
                hosts.map(|(room, pods)| on_one((room, pods)) - on_one((room.less(companion.room), pods - 1)));
            displaced.max().map_or(0, |displaced| slots - displaced)
        });
        Self { slots, on_nodes, in_share }
    }

    pub fn count(self) -> u64 {
        self.on_nodes.min(self.in_share)
    }
}

fn in_share(allowance: Allowance, executor: Claim, companion: Option<Claim>) -> u64 {
    let count = |allowed: Option<u64>, need: fn(Claim) -> u64| {
        allowed.map_or(u64::MAX, |allowed| times(allowed.saturating_sub(companion.map_or(0, need)), need(executor)))
    };
    count(allowance.millicores, |claim| claim.room.millicores)
        .min(count(allowance.memory.map(|memory| memory.0), |claim| claim.room.memory.0))
        .min(count(allowance.limit_millicores, |claim| claim.limit_millicores))
        .min(count(allowance.pods, |_| 1))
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
    /// The quota of this name counts CPU limits, and the pod states none.
    NoCpuLimit(String),
}

pub fn obstacle(shape: &Shape, container: &Container) -> Option<Obstacle> {
    let (Shape { limits, .. }, claim) = (shape, Claim::charged(shape, container));
    let own_limit = container.limit_millicores.map(|value| Limit { value, origin: "its own limit.cores".to_owned() });
    let cpu_limit = own_limit.as_ref().or(limits.default_limit_millicores.as_ref());
    if let Some(limit) = limits.max_memory.as_ref().filter(|limit| claim.room.memory > limit.value) {
        return Some(Obstacle::Memory(limit.clone()));
    }
    let most_cpu = container.millicores().max(container.limit_millicores.unwrap_or(0));
    let exceeded = limits.max_millicores.as_ref().filter(|limit| most_cpu > limit.value);
    if let Some(limit) = exceeded.or(cpu_limit.filter(|limit| container.millicores() > limit.value)) {
        return Some(Obstacle::Millicores(limit.clone()));
    }
    let is_small =
        container.requested(shape.manager) < limits.min.memory || container.millicores() < limits.min.millicores;
    if shape.manager == Manager::Kubernetes && is_small {
        return Some(Obstacle::TooSmall(limits.min));
    }
    let quota = shape.share.as_ref().filter(|share| share.total.limit_millicores.is_some() && cpu_limit.is_none());
    larger_than_every_node(shape, claim).or(quota.map(|share| Obstacle::NoCpuLimit(share.origin.clone())))
}

fn larger_than_every_node(shape: &Shape, claim: Claim) -> Option<Obstacle> {
    let rooms = shape.nodes.iter().flatten().map(|nodes| nodes.capacity);
    let origin = "the largest node".to_owned();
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
    let (mut fitting, mut too_large) = (least, Mib(1 << 31));
    while too_large - fitting > Mib(1) {
        let middle = (fitting + too_large) / 2;
        *(if fits(middle) { &mut fitting } else { &mut too_large }) = middle;
    }
    Some(round_heap(fitting).max(least))
}

pub fn round_heap(heap: Mib) -> Mib {
    heap.round_down(if heap >= Mib::gib(8) { Mib::gib(1) } else { Mib(128) })
}
