//! What Comet ran, and which profiles would make the run faster.

use super::layout::labelled;
use crate::base::secret::Redactor;
use crate::review::comet::{self, Fallback};
use crate::review::faster::{self, Faster};
use crate::runs::Run;
use crate::runs::amount::Count;

const FALLBACKS_SHOWN: usize = 3;

pub fn comet(run: &Run, redactor: &Redactor, columns: usize) -> String {
    let Some(native) = comet::native(run, redactor) else { return String::new() };
    let count =
        format!("{} of {} ran natively", Count(native.native_operators), Count(native.operators).of("operator"));
    let time = native
        .native_fraction
        .map(|share| format!("; {share} of the task time was in stages that are native after the scan"));
    let mut text = labelled("Comet", &(count + &time.unwrap_or_default()), columns);
    for Fallback { operator, reason, query, .. } in native.fallbacks.iter().take(FALLBACKS_SHOWN) {
        let reason =
            reason.as_deref().unwrap_or("the log has no reason; spark.comet.explain.fallback.enabled=true prints it");
        text += &labelled("  Spark", &format!("ran {operator} in query {query}: {reason}"), columns);
    }
    text
}

pub fn faster(run: &Run, columns: usize) -> String {
    let Some(Faster { profiles, fraction }) = faster::suggest(run) else { return String::new() };
    let text =
        format!("try --profile {}: SQL's joins, aggregates and sorts had {fraction} of the time", profiles.join(","));
    labelled("Faster", &text, columns)
}
