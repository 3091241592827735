//! The cache in which `spark-submit` keeps what `--packages` has fetched.

use std::path::PathBuf;

use super::launch::Runtime;
use crate::spark::version::Version;

pub const FOLDER_KEY: &str = "spark.jars.ivy";

/// What the cache holds of a package.
pub struct Cached {
    pub jar: PathBuf,
    /// Only Ivy can say which jars those bring.
    pub has_dependencies: bool,
}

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

    pub fn cached_package(&self, coordinates: &str) -> Option<Cached> {
        // Ivy may fetch a snapshot again.
        if !self.is_known() || coordinates.ends_with("SNAPSHOT") {
            return None;
        }
        let [group, name, version] = coordinates.split(':').collect::<Vec<_>>()[..] else { return None };
        let folder = self.ivy_folder()?.join("cache").join(group).join(name);
        let jars = ["jars", "bundles"].map(|kind| folder.join(kind).join(format!("{name}-{version}.jar")));
        let jar = jars.into_iter().find(|jar| self.machine.is_file(jar))?;
        // Ivy writes this file itself, always in one form.
        let descriptor = self.machine.text(&folder.join(format!("ivy-{version}.xml")))?;
        let has_dependencies = ["conf=\"compile->", "conf=\"runtime->"].iter().any(|scope| descriptor.contains(scope));
        Some(Cached { jar, has_dependencies })
    }
}
