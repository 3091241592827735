//! The reader of applications' code, on code as people write it.

pub mod jar;
mod python;
