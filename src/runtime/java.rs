//! The Java that Spark's scripts will start.

use std::path::{Path, PathBuf};

use super::launch::Runtime;
use crate::base::error::Error;
use crate::spark::java::options;
use crate::spark::key;
use crate::spark::master::DeployMode;
use crate::spark::version::Version;

pub struct Java {
    pub program: PathBuf,
    /// With links followed.
    pub home: Option<PathBuf>,
    /// `17.0.15` or `1.8.0_392`, from the `release` file of its home. A script in Java's place has none.
    pub release: Option<String>,
}

impl Java {
    /// `17`, or `8`.
    pub fn version(&self) -> Option<u16> {
        let release = self.release.as_deref()?;
        release.strip_prefix("1.").unwrap_or(release).split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    }
}

impl Runtime<'_> {
    /// Why Spark cannot run on this Java.
    pub fn java_error(&self, java: Option<&Java>) -> Option<Error> {
        let stock = self.stock();
        let spark = self.install.version();
        let wanted = stock.map_or("Java".to_owned(), |it| format!("Java {} to {}", it.oldest_java, it.newest_java));
        let fix = format!("set JAVA_HOME to the folder of a {wanted}: the one that holds bin/java");
        let Some(java) = java else {
            let message = match self.env.path("JAVA_HOME") {
                Some(home) => format!("JAVA_HOME is {}, which has no bin/java that can be run", home.display()),
                None => "JAVA_HOME is not set, and there is no java on PATH".to_owned(),
            };
            return Some(Error::new(message).fix(fix));
        };
        let version = java.version()?;
        let stock = stock?;
        if (stock.oldest_java..=stock.newest_java).contains(&version) {
            return None;
        }
        // Later Javas took away what these Sparks' Hadoop uses to find the user, and what Spark 3.4 uses for memory.
        let first_that_fails = if spark < Version(3, 5) {
            21
        } else if self.system_property("java.security.manager").is_some() {
            24
        } else {
            23
        };
        let is_too_new = version >= first_that_fails && self.has_old_hadoop();
        let program = java.program.display();
        let message = format!("Spark {spark} cannot run on Java {version}, which is the version of {program}");
        (version < stock.oldest_java || is_too_new).then(|| Error::new(message).fix(fix))
    }

    fn has_old_hadoop(&self) -> bool {
        let numbers = |hadoop: &str| hadoop.split(['.', '-']).map_while(|it| it.parse().ok()).collect::<Vec<u16>>();
        self.install.hadoop().is_some_and(|hadoop| numbers(hadoop) < vec![3, 4, 3])
    }

    /// `JAVA_HOME`'s, or else the one on `PATH`. `None` if that is not there.
    pub fn java(&self) -> Option<Java> {
        let name = self.env.path("JAVA_HOME").map_or("java".into(), |home| home.join("bin/java"));
        let program = self.machine.program(Path::new(&name), self.env)?;
        let real = self.machine.real_path(&program);
        // Java 8 has a second `java`, in `jre/bin`.
        let home = real.ancestors().skip(2).find(|folder| !folder.ends_with("jre"));
        let text = home.and_then(|home| self.machine.text(&home.join("release"))).unwrap_or_default();
        let release = text.lines().find_map(|line| line.strip_prefix("JAVA_VERSION="));
        let release = release.map(|release| release.trim().trim_matches('"').to_owned());
        Some(Java { program, home: home.map(Path::to_owned), release })
    }

    /// The options of the JVM that runs `spark-submit`. A later one beats an earlier one.
    pub fn java_options(&self) -> Vec<String> {
        let variable = |name| self.env.text(name);
        let file = self.install.conf_dir.as_ref().and_then(|folder| self.machine.text(&folder.join("java-opts")));
        let mut texts = vec![variable("JAVA_TOOL_OPTIONS"), variable("JDK_JAVA_OPTIONS")];
        texts.extend([file.as_deref(), variable("SPARK_SUBMIT_OPTS")]);
        if self.target.mode == DeployMode::Client {
            let keys = [&key::DRIVER_DEFAULT_JAVA_OPTIONS, &key::DRIVER_JAVA_OPTIONS];
            texts.extend(keys.map(|key| self.submitted(key).map(|setting| setting.value.as_str())));
        }
        texts.push(variable("_JAVA_OPTIONS"));
        texts.into_iter().flatten().filter_map(options).flatten().collect()
    }

    /// What a `-D` among those options sets.
    pub fn system_property(&self, name: &str) -> Option<String> {
        let start = format!("-D{name}=");
        self.java_options().iter().rev().find_map(|option| option.strip_prefix(&start).map(str::to_owned))
    }
}
