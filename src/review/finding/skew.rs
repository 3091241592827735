//! `skew`: the run waited for one task that took far longer than its peers.

use crate::review::draft::Draft;
use crate::review::tuning::Tuning;
use crate::runs::amount::Millis;
use crate::runs::{Partitioning, Run, Stage};
use crate::spark::key::Key;

const SEVERAL_TIMES: f64 = 4.0;
const SHORT_RUN: Millis = Millis::seconds(10);

/// The delay matters from this share of the run, and from this long.
const SHARE_OF_RUN: f64 = 0.1;
const NOTICEABLE: Millis = Millis::seconds(3);

static SKEW_JOIN_NEEDS: [Key; 2] =
    [Key::named("spark.sql.adaptive.enabled"), Key::named("spark.sql.adaptive.skewJoin.enabled")];

pub fn find(run: &Run) -> Option<Draft> {
    let duration = run.duration().filter(|&duration| duration >= SHORT_RUN)?;
    let is_skewed = |stage: &&Stage| {
        stage.slowest_task >= stage.median_task.scaled(SEVERAL_TIMES)
            && stage.delay >= duration.scaled(SHARE_OF_RUN).max(NOTICEABLE)
    };
    let stage = run.stages.iter().filter(is_skewed).max_by_key(|stage| stage.delay)?;
    let is_sql_shuffle = matches!(stage.partitioning, Partitioning::SqlShuffle(_));
    let switched_off = SKEW_JOIN_NEEDS.iter().filter(|key| is_sql_shuffle && run.conf.is_off(key));
    let tuning = switched_off.map(|key| Tuning::setting(key, true)).fold(Tuning::default(), Tuning::and);
    let how = match tuning.words(run) {
        _ if stage.work.shuffle_read.0 == 0 => "even out the input, or repartition after reading it".to_owned(),
        words if words.is_empty() => "salt or filter the heavy key (AQE's skew join splits SQL joins only)".to_owned(),
        words => format!("salt the heavy key, or for a join turn on AQE's skew join: {words}"),
    };
    Some(Draft {
        check: "skew",
        evidence: format!(
            "the slowest task of {stage} took {} against a median of {}, and held up the stage for {}",
            stage.slowest_task, stage.median_task, stage.delay,
        ),
        fix: format!("sizing cannot fix this: {how}"),
        tuning,
    })
}
