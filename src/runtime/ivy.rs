//! The folder in which `spark-submit` keeps what `--packages` has fetched.

use std::path::PathBuf;

use super::launch::Runtime;
use crate::spark::version::Version;

pub const FOLDER_KEY: &str = "spark.jars.ivy";

impl Runtime<'_> {
    /// `None` where the user's own settings for Ivy may move it.
    pub fn ivy_folder(&self) -> Option<PathBuf> {
        let is_moved = self.java_options().iter().any(|option| option.starts_with("-Divy."));
        if is_moved || self.settings.submitted("spark.jars.ivySettings").is_some() {
            return None;
        }
        if let Some(setting) = self.submitted(FOLDER_KEY) {
            return Some(setting.value.trim().into());
        }
        let home = self.system_property("user.home").map(PathBuf::from).or_else(|| self.machine.home())?;
        Some(home.join(if self.install.version() < Version(4, 0) { ".ivy2" } else { ".ivy2.5.2" }))
    }
}
