//! On any detected cluster, however busy or limited, what sizing asks for is admitted and can be placed.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use proptest::{collection, option};
use sparkrig::testing::master::Manager;
use sparkrig::testing::shape::{Allowance, Limit, Limits, Nodes, Room, Shape, Share};
use sparkrig::testing::size::Mib;

use super::holding_back::plan_on;

fn rooms(millicores: std::ops::Range<u64>, memory: std::ops::Range<u64>) -> impl Strategy<Value = Room> {
    (millicores, memory).prop_map(|(millicores, memory)| Room { millicores, memory: Mib(memory) })
}

fn shapes() -> impl Strategy<Value = Shape> {
    let nodes = (1..4u64, rooms(1000..40_000, 2000..150_000), option::of(rooms(0..8000, 0..30_000))).prop_map(
        |(count, capacity, used)| Nodes {
            name: String::new(),
            count,
            capacity,
            free: capacity.less(used.unwrap_or_default()),
            free_pods: None,
        },
    );
    let share = option::of(rooms(2000..60_000, 4000..200_000));
    let most = option::of(rooms(1000..9000, 2000..30_000));
    (any::<bool>(), collection::vec(nodes, 1..4), most, share).prop_map(|(is_yarn, nodes, most, share)| {
        let (manager, step) = if is_yarn { (Manager::Yarn, 1024) } else { (Manager::Kubernetes, 1) };
        let limits = Limits {
            max_millicores: most.map(|most| Limit { value: most.millicores, origin: String::new() }),
            max_memory: most.map(|most| Limit { value: most.memory, origin: String::new() }),
            memory_step: Mib(step),
            ..Limits::default()
        };
        let share = share.map(|room| {
            let total =
                Allowance { millicores: Some(room.millicores), memory: Some(room.memory), ..Allowance::default() };
            Share { origin: String::new(), total, free: total, overshoot: Room::default() }
        });
        Shape { nodes: Some(nodes), limits, share, ..Shape::new(manager) }
    })
}

/// Places the containers one at a time, with none of the product's arithmetic.
fn are_placed(containers: &[Room], mut nodes: Vec<Room>) -> bool {
    containers.iter().all(|container| {
        let node =
            nodes.iter_mut().find(|node| node.millicores >= container.millicores && node.memory >= container.memory);
        node.map(|node| *node = node.less(*container)).is_some()
    })
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn what_is_filled_is_granted(shape in shapes(), takes_all: bool, in_cluster: bool) {
        let mode = if in_cluster { "cluster" } else { "client" };
        let plan = plan_on(&shape, takes_all.then_some("auto"), &format!("--deploy-mode {mode} local:///app.jar"));
        let value = |key: &str| plan.settings.winner(key).map(|setting| setting.value.to_string());
        let Some(count) = value("spark.executor.instances") else { return Ok(()) };
        let container = |cores: u64, heap: Option<String>| {
            let heap = heap.map_or(1024, |heap| heap.parse::<Mib>().unwrap().0);
            Room::new(cores, Mib((heap + (heap / 10).max(384)).next_multiple_of(shape.limits.memory_step.0)))
        };
        let executor = container(value("spark.executor.cores").unwrap().parse().unwrap(), value("spark.executor.memory"));
        let companion = if in_cluster {
            Some(container(1, value("spark.driver.memory")))
        } else {
            (shape.manager == Manager::Yarn).then(|| container(1, Some("512m".into())))
        };
        let containers: Vec<_> = companion.into_iter().chain(vec![executor; count.parse().unwrap()]).collect();

        prop_assert!(shape.limits.max_memory.as_ref().is_none_or(|most| executor.memory <= most.value));
        prop_assert!(shape.limits.max_millicores.as_ref().is_none_or(|most| executor.millicores <= most.value));
        let share = shape.share.as_ref().map(|share| Room { millicores: share.total.millicores.unwrap(), memory: share.total.memory.unwrap() });
        prop_assert!(share.is_none_or(|share| are_placed(&containers, vec![share])), "{:?}", containers);
        // The least that `auto` asks for may have to wait for others to leave.
        let must_start_now = !takes_all || count.parse::<u64>().unwrap() > 1;
        let room = |nodes: &Nodes| vec![if must_start_now { nodes.free } else { nodes.capacity }; nodes.count as usize];
        prop_assert!(are_placed(&containers, shape.nodes.iter().flatten().flat_map(room).collect()), "{:?}", containers);
        prop_assert!(plan.findings.iter().all(|finding| finding.check != "does-not-fit"), "{:?}", plan.findings);
    }
}
