use std::fs;
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use serde_json::Value;

use super::harness::{Cluster, Job, Plan, QUICK_JVMS, fixture, patiently, reaches, record, settles_at};
use crate::support::{SPARK_3, SPARK_4, SPARKRIG, Sandbox};

/// Of two nodes' 32g, `etl` lets one user have 6g and `small` holds 10g in all.
const QUEUES: [&str; 16] = [
    "queues=default,teams",
    "default.capacity=50",
    "default.user-limit-factor=-1",
    "teams.capacity=50",
    "teams.queues=etl,small",
    "teams.etl.capacity=37.5",
    "teams.small.capacity=62.5",
    "teams.small.maximum-capacity=62.5",
    "teams.maximum-capacity=50",
    "teams.maximum-allocation-mb=3584",
    "teams.etl.maximum-am-resource-percent=0.01",
    "accessible-node-labels.CORE.capacity=100",
    "default.accessible-node-labels.CORE.capacity=75",
    "teams.accessible-node-labels.CORE.capacity=25",
    "teams.accessible-node-labels.CORE.maximum-capacity=25",
    "teams.small.accessible-node-labels.CORE.capacity=100",
];

/// Without cgroups, YARN checks a container's memory only if it is told not to rely on them.
pub const PLAIN: &str = "2 8 16384 yarn.scheduler.maximum-allocation-mb=16384 \
    yarn.scheduler.capacity.maximum-am-resource-percent=0.5 yarn.nodemanager.pmem-check-enabled=true \
    yarn.nodemanager.resource.memory.enforced=false yarn.nodemanager.container-monitor.interval-ms=1000 \
    yarn.log-aggregation-enable=true";

pub struct Yarn {
    pub user: Sandbox,
    cluster: Arc<Cluster>,
}

impl Yarn {
    /// Two empty nodes with one queue, for Spark 3. Tests that ask while the cluster is up take turns on it.
    pub fn with_plain_cluster(test: fn(&Self)) {
        static SHARED: Mutex<Weak<Cluster>> = Mutex::new(Weak::new());
        static TURN: Mutex<()> = Mutex::new(());
        let mut shared = SHARED.lock().unwrap();
        let cluster = shared.upgrade().unwrap_or_else(|| Arc::new(Cluster::up("yarn", SPARK_3, &[], PLAIN)));
        *shared = Arc::downgrade(&cluster);
        drop(shared);
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let yarn = Self::new(SPARK_3, cluster);
        yarn.empties();
        test(&yarn);
    }

    pub fn new(spark: &str, cluster: impl Into<Arc<Cluster>>) -> Self {
        let cluster = cluster.into();
        let user = Sandbox::with_spark(spark).file("hive/hive-site.xml", "<configuration/>");
        let folders = format!("{}:{}", user.path("hive").display(), cluster.lines[0]);
        let user = user.env("HADOOP_HOME", cluster.path(""));
        let mut user = user.env("HADOOP_CONF_DIR", folders).env("HADOOP_USER_NAME", "analyst");
        for line in fs::read_to_string(cluster.path("secure/env")).unwrap_or_default().lines() {
            let (name, value) = line.split_once('=').unwrap();
            user = user.env(name, value);
        }
        // Spark reads a list of folders, but sends the files to the application master only from a single one.
        let site = format!(
            "{QUICK_JVMS}spark.master yarn\nspark.yarn.jars local:{}/jars/*\nspark.yarn.stagingDir {}\n\
             spark.yarn.am.extraJavaOptions -XX:TieredStopAtLevel=1 -XX:+UseSerialGC\n\
             spark.yarn.scheduler.heartbeat.interval-ms 300ms\nspark.yarn.report.interval 200ms\n\
             spark.yarn.dist.files {}/yarn-site.xml\n",
            user.variable("SPARK_HOME"),
            user.root().display(),
            cluster.lines[0],
        );
        Self { user: user.file("conf/spark-defaults.conf", site), cluster }
    }

    fn page(&self, path: &str) -> String {
        let url = format!("{}/{path}", self.cluster.lines.last().unwrap());
        self.user.run_program("curl", &format!("-fs --negotiate --user : {url}")).succeeds().stdout
    }

    fn post(&self, path: &str, xml: &str) {
        let url = format!("{}/ws/v1/cluster/{path}", self.cluster.lines.last().unwrap());
        let line = format!("-fs --negotiate --user : -H 'Content-Type: application/xml' -d '{xml}' '{url}'");
        self.user.run_program("curl", &line).succeeds();
    }

    /// Adds the label `CORE`, which is not exclusive, and `gpu`, which is.
    fn add_labels(&self) {
        let labels = [("CORE", false), ("gpu", true)].map(|(name, is_exclusive)| {
            format!("<nodeLabelInfo><name>{name}</name><exclusivity>{is_exclusive}</exclusivity></nodeLabelInfo>")
        });
        self.post(
            "add-node-labels?user.name=analyst",
            &format!("<nodeLabelsInfo>{}</nodeLabelsInfo>", labels.concat()),
        );
    }

    fn label_node(&self, place: usize, label: &str) {
        let nodes: Value = serde_json::from_str(&self.page("ws/v1/cluster/nodes")).unwrap();
        let id = nodes["nodes"]["node"][place]["id"].as_str().unwrap();
        self.post(&format!("nodes/{id}/replace-labels?labels={label}&user.name=analyst"), "");
    }

    /// The containers on each node.
    fn containers_by_node(&self) -> Vec<u64> {
        let nodes: Value = serde_json::from_str(&self.page("ws/v1/cluster/nodes")).unwrap();
        nodes["nodes"]["node"].as_array().unwrap().iter().map(|node| node["numContainers"].as_u64().unwrap()).collect()
    }

    /// Containers granted, their memory, and containers still asked for.
    pub fn containers(&self) -> [u64; 3] {
        let metrics: Value = serde_json::from_str(&self.page("ws/v1/cluster/metrics")).unwrap();
        ["containersAllocated", "allocatedMB", "containersPending"]
            .map(|field| metrics["clusterMetrics"][field].as_u64().unwrap())
    }

    #[track_caller]
    fn empties(&self) {
        reaches([0; 3], || self.containers());
    }

    /// Runs what is planned, and checks that each executor gets `container` MiB, beside a master of 1g.
    #[track_caller]
    fn grants(&self, options: &str, executors: [u64; 3], container: u64) -> Job {
        self.empties();
        let plan = Plan::of(&self.user, options);
        assert_eq!((plan.executors(), plan.misfit()), (executors, String::new()), "{options}");
        let job = Job::hold(&self.user, options, executors[0]);
        settles_at([executors[0] + 1, executors[0] * container + 1024, 0], || self.containers());
        job
    }

    fn record(&self, scheduler: &str) {
        record(&format!("yarn/{scheduler}/nodes.json"), &self.page("ws/v1/cluster/nodes"));
        record(&format!("yarn/{scheduler}/scheduler.json"), &self.page("ws/v1/cluster/scheduler"));
        let settings = self.page("conf");
        let is_kept = |line: &&str| {
            line.contains("configuration>") || line.contains("scheduler.") && line.contains("-allocation-")
        };
        record(&format!("yarn/{scheduler}/conf.xml"), &settings.lines().filter(is_kept).collect::<Vec<_>>().join("\n"));
    }
}

#[test]
fn the_capacity_scheduler_grants_the_planned_containers() {
    let queues = QUEUES.map(|setting| format!("yarn.scheduler.capacity.root.{setting}")).join(" ");
    let yarn = Yarn::new(SPARK_4, Cluster::up("yarn", SPARK_4, &[], &format!("2 8 16384 {queues}")));

    // The stock maximum of 8192 MB and 4 vcores is known only to the server.
    drop(yarn.grants("--cluster auto", [3, 4, 7424], 8192));
    let misfit = Plan::of(&yarn.user, "--executor-memory 8g").misfit();
    for part in ["9011m", "yarn.scheduler.maximum-allocation-mb", "--executor-memory 7424m"] {
        assert!(misfit.contains(part), "{part} is not in: {misfit}");
    }
    let unchecked = format!("--no-sizing --executor-memory 8g {} 0 .", fixture("hold.py"));
    yarn.user.run_program(SPARKRIG, &unchecked).exits(1).says("above the max threshold");

    // The queue is filled to its last MiB.
    drop(yarn.grants("--queue small --cluster auto", [3, 4, 2688], 3072));

    as_many_start_under_node_labels_as_does_not_fit_says(&yarn);

    // A request is held against the queue's maximum allocation before it is rounded up to 4g, and against the user's
    // limit before it is added, so the last container ends up beyond that.
    assert!(Plan::of(&yarn.user, "--queue etl --executor-memory 3201m").misfit().contains("allows 3584m"));
    let too_many = "--queue etl --num-executors 4 --executor-memory 3200m";
    let misfit = Plan::of(&yarn.user, too_many).misfit();
    for part in ["2 executors will start", "rounds up to 4g", "the user limit of queue root.teams.etl"] {
        assert!(misfit.contains(part), "{part} is not in: {misfit}");
    }
    yarn.empties();
    let _job = Job::hold(&yarn.user, too_many, 2);
    settles_at([3, 1024 + 2 * 4096, 2], || yarn.containers());
    yarn.record("capacity");

    assert!(Plan::of(&yarn.user, "--queue etl").0["notes"].to_string().contains("maximum-am-resource-percent"));
    let second = "--queue etl --deploy-mode cluster --conf spark.yarn.submit.waitAppCompletion=false --class None";
    yarn.user.run(&format!("{second} local:///none.jar")).succeeds();
    reaches(true, || yarn.page("ws/v1/cluster/apps").contains("AM resource limit exceeded"));
}

/// With one node under `CORE`, the queue has 5g without a label, for one executor of 4g. The master of 2g takes none of
/// that. Three more executors borrow what it leaves of the other node, though the queue has only 4g under `CORE`.
fn as_many_start_under_node_labels_as_does_not_fit_says(yarn: &Yarn) {
    yarn.empties();
    yarn.add_labels();
    record("yarn/labels/labels.json", &yarn.page("ws/v1/cluster/get-node-labels"));
    yarn.label_node(0, "CORE");
    let options = "--queue small --num-executors 6 --executor-cores 1 --executor-memory 3200m \
                   --conf spark.yarn.am.nodeLabelExpression=CORE --conf spark.yarn.am.memory=1664m";
    reaches(true, || Plan::of(&yarn.user, options).misfit().starts_with("4 executors will start"));
    let job = Job::hold(&yarn.user, options, 4);
    settles_at(vec![4, 1], || yarn.containers_by_node());
    drop(job);
    // The cluster's counts leave out labelled containers, and go below zero for one that ends after its label has gone.
    reaches(vec![0, 0], || yarn.containers_by_node());
    yarn.label_node(0, "");
}

#[test]
fn the_fair_scheduler_does_behind_a_standby_with_tls_and_kerberos() {
    let settings = format!(
        "1 8 32768 yarn.scheduler.increment-allocation-mb=512 yarn.scheduler.fair.allocation.file={} \
         yarn.resourcemanager.scheduler.class=org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler",
        fixture("yarn/fair-scheduler.xml")
    );
    let yarn = Yarn::new(SPARK_3, Cluster::up("yarn", SPARK_3, &[("STANDBY", "1"), ("SECURE", "1")], &settings));
    // The fair scheduler uses a node whatever its label.
    yarn.add_labels();
    yarn.label_node(0, "gpu");
    let _job = yarn.grants("--queue teams.small --cluster auto", [2, 2, 2176], 2560);
    yarn.record("fair");

    let ask = |change: fn(&mut Command) -> &mut Command| {
        patiently(|| yarn.user.finish(change(yarn.user.command(SPARKRIG).arg("cluster")))).exits(1)
    };
    ask(|line| line.env("KRB5CCNAME", "/nonexistent")).says("needs a Kerberos ticket");
    ask(|line| line.env_remove("SSL_CERT_FILE")).says("invalid peer certificate");
}
