//! Fills the executors' size, and then all that follows from it.

use super::cluster::Cluster;
use super::filled::Sizing;
use super::placement::{Moment, Obstacle, admits, obstacle};
use super::request::{Request, Scope};
use super::sizer::{Choice, Sizer};
use super::{count, driver};
use crate::base::prose::counted;
use crate::cluster::Shape;
use crate::spark::key;
use crate::spark::master::Manager;
use crate::spark::resources::Container;

pub const NO_ROOM: &str = "the cluster shows no room for one";

/// The error is why no executor is sized.
pub fn fill(cluster: &Cluster, sizing: &mut Sizing) -> Result<(), String> {
    let request = cluster.request;
    let advised_overhead = request.advised_memory(&key::EXECUTOR_OVERHEAD).and_then(|overhead| {
        let mut conf = request.job.conf.clone();
        conf.set(&key::EXECUTOR_OVERHEAD, overhead);
        cluster.sizer(request.job.with(&conf)).choose()?;
        Some((overhead, conf))
    });
    let sizer = cluster.sizer(advised_overhead.as_ref().map_or(request.job, |(_, conf)| request.job.with(conf)));
    if let Some(leftovers) = leftovers(cluster, &sizer) {
        sizing.notes.push("no node has room for the usual executor, so it is sized to what is free now".to_owned());
        return fill(&Cluster { shape: &leftovers, ..*cluster }, sizing);
    }
    let executor = match sizer.choose() {
        Some(choice) => {
            fill_size(cluster, &sizer, choice, sizing);
            choice.executor
        }
        None if cluster.shape.nodes.is_none() && admits(cluster.shape, &sizer.executor) => {
            sizing.notes.push("the executor's size is left to Spark, since the nodes cannot be listed".to_owned());
            sizer.executor
        }
        None => return Err(NO_ROOM.to_owned()),
    };
    if let Some((overhead, _)) = advised_overhead {
        sizing.fill(&key::EXECUTOR_OVERHEAD, overhead, true);
    }
    count::fill(cluster, &sizer, &executor, sizing);
    fill_cpu_limits(&sizer, &executor, sizing);
    driver::fill_beside(request, &sizer, &executor, sizing);
    Ok(())
}

/// Without a shape, the suggested executors are filled as they are. Spark's own small ones could fail where these worked.
pub fn fill_undetected(request: &Request, sizing: &mut Sizing) {
    let job = request.job;
    let Some(advised) = request.advised() else { return };
    if let Some(heap) = request.advised_heap() {
        sizing.fill(&key::EXECUTOR_MEMORY, heap, true);
    }
    if let Some(overhead) = request.advised_memory(&key::EXECUTOR_OVERHEAD) {
        sizing.fill(&key::EXECUTOR_OVERHEAD, overhead, true);
    }
    if let Some(cores) = request.advised_count(&key::EXECUTOR_CORES) {
        sizing.fill(&key::EXECUTOR_CORES, cores.max(job.task_cpus()), true);
    }
    let cores = job.count(&key::EXECUTOR_CORES).unwrap_or(advised.executor().cores);
    if let Some(count) = request.advised_executors(cores) {
        sizing.fill_count(job, count.min(request.options.max_executors.unwrap_or(count)), cores, true);
    }
}

/// The nodes as what is free of them, where only a smaller executor than the usual one would start. Kubernetes's
/// other pods are often services that never leave, so waiting for room, as on YARN, could be waiting for ever.
fn leftovers(cluster: &Cluster, sizer: &Sizer) -> Option<Shape> {
    let starts = |sizer: &Sizer| Some(sizer.fit(&sizer.choose()?.executor, Moment::Now).on_nodes > 0);
    let is_learned = cluster.request.advised_heap().is_some();
    if cluster.shape.manager != Manager::Kubernetes || cluster.scope == Scope::Shared || is_learned || starts(sizer)? {
        return None;
    }
    let mut shape = cluster.shape.clone();
    shape.nodes.iter_mut().flatten().for_each(|nodes| nodes.capacity = nodes.free);
    starts(&Sizer { shape: &shape, ..*sizer })?.then_some(shape)
}

fn fill_size(cluster: &Cluster, sizer: &Sizer, choice: Choice, sizing: &mut Sizing) {
    let request = cluster.request;
    let Choice { executor, node, slot } = choice;
    let net_of = if cluster.scope == Scope::Declared {
        "after 1 core and 1g for its system"
    } else {
        "on the most common kind of node"
    };
    sizing.step("node", format!("{} and {} to use, {net_of}", counted(node.cores(), "core"), node.memory));
    sizing.step("cores", format!("{} for each executor, so {} on a node", executor.cores, sizer.per_node(&choice)));
    let extras = [(executor.off_heap, "off-heap"), (executor.pyspark, "PySpark")];
    let extras: String =
        extras.iter().filter(|(size, _)| size.0 > 0).map(|(size, name)| format!(" + {size} {name}")).collect();
    let within = if sizer.heap.is_none() { format!(", in a slot of {slot}") } else { String::new() };
    sizing.step(
        "memory",
        format!("{} heap + {} overhead{extras} = {}{within}", executor.heap, executor.overhead(), executor.footprint()),
    );

    if cluster.leaves_cores() {
        sizing.hold_back("leaves the cores alone (as memory is set)");
    } else {
        sizing.fill(&key::EXECUTOR_CORES, executor.cores, request.advised_count(&key::EXECUTOR_CORES).is_some());
    }
    if !request.job.conf.has(&key::EXECUTOR_MEMORY) {
        sizing.fill(&key::EXECUTOR_MEMORY, executor.heap, request.advised_memory(&key::EXECUTOR_MEMORY).is_some());
        let is_raised = executor.overhead() > sizer.job.executor().sized(executor.cores, executor.heap).overhead();
        if is_raised {
            let each = sizer.job.executor().overhead();
            sizing.step("python", format!("{each} of the overhead for each task, as under Spark's defaults"));
        }
        // The site's overhead was meant for the site's heap.
        let is_replaced =
            request.replaceable.contains(&key::EXECUTOR_OVERHEAD) && !sizer.job.conf.has(&key::EXECUTOR_OVERHEAD);
        if is_raised || is_replaced {
            sizing.fill(&key::EXECUTOR_OVERHEAD, executor.overhead(), false);
        }
    }
}

/// A namespace may refuse a pod that states no CPU limit.
pub fn fill_cpu_limits(sizer: &Sizer, executor: &Container, sizing: &mut Sizing) {
    for pod in [Some(*executor), sizer.companion_of(executor)].into_iter().flatten() {
        if let Some(Obstacle::NoCpuLimit(reason)) = obstacle(sizer.shape, &pod) {
            let limit = pod.request_millicores.map_or(pod.cores.to_string(), |millicores| format!("{millicores}m"));
            sizing.step("limit", format!("{limit} for the {}'s CPU, as {reason}", pod.role.name()));
            sizing.fill(&format!("spark.kubernetes.{}.limit.cores", pod.role.name()).into(), limit, false);
        }
    }
}
