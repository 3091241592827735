//! The settings whose real value was not the one that the launch gave.

use std::collections::BTreeMap;

use serde::Serialize;

use super::compare::{is_of_one_run, is_same};
use crate::base::secret::{REDACTED, Redactor, Shown};
use crate::runs::{Run, recorded};
use crate::runtime::comet;
use crate::spark::key::Key;

/// Spark rewrites these itself: it resolves paths, and adds Java options and its own defaults.
const REWRITTEN: &str = "spark.jars spark.files spark.archives spark.submit. spark.yarn.dist. spark.sql.warehouse.dir \
    spark.driver.extraJavaOptions spark.executor.extraJavaOptions spark.driver.defaultJavaOptions \
    spark.executor.defaultJavaOptions spark.kerberos.keytab spark.ui.filters spark.remote spark.local.connect \
    spark.sparkrig.";
/// Spark, PySpark or a manager sets these where no one else has.
const ADDED: &str = "spark.app.name spark.master spark.scheduler.mode spark.rdd.compress spark.yarn. spark.kubernetes. \
    spark.serializer.objectStreamReset spark.executorEnv.PYTHONHASHSEED spark.executorEnv.OMP_NUM_THREADS spark.ui. \
    spark.hadoop.fs.s3a.vectored. spark.hadoop.fs.s3a.downgrade.syncable.exceptions spark.driver.blockManager.port \
    spark.blockManager.port spark.driver.supervise spark.rpc.askTimeout spark.authenticate.secret spark.connect. \
    spark.sql.artifact.isolation. spark.eventLog.enabled spark.executor.driverTimeout spark.shuffle.readHostLocalDisk";

#[derive(Serialize)]
pub struct Change {
    /// `None` where the launch left it unset.
    pub before: Option<Shown>,
    pub after: Shown,
}

/// A run's record has its whole plan. Without one, the log shows only what sizing filled, and what was set after the start.
pub fn by_application<'a>(run: &'a Run, redactor: &Redactor) -> BTreeMap<&'a Key, Change> {
    let submitted = run.record.as_ref().map(|record| record.plan.submitted()).unwrap_or_default();
    let is_plan_whole =
        run.record.as_ref().is_some_and(|record| !record.hides_site) && submitted.has(&recorded::RECORD);
    let is_in = |starts: &str, key: &str| starts.split(' ').any(|start| key.starts_with(start));
    let mut changes = BTreeMap::new();
    for (key, _) in run.conf.iter().chain(run.query_conf.iter()) {
        let at_start = run.conf.get(key).filter(|_| !is_plan_whole || is_in(ADDED, key));
        let before = submitted.get(key).or(recorded::filled(&run.conf, key)).or(at_start);
        let after = run.last_value(key).unwrap_or_default();
        let is_hidden = [before.unwrap_or_default(), after].iter().any(|value| value.contains(REDACTED));
        let is_comets =
            **key == *"spark.comet.version" || **key == *"spark.sql.extensions" && comet::is_used(&run.conf);
        let is_sparks = is_of_one_run(key) || is_in(REWRITTEN, key) || is_comets;
        if !is_hidden && !is_sparks && !is_same([before.map(str::trim), Some(after.trim())]) {
            let before = before.map(|value| redactor.value(key, value));
            changes.insert(key, Change { before, after: redactor.value(key, after) });
        }
    }
    changes
}
