use super::draft::{Check, Draft, Severity};
use super::launch::Launch;
use crate::spark::catalog;

pub static CHECK: Check = Check {
    name: "not-a-spark-key",
    finds: "A key that does not start with `spark.`. Spark drops it. The fix gives the key that you probably \
            meant.",
    wrong: "--conf fs.s3a.path.style.access=true app.py",
    right: "--conf spark.hadoop.fs.s3a.path.style.access=true app.py",
    with: None,
    find,
};

const HADOOPS: [&str; 12] = [
    "fs.",
    "dfs.",
    "hadoop.",
    "mapreduce.",
    "mapred.",
    "yarn.",
    "hive.",
    "parquet.",
    "orc.",
    "io.",
    "ipc.",
    "javax.jdo.",
];

fn find(launch: &Launch) -> Vec<Draft> {
    // A byte-order mark or UTF-16 is one mistake, which `file-syntax` names.
    let foreign = launch.merged.foreign.iter().filter(|setting| !setting.key.contains(['\u{feff}', '\0']));
    let drafts =
        foreign.filter(|setting| launch.inputs.choices.strict || !setting.source.is_inherited()).map(|setting| {
            let key = setting.key.trim();
            let prefixed = format!("spark.{key}");
            let meant = match catalog::entry(key, launch.version())
                .map(|entry| entry.name)
                .or_else(|| catalog::nearest(key, launch.version()))
            {
                Some(real) => real.to_owned(),
                None if catalog::entry(&prefixed, launch.version()).is_some() => prefixed,
                None if HADOOPS.iter().any(|start| key.starts_with(start)) => format!("spark.hadoop.{key}"),
                None => catalog::nearest_prefix(key).unwrap_or(prefixed),
            };
            let message = format!("Spark drops {}, since its key does not start with `spark.`", launch.cite(setting));
            let fix = if key.starts_with('-') {
                "join this line to the one before with a backslash".to_owned()
            } else {
                launch.renamed(setting, &meant)
            };
            Draft::new(Severity::Doubtful, message, fix).about(setting)
        });
    drafts.collect()
}
