//! The values of `--format`.

use std::sync::LazyLock;

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::merge::{Action, Destination};
use crate::platform::{PLATFORMS, Platform};

/// What a dry run prints.
#[derive(Clone, Copy, Debug, Default)]
pub enum Format {
    #[default]
    Text,
    Json,
    Shell,
    Properties,
    Toml,
    Platform(&'static Platform),
}

impl Format {
    pub fn action(self) -> Action {
        if matches!(self, Self::Text | Self::Json) { Action::DryRun } else { Action::Export }
    }

    pub fn destination(self) -> Destination {
        if let Self::Platform(platform) = self { Destination::Platform(platform) } else { Destination::Here }
    }
}

impl ValueEnum for Format {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<Format>> = LazyLock::new(|| {
            let own = [Format::Text, Format::Json, Format::Shell, Format::Properties, Format::Toml];
            own.into_iter().chain(PLATFORMS.map(Format::Platform)).collect()
        });
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(match self {
            Self::Text => "text",
            Self::Json => "json",
            Self::Shell => "shell",
            Self::Properties => "properties",
            Self::Toml => "toml",
            Self::Platform(platform) => platform.format,
        }))
    }
}

/// How a subcommand prints its report.
#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum ReportFormat {
    Text,
    Json,
}
