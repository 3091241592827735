//! Tells shells, servers and streaming jobs from batch jobs.

use crate::runs::eventlog::event::Properties;
use crate::runs::run::Run;

/// Spark's own shells and servers, and those of notebooks, by their names.
const NAMES: [&str; 8] = [
    "Spark shell",
    "PySparkShell",
    "pyspark-shell",
    "SparkSQL::",
    "Thrift JDBC/ODBC Server",
    "Databricks Shell",
    "livy-session-",
    "Zeppelin",
];
/// A name can be changed, so also by a word of the driver's command line.
const PROGRAMS: [&str; 9] = [
    "pyspark-shell",
    "sparkr-shell",
    ".repl.Main",
    ".SparkSQLCLIDriver",
    ".HiveThriftServer2",
    ".SparkConnectServer",
    ".RSCDriverBootstrapper",
    ".RemoteInterpreterServer",
    ".SparkSQLEngine",
];

pub fn is_interactive(run: &Run) -> bool {
    let name = run.application.name.as_deref();
    let command = run.application.command.as_deref();
    let words: Vec<_> = command.unwrap_or_default().split(' ').collect();
    // `spark-sql` runs a file or a query as a batch job.
    if words.iter().any(|word| word.ends_with(".SparkSQLCLIDriver")) && (words.contains(&"-f") || words.contains(&"-e"))
    {
        return false;
    }
    run.conf.under("spark.repl.class.").next().is_some()
        || NAMES.iter().any(|start| name.is_some_and(|name| name.starts_with(start)))
        || PROGRAMS.iter().any(|program| words.iter().any(|word| word.ends_with(program)))
}

/// By the properties that each kind of streaming gives its stages.
pub fn is_streaming(stage: &Properties) -> bool {
    ["sql.streaming.queryId", "spark.streaming.internal.batchTime"].iter().any(|key| stage.contains_key(*key))
}
