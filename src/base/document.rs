//! The text of a file, for pointing at a place in it.

use std::cell::{Cell, OnceCell};
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::Serialize;

use super::error::{Error, Snippet};
use super::secret::{REDACTED, Redactor};

#[derive(Debug, PartialEq)]
pub struct Document {
    pub path: PathBuf,
    pub text: String,
    /// False for a project's file that this command does not trust, which is known only once all files are read.
    pub is_trusted: Cell<bool>,
    /// Whether it is a profiles file that sets a variable or has a job.
    pub has_variables: Cell<bool>,
    /// The variables that such a file sets or names. Not filled for one with no `${`.
    pub variables: OnceCell<HashSet<String>>,
    /// How many of its folders a brief name needs.
    folders_shown: Cell<usize>,
    line_starts: Vec<usize>,
}

impl Document {
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Rc<Self> {
        let text = text.into();
        let bytes = text.as_bytes();
        let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
        let line_starts = std::iter::once(0).chain(ends.map(|at| at + 1)).collect();
        Rc::new(Self {
            path: path.into(),
            text,
            is_trusted: Cell::new(true),
            has_variables: Cell::new(false),
            variables: OnceCell::new(),
            folders_shown: Cell::new(0),
            line_starts,
        })
    }

    /// Gives files of one name as many of their folders as tell them apart. Their paths must differ.
    pub fn tell_apart(mut documents: Vec<&Self>) {
        let mut folders = 0;
        while !documents.is_empty() {
            let mut counts = HashMap::<_, usize>::new();
            for document in &documents {
                document.folders_shown.set(folders);
                *counts.entry(tail(&document.path, folders)).or_default() += 1;
            }
            documents.retain(|document| counts[&tail(&document.path, folders)] > 1);
            folders += 1;
        }
    }

    pub fn at(self: &Rc<Self>, span: Range<usize>) -> Place {
        Place { document: Rc::clone(self), span }
    }

    pub fn line(self: &Rc<Self>, number: usize) -> Place {
        let start = self.line_starts.get(number.saturating_sub(1)).copied().unwrap_or(self.text.len());
        self.at(start..start)
    }
}

/// A file's name after this many of its folders.
fn tail(path: &Path, folders: usize) -> &Path {
    path.ancestors().nth(folders + 1).and_then(|head| path.strip_prefix(head).ok()).unwrap_or(path)
}

#[derive(Clone)]
pub struct Place {
    pub document: Rc<Document>,
    pub span: Range<usize>,
}

impl Place {
    pub fn path(&self) -> &Path {
        &self.document.path
    }

    pub fn line(&self) -> usize {
        self.document.line_starts.partition_point(|&start| start <= self.span.start)
    }

    pub fn text(&self) -> &str {
        &self.document.text[self.span.clone()]
    }

    pub fn location(&self) -> Location {
        Location { path: self.path().to_owned(), line: self.line(), folders_shown: self.document.folders_shown.get() }
    }

    pub fn brief(&self) -> String {
        self.location().brief()
    }

    /// An error that shows this place's line, less its secrets.
    pub fn error(&self, message: impl Into<String>) -> Error {
        let start = self.document.line_starts[self.line() - 1];
        let (before, rest) = self.document.text.split_at(start);
        let line = rest.split(['\r', '\n']).next().unwrap_or_default();
        // The key that says whether a continued line is secret stands on another line.
        let is_continued = before.trim_end_matches(['\r', '\n']).ends_with('\\')
            || ["\"\"\"", "'''"].iter().any(|quotes| before.matches(quotes).count() % 2 == 1);
        let text = if is_continued { REDACTED.to_owned() } else { Redactor::default().source_line(line) };
        let intact = line
            .char_indices()
            .zip(text.chars())
            .find(|&((_, was), is)| was != is)
            .map_or(line.len(), |((at, _), _)| at);
        let boundary = |offset: usize| (0..=offset.min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
        let end = self.span.end - start;
        let span =
            boundary((self.span.start - start).min(intact))..boundary(if end > intact { text.len() } else { end });
        Error::new(message).at(Snippet { file: self.path().display().to_string(), line: self.line(), text, span })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.location())
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A line of a file, without the file's text.
#[derive(Clone, Debug, Serialize)]
pub struct Location {
    pub path: PathBuf,
    pub line: usize,
    #[serde(skip)]
    folders_shown: usize,
}

impl Location {
    /// `spark-defaults.conf:4`.
    pub fn brief(&self) -> String {
        format!("{}:{}", tail(&self.path, self.folders_shown).display(), self.line)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path.display(), self.line)
    }
}
