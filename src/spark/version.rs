//! Spark's releases.

use std::fmt;

use serde::Serialize;

/// A feature release. Spark's rules change between these, and seldom between patches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Version(pub u8, pub u8);

impl Version {
    pub const OLDEST: Self = Self(3, 3);
    pub const NEWEST: Self = Self(4, 3);
    /// The first with `--remote`.
    pub const WITH_CONNECT: Self = Self(3, 4);

    /// Reads `4.3.0`, and vendors' forms such as `3.5.1-amzn-0`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.split(['.', '-']).map(str::parse);
        Some(Self(numbers.next()?.ok()?, numbers.next()?.ok()?))
    }

    /// Whether the catalog of keys was taken from this release.
    pub fn is_known(self) -> bool {
        (Self::OLDEST..=Self::NEWEST).contains(&self)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}
