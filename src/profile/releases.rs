//! Which releases of Spark a `when` table or `requires` means: `>=3.5, <4.1`.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::fmt;

use serde_json::{Value, json};

use super::error::FileError;
use super::format::field::Scalar;
use super::format::node::{Node, Outcome};
use crate::base::document::Place;
use crate::base::prose::excerpt;
use crate::spark::build::Stock;
use crate::spark::version::Version;

/// Longer signs first. No sign means `=`.
const SIGNS: [(&str, &[Ordering]); 8] = [
    (">=", &[Greater, Equal]),
    ("<=", &[Less, Equal]),
    ("!=", &[Less, Greater]),
    ("==", &[Equal]),
    (">", &[Greater]),
    ("<", &[Less]),
    ("=", &[Equal]),
    ("", &[Equal]),
];
const FORM: &str = "write it in quotes, as in \">=3.5\", \"<4\", \"3.5\" or \">=3.4, <4.0\"";

/// Major, minor and patch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release([u16; 3]);

impl Release {
    /// Reads `3.5.10`, and the start of a vendor's `3.5.1-amzn-0`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.split(['.', '-']).map_while(|part| part.parse().ok());
        Some(Self([numbers.next()?, numbers.next()?, numbers.next().unwrap_or(0)]))
    }

    pub fn first_of(version: Version) -> Self {
        Self([version.0.into(), version.1.into(), 0])
    }

    /// `4.0` for 4.0.0, as a range would have it.
    pub fn brief(self) -> String {
        if self.0[2] == 0 { self.minor() } else { self.to_string() }
    }

    pub fn minor(self) -> String {
        format!("{}.{}", self.0[0], self.0[1])
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.minor(), self.0[2])
    }
}

#[derive(Clone, Debug)]
pub struct Releases {
    /// All must hold.
    bounds: Vec<Bound>,
    pub place: Place,
}

#[derive(Clone, Debug)]
struct Bound {
    sign: &'static str,
    accepts: &'static [Ordering],
    /// Only as many parts of a release are compared, so `<=3.5` includes 3.5.10.
    numbers: Vec<u16>,
}

impl Releases {
    pub fn includes(&self, release: Release) -> bool {
        self.bounds.iter().all(|bound| bound.accepts.contains(&release.0[..bound.numbers.len()].cmp(&bound.numbers)))
    }

    /// Releases that it includes: those that sparkrig knows first, then those at its own bounds.
    pub fn examples(&self) -> impl Iterator<Item = Release> {
        let known = known_versions().rev().map(Release::first_of);
        known.chain(self.edges()).filter(|&release| self.includes(release))
    }

    /// The releases at which it may start or stop to hold.
    pub fn edges(&self) -> impl Iterator<Item = Release> {
        self.bounds.iter().flat_map(|bound| {
            let at = Release([0, 1, 2].map(|part| bound.numbers.get(part).copied().unwrap_or(0)));
            let mut next = at;
            next.0[bound.numbers.len() - 1] = next.0[bound.numbers.len() - 1].saturating_add(1);
            [at, next]
        })
    }
}

/// Oldest first.
pub fn known_versions() -> impl DoubleEndedIterator<Item = Version> {
    let majors = Version::OLDEST.0..=Version::NEWEST.0;
    let versions = majors.flat_map(|major| (0..10).map(move |minor| Version(major, minor)));
    versions.filter(|&version| Stock::of(version).is_some())
}

fn bounds(mut text: &str) -> Option<Vec<Bound>> {
    let mut bounds = Vec::new();
    while bounds.is_empty() || !text.is_empty() {
        let &(sign, accepts) = SIGNS.iter().find(|(sign, _)| text.starts_with(sign))?;
        let rest = text[sign.len()..].trim_start();
        let (word, rest) = rest.split_at(rest.find([',', ' ']).unwrap_or(rest.len()));
        let parts = word.trim_end_matches(".*").trim_end_matches(".x").split('.');
        let numbers: Vec<u16> = parts.map(|part| part.parse().ok()).collect::<Option<_>>()?;
        if numbers.len() > 3 {
            return None;
        }
        bounds.push(Bound { sign, accepts, numbers });
        text = rest.trim_start_matches([',', ' ']);
    }
    Some(bounds)
}

impl Scalar for Releases {
    fn read(node: &Node) -> Outcome<Self> {
        let text = node.text().map_err(|error| FileError { fix: FORM.to_owned(), ..error })?;
        let error = |cause: &str, fix| FileError::new(&text.place, format!("`{}` {cause}", excerpt(&text.value)), fix);
        let bounds = bounds(text.value.trim()).ok_or_else(|| error("is not a range of Spark's versions", FORM))?;
        let releases = Self { bounds, place: text.place.clone() };
        if releases.examples().next().is_none() {
            return Err(error("includes no Spark", "a Spark must meet all the parts of a range, so widen or split it"));
        }
        Ok(releases)
    }

    fn schema(_: &[&str]) -> Value {
        json!({"type": "string", "examples": [">=3.5", "<4", ">=3.4, <4.0"]})
    }

    fn show(&self) -> String {
        let show = |bound: &Bound| {
            format!("{}{}", bound.sign, bound.numbers.iter().map(u16::to_string).collect::<Vec<_>>().join("."))
        };
        self.bounds.iter().map(show).collect::<Vec<_>>().join(", ")
    }
}
