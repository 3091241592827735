use super::*;

const V3: Version = Version(3, 5);
const V4: Version = Version::NEWEST;

#[test]
fn every_row_is_found_and_understood() {
    assert!(CATALOG.is_ascii());
    assert!(rows(CATALOG).is_sorted_by_key(|row| (row.name.len(), row.name, row.since())));
    for row in rows(CATALOG) {
        let name = row.name;
        let version = row.since();
        assert!(row_in(name, version) == Some(row), "{name}");
        assert_eq!(status(name, version) == Status::Unknown, row.state() == "mistaken", "{name}");
        assert_eq!(row.entry().kind == Kind::Text, ["", "text", "undeclared"].contains(&row.column(KIND)), "{name}");
        assert!(row.optional(LINK).is_none_or(|link| rows_of(link).next().is_some()), "{name}");
    }
}

#[test]
fn renames_end_at_a_key_that_is_read_at_the_same_time() {
    const MAX_RENAMES: usize = 5;
    for row in rows(CATALOG) {
        for version in [row.since(), V4] {
            let renamed = |name: &&str| match status(name, version) {
                Status::Renamed { new, .. } => Some(new),
                _ => None,
            };
            let names: Vec<_> = std::iter::successors(Some(row.name), renamed).take(MAX_RENAMES + 1).collect();
            assert!(names.len() <= MAX_RENAMES, "the renames loop: {names:?}");
            if let Some(last) = entry(names[names.len() - 1], version) {
                assert_eq!(read(row.name, version), last.read, "{names:?}");
            }
        }
    }
}

#[test]
fn entries_follow_the_release() {
    let default = |key, version| entry(key, version).unwrap().default;
    let tracking = "spark.dynamicAllocation.shuffleTracking.enabled";
    assert_eq!([Version(2, 4), Version(3, 3), V3].map(|v| default(tracking, v)), ["false", "false", "true"].map(Some));
    assert_eq!(
        [V3, V4, Version(9, 0)].map(|v| default("spark.sql.ansi.enabled", v)),
        ["false", "true", "true"].map(Some)
    );
    assert_eq!(default("spark.sql.files.maxPartitionBytes", V4), Some("128MB"));
    assert_eq!(default("spark.sql.adaptive.advisoryPartitionSizeInBytes", V4), Some("64MB"));
    assert_eq!(default("spark.sql.session.timeZone", V4), None);
    assert_eq!(default("spark.sql.warehouse.dir", V4), None);
}

#[test]
fn kinds_carry_units_and_choices() {
    let kind = |key| entry(key, V3).unwrap().kind;
    assert_eq!(kind("spark.executor.memory"), Kind::Bytes(Unit::Mib));
    assert_eq!(kind("spark.memory.offHeap.size"), Kind::Bytes(Unit::Byte));
    assert_eq!(kind("spark.network.timeout"), Kind::Time(TimeUnit::Seconds));
    assert_eq!(kind("spark.default.parallelism"), Kind::Int);
    assert_eq!(kind("spark.jars"), Kind::List);
    let Kind::Choice(modes) = kind("spark.sql.sources.partitionOverwriteMode") else { panic!() };
    assert_eq!(modes.iter().collect::<Vec<_>>(), ["DYNAMIC", "STATIC"]);
    assert!(modes.accepts("dynamic") && !modes.accepts("dynamically"));
    let Kind::Choice(catalogs) = kind("spark.sql.catalogImplementation") else { panic!() };
    assert!(catalogs.accepts("hive") && !catalogs.accepts("Hive"));
}

#[test]
fn keys_come_and_go() {
    let renamed = |new, still_read| Status::Renamed { new, still_read };
    let removed = |since| Status::Removed { since, refused: false, default: None };
    assert_eq!(status("spark.yarn.executor.memoryOverhead", V4), renamed("spark.executor.memoryOverhead", true));
    assert_eq!(status("spark.blacklist.enabled", V3), renamed("spark.excludeOnFailure.enabled", true));
    assert_eq!(status("spark.blacklist.enabled", V4), renamed("spark.excludeOnFailure.enabled", false));
    assert_eq!(status("spark.executor.minMemoryOverhead", V3), Status::NotYet { since: Version(4, 0) });
    assert_eq!(status("spark.shuffle.consolidateFiles", V3), removed(None));
    assert_eq!(status("spark.mesos.coarse", V4), removed(Some(Version(4, 0))));
    assert_eq!(
        status("spark.sql.hive.verifyPartitionPath", V4),
        Status::Removed { since: Some(Version(4, 0)), refused: true, default: Some("false") }
    );
    assert!(entry("spark.connect.grpc.binding.port", V3).is_some());
    assert!(old_spellings("spark.driver.memoryOverhead", V4).eq(["spark.yarn.driver.memoryOverhead"]));
    for key in ["", "spark.", "\t", "spark.master\t3.3", "spark.é", &"z".repeat(500)] {
        assert_eq!(status(key, V4), Status::Unknown);
    }
}

#[test]
fn tells_when_a_key_is_read() {
    for key in ["spark.sql.shuffle.partitions", "spark.sql.catalog.lake", "spark.sql.execution.arrow.enabled"] {
        assert_eq!(read(key, V4), Read::Query, "{key}");
    }
    for key in ["spark.sql.extensions", "spark.sql.warehouse.dir", "spark.executor.memory", "spark.mine"] {
        assert_eq!(read(key, V4), Read::Startup, "{key}");
    }
}

#[test]
fn slips_lead_to_the_key() {
    for (slip, key) in [
        ("spark.executors.memory", "spark.executor.memory"),
        ("spark.exectuor.core", "spark.executor.cores"),
        ("SPARK.EXECUTOR.MEMORYOVERHEAD", "spark.executor.memoryOverhead"),
        ("spark.executor.memory.overhead", "spark.executor.memoryOverhead"),
        ("spark.yarn.executor.memoryOverhed", "spark.executor.memoryOverhead"),
        ("spark.sql.shuffle.partition", "spark.sql.shuffle.partitions"),
        ("spark.sql.legacy.timeParsePolicy", "spark.sql.legacy.timeParserPolicy"),
        ("sprak.master", "spark.master"),
        ("spark.app_name", "spark.app.name"),
        ("spark.jar", "spark.jars"),
        ("spark.connect.grpc.binding.host", "spark.connect.grpc.binding.address"),
        ("spark.num.executors", "spark.executor.instances"),
    ] {
        assert_eq!(nearest(slip, V4), Some(key), "{slip}");
    }
    for (slip, key) in [
        ("spark.executorenv.FOO", "spark.executorEnv.FOO"),
        ("spark.executor.env.FOO", "spark.executorEnv.FOO"),
        ("spark.haddop.fs.x", "spark.hadoop.fs.x"),
        ("spark.kubernetes.driver.labels.team", "spark.kubernetes.driver.label.team"),
    ] {
        assert_eq!(nearest_prefix(slip).as_deref(), Some(key));
    }
}

#[test]
fn every_long_key_is_found_from_two_letters_more_or_less() {
    for key in keys(V4).filter(|key| key.len() > 25 && !is_open_ended(key)).step_by(5) {
        let (head, tail) = key.split_at(key.len() - 3);
        for slip in [format!("{}{}", &head[1..], &tail[1..]), format!("z{head}z{tail}")] {
            assert!(nearest(&slip, V4).is_some(), "{slip}");
        }
    }
}

#[test]
fn the_keys_of_vendors_and_applications_are_left_alone() {
    let theirs = "app.date app.db app.env app.mode args host name tags rules es.port rss.enabled \
        hadoop.cloneConfs executorEnv.PATH sql.catalog.spark_catalogs task.resource.fpga.amount live.url \
        yarn.executor.memoryOverheadFactor blacklist.decommissioning.enabled emr-serverless.executor.disk \
        databricks.delta.optimizeWrite.enabled dataproc.enhanced.optimizer.enabled lineage.enabled \
        rapids.sql.enabled sql.iceberg.vectorization.enabled comet.enabled gluten.enabled sql.orc.enabled";
    for key in theirs.split(' ').map(|name| format!("spark.{name}")) {
        for version in [V3, V4] {
            assert_eq!((status(&key, version), nearest(&key, version)), (Status::Unknown, None), "{key}");
        }
        assert_eq!(nearest_prefix(&key), None, "{key}");
    }
}

#[test]
fn offers_public_keys_of_the_release() {
    let offered = |version| keys(version).collect::<Vec<_>>();
    assert!(offered(V4).is_sorted_by(|a, b| a < b));
    assert!(offered(V4).contains(&"spark.master"));
    assert!(!offered(V4).contains(&"spark.sql.codegen.wholeStage"));
    assert!(offered(V3).contains(&"spark.mesos.coarse") && !offered(V4).contains(&"spark.mesos.coarse"));
}
