//! Amounts of memory and data: as Spark reads them, and as people type them.

use std::fmt;
use std::ops::{Add, Div, Mul, Sub};
use std::str::FromStr;

use serde::Serialize;

/// Whole mebibytes, the unit in which Spark asks for memory. Arithmetic saturates, so no input can overflow it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Mib(pub u64);

impl Mib {
    pub const fn gib(count: u64) -> Self {
        Self(count.saturating_mul(1024))
    }

    pub const fn floor(bytes: u64) -> Self {
        Self(bytes >> 20)
    }

    pub const fn ceil(bytes: u64) -> Self {
        Self(bytes.div_ceil(1 << 20))
    }

    pub fn round_down(self, step: Self) -> Self {
        Self(self.0 - self.0 % step.0.max(1))
    }

    pub fn round_up(self, step: Self) -> Self {
        step.max(Self(1)) * self.0.div_ceil(step.0.max(1))
    }

    /// Truncates, as Spark does.
    pub fn scaled(self, factor: f64) -> Self {
        Self((self.0 as f64 * factor) as u64)
    }
}

impl Add for Mib {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Mib {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Mul<u64> for Mib {
    type Output = Self;

    fn mul(self, count: u64) -> Self {
        Self(self.0.saturating_mul(count))
    }
}

impl Div<u64> for Mib {
    type Output = Self;

    fn div(self, count: u64) -> Self {
        Self(self.0 / count.max(1))
    }
}

/// `19g` or `6400m`: forms that both Spark and `-Xmx` accept.
impl fmt::Display for Mib {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            mib if mib > 0 && mib.is_multiple_of(1 << 20) => f.pad(&format!("{}t", mib >> 20)),
            mib if mib > 0 && mib.is_multiple_of(1024) => f.pad(&format!("{}g", mib / 1024)),
            mib => f.pad(&format!("{mib}m")),
        }
    }
}

/// Reads a size in sparkrig's own input: `64g`, `64GB`, `64 GiB`, `1.5t`. A bare number is refused as ambiguous.
impl FromStr for Mib {
    type Err = SizeError;

    fn from_str(text: &str) -> Result<Self, SizeError> {
        let (number, suffix) = split(text)?;
        let unit = Unit::from_suffix(suffix.trim_start())?.ok_or(SizeError::NoUnit)?;
        let bytes = number.parse::<f64>().map_err(|_| SizeError::NotASize)? * unit.bytes() as f64;
        if bytes >= i64::MAX as f64 { Err(SizeError::TooLarge) } else { Ok(Self::ceil(bytes as u64)) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Byte,
    Kib,
    Mib,
    Gib,
    Tib,
    Pib,
}

impl Unit {
    pub const fn bytes(self) -> u64 {
        1 << (10 * self as u32)
    }

    fn from_suffix(suffix: &str) -> Result<Option<Self>, SizeError> {
        Ok(Some(match suffix.to_ascii_lowercase().as_str() {
            "" => return Ok(None),
            "b" => Self::Byte,
            "k" | "kb" | "ki" | "kib" => Self::Kib,
            "m" | "mb" | "mi" | "mib" => Self::Mib,
            "g" | "gb" | "gi" | "gib" => Self::Gib,
            "t" | "tb" | "ti" | "tib" => Self::Tib,
            "p" | "pb" | "pi" | "pib" => Self::Pib,
            _ => return Err(SizeError::UnknownUnit),
        }))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SizeError {
    NotASize,
    NoUnit,
    UnknownUnit,
    Fraction,
    TooLarge,
}

impl fmt::Display for SizeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotASize => "is not a size such as 512m or 4g",
            Self::NoUnit => "has no unit, such as m or g",
            Self::UnknownUnit => "has a unit other than k, m, g, t or p",
            Self::Fraction => "is a fraction, and Spark takes whole numbers only",
            Self::TooLarge => "is too large to count in bytes",
        })
    }
}

impl std::error::Error for SizeError {}

/// Reads a size as the newest Spark does. Bare numbers count in `unit`.
pub fn bytes(text: &str, unit: Unit) -> Result<u64, SizeError> {
    let (number, suffix) = split(text)?;
    let unit = Unit::from_suffix(suffix)?.unwrap_or(unit);
    if number.contains('.') {
        return Err(SizeError::Fraction);
    }
    let bytes = number.parse::<u64>().ok().and_then(|number| number.checked_mul(unit.bytes()));
    bytes.filter(|&bytes| i64::try_from(bytes).is_ok()).ok_or(SizeError::TooLarge)
}

fn split(text: &str) -> Result<(&str, &str), SizeError> {
    let text = text.trim_ascii();
    let (number, suffix) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    if number.is_empty() { Err(SizeError::NotASize) } else { Ok((number, suffix)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spark_takes_whole_numbers_in_any_case() {
        for text in ["9g", "9GB", "9216m", "9216", " 9g "] {
            assert_eq!(bytes(text, Unit::Mib), Ok(9 << 30), "{text}");
        }
        assert_eq!(bytes("1.5g", Unit::Mib), Err(SizeError::Fraction));
        assert_eq!(bytes("9 g", Unit::Mib), Err(SizeError::UnknownUnit));
        assert_eq!(bytes("99999999999p", Unit::Mib), Err(SizeError::TooLarge));
    }

    #[test]
    fn people_may_use_fractions_but_must_give_a_unit() {
        for text in ["1536m", "1.5g", "1.5GB", "1.5 GiB"] {
            assert_eq!(text.parse(), Ok(Mib(1536)), "{text}");
        }
        assert_eq!("64".parse::<Mib>(), Err(SizeError::NoUnit));
        assert_eq!("99999999999p".parse::<Mib>(), Err(SizeError::TooLarge));
    }

    #[test]
    fn sizes_print_in_the_largest_whole_unit() {
        assert_eq!([Mib(19456), Mib(6400), Mib(0)].map(|size| size.to_string()), ["19g", "6400m", "0m"]);
    }
}
