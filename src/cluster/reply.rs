//! A manager's reply, read within the limits on its size and time.

use std::io::{self, BufReader, Read};
use std::time::Instant;

use serde::de::DeserializeOwned;

use super::error::{Answer, DetectError, MAX_REPLY_BYTES};

/// A stream that fails once it is too long or too late.
pub struct Reply<'a> {
    source: &'a mut dyn Read,
    allowed: u64,
    deadline: Instant,
}

impl<'a> Reply<'a> {
    pub fn new(source: &'a mut dyn Read, deadline: Instant) -> Self {
        Self { source, allowed: MAX_REPLY_BYTES, deadline }
    }

    /// Parses while reading, so that only what `T` keeps is ever held. `expected` names it: "a list of nodes".
    pub fn json<T: DeserializeOwned>(self, expected: &'static str) -> Answer<T> {
        serde_json::from_reader(BufReader::with_capacity(1 << 16, self)).map_err(|cause| {
            // The parser's own message would quote the reply, which may be anything.
            if cause.is_io() { io::Error::from(cause).into() } else { DetectError::Unexpected(expected) }
        })
    }
}

impl Read for Reply<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if Instant::now() >= self.deadline {
            return Err(io::ErrorKind::TimedOut.into());
        }
        let count = self.source.read(buffer)?;
        self.allowed = self.allowed.checked_sub(count as u64).ok_or(io::ErrorKind::FileTooLarge)?;
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn an_endless_reply_is_cut_off_at_the_limit() {
        let deadline = Instant::now() + Duration::from_secs(600);
        let mut reply = Reply { source: &mut io::repeat(b' '), allowed: MAX_REPLY_BYTES, deadline };
        let mut buffer = vec![0; 1 << 20];
        let mebibytes = std::iter::from_fn(|| reply.read(&mut buffer).ok()).count();
        assert_eq!(mebibytes, 512);
        assert_eq!(reply.json::<u8>("a number").unwrap_err().to_string(), "the reply is over 512 MiB");
    }
}
