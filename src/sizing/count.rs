//! Fills how many executors a job asks for.

use super::cluster::Cluster;
use super::filled::Sizing;
use super::placement::Moment;
use super::request::Scope;
use super::sizer::Sizer;
use crate::base::prose::counted;
use crate::spark::key;
use crate::spark::resources::{Container, DEFAULT_COUNT};

/// The most executors that a launch takes unasked.
const MAX_SHARED: u64 = 50;

pub fn fill(cluster: &Cluster, sizer: &Sizer, executor: &Container, sizing: &mut Sizing) {
    let request = cluster.request;
    let job = sizer.job;
    if job.conf.has(job.count_key()) || *job.count_key() == key::CORES_MAX && cluster.leaves_cores() {
        return;
    }
    let advised = request.advised_executors(executor.cores);
    let limit = request.options.max_executors.into_iter().chain(advised).min();
    // Spark takes every core that comes free, as the earlier runs did.
    let was_unlimited = cluster.scope == Scope::Shared && job.is_standalone() && request.advice.is_some();
    if was_unlimited && limit.is_none() && cluster.wave.is_none() {
        return;
    }
    let count = match (job.is_dynamic(), cluster.scope) {
        (true, Scope::Declared) => Some(by_rule(cluster, sizer, executor, advised, sizing)),
        // A detected cluster may grow on demand.
        (true, _) => limit,
        // Neither nodes nor a quota tell how many fit.
        (false, _) if cluster.shape.nodes.is_none() && sizer.fit(executor, Moment::Now).in_share == u64::MAX => {
            sizer.count.or(limit)
        }
        (false, _) => sizer.count.or_else(|| Some(by_rule(cluster, sizer, executor, advised, sizing))),
    };
    let Some(count) = count else { return };
    if is_shared_shell(cluster) && !job.is_dynamic() && count == DEFAULT_COUNT {
        return;
    }
    sizing.fill_count(job, count, executor.cores, advised == Some(count).max(sizer.count));
}

fn is_shared_shell(cluster: &Cluster) -> bool {
    let job = cluster.request.job;
    cluster.scope == Scope::Shared && job.kind.is_shell() && !job.is_standalone()
}

/// The executors to ask for, where no one has said.
fn by_rule(cluster: &Cluster, sizer: &Sizer, executor: &Container, advised: Option<u64>, sizing: &mut Sizing) -> u64 {
    // A learned count does not depend on how busy the cluster is today, or the next run would learn that too.
    let moment = if advised.is_some() { Moment::Idle } else { Moment::Now };
    let fit = sizer.fit(executor, moment);
    let now = sizer.placeable(executor, moment);
    let mut reasons = Vec::new();
    if cluster.shape.nodes.is_some() {
        reasons.push(format!(
            "{} fit{}",
            fit.slots,
            if cluster.scope == Scope::Declared || advised.is_some() { "" } else { " now" }
        ));
        if let Some(companion) = sizer.companion
            && now < fit.slots
        {
            reasons.push(format!("less room for the {}", companion.role.name()));
        }
    }
    if let Some(share) = &cluster.shape.share
        && fit.in_share <= now
    {
        reasons.push(format!("{} allows {}", share.origin, fit.in_share));
    }

    let max_executors = cluster.request.options.max_executors;
    let mut count = now.min(u32::MAX.into());
    if cluster.scope == Scope::Shared && advised.is_none() {
        // Spark waits up to 30 seconds for executors that it asked for and did not get.
        let least = DEFAULT_COUNT.min(fit.count());
        if is_shared_shell(cluster) {
            count = least;
        } else if !sizer.job.is_standalone() {
            count = (count / 2).min(max_executors.unwrap_or(MAX_SHARED));
        }
        count = count.max(least);
        if count < now {
            reasons.push("the rest is left for other jobs".to_owned());
            sizing.hold_back(format!("takes {count} of the {} that fit now", counted(now, "executor")));
        }
    }
    let has_site_limit = sizer.job.is_standalone() && !sizer.job.conf.has(&key::CORES_MAX);
    let by_site = if has_site_limit { sizer.job.total_cores().map(|cores| cores / executor.cores) } else { None };
    let one_wave = cluster.wave.map(|tasks| tasks.div_ceil(sizer.job.tasks_in(executor)));
    for (cap, reason) in [
        (max_executors, "max_executors is"),
        (one_wave, "one wave needs"),
        (by_site, "spark.deploy.defaultCores allows"),
        (advised, "earlier runs suggest"),
    ] {
        if let Some(cap) = cap.filter(|&cap| cap < count) {
            reasons.push(format!("{reason} {cap}"));
            count = cap;
        }
    }
    sizing.step("count", format!("{}: {}", count.max(1), reasons.join(", ")));
    count.max(1)
}
