//! What differs between two runs.

use std::collections::{BTreeMap, BTreeSet};

use regex_lite::Regex;

use crate::runs::{Run, Stage, recorded};
use crate::spark::key::{self, Key};
use crate::spark::resources::executor_key;
use crate::spark::size::{self, Unit};

/// Spark, its manager or sparkrig gives these a new value in each run.
const OF_ONE_RUN: [&str; 25] = [
    "spark.app.id",
    "spark.app.attempt.id",
    "spark.app.startTime",
    "spark.app.submitTime",
    "spark.app.initial.",
    "spark.driver.host",
    "spark.driver.port",
    "spark.driver.bindAddress",
    "spark.driver.appUIAddress",
    "spark.executor.id",
    "spark.executorEnv.PYTHONPATH",
    "spark.repl.",
    "spark.ui.proxyBase",
    "spark.org.apache.",
    "spark.yarn.app.",
    "spark.yarn.cache.",
    "spark.yarn.secondary.jars",
    "spark.kubernetes.driver.pod.name",
    "spark.kubernetes.executor.podNamePrefix",
    "spark.yarn.tags",
    "spark.databricks.clusterUsageTags.",
    "spark.databricks.sparkContextId",
    "spark.sparkrig.run.failed",
    "spark.sparkrig.run.filled",
    "spark.sparkrig.run.record",
];

/// Of Databricks's tags, these say what the job ran on.
const OF_CLUSTER: [&str; 4] = [".clusterNodeType", ".clusterWorkers", ".sparkVersion", ".runtimeEngine"];

/// The labels and annotations by which the Spark Operator, Airflow and Argo know one run.
const OF_SCHEDULER: [&str; 6] = [
    "sparkoperator.k8s.io/",
    ".run_id",
    ".try_number",
    ".execution_date",
    "workflows.argoproj.io/",
    ".spark-app-selector",
];

/// A UUID, or an application's id.
const ID: &str = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|application_\d+_\d+|spark-[0-9a-f]{32}";

pub struct Changed<'a> {
    pub key: &'a Key,
    /// In each run, where it was set. Secrets are not yet hidden.
    pub values: [Option<&'a str>; 2],
}

/// The settings that differ, those that bear on speed first. A value that the code set counts.
pub fn changed<'a>(runs: [&'a Run; 2]) -> Vec<Changed<'a>> {
    let keys = runs.iter().flat_map(|run| run.conf.iter().chain(run.query_conf.iter())).map(|(key, _)| key);
    // Each record has its own folder for event logs.
    let is_in_record = |key: &Key| *key == key::EVENT_LOG_DIR && runs.iter().any(|run| run.conf.has(&recorded::RECORD));
    let keys: BTreeSet<&Key> = keys.filter(|key| !is_of_one_run(key) && !is_in_record(key)).collect();
    let values = |key: &'a Key| Changed { key, values: runs.map(|run| run.last_value(key)) };
    let id = Regex::new(ID).expect("the pattern is valid");
    let differ_by_id = |values: [Option<&str>; 2]| {
        let [one, other] = values.map(|value| Some(id.replace_all(value?, "ID")));
        one == other
    };
    let mut changed: Vec<_> =
        keys.into_iter().map(values).filter(|it| !is_same(it.values) && !differ_by_id(it.values)).collect();
    changed.sort_by_key(|it| rank(it.key));
    changed
}

pub fn is_of_one_run(key: &str) -> bool {
    let is_listed = OF_ONE_RUN.iter().any(|start| key.starts_with(start));
    is_listed && !OF_CLUSTER.iter().any(|end| key.ends_with(end))
        || key.starts_with("spark.kubernetes.") && OF_SCHEDULER.iter().any(|part| key.contains(part))
}

/// `16g` and `16384m` are one size.
pub fn is_same(values: [Option<&str>; 2]) -> bool {
    let bytes =
        values.map(|value| size::bytes(value.filter(|value| value.ends_with(char::is_alphabetic))?, Unit::Byte).ok());
    values[0] == values[1] || bytes[0].is_some() && bytes[0] == bytes[1]
}

fn rank(key: &str) -> u8 {
    const TUNING: [&str; 6] = [
        "spark.default.",
        "spark.memory.",
        "spark.shuffle.",
        "spark.driver.memory",
        "spark.dynamicAllocation.",
        "spark.serializer",
    ];
    let names_data =
        ["spark.sql.catalog.", "spark.sql.hive.", "spark.sql.warehouse."].iter().any(|it| key.starts_with(it));
    if key.starts_with("spark.sql.") && !names_data {
        0
    } else if executor_key(key.as_bytes()).is_some() || TUNING.iter().any(|start| key.starts_with(start)) {
        1
    } else if key.starts_with(recorded::PREFIX) {
        3
    } else {
        2
    }
}

/// The stages of both runs, paired by their names and then by their order, with scans in that of the plan.
/// The largest difference comes first.
pub fn stages(runs: [&Run; 2]) -> Vec<[Option<&Stage>; 2]> {
    let mut pairs: BTreeMap<_, [Option<&Stage>; 2]> = BTreeMap::new();
    for (side, run) in runs.into_iter().enumerate() {
        let mut in_order = Vec::from_iter(&run.stages);
        let mut seen = BTreeMap::new();
        // The scans of a query start together, so their stages' numbers differ from run to run.
        let scans = run.queries.iter().flat_map(|query| &query.reads).enumerate();
        let scans = BTreeMap::from_iter(scans.flat_map(|(nth, read)| read.stages.iter().map(move |id| (id, nth))));
        in_order.sort_by_key(|stage| (scans.get(&stage.id), stage.id, stage.attempt));
        for stage in in_order {
            let kind = (&*stage.label, scans.contains_key(&stage.id));
            let nth = *seen.entry(kind).and_modify(|nth| *nth += 1).or_insert(0);
            pairs.entry((kind, nth)).or_default()[side] = Some(stage);
        }
    }
    let mut pairs = Vec::from_iter(pairs.into_values());
    pairs.sort_by_key(|pair| {
        let [before, after] = pair.map(|stage| stage.map_or(0, |stage| stage.work.run_time.0));
        std::cmp::Reverse((before.abs_diff(after), before))
    });
    pairs
}
