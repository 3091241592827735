//! The kinds of thing that a jar can register by name.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Service {
    Format,
    FileSystem,
    Driver,
}

impl Service {
    pub fn file(self) -> &'static str {
        match self {
            Self::Format => "META-INF/services/org.apache.spark.sql.sources.DataSourceRegister",
            Self::FileSystem => "META-INF/services/org.apache.hadoop.fs.FileSystem",
            Self::Driver => "META-INF/services/java.sql.Driver",
        }
    }

    /// Whether every Spark has it, so that no jar need be opened.
    pub fn is_built_in(self, name: &str) -> bool {
        let names = match self {
            Self::Format => {
                "binaryfile com.databricks.spark.csv console csv foreach foreachbatch hive jdbc json memory noop orc \
                 parquet rate socket text"
            }
            Self::FileSystem => "file ftp har hdfs http https ivy local spark swebhdfs viewfs webhdfs",
            Self::Driver => "derby hive2",
        };
        names.split(' ').any(|known| known.eq_ignore_ascii_case(name))
    }
}
