//! Recognises the few real shapes of script in front of Spark. Any other script is unread, and nothing is claimed of it.

mod commands;
mod plain;
mod unread;
mod variables;

use std::path::Path;

pub use commands::SUBMIT_CLASS;
use commands::{Command, file_name, length_of_block};
use plain::{FINDING_HOME, is_harmless_option};
pub use plain::{Place, Plain};
pub use unread::Unread;
use variables::Variables;

use crate::base::env::Env;
use crate::spark::line::Program;

/// The file beside HDP's script, with the function that chooses among the installed Sparks.
pub const HDP_CHOOSER: &str = "spark-script-wrapper.sh";
const HDP: &str = r#"CURRENT_DIR=$(cd `dirname $0`; pwd); . $CURRENT_DIR/spark-script-wrapper.sh
    EXECUTABLE=$(find_script $0); exec $EXECUTABLE $@"#;
const SHELLS: [&str; 7] = ["sh", "bash", "dash", "ash", "ksh", "mksh", "zsh"];

pub enum Script {
    /// It hands its line to no other program, so it is itself the launcher.
    Last,
    /// Spark's own `pyspark`, `spark-shell` or `spark-sql`.
    SparksShell,
    PyenvShim,
    HdpChooser,
    Plain(Plain),
    Unread,
}

impl Script {
    pub fn recognise(text: &str, place: Place, env: &Env) -> Self {
        if !is_shell_script(text) || place.path.extension().is_some_and(|extension| extension == "py") {
            return if unread::starts_a_program(text) { Self::Unread } else { Self::Last };
        }
        let commands = commands::split(text);
        if is_sparks_shell(&commands, place.path) {
            Self::SparksShell
        } else if is_pyenv_shim(&commands) {
            Self::PyenvShim
        } else if length_of_block(HDP, &commands) == Some(commands.len()) {
            Self::HdpChooser
        } else if let Some(plain) = Plain::read(&commands, place, env).filter(|_| has_harmless_options(text)) {
            Self::Plain(plain)
        } else if commands.iter().any(unread::may_start_spark) {
            Self::Unread
        } else {
            Self::Last
        }
    }
}

/// Whether a script hands its arguments to a program called `sparkrig`.
pub fn calls_sparkrig(text: &str) -> bool {
    let is_sparkrig = |word: &&str| !word.contains('=') && file_name(word.trim_matches(['"', '\''])) == "sparkrig";
    let calls =
        |command: &Command| command.holds_arguments() && !command.prints() && command.words.iter().any(is_sparkrig);
    commands::split(text).iter().any(calls)
}

/// Whether an unread script gives a variable another value than it has, as far as its plain assignments show.
pub fn changes_variable(text: &str, name: &str, path: &Path, env: &Env) -> bool {
    let variables = Variables::new(env, path);
    let commands = commands::split(text);
    let assigned = commands.iter().flat_map(|command| &command.words).filter_map(|word| commands::assignment(word));
    let mut values = assigned.filter(|(other, _)| *other == name).filter_map(|(_, value)| variables.expand(value));
    values.any(|value| Some(Path::new(&value)) != env.path(name))
}

fn is_shell_script(text: &str) -> bool {
    let Some(interpreter) = text.lines().next().and_then(|line| line.strip_prefix("#!")) else { return true };
    interpreter.split_whitespace().any(|path| SHELLS.contains(&file_name(path)))
}

/// `#!/bin/bash -a` exports every variable, and `-l` loads the login's files.
fn has_harmless_options(text: &str) -> bool {
    let interpreter = text.lines().next().and_then(|line| line.strip_prefix("#!")).unwrap_or_default();
    interpreter
        .split_whitespace()
        .all(|word| !word.contains('=') && (!word.starts_with('-') || is_harmless_option(word)))
}

fn is_sparks_shell(commands: &[Command], path: &Path) -> bool {
    // HDP calls it `pyspark.distro`.
    let is_shell = path.file_stem().and_then(|name| Program::named(name.to_str()?)).is_some_and(Program::is_shell);
    is_shell && (0..commands.len()).any(|at| length_of_block(FINDING_HOME[0], &commands[at..]).is_some())
}

fn is_pyenv_shim(commands: &[Command]) -> bool {
    let calls_pyenv = |command: &Command| match command.words[..] {
        ["exec", pyenv, "exec", "\"$program\"", "\"$@\""] => file_name(pyenv.trim_matches('"')) == "pyenv",
        _ => false,
    };
    let is_edited = commands.iter().flat_map(|command| &command.words).any(|word| word.starts_with("SPARK"));
    commands.last().is_some_and(calls_pyenv) && !is_edited
}
