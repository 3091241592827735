//! The table of well-known libraries. `libraries.toml` says what each field means.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::artifact::Artifact;
use super::service::Service;
use crate::spark::build::Build;
use crate::spark::version::Version;

#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub struct Library {
    /// `delta`, `iceberg`, `kafka`, `avro`, `s3a` and so on.
    pub name: String,
    pub title: String,
    formats: Vec<String>,
    pub schemes: Vec<String>,
    old_schemes: Vec<String>,
    schemes_dropped_in: BTreeMap<String, String>,
    jdbc: Vec<String>,
    pub class: String,
    classes: Vec<String>,
    artifacts: Vec<String>,
    packages: BTreeMap<String, String>,
    packages_for_java_8: BTreeMap<String, String>,
    pub classifier: Option<String>,
    pub follows: Option<Follows>,
    made_for: BTreeMap<String, String>,
    pub needs: BTreeMap<String, Vec<String>>,
    pub settings: Vec<NeededSetting>,
    pub catalog_needs: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Follows {
    Spark,
    Hadoop,
}

#[derive(Debug, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct NeededSetting {
    pub key: String,
    pub value: String,
    #[serde(default)]
    statements: Vec<String>,
    #[serde(default)]
    statements_on_spark_3: Vec<String>,
    #[serde(default)]
    pub only_to_write: bool,
}

impl NeededSetting {
    /// Whether a job that runs this SQL needs it.
    pub fn is_needed_by<'a>(&self, mut sql: impl Iterator<Item = &'a str>, spark: Version) -> bool {
        let on_spark_3 = if spark < Version(4, 0) { &self.statements_on_spark_3[..] } else { &[] };
        let has_form = |sql: &str| {
            let sql = sql.split_whitespace().collect::<Vec<_>>().join(" ").to_uppercase();
            let mut forms = self.statements.iter().chain(on_spark_3).filter_map(|form| form.split_once(" ... "));
            forms.any(|(start, later)| sql.starts_with(start) && sql.contains(later))
        };
        self.statements.is_empty() || sql.any(has_form)
    }

    /// Whether the value is one item of a list, to be appended to what others set.
    pub fn is_list_item(&self) -> bool {
        self.key == "spark.sql.extensions"
    }
}

/// The table is parsed on first use.
pub fn all() -> &'static [Library] {
    #[derive(Deserialize)]
    struct Table {
        library: Vec<Library>,
    }
    static TABLE: LazyLock<Table> =
        LazyLock::new(|| toml::from_str(include_str!("libraries.toml")).expect("a test reads the table"));
    &TABLE.library
}

pub fn named(name: &str) -> Option<&'static Library> {
    all().iter().find(|library| library.name == name)
}

pub fn of_class(class: &str) -> Option<&'static Library> {
    all().iter().find(|library| library.classes.iter().any(|start| class.starts_with(start)))
}

pub fn providing(service: Service, name: &str) -> Option<&'static Library> {
    all().iter().find(|library| library.names(service).iter().any(|known| known.eq_ignore_ascii_case(name)))
}

impl Artifact {
    pub fn library(&self) -> Option<&'static Library> {
        all().iter().find(|library| library.is_artifact(self))
    }
}

impl Library {
    /// Whether a scheme is of this library's store, and is one that this Hadoop has dropped.
    pub fn has_dropped(&self, scheme: &str, hadoop: Option<&str>) -> bool {
        let hadoop = hadoop.and_then(Version::parse);
        let since = self.schemes_dropped_in.get(scheme).and_then(|since| Version::parse(since));
        self.old_schemes.iter().any(|old| old == scheme) || since.zip(hadoop).is_some_and(|(since, it)| it >= since)
    }

    pub fn names(&self, service: Service) -> &[String] {
        match service {
            Service::Format => &self.formats,
            Service::FileSystem => &self.schemes,
            Service::Driver => &self.jdbc,
        }
    }

    pub fn is_artifact(&self, artifact: &Artifact) -> bool {
        self.artifacts.contains(&artifact.name)
    }

    /// The Spark that one of its artifacts was made for, where the table or the name says so.
    pub fn spark_of(&self, artifact: &Artifact) -> Option<Version> {
        if self.follows == Some(Follows::Spark) {
            return Version::parse(&artifact.version);
        }
        let listed = || self.made_for.iter().find(|(start, _)| artifact.version.starts_with(&format!("{start}.")));
        artifact.spark.or_else(|| Version::parse(listed()?.1))
    }

    /// The coordinates for `--packages`. `None` where the table has no release for this Spark.
    ///
    /// No Spark from 3.3 to 4.3 has any of these libraries built in, not even Avro.
    pub fn package(&self, build: &Build) -> Option<String> {
        Self::fitting(&self.packages, build)
    }

    /// `None` where the usual package runs on Java 8 too.
    pub fn package_for_java_8(&self, build: &Build) -> Option<String> {
        Self::fitting(&self.packages_for_java_8, build)
    }

    fn fitting(packages: &BTreeMap<String, String>, build: &Build) -> Option<String> {
        let last = build.release.rsplit('.').next()?.parse::<u16>().ok()?;
        let rows = (1..=last).rev().map(|patch| format!("{}.{patch}", build.version));
        let template = rows.chain([build.version.to_string(), "*".to_owned()]).find_map(|row| packages.get(&row))?;
        let package = template
            .replace("{spark}", &build.release)
            .replace("{scala}", &build.scala)
            .replace("{hadoop}", &build.hadoop);
        let fits_scala = !package.contains("_2.") || package.contains(&format!("_{}:", build.scala));
        fits_scala.then_some(package)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn package(name: &str, release: &str, scala: Option<&str>) -> Option<String> {
        named(name).unwrap().package(&Build::new(release, scala, None).unwrap())
    }

    #[test]
    fn a_package_fits_the_spark_its_scala_and_its_hadoop() {
        assert_eq!(package("delta", "3.4.4", Some("2.13")).unwrap(), "io.delta:delta-core_2.13:2.4.0");
        assert_eq!(package("avro", "3.5.1-amzn-0", None).unwrap(), "org.apache.spark:spark-avro_2.12:3.5.1");
        assert_eq!(package("s3a", "4.0.5", None).unwrap(), "org.apache.hadoop:hadoop-aws:3.4.1");
        assert_eq!(package("iceberg", "4.3.0", None), None);
        assert_eq!(package("hudi", "3.4.4", Some("2.13")), None);
    }
}
