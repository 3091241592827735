//! Reads the plain parts of a shell script that stands in front of Spark's launcher, without running it.

use std::collections::HashMap;
use std::path::PathBuf;

use super::line::Program;
use crate::env::{Env, is_variable_name};

const LOCATING: [&str; 2] = ["SPARK_HOME", "SPARK_CONF_DIR"];

#[derive(Debug, Default, PartialEq)]
pub struct Wrapper {
    pub exports: Vec<(String, String)>,
    /// The launcher that it hands the line to.
    pub target: Option<PathBuf>,
    pub adds_options: bool,
    /// It may locate Spark in a way that cannot be read: in a file that it sources, or by a condition or a command.
    pub is_opaque: bool,
}

impl Wrapper {
    pub fn read(script: &str, env: &Env) -> Self {
        let mut reader = Reader { env, variables: HashMap::new(), depth: 0, wrapper: Self::default() };
        for line in script.replace("\\\n", " ").lines() {
            match shell_words::split(line) {
                Ok(words) => reader.line(&words),
                Err(_) => reader.wrapper.is_opaque = true,
            }
        }
        reader.wrapper
    }
}

struct Reader<'a> {
    env: &'a Env,
    /// `None` where the value cannot be read.
    variables: HashMap<String, Option<String>>,
    /// Of the blocks that a line is in.
    depth: usize,
    wrapper: Wrapper,
}

impl Reader<'_> {
    fn line(&mut self, words: &[String]) {
        let bare = || words.iter().map(|word| word.trim_end_matches(';'));
        let opened = bare().filter(|word| ["if", "case", "do", "{"].contains(word) || word.ends_with("(){")).count();
        let is_certain = self.depth + opened == 0 && !bare().any(|word| word == "&&" || word == "||");
        self.depth = (self.depth + opened)
            .saturating_sub(bare().filter(|word| ["fi", "esac", "done", "}"].contains(word)).count());
        let starts_command = |at: usize| {
            at == 0 || words[at - 1].ends_with(';') || ["then", "else", "do", "&&", "||"].contains(&&*words[at - 1])
        };
        self.wrapper.is_opaque |=
            bare().enumerate().any(|(at, word)| [".", "source", "eval"].contains(&word) && starts_command(at));

        let call = bare().position(|word| word == "$@" || word == "${@}");
        let exports = call.is_some() || bare().next() == Some("export");
        for word in bare() {
            match word.split_once('=').filter(|(name, _)| is_variable_name(name)) {
                Some((name, value)) => self.assign(name, self.expand(value).filter(|_| is_certain), exports),
                None if exports && self.variables.contains_key(word) => self.assign(word, self.value(word), true),
                None => {}
            }
        }
        let is_launcher = |word: &&str| {
            word.rsplit('/').next().is_some_and(|name| name == "sparkrig" || Program::named(name).is_some())
        };
        if let Some((at, launcher)) = bare().take(call.unwrap_or(0)).enumerate().find(|(_, word)| is_launcher(word)) {
            self.wrapper.target = self.expand(launcher).filter(|_| is_certain).map(PathBuf::from);
            self.wrapper.adds_options |= bare()
                .skip(at + 1)
                .any(|word| word.starts_with('-') || word.starts_with('$') && word != "$@" && word != "${@}");
        }
    }

    fn assign(&mut self, name: &str, value: Option<String>, exports: bool) {
        self.wrapper.is_opaque |= value.is_none() && LOCATING.contains(&name);
        if exports || self.env.raw(name).is_some() {
            self.wrapper.exports.retain(|(earlier, _)| earlier != name);
            self.wrapper.exports.extend(value.clone().map(|value| (name.to_owned(), value)));
        }
        self.variables.insert(name.to_owned(), value);
    }

    fn value(&self, name: &str) -> Option<String> {
        self.variables.get(name).cloned().unwrap_or_else(|| Some(self.env.text(name).unwrap_or_default().to_owned()))
    }

    /// Expands `$NAME`, `${NAME}` and `${NAME:-default}`; `None` for anything else that a shell would act on.
    fn expand(&self, word: &str) -> Option<String> {
        let Some((before, rest)) = word.split_once('$') else {
            return (!word.contains(['`', '~', '('])).then(|| word.to_owned());
        };
        let (inside, after) = match rest.strip_prefix('{') {
            Some(braced) => braced.split_once('}')?,
            None => rest.split_at(rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len())),
        };
        let (name, default) = inside.split_once(":-").or(inside.split_once('-')).unwrap_or((inside, ""));
        let value = self.value(name).filter(|_| is_variable_name(name) && !name.starts_with("BASH"))?;
        Some(
            [self.expand(before)?, if value.is_empty() { self.expand(default)? } else { value }, self.expand(after)?]
                .concat(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(script: &str) -> Wrapper {
        Wrapper::read(script, &Env::default())
    }

    #[test]
    fn follows_plain_variables_to_the_launcher() {
        let wrapper = read(
            "#!/bin/sh\nLIB=/usr/lib\nexport SPARK_HOME=${SPARK_HOME:-$LIB/spark}\nexec \"$SPARK_HOME\"/bin/spark-submit \"$@\"\n",
        );
        let exports = vec![("SPARK_HOME".into(), "/usr/lib/spark".into())];
        assert_eq!(
            wrapper,
            Wrapper { exports, target: Some("/usr/lib/spark/bin/spark-submit".into()), ..Wrapper::default() }
        );
    }

    #[test]
    fn does_not_guess_at_conditions_commands_or_other_files() {
        for line in [
            ". /etc/default/spark",
            "export SPARK_HOME=$(locate)",
            "if [ -d /a ]; then\nSPARK_CONF_DIR=/a\nfi",
            "[ -f x ] && . x",
        ] {
            assert!(read(line).is_opaque, "{line}");
        }
    }

    #[test]
    fn sees_options_that_the_script_adds() {
        assert!(read("exec /opt/spark/bin/spark-submit \\\n --executor-memory 2g \"$@\"").adds_options);
    }
}
