//! Where an application runs.

use std::fmt;

use serde::Serialize;

/// Where a launch runs.
#[derive(Clone, Debug)]
pub struct Target {
    pub master: Master,
    pub mode: DeployMode,
    /// A Spark Connect client, whose server has its own executors.
    pub is_remote: bool,
}

impl Target {
    pub fn is_standalone_cluster_mode(&self) -> bool {
        matches!(self.master, Master::Standalone(_)) && self.mode == DeployMode::Cluster
    }

    /// Whether Spark looks for the launch's files on this machine. A standalone driver in cluster mode looks on a worker.
    pub fn reads_files_here(&self) -> bool {
        self.mode == DeployMode::Client || !matches!(self.master, Master::Standalone(_) | Master::Other)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Master {
    Local,
    Yarn,
    /// The `host:port` of each master.
    Standalone(Vec<String>),
    /// The API server's URL, with its scheme.
    Kubernetes(String),
    /// Mesos, `local-cluster`, a vendor's own manager, or a typo.
    Other,
}

impl Master {
    pub fn parse(url: &str) -> Self {
        if url == "yarn" {
            Self::Yarn
        } else if let Some(hosts) = url.strip_prefix("spark://") {
            Self::Standalone(hosts.split(',').map(str::to_owned).collect())
        } else if let Some(server) = url.strip_prefix("k8s://") {
            Self::Kubernetes(if server.contains("://") { server.to_owned() } else { format!("https://{server}") })
        } else if url.starts_with("local") && !url.starts_with("local-cluster") {
            Self::Local
        } else {
            Self::Other
        }
    }

    pub fn manager(&self) -> Option<Manager> {
        match self {
            Self::Yarn => Some(Manager::Yarn),
            Self::Standalone(_) => Some(Manager::Standalone),
            Self::Kubernetes(_) => Some(Manager::Kubernetes),
            Self::Local | Self::Other => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Manager {
    Yarn,
    Kubernetes,
    Standalone,
}

impl fmt::Display for Manager {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Yarn => "YARN",
            Self::Kubernetes => "Kubernetes",
            Self::Standalone => "standalone",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeployMode {
    Client,
    Cluster,
}

impl fmt::Display for DeployMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Client => "client",
            Self::Cluster => "cluster",
        })
    }
}
