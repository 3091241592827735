//! `sparkrig completions`: scripts for the shells, which ask sparkrig itself what may come next.

use clap::{Args, Command, ValueEnum};

use super::call::Call;
use crate::base::error::Result;
use crate::completion::{self, Sources};
use crate::spark::line::Program;
use crate::sys::terminal;

#[derive(Args)]
pub struct Arguments {
    /// The shell to print a script for
    shell: Shell,
}

#[derive(Clone, Copy, ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let script = match arguments.shell {
        Shell::Bash => include_str!("bash.template"),
        Shell::Zsh => include_str!("zsh.template"),
        Shell::Fish => include_str!("fish.template"),
    };
    let programs = format!("sparkrig {}", Program::ALL.map(Program::name).join(" "));
    terminal::print_bytes(script.replace("@PROGRAMS@", &programs).as_bytes())
}

/// What the scripts call, with the line so far.
pub fn complete(call: &Call, manual: &Command) -> Result<()> {
    let typed = call.words().get(1).map(|typed| typed.to_string_lossy()).unwrap_or_default();
    let sources = Sources {
        manual,
        library: &|file| call.library(file),
        version: &|| call.install(false).unwrap_or_default().version(),
    };
    terminal::print_bytes(completion::lines(&typed, sources).as_bytes())
}
