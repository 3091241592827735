//! Tells a launch that a script has led back to sparkrig from a new one that a running job makes.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use twox_hash::XxHash32;

use crate::env::Env;
use crate::error::{Error, Result};
use crate::spark::line::{Line, Program};

/// Holds lines: the depth, the count and hash of the words last handed on, then each launcher tried.
pub const VARIABLE: &str = "SPARKRIG_TRAIL";
/// Ends a circle whose script changes the words each time round.
const DEEPEST: u32 = 32;

pub struct Trail {
    depth: u32,
    /// What, beside its words, stays the same along one launch.
    context: u32,
    /// The launchers that this same launch has been handed to.
    pub tried: Vec<PathBuf>,
}

impl Trail {
    pub fn read(program: Program, words: &[OsString], env: &Env) -> Result<Self> {
        // A Python job's own launch has the job's gateway in its environment.
        let gateway = env.raw("PYSPARK_GATEWAY_PORT").unwrap_or_default();
        let context =
            XxHash32::oneshot(Line::split(program, words, |_| None).kind.is_shell().into(), gateway.as_bytes());
        let mut lines =
            env.raw(VARIABLE).unwrap_or_default().as_bytes().split(|&byte| byte == b'\n').map(OsStr::from_bytes);
        let [depth, count, sent] = [(); 3].map(|()| lines.next().and_then(|line| line.to_str()?.parse::<u32>().ok()));
        let depth = depth.unwrap_or(0);
        if depth >= DEEPEST {
            let error = Error::new(format!(
                "this launch is {depth} launches deep, so a launcher seems to lead back to sparkrig"
            ));
            return Err(error.fix("set SPARKRIG_SPARK_SUBMIT to the path of Spark's own spark-submit"));
        }
        // A script may add words of its own at either end.
        let is_same_launch = count.is_some_and(|count| {
            (0..=words.len())
                .filter_map(|start| words.get(start..start + count as usize))
                .any(|window| Some(hash(context, window)) == sent)
        });
        Ok(Self { depth, context, tried: lines.filter(|_| is_same_launch).map(PathBuf::from).collect() })
    }

    /// The variable's value for a launcher that is handed these words.
    pub fn onward(&self, launcher: &Path, words: &[OsString]) -> OsString {
        let numbers =
            [self.depth + 1, words.len() as u32, hash(self.context, words)].map(|number| number.to_string().into());
        let tried = self.tried.iter().map(PathBuf::as_path).chain([launcher]).map(OsString::from);
        numbers.into_iter().chain(tried).collect::<Vec<_>>().join("\n".as_ref())
    }
}

fn hash(context: u32, words: &[OsString]) -> u32 {
    words.iter().fold(context, |seed, word| XxHash32::oneshot(seed, word.as_bytes()))
}
