//! A launch, or its dry run.

use std::path::Path;
use std::process::ExitCode;

use super::call::Call;
use super::format::Format;
use super::options::Options;
use super::{print, subcommand};
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::launch::exec::{self, Nesting};
use crate::launch::output::trace;
use crate::launch::pass_through::{self, DryRun};
use crate::launch::plan::Plan;
use crate::launch::shown::ShownPlan;
use crate::launch::{choices, mistyped};
use crate::merge::{Choices, Purpose};
use crate::spark::line::Line;
use crate::sys::{files, terminal};
use crate::{export, launch, session};

/// A call that names no subcommand.
pub fn main(call: &Call, nesting: &Nesting) -> Result<ExitCode> {
    let line = call.line();
    let is_planned = !nesting.tried.is_empty();
    if is_planned || call.env.is_on("SPARKRIG_DISABLE") {
        // Nothing else is read, so that no error in it can stop the launch.
        let options = if pass_through::asks_for_dry_run(&line) { Options::of(&line)? } else { Options::default() };
        return untouched(call, &line, &options, pass_through::ignored(&line, &call.env, is_planned), nesting);
    }
    let options = Options::of(&line)?;
    if !line.program.is_shell() && (line.has("--help") || call.words().is_empty()) {
        subcommand::help(None)?;
        return Ok(u8::from(call.words().is_empty()).into());
    }
    if line.has("--version") && call.shim.is_none() && options.format.is_none() {
        terminal::print(concat!("sparkrig ", env!("CARGO_PKG_VERSION"), "\n"))?;
        if call.launcher(&[]).is_err() {
            return Ok(ExitCode::SUCCESS);
        }
    }
    if ["--version", "--help", "--usage-error"].iter().any(|name| line.has(name)) {
        return untouched(call, &choices::without_variables(line), &options, None, nesting);
    }
    if call.shim.is_none()
        && let Some(word) = mistyped::bare_name(&line, call.first_word().unwrap_or_default())
        && !Path::new(word).is_file()
    {
        mistyped::refuse(word, &call.library(options.profiles_file.clone()), &subcommand::names())?;
    }
    let status = run(call, line, &options, options.typed()?, nesting)?;
    Ok(if session::is_python_waiting(&call.env) { ExitCode::FAILURE } else { status })
}

pub fn run(call: &Call, line: Line, options: &Options, typed: Choices, nesting: &Nesting) -> Result<ExitCode> {
    if let Some(Format::Toml) = options.format {
        return as_job(call, line, typed);
    }
    let (line, choices) = choices::complete(line, typed, &call.env)?;
    let request = call.request(line, choices)?;
    let starts_application = request.choices.purpose == Purpose::Application;
    let Plan { shown: mut plan, command, recorded } = launch::prepare(launch::read(request)?)?;
    let Some(launcher) = command.launcher.as_deref().filter(|_| !options.dry_run) else {
        return print::plan(&plan, options.format.unwrap_or_default());
    };
    if session::kept::is_asked(&call.env) && !plan.has_error() {
        let answer = session::kept::answer(&plan, &command, &call.env)?;
        if answer.note.is_some() {
            plan.notes.extend(answer.note);
            print_trace(call, options, &plan, starts_application);
        }
        return terminal::print_bytes(answer.json.as_bytes()).map(|()| ExitCode::SUCCESS);
    }
    print_trace(call, options, &plan, starts_application);
    if plan.has_error() {
        recorded.into_iter().for_each(exec::record_refusal);
        let fix = "fix the errors above, or silence a check with --allow CHECK";
        return Err(Error::new("nothing was launched").fix(fix));
    }
    match exec::command(&command, launcher, nesting, recorded)? {}
}

fn print_trace(call: &Call, options: &Options, plan: &ShownPlan, starts_application: bool) {
    let columns = terminal::stderr_width();
    let trace = match (starts_application, options.is_quiet(&call.env)) {
        (true, false) => trace::trace(plan, columns),
        (true, true) => String::new(),
        (false, _) => trace::notes(plan, columns),
    };
    terminal::log(&(trace + &trace::findings(plan, columns)));
}

fn as_job(call: &Call, line: Line, typed: Choices) -> Result<ExitCode> {
    let (_, of_line) = choices::complete(line.with_words(&line.words), typed.clone(), &Env::default())?;
    let (line, choices) = choices::complete(line, typed, &call.env)?;
    let inputs = launch::read(call.request(line, choices)?)?;
    print::job(&export::job::as_job(&inputs, &of_line, &files::working_folder()?)?)
}

fn untouched(call: &Call, line: &Line, options: &Options, note: Option<String>, nesting: &Nesting) -> Result<ExitCode> {
    let launcher = call.launcher(&nesting.tried);
    if !options.dry_run {
        print::notes(&note);
        return Err(exec::untouched(&launcher?, line, &call.env, nesting));
    }
    let launcher = launcher.unwrap_or_else(|_| line.program.name().into());
    print::pass_through(&DryRun::new(&launcher, line, note), options.format.unwrap_or_default())?;
    Ok(ExitCode::SUCCESS)
}
