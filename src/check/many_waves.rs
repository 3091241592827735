use super::draft::{Check, Draft};
use super::launch::Launch;
use crate::base::prose::counted;
use crate::spark::key;

pub static CHECK: Check = Check {
    name: "many-waves",
    finds: "A shuffle with too many partitions for the executors' cores: it needs more than 100 rounds of tasks.",
    wrong: "--master yarn --cluster 10x16x64g --shuffle-size 10t app.py",
    right: "--master yarn --cluster 10x16x64g --shuffle-size 500g app.py",
    with: None,
    find,
};

const MAX_WAVES: u64 = 100;

fn find(launch: &Launch) -> Vec<Draft> {
    let long = launch.summary.filter(|summary| summary.waves > MAX_WAVES).zip(launch.winner(&key::SHUFFLE_PARTITIONS));
    // With no shape and no count set, the executors are only Spark's default, and no one's choice.
    let is_chosen = launch.shape.is_some()
        || [&key::EXECUTOR_INSTANCES, &key::CORES_MAX, &key::MAX_EXECUTORS].iter().any(|key| launch.job.conf.has(key));
    if !is_chosen {
        return Vec::new();
    }
    let drafts = long.map(|(summary, partitions)| {
        let executors = format!("{} of {}", counted(summary.executors, "executor"), counted(summary.cores, "core"));
        let message = format!("{} takes {} waves on {executors}", launch.cite(partitions), summary.waves);
        let needed = summary.executors.saturating_mul(summary.waves).div_ceil(MAX_WAVES);
        let fix = format!(
            "use {needed} such executors to get {MAX_WAVES} waves; if a long run is expected, add --allow many-waves"
        );
        Draft::doubtful(message, fix).about(partitions)
    });
    drafts.into_iter().collect()
}
