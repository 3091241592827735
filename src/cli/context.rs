//! The options with which a subcommand takes the settings that a launch would have.

use clap::Args;

use super::call::Call;
use super::read;
use crate::error::Result;
use crate::inputs::Inputs;
use crate::merge::{Merged, merge};

#[derive(Args)]
pub struct Context {
    /// Apply profiles, as a launch would
    #[arg(long, value_name = "NAME")]
    profile: Vec<String>,
    /// One more profiles file, the strongest
    #[arg(long, value_name = "FILE")]
    profiles_file: Option<String>,
    /// Set a property, as a launch would
    #[arg(long, value_name = "KEY=VALUE")]
    conf: Vec<String>,
}

impl Context {
    /// `more` are further options of a launch, each as `--name=value`.
    pub fn merge(&self, call: &Call, more: impl IntoIterator<Item = String>) -> Result<(Inputs, Merged)> {
        let given = |name: &str, values: &[String]| {
            values.iter().flat_map(|value| [name.to_owned(), value.clone()]).collect::<Vec<_>>()
        };
        let mut words = [
            given("--profile", &self.profile),
            given("--profiles-file", self.profiles_file.as_slice()),
            given("--conf", &self.conf),
        ]
        .concat();
        words.extend(more);
        let inputs = read::inputs_of(call, &words)?;
        let merged = merge(&inputs)?;
        Ok((inputs, merged))
    }
}
