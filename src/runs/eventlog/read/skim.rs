//! Reads the events that make up most of a log without parsing them.
//!
//! Spark writes an event's fields in a fixed order with no spaces, and a quote inside a JSON string is always escaped,
//! so a search for `"Name":` can only find a field. That leaps over the accumulators, most of a task's bytes.
//! Anything unexpected gives `None`, and the line then goes to the JSON parser.

use memchr::memmem::{self, Finder};
use serde::Deserialize;

use crate::runs::eventlog::event::{
    Input, Number, Peaks, QueryStart, ShuffleRead, ShuffleWrite, TaskEvent, TaskInfo, TaskMetrics,
};

pub struct Skimmer {
    task: [Finder<'static>; 5],
    success: Finder<'static>,
    peaks: [Finder<'static>; 5],
    metrics: [Finder<'static>; 11],
    event: Finder<'static>,
}

impl Skimmer {
    pub fn new() -> Self {
        Self {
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
            metrics: [
                r#""Executor Run Time":"#,
                r#""Peak Execution Memory":"#,
                r#""Result Size":"#,
                r#""JVM GC Time":"#,
                r#""Memory Bytes Spilled":"#,
                r#""Disk Bytes Spilled":"#,
                r#""Remote Bytes Read":"#,
                r#""Local Bytes Read":"#,
                r#""Shuffle Bytes Written":"#,
                r#""Input Metrics":{"Bytes Read":"#,
                r#""Records Read":"#,
            ]
            .map(Finder::new),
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
        let task = self.task(&mut line)?;
        let [heap, pool, jvm, python, other_processes] = numbers(&self.peaks, &mut line)?;
        let [run_time, peak_memory, results, gc_time, memory_spill, disk_spill, remote, local, written, bytes, rows] =
            numbers(&self.metrics, &mut line)?;
        let read = ShuffleRead { remote, local };
        let write = ShuffleWrite { bytes: written };
        let input = Input { bytes, rows };
        let metrics =
            TaskMetrics { run_time, peak_memory, results, gc_time, memory_spill, disk_spill, read, write, input };
        Some(TaskEvent {
            peaks: Some(Peaks { heap, pool, jvm, python, other_processes }),
            metrics: Some(metrics),
            ..task
        })
    }

    fn task(&self, line: &mut &[u8]) -> Option<TaskEvent> {
        let [stage, attempt, id, launched, finished] = numbers(&self.task, line)?;
        Some(TaskEvent { stage, attempt, info: TaskInfo { id, launched, finished }, ..TaskEvent::default() })
    }
}

/// A query's description comes before its plans, which can run to many megabytes.
pub fn query_start(head: &[u8]) -> Option<QueryStart> {
    fn field<'a, T: Deserialize<'a>>(head: &'a [u8], name: &str) -> Option<T> {
        let value = &head[memmem::find(head, name.as_bytes())? + name.len()..];
        T::deserialize(&mut serde_json::Deserializer::from_slice(value)).ok()
    }
    Some(QueryStart {
        id: field(head, r#""executionId":"#)?,
        description: field(head, r#""description":"#)?,
        changed: field(head, r#""modifiedConfigs":"#),
    })
}

/// The values of fields that stand in this order, leaving `rest` after the last.
fn numbers<const N: usize>(fields: &[Finder; N], rest: &mut &[u8]) -> Option<[Number; N]> {
    let mut numbers = [Number(0); N];
    for (field, number) in fields.iter().zip(&mut numbers) {
        let value = &rest[field.find(rest)? + field.needle().len()..];
        // Eighteen digits cannot overflow.
        let (digits, after) = value.split_at(value.iter().take(18).take_while(|byte| byte.is_ascii_digit()).count());
        if digits.is_empty() || !matches!(after.first(), Some(b',' | b'}')) {
            return None;
        }
        *number = Number(digits.iter().fold(0, |number, digit| number * 10 + u64::from(digit - b'0')));
        *rest = after;
    }
    Some(numbers)
}
