//! Apache DataFusion Comet: how a job shows that it has it, and which machines its release runs on.

use super::launch::{Runtime, items};
use super::machine::Processor;
use crate::base::error::Error;
use crate::settings::{Origin, Setting, Settings};
use crate::spark::conf::Conf;
use crate::spark::key;

/// In the table of libraries.
pub const NAME: &str = "comet";
pub const PROFILE: &str = "with-comet";
const OLDEST_JAVA: u16 = 17;

pub fn is_used(conf: &Conf) -> bool {
    let has = |key: &str, class: &str| conf.get(key).is_some_and(|list| items(list).any(|item| item == class));
    let is_loaded = has(&key::PLUGINS, "org.apache.spark.CometPlugin")
        || has("spark.sql.extensions", "org.apache.comet.CometSparkSessionExtensions");
    is_loaded && !conf.is_off("spark.comet.enabled")
}

/// Whether a path or a package is Comet's.
pub fn is_jar(item: &str) -> bool {
    item.rsplit('/').next().is_some_and(|name| name.contains("comet-spark"))
}

/// Whether the shipped profile gave it, and not a user's own of that name.
pub fn is_of_profile(setting: &Setting) -> bool {
    matches!(&setting.origin, Origin::Profile(owner, place) if owner.name == PROFILE && place.path().is_relative())
}

/// The shipped profile's part of the plugins that are in force.
pub fn plugin_of_profile(settings: &Settings) -> Option<&Setting> {
    settings.winner(&key::PLUGINS)?.parts().iter().find(|part| is_of_profile(part))
}

impl Runtime<'_> {
    /// Why the release that the profile chose cannot run in a driver here. A user's own jar may be built for anything.
    pub fn comet_error(&self) -> Option<Error> {
        self.settings.submitted(&key::PACKAGES)?.parts().iter().find(|part| is_of_profile(part))?;
        if !self.is_known() {
            return None;
        }
        machine_error(self.machine.processor(), self.java().and_then(|java| java.version()))
    }
}

fn machine_error(processor: Processor, java: Option<u16>) -> Option<Error> {
    let error = |cause: String| Error::new(format!("profile {PROFILE}: Comet's release {cause}"));
    let Processor { system, architecture, has_avx2 } = processor;
    let lack = if system != "linux" {
        format!("is built only for Linux, and this is {system}")
    } else if architecture != "x86_64" && architecture != "aarch64" {
        format!("is built only for x86-64 and arm64, and this is {architecture}")
    } else if architecture == "x86_64" && !has_avx2 {
        "needs x86-64-v3, and this processor has no AVX2".to_owned()
    } else {
        let java = java.filter(|&java| java < OLDEST_JAVA)?;
        let error = error(format!("needs Java {OLDEST_JAVA} or later, and this is Java {java}"));
        return Some(error.fix("set JAVA_HOME to such a Java"));
    };
    Some(error(lack).fix("leave the profile out, or build Comet for this machine and name its jar with --jars"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_release_runs_on_linux_with_a_recent_processor_and_java() {
        let cause = |system, architecture, has_avx2, java| {
            let error = machine_error(Processor { system, architecture, has_avx2 }, java)?;
            Some(error.message.rsplit_once("this ")?.1.to_owned())
        };
        assert_eq!(cause("linux", "x86_64", true, Some(17)), None);
        assert_eq!(cause("linux", "aarch64", false, None), None);
        assert_eq!(cause("macos", "aarch64", false, Some(21)).unwrap(), "is macos");
        assert_eq!(cause("linux", "s390x", false, Some(21)).unwrap(), "is s390x");
        assert_eq!(cause("linux", "x86_64", false, Some(21)).unwrap(), "processor has no AVX2");
        assert_eq!(cause("linux", "x86_64", true, Some(11)).unwrap(), "is Java 11");
    }
}
