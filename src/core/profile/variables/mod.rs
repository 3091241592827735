//! Variables, and what a value becomes when they are replaced.
//!
//! A reference that cannot be replaced stays as it is written, and the result says why. Only a launch that uses the
//! value is stopped.

mod expander;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub use expander::Expander;

use super::fault::Fault;
use super::field::Text;
use super::template::{self, Piece, Reference};
use crate::core::common::document::Place;
use crate::core::common::error::Error;
use crate::core::common::prose::excerpt;
use crate::core::secret::{REDACTED, Redactor};
use crate::core::settings::Origin;

/// These say where the file is and which Spark runs, so no one may set them.
const FIXED: [&str; 3] = ["root", "spark", "spark_minor"];
const REPLACEABLE: [&str; 4] = ["scala", "hadoop", "user", "today"];

#[derive(Clone, Debug, Default)]
pub struct Expanded {
    pub text: String,
    /// Whether it holds the value of a secret variable.
    pub is_secret: bool,
    /// The variables that it names itself.
    pub names: BTreeSet<String>,
    pub unresolved: Option<Unresolved>,
}

impl Expanded {
    /// Takes in a part. Of several causes, it keeps the first of the gravest.
    pub fn add(&mut self, part: Self) {
        self.text += &part.text;
        self.is_secret |= part.is_secret;
        self.names.extend(part.names);
        let cause = |unresolved: &Option<Unresolved>| unresolved.as_ref().map(|unresolved| unresolved.cause);
        if cause(&part.unresolved) > cause(&self.unresolved) {
            self.unresolved = part.unresolved;
        }
    }

    pub fn shown(self) -> String {
        if self.is_secret { REDACTED.to_owned() } else { self.text }
    }
}

/// Why a value cannot be used.
#[derive(Clone, Debug)]
pub struct Unresolved {
    pub cause: Cause,
    pub fault: Fault,
}

/// In the order of how hard each is to mend from the command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// Another launch may have what this one lacks.
    Unset,
    OtherSpark,
    Circular,
    /// The file is at fault.
    Invalid,
}

impl Unresolved {
    pub fn unset(fault: Fault) -> Self {
        Self { cause: Cause::Unset, fault }
    }

    pub fn other_spark(fault: Fault) -> Self {
        Self { cause: Cause::OtherSpark, fault }
    }

    pub fn invalid(fault: Fault) -> Self {
        Self { cause: Cause::Invalid, fault }
    }
}

/// A variable that was used, and what it was replaced by.
#[derive(Clone, Debug)]
pub struct Replacement {
    pub name: String,
    pub value: Expanded,
    pub origin: Origin,
}

/// Fails unless a user may set a variable of this name.
pub fn check_name(name: &str) -> Result<(), Error> {
    if FIXED.contains(&name) {
        let fix = if name == "root" { "give yours another name" } else { "--spark-version plans for another Spark" };
        return Err(Error::new(format!("the variable `{name}` is built in, and cannot be set")).fix(fix));
    }
    if !template::is_name(name) {
        let message = format!("`{}` cannot be the name of a variable", excerpt(&Redactor::default().key(name)));
        return Err(Error::new(message).fix("name it with letters, digits, `_` and `-`, and start with a letter"));
    }
    Ok(())
}

/// An item of `include` or `trust`, as a path. These are read before any variable is known, so they take only `root`.
pub fn path_of(Text { value, place }: &Text) -> Result<PathBuf, Error> {
    let (folder, mut path) = (place.path().parent().unwrap_or(Path::new("/")), OsString::new());
    for piece in template::pieces(value) {
        match piece {
            Piece::Text(text) | Piece::Malformed(text) => path.push(text),
            Piece::Reference(Reference { name: "root", .. }) => path.push(folder),
            Piece::Reference(Reference { written, .. }) => {
                let message = "the files are read before any variable but `root` is known";
                let fix = "write the path in full; to choose among settings, use profiles or `when`";
                return Err(Fault::new(&narrowed(place, written), message, fix).into());
            }
        }
    }
    Ok(folder.join(path))
}

/// The place of a reference inside its value, where the file spells it the same way.
fn narrowed(place: &Place, written: &str) -> Place {
    // A variable's place is that of its name, which is on the line where its value starts.
    let rest = &place.document.text.as_bytes()[place.span.start..];
    let searched = &rest[..rest.len().min(4096)];
    let line_end = memchr::memchr(b'\n', searched).unwrap_or(searched.len());
    let found = memchr::memmem::find(&searched[..line_end], written.as_bytes()).map(|at| place.span.start + at);
    found.map_or_else(|| place.clone(), |start| place.document.at(start..start + written.len()))
}
