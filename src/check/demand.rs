//! What a launch asks of its class path: on its line, in its settings and in its code.

use super::draft::{Draft, Severity};
use super::launch::Launch;
use crate::app::{UseKind, in_main, scheme, sql_words};
use crate::base::prose::excerpt;
use crate::runtime::class_file::ClassFile;
use crate::runtime::class_path::{ClassPath, file_of};
use crate::runtime::library::{self, Library};
use crate::runtime::{Service, contents, items};
use crate::settings::{Setting, Source};
use crate::spark::key;
use crate::spark::line::Kind;
use crate::spark::master::Master;

const MAX_DEMANDS: usize = 200;
pub const CATALOGS: &str = "spark.sql.catalog.";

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

impl Demand<'_> {
    pub fn library(&self) -> Option<&'static Library> {
        match self.service {
            Some(service) => library::providing(service, &self.name),
            None => library::of_class(&self.name),
        }
    }

    pub fn draft(&self, message: String, fix: String) -> Draft {
        let draft = Draft::new(Severity::Breaks, message, fix);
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
        let line = self.line();
        line.kind == Kind::Jvm && line.first_option == 0 && line.application().is_some_and(|it| it != "spark-internal")
    }

    /// By `--class`, or else by the manifest of the application's jar.
    pub fn main_class(&self, path: &ClassPath) -> Option<String> {
        if !self.runs_jar() {
            return None;
        }
        self.line().last("--class").map(|class| class.text().into_owned()).or_else(|| {
            let jar = path.jar(path.application()?)?;
            contents::attribute(&contents::manifest(jar), "Main-Class").map(str::to_owned)
        })
    }

    /// Each once, and without what every Spark has.
    pub fn demands(&self, path: &ClassPath) -> Vec<Demand<'a>> {
        let mut demands = Vec::new();
        self.fetched_files()
            .chain(self.used_in_python())
            .chain(self.used_in_jar(path))
            .chain(self.paths_in_settings())
            .for_each(|it| add(&mut demands, it));
        for setting in self.written().filter(|setting| names_classes(&setting.key)) {
            let classes = items(&setting.value).filter(|item| is_class(item) && *item != KRYO);
            for class in classes.take(MAX_DEMANDS) {
                if self.is_loaded(setting, &demands) {
                    add(&mut demands, self.demand_of(setting, None, class));
                }
            }
        }
        demands
    }

    fn demand_of(&self, setting: &'a Setting, service: Option<Service>, name: &str) -> Demand<'a> {
        let by = format!("{} ({})", excerpt(&setting.key), setting.origin.brief());
        Demand { service, name: name.to_owned(), by, setting: Some(setting), is_for_fetching: false }
    }

    fn schemes_in(&self, setting: &'a Setting) -> impl Iterator<Item = Demand<'a>> {
        let schemes = items(&setting.value).filter_map(scheme).filter(|name| !Service::FileSystem.is_built_in(name));
        schemes.map(move |name| self.demand_of(setting, Some(Service::FileSystem), name))
    }

    fn fetched_files(&self) -> impl Iterator<Item = Demand<'a>> {
        let application = self.line().application.and_then(|at| {
            let name = scheme(&self.line().text(at))?.to_owned();
            let by = format!("the application {}", self.word(at));
            Some(Demand { service: Some(Service::FileSystem), name, by, setting: None, is_for_fetching: true })
        });
        let lists = [&key::JARS, &key::FILES, &key::ARCHIVES, &key::PY_FILES].into_iter();
        let lists = lists.filter_map(|key| self.merged.settings.submitted(key)).flat_map(Setting::parts);
        let listed = lists.flat_map(|list| self.schemes_in(list)).map(|it| Demand { is_for_fetching: true, ..it });
        application.into_iter().chain(listed)
    }

    fn used_in_python(&self) -> impl Iterator<Item = Demand<'a>> {
        let uses = self.inputs.code.iter().flat_map(|code| &code.uses);
        uses.filter_map(|used| in_code(used.kind, &used.name, used.place.brief()))
    }

    fn used_in_jar(&self, path: &ClassPath) -> Vec<Demand<'a>> {
        let (Some(entry), Some(main)) = (path.application(), self.main_class(path)) else { return Vec::new() };
        // A Scala object's code is in a class of its own.
        let files = [format!("{main}$"), main.clone()].map(|class| path.jar(entry)?.read(&file_of(&class)));
        let classes = files.iter().flatten().filter_map(|bytes| ClassFile::parse(bytes));
        let uses = classes.flat_map(|class| in_main(&class));
        uses.filter_map(|(kind, name)| in_code(kind, name, format!("{}.main", excerpt(&main)))).collect()
    }

    fn paths_in_settings(&self) -> impl Iterator<Item = Demand<'a>> {
        let is_opened = move |setting: &&Setting| match &*setting.key {
            "spark.eventLog.dir" => self.merged.conf.is_on(&key::EVENT_LOG_ENABLED),
            "spark.hadoop.fs.defaultFS" | "spark.checkpoint.dir" => true,
            "spark.sql.warehouse.dir" | "spark.sql.streaming.checkpointLocation" => is_users(setting),
            key => match key.strip_prefix("spark.yarn.") {
                Some(rest) if self.merged.target.master == Master::Yarn => {
                    ["jars", "archive", "stagingDir"].contains(&rest) || rest.starts_with("dist.")
                }
                // Other catalogs may reach their warehouse without Hadoop.
                _ => key.strip_prefix(CATALOGS).and_then(|rest| rest.strip_suffix(".warehouse")).is_some_and(|name| {
                    let option = |option: &str| self.merged.conf.get(&format!("{CATALOGS}{name}.{option}"));
                    option("type") == Some("hadoop") && (is_users(setting) || self.uses_catalog(name))
                }),
            },
        };
        self.written().filter(is_opened).flat_map(|setting| self.schemes_in(setting))
    }

    /// Sites and teams set many catalogs and file systems that a job never uses.
    fn is_loaded(&self, setting: &Setting, demands: &[Demand]) -> bool {
        let key = &setting.key;
        if self.merged.code.may_set(key) {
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
        let uses = self.inputs.code.iter().flat_map(|code| &code.uses);
        uses.filter(|used| used.kind == UseKind::Sql).map(|used| used.name.as_str())
    }

    pub fn uses_catalog(&self, name: &str) -> bool {
        if self.merged.conf.get("spark.sql.defaultCatalog").unwrap_or("spark_catalog") == name {
            return self.line().kind == Kind::SqlShell || self.sql().next().is_some();
        }
        // A table's name has at least three parts, and an alias with its column has two.
        let is_in_catalog = |word: &str| word.split('.').next() == Some(name) && word.matches('.').count() > 1;
        self.sql().any(|sql| sql_words(sql).into_iter().any(is_in_catalog))
    }
}

fn in_code<'a>(kind: UseKind, name: &str, by: String) -> Option<Demand<'a>> {
    let service = match kind {
        UseKind::Format => Some(Service::Format),
        UseKind::Scheme => Some(Service::FileSystem),
        UseKind::Jdbc => Some(Service::Driver),
        UseKind::Driver => None,
        UseKind::WrittenFormat | UseKind::Sql => return None,
    };
    Some(Demand { service, name: name.to_owned(), by, setting: None, is_for_fetching: false })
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

fn names_classes(key: &str) -> bool {
    let has_class_end = || ENDS_FOR_CLASSES.iter().any(|end| key.ends_with(end));
    LOADED_AT_START.contains(&key)
        || key.strip_prefix(CATALOGS).is_some_and(|name| !name.contains('.'))
        || AREAS_WITH_CLASSES.iter().any(|area| key.starts_with(area)) && has_class_end()
}

/// Whether a value is a class's full name, and not a short name such as `lz4`.
fn is_class(value: &str) -> bool {
    let is_word = |word: &str| {
        word.starts_with(char::is_alphabetic) && word.chars().all(|c| c.is_alphanumeric() || "_$".contains(c))
    };
    value.len() < 300 && value.contains('.') && value.split('.').all(is_word)
}
