use serde_json::{Value, json};
use snapbox::{assert_data_eq, str};

use super::server::{Server, kinds, recorded, recorded_json, reply};
use crate::support::{REPOSITORY, Sandbox, findings};

/// Plays the recorded pages, of which `edit` may change the nodes and the queues.
fn manager(scheduler: &str, shows_conf: bool, edit: impl Fn(&mut Value, &mut Value)) -> Server {
    let [mut nodes, mut queues] =
        ["nodes", "scheduler"].map(|page| recorded_json(&format!("yarn/{scheduler}/{page}.json")));
    edit(&mut nodes["nodes"]["node"], &mut queues["scheduler"]["schedulerInfo"]);
    let conf = recorded(&format!("yarn/{scheduler}/conf.xml"));
    Server::new(move |path, stream| match path {
        "/ws/v1/cluster/nodes" => reply(stream, "200 OK", &nodes.to_string()),
        "/ws/v1/cluster/scheduler" => reply(stream, "200 OK", &queues.to_string()),
        "/ws/v1/cluster/get-node-labels" => reply(stream, "200 OK", &recorded("yarn/labels/labels.json")),
        "/conf" if shows_conf => reply(stream, "200 OK", &conf),
        _ => reply(stream, "403 Forbidden", ""),
    })
}

fn properties(settings: &str) -> String {
    let property = |(name, value)| format!("<property><name>{name}</name><value>{value}</value></property>");
    settings.split_whitespace().filter_map(|setting| setting.split_once('=')).map(property).collect()
}

pub fn site(settings: &str) -> String {
    format!("<configuration>{}</configuration>", properties(settings))
}

pub fn user(yarn_site: impl AsRef<[u8]>) -> Sandbox {
    let user = Sandbox::empty().file("hadoop/yarn-site.xml", yarn_site).file("job.py", "").env("USER", "analyst");
    let folder = user.path("hadoop");
    user.env("HADOOP_CONF_DIR", folder).file("conf/spark-defaults.conf", "spark.master yarn")
}

pub fn address(server: &Server) -> String {
    format!("yarn.resourcemanager.webapp.address=127.0.0.1:{}", server.port)
}

fn shape(server: &Server, options: &str) -> Value {
    user(site(&address(server))).run(&format!("cluster --format json {options}")).succeeds().json()
}

fn remove(value: &mut Value, field: &str) {
    match value {
        Value::Object(fields) => {
            fields.remove(field);
            fields.values_mut().for_each(|value| remove(value, field));
        }
        Value::Array(items) => items.iter_mut().for_each(|value| remove(value, field)),
        _ => {}
    }
}

#[test]
fn the_page_shows_nodes_limits_and_the_share_as_in_the_manual() {
    let ran = user(site(&address(&manager("fair", true, |_, _| {})))).run("cluster --queue teams.small").succeeds();
    let manual = std::fs::read_to_string(format!("{REPOSITORY}/docs/clusters.md")).unwrap();
    assert!(manual.contains(&format!("teams.small\n{}```", ran.stdout)), "{}", ran.stdout);
}

#[test]
fn the_servers_limits_beat_the_clients_files() {
    let server = manager("capacity", true, |_, _| {});
    let stale = site(&format!("{} yarn.scheduler.maximum-allocation-mb=65536", address(&server)));
    let shape = user(stale).run("cluster --format json").json();
    assert_eq!(kinds(&shape), ["2x8000x16384"]);
    assert_eq!(
        shape["limits"]["max_memory_mib"],
        json!({"value": 8192, "origin": "yarn.scheduler.maximum-allocation-mb"})
    );
    assert_eq!((&shape["limits"]["places_by_cores"], &shape["share"]), (&json!(false), &Value::Null));
}

#[test]
fn a_share_is_the_least_of_the_queue_its_parents_and_the_user_limit() {
    let capacity = manager("capacity", true, |_, _| {});
    let fair = manager("fair", true, |_, _| {});
    let share = |server, options| {
        let share = shape(server, options)["share"].clone();
        json!([share["origin"], share["total"]["memory_mib"], share["free"]["memory_mib"]])
    };
    // The user holds 9g in etl, which leaves 7g of the parent's 16g.
    assert_eq!(share(&capacity, "--queue small"), json!(["queue root.teams.small", 10240, 7168]));
    assert_eq!(share(&capacity, "--queue root.teams.etl"), json!(["the user limit of queue root.teams.etl", 6144, 0]));
    assert_eq!(share(&capacity, "--queue etl --proxy-user other")[2], 6144);
    assert_eq!(share(&fair, "--queue teams.etl"), json!(["queue root.teams.etl", 20480, 14336]));
    assert_eq!(shape(&capacity, "--queue ml")["notes"][0], "YARN lists no queue ml, so no queue's limit is counted");
}

#[test]
fn older_releases_state_shares_in_percent_and_no_maximum_allocation() {
    let older = |_: &mut Value, queues: &mut Value| {
        ["effectiveMinResource", "effectiveMaxResource", "maximumAllocation"]
            .iter()
            .for_each(|field| remove(queues, field));
    };
    let shape = shape(&manager("capacity", true, older), "--queue small");
    assert_eq!(
        (&shape["share"]["total"]["memory_mib"], &shape["limits"]["max_memory_mib"]["value"]),
        (&json!(10240), &json!(8192))
    );

    let secretive = manager("capacity", false, older);
    assert_data_eq!(
        user(site(&address(&secretive))).run("cluster").exits(1).output(),
        str![[r#"
sparkrig: error: neither the ResourceManager nor yarn-site.xml tells YARN's maximum allocation

"#]]
    );
    let informed = site(&format!("{} yarn.scheduler.maximum-allocation-mb=4096", address(&secretive)));
    assert_data_eq!(
        user(informed).run("cluster").succeeds().output(),
        str![[r#"
YARN cluster, master yarn

Nodes
  count  each offers   free now, in all
  2      8 cores, 16g  13 cores, 23g

Limits on one executor
  at most      4g       yarn.scheduler.maximum-allocation-mb
  at most      8 cores  the largest node
  in steps of  1g
  placed by    memory   alone

Your share
  The whole cluster.

Notes
  - cannot read YARN's settings (HTTP 403 Forbidden), so this machine's copy is used

# To declare this cluster, paste into sparkrig.toml:
[cluster.yarn]
master = "yarn"
nodes = 2
# With the 1 core and 1g that sizing keeps back from a declared node.
cores = 9
memory = "17g"

"#]]
    );
}

#[test]
fn nodes_that_are_not_running_or_under_another_label_are_left_out() {
    let lost = shape(&manager("capacity", true, |nodes, _| nodes[0]["state"] = "UNHEALTHY".into()), "");
    assert_eq!(
        (kinds(&lost), &lost["notes"][0]),
        (vec!["1x8000x16384".into()], &json!("left out 1 node: 1 not running"))
    );
    let labelled = manager("capacity", true, |nodes, _| nodes[0]["nodeLabels"] = json!(["gpu"]));
    assert_eq!(kinds(&shape(&labelled, "")), ["1x8000x16384"]);
    assert_eq!(kinds(&shape(&labelled, "--conf spark.yarn.executor.nodeLabelExpression=gpu")), ["1x8000x16384"]);
    assert_eq!(kinds(&shape(&labelled, "--conf spark.yarn.executor.nodeLabelExpression=ssd")), [""; 0]);
}

#[test]
fn a_standby_leads_only_to_a_manager_that_the_configuration_names() {
    let active = manager("capacity", true, |_, _| {});
    let standby = Server::always(&format!("307 Temporary Redirect\r\nLocation: http://127.0.0.1:{}/", active.port), "");
    let refusal = user(site(&address(&standby))).run("cluster").exits(1).output();
    assert_data_eq!(
        active.masked(&standby.masked(&refusal)),
        str![[r#"
sparkrig: error: cannot ask the ResourceManager at http://127.0.0.1:[PORT]: it is a standby for http://127.0.0.1:[PORT]

"#]]
    );
    assert_eq!(active.requests(), [""; 0]);

    let both = format!(
        "yarn.resourcemanager.ha.enabled=true yarn.resourcemanager.ha.rm-ids=a,b {} {}",
        address(&standby).replace('=', ".a="),
        address(&active).replace('=', ".b=")
    );
    user(site(&both)).run("cluster").succeeds().says("nodes = 2");
}

#[test]
fn hadoops_files_are_read_as_hadoop_reads_them() {
    let server = manager("capacity", true, |_, _| {});
    let yarn_site = format!(
        "\u{feff}<?xml version=\"1.0\"?>\r\n<?xml-stylesheet type=\"text/xsl\" href=\"configuration.xsl\"?>\r\n\
         <configuration xmlns:xi=\"http://www.w3.org/2001/XInclude\">{}\
         <xi:include href=\"absent.xml\"><xi:fallback/></xi:include><xi:include href=\"parts/web.xml\"/>\
         </configuration>",
        properties("port=1")
    );
    let core_site = format!(
        "<configuration><property><name>port</name><value>{}</value><final>true</final></property></configuration>",
        server.port
    );
    let web = "<configuration><property><name> yarn.resourcemanager.webapp.address </name>\
               <value>\n <!-- the new one --><![CDATA[${env.RM_HOST}]]>:${port}\n</value></property></configuration>";
    let user = user(yarn_site).file("hadoop/core-site.xml", core_site).file("hadoop/parts/web.xml", web);
    user.env("RM_HOST", "127.0.0.1").run("cluster").succeeds().says("nodes = 2");
}

#[test]
fn a_broken_file_is_named_with_its_cause() {
    let include = |href| {
        format!("<configuration><include xmlns=\"http://www.w3.org/2001/XInclude\" href=\"{href}\"/></configuration>")
    };
    let files = [
        "<configuration><property></configuration>".into(),
        "<html/>".into(),
        "<configuration>".repeat(100_000),
        include("yarn-site.xml"),
        include("absent.xml"),
        site(""),
    ];
    assert_data_eq!(
        files.map(|yarn_site| user(yarn_site).run("cluster").exits(1).output()).concat(),
        str![[r#"
sparkrig: error: cannot read [ROOT]/hadoop/yarn-site.xml: expected 'property' tag, not 'configuration' at 1:26
sparkrig: error: cannot read [ROOT]/hadoop/yarn-site.xml: it is not a Hadoop configuration
sparkrig: error: cannot read [ROOT]/hadoop/yarn-site.xml: its elements nest too deeply
sparkrig: error: cannot read [ROOT]/hadoop/yarn-site.xml: it includes itself, or over 64 files
sparkrig: error: cannot read [ROOT]/hadoop/yarn-site.xml: it includes [ROOT]/hadoop/absent.xml, which is not a file
sparkrig: error: Hadoop's configuration names no ResourceManager
  fix: point HADOOP_CONF_DIR at the cluster's yarn-site.xml

"#]]
    );
}

#[test]
fn a_declared_shape_obeys_the_limits_that_the_files_state() {
    let sized = |user: &Sandbox, options: &str| {
        let sizing = user.plan(&format!("--cluster 10x16x64g {options} job.py"))["sizing"].clone();
        format!("{} x {} x {}", sizing["executors"], sizing["cores"], sizing["heap_mib"])
    };
    let user = user(site("yarn.scheduler.maximum-allocation-mb=12288"));
    assert_data_eq!(sized(&user, ""), str!["29 x 5 x 10240"]);
    assert_data_eq!(
        sized(&user, "--conf spark.hadoop.yarn.scheduler.maximum-allocation-vcores=3"),
        str!["49 x 3 x 10240"]
    );
    let queues =
        "yarn.scheduler.capacity.root.teams.queues=small yarn.scheduler.capacity.root.teams.maximum-allocation-mb=8192";
    let user = user.file("hadoop/capacity-scheduler.xml", site(queues));
    assert_data_eq!(sized(&user, "--queue small"), str!["29 x 5 x 7424"]);
}

#[test]
fn each_variable_may_list_several_folders_and_the_first_file_of_a_name_counts() {
    let server = manager("capacity", true, |_, _| {});
    for variable in ["HADOOP_CONF_DIR", "YARN_CONF_DIR", "SPARK_DIST_CLASSPATH"] {
        let yarn_site = site(&format!("{} yarn.scheduler.maximum-allocation-mb=${{most}}", address(&server)));
        let user = user(yarn_site).file("hive/core-site.xml", site("most=12288")).file("hive/yarn-site.xml", "hidden");
        let user = user.file("yarn-site.xml", "an empty entry is not the working folder");
        let list = format!(":/nonexistent::{0}/hadoop:{0}/job.py:{0}/hive/", user.root().display());
        let user = user.unset("HADOOP_CONF_DIR").env(variable, list);
        user.run("cluster").succeeds().says("nodes = 2").never_says("cannot read");
        assert_eq!(user.plan("--cluster 10x16x64g job.py")["sizing"]["heap_mib"], 10240, "{variable}");
    }
}

#[test]
fn a_file_that_cannot_be_read_is_reported_and_loses_no_other_files_limit() {
    let server = manager("capacity", true, |_, _| {});
    for name in ["core-site.xml", "resource-types.xml", "capacity-scheduler.xml"] {
        let user = user(site(&format!("{} yarn.scheduler.maximum-allocation-mb=12288", address(&server))));
        let user = user.file(&format!("hadoop/{name}"), "<configuration><property>");
        let cause = format!("cannot read [ROOT]/hadoop/{name}");
        let declared = user.run("--dry-run --format json --cluster 10x16x64g job.py").says(&cause).json();
        assert_eq!(declared["sizing"]["heap_mib"], 10240, "{name}");
        assert_eq!(findings(&declared), ["warning does-not-fit"]);
        assert_eq!(findings(&user.run("--dry-run --format json job.py").says(&cause).json()), [""; 0]);
    }
}

#[test]
fn a_declared_shape_never_loses_the_limit_in_silence() {
    let in_place_of_the_file = |command: &str| {
        let user = user("");
        user.run_program("sh", &format!("-c 'cd hadoop && rm yarn-site.xml && {command} yarn-site.xml'")).succeeds();
        user
    };
    for (user, cause) in [
        (user("<configuration><property></configuration>"), "yarn-site.xml: expected"),
        (user(vec![b' '; 17 << 20]), "16 MiB"),
        (in_place_of_the_file("ln -s moved"), "yarn-site.xml: No such file"),
        (in_place_of_the_file("mkfifo"), "yarn-site.xml: it is not a regular file"),
        (user(site("yarn.scheduler.maximum-allocation-mb=8g")), "is not a whole number"),
    ] {
        let line = "--cluster 10x16x64g job.py";
        let plan = user.run(&format!("--dry-run --format json {line}")).says(cause).json();
        let (_, option) = plan["findings"][0]["fix"].as_str().unwrap().split_once("as in ").unwrap();
        let stated = user.plan(&format!("{option} {line}"));
        assert_eq!((findings(&stated), &stated["sizing"]["heap_mib"]), (vec![], &json!(7424)));
    }
}

/// What `does-not-fit` says of so many executors that YARN grants 4g each.
fn misfit(user: &Sandbox, executors: u64, options: &str) -> String {
    let line = format!("--num-executors {executors} --executor-cores 1 --executor-memory 3200m {options} job.py");
    user.plan(&line)["findings"][0]["message"].as_str().unwrap_or_default().to_owned()
}

/// Plays a cluster whose two nodes of 16g have these labels. `CORE` is not exclusive, and `gpu` is.
fn labelled(labels: [&'static str; 2], settings: &str) -> Sandbox {
    let server = manager("capacity", true, |nodes, _| {
        for (node, label) in labels.iter().enumerate().filter(|(_, label)| !label.is_empty()) {
            nodes[node]["nodeLabels"] = json!([label]);
        }
    });
    user(site(&format!("{} {settings}", address(&server))))
}

#[test]
fn a_label_that_is_not_exclusive_lends_its_nodes_beyond_the_share() {
    let user = labelled(["CORE", ""], "");
    assert_eq!(kinds(&user.run("cluster --format json").json()), ["2x8000x16384"]);
    // The queue's 10g hold the master and two executors, and the borrowed node holds four.
    let lent = ["", "--conf spark.yarn.executor.nodeLabelExpression=CORE", "--queue small"]
        .map(|options| misfit(&user, 9, options));
    assert_data_eq!(
        lent.join("\n"),
        str![[r#"
7 executors will start of the 9 that spark.executor.instances=9 (--num-executors) asks for: each needs 1 core and spark.executor.memory 3200m (--executor-memory) + spark.executor.memoryOverhead 384m (Spark's default) = 3584m, which YARN rounds up to 4g, and the nodes hold 7 beside the application master, and only 4 while others run
4 executors will start of the 9 that spark.executor.instances=9 (--num-executors) asks for: each needs 1 core and spark.executor.memory 3200m (--executor-memory) + spark.executor.memoryOverhead 384m (Spark's default) = 3584m, which YARN rounds up to 4g, and the nodes hold 4 beside the application master, and only 2 while others run
6 executors will start of the 9 that spark.executor.instances=9 (--num-executors) asks for: each needs 1 core and spark.executor.memory 3200m (--executor-memory) + spark.executor.memoryOverhead 384m (Spark's default) = 3584m, which YARN rounds up to 4g, and queue root.teams.small and the borrowed nodes allow 6 beside the application master, and only 4 while others run
"#]]
    );
    assert_data_eq!(
        misfit(&labelled(["gpu", ""], ""), 9, ""),
        str![
            "3 executors will start of the 9 that spark.executor.instances=9 (--num-executors) asks for: each needs 1 core and spark.executor.memory 3200m (--executor-memory) + spark.executor.memoryOverhead 384m (Spark's default) = 3584m, which YARN rounds up to 4g, and the nodes hold 3 beside the application master, and only 2 while others run"
        ]
    );
    assert_data_eq!(
        user.run("cluster --queue small").succeeds().output(),
        str![[r#"
YARN cluster, master yarn

Nodes
  count  each offers   free now, in all
  2      8 cores, 16g  13 cores, 23g

Nodes for the application master
  count  each offers   free now, in all
  1      8 cores, 16g  7 cores, 12g

Limits on one executor
  at most      3584m    the maximum allocation of queue root.teams.small
  at most      4 cores  yarn.scheduler.maximum-allocation-vcores
  at least     1g
  at least     1 core
  in steps of  1g
  placed by    memory   alone

Your share
  queue root.teams.small
  memory  10g  10g free now
  Also the free room on 1 node whose label is not exclusive.

# To declare this cluster, paste into sparkrig.toml:
[cluster.yarn]
master = "yarn"
nodes = 2
# With the 1 core and 1g that sizing keeps back from a declared node.
cores = 9
memory = "17g"

"#]]
    );
}

#[test]
fn older_releases_write_a_lone_label_without_a_list() {
    let server = Server::new(|path, stream| {
        let page = match path.rsplit('/').next().unwrap() {
            "get-node-labels" => json!({"nodeLabelInfo": {"name": "CORE", "exclusivity": "false"}}).to_string(),
            "conf" => recorded("yarn/capacity/conf.xml"),
            "nodes" => recorded("yarn/capacity/nodes.json").replace("\"rack\"", r#""nodeLabels":["CORE"],"rack""#),
            _ => recorded("yarn/capacity/scheduler.json"),
        };
        reply(stream, "200 OK", &page);
    });
    assert_eq!(kinds(&shape(&server, "")), ["2x8000x16384"]);
}

#[test]
fn the_master_runs_under_its_own_label_and_borrows_no_node() {
    let user = labelled(["gpu", ""], "");
    let on_gpu = "--conf spark.yarn.am.nodeLabelExpression=gpu";
    assert_eq!(misfit(&user, 4, on_gpu), "");
    assert_eq!(misfit(&user, 4, &format!("{on_gpu} --deploy-mode cluster")), "");
    user.run(&format!("cluster {on_gpu}")).says("Nodes for the application master");
    // Under another label it takes nothing from the executors' 10g.
    let five = format!("{on_gpu} --queue small --num-executors 5 --executor-memory 1664m job.py");
    assert_eq!(findings(&user.plan(&five)), [""; 0]);

    let waits = "the application master waits for a node without a label";
    labelled(["CORE"; 2], "").run("cluster").says(waits);
    for setting in [
        "yarn.node-labels.am.default-node-label-expression=CORE",
        "yarn.resourcemanager.node-labels.am.default-node-label-expression=CORE",
        "yarn.resourcemanager.node-labels.am.allow-non-exclusive-allocation=true",
    ] {
        let user = labelled(["CORE"; 2], setting);
        user.run("cluster").succeeds().never_says(waits);
        assert!(misfit(&user, 9, "").starts_with("7 executors will start"), "{setting}");
    }
}

#[test]
fn the_fair_scheduler_ignores_labels() {
    let server = manager("fair", true, |nodes, _| nodes[0]["nodeLabels"] = json!(["gpu"]));
    assert_eq!(kinds(&shape(&server, "")), ["1x8000x32768"]);
}
