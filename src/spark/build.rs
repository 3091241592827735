//! What a Spark was built with, and what it runs on.

use super::version::Version;

/// The versions that decide which release of a library fits a Spark.
#[derive(Clone, Debug, PartialEq)]
pub struct Build {
    /// Without a vendor's suffix, as are the others: `3.5.10`.
    pub release: String,
    pub version: Version,
    /// `2.12`.
    pub scala: String,
    pub hadoop: String,
}

/// Apache's own download of a feature release.
pub struct Stock {
    version: Version,
    scala: &'static str,
    hadoop: &'static str,
    pub oldest_java: u16,
    /// The newest that its documents name. Later ones often work.
    pub newest_java: u16,
    /// The minor version of Python 3.
    pub oldest_python: u8,
}

const fn stock(version: Version, scala: &'static str, hadoop: &'static str, java: [u16; 2], python: u8) -> Stock {
    Stock { version, scala, hadoop, oldest_java: java[0], newest_java: java[1], oldest_python: python }
}

static STOCK: [Stock; 7] = [
    stock(Version(3, 3), "2.12", "3.3.2", [8, 17], 7),
    stock(Version(3, 4), "2.12", "3.3.4", [8, 17], 7),
    stock(Version(3, 5), "2.12", "3.3.4", [8, 17], 8),
    stock(Version(4, 0), "2.13", "3.4.1", [17, 21], 9),
    stock(Version(4, 1), "2.13", "3.4.2", [17, 21], 10),
    stock(Version(4, 2), "2.13", "3.5.0", [17, 25], 10),
    stock(Version(4, 3), "2.13", "3.5.0", [17, 25], 11),
];

impl Stock {
    pub fn of(version: Version) -> Option<&'static Self> {
        STOCK.iter().find(|stock| stock.version == version)
    }
}

impl Build {
    /// Where Scala or Hadoop is not given, it is the usual one of this release. `None` if we do not know that.
    pub fn new(release: &str, scala: Option<&str>, hadoop: Option<&str>) -> Option<Self> {
        let version = Version::parse(release)?;
        let stock = Stock::of(version);
        let scala = scala.or(stock.map(|stock| stock.scala))?.to_owned();
        let hadoop = hadoop.or(stock.map(|stock| stock.hadoop))?;
        Some(Self { release: apaches_part(release), version, scala, hadoop: apaches_part(hadoop) })
    }
}

/// `3.5.1` of `3.5.1-amzn-0` and of `3.5.1.7.2.18.0-641`, and `3.5.0` of `3.5`.
fn apaches_part(release: &str) -> String {
    let numbers = release.split(['.', '-']).take_while(|part| part.parse::<u16>().is_ok());
    numbers.chain(["0", "0"]).take(3).collect::<Vec<_>>().join(".")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_alone_has_its_usual_scala_and_hadoop() {
        let build = Build::new("3.5.1-amzn-0", None, None).unwrap();
        assert_eq!([build.release, build.scala, build.hadoop], ["3.5.1", "2.12", "3.3.4"]);
        assert_eq!(Build::new("4.0", None, Some("3.4.1-amzn-2")).unwrap().hadoop, "3.4.1");
        assert_eq!(Build::new("9.0.0", None, None), None);
    }
}
