//! YARN and Kubernetes, where Spark asks for small executors that fit almost anywhere. Larger ones are filled only if
//! enough of them can start now.

use crate::base::prose::counted;
use crate::cluster::Shape;
use crate::sizing::cluster::Cluster;
use crate::sizing::executors;
use crate::sizing::filled::Sizing;
use crate::sizing::placement::{Claim, Fit, Moment, Obstacle, admits, largest_heap, obstacle};
use crate::spark::key;
use crate::spark::resources::{Container, DEFAULT_COUNT, DEFAULT_HEAP, Job, MAX_COMPACT_HEAP};
use crate::spark::size::Mib;

/// The error is why no executor is sized.
pub fn fill(cluster: &Cluster, sizing: &mut Sizing) -> Result<(), String> {
    let job = cluster.request.job;
    let mut usual = sizing.clone();
    let no_room = executors::fill(cluster, &mut usual).err();
    let Some(reason) = no_room.or_else(|| why_worse(cluster.shape, job, job.with(&usual.conf))) else {
        *sizing = usual;
        return Ok(());
    };

    // Without these the namespace would refuse Spark's own executor too.
    executors::fill_cpu_limits(&cluster.sizer(job), &job.executor(), sizing);
    // A profile's limit holds however little else is filled.
    if let Some(max) = cluster.request.options.max_executors.filter(|&max| job.is_dynamic() || max < DEFAULT_COUNT) {
        sizing.fill_count(job, max, job.executor().cores, false);
    }
    let heap = heap_that_costs_no_executor(cluster.shape, job).ok_or(reason)?;
    sizing.step("memory", format!("{heap} heap: the most with which dynamic allocation gets as many executors"));
    sizing.fill(&key::EXECUTOR_MEMORY, heap, false);
    sizing.hold_back("fills only the heap, so that dynamic allocation can still get every core");
    Ok(())
}

/// How the job might do worse with the filled settings than with the plain ones.
fn why_worse(shape: &Shape, plain: Job, filled: Job) -> Option<String> {
    let before = plain.executor();
    let after = filled.executor();
    let is_same_size = (before.cores, before.footprint()) == (after.cores, after.footprint());
    let is_same_count = plain.conf.get(&key::EXECUTOR_INSTANCES) == filled.conf.get(&key::EXECUTOR_INSTANCES);
    if is_same_size && is_same_count || can_never_run(shape, plain) {
        return None;
    }
    if !is_free_room_known(shape) {
        return Some("the free room on the nodes cannot be seen".to_owned());
    }
    let needed = executors_needed(shape, plain, filled);
    let fitting = Fit::of_job(shape, Moment::Now, filled, Claim::used(shape, &after)).count();
    if fitting >= needed {
        return None;
    }
    let size = format!("{} and {}", counted(after.cores, "core"), after.footprint());
    Some(if plain.is_dynamic() && fitting > 0 {
        format!("dynamic allocation could get fewer cores with executors of {size}")
    } else {
        format!("the job needs {} of {size}, and there is room for {fitting} now", counted(needed, "executor"))
    })
}

fn can_never_run(shape: &Shape, job: Job) -> bool {
    let executor = job.executor();
    executor.cores < job.task_cpus() || matches!(obstacle(shape, &executor), Some(Obstacle::TooSmall(_)))
}

fn is_free_room_known(shape: &Shape) -> bool {
    shape.nodes.is_some() && !shape.is_free_room_estimated
}

/// How many of the filled executors must be able to start at once.
fn executors_needed(shape: &Shape, plain: Job, filled: Job) -> u64 {
    let tasks = |job: Job| job.tasks_in(&job.executor());
    if plain.is_dynamic() {
        // Small executors also use the room that large ones leave, and all that comes free later.
        let idle = Fit::of_job(shape, Moment::Idle, plain, Claim::charged(shape, &plain.executor()));
        let most = idle.slots.min(idle.in_share).min(filled.count(&key::MAX_EXECUTORS).unwrap_or(u64::MAX));
        let for_as_many_tasks = most.saturating_mul(tasks(plain)).div_ceil(tasks(filled));
        return for_as_many_tasks.max(plain.initial_executors().unwrap_or(1)).max(1);
    }
    // Spark waits up to 30 seconds for a set count, so all of it must fit.
    let by_default = if tasks(filled) > DEFAULT_COUNT * tasks(plain) { 1 } else { DEFAULT_COUNT };
    plain.count(&key::EXECUTOR_INSTANCES).unwrap_or(by_default)
}

/// The largest heap with which dynamic allocation gets as many executors as with Spark's 1g, now and later.
fn heap_that_costs_no_executor(shape: &Shape, job: Job) -> Option<Mib> {
    if !job.is_dynamic() || job.conf.has(&key::EXECUTOR_MEMORY) || shape.nodes.as_ref().is_none_or(Vec::is_empty) {
        return None;
    }
    let plain = job.executor();
    let granted = |executor: &Container| Claim::charged(shape, executor).room.memory;
    let fits = |heap| {
        let executor = plain.sized(plain.cores, heap);
        // YARN rounds a container up, and the heap may take what the rounding adds.
        let is_no_larger = granted(&executor) == granted(&plain);
        heap <= MAX_COMPACT_HEAP
            && admits(shape, &executor)
            && (is_no_larger || cores_run_out_first(shape, job, &executor))
    };
    largest_heap(DEFAULT_HEAP, fits).filter(|&heap| heap > DEFAULT_HEAP)
}

/// Whether the memory that is free now holds an executor for every core. Others may give up cores and keep memory.
fn cores_run_out_first(shape: &Shape, job: Job, executor: &Container) -> bool {
    if !shape.limits.places_by_cores || !is_free_room_known(shape) {
        return false;
    }
    let each = Claim::used(shape, executor).room;
    let companion = job.companion().map_or(Mib(0), |companion| Claim::charged(shape, &companion).room.memory);
    let by_cores = |millicores: u64| millicores.checked_div(each.millicores).unwrap_or(u64::MAX);
    let holds = |executors: u64, memory: Mib| each.memory * executors <= memory - companion;

    let mut total: u64 = 0;
    for nodes in shape.nodes.iter().flatten() {
        let executors = by_cores(nodes.capacity.millicores);
        if !holds(executors, nodes.free.memory) {
            return false;
        }
        total = total.saturating_add(executors.saturating_mul(nodes.count));
    }
    let Some(share) = &shape.share else { return total > 0 };
    let total = total.min(share.total.millicores.map_or(u64::MAX, by_cores));
    total > 0 && share.free.memory.is_none_or(|memory| holds(total, memory))
}
