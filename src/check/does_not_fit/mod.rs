mod platform;

use super::draft::{Check, Draft, Severity};
use super::launch::{Launch, conf};
use crate::base::prose::counted;
use crate::cluster::shape::{Limit, Shape};
use crate::sizing::placement::{Claim, Fit, MIN_SUGGESTED_HEAP, Moment, Obstacle, largest_heap, max_heap_on, obstacle};
use crate::spark::key;
use crate::spark::master::Manager;
use crate::spark::resources::Container;

pub static CHECK: Check = Check {
    name: "does-not-fit",
    finds: "A request that the cluster or this machine cannot meet:\n\n\
            - an executor or driver that is larger than every node, or than the manager's limit;\n\
            - more executors than the cluster can start;\n\
            - a client-mode driver that is larger than this machine or its cgroup;\n\
            - with a declared shape, a Hadoop file that cannot be read and may hold YARN's limit;\n\
            - in an export, a size, a length or a local file that the platform refuses;\n\
            - in an export, a key, an option, a variable or a secret that cannot reach the platform.",
    wrong: "--master yarn --cluster 10x16x64g --executor-memory 60g app.py",
    right: "--master yarn --cluster 10x16x64g --executor-memory 57g app.py",
    with: None,
    find,
};

fn find(launch: &Launch) -> Vec<Draft> {
    if let Some(platform) = launch.destination().platform() {
        return on_cluster(launch).into_iter().chain(platform::find(launch, platform)).collect();
    }
    on_cluster(launch).into_iter().chain(unread_limit(launch)).chain(local_driver(launch)).collect()
}

fn on_cluster(launch: &Launch) -> Option<Draft> {
    if launch.job.unreadable_key().is_some() {
        return None;
    }
    let shape = launch.shape?.firm();
    let mut containers = [Some(launch.job.executor()), launch.job.companion()].into_iter().flatten();
    containers.find_map(|container| never_starts(launch, &shape, container)).or_else(|| too_many(launch, &shape))
}

fn unread_limit(launch: &Launch) -> Option<Draft> {
    let causes = &launch.shape?.limits.unread;
    if causes.is_empty() {
        return None;
    }
    let message = format!(
        "YARN may refuse the executors, because its limit for one container is not known: {}",
        causes.join("; ")
    );
    let limit = conf("spark.hadoop.yarn.scheduler.maximum-allocation-mb", "8192");
    Some(Draft::doubtful(message, format!("repair the file, or state the cluster's limit, as in {limit}")))
}

/// `spark.executor.memory 8g (--executor-memory) + spark.executor.memoryOverhead 819m = 9011m`.
fn sum(launch: &Launch, shape: &Shape, container: &Container) -> String {
    let parts = container.requested_parts(shape.manager);
    let terms = parts.iter().map(|(key, size)| {
        let origin = launch.winner(key).map_or("Spark's default".to_owned(), |setting| setting.origin.brief());
        format!("{key} {size} ({origin})")
    });
    let mut sum = terms.collect::<Vec<_>>().join(" + ");
    let total = container.requested(shape.manager);
    if parts.len() > 1 {
        sum += &format!(" = {total}");
    }
    let is_refused = shape.limits.max_memory.as_ref().is_some_and(|limit| total > limit.value);
    match Claim::charged(shape, container).room.memory {
        granted if granted > total && !is_refused => format!("{sum}, which {} rounds up to {granted}", shape.manager),
        _ => sum,
    }
}

fn never_starts(launch: &Launch, shape: &Shape, container: Container) -> Option<Draft> {
    let role = container.role.name();
    let memory = container.role.key("memory");
    let cores = container.role.key("cores");
    let (key, cause, fix) = match obstacle(shape, &container)? {
        Obstacle::Memory(Limit { value, origin }) => {
            let fits =
                |heap| !matches!(obstacle(shape, &container.sized(container.cores, heap)), Some(Obstacle::Memory(_)));
            let fix = largest_heap(MIN_SUGGESTED_HEAP, fits).map_or(
                "no heap is small enough; lower the overhead or off-heap memory, or use larger nodes".into(),
                |heap| launch.set(&memory, heap),
            );
            (&memory, format!("it needs {}, and {origin} allows {value}", sum(launch, shape, &container)), fix)
        }
        Obstacle::Millicores(Limit { value, origin }) => {
            let fix = if value < 1000 { "use nodes with more cores".into() } else { launch.set(&cores, value / 1000) };
            let needed = container.millicores().max(container.limit_millicores.unwrap_or(0)) as f64 / 1000.0;
            (
                &cores,
                format!(
                    "with {} it needs a CPU of {needed}, and {origin} allows {}",
                    launch.cite_key(&cores),
                    value as f64 / 1000.0
                ),
                fix,
            )
        }
        Obstacle::TooSmall(least) => {
            let cause = format!(
                "it asks for {}, and a LimitRange demands at least {} and a CPU of {}",
                sum(launch, shape, &container),
                least.memory,
                least.millicores as f64 / 1000.0
            );
            (
                &memory,
                cause,
                launch.set_all(vec![
                    (memory.clone(), least.memory.max(container.heap).to_string()),
                    (cores.clone(), least.millicores.div_ceil(1000).max(container.cores).to_string()),
                ]),
            )
        }
        Obstacle::NoCpuLimit(reason) => {
            let key = format!("spark.kubernetes.{role}.limit.cores");
            (
                &cores,
                format!("it has no CPU limit ({key}), and {reason}"),
                launch.set(&key, container.millicores() as f64 / 1000.0),
            )
        }
    };
    Some(Draft::breaks(format!("no {role} will start: {cause}"), fix).keyed(key))
}

fn too_many(launch: &Launch, shape: &Shape) -> Option<Draft> {
    let job = launch.job;
    let executor = launch.job.executor();
    let by_cores = shape.manager == Manager::Standalone && !job.is_dynamic();
    let counts = [&key::MIN_EXECUTORS, &key::INITIAL_EXECUTORS, &key::EXECUTOR_INSTANCES]
        .into_iter()
        .skip(if job.is_dynamic() { 0 } else { 2 });
    let (count_key, asked) = if !by_cores {
        counts.map(|key| (key, job.count(key))).max_by_key(|&(_, count)| count)?
    } else if job.conf.has(&key::EXECUTOR_CORES) {
        (&key::CORES_MAX, job.count(&key::CORES_MAX).map(|total| total / executor.cores))
    } else {
        (&key::CORES_MAX, None)
    };
    let companion = job.companion();
    let fit_at = |moment, heap| {
        let claim = Claim::charged(shape, &executor.sized(executor.cores, heap));
        Fit::of(shape, moment, claim, companion.map(|companion| Claim::charged(shape, &companion)))
    };
    let fit = |heap| fit_at(Moment::Idle, heap);
    let needed = asked.unwrap_or(1).max(1);
    let found = fit(executor.heap);
    let start = found.count();
    if start >= needed {
        return None;
    }
    let limit = match &shape.share {
        Some(share) if found.in_share < found.on_nodes => {
            let verb = if shape.borrowed.is_empty() { "allows" } else { "and the borrowed nodes allow" };
            format!("{} {verb}", share.origin)
        }
        _ => "the nodes hold".to_owned(),
    };
    let beside = companion.map(|companion| format!(" beside the {}", companion.role.name())).unwrap_or_default();
    let of_asked = match (asked, launch.winner(count_key)) {
        (Some(_), Some(count)) => format!(" of the {needed} that {} asks for", launch.cite(count)),
        _ => String::new(),
    };
    let now = fit_at(Moment::Now, executor.heap).count();
    let now = if now < start { format!(", and only {now} while others run") } else { String::new() };
    let each = format!("each needs {} and {}", counted(executor.cores, "core"), sum(launch, shape, &executor));
    let message =
        format!("{} will start{of_asked}: {each}, and {limit} {start}{beside}{now}", counted(start, "executor"));
    let fewer = (start > 0).then(|| launch.set(count_key, if by_cores { start * executor.cores } else { start }));
    let smaller = largest_heap(MIN_SUGGESTED_HEAP, |heap| fit(heap).count() >= needed)
        .map(|heap| launch.set(&key::EXECUTOR_MEMORY, heap));
    let fix = match (fewer, smaller) {
        (Some(fewer), Some(smaller)) => fewer.or(smaller.text),
        (Some(only), None) | (None, Some(only)) => only,
        (None, None) if executor.cores > 1 => "use fewer cores for each executor, or a larger cluster".into(),
        (None, None) => "use a larger cluster, or a local master".into(),
    };
    let severity = if start == 0 { Severity::Breaks } else { Severity::Doubtful };
    Some(Draft::new(severity, message, fix).among(launch, &[count_key, &key::EXECUTOR_MEMORY, &key::EXECUTOR_CORES]))
}

fn local_driver(launch: &Launch) -> Option<Draft> {
    // Where the deploy mode cannot be seen, the driver may not run on this machine.
    if !launch.is_certain(&key::DEPLOY_MODE) {
        return None;
    }
    let machine = launch.machine_memory?;
    let setting = launch.winner(&key::DRIVER_MEMORY)?;
    // A bare number is bytes to the JVM, and a bad value.
    launch.job.memory(&key::DRIVER_MEMORY).filter(|&heap| heap > machine && setting.value.parse::<u64>().is_err())?;
    let message = format!(
        "{} is more than the {machine} that this machine allows, so the driver is killed when it fills its heap",
        launch.cite(setting)
    );
    Some(Draft::doubtful(message, launch.set(&key::DRIVER_MEMORY, max_heap_on(machine))).about(setting))
}
