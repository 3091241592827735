//! `sparkrig profiles`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::call::Call;
use super::format::ReportFormat;
use super::options::{self, Options};
use crate::base::diagnostic;
use crate::base::error::{Error, Result};
use crate::base::finding::{Finding, Level};
use crate::base::prose::{excerpt, listed};
use crate::inspect::judge::{inspect, inspect_all};
use crate::inspect::{json, screen};
use crate::launch;
use crate::merge::{Action, Choices, Destination, Inputs};
use crate::profile::{Asked, Cause, FileError, Given, Library, Selection, facts};
use crate::settings::Owner;
use crate::spark::line::Line;
use crate::sys::terminal;

const MAX_FAULTS: usize = 50;
const TO_TRUST: &str = "if you trust it, name it with --profiles-file";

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
        profiles_file: Options::profiles_file(arguments.profiles_file.clone(), &call.env),
        vars: options::variables(&arguments.var, "--var")?,
        spark_version: arguments.spark_version.clone(),
        ..Choices::default()
    };
    let inputs = launch::read(call.request(Line::default(), choices)?)?;
    let inspection = inspect_all(&inputs);
    let invalid = inspection.faults(Cause::Invalid).cloned();
    let faults: Vec<FileError> = inputs.profiles.library.faults().chain(invalid).take(MAX_FAULTS).collect();
    // A file that was skipped was not checked, so it must not pass a team's CI.
    let skipped = &inputs.profiles.skipped;
    let findings = inspection.findings();

    let as_finding = |message: String, fix: &str| Finding {
        check: "profile-fault",
        level: Level::Error,
        key: None,
        message,
        fix: fix.to_owned(),
    };
    let all: Vec<Finding> = (skipped.iter().map(|reason| as_finding(reason.clone(), TO_TRUST)))
        .chain(faults.iter().map(|fault| as_finding(format!("{}: {}", fault.place, fault.message), &fault.fix)))
        .chain(findings.iter().cloned())
        .collect();
    let mut notes = print(&inputs, arguments, &all)?;
    notes.extend(inspection.faults(Cause::Circular).take(MAX_FAULTS).cloned());

    let columns = terminal::stderr_width();
    let note = |fault: &FileError| format!("a launch that uses this would stop at {}: {}", fault.place, fault.message);
    notes.iter().for_each(|fault| terminal::log(&diagnostic::note(&note(fault), columns)));
    for note in limits(&inputs.profiles.library, &inputs.choices.vars, &inspection.checked_alone) {
        terminal::log(&diagnostic::note(&note, columns));
    }
    if let ReportFormat::Text = arguments.format {
        let errors =
            skipped.iter().map(|reason| Error::new(reason).fix(TO_TRUST)).chain(faults.into_iter().map(Error::from));
        let errors = errors.map(|error| diagnostic::fault(&error, columns));
        terminal::log(
            &errors.chain(findings.iter().map(|found| diagnostic::finding(found, columns))).collect::<String>(),
        );
    }
    Ok(u8::from(!all.is_empty()).into())
}

/// What was checked less than the command line suggests.
fn limits(library: &Library, given: &[Given], checked_alone: &[Owner]) -> Vec<String> {
    let known = library.variable_names();
    let unused = given.iter().filter(|variable| !known.contains(&*variable.name));
    let mut notes: Vec<_> =
        unused.map(|variable| format!("no file uses the variable `{}`", excerpt(&variable.name))).collect();
    if !checked_alone.is_empty() {
        let names = listed(checked_alone);
        notes
            .push(format!("the chains of `extends` are too long, so these were not checked with their bases: {names}"));
    }
    notes
}

/// Prints the list, or what the named profiles come to. Gives what a launch with them would still lack.
fn print(inputs: &Inputs, arguments: &Arguments, findings: &[Finding]) -> Result<Vec<FileError>> {
    let library = &inputs.profiles.library;
    let context = inputs.context();
    let columns = terminal::stdout_width();
    let Some(names) = &arguments.name else {
        match arguments.format {
            ReportFormat::Text => terminal::print(&screen::list(library, columns))?,
            ReportFormat::Json => terminal::print_bytes(json::list(library, findings).as_bytes())?,
        }
        return Ok(Vec::new());
    };
    let mut profiles = options::listed(std::slice::from_ref(names));
    let is_job = |name: &String| library.jobs.contains_key(name) && !library.profiles.contains_key(name);
    let job = profiles.iter().position(is_job).map(|at| profiles.remove(at));
    if profiles.iter().any(is_job) {
        return Err(Error::new("`sparkrig profiles` takes one job at a time").fix("name one job, and any profiles"));
    }
    let selection =
        Selection::new(library, Asked { job: job.as_deref(), profiles: &profiles, cluster: None }, &context)?;
    if let Some(obstacle) = selection.obstacles.iter().find(|obstacle| obstacle.cause == Cause::Invalid) {
        return Err(obstacle.fault.clone().into());
    }
    let facts = facts(library, &selection, &context);
    let record = inspect(inputs, selection.clone())?;
    match arguments.format {
        ReportFormat::Text => terminal::print(&screen::resolved(library, &record, &facts, columns))?,
        ReportFormat::Json => terminal::print_bytes(json::resolved(&record, &facts, findings).as_bytes())?,
    }
    let unmet = selection.obstacles.into_iter().filter(|obstacle| obstacle.cause == Cause::OtherSpark);
    Ok(unmet.map(|obstacle| obstacle.fault).collect())
}
