//! With the alias alone, a job starts no later, gets no fewer cores and has no less memory for a task than under plain
//! `spark-submit`: now, and as other jobs leave. Where there is room, it gets more.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use proptest::{collection, option};
use sparkrig::testing::Source;
use sparkrig::testing::master::Manager;
use sparkrig::testing::shape::{Allowance, Limit, Limits, Nodes, Room, Shape, Share};
use sparkrig::testing::size::Mib;

use super::holding_back::plan_on;
use super::managers::{Amount, Application, Cluster, Tenant};

fn amounts(cores: std::ops::Range<u64>, mib: std::ops::Range<u64>) -> impl Strategy<Value = Amount> + Clone {
    (cores, mib).prop_map(|(cores, mib)| Amount { millicores: cores * 1000, mib })
}

fn tenants(most: usize, holds: impl Strategy<Value = Amount>) -> impl Strategy<Value = Vec<Tenant>> {
    let tenant = (0..60usize, holds, prop::bool::weighted(0.3)).prop_map(|(node, holds, is_in_our_share)| Tenant {
        node,
        holds,
        is_in_our_share,
    });
    collection::vec(tenant, 0..=most)
}

/// A cluster with those of the tenants that it has room for.
fn loaded(manager: Manager, nodes: Vec<Amount>, share: Option<Amount>, tenants: Vec<Tenant>) -> Cluster {
    let share = if manager == Manager::Standalone { None } else { share };
    let mut cluster =
        Cluster { manager, nodes, tenants: vec![], share, largest_container: None, places_by_cores: true, luck: 0 };
    for tenant in tenants {
        let free = cluster.free_now();
        let node = tenant.node % cluster.nodes.len();
        let holds = |room: Amount| room.millicores >= tenant.holds.millicores && room.mib >= tenant.holds.mib;
        if holds(free.nodes[node]) {
            let is_in_our_share = tenant.is_in_our_share && free.share.is_some_and(holds);
            cluster.tenants.push(Tenant { node, is_in_our_share, ..tenant });
        }
    }
    cluster
}

fn managers() -> impl Strategy<Value = Manager> {
    prop_oneof![Just(Manager::Standalone), Just(Manager::Yarn), Just(Manager::Kubernetes)]
}

fn any_clusters() -> impl Strategy<Value = Cluster> {
    let node = prop_oneof![amounts(1..5, 900..9000), amounts(4..17, 8000..70_000), amounts(4..9, 30_000..130_000)];
    let alike = (node.clone(), 1..7usize).prop_map(|(node, count)| vec![node; count]);
    let nodes = prop_oneof![2 => alike, 1 => collection::vec(node, 1..5)];
    let load = prop_oneof![
        tenants(2, amounts(1..8, 450..9000)),
        tenants(25, amounts(1..3, 450..1500)),
        tenants(25, amounts(1..7, 450..30_000)),
    ];
    let share = option::weighted(0.3, amounts(2..40, 3000..150_000));
    let largest = option::weighted(0.3, amounts(1..9, 2000..30_000));
    (managers(), nodes, load, share, largest, any::<bool>(), 0..60usize).prop_map(
        |(manager, mut nodes, load, share, largest, other_kind, luck)| {
            if manager == Manager::Kubernetes && other_kind {
                nodes.iter_mut().for_each(|node| node.millicores -= 90);
            }
            Cluster {
                largest_container: if manager == Manager::Standalone { None } else { largest },
                places_by_cores: !(manager == Manager::Yarn && other_kind),
                luck,
                ..loaded(manager, nodes, share, load)
            }
        },
    )
}

/// At least four large nodes, with a few small tenants.
fn roomy_clusters() -> impl Strategy<Value = Cluster> {
    let nodes = (8..33u64, 4..9u64, 4..9usize).prop_map(|(cores, gib_per_core, count)| {
        vec![Amount { millicores: cores * 1000, mib: cores * gib_per_core * 1024 }; count]
    });
    (managers(), nodes, tenants(2, amounts(1..3, 450..4000)))
        .prop_map(|(manager, nodes, load)| loaded(manager, nodes, None, load))
}

fn applications() -> impl Strategy<Value = Application> {
    let maybe = |key: &'static str, range: std::ops::Range<u64>, unit: &'static str| {
        option::weighted(0.12, range.prop_map(move |number| (format!("spark.{key}"), format!("{number}{unit}"))))
    };
    let set = vec![
        maybe("executor.cores", 1..7, ""),
        maybe("executor.memory", 512..12_000, "m"),
        maybe("executor.instances", 1..12, ""),
        maybe("executor.memoryOverhead", 100..3000, "m"),
        maybe("executor.memoryOverheadFactor", 5..60, "e-2"),
        maybe("executor.pyspark.memory", 100..3000, "m"),
        maybe("memory.offHeap.size", 100..3000, "m"),
        maybe("driver.memory", 512..9000, "m"),
        maybe("cores.max", 6..30, ""),
        maybe("task.cpus", 1..4, ""),
    ];
    let dynamic = option::weighted(0.3, option::of(12..40u64));
    (set, dynamic, any::<bool>(), any::<bool>()).prop_map(|(set, dynamic, is_python, in_cluster_mode)| {
        let mut application = Application { conf: set.into_iter().flatten().collect(), is_python, in_cluster_mode };
        let conf = &mut application.conf;
        if conf.contains_key("spark.memory.offHeap.size") {
            conf.insert("spark.memory.offHeap.enabled".into(), "true".into());
        }
        if let Some(most) = dynamic {
            conf.insert("spark.dynamicAllocation.enabled".into(), "true".into());
            conf.extend(most.map(|most| ("spark.dynamicAllocation.maxExecutors".into(), most.to_string())));
        }
        application
    })
}

/// The cluster as detection reports it.
fn detected(cluster: &Cluster) -> Shape {
    let room = |amount: Amount| Room { millicores: amount.millicores, memory: Mib(amount.mib) };
    let allowance = |amount: Amount| Allowance {
        millicores: cluster.places_by_cores.then_some(amount.millicores),
        memory: Some(Mib(amount.mib)),
        ..Allowance::default()
    };
    let free = cluster.free_now();
    let nodes = cluster.nodes.iter().zip(&free.nodes).map(|(&capacity, &free)| Nodes {
        name: String::new(),
        count: 1,
        capacity: room(capacity),
        free: room(free),
        free_pods: None,
    });
    let share = cluster.share.zip(free.share).map(|(total, free)| Share {
        origin: String::new(),
        total: allowance(total),
        free: allowance(free),
        overshoot: Room::default(),
    });
    let largest = cluster.largest_container;
    let limits = Limits {
        max_millicores: largest.map(|largest| Limit { value: largest.millicores, origin: String::new() }),
        max_memory: largest.map(|largest| Limit { value: Mib(largest.mib), origin: String::new() }),
        memory_step: Mib(if cluster.manager == Manager::Yarn { 1024 } else { 1 }),
        places_by_cores: cluster.places_by_cores,
        ..Limits::default()
    };
    Shape { nodes: Some(Nodes::grouped(nodes)), limits, share, ..Shape::new(cluster.manager) }
}

fn behind_the_alias(cluster: &Cluster, plain: &Application) -> Application {
    let mut words: Vec<_> = plain.conf.iter().map(|(key, value)| format!("--conf={key}={value}")).collect();
    words.push(format!("--deploy-mode={}", if plain.in_cluster_mode { "cluster" } else { "client" }));
    words.push(format!("local:///app.{}", if plain.is_python { "py" } else { "jar" }));
    let plan = plan_on(&detected(cluster), None, &words.join(" "));
    let mut filled = plain.clone();
    for winner in plan.settings.winners().filter(|winner| winner.source == Source::Sizing) {
        let replaced = filled.conf.insert(winner.key.to_string(), winner.value.to_string());
        assert_eq!(replaced, None, "{} was set", winner.key);
    }
    filled
}

fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config(2000))]

    #[test]
    fn no_job_does_worse(cluster in any_clusters(), plain in applications()) {
        let filled = behind_the_alias(&cluster, &plain);
        for (moment, (before, after)) in cluster.play(&plain).into_iter().zip(cluster.play(&filled)).enumerate() {
            if before.tasks == 0 {
                continue;
            }
            let story = || format!("after {moment} have left: {before:?} became {after:?} with {:?}", filled.conf);
            prop_assert!(after.has_started || !before.has_started, "{}", story());
            prop_assert!(after.cores >= before.cores && after.tasks >= before.tasks, "{}", story());
            prop_assert!(after.heap_per_task >= before.heap_per_task, "{}", story());
            prop_assert!(!plain.is_python || after.overhead_per_task >= before.overhead_per_task, "{}", story());
        }
    }
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn a_job_gets_more_where_there_is_room(cluster in roomy_clusters(), is_python: bool, in_cluster_mode: bool) {
        let plain = Application { conf: Default::default(), is_python, in_cluster_mode };
        let filled = behind_the_alias(&cluster, &plain);
        let before = cluster.play(&plain)[0];
        let after = cluster.play(&filled)[0];
        prop_assert!(after.has_started && after.heap_per_task >= before.heap_per_task.map(|heap| 2 * heap), "{:?}", filled);
        let times = if cluster.manager == Manager::Standalone { 1 } else { 3 };
        prop_assert!(after.cores >= times * before.cores, "{:?}", filled);
    }
}
