use super::draft::{Check, Draft};
use super::launch::Launch;
use crate::sizing::PARTITION;
use crate::sizing::placement::round_heap;
use crate::spark::key;
use crate::spark::size::Mib;

pub static CHECK: Check = Check {
    name: "tight-memory",
    finds: "Executors that give each task too little memory for a partition of 128 MiB. Such a task spills or \
            fails.",
    wrong: "--master yarn --no-sizing --executor-cores 8 app.py",
    right: "--master yarn --no-sizing --executor-cores 8 --executor-memory 8g app.py",
    with: None,
    find,
};

/// How many tasks an executor runs, and the most memory that one gets.
fn tasks_and_memory(launch: &Launch) -> (u64, Mib) {
    let job = launch.job;
    let executor = launch.job.executor();
    (job.tasks_in(&executor), job.task_memory(&executor)[1])
}

pub fn is_tight(launch: &Launch) -> bool {
    let (tasks, most) = tasks_and_memory(launch);
    let is_unknown = launch.code_may_set(&key::EXECUTOR_MEMORY) || launch.job.unreadable_key().is_some();
    // A heap too small to start at all is a bad value.
    launch.has_executors() && most < PARTITION && tasks > 1 && !is_unknown
}

fn find(launch: &Launch) -> Vec<Draft> {
    if !is_tight(launch) {
        return Vec::new();
    }
    let (tasks, most) = tasks_and_memory(launch);
    let heap = launch.cite_key(&key::EXECUTOR_MEMORY);
    let cores = launch.cite_key(&key::EXECUTOR_CORES);
    let message = format!("{heap} and {cores} leave a task at most {most}, too little for a partition of {PARTITION}");
    let larger = launch.fitting_heap(&key::EXECUTOR_MEMORY, round_heap(Mib(512) * (tasks + 2)));
    let fix = if launch.is_tight_with(&[(&key::EXECUTOR_MEMORY, larger.to_string())]) {
        let fewer = (most.0.saturating_mul(tasks) / PARTITION.0).max(1);
        launch.set(&key::EXECUTOR_CORES, fewer * launch.job.task_cpus())
    } else {
        launch.set(&key::EXECUTOR_MEMORY, larger).or("use fewer cores")
    };
    vec![Draft::doubtful(message, fix).among(launch, &[&key::EXECUTOR_MEMORY, &key::EXECUTOR_CORES])]
}
