//! What an application sets in its own code, found without running it.

mod assignment;
pub mod disk;
pub mod jar;
pub mod python;
mod sql;
mod unread;
mod uses;

pub use assignment::{Assigned, Assignment, Code, Setter};
pub use sql::sql_words;
pub use unread::{Cause, NOT_READ, SyntaxError, UnreadCode};
pub use uses::{Import, UseKind, Whereabouts, scheme};
