use super::draft::{Check, Draft, Severity};
use super::launch::Launch;
use crate::merge::Action;
use crate::settings::Source;
use crate::spark::key::{self, Key};
use crate::spark::line::Kind;
use crate::spark::master::{DeployMode, Manager, Master};
use crate::spark::resources::DEFAULT_HEAP;
use crate::spark::size::{self, Unit};
use crate::spark::version::Version;

pub static CHECK: Check = Check {
    name: "contradiction",
    finds: "Settings that do not work together:\n\n\
            - off-heap memory with no size;\n\
            - a number of executors outside the bounds of dynamic allocation;\n\
            - more cores for a task than for an executor;\n\
            - a heartbeat interval that is not below the network timeout;\n\
            - dynamic allocation with nothing that keeps shuffle files;\n\
            - a `maxResultSize` above the driver's heap;\n\
            - cluster mode with a local master, with a shell, or with Python on standalone;\n\
            - `--remote` together with a master.",
    wrong: "--conf spark.memory.offHeap.enabled=true app.py",
    right: "--conf spark.memory.offHeap.enabled=true --conf spark.memory.offHeap.size=1g app.py",
    with: None,
    find,
};

static HEARTBEAT: Key = Key::named("spark.executor.heartbeatInterval");
static NETWORK_TIMEOUT: Key = Key::named("spark.network.timeout");

fn find(launch: &Launch) -> Vec<Draft> {
    let rules = [
        cluster_mode,
        remote,
        identity,
        off_heap,
        executor_count,
        shuffle_files,
        task_cores,
        total_cores,
        heartbeat,
        result_size,
    ];
    rules.iter().filter_map(|rule| rule(launch)).collect()
}

fn cluster_mode(launch: &Launch) -> Option<Draft> {
    let target = launch.submitted_to;
    let kind = launch.line.kind;
    let mode = launch.submitted(&key::DEPLOY_MODE)?;
    if target.mode != DeployMode::Cluster || target.is_remote || mode.source.may_lose_unseen(launch.install) {
        return None;
    }
    let client = launch.set(&key::DEPLOY_MODE, "client");
    let (with, fix) = match (&target.master, kind) {
        _ if kind.is_shell() => ("a shell", client),
        _ if !launch.is_certain(&key::MASTER) => return None,
        (Master::Local, _) if launch.has_default_master() => {
            ("a local master, which is the default", launch.name_a_master().into())
        }
        (Master::Local, _) => ("a local master", client.or("name a cluster with --master")),
        (Master::Standalone(_), Kind::Python | Kind::R) => ("Python or R on standalone", client),
        _ => return None,
    };
    Some(Draft::refused(format!("Spark refuses {} with {with}", launch.cite(mode)), fix).about(mode))
}

fn remote(launch: &Launch) -> Option<Draft> {
    let settings = launch.settings;
    if launch.version() < Version::WITH_CONNECT {
        return None;
    }
    let remote = settings.submitted(&key::REMOTE)?;
    let placement = settings.submitted(&key::MASTER).or(settings.submitted(&key::DEPLOY_MODE))?;
    // `pyspark` goes to a remote without starting spark-submit, and so without reading the site file.
    let severity = if launch.line.kind.is_shell() { Severity::Doubtful } else { Severity::Refused };
    let message = format!("Spark refuses {} together with {}", launch.cite(remote), launch.cite(placement));
    Some(Draft::new(severity, message, "remove one of the two").about(placement))
}

fn identity(launch: &Launch) -> Option<Draft> {
    if !launch.line.has("--proxy-user") {
        return None;
    }
    let principal = launch.submitted(&key::PRINCIPAL)?;
    let message = format!("Spark refuses --proxy-user together with {}", launch.cite(principal));
    Some(Draft::refused(message, "log in with kinit, and pass only --proxy-user").about(principal))
}

fn off_heap(launch: &Launch) -> Option<Draft> {
    if !launch.job.conf.is_on(&key::OFF_HEAP_ENABLED) {
        return None;
    }
    let enabled = launch.winner(&key::OFF_HEAP_ENABLED)?;
    let is_sizeless =
        launch.job.conf.get(&key::OFF_HEAP_SIZE).is_none_or(|size| size::bytes(size, Unit::Byte) == Ok(0));
    let message = format!("{} needs a {} above 0, or Spark will not start", launch.cite(enabled), key::OFF_HEAP_SIZE);
    // Settings that are judged alone have not been sized.
    let will_be_sized =
        launch.choices.action == Action::Inspect && launch.selection.fields.sizing.split_heap == Some(true);
    if !is_sizeless || will_be_sized || launch.code_may_set(&key::OFF_HEAP_SIZE) {
        return None;
    }
    let fix = if launch.has_room_for(&[(&key::OFF_HEAP_SIZE, "1g".to_owned())]) {
        launch.set(&key::OFF_HEAP_SIZE, "1g")
    } else {
        launch.set(&key::OFF_HEAP_ENABLED, false)
    };
    Some(Draft::breaks(message, fix).about(enabled))
}

fn executor_count(launch: &Launch) -> Option<Draft> {
    if !launch.job.is_dynamic() || !launch.has_executors() {
        return None;
    }
    dynamic_bounds(launch).or_else(|| sites_instances(launch))
}

fn dynamic_bounds(launch: &Launch) -> Option<Draft> {
    let count = |key: &'static Key| Some((launch.job.count(key)?, launch.winner(key)?));
    let starts = || [&key::EXECUTOR_INSTANCES, &key::INITIAL_EXECUTORS].into_iter().filter_map(count);
    if let Some((most, max)) = count(&key::MAX_EXECUTORS)
        && let Some((needed, over)) =
            count(&key::MIN_EXECUTORS).into_iter().chain(starts()).find(|&(count, _)| count > most)
    {
        let message = format!("{} is above {}, and Spark will not start", launch.cite(over), launch.cite(max));
        let needed = launch.job.initial_executors().unwrap_or(needed);
        return Some(Draft::breaks(message, launch.set(&key::MAX_EXECUTORS, needed)).about(over));
    }
    let (least, min) = count(&key::MIN_EXECUTORS)?;
    let below = starts().filter(|&(count, set)| count < least && count > 0 && set.source != Source::Default);
    let (asked, under) = below.min_by_key(|&(count, _)| count)?;
    let message = format!("{} is below {}, so Spark starts {least}", launch.cite(under), launch.cite(min));
    let fix = launch.set(&key::MIN_EXECUTORS, asked);
    Some(Draft::doubtful(message, fix).among(launch, &[&under.key, &min.key]))
}

/// A user may mean a starting count; a site that writes both seldom does.
fn sites_instances(launch: &Launch) -> Option<Draft> {
    let instances = launch.winner(&key::EXECUTOR_INSTANCES).filter(|instances| instances.source == Source::Site)?;
    launch.job.count(&key::EXECUTOR_INSTANCES).filter(|&count| count > 0)?;
    let message =
        format!("{} is only a starting count, since {} is on", launch.cite(instances), key::DYNAMIC_ALLOCATION);
    Some(Draft::doubtful(message, launch.rekeyed(instances, &key::INITIAL_EXECUTORS)).about(instances))
}

fn shuffle_files(launch: &Launch) -> Option<Draft> {
    let job = launch.job;
    if !job.is_dynamic() || !launch.has_executors() {
        return None;
    }
    let enabled = launch.winner(&key::DYNAMIC_ALLOCATION)?;
    let message = format!(
        "{} has nothing to keep a released executor's shuffle files, and Spark will not start",
        launch.cite(enabled)
    );
    (!job.keeps_shuffle_files() && !job.tracks_shuffles() && job.manager.is_some())
        .then(|| Draft::breaks(message, launch.set(&key::SHUFFLE_TRACKING, true)).about(enabled))
}

fn task_cores(launch: &Launch) -> Option<Draft> {
    let job = launch.job;
    let task = launch.winner(&key::TASK_CPUS)?;
    let defaults_to_one =
        matches!(job.manager, Some(Manager::Yarn | Manager::Kubernetes)) && !launch.code_may_set(&key::EXECUTOR_CORES);
    let cores = job.count(&key::EXECUTOR_CORES).or(defaults_to_one.then_some(1))?;
    if !launch.has_executors() || job.task_cpus() <= cores {
        return None;
    }
    let message =
        format!("{} is above {}, so no task can run", launch.cite(task), launch.cite_key(&key::EXECUTOR_CORES));
    let is_within_total = job.manager != Some(Manager::Standalone)
        || job.count(&key::CORES_MAX).is_none_or(|total| total >= job.task_cpus());
    let fix = if is_within_total && launch.has_room_for(&[(&key::EXECUTOR_CORES, job.task_cpus().to_string())]) {
        launch.set(&key::EXECUTOR_CORES, job.task_cpus())
    } else {
        launch.set(&key::TASK_CPUS, cores)
    };
    Some(Draft::breaks(message, fix).about(task))
}

fn total_cores(launch: &Launch) -> Option<Draft> {
    let job = launch.job;
    let total = launch.winner(&key::CORES_MAX)?;
    let each = launch.winner(&key::EXECUTOR_CORES)?;
    let cores = job.count(&key::EXECUTOR_CORES)?;
    if job.manager != Some(Manager::Standalone) || job.count(&key::CORES_MAX)? >= cores {
        return None;
    }
    let message = format!("{} is below {}, so no executor starts", launch.cite(total), launch.cite(each));
    Some(Draft::breaks(message, launch.set(&key::CORES_MAX, cores)).about(total))
}

fn heartbeat(launch: &Launch) -> Option<Draft> {
    let interval = launch.job.millis(&HEARTBEAT)?;
    let timeout = launch.job.millis(&NETWORK_TIMEOUT)?;
    (interval >= timeout).then(|| {
        let message = format!(
            "{} is not below {}, and Spark will not start",
            launch.cite_key(&HEARTBEAT),
            launch.cite_key(&NETWORK_TIMEOUT)
        );
        let fix = launch.set(&NETWORK_TIMEOUT, format!("{}s", (interval / 1000).saturating_mul(4).max(120)));
        Draft::breaks(message, fix).among(launch, &[&HEARTBEAT, &NETWORK_TIMEOUT])
    })
}

fn result_size(launch: &Launch) -> Option<Draft> {
    let job = launch.job;
    let limit = launch.winner(&key::MAX_RESULT_SIZE)?;
    // A shared file may leave the driver's memory for each launch to set.
    let heap = job
        .memory(&key::DRIVER_MEMORY)
        .or((limit.source.is_typed() && !job.conf.has(&key::DRIVER_MEMORY)).then_some(DEFAULT_HEAP))?;
    let most = job.conf.size(&key::MAX_RESULT_SIZE, Unit::Byte).filter(|&most| most > heap)?;
    let memory = launch.cite_key(&key::DRIVER_MEMORY);
    let message = format!("{} is above {memory}, so the driver runs out of memory first", launch.cite(limit));
    let fix = if launch.fitting_heap(&key::DRIVER_MEMORY, most * 2) == most * 2 {
        launch.set(&key::DRIVER_MEMORY, most * 2)
    } else {
        launch.set(&key::MAX_RESULT_SIZE, heap / 2)
    };
    Some(Draft::doubtful(message, fix).about(limit))
}
