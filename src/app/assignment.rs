//! The settings found in an application.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::unread::{SyntaxError, UnreadCode};
use super::uses::{Import, Use};
use crate::base::document::{Document, Place};
use crate::spark::key::Key;

#[derive(Debug, Default)]
pub struct Code {
    /// The application, then the modules that were parsed.
    pub documents: Vec<Rc<Document>>,
    /// In the order that Spark gets them, so that a later one beats an earlier. All keys start with `spark.`.
    pub settings: Vec<Assignment>,
    /// The lines that give a builder or a `SparkConf` settings whose keys cannot be read.
    pub unread_settings: Vec<Place>,
    /// Computed keys by their fixed start, such as `spark.sql.catalog.`.
    pub key_starts: BTreeMap<String, Place>,
    /// The first reason why a key may be set in a way that was not seen.
    pub unread_code: Option<UnreadCode>,
    /// Whether what was not read may run before the session starts, and so may size it.
    pub may_hide_sizes: bool,
    /// In the application, or in a module that every run imports.
    pub syntax_error: Option<SyntaxError>,
    /// Each once, in the order of the source.
    pub uses: Vec<Use>,
    /// Whether a reader or a writer may be given JDBC's `driver` option.
    pub may_name_driver: bool,
    pub imports: Vec<Import>,
}

impl Code {
    /// Whether a file that was read holds this text, even in a comment.
    pub fn mentions(&self, text: &str) -> bool {
        self.documents.iter().any(|document| document.text.contains(text))
    }

    /// Whether everything that could set a key was read.
    pub fn is_complete(&self) -> bool {
        self.unread_code.is_none()
    }
}

impl From<UnreadCode> for Code {
    fn from(unread: UnreadCode) -> Self {
        Self { unread_code: Some(unread), may_hide_sizes: true, ..Self::default() }
    }
}

#[derive(Clone, Debug)]
pub struct Assignment {
    pub key: Key,
    pub value: Assigned,
    /// False when it is conditional or computed: it may override, and does not win.
    pub certain: bool,
    pub setter: Setter,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Assigned {
    Literal(String),
    /// Known only when the application runs.
    Computed,
    /// Delta Lake's package, in the version that pip installed.
    DeltaPackage,
}

impl Assigned {
    pub fn literal(&self) -> Option<&str> {
        match self {
            Self::Literal(text) => Some(text),
            Self::Computed | Self::DeltaPackage => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Setter {
    /// The session builder, a `SparkConf` or `SparkContext`'s arguments, before the session exists.
    Builder,
    /// `spark.conf.set` or one more builder, on a running session.
    ConfSet,
    /// Any other place that names the key. It may never run.
    Mention,
}
