//! `sparkrig profiles`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::call::Call;
use super::format::ReportFormat;
use super::options;
use crate::base::diagnostic;
use crate::base::error::Result;
use crate::inspect::judge::{inspect, resolve};
use crate::inspect::{json, screen};
use crate::launch::{self, choices};
use crate::merge::{Action, Choices, Destination};
use crate::spark::line::Line;
use crate::sys::terminal;

#[derive(Args)]
pub struct Arguments {
    /// The profiles or the job to show, with all that they build on; list them with commas
    name: Option<String>,
    /// One more profiles file, the strongest
    #[arg(long, value_name = "FILE")]
    profiles_file: Option<PathBuf>,
    /// Set a variable, as a launch would
    #[arg(long, value_name = "NAME=VALUE")]
    var: Vec<String>,
    /// Show and check for this Spark
    #[arg(long, value_name = "VERSION", value_parser = options::spark_version)]
    spark_version: Option<String>,
    /// What to print
    #[arg(long, default_value = "text")]
    format: ReportFormat,
}

pub fn run(call: &Call, arguments: &Arguments) -> Result<ExitCode> {
    let choices = Choices {
        action: Action::Inspect,
        destination: Destination::Unknown,
        profiles_file: choices::profiles_file(arguments.profiles_file.clone(), &call.env),
        vars: choices::variables(&arguments.var, "--var")?,
        spark_version: arguments.spark_version.clone(),
        ..Choices::default()
    };
    let inputs = launch::read(call.request(Line::default(), choices)?)?;
    let library = &inputs.profiles.library;
    let inspection = inspect(&inputs);
    let findings = inspection.all_findings();
    let names = arguments.name.as_ref().map(|names| choices::names_in(std::slice::from_ref(names)));
    let resolved = names.map(|names| resolve(&inputs, names)).transpose()?;
    let columns = terminal::stdout_width();
    match (arguments.format, &resolved) {
        (ReportFormat::Text, None) => terminal::print(&screen::list(library, columns))?,
        (ReportFormat::Text, Some(resolved)) => terminal::print(&screen::resolved(library, resolved, columns))?,
        (ReportFormat::Json, None) => terminal::print_bytes(json::list(library, &findings).as_bytes())?,
        (ReportFormat::Json, Some(resolved)) => terminal::print_bytes(json::resolved(resolved, &findings).as_bytes())?,
    }

    let columns = terminal::stderr_width();
    for note in resolved.iter().flat_map(|resolved| &resolved.notes).chain(&inspection.notes) {
        terminal::log(&diagnostic::note(note, columns));
    }
    if let ReportFormat::Text = arguments.format {
        inspection.errors().for_each(|error| terminal::log(&diagnostic::error(&error, columns)));
        inspection.findings.iter().for_each(|finding| terminal::log(&diagnostic::finding(finding, columns)));
    }
    Ok(u8::from(!findings.is_empty()).into())
}
