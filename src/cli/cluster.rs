//! `sparkrig cluster`.

use clap::Args;

use super::call::Call;
use super::context::Context;
use super::format::ReportFormat;
use crate::base::error::{Error, Result};
use crate::base::secret::Redactor;
use crate::cluster::report;
use crate::launch::probe;
use crate::spark::key;
use crate::sys::terminal;

#[derive(Args)]
pub struct Arguments {
    /// The master to ask; by default, the one that a launch would have
    #[arg(long, value_name = "URL")]
    master: Option<String>,
    /// The YARN queue whose share to show
    #[arg(long)]
    queue: Option<String>,
    /// The user whose share to show
    #[arg(long, value_name = "NAME")]
    proxy_user: Option<String>,
    /// What to print
    #[arg(long, default_value = "text")]
    format: ReportFormat,
    #[command(flatten)]
    context: Context,
}

pub fn run(call: &Call, arguments: &Arguments) -> Result<()> {
    let options =
        [("--master", &arguments.master), ("--queue", &arguments.queue), ("--proxy-user", &arguments.proxy_user)];
    let given: Vec<_> = options.iter().filter_map(|(name, value)| Some((*name, value.as_deref()?))).collect();
    let (inputs, merged) = arguments.context.merge(call, &given)?;
    let master = Redactor::default().text(merged.conf.get(&key::MASTER).unwrap_or_default());
    let no_manager = || {
        Error::new(format!("the master `{master}` has no cluster to show"))
            .fix("pass --master with yarn, spark://HOST:PORT or k8s://URL")
    };
    let shape = probe::detect(&inputs, &merged).ok_or_else(no_manager)??;
    match arguments.format {
        ReportFormat::Text => terminal::print(&report::text(&shape, &master, terminal::stdout_width())),
        ReportFormat::Json => terminal::print_bytes(report::json(&shape, &master).as_bytes()),
    }
}
