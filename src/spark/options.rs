//! The options of `spark-submit`. Parsing, merging, help, the man page and completions all read this table.

use super::master::{DeployMode, Master, Target};
use super::version::Version;

#[derive(Debug)]
pub struct SparkOption {
    pub name: &'static str,
    pub short: Option<&'static str>,
    /// What its value is called; `None` for a switch.
    pub value: Option<&'static str>,
    /// The property that it sets.
    pub key: Option<&'static str>,
    pub scope: Scope,
    pub since: Version,
    pub help: &'static str,
}

/// Where an option has effect. Elsewhere Spark drops it without a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Everywhere,
    AnyCluster,
    YarnOrKubernetes,
    Yarn,
    Standalone,
    ClusterMode,
    StandaloneClusterMode,
}

impl Scope {
    pub fn includes(self, target: &Target) -> bool {
        match (self, &target.master) {
            // Of an unknown manager we cannot say what it drops.
            (Self::Everywhere, _) | (_, Master::Other) => true,
            (Self::AnyCluster, master) => *master != Master::Local,
            (Self::YarnOrKubernetes, master) => matches!(master, Master::Yarn | Master::Kubernetes(_)),
            (Self::Yarn, master) => *master == Master::Yarn,
            (Self::Standalone, master) => matches!(master, Master::Standalone(_)),
            (Self::ClusterMode, _) => target.mode == DeployMode::Cluster,
            (Self::StandaloneClusterMode, _) => target.is_standalone_cluster_mode(),
        }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Everywhere => "everywhere",
            Self::AnyCluster => "on a cluster",
            Self::YarnOrKubernetes => "on YARN and Kubernetes",
            Self::Yarn => "on YARN",
            Self::Standalone => "on standalone",
            Self::ClusterMode => "in cluster mode",
            Self::StandaloneClusterMode => "on standalone in cluster mode",
        }
    }
}

impl SparkOption {
    pub fn named(name: &str) -> Option<&'static Self> {
        OPTIONS.iter().find(|option| option.name == name || option.short == Some(name))
    }

    /// Spark's launcher turns these into `--conf`, so between the two the later on the line wins.
    pub fn ranks_with_conf(&self) -> bool {
        self.name.starts_with("--driver-") && self.name != "--driver-cores"
    }

    const fn switch(name: &'static str, help: &'static str) -> Self {
        Self { name, short: None, value: None, key: None, scope: Scope::Everywhere, since: Version::OLDEST, help }
    }

    const fn taking(name: &'static str, value: &'static str, help: &'static str) -> Self {
        Self { value: Some(value), ..Self::switch(name, help) }
    }

    const fn sets(self, key: &'static str) -> Self {
        Self { key: Some(key), ..self }
    }

    const fn short(self, short: &'static str) -> Self {
        Self { short: Some(short), ..self }
    }

    const fn only(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    const fn since(self, major: u8, minor: u8) -> Self {
        Self { since: Version(major, minor), ..self }
    }
}

#[rustfmt::skip]
pub static OPTIONS: [SparkOption; 37] = {
    use {Scope::*, SparkOption as O};
    [
        O::taking("--master", "URL", "local[*], yarn, spark://HOST:PORT or k8s://URL").sets("spark.master"),
        O::taking("--deploy-mode", "MODE", "Where the driver runs: client or cluster").sets("spark.submit.deployMode"),
        O::taking("--remote", "URL", "A Spark Connect server, in place of a master").sets("spark.remote").since(3, 4),
        O::taking("--class", "CLASS", "The main class of a JVM application"),
        O::taking("--name", "NAME", "The application's name").sets("spark.app.name"),
        O::taking("--conf", "KEY=VALUE", "Set any property").short("-c"),
        O::taking("--properties-file", "FILE", "Read properties from FILE, not from spark-defaults.conf"),
        O::taking("--extra-properties-file", "FILE", "Read more properties from FILE").since(4, 2),
        O::switch("--load-spark-defaults", "Read spark-defaults.conf beside --properties-file").since(4, 0),
        O::taking("--jars", "FILES", "Jars for the driver and executors, with commas between").sets("spark.jars"),
        O::taking("--py-files", "FILES", "Python files and archives to import from").sets("spark.submit.pyFiles"),
        O::taking("--files", "FILES", "Files for each executor's working folder").sets("spark.files"),
        O::taking("--archives", "FILES", "Archives to unpack in each executor's working folder").sets("spark.archives"),
        O::taking("--packages", "COORDINATES", "Maven packages, as group:artifact:version").sets("spark.jars.packages"),
        O::taking("--exclude-packages", "COORDINATES", "Dependencies to leave out, as group:artifact").sets("spark.jars.excludes"),
        O::taking("--repositories", "URLS", "More Maven repositories for --packages").sets("spark.jars.repositories"),
        O::taking("--driver-memory", "SIZE", "The driver's heap").sets("spark.driver.memory"),
        O::taking("--driver-cores", "N", "The driver's cores").sets("spark.driver.cores").only(ClusterMode),
        O::taking("--driver-java-options", "OPTIONS", "Options for the driver's JVM").sets("spark.driver.extraJavaOptions"),
        O::taking("--driver-class-path", "PATHS", "Entries before the driver's class path").sets("spark.driver.extraClassPath"),
        O::taking("--driver-default-class-path", "PATHS", "Entries after --driver-class-path").sets("spark.driver.defaultExtraClassPath").since(4, 0),
        O::taking("--driver-library-path", "PATHS", "Folders of the driver's native libraries").sets("spark.driver.extraLibraryPath"),
        O::taking("--executor-memory", "SIZE", "Each executor's heap").sets("spark.executor.memory").only(AnyCluster),
        O::taking("--executor-cores", "N", "Each executor's cores").sets("spark.executor.cores").only(AnyCluster),
        O::taking("--num-executors", "N", "How many executors").sets("spark.executor.instances").only(YarnOrKubernetes),
        O::taking("--total-executor-cores", "N", "The cores of all executors").sets("spark.cores.max").only(Standalone),
        O::taking("--queue", "QUEUE", "The queue to run in").sets("spark.yarn.queue").only(Yarn),
        O::taking("--principal", "PRINCIPAL", "The Kerberos principal to log in as").sets("spark.kerberos.principal"),
        O::taking("--keytab", "FILE", "The keytab of --principal").sets("spark.kerberos.keytab"),
        O::taking("--proxy-user", "USER", "Run as another user"),
        O::switch("--supervise", "Restart a driver that fails").sets("spark.driver.supervise").only(StandaloneClusterMode),
        O::taking("--kill", "ID", "Stop a driver that was submitted in cluster mode"),
        O::taking("--status", "ID", "Report on a driver that was submitted in cluster mode"),
        O::switch("--verbose", "Have Spark print what it parsed").short("-v"),
        O::switch("--version", "Print sparkrig's version and Spark's"),
        O::switch("--help", "Print this help").short("-h"),
        O::switch("--usage-error", ""),
    ]
};
