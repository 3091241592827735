//! The reader of applications' code, on code as people write it.

mod imports;
pub mod jar;
mod output;
mod project;
mod python;
mod search_path;
mod too_late;
