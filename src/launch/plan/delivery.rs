//! Whether the private file can reach Spark.

use crate::base::error::Error;
use crate::install::Install;
use crate::merge::needs_site;
use crate::settings::Setting;
use crate::spark::key;
use crate::spark::line::Line;

#[derive(Clone, Copy)]
pub enum Delivery {
    Possible(Reader),
    Impossible(Obstacle),
}

/// How Spark gets at the file, which lives in an open descriptor.
#[derive(Clone, Copy)]
pub enum Reader {
    /// Through the process that sparkrig becomes.
    ThroughLauncher,
    /// Through a process of its own, since an unknown launcher may end before Spark has read the file.
    ThroughHolder,
}

#[derive(Clone, Copy)]
pub enum Obstacle {
    /// The file takes the place of the site's, so it must hold the site's values too.
    UnknownSite,
    Detached,
    /// The script's pattern would beat the one in the file, which keeps Spark from showing the secrets.
    OwnRedaction,
}

impl Delivery {
    pub fn of(install: &Install, line: &Line) -> Self {
        if install.unread.as_ref().is_some_and(|script| script.may_detach) {
            return Self::Impossible(Obstacle::Detached);
        }
        if install.may_replace(&key::REDACTION_REGEX) {
            return Self::Impossible(Obstacle::OwnRedaction);
        }
        let is_sparks_own = install.is_plain_submit_script || install.is_stock && line.program.is_shell();
        let reader = if is_sparks_own { Reader::ThroughLauncher } else { Reader::ThroughHolder };
        if install.hides_site() && !line.has("--properties-file") && !line.has("--extra-properties-file") {
            return Self::Impossible(Obstacle::UnknownSite);
        }
        Self::Possible(reader)
    }
}

impl Obstacle {
    pub fn error(self, install: &Install, secret: &Setting) -> Error {
        if let Self::UnknownSite = self {
            return needs_site(install, secret, "is a secret, and its private file must also hold the site's defaults");
        }
        let Setting { key, origin, .. } = secret;
        Error::new(format!("{key} ({origin}) is a secret, and cannot reach Spark safely: {}", self.reason()))
            .fix("call sparkrig inside that script, or set SPARKRIG_SPARK_SUBMIT to Spark's own spark-submit")
    }

    fn reason(self) -> &'static str {
        match self {
            Self::UnknownSite => "the launcher's own settings cannot be read",
            Self::Detached => "the launcher's script may start Spark as another user or in a separate session",
            Self::OwnRedaction => "the launcher's script may set its own spark.redaction.regex",
        }
    }

    pub fn note(self, setting: &Setting) -> String {
        let reason = self.reason();
        format!(
            "{} may reach Spark changed: it must go on the command line, since {reason}; \
             text that is not ASCII needs a UTF-8 locale there, such as LANG=C.UTF-8",
            setting.key
        )
    }
}
