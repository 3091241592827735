//! Hosted platforms, which have no `spark-submit`. A job for one is exported in the platform's own format.

mod dataproc;
mod emr_serverless;
mod emr_step;
mod remarks;
mod spark_operator;
mod submission;

use std::ops::RangeInclusive;

pub use remarks::{Remarks, Warning};
use serde::{Serialize, Serializer};
use serde_json::Value;
pub use submission::Submission;

use crate::core::common::error::Result;
use crate::core::common::prose::{excerpt, listed, quote};
use crate::core::spark::key::{self, Key};
use crate::core::spark::master::{DeployMode, Master};
use crate::core::spark::path::is_local;
use crate::core::spark::resources::{Job, Role};
use crate::core::spark::size::Mib;

pub static PLATFORMS: [&Platform; 4] =
    [&spark_operator::PLATFORM, &dataproc::PLATFORM, &emr_step::PLATFORM, &emr_serverless::PLATFORM];

#[derive(Debug)]
pub struct Platform {
    /// For `--format`.
    pub format: &'static str,
    /// For messages.
    pub name: &'static str,
    /// The manager whose rules apply. It is `Master::Other` where the platform has its own.
    pub master: Master,
    /// That of a job which asks for none.
    pub mode: DeployMode,
    pub has_client_mode: bool,
    /// What a job gets in place of Spark's defaults.
    pub defaults: &'static [(&'static str, &'static str)],
    /// Whether the export must state Spark's version.
    pub needs_version: bool,
    /// How the keys start that the platform refuses or replaces. An export leaves them out.
    pub refused_keys: &'static [&'static str],
    /// The folders whose files are on the platform's own machines.
    pub own_folders: &'static [&'static str],
    /// What to do with any other file that has no URL.
    pub upload: &'static str,
    /// `None` where a driver or an executor may have any size.
    pub workers: Option<Workers>,
    /// Takes out of the job all that it delivers. What it leaves there is reported as left out.
    write: fn(&mut Submission, &mut Remarks) -> Result<Value>,
    /// How to use the export.
    pub note: &'static str,
}

#[derive(Debug)]
pub struct Workers {
    /// The only sizes that a driver or an executor may have.
    pub sizes: fn(&Job, Role) -> &'static [Worker],
    /// What a worker's memory is counted in.
    pub unit: Mib,
    pub unit_name: &'static str,
    pub counts_off_heap: bool,
    /// Whether a job that sets no memory gets an amount that suits its cores.
    pub fits_default_memory: bool,
    /// The factor of a job that sets none of Spark's, where that is not Spark's default.
    pub overhead_factor: fn(&Job) -> Option<String>,
}

#[derive(Debug)]
pub struct Worker {
    pub cores: u64,
    /// With the overhead.
    pub memory: &'static [RangeInclusive<u64>],
}

pub struct Export {
    pub document: Result<Value>,
    pub remarks: Remarks,
}

/// The variables that describe the machine that runs `spark-submit`, or that only its launcher reads.
const LAUNCHERS_VARIABLES: [&str; 15] = [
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
    "SPARK_REMOTE",
    "SPARK_SUBMIT_OPTS",
    "YARN_CONF_DIR",
];

impl Platform {
    /// The deploy mode of a job that asks for this one.
    pub fn mode_for(&self, asked: Option<&str>) -> DeployMode {
        if self.has_client_mode && asked == Some("client") { DeployMode::Client } else { self.mode }
    }

    pub fn export(&self, mut job: Submission) -> Export {
        let mut remarks = Remarks::new(self.name);
        self.remove_placement(&mut job, &mut remarks);
        self.remove_refused(&mut job, &mut remarks);
        self.find_local_files(&job, &mut remarks);
        let document = (self.write)(&mut job, &mut remarks);
        if document.is_ok() {
            report_undelivered(&job, &mut remarks);
        }
        Export { document, remarks }
    }

    /// A profile that serves other places too has a master, so this is no cause for a warning.
    fn remove_placement(&self, job: &mut Submission, remarks: &mut Remarks) {
        let mut replaced = Vec::from_iter(job.take(&key::MASTER).map(|_| &key::MASTER));
        if job.take(&key::DEPLOY_MODE).is_some_and(|asked| asked != job.mode.to_string()) {
            replaced.push(&key::DEPLOY_MODE);
        }
        if !replaced.is_empty() {
            remarks.notes.push(format!("this export leaves out {}, which {} sets itself", listed(replaced), self.name));
        }
    }

    fn remove_refused(&self, job: &mut Submission, remarks: &mut Remarks) {
        let is_refused =
            |key: &&Key| **key == key::REMOTE || self.refused_keys.iter().any(|start| key.starts_with(start));
        let refused: Vec<Key> = job.settings.keys().chain(job.secrets.keys()).filter(is_refused).cloned().collect();
        for key in refused {
            job.settings.remove(&key);
            job.secrets.remove(&key);
            let what = format!("{}, which a job may not set there", excerpt(&key));
            remarks.left_out(Some(&key), &what, "remove it, or move it to a profile that this export does not use");
        }
        for name in LAUNCHERS_VARIABLES {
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
        let application = job.application.as_deref().filter(|&file| file != submission::NO_FILE);
        for (key, file) in application.map(|file| (None, file)).into_iter().chain(files) {
            let path = file.trim().trim_start_matches("file://").trim_start_matches("file:");
            if is_local(file) && !self.own_folders.iter().any(|folder| path.starts_with(folder)) {
                remarks.refuse(key, &format!("cannot read {} from this machine", quote(&excerpt(file))), self.upload);
            }
        }
    }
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

impl Serialize for Platform {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.serialize_str(self.format)
    }
}
