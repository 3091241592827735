//! Suggests the shipped profiles for SQL, where most of a run went to work that they speed up.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::runs::amount::{Fraction, Millis};
use crate::runs::outcome::Outcome;
use crate::runs::query::{Operator, Query};
use crate::runs::time::Part;
use crate::runs::{Run, Stage, Workload};
use crate::runtime::{comet, library};
use crate::spark::build::Build;

const FAST_SQL: &str = "fast-sql";
/// The one key that it sets whatever sizing does.
const OF_FAST_SQL: &str = "spark.sql.optimizer.runtime.bloomFilter.applicationSideScanSizeThreshold";
const MIN_SHARE_OF_STAGES: Fraction = Fraction(0.5);
/// Much of a short run's time in the driver is still Spark's start.
const MIN_SHARE: Fraction = Fraction(1.0 / 3.0);
/// A shorter run is mostly the JVM's start.
const MIN_TIME: Millis = Millis::seconds(3);

const GAINING: [&str; 5] = ["Join", "Aggregate", "Sort", "Exchange", "TakeOrdered"];
/// These run the user's own code or an RDD's, or compare all pairs of rows. No setting makes that faster.
const NOT_GAINING: [&str; 9] =
    ["Python", "InPandas", "InArrow", "RDD", "Object", "MapPartitions", "Cartesian", "NestedLoop", "Window"];
const QUICK_TO_READ: [&str; 2] = ["parquet", "orc"];

#[derive(Debug, Serialize)]
pub struct Faster {
    pub profiles: Vec<&'static str>,
    /// The share of the run, after its start, that went to stages which would gain.
    pub fraction: Fraction,
}

pub fn suggest(run: &Run) -> Option<Faster> {
    if run.outcome() == Outcome::Failed || run.workload == Workload::Streaming {
        return None;
    }
    let queries = BTreeMap::from_iter(run.queries.iter().map(|query| (query.id, query)));
    let with_query = run.stages.iter().filter_map(|stage| Some((stage, *queries.get(&stage.query?)?)));
    let gaining = Vec::from_iter(with_query.filter(|(stage, query)| would_gain(stage, query)));
    let working = match run.workload {
        Workload::Batch => run.duration()? - run.time[Part::Starting] - run.time[Part::Waiting],
        _ => run.stage_time,
    };
    let of_stages: Millis = run.stages.iter().map(|stage| stage.wall).sum();
    let share = |time: Millis| {
        let is_most = time.share_of(of_stages)? > MIN_SHARE_OF_STAGES && time >= MIN_TIME;
        time.share_of(working).filter(|&share| is_most && share > MIN_SHARE)
    };
    let fraction = share(gaining.iter().map(|(stage, _)| stage.wall).sum())?;

    // Comet takes over only above a scan of Parquet.
    let reads_parquet =
        |query: &Query| !query.reads.is_empty() && query.reads.iter().all(|it| it.source.format == "parquet");
    let on_parquet = gaining.iter().filter(|(_, query)| reads_parquet(query)).map(|(stage, _)| stage.wall).sum();
    let suits_comet = share(on_parquet).is_some() && has_comet_release(run) && !comet::is_used(&run.conf);
    let profiles = [(FAST_SQL, !run.conf.has(OF_FAST_SQL)), (comet::PROFILE, suits_comet)];
    let profiles = Vec::from_iter(profiles.into_iter().filter(|&(_, is_new)| is_new).map(|(name, _)| name));
    (!profiles.is_empty()).then_some(Faster { profiles, fraction })
}

fn would_gain(stage: &Stage, query: &Query) -> bool {
    let operators = Vec::from_iter(query.operators.iter().filter(|operator| operator.stages.contains(&stage.id)));
    let is_one_of = |names: &[&str], operator: &Operator| {
        names.iter().any(|name| operator.name.replace("ObjectHash", "Hash").contains(name))
    };
    let formats = query.reads.iter().filter(|read| read.stages.contains(&stage.id)).map(|read| &*read.source.format);
    operators.iter().any(|operator| is_one_of(&GAINING, operator))
        && !operators.iter().any(|operator| is_one_of(&NOT_GAINING, operator))
        && BTreeSet::from_iter(formats).is_subset(&QUICK_TO_READ.into())
}

fn has_comet_release(run: &Run) -> bool {
    let build = run.application.spark_version.as_deref().and_then(|release| Build::new(release, None, None));
    build.zip(library::named(comet::NAME)).is_some_and(|(build, library)| library.package(&build).is_some())
}
