//! Each platform's master, defaults and limits.

use super::description::{Platform, Worker, Workers, Writer};
use crate::core::spark::master::{DeployMode, Master};
use crate::core::spark::resources::{Job, Role};
use crate::core::spark::size::Mib;

pub const fn spark_operator(write: Writer) -> Platform {
    Platform {
        format: "spark-operator",
        name: "the Spark Operator",
        master: Master::Kubernetes(String::new()),
        mode: DeployMode::Cluster,
        has_client_mode: false,
        defaults: &[("spark.dynamicAllocation.shuffleTracking.enabled", "true")],
        needs_version: true,
        own_keys: &[],
        refused_keys: &[
            "spark.kubernetes.authenticate.oauthToken",
            "spark.kubernetes.authenticate.driver.oauthToken",
            "spark.kubernetes.authenticate.executor.oauthToken",
            "spark.kubernetes.driver.master",
            // It writes a template of its own for each pod.
            "spark.kubernetes.driver.podTemplate",
            "spark.kubernetes.executor.podTemplate",
        ],
        own_folders: &[],
        upload: "upload it and give its https:// URL, or write local:///PATH for a file in the image",
        workers: None,
        write,
        note: "start the job with: kubectl create -f FILE",
    }
}

pub const fn dataproc(write: Writer) -> Platform {
    Platform {
        format: "dataproc",
        name: "Dataproc Serverless",
        master: Master::Other,
        mode: DeployMode::Cluster,
        has_client_mode: false,
        defaults: &[
            ("spark.driver.cores", "4"),
            ("spark.driver.memory", "9600m"),
            ("spark.executor.cores", "4"),
            ("spark.executor.memory", "9600m"),
            ("spark.dynamicAllocation.enabled", "true"),
            ("spark.dynamicAllocation.maxExecutors", "1000"),
            ("spark.dynamicAllocation.shuffleTracking.enabled", "true"),
        ],
        needs_version: false,
        own_keys: &["dataproc.", "dataproc:"],
        refused_keys: &["spark.yarn.", "spark.shuffle.service."],
        own_folders: &["/usr/lib/"],
        upload: "upload it and give its gs:// URL, or write local:///PATH for a file in your own image",
        workers: Some(Workers {
            sizes: dataproc_sizes,
            unit: Mib(1),
            unit_name: "MiB",
            counts_off_heap: true,
            fits_default_memory: true,
            overhead_factor: |job| job.kind.is_python().then(|| "0.4".to_owned()),
        }),
        write,
        note: "POST this file to https://dataproc.googleapis.com/v1/projects/PROJECT/locations/REGION/batches",
    }
}

static DATAPROC_STANDARD: [Worker; 3] = [
    Worker { cores: 4, memory: &[4 * 1024..=4 * 7424] },
    Worker { cores: 8, memory: &[8 * 1024..=8 * 7424] },
    Worker { cores: 16, memory: &[16 * 1024..=16 * 7424] },
];
static DATAPROC_PREMIUM: [Worker; 3] = [
    Worker { cores: 4, memory: &[4 * 1024..=4 * 24576] },
    Worker { cores: 8, memory: &[8 * 1024..=8 * 24576] },
    Worker { cores: 16, memory: &[16 * 1024..=16 * 24576] },
];

fn dataproc_sizes(job: &Job, role: Role) -> &'static [Worker] {
    let setting = |name: &str| job.conf.get(&format!("spark.dataproc.{}.{name}", role.name()));
    let tier = setting("compute.tier").or(job.conf.get("dataproc.tier"));
    if setting("resource.accelerator.type").is_some() {
        // Each kind of GPU has sizes of its own.
        &[]
    } else if tier.is_some_and(|tier| tier.eq_ignore_ascii_case("premium")) {
        &DATAPROC_PREMIUM
    } else {
        &DATAPROC_STANDARD
    }
}

pub const fn emr_step(write: Writer) -> Platform {
    Platform {
        format: "emr-step",
        name: "EMR",
        master: Master::Yarn,
        // Only in this mode can a step give the driver its variables.
        mode: DeployMode::Cluster,
        has_client_mode: true,
        // EMR sizes executors by the type of node. These are for a small one.
        defaults: &[
            ("spark.driver.memory", "2g"),
            ("spark.executor.cores", "4"),
            ("spark.executor.memory", "9g"),
            ("spark.dynamicAllocation.enabled", "true"),
            ("spark.shuffle.service.enabled", "true"),
            ("spark.yarn.executor.memoryOverheadFactor", "0.1875"),
        ],
        needs_version: false,
        own_keys: &[],
        refused_keys: &[],
        own_folders: &["/usr/lib/", "/usr/share/aws/", "/home/hadoop/", "/etc/spark/", "/etc/hive/", "/etc/hadoop/"],
        upload: "upload it and give its s3:// URL, or write local:///PATH for a file on every node",
        workers: None,
        write,
        note: "add the step with: aws emr add-steps --cluster-id ID --steps file://FILE",
    }
}

pub const fn emr_serverless(write: Writer) -> Platform {
    Platform {
        format: "emr-serverless",
        name: "EMR Serverless",
        master: Master::Other,
        mode: DeployMode::Cluster,
        has_client_mode: false,
        defaults: &[
            ("spark.driver.cores", "4"),
            ("spark.driver.memory", "14g"),
            ("spark.executor.cores", "4"),
            ("spark.executor.memory", "14g"),
            ("spark.dynamicAllocation.enabled", "true"),
        ],
        needs_version: false,
        own_keys: &[],
        refused_keys: &[],
        // EMR's image has Spark's examples and its own connectors under these.
        own_folders: &["/usr/lib/", "/usr/share/aws/"],
        upload: "upload it and give its s3:// URL, or write local:///PATH for a file in your own image",
        workers: Some(Workers {
            sizes: |_, _| &EMR_WORKERS,
            unit: Mib::gib(1),
            unit_name: "GB",
            counts_off_heap: false,
            fits_default_memory: false,
            overhead_factor: |job| job.conf.get("spark.emr-serverless.memoryOverheadFactor").map(String::from),
        }),
        write,
        note: "pass --application-id and --execution-role-arn to aws beside this file",
    }
}

static EMR_WORKERS: [Worker; 6] = [
    Worker { cores: 1, memory: &[2..=8] },
    Worker { cores: 2, memory: &[4..=16] },
    Worker { cores: 4, memory: &[8..=30] },
    Worker { cores: 8, memory: &[16..=60] },
    Worker { cores: 16, memory: &[32..=120] },
    Worker { cores: 32, memory: &[60..=60, 120..=120, 244..=244] },
];
