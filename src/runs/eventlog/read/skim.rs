//! Reads the events that make up most of a log without parsing them.
//!
//! Spark writes an event's fields in a fixed order with no spaces, and a quote inside a JSON string is always escaped,
//! so a search for `"Name":` can only find a field. That leaps over most of a task's bytes, and a plan's.
//! Anything unexpected gives `None`, and the line then goes to the JSON parser.

use std::collections::BTreeSet;

use memchr::memmem::{self, Finder};
use memchr::memrchr;
use serde::Deserialize;

use crate::runs::eventlog::event::{
    Input, JobStart, Number, Peaks, QueryStart, Replan, ShuffleRead, ShuffleWrite, StageEvent, StageInfo, TaskEvent,
    TaskInfo, TaskMetrics,
};

const MAX_SUBMITTED: usize = 1000;

pub struct Skimmer {
    task: [Finder<'static>; 5],
    success: Finder<'static>,
    peaks: [Finder<'static>; 5],
    times: [Finder<'static>; 3],
    memory: [Finder<'static>; 5],
    shuffle: [Finder<'static>; 5],
    input: [Finder<'static>; 2],
    update: Finder<'static>,
    event: Finder<'static>,
    stage: [Finder<'static>; 2],
    submitted: BTreeSet<(u64, u64)>,
    /// Whether plans and their metrics are read.
    pub wants_plans: bool,
}

impl Skimmer {
    pub fn new(wants_plans: bool) -> Self {
        Self {
            wants_plans,
            task: [
                r#""Stage ID":"#,
                r#""Stage Attempt ID":"#,
                r#""Task ID":"#,
                r#""Launch Time":"#,
                r#""Finish Time":"#,
            ]
            .map(Finder::new),
            success: Finder::new(r#""Task End Reason":{"Reason":"Success"}"#),
            peaks: [
                r#""Task Executor Metrics":{"JVMHeapMemory":"#,
                r#""OnHeapUnifiedMemory":"#,
                r#""ProcessTreeJVMRSSMemory":"#,
                r#""ProcessTreePythonRSSMemory":"#,
                r#""ProcessTreeOtherRSSMemory":"#,
            ]
            .map(Finder::new),
            times: [r#""Executor Deserialize Time":"#, r#""Executor Run Time":"#, r#""Executor CPU Time":"#]
                .map(Finder::new),
            memory: [
                r#""Peak Execution Memory":"#,
                r#""Result Size":"#,
                r#""JVM GC Time":"#,
                r#""Memory Bytes Spilled":"#,
                r#""Disk Bytes Spilled":"#,
            ]
            .map(Finder::new),
            shuffle: [
                r#""Fetch Wait Time":"#,
                r#""Remote Bytes Read":"#,
                r#""Local Bytes Read":"#,
                r#""Total Records Read":"#,
                r#""Shuffle Bytes Written":"#,
            ]
            .map(Finder::new),
            input: [r#""Input Metrics":{"Bytes Read":"#, r#""Records Read":"#].map(Finder::new),
            stage: [r#""Stage ID":"#, r#""Stage Attempt ID":"#].map(Finder::new),
            submitted: BTreeSet::new(),
            update: Finder::new(r#""Update":""#),
            event: Finder::new(r#"{"Event":"#),
        }
    }

    /// Whether a line is closed and starts no second event, as one does where a writer stopped and then went on.
    pub fn is_one_event(&self, line: &[u8]) -> bool {
        line.ends_with(b"}") && self.event.find(&line[1..]).is_none()
    }

    pub fn task_start(&self, mut line: &[u8]) -> Option<TaskEvent> {
        self.task(&mut line)
    }

    /// Only a successful task's: a failure has text to read.
    pub fn task_end(&self, mut line: &[u8]) -> Option<TaskEvent> {
        self.success.find(line)?;
        let mut task = self.task(&mut line)?;
        if self.wants_plans {
            task.info.updates = self.updates(&mut line);
        }
        let [heap, pool, jvm, python, other_processes] = numbers(&self.peaks, &mut line)?;
        let [deserialize_time, run_time, cpu_nanoseconds] = numbers(&self.times, &mut line)?;
        let [peak_memory, results, gc_time, memory_spill, disk_spill] = numbers(&self.memory, &mut line)?;
        let [wait, remote, local, rows_fetched, bytes_shuffled] = numbers(&self.shuffle, &mut line)?;
        let [bytes_read, rows_read] = numbers(&self.input, &mut line)?;
        let metrics = TaskMetrics {
            deserialize_time,
            run_time,
            cpu_nanoseconds,
            peak_memory,
            results,
            gc_time,
            memory_spill,
            disk_spill,
            read: ShuffleRead { remote, local, rows: rows_fetched, wait },
            write: ShuffleWrite { bytes: bytes_shuffled },
            input: Input { bytes: bytes_read, rows: rows_read },
        };
        Some(TaskEvent {
            peaks: Some(Peaks { heap, pool, jvm, python, other_processes }),
            metrics: Some(metrics),
            ..task
        })
    }

    fn task(&self, line: &mut &[u8]) -> Option<TaskEvent> {
        let [stage, attempt, id, launched, finished] = numbers(&self.task, line)?;
        let info = TaskInfo { id, launched, finished, updates: Vec::new() };
        Some(TaskEvent { stage, attempt, info, ..TaskEvent::default() })
    }

    /// Each stands as `{"ID":7,"Name":"duration","Update":"12",`. Leaves `rest` after the last.
    fn updates(&self, rest: &mut &[u8]) -> Vec<(u64, u64)> {
        let mut updates = Vec::with_capacity(32);
        while let Some(at) = self.update.find(rest) {
            let (before, value) = rest.split_at(at + self.update.needle().len());
            let id = memrchr(b'{', before).and_then(|start| before[start..].strip_prefix(br#"{"ID":"#));
            if let (Some((id, _)), Some((update, [b'"', ..]))) = (id.and_then(digits), digits(value)) {
                updates.push((id, update));
            }
            *rest = value;
        }
        updates
    }

    /// The plans in the middle of the line can run to many megabytes.
    pub fn query_start(&self, line: &[u8]) -> Option<QueryStart> {
        let (head, rest) = line.split_at(memmem::find(line, br#""physicalPlanDescription":"#)?);
        let (plans, tail) = rest.split_at(memmem::rfind(rest, br#","time":"#).unwrap_or(rest.len()));
        Some(QueryStart {
            id: field(head, r#""executionId":"#)?,
            description: field(head, r#""description":"#)?,
            details: field(head, r#""details":"#),
            plan: self.plan(plans),
            comets_plan: self.comets_plan(plans),
            time: field(tail, r#""time":"#),
            changed: field(tail, r#""modifiedConfigs":"#),
        })
    }

    pub fn note_submitted(&mut self, stage: &StageInfo) {
        self.submitted.insert((stage.id.0, stage.attempt.0));
        if self.submitted.len() > MAX_SUBMITTED {
            self.submitted.pop_first();
        }
    }

    /// Only a successful stage's, and only if its start was read, which holds the rest.
    pub fn stage_end(&mut self, line: &[u8]) -> Option<StageEvent> {
        let [id, attempt] = numbers(&self.stage, &mut &line[..])?;
        self.submitted.take(&(id.0, attempt.0))?;
        let tail = after(line, r#""Completion Time":"#)?;
        let (completed, _) = digits(tail).filter(|(_, rest)| rest.starts_with(br#","Accumulables":"#))?;
        let info = StageInfo { id, attempt, completed: Some(Number(completed)), ..StageInfo::default() };
        Some(StageEvent { info, properties: None })
    }

    pub fn replan(&self, line: &[u8]) -> Option<Replan> {
        Some(Replan {
            id: field(line, r#""executionId":"#)?,
            plan: self.plan(line),
            comets_plan: self.comets_plan(line),
        })
    }

    /// It ends the plan's description, which is a JSON string.
    fn comets_plan(&self, text: &[u8]) -> String {
        let read = || {
            let rest = after(text, "== Extended Information (Comet) ==")?;
            let inside = &rest[..memmem::find(rest, br#","sparkPlanInfo":"#)?];
            serde_json::from_slice(&[b"\"", inside].concat()).ok()
        };
        if self.wants_plans { read().unwrap_or_default() } else { String::new() }
    }

    /// With whatever follows it.
    fn plan(&self, text: &[u8]) -> Vec<u8> {
        let plan = if self.wants_plans { after(text, r#""sparkPlanInfo":"#) } else { None };
        plan.unwrap_or_default().to_owned()
    }
}

pub fn job_start(line: &[u8]) -> Option<JobStart> {
    Some(JobStart { id: field(line, r#""Job ID":"#)?, stages: field(line, r#""Stage IDs":"#)? })
}

fn after<'a>(text: &'a [u8], name: &str) -> Option<&'a [u8]> {
    Some(&text[memmem::find(text, name.as_bytes())? + name.len()..])
}

fn field<'a, T: Deserialize<'a>>(text: &'a [u8], name: &str) -> Option<T> {
    T::deserialize(&mut serde_json::Deserializer::from_slice(after(text, name)?)).ok()
}

/// The values of fields that stand in this order, leaving `rest` after the last.
fn numbers<const N: usize>(fields: &[Finder; N], rest: &mut &[u8]) -> Option<[Number; N]> {
    let mut numbers = [Number(0); N];
    for (field, number) in fields.iter().zip(&mut numbers) {
        let (value, after) = digits(&rest[field.find(rest)? + field.needle().len()..])?;
        if !matches!(after.first(), Some(b',' | b'}')) {
            return None;
        }
        *number = Number(value);
        *rest = after;
    }
    Some(numbers)
}

/// The number with which a text starts, and the rest. Eighteen digits cannot overflow.
fn digits(text: &[u8]) -> Option<(u64, &[u8])> {
    let (digits, rest) = text.split_at(text.iter().take(18).take_while(|byte| byte.is_ascii_digit()).count());
    let number = digits.iter().fold(0, |number, digit| number * 10 + u64::from(digit - b'0'));
    (!digits.is_empty()).then_some((number, rest))
}
