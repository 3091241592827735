//! Why one request to a cluster manager failed.

use std::{fmt, io};

use crate::base::error::Error;
use crate::base::secret::Redactor;

pub const MAX_REPLY_BYTES: u64 = 512 << 20;
const MAX_LINE_LENGTH: usize = 240;

pub type Answer<T> = Result<T, DetectError>;

#[derive(Clone, Debug, PartialEq)]
pub enum DetectError {
    Timeout,
    TooLarge,
    /// The reply is not what this names: "a list of nodes".
    Unexpected(&'static str),
    /// A helper program failed, with this last line of standard error.
    Program {
        status: Option<i32>,
        said: String,
    },
    /// Kubernetes does not let this user see it.
    Forbidden(String),
    /// Kubernetes has no such object.
    NotFound(String),
    Other(String),
}

impl fmt::Display for DetectError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Timeout => f.write_str("no answer within 2 seconds"),
            Self::TooLarge => write!(f, "the reply is over {} MiB", MAX_REPLY_BYTES >> 20),
            Self::Unexpected(expected) => write!(f, "the reply is not {expected}"),
            Self::Program { said, .. } | Self::Forbidden(said) | Self::NotFound(said) => f.write_str(&one_line(said)),
            Self::Other(cause) => f.write_str(cause),
        }
    }
}

impl From<io::Error> for DetectError {
    fn from(cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::TimedOut => Self::Timeout,
            io::ErrorKind::FileTooLarge => Self::TooLarge,
            io::ErrorKind::ConnectionRefused => Self::Other("connection refused".into()),
            _ => Self::Other(one_line(&cause.to_string())),
        }
    }
}

impl From<DetectError> for Error {
    fn from(error: DetectError) -> Self {
        Self::new(error.to_string())
    }
}

/// Another program's words, made fit for one line of a job's log.
pub fn one_line(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut line: Vec<char> = Redactor::new(None).text(&line).chars().collect();
    if line.len() > MAX_LINE_LENGTH {
        // The start tells what failed, and the end tells why.
        let kept = (MAX_LINE_LENGTH - 3) / 2;
        line.splice(kept..line.len() - kept, ['.'; 3]);
    }
    // Airflow would take a credential plugin's "exit code: 1" for the job's.
    String::from_iter(line).replace("xit code:", "xit code")
}
