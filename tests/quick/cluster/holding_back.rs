//! What plain detection holds back, and `--cluster auto` lifts.

use snapbox::{assert_data_eq, str};
use sparkrig::testing::line::{Line, Program};
use sparkrig::testing::master::Manager::{self, Kubernetes, Standalone, Yarn};
use sparkrig::testing::shape::{Limits, Nodes, Room, Shape};
use sparkrig::testing::size::Mib;
use sparkrig::testing::{Action, Choices, Declared, Facts, Inputs, ShownPlan, Source, plan};

use super::standalone::{idle_master, user};
use crate::code::jar::{class, jar};
use crate::support::{Sandbox, won};

/// The plan on a detected cluster, for an application that was read and sets no size.
pub fn plan_on(shape: &Shape, cluster: Option<&str>, line: &str) -> ShownPlan {
    let master = match shape.manager {
        Yarn => "yarn",
        Kubernetes => "k8s://k",
        Standalone => "spark://m:7077",
    };
    let words: Vec<_> = format!("--master {master} {line}").split_whitespace().map(Into::into).collect();
    let choices = Choices { action: Action::DryRun, cluster: cluster.map(str::to_owned), ..Choices::default() };
    let inputs = Inputs { line: Line::split(Program::Submit, &words, |_| None), choices, ..Inputs::default() };
    let facts = Facts { shape: Some(Ok(shape.clone())), jar_keys: Some(Vec::new()), ..Facts::default() };
    plan::assuming(&inputs, sparkrig::testing::merge(&inputs).unwrap(), &facts).unwrap().shown
}

/// What is filled, less each key's first words.
fn filled(shape: &Shape, cluster: Option<&str>, line: &str) -> String {
    let plan = plan_on(shape, cluster, line);
    let filled = plan.settings.winners().filter(|winner| winner.source == Source::Sizing);
    let pairs: Vec<_> = filled.map(|winner| format!("{}={}", winner.key, winner.value)).collect();
    pairs.join(" ").replace("spark.executor.", "").replace("spark.", "")
}

fn note(shape: &Shape, line: &str) -> String {
    plan_on(shape, None, line).notes.into_iter().find(|note| note.contains("--cluster auto")).unwrap()
}

fn idle_yarn(shape: &str) -> Shape {
    shape.parse::<Declared>().unwrap().shape(Yarn, Limits::default())
}

/// Each kind of node as its count, its cores and GiB, and the cores and GiB that are free.
fn busy(manager: Manager, kinds: &[(u64, [u64; 2], [u64; 2])]) -> Shape {
    let room = |[cores, gib]: [u64; 2]| Room::new(cores, Mib::gib(gib));
    let nodes = kinds.iter().map(|&(count, capacity, free)| Nodes {
        name: String::new(),
        count,
        capacity: room(capacity),
        free: room(free),
        free_pods: None,
    });
    Shape { nodes: Some(nodes.collect()), ..Shape::new(manager) }
}

#[test]
fn a_shared_cluster_gives_half_within_bounds() {
    for (shape, line, expected) in [
        ("10x16x64g", "app.jar", "cores=5 instances=14 memory=19g"),
        ("100x16x64g", "app.jar", "cores=5 instances=50 memory=19g"),
        ("1x16x64g", "app.jar", "cores=5 instances=2 memory=19g"),
        ("10x16x64g", "pyspark-shell", "cores=5 memory=19g"),
    ] {
        assert_eq!(filled(&idle_yarn(shape), None, line), expected, "{shape} {line}");
    }
    let shape = idle_yarn("10x16x64g");
    assert_eq!(filled(&shape, Some("auto"), "app.jar"), "driver.memory=4g cores=5 instances=29 memory=19g");
    assert_data_eq!(
        note(&shape, "app.jar"),
        str![
            "on a shared cluster sizing takes 14 of the 29 executors that fit now and leaves the driver's memory alone; --cluster auto would give 29 executors x 5 cores x 19g heap and a driver of 4g"
        ]
    );
}

#[test]
fn no_task_gets_less_memory_than_without_us() {
    let shape = idle_yarn("10x16x64g");
    assert_eq!(filled(&shape, None, "--executor-memory 19g app.jar"), "instances=14");
    assert_eq!(filled(&shape, Some("auto"), "--executor-memory 19g app.jar"), "driver.memory=4g cores=5 instances=29");
    assert_eq!(filled(&idle_yarn("10x16x9g"), None, "app.jar"), "cores=2 instances=14 memory=2304m");
}

#[test]
fn a_python_task_keeps_its_384m_of_overhead() {
    let shape = idle_yarn("10x16x32g");
    assert_eq!(filled(&shape, None, "app.jar"), "cores=5 instances=14 memory=9g");
    assert_eq!(filled(&shape, None, "app.py"), "cores=5 instances=14 memory=8g memoryOverhead=1920m");
    let with_factor = "--conf spark.executor.memoryOverheadFactor=0.1 app.py";
    assert_eq!(filled(&shape, None, with_factor), "cores=2 instances=14 memory=9g");
}

#[test]
fn the_usual_executor_is_filled_only_if_enough_of_them_start_now() {
    for manager in [Yarn, Kubernetes] {
        let full = busy(manager, &[(6, [8, 36], [6, 6])]);
        assert_eq!(filled(&full, None, "app.jar"), "");
        assert_data_eq!(
            note(&full, "app.jar"),
            str![
                "no executor is sized, since the job needs [..], and there is room for 0 now; --cluster auto would give [..]"
            ]
        );

        let one_free = busy(manager, &[(5, [8, 36], [6, 6]), (1, [8, 36], [8, 30])]);
        assert_eq!(filled(&one_free, None, "app.jar"), "cores=4 instances=1 memory=16g");
        assert_eq!(filled(&one_free, None, "--num-executors 3 app.jar"), "");
    }
}

#[test]
fn small_nodes_never_get_fewer_than_sparks_two_executors() {
    for manager in [Yarn, Kubernetes] {
        for line in ["app.jar", "--deploy-mode cluster app.jar"] {
            for free_cores in [1, 2] {
                let filled = filled(&busy(manager, &[(2, [2, 8], [free_cores, 8])]), None, line);
                assert!(!filled.contains("instances=1"), "{manager} {line}: {filled}");
            }
        }
    }
}

#[test]
fn nothing_is_filled_for_nodes_that_cannot_be_seen() {
    let shape = Shape { is_free_room_estimated: true, ..busy(Kubernetes, &[(10, [16, 64], [16, 64])]) };
    assert_eq!(filled(&shape, None, "app.jar"), "");
    assert_data_eq!(
        note(&shape, "app.jar"),
        str![
            "no executor is sized, since the free room on the nodes cannot be seen; --cluster auto would give 30 executors x 5 cores x 19g heap and a driver of 4g"
        ]
    );
}

#[test]
fn dynamic_allocation_can_still_get_every_core() {
    let shape = idle_yarn("10x16x64g");
    let dynamic = "--conf spark.dynamicAllocation.enabled=true";
    assert_eq!(filled(&shape, None, &format!("{dynamic} app.jar")), "memory=3840m");
    let bounded = format!("{dynamic} --conf spark.dynamicAllocation.maxExecutors=40 app.jar");
    assert_eq!(filled(&shape, None, &bounded), "cores=5 memory=19g");
}

#[test]
fn standalone_gets_only_a_heap_that_leaves_every_core_usable() {
    let idle = busy(Standalone, &[(3, [7, 31], [7, 31])]);
    for (line, expected) in [
        ("app.jar", "memory=28g"),
        ("--num-executors 2 app.jar", "memory=28g"),
        ("--total-executor-cores 3 app.jar", "memory=4g"),
        ("--executor-cores 2 app.jar", "memory=9g"),
        ("--executor-memory 2g app.jar", ""),
    ] {
        assert_eq!(filled(&idle, None, line), expected, "{line}");
    }
    assert_data_eq!(
        note(&idle, "app.jar"),
        str![
            "on a shared cluster sizing fills only the heap, so that Spark can take every free core; --cluster auto would give 6 executors x 3 cores x 14g heap and a driver of 4g"
        ]
    );
    assert_eq!(filled(&busy(Standalone, &[(1, [8, 16], [2, 15])]), None, "app.jar"), "memory=2304m");
    assert_eq!(filled(&busy(Standalone, &[(1, [8, 16], [2, 1])]), None, "app.jar"), "");
}

#[test]
fn a_profiles_limit_and_parallelism_count_standalones_cores() {
    let server = idle_master();
    let user = user(&server).file("job.py", "").profiles("[profile.small.sizing]\nmax_executors = 1");
    let keys = ["spark.executor.cores", "spark.cores.max", "spark.default.parallelism"];
    let plan = |profiles: &str| user.plan(&format!("{profiles} job.py"));
    let whole = plan("--profile rdd");
    let small = plan("--profile rdd --profile small");
    assert_eq!(keys.map(|key| won(&whole, key)), ["unset", "unset", "24 sizing"]);
    assert_eq!(keys.map(|key| won(&small, key)), ["unset", "4 sizing", "12 sizing"]);
}

#[test]
fn an_application_that_may_size_itself_is_left_to() {
    let server = idle_master();
    let computed = "import sys\nfrom pyspark.sql import SparkSession\n\
                    SparkSession.builder.config('spark.executor.memory', sys.argv[1]).getOrCreate()";
    let user = user(&server)
        .file("job.py", computed)
        .file("packaged.py", "from installed_elsewhere import get_spark\nget_spark().range(1).show()")
        .file("job.R", "")
        .file("broken.jar", "no zip")
        .file("sizes.jar", jar(&[("a/Main.class", class("spark.executor.memory"))]))
        .file("plain.jar", jar(&[("a/Main.class", class("hello"))]));
    let is_sized = |user: &Sandbox, line: &str| user.plan(line)["properties"].to_string().contains("\"sizing\"");
    let applications = [
        "job.py",
        "--class a.Main sizes.jar",
        "packaged.py",
        "s3a://bucket/job.py",
        "job.R",
        "--class a.Main broken.jar",
        "--class a.Main hdfs:///job.jar",
    ];
    let notes = applications.map(|application| {
        assert!(!is_sized(&user, application) && is_sized(&user, &format!("--cluster auto {application}")));
        format!("{}\n", user.plan(application)["notes"])
    });
    assert_data_eq!(
        notes.concat(),
        str![[r#"
["no Spark is installed, so this assumes Spark 4.3","no executor is sized, since job.py:3 may set spark.executor.memory; --cluster auto would give 2 executors x 4 cores x 5504m heap and a driver of 4g"]
["no Spark is installed, so this assumes Spark 4.3","no executor is sized, since the application's code was not fully read[..] the jar mentions spark.executor.memory; --cluster auto would give 2 executors x 4 cores x 5504m heap and a driver of 4g"]
["no Spark is installed, so this assumes Spark 4.3","no executor is sized, since the application's code was not fully read[..]; --cluster auto would give 2 executors x 4 cores x 5504m heap and a driver of 4g"]
["no Spark is installed, so this assumes Spark 4.3","no executor is sized, since the application's code was not fully read[..]; --cluster auto would give 2 executors x 4 cores x 5504m heap and a driver of 4g"]
["no Spark is installed, so this assumes Spark 4.3","no executor is sized, since the application's code was not fully read[..]; --cluster auto would give 2 executors x 4 cores x 5504m heap and a driver of 4g"]
["no Spark is installed, so this assumes Spark 4.3","no executor is sized, since the application's code was not fully read[..]; --cluster auto would give 2 executors x 4 cores x 5504m heap and a driver of 4g"]
["no Spark is installed, so this assumes Spark 4.3","no executor is sized, since the application's code was not fully read[..]; --cluster auto would give 2 executors x 4 cores x 5504m heap and a driver of 4g"]

"#]]
    );
    let plain = user.plan("--class a.Main plain.jar");
    assert_eq!(won(&plain, "spark.executor.memory"), "5504m sizing");
    assert!(!plain["notes"].to_string().contains("--no-sizing"));
}
