use serde_json::Value;

use super::harness::{Cluster, Job, Plan, QUICK_JVMS, reaches, record, settles_at};
use crate::support::{SPARK_3, Sandbox};

#[test]
fn the_planned_executors_start_behind_a_standby_master() {
    let user = Sandbox::with_spark(SPARK_3).env("SPARK_USER", "analyst");
    let cluster = Cluster::up("standalone", SPARK_3, &[("STANDBY", "1")], "2 4 6g");
    let [master, ui] = &cluster.lines[..] else { panic!("{:?}", cluster.lines) };
    let port = ui.rsplit(':').next().unwrap();
    let user = user
        .file("conf/spark-defaults.conf", format!("{QUICK_JVMS}spark.master {master}\nspark.master.ui.port {port}"));
    let page = |ui: &str| user.run_program("curl", &format!("-fs {ui}/json/")).succeeds().stdout;
    let in_use = || {
        let state: Value = serde_json::from_str(&page(ui)).unwrap();
        ["coresused", "memoryused"].map(|field| state[field].as_u64().unwrap())
    };
    record("standalone/standby.json", &page(&ui.replace("127.0.0.1", "127.0.0.2")));

    let plan = Plan::of(&user, "--cluster auto");
    assert_eq!((plan.executors(), plan.misfit()), ([2, 4, 5504], String::new()));
    let job = Job::hold(&user, "--cluster auto", 2);
    settles_at([8, 2 * 5504], in_use);
    drop(job);
    reaches([0, 0], in_use);

    let too_large = Plan::of(&user, "--executor-memory 7g").misfit();
    assert!(too_large.contains("7g") && too_large.contains("6g"), "{too_large}");

    // The master charges for the heap alone, so a whole worker's memory does start.
    let too_many = "--executor-cores 1 --executor-memory 6g --total-executor-cores 3";
    let misfit = Plan::of(&user, too_many).misfit();
    assert!(misfit.contains("2 executors will start"), "{misfit}");
    let _job = Job::hold(&user, too_many, 2);
    settles_at([2, 2 * 6144], in_use);
    record("standalone/alive.json", &page(ui));
}
