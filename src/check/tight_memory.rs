use super::launch::Launch;
use super::mistake::{Check, Mistake, Weight};
use crate::sizing::PARTITION;
use crate::sizing::placement::round_heap;
use crate::spark::key;
use crate::spark::size::Mib;

pub static CHECK: Check = Check {
    name: "tight-memory",
    finds: "Executors that give each task less memory than a partition of 128 MiB needs, so that it spills or fails.",
    wrong: "--master yarn --no-sizing --executor-cores 8 app.py",
    right: "--master yarn --no-sizing --executor-cores 8 --executor-memory 8g app.py",
    with: None,
    find,
};

fn find(launch: &Launch) -> Vec<Mistake> {
    let (job, executor) = (launch.job, launch.job.executor());
    let tasks = (executor.cores / job.task_cpus()).max(1);
    let most = job.task_memory(&executor)[1] + executor.off_heap / tasks;
    let is_unsettled = launch.merged.code.may_set(&key::EXECUTOR_MEMORY);
    // A heap too small to start at all is a bad value.
    if !launch.has_executors() || most >= PARTITION || tasks == 1 || is_unsettled || job.unreadable_key().is_some() {
        return Vec::new();
    }
    let (heap, cores) = (launch.cite_or(&key::EXECUTOR_MEMORY, "1g"), launch.cite_or(&key::EXECUTOR_CORES, "1"));
    let message = format!("{heap} and {cores} leave a task at most {most}, too little for a partition of {PARTITION}");
    let fix = format!("{}, or fewer cores", launch.set(&key::EXECUTOR_MEMORY, round_heap(Mib(512) * (tasks + 2))));
    vec![Mistake::new(Weight::Doubtful, message, fix).among(launch, &[&key::EXECUTOR_MEMORY, &key::EXECUTOR_CORES])]
}
