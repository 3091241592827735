//! Reads a script whose every command has a plain form: `set -e`, an assignment, an `export`, the sourcing of a file of
//! such commands, one of the blocks below, and at last a call that hands on `"$@"` and nothing else.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::commands::{self, Command, SUBMIT_CLASS, assignment, file_name, length_of_block};
use super::variables::Variables;
use crate::base::env::{Env, is_variable_name};

/// How Spark's own scripts start.
pub const FINDING_HOME: [&str; 2] =
    ["if [ -z $SPARK_HOME ]; then source $(dirname $0)/find-spark-home; fi", "source $(dirname $0)/find-spark-home"];
/// How Cloudera's scripts set `BIN_DIR` to their real folder. Some releases write `$DIR` for the link's folder.
const FOLLOWING_LINKS: &str = "SOURCE=$BASH_SOURCE[0]; BIN_DIR=$(dirname $SOURCE)
    while [ -h $SOURCE ]; do SOURCE=$(readlink $SOURCE); [[ $SOURCE != /* ]] && SOURCE=LINKS_FOLDER/$SOURCE
    BIN_DIR=$(cd -P $(dirname $SOURCE) && pwd); done; BIN_DIR=$(cd -P $(dirname $SOURCE) && pwd)";
/// Bigtop's search for a Java, which EMR, Dataproc and Cloudera ship too. It first sources a file of defaults.
const JAVA_FINDER: &str = "bigtop-detect-javahome";
const BIGTOP_DEFAULTS: &str = "${BIGTOP_DEFAULTS_DIR:-/etc/default}/bigtop-utils";
const ALL_ARGUMENTS: [&str; 3] = ["\"$@\"", "\"${@}\"", "${1+\"$@\"}"];
/// Also ends a file that sources itself.
const MAX_COMMANDS: usize = 200;

/// Where a script is, and how to get at the files around it.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub path: &'a Path,
    /// With links followed.
    pub real_path: &'a dyn Fn(&Path) -> Option<PathBuf>,
    pub text: &'a dyn Fn(&Path) -> Option<String>,
}

#[derive(Default)]
pub struct Plain {
    pub exports: BTreeMap<String, String>,
    /// The variables that it gives a value whatever they held, and not only a default.
    pub overwritten: BTreeSet<String>,
    /// The file that it sources to set `JAVA_HOME`, where that is not set.
    pub java_finder: Option<PathBuf>,
    /// The program that gets the line.
    pub target: PathBuf,
    /// That program is `spark-class`, and no script follows.
    pub calls_spark_class: bool,
    /// It finds Spark's home as Spark's own script does.
    pub finds_home: bool,
}

struct Reader<'a> {
    place: Place<'a>,
    variables: Variables<'a>,
    commands_read: usize,
    plain: Plain,
}

impl Plain {
    /// `None` unless every command is plain.
    pub fn read(commands: &[Command], place: Place, env: &Env) -> Option<Self> {
        let commands = match commands {
            [before @ .., last] if last.words == ["exit", "$?"] => before,
            all => all,
        };
        let (call, before) = commands.split_last()?;
        let variables = Variables::new(env, place.path);
        let mut reader = Reader { place, variables, commands_read: 0, plain: Self::default() };
        reader.read_all(before)?;
        reader.read_call(&call.words)?;
        Some(Self { exports: reader.variables.exports(), ..reader.plain })
    }
}

impl Reader<'_> {
    fn read_all(&mut self, mut commands: &[Command]) -> Option<()> {
        self.commands_read += commands.len();
        if self.commands_read > MAX_COMMANDS {
            return None;
        }
        while let Some(first) = commands.first() {
            let length = self.read_block(commands).or_else(|| self.read_command(&first.words).map(|()| 1))?;
            commands = &commands[length..];
        }
        Some(())
    }

    /// Gives the number of the block's commands.
    fn read_block(&mut self, commands: &[Command]) -> Option<usize> {
        if let Some(length) = FINDING_HOME.iter().find_map(|block| length_of_block(block, commands)) {
            self.plain.finds_home = true;
            return Some(length);
        }
        if let Some((length, files)) = choice_of_java_finder(commands) {
            let files = files.iter().map(|file| self.variables.expand(file)).collect::<Option<Vec<_>>>()?;
            let found = files.iter().find(|file| (self.place.real_path)(Path::new(file)).is_some());
            found.map_or(Some(()), |file| self.source(file))?;
            return Some(length);
        }
        let mut blocks = ["$DIR", "$BIN_DIR"].into_iter().map(|folder| FOLLOWING_LINKS.replace("LINKS_FOLDER", folder));
        let length = blocks.find_map(|block| length_of_block(&block, commands))?;
        let real_path = (self.place.real_path)(self.place.path)?;
        self.variables.assign("BIN_DIR", real_path.parent()?.to_str()?.to_owned());
        Some(length)
    }

    fn read_command(&mut self, words: &[&str]) -> Option<()> {
        match words {
            ["set", options @ ..] => options.iter().all(|option| is_harmless_option(option)).then_some(()),
            ["." | "source", file] => self.source(&self.variables.expand(file)?),
            ["export", words @ ..] => {
                // The shell expands all of these words before it assigns any.
                let is_bare = |word: &str| is_variable_name(word);
                let assigned = words.iter().filter(|word| !is_bare(word)).map(|word| self.value(word));
                for (name, value) in assigned.collect::<Option<Vec<_>>>()? {
                    self.variables.assign(name, value);
                }
                words.iter().filter_map(|word| word.split('=').next()).for_each(|name| self.variables.export(name));
                Some(())
            }
            _ => words.iter().try_for_each(|word| {
                let (name, value) = self.value(word)?;
                self.variables.assign(name, value);
                Some(())
            }),
        }
    }

    /// `None` unless the word is a plain assignment. `IFS` would change how later words are split.
    fn value<'w>(&mut self, word: &'w str) -> Option<(&'w str, String)> {
        let (name, value) = assignment(word).filter(|(name, _)| *name != "IFS")?;
        let default = value.trim_matches('"').strip_prefix(&format!("${{{name}:-"));
        if !default.is_some_and(|default| default.ends_with('}')) {
            self.plain.overwritten.insert(name.to_owned());
        }
        Some((name, self.variables.expand(value)?))
    }

    fn source(&mut self, file: &str) -> Option<()> {
        let text = (self.place.text)(Path::new(file)).filter(|_| file.starts_with('/'))?;
        let commands = commands::split(&text);
        if file_name(file) != JAVA_FINDER {
            return self.read_all(&commands);
        }
        if commands.iter().flat_map(Command::names).any(|name| name.starts_with("SPARK")) {
            return None;
        }
        if let Some(defaults) = (self.place.text)(Path::new(&self.variables.expand(BIGTOP_DEFAULTS)?)) {
            self.read_all(&commands::split(&defaults))?;
        }
        if self.variables.get("JAVA_HOME")?.is_empty() {
            self.plain.java_finder = Some(file.into());
        }
        Some(())
    }

    /// `[NAME=value] [exec] [env NAME=value] [INTERPRETER] PROGRAM [SparkSubmit] "$@"`.
    fn read_call(&mut self, words: &[&str]) -> Option<()> {
        let (_, words) = words.split_last().filter(|(last, _)| ALL_ARGUMENTS.contains(last))?;
        let (words, names_class) = words.strip_suffix(&[SUBMIT_CLASS]).map_or((words, false), |words| (words, true));
        let (program, before) = words.split_last()?;
        let target = self.variables.expand(program)?;
        // Spark's own script has found a home that we have not filled in, so its target is known only as `spark-class`.
        if names_class != (file_name(&target) == "spark-class") || self.plain.finds_home && !names_class {
            return None;
        }
        let exports: Vec<&str> = before.iter().copied().filter(|word| !only_starts_program(word)).collect();
        if !exports.iter().all(|word| assignment(word).is_some()) {
            return None;
        }
        self.plain.target = target.into();
        self.plain.calls_spark_class = names_class;
        // The words after `env` are expanded before any assignment, and those before the program one after the other.
        let first = before.iter().take_while(|word| assignment(word).is_some()).count();
        let (leading, of_env) = exports.split_at(first);
        if !leading.is_empty() && !of_env.is_empty() {
            return None;
        }
        leading.iter().try_for_each(|word| self.read_command(&["export", word]))?;
        self.read_command(&[&["export"], of_env].concat())
    }
}

/// Bigtop's `if [ -e FILE ]; then . FILE; elif ...; fi`: the number of its commands, and its files in order.
fn choice_of_java_finder<'a>(commands: &[Command<'a>]) -> Option<(usize, Vec<&'a str>)> {
    let length = 1 + commands.iter().position(|command| command.words == ["fi"])?;
    let words: Vec<&str> = commands[..length - 1].iter().flat_map(|command| command.words.iter().copied()).collect();
    let files = words.chunks(8).map(|branch| match *branch {
        ["if" | "elif", "[", "-e" | "-f", tested, "]", "then", "." | "source", file] if file == tested => {
            file.trim_matches('"').ends_with(JAVA_FINDER).then_some(file)
        }
        _ => None,
    });
    Some((length, files.collect::<Option<_>>()?))
}

/// Of `set` and of the `#!` line. These change neither a variable nor the arguments.
pub fn is_harmless_option(word: &str) -> bool {
    let letters = word.strip_prefix(['-', '+']).filter(|letters| !letters.is_empty());
    letters.is_some_and(|letters| letters.chars().all(|letter| "euxoE".contains(letter)))
        || ["pipefail", "errexit", "nounset", "xtrace"].contains(&word)
}

fn only_starts_program(word: &str) -> bool {
    let name = file_name(word.trim_matches(['"', '\'']));
    !word.contains('=') && (["exec", "env", "sh", "bash"].contains(&name) || name.starts_with("python"))
}
