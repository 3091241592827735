//! `sparkrig warm`.

use clap::Args;

use super::call::Call;
use super::context::Context;
use super::print;
use crate::base::error::Result;
use crate::base::text::paragraph;
use crate::launch::plan;
use crate::merge::merge_trusted;
use crate::runtime::Runtime;
use crate::runtime::disk::Disk;
use crate::spark::master::DeployMode;
use crate::spark::size::Mib;
use crate::sys::terminal;
use crate::warm::{self, Built, Scope, Store};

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
        return say(&remove(runtime, scope)?);
    }
    let built = warm::build(runtime, scope, &progress)?;
    summary(&built, runtime).iter().try_for_each(|sentence| say(sentence))?;
    let found = warm::find(runtime);
    let fault = found.and_then(|found| plan::class_archive::settings(found.as_ref(), &inputs, &merged, runtime).err());
    print::notes(&fault.map(|reason| format!("a launch with these settings will not use it, since {reason}")));
    Ok(())
}

fn remove(runtime: Runtime, scope: Scope) -> Result<String> {
    let jars = warm::jars_folder(runtime)?;
    let mut bytes = 0;
    if let Some(store) = Store::existing(scope, runtime.env) {
        let _lock = store.lock(&progress)?;
        bytes = store.remove(&jars)?;
    }
    let others = if warm::find(runtime).is_none() {
        ""
    } else if scope == Scope::User {
        " The one for all users stays; root removes it with --all-users."
    } else {
        " Your own stays; leave out --all-users to remove it."
    };
    Ok(match bytes {
        0 => format!("There is no class archive to remove for this Spark.{others}"),
        bytes => format!("Removed the class archive, which took {} MiB.{others}", Mib::ceil(bytes).0),
    })
}

fn summary(built: &Built, runtime: Runtime) -> [String; 3] {
    let without = built.gain.without.as_secs_f64();
    let with = built.gain.with.as_secs_f64();
    let java = runtime.java().and_then(|java| java.release).unwrap_or_default();
    let spark = runtime.install.release.as_deref().unwrap_or("unknown");
    let state = if built.was_up_to_date { "is up to date" } else { "is ready" };
    [
        format!("The class archive for Spark {spark} and Java {java} {state}. Launches with a local master use it."),
        format!(
            "A small query took {with:.1} s with it and {without:.1} s without: {:.1} times as fast.",
            without / with
        ),
        format!("It takes {} MiB in {}", built.size.0, built.folder.display()),
    ]
}

fn say(sentence: &str) -> Result<()> {
    terminal::print(&paragraph("", "", sentence, terminal::stdout_width()))
}

fn progress(step: &str) {
    terminal::log(&paragraph("", "", step, terminal::stderr_width()));
}
