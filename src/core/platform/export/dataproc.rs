//! Google's Dataproc Serverless. The export is the body of the API's `batches.create`.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use super::json::without_empty;
use crate::core::common::error::Result;
use crate::core::platform::remarks::Remarks;
use crate::core::platform::submission::{EXECUTOR_ENV, NO_FILE, Submission};
use crate::core::spark::key::{self, Key};
use crate::core::spark::line::Kind;

const EXECUTORS: RangeInclusive<u64> = 2..=2000;

pub fn write(job: &mut Submission, remarks: &mut Remarks) -> Result<Value> {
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
