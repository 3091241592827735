//! A plan as text: the trace, the dry run, its JSON and the command.

pub mod explain;
pub mod json;
pub mod shell;
pub mod trace;
