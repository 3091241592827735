//! The subcommands, and the manual that covers them with both programs' options.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::Styles;
use clap::{Arg, ArgAction, Args, Command, Parser};

use super::call::Call;
use super::options::{Options, usage_error};
use super::{cluster, completions, diff, doctor, history, init, profiles, review, size, warm};
use crate::base::error::{Error, Result};
use crate::base::prose::{excerpt, instead};
use crate::base::text::paragraph;
use crate::install::shims;
use crate::spark::options::{OPTIONS, Scope, SparkOption};
use crate::spark::version::Version;
use crate::sys::terminal;

/// The hidden command that the completion scripts call.
pub const COMPLETE: &str = "__complete";

#[derive(Parser)]
#[command(name = "sparkrig", disable_help_subcommand = true)]
enum Subcommand {
    /// Launch a job that a profiles file defines
    Run(RunArguments),
    /// Run a program, such as pytest, so that each Spark in it goes through sparkrig
    Exec(ExecArguments),
    /// Print the variables that do the same for a shell or a kernel
    Env(EnvArguments),
    /// Write a first sparkrig.toml here
    Init,
    /// List, show and check the profiles and jobs
    Profiles(profiles::Arguments),
    /// Show how each job and profile differs from a git revision
    Diff(diff::Arguments),
    /// Show this machine's Spark, Java and Python, and whether Spark could start
    Doctor(doctor::Arguments),
    /// Make local launches start faster, or stop the servers of keep-warm
    Warm(warm::Arguments),
    /// Show the detected cluster: its nodes, its limits and your share
    Cluster(cluster::Arguments),
    /// Work out executor sizes for a cluster's shape; needs no Spark
    Size(size::Arguments),
    /// Show why a run failed or was slow, or compare two runs
    Review(review::Arguments),
    /// List your recent runs, with their outcomes, sizes and costs
    History(history::Arguments),
    /// Link Spark's program names to sparkrig, for cron and Airflow
    Shims {
        /// The folder for the links, which is made if need be
        dir: PathBuf,
    },
    /// Print a completion script
    Completions(completions::Arguments),
    /// Print this help, or a command's
    Help {
        /// The command to explain
        command: Option<String>,
    },
}

/// For the help alone. The line holds Spark's options, which clap would not read as Spark does.
#[derive(Args)]
#[command(
    override_usage = "sparkrig run JOB [OPTIONS] [-- MORE ARGUMENTS]",
    after_help = "It takes all the options that `sparkrig --help` lists, such as --profile, --var and --dry-run. \
                  Words after -- are added to the job's arguments."
)]
struct RunArguments {
    /// The name of a [job.NAME] table
    job: String,
}

/// For the help alone, as a job's are.
#[derive(Args)]
#[command(
    override_usage = "sparkrig exec [OPTIONS] -- COMMAND...",
    after_help = "It takes all the options that `sparkrig --help` lists, such as --profile and --conf. \
                  --dry-run shows what a session with an empty builder would get, and runs nothing."
)]
struct ExecArguments {
    /// The program and its arguments, such as pytest or python job.py
    #[arg(value_hint = clap::ValueHint::CommandName)]
    command: Vec<String>,
}

#[derive(Args)]
#[command(
    override_usage = "eval \"$(sparkrig env [OPTIONS])\"",
    after_help = "It takes all the options that `sparkrig --help` lists, such as --profile and --conf."
)]
struct EnvArguments {
    /// For a POSIX shell, or for a kernel's definition
    #[arg(long, default_value = "shell", value_parser = ["shell", "json"])]
    format: String,
}

pub fn is_named(word: &str) -> bool {
    <Subcommand as clap::Subcommand>::has_subcommand(word)
}

pub fn run(call: &Call) -> Result<ExitCode> {
    let done = match Subcommand::try_parse_from(&call.arguments) {
        Err(error) if error.use_stderr() => {
            Err(usage_error(&error).fix(format!("`sparkrig {} --help` lists its options", call.words()[0].display())))
        }
        Err(help) => terminal::print(&help.render().ansi().to_string()),
        Ok(Subcommand::Size(arguments)) => return size::run(call, &arguments),
        Ok(Subcommand::Profiles(arguments)) => return profiles::run(call, &arguments),
        // These take Spark's options too, so their lines are not read here.
        Ok(Subcommand::Run(_) | Subcommand::Exec(_) | Subcommand::Env(_)) => help(call.words()[0].to_str()),
        Ok(Subcommand::Diff(arguments)) => diff::run(call, &arguments),
        Ok(Subcommand::Cluster(arguments)) => cluster::run(call, &arguments),
        Ok(Subcommand::Help { command }) => help(command.as_deref()),
        Ok(Subcommand::Init) => init::run(),
        Ok(Subcommand::Shims { dir }) => shims::link(&dir),
        Ok(Subcommand::Doctor(arguments)) => return doctor::run(call, &arguments),
        Ok(Subcommand::Warm(arguments)) => warm::run(call, &arguments),
        Ok(Subcommand::Completions(arguments)) => completions::run(&arguments),
        Ok(Subcommand::Review(arguments)) => review::run(call, &arguments),
        Ok(Subcommand::History(arguments)) => history::run(call, &arguments),
    };
    done.map(|()| ExitCode::SUCCESS)
}

pub fn help(name: Option<&str>) -> Result<()> {
    let Some(name) = name else { return terminal::print(&overview().render_help().ansi().to_string()) };
    match Subcommand::try_parse_from(["sparkrig", name, "--help"]) {
        Err(help) if is_named(name) => terminal::print(&help.render().ansi().to_string()),
        _ => Err(Error::new(format!("there is no command `{}`", excerpt(name)))
            .fix(instead(name, names().iter().map(String::as_str)))),
    }
}

const EXAMPLES: &str = "  sparkrig --dry-run --master yarn job.py    Explain a launch
  sparkrig --watch job.py                    Launch, and explain a failure
  sparkrig --profile fast-sql job.py         Launch with a profile for speed
  sparkrig run orders --var day=2027-01-01   Launch a job from sparkrig.toml
  sparkrig exec --profile dev -- pytest      Give a test suite a profile
  sparkrig review last                       See why a run failed or was slow";

/// What `--help` prints. Whoever launches Spark knows its options, so they are only named.
fn overview() -> Command {
    let heading = *Styles::default().get_header();
    let sparks: Vec<_> = OPTIONS.iter().filter(|option| !option.help.is_empty()).map(|option| option.name).collect();
    let names = paragraph("  ", "  ", &sparks.join(" "), Some(80));
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{heading}Examples:{heading:#}\n{EXAMPLES}\n\n{{all-args}}\n\n\
         {heading}spark-submit's options:{heading:#}\n{names}\n\
         SPARKRIG_DISABLE=1 hands the line to Spark with nothing added."
    );
    let shorten = |option: Arg| {
        let is_sparks = sparks.contains(&option.get_id().as_str());
        let takes_value = option.get_action().takes_values();
        option.hide(is_sparks).hide_possible_values(takes_value)
    };
    manual().mut_args(shorten).help_template(template)
}

/// Help, the man page and completions are all made from this. It never parses a line.
pub fn manual() -> Command {
    let command = Command::new("sparkrig")
        .version(env!("CARGO_PKG_VERSION"))
        .override_usage("sparkrig [OPTIONS] APPLICATION [ITS ARGUMENTS]\n       sparkrig COMMAND ...")
        .disable_version_flag(true);
    let command = <Subcommand as clap::Subcommand>::augment_subcommands(Options::augment_args(command));
    let sparks = OPTIONS.iter().filter(|option| !option.help.is_empty()).map(argument);
    command.next_help_heading("spark-submit's options").args(sparks).about(env!("CARGO_PKG_DESCRIPTION")).long_about(None).after_help(
        "SPARKRIG_SPARK_SUBMIT names the real launcher, and SPARKRIG_DISABLE=1 hands it the line with nothing added. \
         The properties spark.sparkrig.profile, .cluster, .sizing, .sizeFrom, .historyServer and .var.NAME act as the options do.",
    )
}

pub fn option_names() -> Vec<String> {
    manual().get_arguments().filter_map(|option| Some(format!("--{}", option.get_long()?))).collect()
}

pub fn names() -> Vec<String> {
    manual().get_subcommands().map(|command| command.get_name().to_owned()).collect()
}

fn argument(option: &SparkOption) -> Arg {
    let scope =
        if option.scope == Scope::Everywhere { String::new() } else { format!(", {}", option.scope.describe()) };
    let since = if option.since == Version::OLDEST { String::new() } else { format!(" (from Spark {})", option.since) };
    let argument =
        Arg::new(option.name).long(&option.name[2..]).short(option.short.and_then(|short| short.chars().last()));
    let action = if option.value.is_some() { ArgAction::Set } else { ArgAction::SetTrue };
    argument.help(format!("{}{scope}{since}", option.help)).value_names(option.value).action(action)
}
