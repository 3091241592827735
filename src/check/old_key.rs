use super::draft::{Check, Draft, Severity};
use super::launch::Launch;
use crate::settings::{Origin, Setting};
use crate::spark::catalog::{self, Status};

pub static CHECK: Check = Check {
    name: "old-key",
    finds: "A key that this version of Spark has renamed or removed, or does not have yet. Also an old spelling \
            that loses to the new one.",
    wrong: "--conf spark.sql.execution.arrow.enabled=true app.py",
    right: "--conf spark.sql.execution.arrow.pyspark.enabled=true app.py",
    with: None,
    find,
};

fn find(launch: &Launch) -> Vec<Draft> {
    launch.written().filter_map(|setting| Some(outdated(launch, setting)?.about(setting))).collect()
}

fn outdated(launch: &Launch, setting: &Setting) -> Option<Draft> {
    let version = launch.version();
    let remove = || "remove it".to_owned();
    let (severity, fate, fix) = match catalog::status(&setting.key, version) {
        Status::Current(_) | Status::Unknown => return None,
        Status::Renamed { new, still_read } => {
            let fate = match launch.winner(new).filter(|winner| !matches!(winner.origin, Origin::Through(..))) {
                Some(winner) => format!("is an old spelling, and loses to {}", launch.cite(winner)),
                None if still_read => format!("is an old spelling of {new}"),
                None => format!("is ignored: Spark {version} reads {new}"),
            };
            (Severity::Doubtful, fate, launch.renamed(setting, new))
        }
        Status::Removed { refused: true, default, .. } if default != Some(&setting.value) => {
            (Severity::Breaks, format!("was removed, and Spark {version} refuses a session that sets it"), remove())
        }
        Status::Removed { since, .. } => {
            let fate = since.map_or(format!("{version} no longer has it"), |since| format!("{since} removed it"));
            (Severity::Doubtful, format!("is ignored: Spark {fate}"), remove())
        }
        Status::NotYet { since } => (
            Severity::Doubtful,
            format!("is ignored by Spark {version}"),
            format!("remove it, or use Spark {since} or later"),
        ),
    };
    // A vendor's or an older Spark may well have what our catalog's neighbours of it lack.
    version.is_known().then(|| Draft::new(severity, format!("{} {fate}", launch.cite(setting)), fix))
}
