//! Recognises which memory ran out, in the words of Spark, the JVM, Python and the cluster managers.

use crate::runs::outcome::Shortage;
use crate::runs::run::executor_options;
use crate::spark::conf::Conf;
use crate::spark::key;

/// The status with which Spark ends a JVM whose heap is full.
pub const SPARKS_OUT_OF_MEMORY: u32 = 52;

const SIGKILL: u32 = 137;
const SIGTERM: u32 = 143;

/// In what was thrown, or in a failed job's message, which may quote an executor's loss.
pub fn in_error(text: &str, conf: &Conf) -> Option<Shortage> {
    const IN_ANY_HEAP: [&str; 9] = [
        "is bigger than spark.driver.maxResultSize",
        "Cannot broadcast the table",
        "Could not execute broadcast in",
        "build a HashedRelation",
        "build HashedRelation",
        "too many keys",
        "No space left on device",
        "Disk quota exceeded",
        "any valid local directory",
    ];
    if has_any(text, &IN_ANY_HEAP) {
        return None;
    }
    // A trace lists the root cause last.
    text.lines().rev().filter(|line| !is_frame(line)).find_map(|line| memory_in_line(line, conf))?
}

/// `Some(None)` for memory that no setting gives.
fn memory_in_line(line: &str, conf: &Conf) -> Option<Option<Shortage>> {
    const GPU: [&str; 7] = ["cuda", "gpuoom", "gpu outofmemory", "gpu memory", "rmm", "hip out of", "device:gpu"];
    const ARRAY_LIMIT: [&str; 5] =
        ["exceeds vm limit", "required array", "exceeds size limitation", "required length exceeds", "string size is"];
    const NATIVE: [&str; 7] =
        ["direct buffer", "direct memory", "native thread", "metaspace", "class space", "map failed", "arrow.memory"];
    const OF_THE_JVM: [&str; 4] =
        ["outofmemoryerror", "outofdirectmemoryerror", "outofmemoryexception", "not enough memory to build"];
    const OF_SPARK: [&str; 3] = ["sparkoutofmemoryerror", "unable_to_acquire_memory", "photon ran out of memory"];
    const OF_COMET: [&str; 3] = ["allocation failed", "failed to acquire", "not enough memory"];
    // Spark throws its memory error when a spill cannot be written too. The others quote another program or some data.
    const NOT_OURS: [&str; 5] =
        ["calling spill()", "spill_out_of_memory", "sqlexception", "remoteexception", "valueerror"];

    // The option that names the error is no error.
    let line = line.to_ascii_lowercase().replace("onoutofmemoryerror", "");
    let cannot_acquire = has_any(&line, &["can't acquire", "cannot acquire", "unable to acquire"]);
    let is_of_spark = has_any(&line, &OF_SPARK) || cannot_acquire && line.contains("memory");
    let is_of_comet = line.contains("cometnativeexception") && has_any(&line, &OF_COMET);
    let is_of_jvm = has_any(&line, &OF_THE_JVM);
    let says_so = is_of_spark || is_of_jvm || has_any(&line, &["out of memory", "outofmemory", "oom when allocating"]);
    let shortage = if has_any(&line, &NOT_OURS) {
        return None;
    } else if says_so && has_any(&line, &GPU) || has_any(&line, &ARRAY_LIMIT) {
        return Some(None);
    } else if is_of_comet || is_of_spark && conf.is_on(&key::OFF_HEAP_ENABLED) {
        Shortage::OffHeap
    } else if is_of_jvm && has_any(&line, &NATIVE) {
        Shortage::Overhead
    } else if is_of_spark || is_of_jvm {
        Shortage::Heap
    } else if line.contains("memoryerror") {
        Shortage::Python
    } else {
        return None;
    };
    Some(Some(shortage))
}

/// How an executor was lost for lack of memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loss {
    Known(Shortage),
    /// By the signal that the JVM sends itself when its heap is full. Others can send it too.
    Signal,
}

/// `conf` tells what an executor does when its heap is full.
pub fn in_loss(reason: &str, conf: &Conf) -> Option<Loss> {
    const TAKEN_AWAY: [&str; 8] =
        ["preempt", "evict", "decommission", "lost* node", "lost node", "worker lost", "spot", "node shutdown"];
    const FULL_DISK: [&str; 4] = ["ephemeral", "no space left", "local-dirs", "emptydir volume"];
    const OVER_THE_CONTAINER: [&str; 4] = ["oomkilled", "memory limit", "memory used", "memoryoverhead"];
    const FULL_HEAP: [&str; 2] = ["outofmemoryerror: java heap space", "outofmemoryerror: gc overhead"];
    const JVMS_OUT_OF_MEMORY: u32 = 3;

    let whole = reason.to_ascii_lowercase();
    // YARN appends the end of the container's output, which can mention anything.
    let reason = whole.split("last 4096 bytes").next().unwrap_or_default();
    // So can the names of hosts and pods.
    let words: Vec<_> = reason.split(' ').filter(|word| word.matches(['-', '_']).count() < 2).collect();
    let status = exit_status(reason);
    let reason = words.join(" ");
    let is_on_yarn = reason.contains("exit status:");
    let options = executor_options(conf);
    let kills_hard = kills_hard(conf);

    let shortage = match status {
        _ if has_any(&reason, &FULL_DISK) => return None,
        _ if reason.contains("oomkilled") => Shortage::Overhead,
        _ if has_any(&reason, &TAKEN_AWAY) => return None,
        _ if has_any(&reason, &OVER_THE_CONTAINER) => Shortage::Overhead,
        _ if has_any(&whole, &FULL_HEAP) => Shortage::Heap,
        Some(SPARKS_OUT_OF_MEMORY) => Shortage::Heap,
        Some(JVMS_OUT_OF_MEMORY) if options.contains("+ExitOnOutOfMemoryError") => Shortage::Heap,
        Some(SIGKILL) if kills_hard => return Some(Loss::Signal),
        // Kubernetes says so when it was memory. On YARN the kernel's signal is the only sign.
        Some(SIGKILL) if is_on_yarn => Shortage::Overhead,
        // On YARN, Spark has the JVM run `kill` on itself.
        Some(SIGTERM) if is_on_yarn && !kills_hard && !reason.contains("applicationmaster") => {
            return Some(Loss::Signal);
        }

        _ => return None,
    };
    Some(Loss::Known(shortage))
}

/// Whether a full heap ends an executor with SIGKILL, as on EMR.
pub fn kills_hard(conf: &Conf) -> bool {
    let options = executor_options(conf);
    let action = options.rsplit_once("-XX:OnOutOfMemoryError").and_then(|(_, action)| action.split("%p").next());
    action.is_some_and(|action| has_any(action, &["-9", "KILL"]))
}

fn exit_status(reason: &str) -> Option<u32> {
    let leads = ["exit status: ", "exit code ", "exit code: ", "exited with code "];
    let after = leads.iter().find_map(|lead| Some(reason.split_once(lead)?.1))?;
    after.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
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
