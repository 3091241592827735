//! `sparkrig run`.

use std::ffi::OsStr;
use std::process::ExitCode;

use super::call::Call;
use super::options::Options;
use super::{subcommand, submit};
use crate::base::error::{Error, Result};
use crate::each::{Launches, Values};
use crate::launch::choices::variables;
use crate::launch::exec::Nesting;
use crate::launch::words::{self, RUN, Words};
use crate::merge::Choices;

pub fn run(call: &Call, nesting: &Nesting) -> Result<ExitCode> {
    let words = Words::split(&call.words()[1..]);
    let Some(options) = read_options(RUN, &words)? else { return Ok(ExitCode::SUCCESS) };
    let Some(job) = &words.job else {
        return Err(Error::new("`sparkrig run` needs the name of a job").fix("`sparkrig profiles` lists the jobs"));
    };
    if call.env.is_on("SPARKRIG_DISABLE") {
        return Err(Error::new("SPARKRIG_DISABLE is set, and a job cannot run without its profiles")
            .fix("unset it; `sparkrig run JOB --dry-run --format shell` then prints a line for plain spark-submit"));
    }
    if !options.each.is_empty() {
        return run_each(job, &words, &options);
    }
    let job = Some(job.to_string_lossy().into_owned());
    let typed = Choices { job, more_arguments: words.arguments.unwrap_or_default(), ..options.typed()? };
    submit::run(call, words::line(&words.options), &options, typed, nesting)
}

fn run_each(job: &OsStr, words: &Words, options: &Options) -> Result<ExitCode> {
    let [each] = &options.each[..] else {
        return Err(Error::new("--each is given twice").fix("give it once, and list all values with commas"));
    };
    let values = Values::parse(each)?;
    if variables(&options.var, "--var")?.iter().any(|given| given.name == values.name) {
        return Err(Error::new(format!("--var and --each both set `{}`", values.name)).fix("remove the --var"));
    }
    let launches = Launches {
        values,
        words: [vec![job.to_owned()], words.options_without(&["--each", "--keep-going"])].concat(),
        arguments: words.arguments.clone().unwrap_or_default(),
        keeps_going: options.keep_going,
    };
    if options.dry_run {
        return Ok(u8::from(!launches.dry_run()?).into());
    }
    launches.run().map(|()| ExitCode::SUCCESS)
}

/// For a subcommand that takes a launch's options. `None` once its help has been printed.
pub fn read_options(name: &str, words: &Words) -> Result<Option<Options>> {
    words.refuse_stray(subcommand::option_names)?;
    let line = words::line(&words.options);
    let options = Options::of(&line)?;
    if line.has("--help") {
        return subcommand::help(Some(name)).map(|()| None);
    }
    words::refuse_unrunnable(&line, name)?;
    Ok(Some(options))
}
