//! The values that Spark would give the references in a log's folder or a server's address.

use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::prose::excerpt;
use crate::base::secret::Redactor;
use crate::cluster;
use crate::spark::conf::Conf;
use crate::spark::master::Master;
use crate::spark::reference::{self, Reference, Unexpanded};
use crate::spark::{java, key};
use crate::sys::user;

pub const FIX: &str = "give the folder with --conf spark.eventLog.dir=FOLDER, or add --history-server URL";

pub struct References<'a> {
    pub conf: &'a Conf,
    pub env: &'a Env,
}

impl References<'_> {
    /// Messages print the folder, so no secret is put into it.
    pub fn in_folder(&self, folder: &str) -> Result<String> {
        let redactor = Redactor::default();
        let expanded = reference::expand(folder, |reference| {
            self.value(reference).filter(|value| !redactor.is_secret(reference.name, value))
        });
        expanded.map_err(|cause| error(&key::EVENT_LOG_DIR, cause))
    }

    /// On YARN, Spark also replaces `${hadoopconf-NAME}` there, by that property of Hadoop's.
    pub fn in_address(&self, address: &str) -> Result<String> {
        let expanded = reference::expand(address, |reference| match reference.name.strip_prefix("hadoopconf-") {
            Some(name) => cluster::hadoop_property(self.conf, self.env, name),
            None => self.value(reference),
        });
        expanded.map_err(|cause| error("the History Server's address", cause))
    }

    fn value(&self, Reference { prefix, name }: Reference) -> Option<String> {
        match prefix {
            None => self.property(name),
            Some("env") => self.variable(name),
            Some("system") => self.property(name).or_else(|| self.java_option(name)).or_else(|| self.of_java(name)),
            Some(_) => None,
        }
    }

    fn property(&self, key: &str) -> Option<String> {
        self.conf.get(key).filter(|_| key.starts_with("spark.")).map(str::to_owned)
    }

    fn variable(&self, name: &str) -> Option<String> {
        let of_driver = match self.conf.get(&key::MASTER).map(Master::parse) {
            _ if !self.conf.is_cluster_mode() => None,
            Some(Master::Yarn) => self.property(&format!("spark.yarn.appMasterEnv.{name}")),
            Some(Master::Kubernetes(_)) => self.property(&format!("spark.kubernetes.driverEnv.{name}")),
            _ => None,
        };
        of_driver.or_else(|| self.env.raw(name)?.to_str().map(str::to_owned))
    }

    /// The value of the last `-Dname=` that the driver's JVM reads.
    fn java_option(&self, name: &str) -> Option<String> {
        let texts = [
            self.env.text("JAVA_TOOL_OPTIONS"),
            self.env.text("JDK_JAVA_OPTIONS"),
            self.env.text("SPARK_SUBMIT_OPTS"),
            self.conf.get(&key::DRIVER_DEFAULT_JAVA_OPTIONS),
            self.conf.get(&key::DRIVER_JAVA_OPTIONS),
            self.env.text("_JAVA_OPTIONS"),
        ];
        let start = format!("-D{name}=");
        let options = texts.into_iter().flatten().filter_map(java::options).flatten();
        options.rev().find_map(|option| option.strip_prefix(&start).map(str::to_owned))
    }

    /// Java takes the user and the home folder from the account, whatever `USER` and `HOME` say.
    fn of_java(&self, name: &str) -> Option<String> {
        match name {
            "user.name" => user::account(self.env, user::MAX_WAIT),
            "user.home" => user::home(self.env, user::MAX_WAIT),
            "user.dir" => std::env::current_dir().ok()?.into_os_string().into_string().ok(),
            "java.io.tmpdir" if cfg!(target_os = "linux") => Some("/tmp".to_owned()),
            _ => None,
        }
    }
}

fn error(holder: &str, cause: Unexpanded) -> Error {
    let message = match cause {
        Unexpanded::Unknown(reference) => {
            format!("{holder} holds {}, whose value is not known here", excerpt(&reference))
        }
        Unexpanded::Circular => format!("the references in {holder} go in a circle"),
    };
    Error::new(message).fix(FIX)
}
