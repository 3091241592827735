//! Takes out of a job what cannot go to a platform, and says so.

use std::path::{Component, Path};

use serde_json::Value;

use super::description::Platform;
use super::remarks::Remarks;
use super::submission::{IVY_FOLDER, Submission};
use crate::base::error::Result;
use crate::base::prose::{excerpt, listed, quote};
use crate::spark::key::{self, Key};
use crate::spark::master::Master;
use crate::spark::path::{NO_FILE, is_local};

pub struct Export {
    pub document: Result<Value>,
    pub remarks: Remarks,
}

/// How the keys start that describe one machine's `spark-submit`, or one run.
const LAUNCHERS_KEYS: &[&str] = &[
    // The driver runs on another machine.
    "spark.driver.bindAddress",
    "spark.driver.host",
    "spark.local.ip",
    // The platform follows the job. The operator must not wait for it, and a step that did not would always succeed.
    "spark.kubernetes.submission.",
    "spark.standalone.submit.waitAppCompletion",
    "spark.yarn.submit.waitAppCompletion",
    // It reaches its cluster with its own account.
    "spark.kubernetes.authenticate.caCertFile",
    "spark.kubernetes.authenticate.client",
    "spark.kubernetes.authenticate.driver.caCertFile",
    "spark.kubernetes.authenticate.driver.client",
    "spark.kubernetes.authenticate.submission.",
    "spark.kubernetes.context",
    // Two runs would clash over these names.
    "spark.app.id",
    "spark.kubernetes.driver.pod.name",
    "spark.kubernetes.executor.podNamePrefix",
];

/// The variables that describe the machine that runs `spark-submit`, or that only its launcher reads.
const LAUNCHERS_VARIABLES: &[&str] = &[
    "DEPLOY_MODE",
    "HADOOP_CONF_DIR",
    "HADOOP_HOME",
    "JAVA_HOME",
    "KUBECONFIG",
    "MASTER",
    "SPARK_DIST_CLASSPATH",
    "SPARK_DRIVER_MEMORY",
    "SPARK_EXECUTOR_CORES",
    "SPARK_EXECUTOR_MEMORY",
    "SPARK_LOCAL_HOSTNAME",
    "SPARK_LOCAL_IP",
    "SPARK_PUBLIC_DNS",
    "SPARK_REMOTE",
    "SPARK_SUBMIT_OPTS",
    "YARN_CONF_DIR",
];

impl Platform {
    pub fn export(&self, mut job: Submission) -> Export {
        let mut remarks = Remarks::new(self.name);
        self.remove_launchers_keys(&mut job, &mut remarks);
        self.remove_refused(&mut job, &mut remarks);
        self.find_local_files(&job, &mut remarks);
        let document = (self.write)(&mut job, &mut remarks);
        if document.is_ok() {
            report_undelivered(&job, &mut remarks);
        }
        Export { document, remarks }
    }

    /// A profile that serves other places too has these, so they are no cause for a warning.
    fn remove_launchers_keys(&self, job: &mut Submission, remarks: &mut Remarks) {
        let mut removed = Vec::from_iter(job.take(&key::MASTER).map(|_| key::MASTER.clone()));
        if job.take(&key::DEPLOY_MODE).is_some_and(|asked| asked != job.mode.to_string()) {
            removed.push(key::DEPLOY_MODE.clone());
        }
        removed.extend(job.remove_keys(LAUNCHERS_KEYS));
        let is_there = |folder: &str| is_inside(folder, &["/tmp"]) || is_inside(folder, self.own_folders);
        if job.get(IVY_FOLDER).is_some_and(|folder| !is_there(folder)) {
            job.take(IVY_FOLDER);
            removed.push(IVY_FOLDER.into());
        }
        if !removed.is_empty() {
            let keys = listed(removed.iter().map(|key| excerpt(key)));
            remarks.notes.push(format!("this export leaves out {keys}, which {} sets itself", self.name));
        }
    }

    fn remove_refused(&self, job: &mut Submission, remarks: &mut Remarks) {
        for key in job.remove_keys(&[&[&*key::REMOTE], self.refused_keys].concat()) {
            let what = format!("{}, which a job may not set there", excerpt(&key));
            remarks.left_out(Some(&key), &what, "remove it, or move it to a profile that this export does not use");
        }
        for &name in LAUNCHERS_VARIABLES {
            if job.env.remove(name).is_some() || job.secret_env.remove(name) {
                let what = format!("the variable {name}, which is for spark-submit on this machine");
                remarks.left_out(None, &what, "move it to a profile that this export does not use");
            }
        }
    }

    /// The job starts on the platform's machines, and nothing is uploaded to them.
    fn find_local_files(&self, job: &Submission, remarks: &mut Remarks) {
        let general = [&key::JARS, &key::PY_FILES, &key::FILES, &key::ARCHIVES, &key::KEYTAB];
        let is_yarns = |key: &Key| {
            self.master == Master::Yarn
                && matches!(key.strip_prefix("spark.yarn.dist."), Some("jars" | "files" | "archives"))
        };
        let lists = job.settings.iter().filter(|(key, _)| general.contains(key) || is_yarns(key));
        let files = lists.flat_map(|(key, list)| list.split(',').map(move |file| (Some(key), file)));
        let application = job.application.as_deref().filter(|&file| file != NO_FILE);
        for (key, file) in application.map(|file| (None, file)).into_iter().chain(files) {
            let path = file.trim().trim_start_matches("file://").trim_start_matches("file:");
            if is_local(file) && !is_inside(path, self.own_folders) {
                remarks.refuse(key, &format!("cannot read {} from this machine", quote(&excerpt(file))), self.upload);
            }
        }
    }
}

fn is_inside(path: &str, folders: &[&str]) -> bool {
    let path = Path::new(path);
    folders.iter().any(|folder| path.starts_with(folder)) && path.components().all(|part| part != Component::ParentDir)
}

fn report_undelivered(job: &Submission, remarks: &mut Remarks) {
    for (option, value) in [("--class", &job.main_class), ("--proxy-user", &job.proxy_user)] {
        if value.is_some() {
            remarks.left_out(None, option, &format!("remove {option}"));
        }
    }
    let fix = "have the application fetch it from a secret store, or use the platform's own role or account";
    for key in job.secrets.keys() {
        remarks.left_out(Some(key), &format!("all of {}, since it holds a secret", excerpt(key)), fix);
    }
    for name in &job.secret_env {
        remarks.left_out(None, &format!("the secret in the variable {}", excerpt(name)), fix);
    }
}
