//! Asks the manager about a watched launch: why it waits, and how its driver ended.

use std::path::PathBuf;

use super::capture::Capture;
use super::exit::Exit;
use super::verdict;
use super::waiting::{self, State};
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::text::paragraph;
use crate::cluster::{self, Query};
use crate::failure::output::escape_for_airflow;
use crate::runs::record::Verdict;
use crate::spark::conf::Conf;
use crate::spark::key;
use crate::spark::line::Kind;
use crate::spark::master::{DeployMode, Manager, Master};
use crate::spark::resources::{Container, Job};
use crate::spark::version::Version;

const YARN_WAITS: &str = "spark.yarn.submit.waitAppCompletion";

/// Its settings may hold secrets.
#[derive(Clone)]
pub struct ManagerQuery {
    master: Master,
    conf: Conf,
    env: Env,
    proxy_user: Option<String>,
    spark_conf_dir: Option<PathBuf>,
    mode: DeployMode,
    executor: Container,
}

impl ManagerQuery {
    pub fn new(query: &Query, job: Job) -> Self {
        Self {
            master: query.master.clone(),
            conf: query.conf.clone(),
            env: query.env.clone(),
            proxy_user: query.proxy_user.map(String::from),
            spark_conf_dir: query.spark_conf_dir.map(PathBuf::from),
            mode: job.mode,
            executor: job.executor(),
        }
    }

    /// For a Python session, of which only its settings are known.
    pub fn of_session(conf: &Conf, env: &Env) -> Self {
        let master = &Master::parse(conf.get(&key::MASTER).unwrap_or_default());
        let query = Query { master, conf, env, proxy_user: None, spark_conf_dir: env.path("SPARK_CONF_DIR") };
        let manager = master.manager();
        Self::new(&query, Job { conf, version: Version::NEWEST, manager, mode: DeployMode::Client, kind: Kind::Python })
    }

    fn query(&self) -> Query<'_> {
        Query {
            master: &self.master,
            conf: &self.conf,
            env: &self.env,
            proxy_user: self.proxy_user.as_deref(),
            spark_conf_dir: self.spark_conf_dir.as_deref(),
        }
    }

    /// The lines to print, once there is something to say.
    pub fn explain_wait(&self, output: &str) -> Option<String> {
        let query = self.query();
        let ask = || Ok(State { shape: cluster::detect(&query)?, applications: cluster::applications(&query)? });
        let reason = waiting::explain(output, self.executor, ask)?;
        let line = |lead, text| paragraph(lead, "", &escape_for_airflow(text), None);
        Some(
            line("sparkrig: warning[waiting]: the job has no resources: ", &reason.cause)
                + &line("  fix: ", &reason.fix),
        )
    }

    pub fn is_cluster_mode(&self) -> bool {
        self.mode == DeployMode::Cluster
    }

    /// In cluster mode. `None` where it is not known, as when `spark-submit` did not wait for the end.
    pub fn verdict(&self, output: &str, exit: Exit) -> Option<Verdict> {
        let manager = self.master.manager()?;
        // Only on YARN does `spark-submit` pass the verdict on as its status.
        let is_success = manager == Manager::Yarn && !self.conf.is_off(YARN_WAITS) && exit == Exit::Code(0);
        verdict::shown(manager, output, is_success.then_some(Verdict::Succeeded))
    }

    /// Bounded as the job's own output is. The error says how else to get it.
    pub fn driver_log(&self, output: &str) -> Result<Vec<u8>> {
        let Some(driver) = self.master.manager().and_then(|manager| verdict::driver(manager, output)) else {
            return Err(Error::new("the driver's log was not read; the manager's web page links to it"));
        };
        cluster::driver_log::<Capture>(&self.query(), &driver).map(|capture| capture.kept()).map_err(|error| {
            Error::new(format!("cannot read the driver's log: {}; try: {}", error.message, driver.log_command()))
        })
    }
}
