//! Options for the JVM that runs tasks, which favour throughput over short pauses.

use crate::spark::java::{LATER_OPTIMISING, tunes_compiler};
use crate::spark::resources::DEFAULT_HEAP;
use crate::spark::size::Mib;

/// Java refuses two collectors. A node's own variables cannot be seen, and G1 is the one that they would name.
const COLLECTOR: &str = "-XX:-UseG1GC -XX:+UseParallelGC";
/// The starts of options that choose or tune a collector, or that may bring such options.
const OF_COLLECTOR: [&str; 10] = [
    "-XX:G1",
    "-XX:+G1",
    "-XX:MaxGCPause",
    "-XX:InitiatingHeap",
    "-XX:ConcGC",
    "-XX:+NeverActAsServer",
    "-XX:+AggressiveHeap",
    "-XX:Flags",
    "-XX:VMOptionsFile",
    "@",
];

/// What goes in front of the options that the JVM has anyway, and the reason.
pub fn java_options(others: &[String], heap: Mib) -> (String, String) {
    let is_of_collector = |option: &String| {
        let is_choice = (option.starts_with("-XX:+Use") || option.starts_with("-XX:-Use")) && option.ends_with("GC");
        is_choice || OF_COLLECTOR.iter().any(|start| option.starts_with(start))
    };
    let (collector, reason) = if others.iter().any(is_of_collector) {
        (None, "the collector that is set")
    } else if heap < DEFAULT_HEAP {
        // This one keeps a ninth of the heap from Spark, which could then refuse to start.
        (None, "Java's own collector, for so small a heap")
    } else {
        (Some(COLLECTOR), "the parallel collector")
    };
    let compiler = (!tunes_compiler(others)).then_some(LATER_OPTIMISING);
    let later = if compiler.is_some() { ", and later optimising" } else { "" };
    (Vec::from_iter(collector.into_iter().chain(compiler)).join(" "), format!("{reason}{later}"))
}
