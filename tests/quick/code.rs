//! The reader of applications' code, on code as people write it.

mod jar;
mod python;
