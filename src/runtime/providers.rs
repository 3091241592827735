//! The formats, file systems and JDBC drivers that the jars on a class path register.

use std::collections::BTreeMap;

use super::class_file::ClassFile;
use super::class_path::{ClassPath, ClassPathItem};
use super::library;
use super::service::Service;

const MAX_PROVIDERS: usize = 200;
/// Providers that come with Spark and whose names cannot be read, by how their classes start.
const STOCK_NAMES: [(&str, &str); 4] = [
    ("org.apache.derby.", "derby"),
    ("org.apache.hive.jdbc.", "hive2"),
    ("org.apache.hadoop.hive.", ""),
    ("org.apache.spark.sql.execution.datasources.binaryfile.", "binaryFile"),
];

/// A class that a jar registers.
pub struct Provider<'p, 'a> {
    pub class: String,
    pub entry: &'p ClassPathItem<'a>,
    service: Service,
}

impl<'a> ClassPath<'a> {
    fn providers(&self, service: Service) -> impl Iterator<Item = Provider<'_, 'a>> {
        self.holders(service.file()).flat_map(move |entry| self.providers_in(entry, service))
    }

    pub fn providers_in<'p>(&self, entry: &'p ClassPathItem<'a>, service: Service) -> Vec<Provider<'p, 'a>> {
        let bytes = self.jar(entry).and_then(|jar| jar.read(service.file())).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let classes = text.lines().filter_map(|line| line.split('#').next()).map(str::trim).filter(|it| !it.is_empty());
        classes.take(MAX_PROVIDERS).map(|class| Provider { class: class.to_owned(), entry, service }).collect()
    }

    /// The names that a provider answers to. `None` if only running it would tell.
    fn names(&self, provider: &Provider) -> Option<Vec<String>> {
        let method = if provider.service == Service::Format { "shortName" } else { "getScheme" };
        let found = self.find(&provider.class);
        if let Some(name) = found.as_ref().and_then(|found| ClassFile::parse(found)?.constant_result(method)) {
            return Some(vec![name.to_owned()]);
        }
        if let Some(library) = library::of_class(&provider.class) {
            return Some(library.names(provider.service).to_vec());
        }
        match STOCK_NAMES.iter().find(|(start, _)| provider.class.starts_with(start)) {
            Some((_, names)) => Some(names.split_whitespace().map(str::to_owned).collect()),
            None => provider.entry.is_sparks_own(self.runtime.install).then(Vec::new),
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
            let hadoop = self.hadoop_settings().into_iter().flatten().map(|(key, class)| (key.as_str(), class));
            let winners = self.runtime.settings.winners();
            let spark =
                winners.filter_map(|setting| Some((setting.key.strip_prefix("spark.hadoop.")?, &setting.value)));
            names.extend(hadoop.chain(spark).filter_map(|(key, class)| {
                let scheme = key.strip_prefix("fs.")?.strip_suffix(".impl")?;
                (!scheme.contains('.') && self.has(class)).then(|| scheme.to_owned())
            }));
        }
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Those of Hadoop's configuration files on the class path. `None` if one cannot be read.
    pub fn hadoop_settings(&self) -> Option<&BTreeMap<String, String>> {
        let file = |name: &str| {
            let entry = self.holders(name).next()?;
            let text = String::from_utf8_lossy(&self.jar(entry)?.read(name)?).into_owned();
            Some((entry.path.as_ref()?.join(name), text))
        };
        let read = || {
            let names = ["core-default.xml", "core-site.xml", "hdfs-site.xml", "hive-site.xml"];
            let files: Vec<_> = names.into_iter().filter_map(file).collect();
            self.runtime.machine.hadoop_settings(&files, self.runtime.env)
        };
        self.hadoop.get_or_init(read).as_ref()
    }
}
