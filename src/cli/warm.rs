//! `sparkrig warm`.

use clap::Args;

use super::call::Call;
use super::context::Context;
use super::print;
use crate::base::error::Result;
use crate::base::text::paragraph;
use crate::merge::merge_trusted;
use crate::runtime::disk::Disk;
use crate::spark::master::DeployMode;
use crate::sys::terminal;
use crate::warm::{self, Scope};

#[derive(Args)]
pub struct Arguments {
    /// Delete this Spark's archive
    #[arg(long)]
    remove: bool,
    /// For every user of this machine; needs root
    #[arg(long)]
    all_users: bool,
    #[command(flatten)]
    context: Context,
}

pub fn run(call: &Call, arguments: &Arguments) -> Result<()> {
    call.install(true)?;
    let inputs = arguments.context.read(call, &[])?;
    let mut merged = merge_trusted(&inputs)?;
    // The archive is for local launches, also where the site's others run in cluster mode.
    merged.submitted_to.mode = DeployMode::Client;
    let disk = Disk::default();
    let runtime = merged.runtime(&inputs.install, &disk);
    let scope = if arguments.all_users { Scope::AllUsers } else { Scope::User };
    if arguments.remove {
        return say(&warm::remove(runtime, scope, &progress)?);
    }
    let built = warm::build(runtime, scope, &progress)?;
    built.summary(runtime).iter().try_for_each(|sentence| say(sentence))?;
    let unused = warm::find_usable(runtime, inputs.line.program, &merged.selection.locks).and_then(|found| found.err());
    print::notes(&unused.map(|reason| format!("a launch with these settings will not use it, since {reason}")));
    Ok(())
}

fn say(sentence: &str) -> Result<()> {
    terminal::print(&paragraph("", "", sentence, terminal::stdout_width()))
}

fn progress(step: &str) {
    terminal::log(&paragraph("", "", step, terminal::stderr_width()));
}
