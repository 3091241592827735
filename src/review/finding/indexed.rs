//! A run whose stages and queries can be looked up, and whose texts can be shown.

use std::collections::BTreeMap;

use crate::base::prose::cut;
use crate::base::secret::Redactor;
use crate::runs::amount::Millis;
use crate::runs::query::{Operator, Query, Read};
use crate::runs::{Run, Stage, redact};

const MAX_QUOTED: usize = 120;

pub struct Indexed<'a> {
    pub run: &'a Run,
    redactor: Redactor,
    stages: BTreeMap<u64, &'a Stage>,
    queries: BTreeMap<u64, &'a Query>,
}

impl<'a> Indexed<'a> {
    pub fn of(run: &'a Run) -> Self {
        Self {
            run,
            redactor: redact::redactor(run),
            stages: run.stages.iter().rev().map(|stage| (stage.id, stage)).collect(),
            queries: run.queries.iter().map(|query| (query.id, query)).collect(),
        }
    }

    /// Each once, by its costliest attempt.
    pub fn stages<'i>(&self, ids: impl IntoIterator<Item = &'i u64>) -> Vec<&'a Stage> {
        let mut stages = Vec::from_iter(ids.into_iter().filter_map(|id| self.stages.get(id).copied()));
        stages.sort_by_key(|stage| stage.id);
        stages.dedup_by_key(|stage| stage.id);
        stages
    }

    pub fn query(&self, id: Option<u64>) -> Option<&'a Query> {
        self.queries.get(&id?).copied()
    }

    pub fn in_order(&self) -> impl Iterator<Item = &'a Stage> {
        self.stages.values().copied()
    }

    /// The stages outside any query that ran since the query before this one.
    pub fn before(&self, query: &Query) -> impl Iterator<Item = &'a Stage> {
        let earlier = self.stages.range(..query.stages.first().copied().unwrap_or(0)).rev().map(|(_, &stage)| stage);
        earlier.take_while(|stage| stage.query.is_none())
    }

    pub fn operators(&self, stage: &'a Stage) -> impl Iterator<Item = &'a Operator> + use<'a> {
        let all = self.query(stage.query).into_iter().flat_map(|query| &query.operators);
        all.filter(|operator| operator.stages.contains(&stage.id))
    }

    /// Whether one of its operators or RDDs has this in its name.
    pub fn runs(&self, stage: &'a Stage, name: &str) -> bool {
        self.operators(stage).any(|it| it.name.contains(name)) || stage.rdds.iter().any(|it| it.name.contains(name))
    }

    /// `repartition` makes a `CoalescedRDD` too, so the method's name decides.
    pub fn is_coalesced(&self, stage: &'a Stage) -> bool {
        let scopes = stage.rdds.iter().filter_map(|rdd| rdd.scope.as_deref());
        self.operators(stage).map(|it| it.name.as_str()).chain(scopes).any(|name| name.eq_ignore_ascii_case("coalesce"))
    }

    pub fn reads(&self, stage: &'a Stage) -> impl Iterator<Item = &'a Read> + use<'a> {
        let all = self.query(stage.query).into_iter().flat_map(|query| &query.reads);
        all.filter(|read| read.stages.contains(&stage.id))
    }

    /// Whether it parses rows from files. Outside a query, an RDD's scope names the scan.
    pub fn reads_text(&self, stage: &'a Stage) -> bool {
        let scans = stage.rdds.iter().filter_map(|rdd| rdd.scope.as_deref()?.strip_prefix("Scan "));
        let mut formats = self.reads(stage).map(|read| read.source.format.as_str()).chain(scans);
        formats.any(is_text)
    }

    /// How much sooner a stage would end if its work were spread over all cores.
    pub fn idle_time(&self, stage: &Stage) -> Millis {
        let spread = stage.work.task_time.per(self.run.slots());
        // Any more than this was a wait for something else, such as an executor's start.
        let waves = stage.work.tasks.div_ceil(self.run.slots());
        stage.wall.min(stage.slowest_task.scaled(waves as f64)) - spread
    }

    pub fn place(&self, stage: &Stage) -> Option<String> {
        let site = self.query(stage.query).map_or_else(|| stage.place.to_string(), Query::site);
        Some(self.quoted(&site)).filter(|site| !site.is_empty())
    }

    /// Text from the log, without secrets.
    pub fn quoted(&self, text: &str) -> String {
        cut(&redact::label(&self.redactor, text), MAX_QUOTED)
    }
}

pub fn is_text(format: &str) -> bool {
    ["csv", "json", "text", "xml"].iter().any(|text| format.starts_with(text))
}
