//! `out-of-memory`: a task, an executor or the driver died for lack of memory.

use crate::review::draft::Draft;
use crate::review::memory::key_of;
use crate::review::tuning::Tuning;
use crate::runs::amount::Count;
use crate::runs::outcome::{Deaths, Lack, Shortage};
use crate::runs::run::{Run, executor_options};

pub fn find(run: &Run) -> Vec<Draft> {
    run.deaths.iter().map(|(&shortage, &deaths)| draft(run, shortage, deaths)).collect()
}

fn draft(run: &Run, shortage: Shortage, deaths: Deaths) -> Draft {
    let memory = match Lack::of(run, shortage) {
        Some(Lack { shortage: Shortage::Heap, had, .. }) => format!("the heap of {had}"),
        Some(Lack { shortage: Shortage::Overhead, had, .. }) => format!("the overhead of {had}"),
        Some(Lack { shortage: Shortage::Python, had, .. }) => format!("Python's limit of {had}"),
        Some(Lack { shortage: Shortage::OffHeap, had, .. }) => format!("the off-heap memory of {had}"),
        Some(Lack { shortage: Shortage::Driver, had, .. }) => format!("the driver's heap of {had}"),
        None => "memory outside the heap".to_owned(),
    };
    let victims = [(deaths.executors, "executor"), (deaths.tasks, "task")];
    let victims: Vec<_> =
        victims.iter().filter(|(count, _)| *count > 0).map(|&(count, noun)| Count(count).of(noun)).collect();
    let evidence = if victims.is_empty() {
        format!("{memory} ran out")
    } else {
        format!("{} died when {memory} ran out", victims.join(" and "))
    };
    let (fix, tuning) = remedy(run, shortage);
    Draft { check: "out-of-memory", evidence, fix, tuning }
}

fn remedy(run: &Run, shortage: Shortage) -> (String, Tuning) {
    let Some(lack) = Lack::of(run, shortage) else {
        return ("run fewer tasks at once, or on a machine with more memory".to_owned(), Tuning::default());
    };
    let tuning = match lack.shortage {
        Shortage::Heap => Tuning::more_heap(run),
        Shortage::OffHeap => Tuning { off_heap: Some(lack.next), ..Tuning::default() },
        other => Tuning::setting(key_of(other, run.is_local()), lack.next),
    };
    let how = match lack.shortage {
        Shortage::Driver => "collect or broadcast less, or give the driver more memory",
        _ => "give each task more memory",
    };
    let is_limited = lack.shortage == Shortage::Overhead && executor_options(&run.conf).contains("MaxDirectMemorySize");
    let limit = if is_limited { "; for direct memory, also raise -XX:MaxDirectMemorySize" } else { "" };
    (format!("{how}: {}{limit}", tuning.words(run)), tuning)
}
