//! `sparkrig completions`: scripts for the shells, which ask sparkrig itself what may come next.

use clap::{Args, ValueEnum};

use crate::base::error::Result;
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
