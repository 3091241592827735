//! A job runs day after day with the sizes that it has learned. They fit the cluster, settle, and avoid what failed.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use sparkrig::testing::eventlog::{self, Lookup};
use sparkrig::testing::line::{Line, Program};
use sparkrig::testing::master::Manager;
use sparkrig::testing::shape::Limits;
use sparkrig::testing::size::Mib;
use sparkrig::testing::{
    Action, Choices, Declared, EarlierRuns, Facts, History, Inputs, MAX_RUNS, ShownPlan, advice, plan,
};

use super::logs::{DAY, FULL_CONTAINER, FULL_HEAP, MIB, Story, Task, task};
use crate::support::Sandbox;

/// After the days that vary, the job does the same for so many.
const STEADY_DAYS: usize = 22;

#[derive(Clone, Debug)]
struct Case {
    nodes: u64,
    cores: u64,
    gib: u64,
    /// What one task needs on a usual day, in MiB.
    heap: u64,
    overhead: u64,
    /// How much fuller than its live data a heap looks, in percent.
    garbage: u64,
    tasks: usize,
    seconds: u64,
    /// Each day's data, in percent of the usual.
    days: Vec<u64>,
}

fn cases() -> impl Strategy<Value = Case> {
    let days = vec(prop_oneof![6 => 70..130u64, 1 => 1..3u64, 1 => 300..500u64], 0..10);
    let job = (50..5000u64, 0..400u64, 0..150u64, 1..24usize, prop_oneof![40..100u64, 100..3000u64]);
    (2..8u64, 3..17u64, 8..130u64, job, days).prop_map(
        |(nodes, cores, gib, (heap, overhead, garbage, tasks, seconds), days)| Case {
            nodes,
            cores,
            gib,
            heap,
            overhead,
            garbage,
            tasks,
            seconds,
            days,
        },
    )
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Size {
    executors: u64,
    cores: u64,
    heap: u64,
    overhead: u64,
}

fn plan(case: &Case, history: &History) -> ShownPlan {
    let words = ["--master=yarn", "--conf=spark.eventLog.enabled=true", "local:///app.jar"].map(Into::into);
    let shape = format!("{}x{}x{}g", case.nodes, case.cores, case.gib);
    let choices = Choices { action: Action::DryRun, cluster: Some(shape.clone()), ..Choices::default() };
    let inputs = Inputs { line: Line::split(Program::Submit, &words, |_| None), choices, ..Inputs::default() };
    let limits = Limits { memory_step: Mib(1024), ..Limits::default() };
    let facts = Facts {
        shape: Some(Ok(shape.parse::<Declared>().unwrap().shape(Manager::Yarn, limits))),
        earlier_runs: Some(EarlierRuns { advice: advice(history), error: None }),
        ..Facts::default()
    };
    plan::assuming(&inputs, sparkrig::testing::merge(&inputs).unwrap(), &facts).unwrap().shown
}

/// One day's log, and what ran out.
fn run(case: &Case, day: u64, percent: u64, plan: &ShownPlan, size: Size) -> (String, Option<&'static str>) {
    let settings: String =
        plan.settings.winners().map(|it| format!("{}={} ", &it.key["spark.".len()..], it.value.as_str())).collect();
    let story = Story::of(&format!("app-{day}"), "etl", "ana", day * DAY, &settings);
    let story = story.executors(size.executors as usize, size.cores as usize);
    let need = |each: u64| 300 + each * size.cores * percent / 100;
    let peak = (need(case.heap) * (100 + case.garbage) / 100).min(size.heap) * MIB;
    let death = [(need(case.heap) > size.heap, FULL_HEAP), (need(case.overhead) > size.overhead, FULL_CONTAINER)];
    match death.into_iter().find(|(runs_out, _)| *runs_out) {
        Some((_, reason)) => (story.die(reason).log(), Some(reason)),
        None => {
            let each = Task { heap: peak, written: percent * MIB, ..task(case.seconds * percent / 100) };
            (story.stage_of("FileScanRDD", "", &[(case.tasks, each)]).log(), None)
        }
    }
}

fn turns(values: impl Iterator<Item = u64>) -> usize {
    let values: Vec<_> = values.collect();
    let rises: Vec<_> = values.windows(2).filter(|pair| pair[0] != pair[1]).map(|pair| pair[0] < pair[1]).collect();
    rises.windows(2).filter(|pair| pair[0] != pair[1]).count()
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn sizes_fit_the_cluster_settle_and_do_not_return_to_one_that_failed(case in cases()) {
        let folder = Sandbox::empty();
        let mut history = History::default();
        let mut sizes = Vec::new();
        let mut failed = Vec::<(Size, &str)>::new();
        for (day, &percent) in case.days.iter().chain(&[100; STEADY_DAYS]).enumerate() {
            let plan = plan(&case, &history);
            let summary = plan.summary.as_ref().unwrap();
            let size = Size { executors: summary.executors, cores: summary.cores, heap: summary.heap.0, overhead: summary.overhead.0 };
            let on_a_node = ((case.cores - 1) / size.cores).min((case.gib - 1) / (size.heap + size.overhead).div_ceil(1024));
            prop_assert!((1..=on_a_node * case.nodes).contains(&size.executors), "day {day}: {size:?}");

            // Sizing may give up, but then it says so. A size at which it gave up tells nothing.
            if plan.findings.iter().any(|finding| finding.check == "size-from") {
                return Ok(());
            }
            for &(old, reason) in &failed {
                let memory = |size: Size| if reason == FULL_HEAP { size.heap } else { size.overhead };
                prop_assert!(memory(size) * old.cores > memory(old) * size.cores, "day {day}: {size:?} after {old:?}");
            }
            let (log, death) = run(&case, day as u64, percent, &plan, size);
            failed.extend(death.map(|reason| (size, reason)));
            sizes.push(size);
            history.runs.insert(0, eventlog::read(folder.write("log", log).as_os_str(), &Lookup::default()).unwrap());
            history.runs.truncate(MAX_RUNS);
        }
        let steady = &sizes[case.days.len()..];
        let cores = turns(steady.iter().map(|size| size.cores * size.executors));
        let heap = turns(steady.iter().map(|size| size.heap / size.cores));
        prop_assert!(cores <= 1 && heap <= 1, "{steady:?}");
        prop_assert!(steady[STEADY_DAYS - 4..].iter().all(|size| *size == steady[STEADY_DAYS - 1]), "{steady:?}");
    }
}
