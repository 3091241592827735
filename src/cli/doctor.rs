//! `sparkrig doctor`.

use std::process::ExitCode;

use super::call::Call;
use super::context::Context;
use crate::base::error::Result;
use crate::doctor;
use crate::runtime::disk::Disk;
use crate::sys::terminal;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    context: Context,
}

pub fn run(call: &Call, arguments: &Arguments) -> Result<ExitCode> {
    let (inputs, merged) = arguments.context.merge(call, &[])?;
    let page = doctor::page(inputs, merged, &Disk::default(), terminal::stdout_width());
    terminal::print(&page.text)?;
    Ok(if page.can_spark_start { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
