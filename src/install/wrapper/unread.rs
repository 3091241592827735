//! What the words of a script show, where its meaning is not known.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::commands::{self, Command, SUBMIT_CLASS, file_name};
use crate::spark::line::Program;
use crate::spark::options::SparkOption;

/// These start a program as another user, in a container, on another machine or in another session.
const DETACHING_PROGRAMS: &str = "sudo doas su ksu dzdo pbrun pkexec runuser gosu su-exec setpriv chpst systemd-run \
    docker docker-compose podman nerdctl kubectl oc singularity apptainer bwrap firejail unshare nsenter chroot ssh srun \
    daemon daemonize start-stop-daemon screen tmux";
/// These look at the script's arguments, and start nothing.
const READING_ARGUMENTS: [&str; 7] = ["", "for", "case", "[", "[[", "test", "set"];

/// A script in front of Spark that has none of the known shapes.
#[derive(Clone, Debug)]
pub struct Unread {
    pub path: PathBuf,
    /// The only launcher that it names, by its whole path. It tells which Spark's rules apply.
    pub launcher: Option<PathBuf>,
    /// The keys that it names, itself or by one of Spark's options.
    pub keys: BTreeSet<String>,
    pub names_properties_file: bool,
    /// It may start Spark where this user's open files cannot be read.
    pub may_detach: bool,
}

impl Unread {
    pub fn new(path: &Path, text: &str) -> Self {
        let mut commands = commands::split(text);
        commands.retain(|command| !command.prints());
        let names = || commands.iter().flat_map(Command::names);
        let keys = names().filter_map(|name| match SparkOption::named(name) {
            Some(option) => option.key,
            None => name.starts_with("spark.").then_some(name),
        });
        let detaches = |command: &Command| {
            let is_detaching = |name: &str| DETACHING_PROGRAMS.split(' ').any(|program| program == file_name(name));
            command.names().any(is_detaching) && (command.holds_arguments() || command.names().any(is_launcher))
        };
        let may_detach = commands.iter().any(detaches);
        let launchers: BTreeSet<&str> = names().filter(|name| is_launcher(name) && *name != SUBMIT_CLASS).collect();
        let is_certain = launchers.len() == 1 && !may_detach && names().all(|name| name != "SPARK_HOME");
        let words = commands.iter().flat_map(|command| &command.words);
        let is_whole = |path: &str| words.clone().any(|word| word.contains(path) && !word.contains('$'));
        let launcher = launchers.first().filter(|path| is_certain && path.starts_with('/') && is_whole(path));
        let launcher = launcher.map(PathBuf::from);
        Self {
            path: path.to_owned(),
            launcher,
            keys: keys.map(str::to_owned).collect(),
            names_properties_file: names().any(|name| name == "--properties-file"),
            may_detach,
        }
    }
}

pub fn may_start_spark(command: &Command) -> bool {
    let program = command.program().trim_start_matches('"');
    if command.prints() {
        false
    } else if [".", "source"].contains(&program) {
        !command.names().any(|name| name.ends_with("spark-env.sh"))
    } else if file_name(program).starts_with("python") && command.words.iter().any(|word| ["-c", "-"].contains(word)) {
        command.words.iter().any(|&word| word != "exec" && starts_a_program(word))
    } else {
        let hands_on_arguments = command.holds_arguments() && !READING_ARGUMENTS.contains(&program);
        let is_computed = program == "eval" || program.starts_with('$');
        // A here-document's lines may be code in another language.
        hands_on_arguments || is_computed || starts_a_program(program) || command.names().any(is_launcher)
    }
}

/// Of code in another language, such as Python.
pub fn starts_a_program(code: &str) -> bool {
    let lines = code.lines().filter(|line| !line.trim_start().starts_with('#'));
    lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric())).any(|word| {
        ["exec", "system", "subprocess", "popen"].contains(&word)
            || ["execv", "execl", "spawn"].iter().any(|start| word.starts_with(start))
    })
}

fn is_launcher(path: &str) -> bool {
    let name = file_name(path);
    ["spark-class", "spark2-submit", SUBMIT_CLASS].contains(&name) || Program::named(name).is_some()
}
