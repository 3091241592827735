//! The kinds of value that keys take.

use crate::spark::size::Unit;

/// What Spark accepts, after it has trimmed the value and replaced any `${...}`. `Text` claims nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Boolean,
    Int,
    Long,
    Double,
    /// With the unit of a bare number. A minus sign may come first.
    Bytes(Unit),
    /// With the unit of a bare number.
    Time(TimeUnit),
    Choice(Choices),
    List,
    Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeUnit {
    Nanoseconds,
    Microseconds,
    Milliseconds,
    Seconds,
    Minutes,
    Hours,
    Days,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choices {
    pub(super) names: &'static str,
    pub(super) any_case: bool,
}

impl Choices {
    pub fn iter(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.names.split('|')
    }

    pub fn accepts(&self, value: &str) -> bool {
        let value = value.trim();
        self.iter().any(|name| if self.any_case { name.eq_ignore_ascii_case(value) } else { name == value })
    }
}
