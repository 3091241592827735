//! The worked examples of the sizing rule.

use serde_json::{Value, json};
use snapbox::{assert_data_eq, str};
use sparkrig::testing::line::{Line, Program};
use sparkrig::testing::size::Mib;
use sparkrig::testing::{DriverLimits, Facts, Inputs, plan};

use crate::support::{SPARKRIG, Sandbox, findings, won};

const TEXTBOOK: &str = "--master yarn --cluster 10x16x64g";

fn machine() -> Sandbox {
    Sandbox::with_fake_spark("4.3.0")
}

/// `29 x 5 x 19456`: executors, cores and heap.
fn executors(plan: &Value) -> String {
    let sizing = &plan["sizing"];
    format!("{} x {} x {}", sizing["executors"], sizing["cores"], sizing["heap_mib"])
}

fn size(arguments: &str) -> Value {
    Sandbox::empty().run(&format!("size {arguments} --format json")).succeeds().json()
}

#[test]
fn the_rule_on_declared_shapes() {
    for (arguments, count, cores, heap_gib) in [
        ("10x16x64g", 29, 5, 19),
        ("10x16x64g --manager kubernetes", 30, 5, 19),
        ("10x16x64g --manager standalone", 30, 5, 19),
        ("10x16x32g", 29, 5, 9),
        ("16x32x64g", 95, 5, 9),
        ("4x48x256g", 35, 5, 25),
        ("6x8x32g", 11, 3, 13),
        ("1x4x16g", 1, 2, 12),
        ("10X16X64GB", 29, 5, 19),
        ("10x16x64GiB", 29, 5, 19),
        ("10x16x65536m", 29, 5, 19),
    ] {
        assert_eq!(executors(&size(arguments)), format!("{count} x {cores} x {}", heap_gib * 1024), "{arguments}");
    }
}

#[test]
fn the_textbook_case_in_full() {
    let plan = size("10x16x64g");
    let expected = json!({"executors": 29, "cores": 5, "heap_mib": 19456, "overhead_mib": 1945, "task_memory_mib": [1149, 2298], "waves": 2});
    assert_eq!(plan["sizing"], expected);
    assert_eq!([won(&plan, "spark.executor.memory"), won(&plan, "spark.driver.memory")], ["19g sizing", "4g sizing"]);
}

#[test]
fn standalone_counts_in_cores() {
    let plan = size("10x16x64g --manager standalone");
    assert_eq!([won(&plan, "spark.cores.max"), won(&plan, "spark.executor.instances")], ["150 sizing", "unset"]);
    let plan = machine().plan("--master spark://m:7077 --cluster 10x16x64g --num-executors 4 app.py");
    assert_eq!((won(&plan, "spark.cores.max"), findings(&plan)), ("20 sizing".into(), vec![]));
}

#[test]
fn a_driver_in_cluster_mode_takes_one_place() {
    let plan =
        machine().plan("--master k8s://https://k:6443 --deploy-mode cluster --cluster 10x16x64g local:///app.jar");
    assert_eq!(executors(&plan), "29 x 5 x 19456");
    let python =
        machine().plan("--master k8s://https://k:6443 --deploy-mode cluster --cluster 10x16x64g local:///app.py");
    assert_eq!((executors(&python), &python["sizing"]["overhead_mib"]), ("29 x 5 x 15360".into(), &json!(6144)));
}

#[test]
fn filled_values_fit_around_set_ones() {
    for (set, expected) in [
        ("--executor-memory 40g", "9 x 5 x 40960"),
        ("--executor-memory 2g", "149 x 1 x 2048"),
        ("--executor-cores 2", "69 x 2 x 8192"),
        ("--num-executors 4", "4 x 5 x 19456"),
        ("--num-executors 100", "100 x 1 x 4608"),
        ("--conf spark.executor.memoryOverhead=5g", "29 x 5 x 16384"),
        ("--conf spark.yarn.executor.memoryOverhead=5g", "29 x 5 x 16384"),
        ("--conf spark.executor.memoryOverheadFactor=0.5", "29 x 5 x 14336"),
        ("--conf spark.yarn.executor.memoryOverheadFactor=0.1875", "29 x 5 x 17408"),
        ("--conf spark.memory.offHeap.enabled=true --conf spark.memory.offHeap.size=4g", "29 x 5 x 15360"),
        ("--conf spark.executor.pyspark.memory=4g", "29 x 5 x 15360"),
        ("--conf spark.task.cpus=7", "19 x 7 x 28672"),
    ] {
        assert_eq!(executors(&machine().plan(&format!("{TEXTBOOK} {set} app.py"))), expected, "{set}");
    }
}

#[test]
fn cores_stay_within_what_caps_them() {
    for (set, cores) in [
        ("--master spark://m:7077 --total-executor-cores 2", 2),
        ("--master spark://m:7077 --total-executor-cores 8", 4),
        ("--master k8s://k --conf spark.kubernetes.executor.request.cores=3500m", 3),
        ("--master spark://m:7077 --conf spark.deploy.defaultCores=2", 2),
        ("--master k8s://k --conf spark.kubernetes.executor.limit.cores=2", 2),
    ] {
        assert_eq!(machine().plan(&format!("--cluster 10x16x64g {set} app.py"))["sizing"]["cores"], cores, "{set}");
    }
}

#[test]
fn a_shuffle_size_gives_the_partitions_and_caps_the_count() {
    for (shuffle, partitions, count, waves) in
        [("10g", 80, 16, 1), ("100g", 800, 29, 6), ("500g", 4000, 29, 28), ("10t", 81920, 29, 565)]
    {
        let plan = size(&format!("10x16x64g --shuffle-size {shuffle}"));
        assert_eq!(won(&plan, "spark.sql.shuffle.partitions"), format!("{partitions} sizing"));
        assert_eq!([&plan["sizing"]["executors"], &plan["sizing"]["waves"]], [count, waves]);
        assert_eq!(findings(&plan), Vec::from_iter((waves > 100).then_some("warning many-waves")));
    }
    assert_eq!(won(&size("10x16x64g"), "spark.sql.shuffle.partitions"), "unset");
}

#[test]
fn a_profile_caps_the_count_and_sets_the_parallelism() {
    let plan = machine()
        .profiles("[profile.default.sizing]\nmax_executors = 10")
        .plan(&format!("{TEXTBOOK} --profile rdd app.py"));
    assert_eq!(
        [won(&plan, "spark.executor.instances"), won(&plan, "spark.default.parallelism")],
        ["10 sizing", "150 sizing"]
    );
}

#[test]
fn dynamic_allocation_gets_a_maximum_and_no_count() {
    let plan = machine().plan(&format!("{TEXTBOOK} --profile dynamic app.py"));
    assert_eq!(
        [won(&plan, "spark.dynamicAllocation.maxExecutors"), won(&plan, "spark.executor.instances")],
        ["29 sizing", "unset"]
    );
    let many = machine().plan(&format!("{TEXTBOOK} --profile dynamic --executor-cores 5 --num-executors 40 app.py"));
    assert_eq!(
        (won(&many, "spark.dynamicAllocation.maxExecutors"), findings(&many)),
        ("40 sizing".into(), vec!["warning does-not-fit".into()])
    );
    let standalone = "--master spark://m:7077 --cluster 2x4x9g --profile dynamic --total-executor-cores 4";
    let many = machine().plan(&format!("{standalone} --conf spark.dynamicAllocation.minExecutors=9 app.py"));
    assert_eq!(won(&many, "spark.dynamicAllocation.maxExecutors"), "9 sizing");
}

#[test]
fn shuffles_are_tracked_where_nothing_else_keeps_them() {
    let tracking = |release, more| {
        let line = format!("{TEXTBOOK} --conf spark.dynamicAllocation.enabled=true {more} app.py");
        won(&Sandbox::with_fake_spark(release).plan(&line), "spark.dynamicAllocation.shuffleTracking.enabled")
    };
    assert_eq!(tracking("3.3.4", ""), "true sizing");
    assert_eq!([tracking("3.5.1", ""), tracking("3.3.4", "--conf spark.shuffle.service.enabled=true")], ["unset"; 2]);
}

#[test]
fn only_resize_replaces_the_sites_sizes() {
    let site =
        machine().site("spark.executor.memory 2g\nspark.executor.memoryOverhead 512").env("SPARK_EXECUTOR_CORES", "1");
    assert_eq!(executors(&site.plan(&format!("{TEXTBOOK} app.py"))), "149 x 1 x 2048");
    let resized = site.plan(&format!("{TEXTBOOK} --resize app.py"));
    assert_eq!(
        (executors(&resized), won(&resized, "spark.executor.memoryOverhead")),
        ("29 x 5 x 19456".into(), "1945m sizing".into())
    );
    assert_eq!(resized["properties"]["spark.executor.memory"]["overridden"][0]["value"], "2g");
    assert_eq!(
        won(&site.plan(&format!("{TEXTBOOK} --resize --executor-memory 8g app.py")), "spark.executor.memory"),
        "8g flag"
    );
}

#[test]
fn local_mode_fills_only_the_driver_and_the_partitions() {
    let plan = machine().env("SLURM_MEM_PER_NODE", "6144").plan("--cluster 10x16x64g --shuffle-size 1g app.py");
    let filled =
        ["spark.driver.memory", "spark.sql.shuffle.partitions", "spark.executor.memory"].map(|key| won(&plan, key));
    assert_eq!((filled, &plan["sizing"]), (["1536m sizing", "8 sizing", "unset"].map(String::from), &Value::Null));
    assert_eq!(plan["notes"], json!(["the cluster's shape is unused, since the master is local"]));
    assert_eq!(won(&machine().plan("app.py"), "spark.driver.memory"), "unset");
}

#[test]
fn a_drivers_heap_stays_within_ulimit() {
    let machine = machine().env("SLURM_MEM_PER_NODE", "6144").env("MALLOC_ARENA_MAX", "4");
    let plan = |limit: &str, options: &str| {
        let script = format!("ulimit {limit} && exec \"$0\" --dry-run --format json {options} app.py");
        machine.finish(machine.command("bash").args(["-c", &script, SPARKRIG])).json()
    };
    for limit in ["-v 4000000", "-d 2000000"] {
        let local = plan(limit, "");
        assert_eq!([&local, &plan(limit, TEXTBOOK)].map(|plan| won(plan, "spark.driver.memory")), ["unset"; 2]);
        assert!(local["notes"].to_string().contains(&format!("ulimit {}", &limit[..2])), "{}", local["notes"]);
    }
    assert_eq!(won(&plan("-v 40000000", ""), "spark.driver.memory"), "1536m sizing");
}

#[test]
fn a_local_heap_is_at_most_half_of_what_each_limit_leaves() {
    let heap = |driver_limits| {
        let line = Line::split(Program::Submit, &["app.py".into()], |_| None);
        let inputs = Inputs { line, ..Inputs::default() };
        let facts = Facts { machine: Some(Mib::gib(24)), driver_limits, ..Facts::default() };
        let plan = plan::assuming(&inputs, sparkrig::testing::merge(&inputs).unwrap(), &facts).unwrap().shown;
        plan.settings.winner("spark.driver.memory").map_or("unset".to_owned(), |heap| heap.value.to_string())
    };
    let free = DriverLimits { cores: 2, malloc_arenas: 16, ..DriverLimits::default() };
    for (limits, expected) in [
        (free, "6g"),
        (DriverLimits { available: Some(Mib::gib(20)), ..free }, "6g"),
        (DriverLimits { available: Some(Mib::gib(5)), ..free }, "2560m"),
        (DriverLimits { available: Some(Mib::gib(2)), ..free }, "unset"),
        (DriverLimits { address_space: Some(Mib(5859)), ..free }, "1280m"),
        (DriverLimits { address_space: Some(Mib(5859)), malloc_arenas: 128, ..free }, "unset"),
        (DriverLimits { data: Some(Mib::gib(5)), ..free }, "2g"),
    ] {
        assert_eq!(heap(limits), expected, "{limits:?}");
    }
}

#[test]
fn nothing_is_filled_where_it_might_be_wrong() {
    let lines = [
        "--master yarn --conf spark.executor.resource.gpu.amount=1",
        "--master k8s://k --conf spark.kubernetes.executor.podTemplateFile=pod.yaml",
        "--master yarn --conf spark.executor.memoryOverhead=lots",
    ];
    let notes = lines.map(|set| {
        let plan = machine().plan(&format!("--cluster 10x16x64g {set} app.py"));
        assert_eq!(won(&plan, "spark.executor.cores"), "unset");
        format!("{}\n", plan["notes"])
    });
    assert_data_eq!(
        notes.concat(),
        str![[r#"
["no executor is sized, since each asks for other resources (gpu)"]
["no executor is sized, since they come from a pod template"]
["no executor is sized, since spark.executor.memoryOverhead cannot be read"]

"#]]
    );
    for off in ["--no-sizing", "--conf spark.sparkrig.sizing=false"] {
        assert_eq!(won(&machine().plan(&format!("{TEXTBOOK} {off} app.py")), "spark.executor.cores"), "unset");
    }
}

#[test]
fn a_malformed_shape_is_refused_with_its_cause() {
    let shapes = [
        "0x16x64g",
        "10x0x64g",
        "10x16x64",
        "10x16",
        "-1x16x64g",
        "99999999999999999999x16x64g",
        "10x16x99999999999999t",
    ];
    let refusals = shapes.map(|shape| {
        let refusal = Sandbox::empty().run(&format!("size {shape}")).exits(1).output();
        assert_eq!(machine().run(&format!("--master yarn --cluster {shape} app.py")).exits(1).output(), refusal);
        refusal
    });
    assert_data_eq!(
        refusals.concat(),
        str![[r#"
sparkrig: error: `0x16x64g` is not a cluster's shape: a cluster has from 1 to 100000 nodes, not 0
  fix: write NODESxCORESxMEMORY, with the cores and memory of one node, as in 10x16x64g
sparkrig: error: `10x0x64g` is not a cluster's shape: a node has from 1 to 10000 cores, not 0
  fix: write NODESxCORESxMEMORY, with the cores and memory of one node, as in 10x16x64g
sparkrig: error: `10x16x64` is not a cluster's shape: the memory `64` has no unit, such as m or g
  fix: write NODESxCORESxMEMORY, with the cores and memory of one node, as in 10x16x64g
sparkrig: error: `10x16` is not a cluster's shape: it must have three parts
  fix: write NODESxCORESxMEMORY, with the cores and memory of one node, as in 10x16x64g
sparkrig: error: `-1x16x64g` is not a cluster's shape: `-1` is not a possible number of nodes
  fix: write NODESxCORESxMEMORY, with the cores and memory of one node, as in 10x16x64g
sparkrig: error: `99999999999999999999x16x64g` is not a cluster's shape: `99999999999999999999` is not a possible number of nodes
  fix: write NODESxCORESxMEMORY, with the cores and memory of one node, as in 10x16x64g
sparkrig: error: `10x16x99999999999999t` is not a cluster's shape: the memory `99999999999999t` is too large to count in bytes
  fix: write NODESxCORESxMEMORY, with the cores and memory of one node, as in 10x16x64g

"#]]
    );
    assert_data_eq!(
        Sandbox::empty().run("size 10x16x64g --shuffle-size 100").exits(1).output(),
        str![[r#"
sparkrig: error: invalid value '100' for '--shuffle-size <SIZE>': it has no unit, such as m or g
  fix: `sparkrig size --help` lists its options

"#]]
    );
}

#[test]
fn a_named_cluster_is_sized_for_its_own_manager() {
    let cluster = "cluster.prod = {master = 'k8s://https://127.0.0.1:1', nodes = 10, cores = 16, memory = '64g'}";
    let machine = Sandbox::empty().file("team.toml", cluster);
    machine.run("size prod --profiles-file team.toml").succeeds().says("Sizing for Kubernetes");
    machine.run("size prod --profiles-file team.toml --manager yarn").succeeds().says("Sizing for YARN");
}
