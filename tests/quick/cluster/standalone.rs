use serde_json::json;
use snapbox::{assert_data_eq, str};

use super::server::{Server, kinds, recorded_json};
use crate::support::Sandbox;

const MASTER: &str = "spark://127.0.0.1:7077";

pub fn master(reply: &str, edit: impl Fn(&mut serde_json::Value)) -> Server {
    let mut state = recorded_json(&format!("standalone/{reply}.json"));
    state["url"] = "spark://its-own-name:7077".into();
    edit(&mut state);
    Server::always("200 OK", &state.to_string())
}

pub fn idle_master() -> Server {
    master("alive", |state| {
        for worker in state["workers"].as_array_mut().unwrap() {
            worker["coresfree"] = worker["cores"].clone();
            worker["memoryfree"] = worker["memory"].clone();
        }
    })
}

pub fn user(server: &Server) -> Sandbox {
    Sandbox::empty()
        .file("conf/spark-defaults.conf", format!("spark.master {MASTER}\nspark.master.ui.port {}", server.port))
}

#[test]
fn only_living_workers_count_with_what_they_have_left() {
    let server = master("alive", |state| state["workers"][1]["state"] = "DEAD".into());
    let shape = user(&server).run("cluster --format json").succeeds().json();
    assert_eq!((&shape["format"], kinds(&shape)), (&json!(1), vec!["1x4000x6144".into()]));
    assert_eq!(shape["nodes"][0]["free"], json!({"millicores": 3000, "memory_mib": 0}));
    assert_eq!(shape["notes"], json!(["left out 1 node: 1 not alive"]));
}

#[test]
fn a_standby_is_passed_over_and_named_when_alone() {
    let standby = master("standby", |_| {});
    let alive = master("alive", |_| {});
    assert_data_eq!(
        standby.masked(&user(&standby).run("cluster").exits(1).output()),
        str![[r#"
sparkrig: error: cannot ask the master's web UI at http://127.0.0.1:[PORT]: the master is STANDBY
  fix: if the web UI is on another port, set spark.master.ui.port

"#]]
    );
    let knows_both = user(&standby).env("SPARK_MASTER_WEBUI_PORT", alive.port.to_string());
    assert_data_eq!(
        knows_both.run("cluster").succeeds().output(),
        str![[r#"
standalone cluster, master spark://127.0.0.1:7077

Nodes
  count  each offers  free now, in all
  2      4 cores, 6g  6 cores, 0m

Limits on one executor
  Only the nodes.

Your share
  The whole cluster.

# To declare this cluster, paste into sparkrig.toml:
[cluster.standalone]
master = "spark://127.0.0.1:7077"
nodes = 2
# With the 1 core and 1g that sizing keeps back from a declared node.
cores = 5
memory = "7g"

"#]]
    );
}

#[test]
fn another_masters_page_is_not_taken_for_ours() {
    let server = master("alive", |state| state["url"] = "spark://127.0.0.1:7078".into());
    assert_data_eq!(
        server.masked(&user(&server).run("cluster").exits(1).output()),
        str![[r#"
sparkrig: error: cannot ask the master's web UI at http://127.0.0.1:[PORT]: it belongs to another master, spark://127.0.0.1:7078
  fix: if the web UI is on another port, set spark.master.ui.port

"#]]
    );
}

#[test]
fn the_snippet_declares_a_cluster_that_sizes_alike() {
    let server = idle_master();
    let user = user(&server).file("job.py", "");
    let page = user.run("cluster").succeeds().stdout;
    user.write("sparkrig.toml", &page[page.find("# To declare").unwrap()..]);
    let detected = user.plan("--cluster auto job.py")["sizing"].clone();
    assert_eq!((&detected["executors"], &detected), (&json!(2), &user.plan("--cluster standalone job.py")["sizing"]));
}
