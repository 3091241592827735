//! Recognises why something failed, in the words of Spark, the JVM, Python and the cluster managers.

use crate::core::review::outcome::{Cause, Shortage};
use crate::core::spark::conf::Conf;

const SIGKILL: u32 = 137;
const SIGTERM: u32 = 143;

/// In what was thrown, or in a failed job's message, which may quote an executor's loss.
pub fn in_error(text: &str) -> Option<Cause> {
    const SIGNS: [(Cause, &[&str]); 6] = [
        (Cause::ResultSize, &["is bigger than spark.driver.maxResultSize"]),
        (Cause::Broadcast, &["Cannot broadcast the table", "Could not execute broadcast in"]),
        (Cause::HashTable, &["build a HashedRelation", "build HashedRelation", "too many keys"]),
        (Cause::FullDisk, &["No space left on device", "Disk quota exceeded", "any valid local directory"]),
        (Cause::Fetch, &["FetchFailed"]),
        (Cause::Python, &["PythonException", "Traceback (most recent call last)", "Python worker exited"]),
    ];
    // A trace lists the root cause last.
    let memory = text.lines().rev().filter(|line| !is_frame(line)).find_map(memory_in_line);
    let found = SIGNS.iter().find(|(_, signs)| has_any(text, signs)).map(|&(cause, _)| cause);
    match found {
        // Spark's limits hold in any heap.
        Some(Cause::ResultSize | Cause::Broadcast | Cause::HashTable) => found,
        _ => memory.or(found),
    }
}

fn memory_in_line(line: &str) -> Option<Cause> {
    const GPU: [&str; 7] = ["cuda", "gpuoom", "gpu outofmemory", "gpu memory", "rmm", "hip out of", "device:gpu"];
    const ARRAY_LIMIT: [&str; 4] =
        ["exceeds vm limit", "required array", "exceeds size limitation", "required length exceeds"];
    const OUTSIDE_THE_HEAP: [&str; 6] =
        ["direct buffer", "direct memory", "native thread", "metaspace", "class space", "arrow.memory"];
    const OUT_OF_MEMORY: [&str; 6] = [
        "outofmemoryerror",
        "outofdirectmemoryerror",
        "outofmemoryexception",
        "unable_to_acquire_memory",
        "bytes memory to build hash",
        "not enough memory to build",
    ];
    // The option that names the error is no error.
    let line = line.to_ascii_lowercase().replace("onoutofmemoryerror", "");
    let cannot_acquire = has_any(&line, &["can't acquire", "cannot acquire", "unable to acquire"]);
    let is_out = has_any(&line, &OUT_OF_MEMORY) || cannot_acquire && line.contains("memory");
    let is_any_shortage = is_out || has_any(&line, &["out of memory", "outofmemory", "oom when allocating"]);
    if is_any_shortage && has_any(&line, &GPU) {
        Some(Cause::GpuMemory)
    } else if has_any(&line, &ARRAY_LIMIT) {
        Some(Cause::ArrayLimit)
    } else if is_out {
        Some(Cause::Memory(if has_any(&line, &OUTSIDE_THE_HEAP) { Shortage::Overhead } else { Shortage::Heap }))
    } else {
        line.contains("memoryerror").then_some(Cause::Memory(Shortage::Python))
    }
}

/// How an executor was lost.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loss {
    Known(Cause),
    /// The JVM does this to itself when its heap is full, and so does the kernel to a container that is too large.
    HeapOrOverhead,
}

/// `conf` tells what an executor does when its heap is full.
pub fn in_loss(reason: &str, conf: &Conf) -> Option<Loss> {
    const TAKEN_AWAY: [&str; 8] =
        ["preempt", "evict", "decommission", "lost* node", "lost node", "worker lost", "spot", "node shutdown"];
    const FULL_DISK: [&str; 4] = ["ephemeral", "no space left", "local-dirs", "emptydir volume"];
    const OVER_THE_CONTAINER: [&str; 4] = ["oomkilled", "memory limit", "memory used", "memoryoverhead"];
    const FULL_HEAP: [&str; 2] = ["outofmemoryerror: java heap space", "outofmemoryerror: gc overhead"];
    const SPARKS_OUT_OF_MEMORY: u32 = 52;
    const JVMS_OUT_OF_MEMORY: u32 = 3;

    let whole = reason.to_ascii_lowercase();
    // YARN appends the end of the container's output, which can mention anything.
    let reason = whole.split("last 4096 bytes").next().unwrap_or_default();
    // So can the names of hosts and pods.
    let words: Vec<_> = reason.split(' ').filter(|word| word.matches(['-', '_']).count() < 2).collect();
    let (status, reason) = (exit_status(reason), words.join(" "));
    let is_on_yarn = reason.contains("exit status:");
    let options = ["default", "extra"].map(|kind| conf.get(&format!("spark.executor.{kind}JavaOptions")).unwrap_or(""));
    let options = options.join(" ");
    let action =
        options.rsplit_once("-XX:OnOutOfMemoryError").map(|(_, action)| action.split("%p").next().unwrap_or(""));
    let kills_hard = action.is_some_and(|action| has_any(action, &["-9", "KILL"]));

    let cause = match status {
        _ if has_any(&reason, &FULL_DISK) => Cause::FullDisk,
        _ if reason.contains("oomkilled") => Cause::Memory(Shortage::Overhead),
        _ if has_any(&reason, &TAKEN_AWAY) => Cause::LostNodes,
        _ if has_any(&reason, &OVER_THE_CONTAINER) => Cause::Memory(Shortage::Overhead),
        _ if has_any(&whole, &FULL_HEAP) => Cause::Memory(Shortage::Heap),
        Some(SPARKS_OUT_OF_MEMORY) => Cause::Memory(Shortage::Heap),
        Some(JVMS_OUT_OF_MEMORY) if options.contains("+ExitOnOutOfMemoryError") => Cause::Memory(Shortage::Heap),
        Some(SIGKILL) if kills_hard => return Some(Loss::HeapOrOverhead),
        // Kubernetes says so when it was memory. On YARN the kernel's signal is the only sign.
        Some(SIGKILL) if is_on_yarn => Cause::Memory(Shortage::Overhead),
        // On YARN, Spark has the JVM run `kill` on itself.
        Some(SIGTERM) if is_on_yarn && !kills_hard && !reason.contains("applicationmaster") => {
            Cause::Memory(Shortage::Heap)
        }
        _ => return None,
    };
    Some(Loss::Known(cause))
}

fn exit_status(reason: &str) -> Option<u32> {
    let leads = ["exit status: ", "exit code ", "exit code: ", "exited with code "];
    let after = leads.iter().find_map(|lead| Some(reason.split_once(lead)?.1))?;
    after.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// The line of a failed job's message that names the first thing to go wrong.
pub fn root_error(message: &str) -> &str {
    let message = message.split("Driver stacktrace:").next().unwrap_or_default();
    let is_statement = |line: &&str| !is_frame(line) && !line.trim().is_empty();
    if let Some((_, traceback)) = message.rsplit_once("Traceback (most recent call last):")
        && let Some(line) = traceback.lines().find(is_statement)
    {
        return line;
    }
    if let Some((_, cause)) = message.rsplit_once("\nCaused by: ") {
        return cause.lines().next().unwrap_or_default();
    }
    let after = |text, lead| Some(str::split_once(text, lead)?.1);
    let of_task = after(message, "Lost task ").and_then(|task| after(task, "): "));
    let rest = of_task.or(after(message, "failure reason:")).or(after(message, "stage failure: ")).unwrap_or(message);
    let rest = after(rest, ") Reason: ").unwrap_or(rest);
    let line = rest.trim_start().lines().next().unwrap_or_default();
    line.split(" Diagnostics: [").next().unwrap_or_default()
}

/// The stage that a failed job's message names.
pub fn stage_in(message: &str) -> Option<u64> {
    let line = message.lines().next()?;
    let after =
        [" in stage ", "ShuffleMapStage ", "ResultStage "].iter().find_map(|lead| Some(line.split_once(lead)?.1))?;
    after.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// A line of a stack trace that names or quotes code.
fn is_frame(line: &str) -> bool {
    line.starts_with([' ', '\t'])
}

fn has_any(text: &str, signs: &[&str]) -> bool {
    signs.iter().any(|sign| text.contains(sign))
}
