//! For any shape and any set values, no set value changes, and what is filled can be placed or a finding says why not.

use proptest::option;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use sparkrig::testing::master::Manager;
use sparkrig::testing::shape::Limits;
use sparkrig::testing::size::{self, Mib, Unit};
use sparkrig::testing::{Declared, ShownPlan, Source};

use crate::cluster::holding_back::plan_on;

#[derive(Clone, Debug)]
struct Case {
    manager: Manager,
    in_cluster_mode: bool,
    nodes: u64,
    cores: u64,
    memory: u64,
    set: Vec<(&'static str, String)>,
}

fn cases() -> impl Strategy<Value = Case> {
    let maybe = |key: &'static str, range: std::ops::Range<u64>, unit: &'static str| {
        option::weighted(0.2, range.prop_map(move |number| (key, format!("{number}{unit}"))))
    };
    let set = vec![
        maybe("spark.executor.cores", 1..20, ""),
        maybe("spark.executor.memory", 512..70_000, "m"),
        maybe("spark.executor.instances", 1..200, ""),
        maybe("spark.cores.max", 1..400, ""),
        maybe("spark.executor.memoryOverhead", 100..9000, "m"),
        maybe("spark.memory.offHeap.size", 100..9000, "m"),
        maybe("spark.driver.memory", 512..40_000, "m"),
        maybe("spark.task.cpus", 1..8, ""),
    ];
    let managers = prop_oneof![Just(Manager::Yarn), Just(Manager::Kubernetes), Just(Manager::Standalone)];
    let memory = prop_oneof![1000..10_000u64, 10_000..300_000u64];
    (managers, any::<bool>(), prop_oneof![1..3u64, 3..40u64], 1..70u64, memory, set).prop_map(
        |(manager, in_cluster_mode, nodes, cores, memory, set)| Case {
            manager,
            in_cluster_mode,
            nodes,
            cores,
            memory,
            set: set.into_iter().flatten().collect(),
        },
    )
}

fn plan(case: &Case) -> ShownPlan {
    let mut words: Vec<_> = case.set.iter().map(|(key, value)| format!("--conf={key}={value}")).collect();
    if case.in_cluster_mode {
        words.push("--deploy-mode=cluster".to_owned());
    }
    if case.set.iter().any(|(key, _)| key.contains("offHeap")) {
        words.push("--conf=spark.memory.offHeap.enabled=true".to_owned());
    }
    let declared = format!("{}x{}x{}m", case.nodes, case.cores, case.memory);
    let limits = Limits { memory_step: Mib(if case.manager == Manager::Yarn { 1024 } else { 1 }), ..Limits::default() };
    let shape = declared.parse::<Declared>().unwrap().shape(case.manager, limits);
    plan_on(&shape, Some(&declared), &format!("{} local:///app.jar", words.join(" ")))
}

/// Places the containers one at a time, with none of the product's arithmetic.
fn can_be_placed(case: &Case, plan: &ShownPlan) -> bool {
    let value = |key: &str| plan.settings.winner(key).map(|setting| setting.value.as_str());
    let count = |key| value(key).map(|count| count.parse::<u64>().unwrap());
    let mib = |key| value(key).map(|size| size::bytes(size, Unit::Mib).unwrap() >> 20);
    let charged = |heap: u64, overhead: Option<u64>, off_heap: u64| match (
        case.manager,
        heap + overhead.unwrap_or((heap / 10).max(384)) + off_heap,
    ) {
        (Manager::Standalone, _) => heap,
        (Manager::Yarn, total) => total.next_multiple_of(1024),
        (Manager::Kubernetes, total) => total,
    };
    let cores = count("spark.executor.cores").unwrap_or(1);
    let memory = charged(
        mib("spark.executor.memory").unwrap_or(1024),
        mib("spark.executor.memoryOverhead"),
        mib("spark.memory.offHeap.size").unwrap_or(0),
    );
    let executors = match case.manager {
        Manager::Standalone if value("spark.executor.cores").is_none() => 1,
        Manager::Standalone => count("spark.cores.max").map_or(1, |total| total / cores),
        _ => count("spark.executor.instances").unwrap_or(1),
    };
    let companion = match (case.in_cluster_mode, case.manager) {
        (true, _) => Some((1, charged(mib("spark.driver.memory").unwrap_or(1024), None, 0))),
        (false, Manager::Yarn) => Some((1, 1024)),
        (false, _) => None,
    };
    let mut nodes = vec![(case.cores - 1, case.memory.saturating_sub(1024)); case.nodes as usize];
    companion.into_iter().chain((0..executors).map(|_| (cores, memory))).all(|(cores, memory)| {
        let node = nodes.iter_mut().find(|node| node.0 >= cores && node.1 >= memory);
        node.map(|node| *node = (node.0 - cores, node.1 - memory)).is_some()
    })
}

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn set_values_stay_and_filled_ones_can_be_placed(case in cases()) {
        let plan = plan(&case);
        for (key, value) in &case.set {
            let winner = plan.settings.winner(key).unwrap();
            prop_assert_eq!((winner.value.as_str(), winner.source), (value.as_str(), Source::Conf));
        }
        let is_reported = plan.findings.iter().any(|finding| finding.check == "does-not-fit");
        prop_assert_eq!(can_be_placed(&case, &plan), !is_reported, "{:?}", plan.findings);
        let sets_count = case.set.iter().any(|(key, _)| ["spark.executor.instances", "spark.cores.max"].contains(key));
        let fills_executors = plan.settings.winners().any(|winner| winner.source == Source::Sizing && winner.key.starts_with("spark.executor."));
        prop_assert!(!(fills_executors && is_reported) || sets_count, "sizing itself asked for too much: {:?}", plan.findings);
    }
}
