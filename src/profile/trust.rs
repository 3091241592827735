//! How far a profiles file is trusted, and what one that is not may set.

use std::path::Path;

use crate::base::prose::{listed, quote};
use crate::settings::Setting;
use crate::spark::catalog::{self, KeyInfo, Kind};
use crate::spark::master::Master;
use crate::spark::version::Version;

/// A file that was found by searching upwards may have come with a cloned repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trust {
    None,
    /// The application lies inside the file's folder, so a launch runs that folder's code anyway.
    ForLaunch,
    Full,
}

impl Trust {
    /// What a file needs for a command to take all of it.
    pub fn needed(starts_application: bool) -> Self {
        if starts_application { Self::ForLaunch } else { Self::Full }
    }
}

pub fn distrust(files: &[&Path]) -> String {
    let verb = if files.len() == 1 { "is" } else { "are" };
    format!("{} {verb} not trusted", listed(files.iter().map(|file| file.display())))
}

pub fn how_to_trust(files: &[&Path]) -> String {
    let file = files.last().copied().unwrap_or(Path::new(""));
    let folders: Vec<_> = files.iter().filter_map(|file| file.parent()).map(Path::to_string_lossy).collect();
    format!(
        "if you trust it, add --profiles-file {}, or write trust = {} at the top of ~/.config/sparkrig/sparkrig.toml",
        quote(&file.to_string_lossy()),
        serde_json::Value::from(folders)
    )
}

/// The switches and choices under these tune a job. Sizes and counts do so under any key of Spark's.
const TUNING_PREFIXES: &str = "spark.sql. spark.memory. spark.shuffle. spark.dynamicAllocation. spark.speculation \
    spark.broadcast. spark.rdd. spark.kryo. spark.scheduler. spark.storage. spark.io.compression. \
    spark.checkpoint.compress spark.excludeOnFailure. spark.streaming.backpressure.";
/// A key in which a word starts with one of these guards something.
const SECURITY_WORDS: &str = "auth ssl sasl crypto encrypt acl kerberos security secret token credential redact \
    artifact thrift proxy restricted";
/// The endings of numbers that are no amount, and of guards that no word gives away.
const NOT_TUNING: &str = ".port .priority .runSQLOnFiles .allowCreatingUDTFromString .serverStacktrace.enabled";
/// The catalog has no type for some of Spark's sizes, counts, times and choices. Only their keys end so.
const UNTYPED_TUNING: &str = ".amount .backLog .capacity .cores .enableTcpKeepAlive .lazyFD .loadFactor \
    .maxChunksBeingTransferred .maxConsecutiveAttempts .maxRetries .numConnectionsPerPeer .poll.ms .preferDirectBufs \
    .retryWait .size .threads .time.interval .timeout .worker.memory Buffer Capacity Delay Duration Interval \
    RatePerPartition Size Threads ThreadsPercent Timeout .session.timeZone .columnNameOfCorruptRecord \
    .scheduler.mode .explainMode .multipleWatermarkPolicy .encodingFormat ChangeLog.level .logLevel";
/// These keys also take a class, so they are tuning only with one of Spark's own parts.
const CHOICES_OF_PARTS: &str = "spark.serializer .shuffle.manager .sources.default .useV1SourceList .compression.codec";
const BUILT_IN_PARTS: &str = "org.apache.spark.serializer.KryoSerializer org.apache.spark.serializer.JavaSerializer \
    sort tungsten-sort avro csv json kafka orc parquet text xml lz4 lzf snappy zstd";

/// Whether a setting is one of Spark's own sizes, counts or SQL options, and no security switch.
///
/// The key decides. No value proves anything by its looks, since a file or a host can be named `1` or `true`.
pub fn is_plain_tuning(setting: &Setting, version: Version) -> bool {
    let Some(KeyInfo { name: key, kind, .. }) = catalog::entry_in_any_release(&setting.key, version) else {
        return false;
    };
    let value = setting.value.as_str();
    // Spark expands `${env:NAME}` in a value of any type.
    let is_literal = !value.is_empty() && value.chars().all(|c| c.is_ascii_alphanumeric() || "._+-/:,".contains(c));
    let ends_with_any = |endings: &str| endings.split(' ').any(|ending| key.ends_with(ending));
    if !is_literal || setting.secret().is_some() || is_about_security(key) || ends_with_any(NOT_TUNING) {
        return false;
    }
    match kind {
        Kind::Int | Kind::Long | Kind::Double | Kind::Bytes(_) | Kind::Time(_) => true,
        Kind::Boolean | Kind::Choice(_) => TUNING_PREFIXES.split(' ').any(|prefix| key.starts_with(prefix)),
        Kind::Text | Kind::List => {
            let is_built_in = |item: &str| BUILT_IN_PARTS.split(' ').any(|name| name.eq_ignore_ascii_case(item));
            ends_with_any(UNTYPED_TUNING) || ends_with_any(CHOICES_OF_PARTS) && value.split(',').all(is_built_in)
        }
    }
}

/// Only the starts of words count: `oracle` has nothing to do with an ACL.
fn is_about_security(key: &str) -> bool {
    let lower = key.to_ascii_lowercase();
    let mut starts = key.match_indices(|c: char| c == '.' || c.is_ascii_uppercase());
    starts.any(|(at, _)| SECURITY_WORDS.split(' ').any(|word| lower[at..].trim_start_matches('.').starts_with(word)))
}

/// Whether a setting only chooses a part of the user's own cluster, or a folder of this machine.
pub fn is_local_choice(setting: &Setting) -> bool {
    let value = setting.value.as_str();
    let is_local = match &*setting.key {
        "spark.master" => matches!(Master::parse(value), Master::Yarn | Master::Local),
        "spark.eventLog.dir" => value.starts_with('/') || value.starts_with("file:") || !value.contains([':', '$']),
        "spark.eventLog.enabled" | "spark.yarn.queue" | "spark.kubernetes.namespace" => true,
        key => key.contains(".node.selector.") || key.ends_with(".nodeLabelExpression"),
    };
    is_local && setting.secret().is_none()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::{Origin, Source};
    use crate::spark::key::Key;

    fn is_plain(key: &str, value: &str, version: Version) -> bool {
        is_plain_tuning(&Setting::new(&Key::from(key), value, Source::Profile, Origin::Default), version)
    }

    #[test]
    fn ordinary_tuning_is_plain() {
        let tuning = "executor.memory=4g driver.memory=2g executor.cores=4 driver.cores=2 executor.instances=3 \
            executor.memoryOverhead=1g executor.memoryOverheadFactor=0.2 yarn.executor.memoryOverhead=512 cores.max=8 \
            default.parallelism=9 dynamicAllocation.enabled=true dynamicAllocation.maxExecutors=9 task.cpus=2 \
            dynamicAllocation.executorIdleTimeout=60s sql.shuffle.partitions=9 sql.autoBroadcastJoinThreshold=-1 \
            sql.adaptive.enabled=true sql.files.maxPartitionBytes=128MB network.timeout=5min driver.maxResultSize=0 \
            kryoserializer.buffer.max=1g python.worker.memory=1g port.maxRetries=100 rpc.askTimeout=600s \
            kubernetes.executor.request.cores=500m task.resource.gpu.amount=0.5 stage.maxConsecutiveAttempts=8 \
            shuffle.io.preferDirectBufs=false streaming.kafka.maxRatePerPartition=100 scheduler.mode=FAIR \
            sql.sources.default=parquet sql.sources.useV1SourceList=csv,json sql.parquet.compression.codec=zstd \
            sql.streaming.stateStore.compression.codec=lz4 sql.legacy.parquet.nanosAsLong=true";
        for (key, value) in tuning.split(' ').filter_map(|pair| pair.split_once('=')) {
            for version in [Version::OLDEST, Version::NEWEST] {
                assert!(is_plain(&format!("spark.{key}"), value, version), "{key} in {version}");
            }
        }
    }

    #[test]
    fn no_value_makes_a_file_a_class_a_host_or_a_guard_plain() {
        let names = "class classes codec command dir directory extensions file files host jars address module name \
            options path plugins port python queue regex script uri url archives protection priority default";
        let is_named = |key: &&str| names.split(' ').any(|name| key.to_lowercase().ends_with(name));
        let is_text =
            |key: &&str| matches!(catalog::entry(key, Version::NEWEST).unwrap().kind, Kind::Text | Kind::List);
        let mut keys: Vec<_> = catalog::keys(Version::NEWEST).filter(is_named).filter(is_text).collect();
        assert!(keys.len() > 80 && keys.contains(&"spark.submit.pyFiles"), "{keys:?}");
        keys.extend(["spark.driver.port", "spark.yarn.priority", "spark.sql.runSQLOnFiles", "spark.acls.enable"]);
        for key in keys {
            for value in ["0", "1", "1.zip", "1g", "2130706433", "true", "a.B"] {
                assert!(!is_plain(key, value, Version::NEWEST), "{key}={value}");
            }
        }
    }
}
