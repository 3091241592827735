//! What a launch asks of its class path: on its line, in its settings and in its code.

use super::draft::Draft;
use super::launch::Launch;
use crate::app::{UseKind, scheme, sql_words};
use crate::base::prose::excerpt;
use crate::runtime::class_path::ClassPath;
use crate::runtime::library::{self, Library};
use crate::runtime::{Service, contents, items};
use crate::settings::{Setting, Source};
use crate::spark::key;
use crate::spark::line::Kind;
use crate::spark::master::Master;
use crate::spark::path::NO_FILE;

const MAX_DEMANDS: usize = 200;
const CATALOGS: &str = "spark.sql.catalog.";

/// Spark loads the classes of these as it starts, whatever the job does.
const LOADED_AT_START: [&str; 10] = [
    "spark.serializer",
    "spark.kryo.registrator",
    "spark.plugins",
    "spark.extraListeners",
    "spark.shuffle.manager",
    "spark.shuffle.sort.io.plugin.class",
    "spark.io.compression.codec",
    "spark.sql.extensions",
    "spark.sql.queryExecutionListeners",
    "spark.sql.streaming.streamingQueryListeners",
];
/// Other keys name a class if they start with one of the first, and end with one of the second.
const AREAS_WITH_CLASSES: [&str; 8] = [
    "spark.sql.",
    "spark.kryo.",
    "spark.hadoop.fs.",
    "spark.hadoop.io.",
    "spark.connect.",
    "spark.streaming.",
    "spark.metrics.conf.*.",
    "spark.metrics.conf.driver.",
];
const ENDS_FOR_CLASSES: [&str; 9] = [
    "class",
    "Class",
    ".classes",
    "impl",
    ".provider",
    ".provider.type",
    ".serializer",
    ".codecs",
    "classesToRegister",
];
/// Most sites set this one, and it must not make every launch read Spark's jars.
const KRYO: &str = "org.apache.spark.serializer.KryoSerializer";

pub struct Demand<'a> {
    /// `None` for a class.
    pub service: Option<Service>,
    pub name: String,
    /// Where it stands: `app.py:3`, or a setting with its origin.
    pub by: String,
    pub setting: Option<&'a Setting>,
    /// Whether `spark-submit` needs it to fetch a file, which it does before it adds any jar or package.
    pub is_for_fetching: bool,
}

impl<'a> Demand<'a> {
    fn of(setting: &'a Setting, service: Option<Service>, name: &str) -> Self {
        let by = format!("{} ({})", excerpt(&setting.key), setting.origin.brief());
        Self { service, name: name.to_owned(), by, setting: Some(setting), is_for_fetching: false }
    }

    pub fn library(&self) -> Option<&'static Library> {
        match self.service {
            Some(service) => library::providing(service, &self.name),
            None => library::of_class(&self.name),
        }
    }

    pub fn draft(&self, message: String, fix: String) -> Draft {
        let draft = Draft::breaks(message, fix);
        match self.setting {
            Some(setting) => draft.about(setting),
            None if self.is_for_fetching => draft.in_words(),
            None => draft,
        }
    }
}

impl<'a> Launch<'a> {
    /// Whether the line runs a jar of the user's.
    pub fn runs_jar(&self) -> bool {
        let line = self.line;
        line.kind == Kind::Jvm && line.first_option == 0 && line.application().is_some_and(|it| it != NO_FILE)
    }

    /// By `--class`, or else by the manifest of the application's jar.
    pub fn main_class(&self, path: &ClassPath) -> Option<String> {
        if !self.runs_jar() {
            return None;
        }
        self.line.last("--class").map(|class| class.text().into_owned()).or_else(|| {
            let jar = path.jar(path.application()?)?;
            contents::attribute(&contents::manifest(jar), "Main-Class").map(str::to_owned)
        })
    }

    /// The well-known libraries that it asks for.
    pub fn used_libraries(&self) -> Vec<&'static Library> {
        self.demands().iter().filter_map(Demand::library).collect()
    }

    /// Each once, and without what every Spark has.
    pub fn demands(&self) -> Vec<Demand<'a>> {
        let urls = self.written().filter(|setting| self.is_opened(setting)).flat_map(schemes_in);
        let mut demands = Vec::new();
        self.fetched_files().chain(self.used_in_code()).chain(urls).for_each(|demand| add(&mut demands, demand));
        for setting in self.written().filter(|setting| names_classes(&setting.key)) {
            if self.is_loaded(setting, &demands) {
                classes_in(setting).for_each(|demand| add(&mut demands, demand));
            }
        }
        demands
    }

    fn fetched_files(&self) -> impl Iterator<Item = Demand<'a>> {
        let application = self.line.application.and_then(|at| {
            let name = scheme(&self.line.text(at))?.to_owned();
            let by = format!("the application {}", self.word(at));
            Some(Demand { service: Some(Service::FileSystem), name, by, setting: None, is_for_fetching: true })
        });
        let lists = [&key::JARS, &key::FILES, &key::ARCHIVES, &key::PY_FILES].into_iter();
        let lists = lists.filter_map(|key| self.submitted(key)).flat_map(Setting::parts);
        let listed = lists.flat_map(schemes_in).map(|it| Demand { is_for_fetching: true, ..it });
        application.into_iter().chain(listed)
    }

    fn used_in_code(&self) -> impl Iterator<Item = Demand<'a>> {
        self.code.into_iter().flat_map(|code| &code.uses).filter_map(|used| {
            let service = match used.kind {
                UseKind::Format => Some(Service::Format),
                UseKind::Scheme => Some(Service::FileSystem),
                UseKind::Jdbc => Some(Service::Driver),
                UseKind::Driver => None,
                UseKind::WrittenFormat | UseKind::Sql => return None,
            };
            Some(Demand {
                service,
                name: used.name.clone(),
                by: used.place.brief(),
                setting: None,
                is_for_fetching: false,
            })
        })
    }

    /// Whether a setting holds a URL that this launch opens.
    fn is_opened(&self, setting: &Setting) -> bool {
        let is_on_yarn = self.target.master == Master::Yarn;
        match &*setting.key {
            "spark.eventLog.dir" => self.job.conf.is_on(&key::EVENT_LOG_ENABLED),
            "spark.hadoop.fs.defaultFS" | "spark.checkpoint.dir" => true,
            "spark.sql.warehouse.dir" | "spark.sql.streaming.checkpointLocation" => is_users(setting),
            "spark.yarn.jars" | "spark.yarn.archive" | "spark.yarn.stagingDir" => is_on_yarn,
            key if key.starts_with("spark.yarn.dist.") => is_on_yarn,
            key => key.strip_suffix(".warehouse").and_then(catalog_name).is_some_and(|name| {
                // Other catalogs may reach their warehouse without Hadoop.
                let is_hadoops = self.job.conf.get(&format!("{CATALOGS}{name}.type")) == Some("hadoop");
                is_hadoops && (is_users(setting) || self.uses_catalog(name))
            }),
        }
    }

    /// Whether this launch loads a setting's classes. Sites and teams set many that a job never uses.
    fn is_loaded(&self, setting: &Setting, demands: &[Demand]) -> bool {
        let key = &setting.key;
        if self.code_may_set(key) {
            false
        } else if is_users(setting) || LOADED_AT_START.contains(&&**key) {
            true
        } else if let Some(rest) = key.strip_prefix(CATALOGS) {
            self.uses_catalog(rest.split('.').next().unwrap_or_default())
        } else if let Some((scheme, option)) = key.strip_prefix("spark.hadoop.fs.").and_then(|it| it.split_once('.')) {
            let is_used = |demand: &Demand| demand.service == Some(Service::FileSystem) && demand.name == scheme;
            !option.starts_with("bucket.") && demands.iter().any(is_used)
        } else {
            false
        }
    }

    /// The statements and table names in the code.
    pub fn sql(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let uses = self.code.into_iter().flat_map(|code| &code.uses);
        uses.filter(|used| used.kind == UseKind::Sql).map(|used| used.name.as_str())
    }

    pub fn uses_catalog(&self, name: &str) -> bool {
        if self.job.conf.get("spark.sql.defaultCatalog").unwrap_or("spark_catalog") == name {
            return self.line.kind == Kind::SqlShell || self.sql().next().is_some();
        }
        // A table's name has at least three parts, and an alias with its column has two.
        let is_in_catalog = |word: &str| word.split('.').next() == Some(name) && word.matches('.').count() > 1;
        self.sql().any(|sql| sql_words(sql).into_iter().any(is_in_catalog))
    }
}

fn add<'a>(demands: &mut Vec<Demand<'a>>, demand: Demand<'a>) {
    let is_built_in = demand.service.is_some_and(|service| service.is_built_in(&demand.name));
    let is_same = |other: &Demand| other.service == demand.service && other.name == demand.name;
    if !is_built_in && demands.len() < MAX_DEMANDS && !demands.iter().any(is_same) {
        demands.push(demand);
    }
}

/// Whether it was set for this launch, and not for many.
pub fn is_users(setting: &Setting) -> bool {
    setting.source > Source::Profile
}

/// `lake` for `spark.sql.catalog.lake`.
pub fn catalog_name(key: &str) -> Option<&str> {
    key.strip_prefix(CATALOGS).filter(|name| !name.contains('.'))
}

fn names_classes(key: &str) -> bool {
    let has_class_end = || ENDS_FOR_CLASSES.iter().any(|end| key.ends_with(end));
    LOADED_AT_START.contains(&key)
        || catalog_name(key).is_some()
        || AREAS_WITH_CLASSES.iter().any(|area| key.starts_with(area)) && has_class_end()
}

fn schemes_in(setting: &Setting) -> impl Iterator<Item = Demand<'_>> {
    items(&setting.value).filter_map(scheme).map(|name| Demand::of(setting, Some(Service::FileSystem), name))
}

fn classes_in(setting: &Setting) -> impl Iterator<Item = Demand<'_>> {
    let classes = items(&setting.value).filter(|item| is_class(item) && *item != KRYO);
    classes.map(|class| Demand::of(setting, None, class))
}

/// Whether a value is a class's full name, and not a short name such as `lz4`.
fn is_class(value: &str) -> bool {
    let is_word = |word: &str| {
        word.starts_with(char::is_alphabetic) && word.chars().all(|c| c.is_alphanumeric() || "_$".contains(c))
    };
    value.len() < 300 && value.contains('.') && value.split('.').all(is_word)
}
