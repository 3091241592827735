//! An error in a profiles file.

use crate::base::document::Place;
use crate::base::error::Error;

/// An error that stops only the launches that use its profile or cluster.
#[derive(Clone, Debug)]
pub struct FileError {
    pub place: Place,
    pub message: String,
    pub fix: String,
}

impl FileError {
    pub fn new(place: &Place, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { place: place.clone(), message: message.into(), fix: fix.into() }
    }

    pub fn at(place: &Place, error: Error) -> Self {
        Self::new(place, error.message, error.fix.unwrap_or_default())
    }
}
