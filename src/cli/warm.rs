//! `sparkrig warm`.

use clap::Args;

use super::call::Call;
use super::context::Context;
use super::print;
use crate::base::error::Result;
use crate::base::prose::counted;
use crate::base::text::paragraph;
use crate::merge::merge_trusted;
use crate::runtime::disk::Disk;
use crate::session::kept;
use crate::spark::master::DeployMode;
use crate::sys::terminal;
use crate::warm::{self, Scope};

#[derive(Args)]
pub struct Arguments {
    /// Delete this Spark's archive
    #[arg(long)]
    remove: bool,
    /// Stop each Spark that the profile keep-warm has left running
    #[arg(long, conflicts_with_all = ["remove", "all_users"])]
    stop: bool,
    /// For every user of this machine; needs root
    #[arg(long)]
    all_users: bool,
    #[command(flatten)]
    context: Context,
}

pub fn run(call: &Call, arguments: &Arguments) -> Result<()> {
    if arguments.stop {
        return match kept::stop_all(&call.env)? {
            0 => say("No Spark is being kept warm."),
            count => say(&format!("Stopped {}.", counted(count, "Spark server"))),
        };
    }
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
