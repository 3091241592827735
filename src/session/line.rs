//! The lines with which other programs start Spark.

use std::ffi::OsString;

use super::names::SERVERS_BUILDER;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::launch::words;
use crate::merge::key_and_value;
use crate::spark::key;
use crate::spark::line::{Given, Line, Program};

/// What a session that Python starts has in the application's place.
pub const PYTHON_SESSION: &str = "pyspark-shell";
/// `spark-pipelines` starts this class, which calls Spark's launcher inside the JVM.
pub const PIPELINES_CLASS: &str = "org.apache.spark.deploy.SparkPipelines";
const SUBMIT_ARGS: &str = "PYSPARK_SUBMIT_ARGS";

/// The words with which PySpark ends its line.
pub fn submit_args(env: &Env) -> Result<Vec<OsString>> {
    let text = env.raw(SUBMIT_ARGS).map_or(PYTHON_SESSION.into(), |text| text.to_string_lossy());
    let words = shell_words::split(&text)
        .map_err(|cause| Error::new(format!("Python cannot split {SUBMIT_ARGS}: {cause}")).fix("close the quote"))?;
    Ok(words.into_iter().map(OsString::from).collect())
}

/// Python would only say that its gateway has exited.
pub fn require_application(line: &Line) -> Result<()> {
    if line.application.is_some() || line.kind.is_shell() {
        return Ok(());
    }
    Err(Error::new(format!("{SUBMIT_ARGS} does not end in {PYTHON_SESSION}, so Spark would start no session"))
        .fix(format!("export {SUBMIT_ARGS}=\"${SUBMIT_ARGS} {PYTHON_SESSION}\"")))
}

/// PySpark's line is a `--conf` for each value on the builder, and then the words of a variable.
pub fn count_builder_values(words: &[OsString], env: &Env) -> usize {
    if words::line(words).application().is_none_or(|word| word != PYTHON_SESSION) {
        return 0;
    }
    let of_variable = submit_args(env).map_or(1, |words| words.len());
    let of_testing = if env.text("SPARK_TESTING").is_some() { 2 } else { 0 };
    let own = &words[..words.len().saturating_sub(of_variable + of_testing)];
    own.chunks_exact(2).take_while(|pair| pair[0] == "--conf").count()
}

/// The `--conf` words for the values on the builder of a session that uses a kept server. Spark would pass them in a
/// properties file, which hides the site's.
pub fn builder_of_server(env: &Env) -> Vec<OsString> {
    let values: Vec<String> =
        env.text(SERVERS_BUILDER).and_then(|list| serde_json::from_str(list).ok()).unwrap_or_default();
    values.into_iter().flat_map(|value| ["--conf".into(), value.into()]).collect()
}

/// Spark takes a master or a remote, not both. For `--remote local`, Python itself starts a server with a master.
pub fn fit_options(options: &[OsString], launch: &Line) -> Vec<OsString> {
    if !launch.has("--master") && launch.conf(&key::MASTER).is_none() {
        return options.to_vec();
    }
    let is_remote = |given: &Given| key_and_value(given).is_some_and(|(name, _)| name == *key::REMOTE);
    let line = words::line(options).without(is_remote);
    [line.own, line.words].concat()
}

/// The line for `spark-submit` that does what `spark-pipelines` asks of its class. `None` for any other words.
///
/// It runs on a local server unless its own words name a remote, or the options or the profiles do: `has_remote`.
pub fn of_pipeline(words: &[OsString], has_remote: bool) -> Option<Vec<OsString>> {
    let [class, script, words @ ..] = words else { return None };
    if class != PIPELINES_CLASS {
        return None;
    }
    // As a shell does, it takes Spark's options from anywhere.
    let line = Line::split(Program::SparkShell, words, |_| None);
    let is_sparks = |given: &&Given| !["--name", "--help"].contains(&given.option.name);
    let of_spark: Vec<usize> = line.options.iter().filter(is_sparks).flat_map(|given| given.words.clone()).collect();
    let of_pipeline = (0..line.words.len()).filter(|at| !of_spark.contains(at));
    let mut submit: Vec<_> = of_spark.iter().map(|&at| line.words[at].clone()).collect();
    if !has_remote && !line.has("--remote") {
        submit.extend(["--remote".into(), "local".into()]);
    }
    submit.extend(["--conf".into(), "spark.api.mode=connect".into(), script.clone()]);
    submit.extend(of_pipeline.map(|at| line.words[at].clone()));
    Some(submit)
}
