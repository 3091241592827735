//! What a jar's file name or a package's coordinates say about it.

use crate::spark::version::Version;

const SCALAS: [&str; 4] = ["2.10", "2.11", "2.12", "2.13"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Artifact {
    /// Only a package has one.
    pub group: Option<String>,
    /// Without its Scala and its Spark: `hudi-spark-bundle`.
    pub name: String,
    /// Without a jar's classifier. It is empty if the file's name has none.
    pub version: String,
    pub scala: Option<&'static str>,
    /// The Spark in a name such as `hudi-spark3.5-bundle`.
    pub spark: Option<Version>,
}

impl Artifact {
    pub fn of_package(coordinates: &str) -> Option<Self> {
        let [group, name, version] = coordinates.split(':').map(str::trim).collect::<Vec<_>>()[..] else { return None };
        Some(Self { group: Some(group.to_owned()), ..Self::new(name, version) })
    }

    pub fn of_file(file: &str) -> Self {
        let stem = file.strip_suffix(".jar").unwrap_or(file);
        // Ivy's copies are named `group_name-version.jar`.
        let is_group = |text: &str| text.contains('.') && !text.contains(|c: char| c == '-' || c.is_ascii_digit());
        let stem = stem.split_once('_').filter(|(group, _)| is_group(group)).map_or(stem, |(_, rest)| rest);
        let starts_version = |at: &usize| stem[at + 1..].starts_with(|c: char| c.is_ascii_digit());
        let after_scala = scala_in(stem).map(|(at, scala)| at + 1 + scala.len());
        let after_scala = after_scala.filter(|&end| !stem[..end].ends_with(&format!("-s{}", &stem[end - 5..end])));
        let end = after_scala.or_else(|| stem.match_indices('-').map(|(at, _)| at).find(starts_version));
        let (name, rest) = stem.split_at(end.unwrap_or(stem.len()));
        let artifact = Self::new(name, rest.trim_start_matches('-'));
        Self { version: artifact.version.split('-').next().unwrap_or_default().to_owned(), ..artifact }
    }

    fn new(name: &str, version: &str) -> Self {
        // Spark Packages puts Scala in the version: `0.8.2-spark3.2-s_2.12`.
        let scala = scala_in(name).or_else(|| scala_in(version)).map(|(_, scala)| scala);
        let mut name = name[..scala_in(name).map_or(name.len(), |(at, _)| at)].to_owned();
        let mut spark = None;
        if let Some(after) = name.find("spark").map(|at| at + "spark".len())
            && let Some(start) = name[after..].find(|c: char| c.is_ascii_digit()).map(|at| after + at)
        {
            let end = name[start..].find(['-', '_']).map_or(name.len(), |at| start + at);
            spark = Version::parse(&name[start..end]);
            if spark.is_some() {
                name = format!("{}{}", name[..start].trim_end_matches(['-', '_']), &name[end..]);
            }
        }
        Self { group: None, name, version: version.to_owned(), scala, spark }
    }
}

/// Where `_2.12` stands in a name.
fn scala_in(name: &str) -> Option<(usize, &'static str)> {
    name.match_indices("_2.1").find_map(|(at, _)| {
        let scala = SCALAS.into_iter().find(|scala| name[at + 1..].starts_with(scala))?;
        let after = &name[at + 1 + scala.len()..];
        (after.is_empty() || after.starts_with('-')).then_some((at, scala))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_the_library_its_version_its_scala_and_its_spark() {
        let parts = |Artifact { name, version, scala, spark, .. }| {
            format!("{name} {version} {} {}", scala.unwrap_or("-"), spark.map_or("-".into(), |it| it.to_string()))
        };
        for (file, expected) in [
            ("spark-sql-kafka-0-10_2.12-3.5.1.jar", "spark-sql-kafka-0-10 3.5.1 2.12 -"),
            ("io.delta_delta-spark_4.1_2.13-4.4.1.jar", "delta-spark 4.4.1 2.13 4.1"),
            ("hudi-spark3.5-bundle_2.12-1.1.1.jar", "hudi-spark-bundle 1.1.1 2.12 3.5"),
            ("iceberg-spark-runtime-3.5_2.13-1.10.2.jar", "iceberg-spark-runtime 1.10.2 2.13 3.5"),
            ("graphframes-0.8.2-spark3.2-s_2.12.jar", "graphframes 0.8.2 2.12 -"),
            ("hadoop-aws-3.3.6-amzn-1.jar", "hadoop-aws 3.3.6 - -"),
            ("report_2.12.3.jar", "report_2.12.3  - -"),
            ("app.jar", "app  - -"),
        ] {
            assert_eq!(parts(Artifact::of_file(file)), expected);
        }
        assert_eq!(parts(Artifact::of_package("a:graph:0.8-s_2.12").unwrap()), "graph 0.8-s_2.12 2.12 -");
    }
}
