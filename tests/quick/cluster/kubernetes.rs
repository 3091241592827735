use std::fs;
use std::time::Duration;

use serde_json::{Value, json};
use snapbox::{assert_data_eq, str};

use super::server::{kinds, recorded, recorded_json};
use crate::support::Sandbox;

/// Never dialled: the script below answers for kubectl.
const SERVER: &str = "https://127.0.0.1:6443";
const FORBIDDEN: &str = "echo 'Error from server (Forbidden): User \"analyst\" cannot list it' >&2; exit 1";

/// `cases` are branches of a shell `case` on kubectl's arguments, which come before the recorded replies.
pub fn user(cases: &str) -> Sandbox {
    let kubectl = format!(
        "#!/bin/sh\necho \"$*\" >>calls\ncase \"$*\" in\n{cases}\n\
         config*) cat kubeconfig.json ;;\n*/nodes*) cat nodes.json ;;\n*/pods*) cat pods.json ;;\n\
         */team/resourcequotas) cat resourcequotas.json ;;\n*/team/limitranges) cat limitranges.json ;;\n\
         *) echo '{{\"items\": []}}' ;;\nesac"
    );
    let cluster = |name: &str, cluster: Value| json!({"name": name, "cluster": cluster});
    let kubeconfig = json!({
        "current-context": "here",
        "contexts": (["here", "there", "careless"].map(|name| json!({"name": name, "context": {"cluster": name}}))),
        "clusters": [
            cluster("here", json!({"server": format!("{SERVER}/")})),
            cluster("there", json!({"server": "https://127.0.0.1:6444"})),
            cluster("careless", json!({"server": SERVER, "insecure-skip-tls-verify": true})),
        ],
    });
    let user = Sandbox::empty().script("bin/kubectl", &kubectl).file("kubeconfig.json", kubeconfig.to_string());
    for list in ["nodes", "pods", "resourcequotas", "limitranges"] {
        user.write(&format!("{list}.json"), recorded(&format!("kubernetes/{list}.json")));
    }
    let path = format!("{}:/usr/bin:/bin", user.path("bin").display());
    user.env("PATH", path).file("job.py", "").file(
        "conf/spark-defaults.conf",
        format!("spark.master k8s://{SERVER}\nspark.kubernetes.container.image spark"),
    )
}

fn shape(user: &Sandbox, options: &str) -> Value {
    user.run(&format!("cluster --format json {options}")).succeeds().json()
}

fn calls(user: &Sandbox) -> String {
    fs::read_to_string(user.path("calls")).unwrap()
}

#[test]
fn a_node_offers_its_allocatable_less_its_daemons_and_has_the_rest_free() {
    let shape = shape(&user(""), "");
    assert_eq!(kinds(&shape), ["3x7710x29220", "1x15690x59940"]);
    let busy = shape["nodes"].as_array().unwrap().iter().find(|nodes| nodes["name"] == "node-1").unwrap();
    assert_eq!((&busy["free"], &busy["free_pods"]), (&json!({"millicores": 4710, "memory_mib": 21028}), &json!(108)));
    assert_eq!(shape["notes"], json!(["left out 3 nodes: 1 cordoned, 1 not ready and 1 tainted"]));
}

#[test]
fn sparks_node_selectors_choose_the_nodes() {
    let user = user("");
    assert_eq!(kinds(&shape(&user, "--conf spark.kubernetes.executor.node.selector.pool=large")), ["1x15690x59940"]);
    let scaled_to_zero = user.plan("--conf spark.kubernetes.node.selector.pool=spot --executor-memory 900g job.py");
    assert_eq!(
        (&scaled_to_zero["findings"], &scaled_to_zero["properties"]["spark.executor.instances"]),
        (&json!([]), &Value::Null)
    );
}

#[test]
fn a_user_who_may_not_list_nodes_has_the_quota_and_limit_range_alone() {
    let user = user(&format!("*/nodes*|*/pods*) {FORBIDDEN} ;;"));
    let shape = shape(&user, "--conf spark.kubernetes.namespace=team");
    assert_eq!((&shape["nodes"], &shape["share"]["origin"]), (&Value::Null, &json!("ResourceQuota budget")));
    assert_eq!(shape["share"]["total"]["pods"], 10, "the quota for pods with a deadline is not Spark's");
    assert_eq!(shape["limits"]["max_memory_mib"], json!({"value": 6144, "origin": "LimitRange modest"}));
}

#[test]
fn a_limit_range_alone_sizes_an_executor_but_gives_no_count() {
    let user = user(&format!("*/nodes*|*/pods*|*/resourcequotas) {FORBIDDEN} ;;"));
    let plan = user.plan("--cluster auto --conf spark.kubernetes.namespace=team job.py");
    assert_eq!((&plan["sizing"]["executors"], &plan["sizing"]["heap_mib"]), (&json!(2), &json!(5504)));
}

#[test]
fn room_is_left_for_daemons_that_may_not_be_listed() {
    let user = user(&format!("*/pods*) {FORBIDDEN} ;;"));
    let sizing =
        user.plan("--cluster auto --executor-cores 7 --conf spark.executor.memoryOverhead=1g job.py")["sizing"].clone();
    assert_eq!(sizing["heap_mib"], 28 * 1024);
    let whole_node =
        user.plan("--num-executors 1 --executor-memory 59g --conf spark.executor.memoryOverhead=1g job.py");
    assert!(!whole_node["findings"].to_string().contains("does-not-fit"), "the guess is no ground for a finding");
}

#[test]
fn a_cpu_limit_is_filled_where_the_namespace_would_refuse_the_pod() {
    let limit = |range: Value| {
        let ranges = json!({"items": [{"metadata": {"name": "range"}, "spec": {"limits": [range]}}]});
        let user = user("*/limitranges) cat range.json ;;").file("range.json", ranges.to_string());
        user.plan("job.py")["properties"]["spark.kubernetes.executor.limit.cores"]["value"].clone()
    };
    assert_eq!(limit(json!({"type": "Container", "default": {"cpu": "500m"}})), "3");
    assert_eq!(limit(json!({"type": "Pod", "max": {"cpu": "2"}})), "2");
    assert_eq!(limit(json!({"type": "Container", "default": {"cpu": "4"}})), Value::Null);
}

#[test]
fn nodes_are_not_judged_for_a_pod_template_which_may_tolerate_taints() {
    let user = user("").file("pod.yaml", "");
    let plan = user.plan("--conf spark.kubernetes.executor.podTemplateFile=pod.yaml --executor-memory 100g job.py");
    assert!(!plan["findings"].to_string().contains("does-not-fit"));
}

#[test]
fn a_limit_that_cannot_be_read_ends_detection() {
    let users = [
        user("*/resourcequotas) echo 'Error from server (InternalError): etcd' >&2; exit 1 ;;"),
        user(&format!("*--raw*) {FORBIDDEN} ;;")),
        user("*/nodes*) echo '<html>' ;;"),
        user("").env("PATH", "/nonexistent"),
    ];
    assert_data_eq!(
        users.map(|user| user.run("cluster").exits(1).output()).concat(),
        str![[r#"
sparkrig: error: cannot ask Kubernetes at https://127.0.0.1:6443: Error from server (InternalError): etcd
sparkrig: error: cannot ask Kubernetes at https://127.0.0.1:6443: you may not list nodes; you may not list the quotas of namespace default; you may not list the limit ranges of namespace default
sparkrig: error: cannot ask Kubernetes at https://127.0.0.1:6443: the reply is not the API's
sparkrig: error: cannot ask Kubernetes at https://127.0.0.1:6443: kubectl is not on PATH

"#]]
    );
}

#[test]
fn late_pods_leave_the_nodes_alone_and_no_process_behind() {
    let user = user("*spec.nodeName*) cat pods.json ;;\n*/pods*) sleep 3600 & echo $! >plugin; wait ;;");
    let shape = shape(&user, "");
    assert_eq!(kinds(&shape), ["3x7710x29220", "1x15690x59940"]);
    assert!(shape["notes"].to_string().contains("did not arrive in time"), "{shape}");
    assert_eq!(shape["is_free_room_estimated"], true);
    let plugin = fs::read_to_string(user.path("plugin")).unwrap();
    let is_running = || user.run_program("ps", &format!("-o args= -p {plugin}")).stdout.contains("sleep 3600");
    assert!((0..1200).any(|_| !is_running() || {
        std::thread::sleep(Duration::from_millis(50));
        false
    }));
}

#[test]
fn credentials_go_only_to_their_own_server_over_verified_tls() {
    let user = user("");
    let options = [
        "--conf spark.kubernetes.context=there",
        "--conf spark.kubernetes.context=careless",
        "--conf spark.kubernetes.context=none",
        "--master k8s://127.0.0.1:6444",
        "--conf spark.kubernetes.namespace=../secrets",
    ];
    assert_data_eq!(
        options.map(|option| user.run(&format!("cluster {option}")).exits(1).output()).concat(),
        str![[r#"
sparkrig: error: cannot ask Kubernetes at https://127.0.0.1:6443: kubectl's context there is for another server; spark.kubernetes.context=here is for this one
sparkrig: error: cannot ask Kubernetes at https://127.0.0.1:6443: kubectl's context careless does not verify TLS
sparkrig: error: cannot ask Kubernetes at https://127.0.0.1:6443: kubectl has no context none; spark.kubernetes.context=here is for this one
sparkrig: error: cannot ask Kubernetes at https://127.0.0.1:6444: kubectl's context here is for another server; spark.kubernetes.context=there is for this one
sparkrig: error: cannot ask Kubernetes at https://127.0.0.1:6443: spark.kubernetes.namespace is not the name of a namespace

"#]]
    );
    assert!(!calls(&user).contains("--raw"));
}

#[test]
fn a_token_reaches_no_command_line_and_no_file() {
    let user = user("--kubeconfig*/nodes*) cp \"$2\" written; printenv >environment; cat nodes.json ;;");
    let scratch = user.path("conf");
    let user = user.env("TMPDIR", &scratch);
    shape(&user, "--conf spark.kubernetes.authenticate.oauthToken=hunter2");
    let holds_token = |file| fs::read_to_string(user.path(file)).unwrap().contains("hunter2");
    assert_eq!(["calls", "written", "environment"].map(holds_token), [false, false, true]);
    assert_eq!(fs::read_dir(scratch).unwrap().count(), 1, "only spark-defaults.conf is left");
}

#[test]
fn kubectl_neither_reads_the_launchs_input_nor_speaks_for_the_job() {
    let user = user("config*) cat >stolen; echo 'plugin failed, exit code: 3, token=hunter2' >&2; exit 1 ;;");
    let user = user.script("bin/spark-submit", "#!/bin/sh\ncat").file("input", "select 1");
    let mut launch = user.command(crate::support::SPARKRIG);
    let ran = user.finish(launch.arg("job.py").stdin(fs::File::open(user.path("input")).unwrap()));
    assert_eq!(
        ran.succeeds().says("plugin failed").never_says("exit code: 3").never_says("hunter2").stdout,
        "select 1"
    );
}

/// What `does-not-fit` says of a launch; empty if nothing.
fn misfit(user: &Sandbox, options: &str) -> String {
    let plan = user.plan(&format!("{options} local:///job.jar"));
    let finding = plan["findings"].as_array().unwrap().iter().find(|finding| finding["check"] == "does-not-fit");
    finding.map_or(String::new(), |finding| finding["message"].as_str().unwrap().to_owned())
}

#[test]
fn the_driver_has_its_own_nodes() {
    let user = user("").file("pod.yaml", "");
    let select = |role: &str, label: &str| format!("--conf spark.kubernetes.{role}.node.selector.{label}");
    let large = "pool=large";
    let small = "kubernetes.io/hostname=node-2";
    let launch = |driver, executor, sizes: &str| {
        misfit(
            &user,
            &format!("--deploy-mode cluster {} {} {sizes}", select("driver", driver), select("executor", executor)),
        )
    };
    assert_eq!(launch(large, small, "--driver-memory 40g --num-executors 1 --executor-memory 25g"), "");
    assert_data_eq!(
        launch(small, large, "--driver-memory 40g"),
        str![
            "no driver will start: it needs spark.driver.memory 40g (--driver-memory) + spark.driver.memoryOverhead 4g (Spark's default) = 44g, and the largest node that it may run on allows 29220m"
        ]
    );
    assert_data_eq!(
        launch(small, small, "--driver-memory 4g --num-executors 1 --executor-memory 25g"),
        str![
            "0 executors will start of the 1 that spark.executor.instances=1 (--num-executors) asks for: each needs 1 core and spark.executor.memory 25g (--executor-memory) + spark.executor.memoryOverhead 2560m (Spark's default) = 28160m, and the nodes hold 0 beside the driver"
        ]
    );
    // The pool may scale up from zero, and a template may tolerate the taint of the largest node.
    assert_eq!(launch("pool=spot", small, "--driver-memory 900g"), "");
    let template = "--conf spark.kubernetes.driver.podTemplateFile=pod.yaml";
    assert_eq!(misfit(&user, &format!("--deploy-mode cluster --driver-memory 100g {template}")), "");
    let in_client_mode = shape(&user, &select("driver", "pool=spot"));
    assert_eq!(in_client_mode["companion_nodes"], Value::Null);
}

/// A namespace with one quota of 3 pods under this scope, on a cluster whose list of priority classes is `classes`.
fn scoped(scope: Value, classes: &str) -> Sandbox {
    let mut spec = scope;
    spec["hard"] = json!({"pods": "3"});
    let quotas = json!({"items": [{"metadata": {"name": "scoped"}, "spec": spec}]});
    user(&format!("*/resourcequotas) cat scoped.json ;;\n*/priorityclasses) {classes} ;;"))
        .file("scoped.json", quotas.to_string())
}

fn by_class(operator: &str, values: &[&str]) -> Value {
    json!({"scopeSelector": {"matchExpressions": [{"scopeName": "PriorityClass", "operator": operator, "values": values}]}})
}

#[test]
fn a_quota_for_the_default_priority_class_covers_spark() {
    let class =
        |name, value, is_default| json!({"metadata": {"name": name}, "value": value, "globalDefault": is_default});
    let with_default = json!({"items": [class("high", 9, true), class("batch", 5, true), class("idle", 1, false)]});
    let without_default = json!({"items": [class("batch", 5, false)]});
    for (scope, expected) in [
        (by_class("In", &["batch"]), [true, false]),
        (by_class("In", &["high", "idle"]), [false, false]),
        (by_class("NotIn", &["batch"]), [false, true]),
        (by_class("NotIn", &["high"]), [true, true]),
        (by_class("Exists", &[]), [true, false]),
        (by_class("DoesNotExist", &[]), [false, true]),
        (json!({"scopes": ["PriorityClass", "NotTerminating"]}), [true, false]),
        (json!({"scopes": ["PriorityClass", "BestEffort"]}), [false, false]),
    ] {
        let covers =
            |classes: &Value| shape(&scoped(scope.clone(), &format!("echo '{classes}'")), "")["share"].is_object();
        assert_eq!([&with_default, &without_default].map(covers), expected, "{scope}");
    }
}

#[test]
fn a_quota_that_may_cover_spark_limits_sizing_but_gives_no_finding() {
    let user = scoped(by_class("In", &["batch"]), FORBIDDEN);
    let plan = user.run("--dry-run --format json --cluster auto job.py").says("may not list priority classes").json();
    assert_eq!(plan["sizing"]["executors"], 3);
    assert_eq!(misfit(&user, "--num-executors 5"), "");

    let user = scoped(by_class("In", &["system-node-critical"]), FORBIDDEN);
    assert_eq!(shape(&user, "")["share"], Value::Null);
    assert!(!calls(&user).contains("priorityclasses"));
}

/// A cluster whose tainted node has this metadata too.
fn with_node(cases: &str, field: &str, value: Value) -> Sandbox {
    let mut nodes = recorded_json("kubernetes/nodes.json");
    let mut all = nodes["items"].as_array_mut().unwrap().iter_mut();
    all.find(|node| node["metadata"]["name"] == "gpu-1").unwrap()["metadata"][field] = value;
    user(cases).file("nodes.json", nodes.to_string())
}

#[test]
fn todays_nodes_are_no_limit_under_an_autoscaler() {
    let status = |answer: &str| format!("*/cluster-autoscaler-status) {answer} ;;");
    let managed = || json!({"cloud.google.com/gke-nodepool": "spark"});
    let with_pod = |name| user("").file("pods.json", recorded("kubernetes/pods.json").replace("database", name));
    for (user, autoscaler) in [
        (with_node("", "labels", json!({"karpenter.sh/nodepool": "spark"})), "Karpenter"),
        (with_node("", "labels", json!({"eks.amazonaws.com/compute-type": "fargate"})), "Fargate"),
        (with_node("", "name", json!("gk3-prod-pool-1")), "GKE Autopilot"),
        (with_node(&status(FORBIDDEN), "labels", managed()), "the cloud's autoscaler"),
        (user(r#"*/apis) echo '{"groups": [{"name": "karpenter.sh"}]}' ;;"#), "Karpenter"),
        (user(&status(r#"echo '{"metadata": {"name": "cluster-autoscaler-status"}}'"#)), "the cluster autoscaler"),
        (with_pod("aws-cluster-autoscaler-5d9c"), "the cluster autoscaler"),
    ] {
        assert_eq!(shape(&user, "")["autoscaler"], autoscaler);
        assert_eq!(misfit(&user, "--executor-memory 100g --num-executors 200"), "", "{autoscaler}");
    }
    let absent = status("echo 'Error from server (NotFound): configmaps not found' >&2; exit 1");
    for user in
        [with_node(&absent, "labels", managed()), user(&status(FORBIDDEN)), with_pod("cluster-autoscaler-operator-1")]
    {
        assert!(misfit(&user, "--executor-memory 100g").starts_with("no executor will start"));
    }
}

#[test]
fn a_late_answer_does_not_rule_an_autoscaler_out() {
    let plan = user("*/cluster-autoscaler-status) exec sleep 3600 ;;").plan("--executor-memory 100g local:///job.jar");
    assert!(plan["notes"].to_string().contains("could not tell whether the cluster has an autoscaler"), "{plan}");
    assert!(!plan["findings"].to_string().contains("no executor will start"), "{plan}");
}

#[test]
fn an_autoscaler_lifts_no_limit_of_the_namespace_and_changes_no_size() {
    let scaling = with_node("", "labels", json!({"karpenter.sh/nodepool": "spark"}));
    assert_eq!(scaling.plan("--cluster auto job.py")["sizing"], user("").plan("--cluster auto job.py")["sizing"]);
    let team = "--conf spark.kubernetes.namespace=team";
    let misfits = ["--executor-memory 100g", "--cluster auto --num-executors 200"]
        .map(|sizes| misfit(&scaling, &format!("{team} {sizes}")));
    assert_data_eq!(
        misfits.join("\n"),
        str![[r#"
no executor will start: it needs spark.executor.memory 100g (--executor-memory) + spark.executor.memoryOverhead 10g (Spark's default) = 110g, and LimitRange modest allows 6g
10 executors will start of the 200 that spark.executor.instances=200 (--num-executors) asks for: each needs 1 core and spark.executor.memory 1664m (sizing) + spark.executor.memoryOverhead 384m (Spark's default) = 2g, and ResourceQuota budget allows 10
"#]]
    );
}

#[test]
fn a_token_that_kubectl_quotes_is_not_printed() {
    let user = user("--kubeconfig*) echo 'invalid header field value \"hunter2 and\"' >&2; exit 1 ;;");
    let ran = user.run("cluster --conf spark.kubernetes.authenticate.oauthToken=hunter2");
    assert_data_eq!(
        ran.exits(1).never_says("hunter2").output(),
        str![[r#"
sparkrig: error: cannot ask Kubernetes at https://127.0.0.1:6443: invalid header field value "... and"

"#]]
    );
}
