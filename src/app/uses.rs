//! What an application is certain to ask of its class path and of Python's.

use crate::base::document::Place;

/// The methods of Spark's readers and writers that take a path.
pub const PATH_METHODS: [&str; 9] = ["load", "save", "start", "parquet", "csv", "json", "orc", "text", "xml"];

#[derive(Clone, Debug)]
pub struct Use {
    pub kind: UseKind,
    pub name: String,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UseKind {
    Format,
    /// A format of a writer, which is a `Format` too.
    WrittenFormat,
    /// Of a path that Spark reads or writes: `s3a`.
    Scheme,
    /// Of a JDBC address: `postgresql`.
    Jdbc,
    /// The class in JDBC's `driver` option.
    Driver,
    /// A statement, or a table's name.
    Sql,
}

/// An `import` of a module that is not one of Python's or Spark's own.
#[derive(Clone, Debug)]
pub struct Import {
    /// With the first name that `from` takes out of it: `helpers.clean`.
    pub module: String,
    pub found: Whereabouts,
    pub place: Place,
    pub(super) is_well_known: bool,
}

impl Import {
    /// Whether it is a package such as `pandas`, which does nothing to Spark.
    pub fn is_well_known(&self) -> bool {
        self.is_well_known
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Whereabouts {
    BesideApplication,
    /// In `--py-files`, or elsewhere on Python's path.
    OnPath,
    /// It may still be installed in the interpreter.
    NotOnPath,
}

/// `postgresql` of `jdbc:postgresql://host/db`.
pub fn jdbc_name(address: &str) -> Option<&str> {
    Some(address.strip_prefix("jdbc:")?.split_once(':')?.0)
}

/// `s3a` of `s3a://bucket/key` and of `s3a:/key`.
pub fn scheme(path: &str) -> Option<&str> {
    let (scheme, _) = path.trim().split_once(":/")?;
    let is_scheme = scheme.starts_with(|c: char| c.is_ascii_alphabetic())
        && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
    is_scheme.then_some(scheme)
}
