//! The cache in which `spark-submit` keeps what `--packages` has fetched.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Runtime;
use crate::core::spark::version::Version;

pub const FOLDER_KEY: &str = "spark.jars.ivy";
const MOST_MODULES: usize = 1000;

/// What the cache holds of a package.
#[derive(Default)]
pub struct Cached {
    pub jar: Option<PathBuf>,
    pub dependencies: Vec<PathBuf>,
    /// Whether all that it depends on is there too.
    pub is_complete: bool,
}

#[derive(Clone, Copy)]
struct Module<'a> {
    group: &'a str,
    name: &'a str,
    version: &'a str,
}

impl Runtime<'_> {
    /// `None` where the user's own settings for Ivy may move it.
    pub fn ivy_folder(&self) -> Option<PathBuf> {
        let is_moved = self.java_options().iter().any(|option| option.starts_with("-Divy."));
        if is_moved || self.settings.submitted("spark.jars.ivySettings").is_some() {
            return None;
        }
        if let Some(setting) = self.submitted(FOLDER_KEY) {
            return Some(setting.value.trim().into());
        }
        let home = self.system_property("user.home").map(PathBuf::from).or_else(|| self.machine.home())?;
        Some(home.join(if self.install.version() < Version(4, 0) { ".ivy2" } else { ".ivy2.5.2" }))
    }

    pub fn cached_package(&self, ivy_folder: &Path, coordinates: &str) -> Cached {
        let [group, name, version] = coordinates.split(':').collect::<Vec<_>>()[..] else { return Cached::default() };
        let (cache, package) = (ivy_folder.join("cache"), Module { group, name, version });
        // Ivy may fetch a snapshot again.
        if version.ends_with("SNAPSHOT") {
            return Cached::default();
        }
        let jar = self.cached_jars(&cache, package).into_iter().find(|jar| jar.ends_with(package.file_name()));
        let mut cached = Cached { is_complete: jar.is_some(), jar, dependencies: Vec::new() };
        if cached.is_complete {
            self.add_dependencies(&cache, package, &mut HashSet::from([name.to_owned()]), &mut cached);
        }
        cached
    }

    /// Of every version, since Ivy fetches only the one that wins a conflict.
    fn cached_jars(&self, cache: &Path, module: Module) -> Vec<PathBuf> {
        let folders = ["jars", "bundles"].map(|kind| cache.join(module.group).join(module.name).join(kind));
        let jars =
            |folder: &PathBuf| self.machine.list(folder).iter().map(|name| folder.join(name)).collect::<Vec<_>>();
        let is_jar = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "jar");
        folders.iter().flat_map(jars).filter(is_jar).collect()
    }

    /// `settled` holds the names of the modules that were added or excluded.
    fn add_dependencies(&self, cache: &Path, module: Module, settled: &mut HashSet<String>, cached: &mut Cached) {
        let file = cache.join(module.group).join(module.name).join(format!("ivy-{}.xml", module.version));
        let descriptor = if settled.len() < MOST_MODULES { self.machine.text(&file) } else { None };
        let Some(descriptor) = descriptor else {
            cached.is_complete = false;
            return;
        };
        // Ivy writes this file itself, always in one form.
        for element in descriptor.split("<dependency ").skip(1) {
            let value = |name| attribute(element, name).unwrap_or_default();
            let wanted = Module { group: value("org"), name: value("name"), version: value("rev") };
            let is_needed = value("conf").starts_with("compile->") || value("conf").starts_with("runtime->");
            if !is_needed || !settled.insert(wanted.name.to_owned()) {
                continue;
            }
            let excluded = element.split("<exclude ").skip(1).filter_map(|element| attribute(element, "module"));
            let excluded: Vec<String> = excluded.map(str::to_owned).collect();
            let is_alone = excluded.iter().any(|name| name == "*");
            settled.extend(excluded);
            let jars = self.cached_jars(cache, wanted);
            let exact = jars.iter().find(|jar| jar.ends_with(wanted.file_name()));
            // Spark leaves out Scala and its own modules.
            cached.is_complete &= !jars.is_empty() || ["org.scala-lang", "org.apache.spark"].contains(&wanted.group);
            cached.dependencies.extend(exact.or(jars.last()).cloned());
            if !jars.is_empty() && !is_alone {
                self.add_dependencies(cache, wanted, settled, cached);
            }
        }
    }
}

impl Module<'_> {
    fn file_name(&self) -> String {
        format!("{}-{}.jar", self.name, self.version)
    }
}

fn attribute<'a>(element: &'a str, name: &str) -> Option<&'a str> {
    element.split_once(&format!("{name}=\""))?.1.split('"').next()
}
