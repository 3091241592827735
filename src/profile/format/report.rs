//! Turns a `FileError` into an `Error`, which shows the line of the file where that is safe.

use super::file::{FILE_NAME, File};
use super::table::Table;
use crate::base::document::Place;
use crate::base::error::Error;
use crate::profile::error::FileError;

impl From<FileError> for Error {
    fn from(FileError { place, message, fix }: FileError) -> Self {
        let error = if place.path().is_relative() {
            // The line of a shipped profile is of no use to the reader.
            Self::new(message)
        } else if may_be_shown(&place) {
            place.error(message)
        } else {
            Self::new(format!("{place}: {message}"))
        };
        error.fix(fix)
    }
}

/// False where the line may hold a secret that nothing marks as one. That is so in a table of secrets, and in a file
/// that was named by mistake, such as `.env` or a key.
fn may_be_shown(place: &Place) -> bool {
    let text = &place.document.text;
    let starts_our_field = |line: &str| {
        let line = line.trim_start_matches(['[', ' ', '\t']);
        File::fields()
            .iter()
            .any(|field| line.strip_prefix(field).is_some_and(|rest| rest.starts_with(['.', ' ', '=', ']'])))
    };
    let is_profiles_file = place.path().ends_with(FILE_NAME) || text.lines().any(starts_our_field);
    let names_secrets = |line: &str| line.contains("from_env") || line.contains("from_file");
    let line = text.lines().nth(place.line() - 1).unwrap_or_default();
    let header = text[..place.span.start].lines().rfind(|line| line.trim_start().starts_with('['));
    let is_header = line.trim_start().starts_with('[');
    is_profiles_file && (is_header || !names_secrets(line) && !header.is_some_and(names_secrets))
}
