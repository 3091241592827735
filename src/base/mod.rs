//! What every feature uses: errors and findings, secrets, places in files, and text.

pub mod diagnostic;
pub mod document;
pub mod env;
pub mod error;
pub mod finding;
pub mod prose;
pub mod secret;
pub mod table;
pub mod text;
pub mod zip;
