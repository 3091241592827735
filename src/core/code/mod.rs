//! What an application sets in its own code, found without running it.

mod assignment;
pub mod jar;
pub mod python;
mod unread;
mod uses;

pub use assignment::{Assigned, Assignment, Code, Setter};
pub use unread::{Cause, UnreadCode};
pub use uses::{Import, Use, UseKind, Whereabouts, in_main, scheme, sql_words};
