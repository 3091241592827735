//! `sparkrig doctor`.

use std::process::ExitCode;

use super::call::Call;
use super::context::Context;
use crate::core::common::error::Result;
use crate::core::render::doctor;
use crate::core::runtime::Runtime;
use crate::core::runtime::report::Report;
use crate::core::spark::master::{DeployMode, Target};
use crate::edge::host::terminal;
use crate::edge::runtime::Disk;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    context: Context,
}

pub fn run(call: &Call, arguments: &Arguments) -> Result<ExitCode> {
    let (inputs, merged) = arguments.context.merge(call, &[])?;
    // The report is about this machine, also where the site's launches run in cluster mode.
    let (disk, target) = (Disk::default(), &Target { mode: DeployMode::Client, ..merged.submitted_to.clone() });
    let report = Report::of(Runtime { target, ..merged.runtime(&inputs.install, &disk) });
    terminal::print(&doctor::text(&inputs, &report, terminal::stdout_width()))?;
    Ok(if report.faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
