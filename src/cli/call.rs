//! How sparkrig was called.

use std::ffi::OsString;

use crate::env::Env;
use crate::spark::line::Program;

pub struct Call {
    /// The program whose name we were called by, unless by our own.
    pub shim: Option<Program>,
    /// With that name first.
    pub arguments: Vec<OsString>,
    pub env: Env,
}

impl Call {
    pub fn program(&self) -> Program {
        self.shim.unwrap_or_default()
    }

    pub fn words(&self) -> &[OsString] {
        self.arguments.get(1..).unwrap_or_default()
    }
}
