//! `sparkrig doctor`.

use std::process::ExitCode;

use super::call::Call;
use super::context::Context;
use crate::base::error::{Error, Result};
use crate::base::finding::Level;
use crate::doctor::report::Report;
use crate::doctor::screen;
use crate::launch::plan;
use crate::merge::{Facts, Inputs, merge};
use crate::runtime::disk::Disk;
use crate::spark::master::DeployMode;
use crate::sys::terminal;
use crate::warm;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    context: Context,
}

pub fn run(call: &Call, arguments: &Arguments) -> Result<ExitCode> {
    let (inputs, mut merged) = arguments.context.merge(call, &[])?;
    // The report is about this machine, also where the site's launches run in cluster mode.
    merged.submitted_to.mode = DeployMode::Client;
    let disk = Disk::default();
    let runtime = merged.runtime(&inputs.install, &disk);
    let mut report = Report::of(runtime);
    let archive = warm::find(runtime)
        .map(|found| plan::class_archive::settings(found.as_ref(), &inputs, &merged, runtime).and(found));
    let columns = terminal::stdout_width();
    let facts = screen::facts(&inputs, &report, archive.as_ref(), columns);
    report.faults.extend(refused_values(inputs));
    terminal::print(&(facts + &screen::verdict(&report, columns)))?;
    Ok(if report.faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The values with which `spark-submit` would start nothing.
fn refused_values(mut inputs: Inputs) -> impl Iterator<Item = Error> {
    (inputs.choices.sizing.enabled, inputs.choices.strict) = (Some(false), false);
    let plan = merge(&inputs).and_then(|merged| plan::assuming(&inputs, merged, &Facts::default()));
    let findings = plan.into_iter().flat_map(|plan| plan.record.findings);
    let refused = findings.filter(|finding| finding.level == Level::Error && finding.check == "bad-value");
    refused.map(|finding| Error::new(finding.message).fix(finding.fix))
}
