//! What a launch knows that decides a profile's variables and conditions.

use std::path::Path;

use super::releases::Release;
use super::trust;
use crate::base::env::Env;
use crate::install::Install;
use crate::spark::build::Build;

/// A variable from the command line. Its value is literal text.
#[derive(Clone, Debug)]
pub struct Given {
    pub name: String,
    pub value: String,
    /// `--var` or `--conf`.
    pub option: &'static str,
}

/// Reads the built-in variables that cost a launch time, which only a launch that uses them spends.
#[derive(Clone, Copy, Debug)]
pub struct Host {
    pub user: fn(&Env) -> Option<String>,
    pub today: fn() -> String,
}

/// What it lacks is left as it is written. So the default gives the same values on every machine and day.
#[derive(Clone, Default)]
pub struct Context<'a> {
    /// Weakest first.
    pub vars: &'a [Given],
    pub install: Option<&'a Install>,
    pub env: Option<&'a Env>,
    pub host: Option<Host>,
    /// The files that may not read the environment.
    pub untrusted: Vec<&'a Path>,
    /// Those of them that were found by searching, and that include the others.
    pub untrusted_projects: Vec<&'a Path>,
    /// With no Spark, the `when` tables whose range includes this release apply.
    pub assumed_release: Option<Release>,
}

impl Context<'_> {
    pub(super) fn given(&self, name: &str) -> Option<&Given> {
        self.vars.iter().rfind(|given| given.name == name)
    }

    /// The release that `when` and `requires` are held against. Like the checks, they assume the newest.
    pub fn release(&self) -> Option<Release> {
        let install = self.install?;
        Some(install.release.as_deref().and_then(Release::parse).unwrap_or(Release::first_of(install.version())))
    }

    /// The release for a value to hold. None is assumed for a launcher that would then run with it.
    fn certain_release(&self) -> Option<Release> {
        let install = self.install?;
        if install.launcher.is_some() { Release::parse(install.release.as_deref()?) } else { self.release() }
    }

    pub(super) fn build(&self) -> Option<Build> {
        Build::new(&self.certain_release()?.to_string(), self.install?.scala(), self.install?.hadoop())
    }

    pub(super) fn built_in(&self, name: &str, folder: &Path) -> Option<String> {
        match name {
            "spark" => self.certain_release().map(|release| release.to_string()),
            "spark_minor" => self.certain_release().map(Release::minor),
            "scala" => self.build().map(|build| build.scala),
            "hadoop" => self.build().map(|build| build.hadoop),
            "root" => self.host.and(folder.to_str()).map(str::to_owned),
            "user" => (self.host?.user)(self.env?),
            _ => Some((self.host?.today)()),
        }
    }

    pub(super) fn distrust(&self, file: &Path) -> Option<String> {
        self.untrusted.contains(&file).then(|| trust::distrust(&[file]))
    }

    pub(super) fn how_to_trust(&self) -> String {
        trust::how_to_trust(&self.untrusted_projects)
    }
}
