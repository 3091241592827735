//! Reads the text of a `sparkrig.toml`.

use std::rc::Rc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::file::File;
use super::node::Node;
use super::table::{Field, Reader};
use crate::base::document::Document;
use crate::base::error::{Error, Result};
use crate::base::prose::excerpt;
use crate::profile::error::FileError;
use crate::profile::template;

/// Of the signs that start a key, a table or a list's item. Far above any real file, it bounds the parser's memory.
const MAX_ITEMS: usize = 1_000_000;

/// Fails for an error that concerns the whole file. One inside a profile, job or cluster is kept with it.
pub fn read(document: &Rc<Document>) -> Result<File> {
    let items = || document.text.bytes().filter(|byte| b"=.,[".contains(byte)).count();
    if document.text.len() > MAX_ITEMS && items() > MAX_ITEMS {
        let message = format!("{} has more keys and items than the limit of {MAX_ITEMS}", document.path.display());
        return Err(Error::new(message).fix("check that it is the profiles file you mean"));
    }
    let table = DeTable::parse(&document.text).map_err(|error| syntax_error(document, &error))?;
    let root = Spanned::new(0..0, DeValue::Table(table.into_inner()));
    let mut reader = Reader::default();
    let file = File::read(&Node::root(document, &root), &mut reader)?;
    if memchr::memmem::find(document.text.as_bytes(), b"${").is_some() {
        document.has_variables.set(!file.job.0.is_empty() || file.variable_names().next().is_some());
        let named = template::references(&document.text).map(|reference| reference.name);
        document.variables.get_or_init(|| file.variable_names().chain(named).map(str::to_owned).collect());
    }
    reader.errors.into_iter().next().map_or(Ok(file), |error| Err(error.into()))
}

fn syntax_error(document: &Rc<Document>, error: &toml::de::Error) -> Error {
    let place = document.at(error.span().unwrap_or(0..0));
    let line = document.text[document.line(place.line()).span.start..].lines().next().unwrap_or_default();
    let key = line.split_once('=').map(|(key, _)| key.trim()).filter(|key| !key.contains(['"', '\'', ' ', '#']));
    let cause = error.message().trim_end();
    let fix = match key {
        Some(key) if key.contains('.') && (cause.contains("dotted key") || cause.contains("duplicate key")) => {
            format!(
                "a bare key cannot both hold a value and start another; quote the keys, as in \"{}\" = ...",
                excerpt(key)
            )
        }
        _ if cause.contains("duplicate key") => "keep one of the two".to_owned(),
        _ if line.contains(['“', '”', '‘', '’']) => "replace the typographic quotes with plain ones".to_owned(),
        _ if line.contains('\u{a0}') => "replace the no-break space with a plain one".to_owned(),
        _ if line.starts_with("```") => "remove this line, which is Markdown's".to_owned(),
        _ if line.contains('\r') => "save the file with LF or CRLF line ends".to_owned(),
        _ if line.contains('\\') => "put text that holds backslashes in 'single quotes'".to_owned(),
        _ => "write each setting as \"key\" = \"value\", with text in double quotes".to_owned(),
    };
    FileError::new(&place, format!("this is not valid TOML: {cause}"), fix).into()
}
