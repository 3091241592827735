//! What a hosted platform refuses, and what its export leaves out.

use std::ops::RangeInclusive;

use crate::base::prose::counted;
use crate::check::draft::{Draft, Severity};
use crate::check::launch::Launch;
use crate::merge::submission;
use crate::platform::{Platform, Warning, Workers};
use crate::settings::Source;
use crate::sizing::placement::{MIN_SUGGESTED_HEAP, largest_heap};
use crate::spark::key;
use crate::spark::resources::Container;
use crate::spark::size::Mib;

pub fn find(launch: &Launch, platform: &Platform) -> Vec<Draft> {
    let Launch { line, install, selection, settings, redactor, .. } = launch;
    let export = platform.export(submission(platform, line, install, selection, settings, redactor));
    let warnings = export.remarks.warnings.into_iter().map(|Warning { key, is_refusal, message, fix }| {
        let severity = if is_refusal { Severity::Breaks } else { Severity::Doubtful };
        Draft { is_in_words: is_refusal && key.is_none(), key, ..Draft::new(severity, message, fix) }
    });
    let sizes = platform.workers.iter().flat_map(|workers| refused_sizes(launch, platform, workers));
    sizes.chain(warnings).collect()
}

fn refused_sizes(launch: &Launch, platform: &Platform, workers: &Workers) -> Vec<Draft> {
    let mut conf = launch.job.conf.clone();
    if let Some(factor) = (workers.overhead_factor)(&launch.job) {
        for key in [&key::DRIVER_OVERHEAD_FACTOR, &key::EXECUTOR_OVERHEAD_FACTOR] {
            if !conf.has(key) {
                conf.set(key, &factor);
            }
        }
    }
    let job = launch.job.with(&conf);
    let containers = job.companion().into_iter().chain([job.executor()]);
    containers.filter_map(|container| worker(launch, platform, workers, container)).collect()
}

fn worker(launch: &Launch, platform: &Platform, workers: &Workers, container: Container) -> Option<Draft> {
    let role = container.role;
    let sizes = (workers.sizes)(&launch.job, container.role);
    let memory = role.key("memory");
    let cores = role.key("cores");
    let smallest = sizes.first()?;
    let Some(worker) = sizes.iter().find(|worker| worker.cores == container.cores) else {
        let counts = either(sizes.iter().map(|worker| worker.cores.to_string()));
        let message =
            format!("{} has no worker for {}; its workers have {counts} cores", platform.name, launch.cite_key(&cores));
        let fewer = sizes.iter().rfind(|worker| worker.cores < container.cores).unwrap_or(smallest);
        return Some(Draft::breaks(message, launch.set(&cores, fewer.cores)).keyed(&cores));
    };
    let off_heap = if workers.counts_off_heap { container.off_heap } else { Mib(0) };
    let total = |heap| heap + container.sized(container.cores, heap).overhead() + off_heap;
    let units = |heap| total(heap).0.div_ceil(workers.unit.0);
    let is_accepted = |heap| worker.memory.iter().any(|range| range.contains(&units(heap)));
    let is_default = launch.winner(&memory).is_none_or(|setting| setting.source == Source::Default);
    let has_room = worker.memory.iter().any(|range| units(MIN_SUGGESTED_HEAP) <= *range.end());
    if is_accepted(container.heap) || workers.fits_default_memory && is_default && has_room {
        return None;
    }
    let message = format!(
        "{} refuses this {}: {} + {} of overhead{} is {}, and a worker of {} has {} {}",
        platform.name,
        role.name(),
        launch.cite_key(&memory),
        container.overhead(),
        if off_heap > Mib(0) { format!(" + {off_heap} off the heap") } else { String::new() },
        total(container.heap),
        counted(container.cores, "core"),
        either(worker.memory.iter().map(describe)),
        workers.unit_name,
    );
    let asked = units(container.heap);
    let allowed = worker.memory.iter().map(|range| asked.clamp(*range.start(), *range.end()));
    let nearest = workers.unit * allowed.min_by_key(|size| size.abs_diff(asked))?;
    // A round heap for the least that is allowed can fall just short of it.
    let mut heaps = [nearest, nearest + Mib::gib(2)]
        .into_iter()
        .filter_map(|most| largest_heap(MIN_SUGGESTED_HEAP, |heap| total(heap) <= most));
    let fix =
        heaps.find(|&heap| is_accepted(heap)).map_or("lower the overhead".into(), |heap| launch.set(&memory, heap));
    Some(Draft::breaks(message, fix).keyed(&memory))
}

fn describe(range: &RangeInclusive<u64>) -> String {
    if range.start() == range.end() { range.end().to_string() } else { format!("{} to {}", range.start(), range.end()) }
}

/// `1, 2 or 4`.
fn either(choices: impl Iterator<Item = String>) -> String {
    let choices: Vec<_> = choices.collect();
    match choices.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} or {last}", rest.join(", ")),
        _ => choices.concat(),
    }
}
