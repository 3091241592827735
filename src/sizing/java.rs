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

/// Spark and Parquet take many locks that only one thread uses. Java 11 biases them by default, and Java 18 cannot.
/// Java 17 would warn that the option is deprecated. Spark has a node's later Java ignore it.
const BIASED_LOCKS: &str = "-XX:-PrintWarnings -XX:+UseBiasedLocking -XX:+PrintWarnings";

/// What goes in front of the options that the JVM has anyway, and the reason.
pub fn java_options(others: &[String], heap: Mib, java: Option<u16>) -> (String, String) {
    let is_of_collector = |option: &String| {
        let is_choice = (option.starts_with("-XX:+Use") || option.starts_with("-XX:-Use")) && option.ends_with("GC");
        is_choice || OF_COLLECTOR.iter().any(|start| option.starts_with(start))
    };
    let mut added = Vec::new();
    let mut reasons = Vec::new();
    if others.iter().any(is_of_collector) {
        reasons.push("the collector that is set");
    } else if heap < DEFAULT_HEAP {
        // The parallel one keeps a ninth of the heap from Spark, which could then refuse to start.
        reasons.push("Java's own collector for so small a heap");
    } else {
        added.push(COLLECTOR);
        reasons.push("the parallel collector");
    }
    if !tunes_compiler(others) {
        added.push(LATER_OPTIMISING);
        reasons.push("later optimising");
    }
    if java == Some(17) && !others.iter().any(|it| it.contains("BiasedLocking") || it.ends_with("PrintWarnings")) {
        added.push(BIASED_LOCKS);
        reasons.push("biased locks");
    }
    (added.join(" "), reasons.join(", "))
}
