//! What the tests in `tests/` reach. All else is private, so the compiler finds what is dead.

pub mod check {
    pub use crate::core::check::{CHECKS, Check, names};
}

pub mod cli {
    pub use crate::cli::manual;
}

pub mod code {
    pub use crate::core::code::{Cause, Code, Setter, UnreadCode, jar, python};
}

pub mod document {
    pub use crate::core::common::document::{Document, Place};
}

pub mod error {
    pub use crate::core::common::error::Result;
}

pub mod eventlog {
    pub use crate::edge::eventlog::{Lookup, read};
}

pub mod host {
    pub use crate::edge::host::http;
}

pub mod merge {
    pub use crate::core::merge::{EarlierRuns, Facts, Merged, Needs, ShapeSource};
}

pub mod plan {
    pub use crate::core::plan::{Probe, make};
}

pub mod platform {
    pub use crate::core::platform::PLATFORMS;
}

pub mod profile {
    pub use crate::core::profile::{Library, Profiles, read, schema};
}

pub mod prose {
    pub use crate::core::common::prose::quote;
}

pub mod record {
    pub use crate::core::record::Record;
}

pub mod render {
    pub use crate::core::render::{diagnostic, explain, json, platform, properties, review, shell, trace};
}

pub mod request {
    pub use crate::core::request::{Action, Choices, Destination, Files, Inputs};
}

pub mod review {
    pub use crate::core::review::{Run, learn, review};
}

pub mod settings {
    pub use crate::core::settings::Source;
}

pub mod shape {
    pub use crate::core::shape::{Allowance, Declared, Limit, Limits, Nodes, Room, Shape, Share};
}

pub mod sizing {
    pub use crate::core::sizing::{Advice, DriverLimits};
}

pub mod spark {
    pub use crate::core::spark::{line, master, options, properties, size};
}
