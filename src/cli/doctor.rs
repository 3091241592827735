//! `sparkrig doctor`.

use std::process::ExitCode;

use super::call::Call;
use super::context::Context;
use crate::core::common::error::{Error, Result};
use crate::core::common::finding::Level;
use crate::core::merge::Facts;
use crate::core::plan;
use crate::core::render::doctor;
use crate::core::request::Inputs;
use crate::core::runtime::report::Report;
use crate::core::spark::master::DeployMode;
use crate::edge::class_archive;
use crate::edge::host::terminal;
use crate::edge::runtime::Disk;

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
    let archive = class_archive::find(runtime)
        .map(|found| plan::class_archive::settings(found.as_ref(), &inputs, &merged, runtime).and(found));
    let columns = terminal::stdout_width();
    let facts = doctor::facts(&inputs, &report, archive.as_ref(), columns);
    report.faults.extend(refused_values(inputs));
    terminal::print(&(facts + &doctor::verdict(&report, columns)))?;
    Ok(if report.faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The values with which `spark-submit` would start nothing.
fn refused_values(mut inputs: Inputs) -> impl Iterator<Item = Error> {
    (inputs.choices.sizing.enabled, inputs.choices.strict) = (Some(false), false);
    let findings = plan::make(inputs, &Facts::default()).into_iter().flat_map(|plan| plan.record.findings);
    let refused = findings.filter(|finding| finding.level == Level::Error && finding.check == "bad-value");
    refused.map(|finding| Error::new(finding.message).fix(finding.fix))
}
