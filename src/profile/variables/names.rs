//! The names that variables may have, and the built-in ones.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::base::document::Place;
use crate::base::error::Error;
use crate::base::prose::excerpt;
use crate::base::secret::Redactor;
use crate::profile::error::FileError;
use crate::profile::format::field::Text;
use crate::profile::template::{self, Piece, Reference};

/// These say where the file is and which Spark runs, so no one may set them.
pub const FIXED: [&str; 3] = ["root", "spark", "spark_minor"];
pub const REPLACEABLE: [&str; 4] = ["scala", "hadoop", "user", "today"];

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
    let folder = place.path().parent().unwrap_or(Path::new("/"));
    let mut path = OsString::new();
    for piece in template::pieces(value) {
        match piece {
            Piece::Text(text) | Piece::Malformed(text) => path.push(text),
            Piece::Reference(Reference { name: "root", .. }) => path.push(folder),
            Piece::Reference(Reference { written, .. }) => {
                let message = "the files are read before any variable but `root` is known";
                let fix = "write the path in full; to choose among settings, use profiles or `when`";
                return Err(FileError::new(&narrowed(place, written), message, fix).into());
            }
        }
    }
    Ok(folder.join(path))
}

/// The place of a reference inside its value, where the file spells it the same way.
pub fn narrowed(place: &Place, written: &str) -> Place {
    // A variable's place is that of its name, which is on the line where its value starts.
    let rest = &place.document.text.as_bytes()[place.span.start..];
    let searched = &rest[..rest.len().min(4096)];
    let line_end = memchr::memchr(b'\n', searched).unwrap_or(searched.len());
    let found = memchr::memmem::find(&searched[..line_end], written.as_bytes()).map(|at| place.span.start + at);
    found.map_or_else(|| place.clone(), |start| place.document.at(start..start + written.len()))
}
