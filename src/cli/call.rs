//! How sparkrig was called.

use std::ffi::OsString;

use crate::core::common::env::Env;
use crate::core::common::error::Result;
use crate::core::request::{Action, Choices, Request};
use crate::core::spark::install::Install;
use crate::core::spark::line::{Line, Program};
use crate::edge::host::{install, launcher, spark_env};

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

    /// The word that may name a subcommand. A shim has no subcommands.
    pub fn first_word(&self) -> Option<&str> {
        if self.shim.is_none() { self.words().first()?.to_str() } else { None }
    }

    /// Where there is a `spark-env.sh`, this starts sparkrig afresh behind it, since it can move the conf folder.
    pub fn request(&self, line: Line, choices: Choices) -> Result<Request> {
        let is_launch = choices.action == Action::Launch;
        let install = self.install(is_launch)?;
        spark_env::load(&install, &self.env, &self.arguments, !is_launch)?;
        Ok(Request { line, choices, env: self.env.clone(), install })
    }

    /// What launches nothing does without a launcher, unless the user has named one that is not there.
    pub fn install(&self, needs_launcher: bool) -> Result<Install> {
        let found =
            spark_env::chosen_launcher(&self.env).map_or_else(|| launcher::find(self.program(), &self.env, &[]), Ok);
        let launcher =
            if needs_launcher || self.env.path(launcher::VARIABLE).is_some() { Some(found?) } else { found.ok() };
        Ok(install::locate(launcher, &self.env))
    }
}
