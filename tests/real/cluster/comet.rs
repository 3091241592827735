//! Comet reaches the executors under each manager.

use serde_json::json;

use super::harness::{Cluster, QUICK_JVMS};
use super::yarn::{PLAIN, Yarn};
use crate::speed::{comet_jar, kept_ivy, run_orders};
use crate::support::{SPARK_WITH_COMET, Sandbox, provide, python};

const PROFILES: &str = "--profile fast-sql,with-comet";

#[test]
fn standalone_executors_fetch_it() {
    let cluster = Cluster::up("standalone", SPARK_WITH_COMET, &[], "1 2 4g");
    let user = Sandbox::with_spark(SPARK_WITH_COMET).site(QUICK_JVMS);
    let options = format!("{PROFILES} --jars {} --master {} --cluster 1x3x5g", comet_jar(), cluster.lines[0]);
    assert_eq!(run_orders(&user, &options), json!(["Exchange", "HashAggregate"]));
}

#[test]
fn yarn_runs_it_in_both_modes_within_the_container() {
    let yarn = Yarn::new(SPARK_WITH_COMET, Cluster::up("yarn", SPARK_WITH_COMET, &[], PLAIN));
    let options = format!("{PROFILES} --cluster 2x3x5g --num-executors 1 {}", kept_ivy());
    let in_cluster =
        format!("--deploy-mode cluster --conf spark.yarn.appMasterEnv.PYSPARK_PYTHON={}", python().display());
    for mode in ["", &in_cluster] {
        assert_eq!(run_orders(&yarn.user, &format!("{options} {mode}")), json!(["Exchange", "HashAggregate"]));
    }
}

/// This older release of Comet loads as the profile's own does.
#[test]
fn an_executor_of_spark_3_starts_with_it_on_yarn() {
    Yarn::with_plain_cluster(|yarn| {
        let jar = provide("maven", &["org.apache.datafusion", "comet-spark-spark3.5_2.12", "0.12.0"]);
        let options = format!("{PROFILES} --cluster 2x3x5g --num-executors 1 --jars {}", jar.display());
        assert_eq!(run_orders(&yarn.user, &options), json!(["Exchange", "HashAggregate"]));
    });
}
