//! The formats, file systems and JDBC drivers that the jars on a class path register.

use super::class_path::{ClassPath, Entry};
use super::library;

const MOST_PROVIDERS: usize = 200;
/// Providers that come with Spark and whose names cannot be read, by how their classes start.
const STOCK_NAMES: [(&str, &str); 4] = [
    ("org.apache.derby.", "derby"),
    ("org.apache.hive.jdbc.", "hive2"),
    ("org.apache.hadoop.hive.", ""),
    ("org.apache.spark.sql.execution.datasources.binaryfile.", "binaryFile"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Service {
    Format,
    FileSystem,
    Driver,
}

impl Service {
    fn file(self) -> &'static str {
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

/// A class that a jar registers.
pub struct Provider<'p, 'a> {
    pub class: String,
    pub entry: &'p Entry<'a>,
    service: Service,
}

impl<'a> ClassPath<'a> {
    pub fn providers(&self, service: Service) -> impl Iterator<Item = Provider<'_, 'a>> {
        self.holders(service.file()).flat_map(move |entry| self.providers_in(entry, service))
    }

    pub fn providers_in<'p>(&self, entry: &'p Entry<'a>, service: Service) -> Vec<Provider<'p, 'a>> {
        let bytes = self.jar(entry).and_then(|jar| jar.read(service.file())).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let classes = text.lines().filter_map(|line| line.split('#').next()).map(str::trim).filter(|it| !it.is_empty());
        classes.take(MOST_PROVIDERS).map(|class| Provider { class: class.to_owned(), entry, service }).collect()
    }

    /// The names that a provider answers to. `None` if only running it would tell.
    pub fn names(&self, provider: &Provider) -> Option<Vec<String>> {
        let method = if provider.service == Service::Format { "shortName" } else { "getScheme" };
        let found = self.find(&provider.class);
        if let Some(name) = found.as_ref().and_then(|found| found.class()?.constant_result(method)) {
            return Some(vec![name.to_owned()]);
        }
        match library::of_class(&provider.class) {
            Some(library) => Some(library.names(provider.service).to_vec()),
            None => match STOCK_NAMES.iter().find(|(start, _)| provider.class.starts_with(start)) {
                Some((_, names)) => Some(names.split_whitespace().map(str::to_owned).collect()),
                None => provider.entry.is_sparks_own(self.runtime.install).then(Vec::new),
            },
        }
    }

    /// The providers that answer to a name, or that may.
    pub fn providers_of(&self, service: Service, name: &str) -> impl Iterator<Item = Provider<'_, 'a>> {
        let may_answer = move |provider: &Provider| {
            self.names(provider).is_none_or(|names| names.iter().any(|known| known.eq_ignore_ascii_case(name)))
        };
        self.providers(service).filter(may_answer)
    }

    /// All the names that can be read, in order.
    pub fn provided(&self, service: Service) -> Vec<String> {
        let mut names: Vec<String> = self.providers(service).filter_map(|it| self.names(&it)).flatten().collect();
        if service == Service::FileSystem {
            for file in self.hadoop_files() {
                names.extend(file_systems(&file).filter(|(_, class)| self.has(class)).map(|(it, _)| it.to_owned()));
            }
            let chosen = self.runtime.settings.winners().filter_map(|setting| {
                let scheme = setting.key.strip_prefix("spark.hadoop.fs.")?.strip_suffix(".impl")?;
                (!scheme.contains('.') && self.has(&setting.value)).then(|| scheme.to_owned())
            });
            names.extend(chosen);
        }
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The text of each of Hadoop's configuration files on the class path, the strongest first.
    pub fn hadoop_files(&self) -> Vec<String> {
        let names = ["hive-site.xml", "hdfs-site.xml", "core-site.xml", "core-default.xml"];
        let files = names.iter().filter_map(|name| self.jar(self.holders(name).next()?)?.read(name));
        files.map(|bytes| without_comments(&String::from_utf8_lossy(&bytes))).collect()
    }
}

fn without_comments(xml: &str) -> String {
    xml.split("<!--").map(|part| part.split_once("-->").map_or(part, |(_, after)| after)).collect()
}

/// Each `fs.SCHEME.impl` in one of Hadoop's files, as its scheme and its class.
pub fn file_systems(file: &str) -> impl Iterator<Item = (&str, &str)> {
    file.split("<property").filter_map(|property| {
        let inside = |start, end| Some(property.split_once(start)?.1.split_once(end)?.0.trim());
        let scheme = inside("<name>", "</name>")?.strip_prefix("fs.")?.strip_suffix(".impl")?;
        Some((scheme, inside("<value>", "</value>")?)).filter(|(scheme, _)| !scheme.contains('.'))
    })
}
