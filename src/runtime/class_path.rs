//! The driver's class path, as far as this machine shows it.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::artifact::Artifact;
use super::contents;
use super::launch::{Runtime, items};
use super::library::Library;
use super::machine::{Jar, Machine, Unopened};
use crate::install::Install;
use crate::settings::Setting;
use crate::spark::key;
use crate::spark::master::DeployMode;
use crate::spark::path::local_path;

/// Classes that come with Java.
const JAVAS_OWN: [&str; 8] = ["java/", "javax/", "jdk/", "sun/", "com/sun/", "org/w3c/", "org/xml/", "org/ietf/"];
const MAX_ENTRIES: usize = 5000;
/// The starts of Java options that add classes, or that may bring such options.
const ADDING_CLASSES: [&str; 12] = [
    "@",
    "-XX:Flags",
    "-XX:VMOptionsFile",
    "-cp",
    "-classpath",
    "--class-path",
    "-Djava.class.path",
    "-Djava.system.class.loader",
    "-Djava.ext.dirs",
    "-Xbootclasspath",
    "-javaagent",
    "--module-path",
];

/// A jar, a folder of classes or a package.
pub struct ClassPathItem<'a> {
    /// A package's coordinates, or else the file's name.
    pub name: String,
    pub artifact: Artifact,
    pub role: Role<'a>,
    /// `None` for a package, which is known only by its name.
    pub path: Option<PathBuf>,
    /// Whether the JVM starts with it. `spark-submit` adds the others just before it runs the application.
    pub is_system: bool,
    opened: OnceCell<Result<Rc<dyn Jar>, Unopened>>,
    names_other_jars: OnceCell<bool>,
}

#[derive(Clone, Copy)]
pub enum Role<'a> {
    Application,
    /// The user or a profile named it in this setting.
    Named(&'a Setting),
    /// Spark's own, or the site's.
    Installed,
}

impl<'a> ClassPathItem<'a> {
    fn new(name: String, artifact: Artifact, role: Role<'a>, path: Option<PathBuf>) -> Self {
        Self {
            name,
            artifact,
            role,
            path,
            is_system: false,
            opened: OnceCell::new(),
            names_other_jars: OnceCell::new(),
        }
    }

    fn file(path: PathBuf, role: Role<'a>, is_system: bool) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let artifact = Artifact::of_file(&name);
        Self { is_system, ..Self::new(name, artifact, role, Some(path)) }
    }

    pub fn is_users(&self) -> bool {
        matches!(self.role, Role::Application | Role::Named(_))
    }

    /// Whether it is a module of this very Spark, such as `spark-sql`.
    pub fn is_sparks_own(&self, install: &Install) -> bool {
        let is_this_release = install.release.as_ref().is_some_and(|it| self.name.ends_with(&format!("-{it}.jar")));
        matches!(self.role, Role::Installed) && self.name.starts_with("spark-") && is_this_release
    }

    pub fn is_package(&self) -> bool {
        self.artifact.group.is_some()
    }
}

pub struct ClassPath<'a> {
    pub runtime: Runtime<'a>,
    /// What the launch brings: its application, its jars, its packages and the user's extra class path.
    pub brought: Vec<ClassPathItem<'a>>,
    installed: OnceCell<Vec<ClassPathItem<'a>>>,
    pub(super) hadoop: OnceCell<Option<BTreeMap<String, String>>>,
    /// The well-known libraries among the packages.
    packages: Vec<&'static Library>,
    /// Whether the launch brings something that we can neither read nor know by its name.
    pub has_unknown: bool,
}

/// `com/acme/Main.class` for `com.acme.Main`.
pub fn file_of(class: &str) -> String {
    format!("{}.class", class.replace('.', "/"))
}

impl<'a> ClassPath<'a> {
    pub fn new(runtime: Runtime<'a>, application: Option<&str>) -> Self {
        let mut path = Self {
            runtime,
            brought: Vec::new(),
            installed: OnceCell::new(),
            hadoop: OnceCell::new(),
            packages: Vec::new(),
            has_unknown: false,
        };
        application.into_iter().for_each(|jar| path.add_jar(jar, Role::Application));
        for key in [&*key::DRIVER_CLASS_PATH, &key::JARS, "spark.yarn.dist.jars", &key::PACKAGES] {
            // A flag or the code may stand in place of a value that still reaches the driver.
            let Some(property) = runtime.settings.property(key) else { continue };
            let submitted = property.submitted().filter(|submitted| !std::ptr::eq(*submitted, &property.winner));
            let settings = submitted.into_iter().chain([&property.winner]);
            settings.flat_map(Setting::parts).for_each(|setting| path.add(setting));
        }
        path
    }

    /// Adds what a setting names, if its key is for jars or packages.
    pub fn add(&mut self, setting: &'a Setting) {
        let role = if setting.source.is_inherited() { Role::Installed } else { Role::Named(setting) };
        self.has_unknown |= setting.secret().is_some();
        if setting.key == key::PACKAGES {
            items(&setting.value).for_each(|package| self.add_package(package, role));
        } else if setting.key != key::DRIVER_CLASS_PATH {
            items(&setting.value).for_each(|jar| self.add_jar(jar, role));
        } else if !self.runtime.is_known() {
            self.has_unknown = true;
        } else if !setting.source.is_inherited() {
            let paths = expand(self.runtime.machine, &setting.value);
            self.brought.extend(paths.into_iter().map(|path| ClassPathItem::file(path, role, true)));
        }
    }

    /// Allows for a library that reaches the driver in a way that we cannot look at.
    pub fn assume(&mut self, library: &'static Library) {
        self.packages.push(library);
    }

    fn add_jar(&mut self, resource: &str, role: Role<'a>) {
        let Runtime { machine, target, .. } = self.runtime;
        let resource = match resource.strip_prefix("local:") {
            Some(path) if target.mode == DeployMode::Client => &format!("file:{path}"),
            _ => resource,
        };
        let paths = match resource.split_once('*') {
            None => Vec::from_iter(local_path(resource)),
            Some((_, end)) if end.contains(['/', '*', '?', '[', '{']) => Vec::new(),
            Some((start, end)) => {
                let (folder, start) = start.rsplit_once('/').unwrap_or((".", start));
                let folder = local_path(folder);
                let names = folder.iter().flat_map(|folder| machine.list(folder));
                let names = names.filter(|name| name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)));
                names.filter_map(|name| Some(folder.as_ref()?.join(name))).collect()
            }
        };
        if paths.is_empty() || !target.reads_files_here() || self.brought.len() > MAX_ENTRIES {
            self.has_unknown = true;
        } else {
            self.brought.extend(paths.into_iter().map(|path| ClassPathItem::file(path, role, false)));
        }
    }

    fn add_package(&mut self, coordinates: &str, role: Role<'a>) {
        let Some(artifact) = Artifact::of_package(coordinates).filter(|artifact| !artifact.name.is_empty()) else {
            self.has_unknown = true;
            return;
        };
        self.packages.extend(artifact.library());
        self.has_unknown |= artifact.library().is_none();
        self.brought.push(ClassPathItem::new(coordinates.to_owned(), artifact, role, None));
    }

    /// Spark's jars, and the site's class paths.
    fn installed(&self) -> &[ClassPathItem<'a>] {
        self.installed.get_or_init(|| {
            if !self.runtime.is_known() {
                return Vec::new();
            }
            let Runtime { install, env, machine, .. } = self.runtime;
            let extra = self.runtime.submitted(&key::DRIVER_CLASS_PATH).into_iter().flat_map(Setting::parts);
            let extra = extra.filter(|part| part.source.is_inherited());
            let extra = extra.chain(self.runtime.submitted(&key::DRIVER_DEFAULT_CLASS_PATH));
            let mut paths: Vec<_> = extra.flat_map(|setting| expand(machine, &setting.value)).collect();
            paths.extend(install.conf_dir.clone());
            if let Some(home) = &install.home {
                let mut jars: Vec<_> = jars_in(&home.join("jars"), install.jars.names()).collect();
                // Java gives them no order, and most searches end in these.
                let is_likely = |name: &str| ["spark-", "scala-l", "hadoop-"].iter().any(|it| name.starts_with(it));
                jars.sort_by_key(|jar| !jar.file_name().and_then(|name| name.to_str()).is_some_and(is_likely));
                paths.extend(jars);
            }
            let variables = ["HADOOP_CONF_DIR", "YARN_CONF_DIR", "SPARK_DIST_CLASSPATH"];
            paths.extend(variables.iter().filter_map(|name| env.text(name)).flat_map(|list| expand(machine, list)));
            paths.into_iter().map(|path| ClassPathItem::file(path, Role::Installed, true)).collect()
        })
    }

    pub fn application(&self) -> Option<&ClassPathItem<'a>> {
        self.brought.first().filter(|entry| matches!(entry.role, Role::Application))
    }

    /// In the order in which the driver looks.
    pub fn entries(&self) -> impl Iterator<Item = &ClassPathItem<'a>> {
        let brought = |is_system| self.brought.iter().filter(move |entry| entry.is_system == is_system);
        brought(true).chain(self.installed()).chain(brought(false))
    }

    pub fn open<'p>(&self, entry: &'p ClassPathItem) -> Result<&'p dyn Jar, Unopened> {
        let open = || self.runtime.machine.jar(entry.path.as_ref().ok_or(Unopened::Missing)?);
        entry.opened.get_or_init(open).as_deref().map_err(|cause| *cause)
    }

    pub fn jar<'p>(&self, entry: &'p ClassPathItem) -> Option<&'p dyn Jar> {
        self.open(entry).ok()
    }

    /// The entries that have a file.
    pub fn holders(&self, file: &str) -> impl Iterator<Item = &ClassPathItem<'a>> {
        self.entries().filter(move |entry| self.jar(entry).is_some_and(|jar| jar.has(file)))
    }

    /// Whether the driver finds a class elsewhere before it comes to this entry.
    pub fn is_hidden(&self, class: &str, entry: &ClassPathItem) -> bool {
        self.holders(&file_of(class)).next().is_some_and(|first| first.path != entry.path)
    }

    pub fn has(&self, class: &str) -> bool {
        let file = file_of(class);
        JAVAS_OWN.iter().any(|start| file.starts_with(start)) || self.holders(&file).next().is_some()
    }

    /// The class file that the driver would load.
    pub fn find(&self, class: &str) -> Option<Vec<u8>> {
        let file = file_of(class);
        self.jar(self.holders(&file).next()?)?.read(&file)
    }

    /// Whether we could read every jar that the launch brings.
    pub fn has_read_all_brought(&self) -> bool {
        // Java passes over a missing entry of its own class path. A missing jar has a finding of its own.
        let is_read = |entry: &ClassPathItem| match self.open(entry) {
            Ok(_) => !self.names_other_jars(entry),
            Err(Unopened::Missing) => entry.is_system || entry.path.is_none(),
            Err(_) => entry.is_system || !entry.name.ends_with(".jar"),
        };
        !self.has_unknown && !self.options_add_classes() && self.brought.iter().all(is_read)
    }

    fn names_other_jars(&self, entry: &ClassPathItem) -> bool {
        *entry.names_other_jars.get_or_init(|| self.jar(entry).is_some_and(contents::names_other_jars))
    }

    fn options_add_classes(&self) -> bool {
        let adds_classes = |option: &String| ADDING_CLASSES.iter().any(|start| option.starts_with(start));
        self.runtime.java_options().iter().any(adds_classes)
    }

    /// Whether we see all that the JVM starts with.
    pub fn shows_system(&self) -> bool {
        let Runtime { install, env, .. } = self.runtime;
        // A Spark without Hadoop gets it from a variable, which a script that we do not see may set.
        let has_hadoop = || install.hadoop().is_some() || env.text("SPARK_DIST_CLASSPATH").is_some();
        let names_others = |entry: &ClassPathItem| entry.is_system && self.names_other_jars(entry);
        self.runtime.is_known()
            && install.scala().is_some()
            && has_hadoop()
            && !self.options_add_classes()
            && !self.brought.iter().any(names_others)
    }

    /// Whether something that we do not find is certain not to be there. `library` is the one that it belongs to.
    pub fn would_show(&self, library: Option<&Library>) -> bool {
        let may_be_fetched = library.map_or(!self.packages.is_empty(), |library| self.packages.contains(&library));
        !may_be_fetched && self.shows_system() && self.has_read_all_brought()
    }

    /// Whether the launch brings a library, as far as names tell.
    pub fn brings(&self, library: &Library) -> bool {
        self.packages.contains(&library) || self.brought.iter().any(|entry| library.is_artifact(&entry.artifact))
    }

    /// What the user brings, and what is installed of the libraries in `used`.
    pub fn users_and(&self, used: &[&Library]) -> Vec<&ClassPathItem<'a>> {
        let installed = if used.is_empty() { &[] } else { self.installed() };
        let is_used = |entry: &ClassPathItem| used.iter().any(|library| library.is_artifact(&entry.artifact));
        self.brought.iter().chain(installed).filter(|entry| entry.is_users() || is_used(entry)).collect()
    }
}

/// A class path as Java reads it, where `lib/*` stands for the jars in `lib`.
pub fn expand(machine: &dyn Machine, class_path: &str) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for item in class_path.split(':').filter(|item| !item.is_empty()).take(MAX_ENTRIES) {
        match item.strip_suffix('*').filter(|folder| folder.is_empty() || folder.ends_with('/')) {
            Some(folder) => {
                let folder = Path::new(if folder.is_empty() { "." } else { folder });
                paths.extend(jars_in(folder, &machine.list_as_stored(folder)));
            }
            None => paths.push(item.into()),
        }
    }
    paths
}

pub fn jars_in(folder: &Path, names: &[String]) -> impl Iterator<Item = PathBuf> {
    names.iter().filter(|name| name.ends_with(".jar") || name.ends_with(".JAR")).map(|name| folder.join(name))
}
