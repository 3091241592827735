//! Tells a launch that a script has led back to sparkrig from a new one that a running job makes.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use twox_hash::XxHash32;

use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::spark::line::{Line, Program};

/// Holds lines: the depth, the count and hash of the words last handed on, then each launcher tried.
pub const VARIABLE: &str = "SPARKRIG_NESTING";
/// Ends a loop whose script changes the words each time.
const MAX_DEPTH: u32 = 32;
/// With more words than this in front of those that it was given, a script has made a new launch.
const MAX_ADDED_WORDS: usize = 256;

pub struct Nesting {
    depth: u32,
    /// What, beside its words, stays the same along one launch.
    context: u32,
    /// The launchers that this same launch has been handed to.
    pub tried: Vec<PathBuf>,
}

impl Nesting {
    pub fn read(program: Program, words: &[OsString], env: &Env) -> Result<Self> {
        // A Python job's own launch has the job's gateway in its environment.
        let gateway = env.raw("PYSPARK_GATEWAY_PORT").unwrap_or_default();
        let context =
            XxHash32::oneshot(Line::split(program, words, |_| None).kind.is_shell().into(), gateway.as_bytes());
        let mut lines =
            env.raw(VARIABLE).unwrap_or_default().as_bytes().split(|&byte| byte == b'\n').map(OsStr::from_bytes);
        let mut number = || lines.next()?.to_str()?.parse::<u32>().ok();
        let depth = number().unwrap_or(0);
        let count = number();
        let sent = number();
        if depth >= MAX_DEPTH {
            let error = Error::new(format!(
                "this launch is {depth} launches deep, so a launcher seems to lead back to sparkrig"
            ));
            return Err(error.fix("set SPARKRIG_SPARK_SUBMIT to the path of Spark's own spark-submit"));
        }
        // A script may add words of its own at either end.
        let is_same_launch =
            count.zip(sent).is_some_and(|(count, sent)| contains_words(context, words, count as usize, sent));
        let tried = if is_same_launch { lines.map(PathBuf::from).collect() } else { Vec::new() };
        Ok(Self { depth, context, tried })
    }

    /// The variable's value for a launcher that is handed these words.
    pub fn for_launcher(&self, launcher: &Path, words: &[OsString]) -> OsString {
        let numbers =
            [self.depth + 1, words.len() as u32, hash(self.context, words)].map(|number| number.to_string().into());
        let tried = self.tried.iter().map(PathBuf::as_path).chain([launcher]).map(OsString::from);
        numbers.into_iter().chain(tried).collect::<Vec<_>>().join("\n".as_ref())
    }
}

fn hash(context: u32, words: &[OsString]) -> u32 {
    words.iter().fold(context, |seed, word| XxHash32::oneshot(seed, word.as_bytes()))
}

/// Whether some `count` words in a row have this hash.
fn contains_words(context: u32, words: &[OsString], count: usize, sent: u32) -> bool {
    let mut runs = (0..=MAX_ADDED_WORDS).map_while(|start| words.get(start..start + count));
    runs.any(|run| hash(context, run) == sent)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_words_among_those_that_a_script_added() {
        let words: Vec<OsString> = (0..400).map(|number| number.to_string().into()).collect();
        for run in [0..0, 0..400, 0..5, 20..70, MAX_ADDED_WORDS..400] {
            let sent = hash(7, &words[run.clone()]);
            assert!(contains_words(7, &words, run.len(), sent));
            assert!(!contains_words(8, &words, run.len(), sent));
            assert!(!contains_words(7, &words, run.len() + 1, sent));
        }
    }
}
