//! Google's Dataproc Serverless. The export is the body of the API's `batches.create`.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use super::description::{Platform, Worker, Workers};
use super::json::without_empty;
use super::remarks::Remarks;
use super::submission::{EXECUTOR_ENV, Submission};
use crate::base::error::Result;
use crate::spark::key::{self, Key};
use crate::spark::line::Kind;
use crate::spark::master::{DeployMode, Master};
use crate::spark::path::NO_FILE;
use crate::spark::resources::{Job, Role};
use crate::spark::size::Mib;

pub static PLATFORM: Platform = Platform {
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
    upload_example: "gs://BUCKET/PATH",
    workers: Some(Workers {
        sizes,
        unit: Mib(1),
        unit_name: "MiB",
        counts_off_heap: true,
        fits_default_memory: true,
        overhead_factor: |job| job.kind.is_python().then(|| "0.4".to_owned()),
    }),
    write,
    note: "POST this file to https://dataproc.googleapis.com/v1/projects/PROJECT/locations/REGION/batches",
};

static STANDARD: [Worker; 3] = [
    Worker { cores: 4, memory: &[4 * 1024..=4 * 7424] },
    Worker { cores: 8, memory: &[8 * 1024..=8 * 7424] },
    Worker { cores: 16, memory: &[16 * 1024..=16 * 7424] },
];
static PREMIUM: [Worker; 3] = [
    Worker { cores: 4, memory: &[4 * 1024..=4 * 24576] },
    Worker { cores: 8, memory: &[8 * 1024..=8 * 24576] },
    Worker { cores: 16, memory: &[16 * 1024..=16 * 24576] },
];

fn sizes(job: &Job, role: Role) -> &'static [Worker] {
    let setting = |name: &str| job.conf.get(&format!("spark.dataproc.{}.{name}", role.name()));
    let tier = setting("compute.tier").or(job.conf.get("dataproc.tier"));
    if setting("resource.accelerator.type").is_some() {
        // Each kind of GPU has sizes of its own.
        &[]
    } else if tier.is_some_and(|tier| tier.eq_ignore_ascii_case("premium")) {
        &PREMIUM
    } else {
        &STANDARD
    }
}

const EXECUTORS: RangeInclusive<u64> = 2..=2000;

fn write(job: &mut Submission, remarks: &mut Remarks) -> Result<Value> {
    let application = uri(job.application("gs://")?);
    job.move_env_to_settings(&["spark.dataproc.driverEnv.", EXECUTOR_ENV]);
    check_counts(job, remarks);

    // A list that has no field in this kind of batch stays a property.
    let (kind, mut batch) = match job.kind {
        Kind::Python => {
            let modules = uris(job, &key::PY_FILES);
            let jars = uris(job, &key::JARS);
            ("pysparkBatch", json!({"mainPythonFileUri": application, "pythonFileUris": modules, "jarFileUris": jars}))
        }
        Kind::R => ("sparkRBatch", json!({"mainRFileUri": application})),
        _ => ("sparkBatch", jvm_batch(job, application)),
    };
    batch["args"] = json!(job.arguments);
    batch["fileUris"] = uris(job, &key::FILES).into();
    batch["archiveUris"] = uris(job, &key::ARCHIVES).into();
    let runtime = without_empty(json!({"properties": job.settings}));
    Ok(without_empty(json!({kind: without_empty(batch), "runtimeConfig": runtime})))
}

/// The API takes a main jar or a main class, never both.
fn jvm_batch(job: &mut Submission, application: String) -> Value {
    let mut jars = uris(job, &key::JARS);
    let Some(class) = job.main_class.take() else {
        return json!({"mainJarFileUri": application, "jarFileUris": jars});
    };
    if application != NO_FILE {
        jars.insert(0, application);
    }
    json!({"mainClass": class, "jarFileUris": jars})
}

fn uris(job: &mut Submission, key: &Key) -> Vec<String> {
    job.take_list(key).into_iter().map(uri).collect()
}

/// The API's URIs are Hadoop's, in which a file of the image is `file:` and not Spark's `local:`.
fn uri(file: String) -> String {
    match file.strip_prefix("local:") {
        Some(path) => format!("file:{path}"),
        None if file.starts_with('/') => format!("file://{file}"),
        None => file,
    }
}

fn check_counts(job: &Submission, remarks: &mut Remarks) {
    for key in [&key::EXECUTOR_INSTANCES, &key::INITIAL_EXECUTORS, &key::MIN_EXECUTORS, &key::MAX_EXECUTORS] {
        if let Some(count) = job.count(key).filter(|count| !EXECUTORS.contains(count)) {
            let (min, max) = EXECUTORS.into_inner();
            let what = format!("runs {min} to {max} executors, and {key} is {count}");
            remarks.refuse(Some(key), &what, &format!("set {key} to {}", count.clamp(min, max)));
        }
    }
}
