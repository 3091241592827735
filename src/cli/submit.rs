//! A launch, or its dry run.

use std::process::ExitCode;

use super::call::Call;
use super::format::Format;
use super::options::Options;
use super::print;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::launch::exec::{self, Nesting};
use crate::launch::output::trace;
use crate::launch::plan::Plan;
use crate::merge::{Choices, Purpose};
use crate::spark::line::Line;
use crate::sys::{files, terminal};
use crate::{export, launch};

pub fn run(call: &Call, line: Line, options: &Options, nesting: &Nesting) -> Result<ExitCode> {
    if let Some(Format::Toml) = options.format {
        return as_job(call, line, options);
    }
    let request = call.request(line, options.choices()?)?;
    let starts_application = request.choices.purpose == Purpose::Application;
    let Plan { record, command } = launch::prepare(launch::read(request)?)?;
    let Some(launcher) = (if options.dry_run { None } else { command.launcher.as_deref() }) else {
        return print::record(&record, options.format.unwrap_or_default());
    };
    let columns = terminal::stderr_width();
    let trace = match (starts_application, options.quiet) {
        (true, false) => trace::trace(&record, columns),
        (true, true) => String::new(),
        (false, _) => trace::notes(&record, columns),
    };
    terminal::log(&(trace + &trace::findings(&record, columns)));
    if record.has_error() {
        let fix = "fix the errors above, or silence a check with --allow CHECK";
        return Err(Error::new("nothing was launched").fix(fix));
    }
    match exec::command(&command, launcher, nesting)? {}
}

fn as_job(call: &Call, line: Line, options: &Options) -> Result<ExitCode> {
    let choices = options.choices()?;
    let typed = Options::of(&line, &Env::default())?.choices()?;
    let typed = Choices { job: choices.job.clone(), vars: choices.vars.clone(), ..typed };
    let inputs = launch::read(call.request(line, choices)?)?;
    print::job(&export::job::as_job(&inputs, &typed, &files::working_folder()?)?)
}
