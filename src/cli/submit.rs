//! A launch, or its dry run.

use std::process::ExitCode;

use super::call::Call;
use super::format::Format;
use super::options::Options;
use super::print;
use crate::core::common::env::Env;
use crate::core::common::error::{Error, Result};
use crate::core::plan::Plan;
use crate::core::render::trace;
use crate::core::request::Choices;
use crate::core::spark::line::Line;
use crate::edge::host::terminal;
use crate::edge::launch::{self, Nesting};
use crate::planner;

pub fn run(call: &Call, line: Line, options: &Options, nesting: &Nesting) -> Result<ExitCode> {
    if let Some(Format::Toml) = options.format {
        return as_job(call, line, options);
    }
    let starts_application = !line.is_kill_or_status();
    let Plan { record, command } = planner::plan(call.request(line, options.choices()?)?)?;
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
    match launch::command(&command, launcher, nesting)? {}
}

fn as_job(call: &Call, line: Line, options: &Options) -> Result<ExitCode> {
    let (choices, typed) = (options.choices()?, Options::of(&line, &Env::default())?.choices()?);
    let typed = Choices { job: choices.job.clone(), vars: choices.vars.clone(), ..typed };
    print::job(&planner::as_job(call.request(line, choices)?, &typed)?)
}
