//! `review --format json`. Fields may be added, never renamed.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{operators, time};
use crate::base::finding::Finding;
use crate::base::secret::{Redactor, Shown};
use crate::base::text;
use crate::failure::Explanation;
use crate::review::changed::{self, Change};
use crate::review::comet::{self, Native};
use crate::review::faster::{self, Faster};
use crate::review::{Cost, Review};
use crate::runs::amount::{Bytes, Fraction, Millis};
use crate::runs::outcome::Outcome;
use crate::runs::{Run, query, redact, stage};
use crate::spark::key::Key;
use crate::spark::size::Mib;

pub const MAX_STAGES: usize = 20;
const MAX_QUERIES: usize = 20;
const MAX_OPERATORS: usize = 20;

#[derive(Serialize)]
struct Document<'a> {
    format: u32,
    application: Application<'a>,
    properties: BTreeMap<&'a Key, Shown>,
    changed_by_application: BTreeMap<&'a Key, Change>,
    time: Option<time::Json>,
    queries: Vec<Query>,
    measured: Measured,
    stages: Vec<Stage>,
    comet: Option<Native>,
    faster: Option<Faster>,
    failure: Option<&'a Explanation>,
    findings: Vec<Found<'a>>,
    suggested: BTreeMap<&'a Key, &'a str>,
    notes: &'a [String],
}

#[derive(Serialize)]
struct Found<'a> {
    #[serde(flatten)]
    finding: &'a Finding,
    #[serde(flatten)]
    cost: &'a Cost,
}

#[derive(Serialize)]
pub struct Application<'a> {
    id: Option<&'a str>,
    name: Option<Shown>,
    user: Option<&'a str>,
    spark_version: Option<&'a str>,
    duration_ms: Option<Millis>,
    finished: bool,
    outcome: Outcome,
    exit_status: Option<i32>,
    start_ms: Option<Millis>,
}

#[derive(Serialize)]
pub struct Measured {
    tasks: u64,
    failed_tasks: u64,
    shuffle_bytes: Bytes,
    spill_bytes: Bytes,
    gc_fraction: Option<Fraction>,
    busy_fraction: Option<Fraction>,
    peak_heap_mib: Option<Mib>,
    peak_executors: u64,
    peak_cores: u64,
    input_rows: u64,
    task_time_ms: Millis,
    gib_hours: f64,
    core_hours: f64,
}

#[derive(Serialize)]
pub struct Stage {
    id: u64,
    attempt: u64,
    name: String,
    description: Option<String>,
    query: Option<u64>,
    tasks: u64,
    duration_ms: Millis,
    task_time_ms: Millis,
    median_task_ms: Millis,
    slowest_task_ms: Millis,
    shuffle_read_bytes: Bytes,
    shuffle_write_bytes: Bytes,
    spill_bytes: Bytes,
}

#[derive(Serialize)]
struct Query {
    id: u64,
    name: String,
    file: Option<Shown>,
    line: Option<u32>,
    description: Option<String>,
    start_ms: Millis,
    duration_ms: Millis,
    stage_ids: Vec<u64>,
    reads: Vec<Read>,
    write: Option<Write>,
    operators: Vec<Operator>,
}

#[derive(Serialize)]
struct Read {
    table: Option<String>,
    location: Option<String>,
    format: Option<String>,
    rows: Option<u64>,
    files: Option<u64>,
    bytes: Option<Bytes>,
}

#[derive(Serialize)]
struct Write {
    target: Option<String>,
    rows: Option<u64>,
    files: Option<u64>,
    bytes: Option<Bytes>,
    partitions: Option<u64>,
}

/// Without its arguments, where a literal can be a secret that nothing marks as one.
#[derive(Serialize)]
struct Operator {
    name: String,
    stage: u64,
    stage_time_ms: Millis,
    rows: Option<u64>,
    metrics: BTreeMap<String, u64>,
}

pub fn json(run: &Run, review: &Review) -> String {
    let redactor = redact::redactor(run);
    let said = run.record.as_ref().and_then(|record| record.failure.as_ref());
    text::json(&Document {
        format: 1,
        application: Application::of(run, &redactor),
        properties: run.conf.iter().map(|(key, value)| (key, redactor.value(key, value))).collect(),
        changed_by_application: changed::by_application(run, &redactor),
        time: time::Json::of(run),
        queries: run.queries.iter().take(MAX_QUERIES).map(|query| Query::of(run, query, &redactor)).collect(),
        measured: Measured::of(run),
        stages: run.stages.iter().take(MAX_STAGES).map(|stage| Stage::of(stage, &redactor)).collect(),
        comet: comet::native(run, &redactor),
        faster: faster::suggest(run),
        failure: said.or(run.failure.as_ref().and_then(|failure| failure.explanation.as_ref())),
        findings: review.findings.iter().zip(&review.costs).map(|(finding, cost)| Found { finding, cost }).collect(),
        suggested: review.suggested.iter().collect(),
        notes: &run.notes,
    })
}

impl<'a> Application<'a> {
    pub fn of(run: &'a Run, redactor: &Redactor) -> Self {
        let application = &run.application;
        Self {
            id: run.id(),
            name: application.name.as_deref().map(|name| redactor.text(name)),
            user: application.user.as_deref(),
            spark_version: application.spark_version.as_deref(),
            duration_ms: run.duration(),
            finished: run.finished,
            outcome: run.outcome(),
            exit_status: run.exit_status(),
            start_ms: application.start,
        }
    }
}

impl Measured {
    pub fn of(run: &Run) -> Self {
        Self {
            tasks: run.work.tasks,
            failed_tasks: run.work.failed_tasks,
            shuffle_bytes: run.shuffle(),
            spill_bytes: run.work.disk_spill,
            gc_fraction: run.gc_fraction(),
            busy_fraction: run.busy_fraction(),
            peak_heap_mib: run.peak_heap.map(|bytes| Mib::floor(bytes.0)),
            peak_executors: run.executors.peak,
            peak_cores: run.executors.peak_cores,
            input_rows: run.work.input_rows,
            task_time_ms: run.work.run_time,
            gib_hours: run.gib_hours(),
            core_hours: run.core_hours(),
        }
    }
}

impl Query {
    fn of(run: &Run, query: &query::Query, redactor: &Redactor) -> Self {
        let shown = |text: &str| redact::label(redactor, text);
        let line = query.place.line.as_ref();
        let reads = query.reads.iter().map(|read| Read {
            table: read.source.table.as_deref().map(shown),
            location: read.source.location.as_deref().map(shown),
            format: Some(shown(&read.source.format)).filter(|format| !format.is_empty()),
            rows: read.rows,
            files: read.files,
            bytes: read.bytes,
        });
        let write = query.write.as_ref().map(|write| Write {
            target: write.target.as_deref().map(shown),
            rows: write.rows,
            files: write.files,
            bytes: write.bytes,
            partitions: write.partitions,
        });
        let operators = operators::ranked(run, query).into_iter().take(MAX_OPERATORS).map(|ranked| Operator {
            name: shown(&ranked.operator.name),
            stage: ranked.stage.id,
            stage_time_ms: ranked.stage.wall,
            rows: ranked.operator.rows(),
            metrics: ranked.operator.metrics.iter().map(|metric| (metric.name.clone(), metric.value)).collect(),
        });
        Self {
            id: query.id,
            name: shown(&query.site()),
            file: line.map(|line| redactor.text(&line.file)),
            line: line.map(|line| line.number),
            description: query.description.as_deref().map(shown),
            start_ms: query.start,
            duration_ms: query.duration,
            stage_ids: query.stages.clone(),
            reads: reads.collect(),
            write,
            operators: operators.collect(),
        }
    }
}

impl Stage {
    pub fn of(stage: &stage::Stage, redactor: &Redactor) -> Self {
        Self {
            id: stage.id,
            attempt: stage.attempt,
            name: redact::label(redactor, &stage.label),
            description: stage.description.as_ref().map(|text| redact::label(redactor, text)),
            query: stage.query,
            tasks: stage.work.tasks,
            duration_ms: stage.duration,
            task_time_ms: stage.work.run_time,
            median_task_ms: stage.median_task,
            slowest_task_ms: stage.slowest_task,
            shuffle_read_bytes: stage.work.shuffle_read,
            shuffle_write_bytes: stage.work.shuffle_written,
            spill_bytes: stage.work.disk_spill,
        }
    }
}
