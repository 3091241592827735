//! The launch's class path, and how a fix adds a library to it or replaces one.

use super::demand::catalog_name;
use super::launch::Launch;
use crate::app::{Assigned, UseKind};
use crate::base::prose::{excerpt, quote};
use crate::runtime::artifact::Artifact;
use crate::runtime::class_path::{ClassPath, ClassPathItem, Role};
use crate::runtime::library::{self, Library, NeededSetting};
use crate::runtime::{Runtime, Service, items};
use crate::settings::{Origin, Setting, Source, join};
use crate::spark::key::{self, Key};

/// With these the code adds jars while it runs.
const ADDS_JARS: [&str; 5] = ["ADD JAR", "add jar", "addJar", "addArtifact", "addURL"];

impl<'a> Launch<'a> {
    /// Lets `look` see the class path, where the job starts from this machine.
    pub fn with_class_path<T: Default>(&self, look: impl FnOnce(&ClassPath) -> T) -> T {
        let Some(runtime) = self.runtime else { return T::default() };
        let is_list = |key: &Key| [&key::JARS, &key::PACKAGES, &key::DRIVER_CLASS_PATH].contains(&key);
        // `too-late` tells the user to move these to the line, so they are judged as if they were there.
        let late = || self.unsettled.too_late.iter().filter(|late| is_list(&late.key));
        let literals = late().filter_map(|late| {
            Some(Setting::new(&late.key, late.value.literal()?, Source::Code, Origin::File(late.place.clone())))
        });
        let literals: Vec<Setting> = literals.collect();
        let application = self.line.application().map(|word| word.to_string_lossy());
        let mut path = ClassPath::new(runtime, if self.runs_jar() { application.as_deref() } else { None });
        literals.iter().for_each(|setting| path.add(setting));
        if late().any(|late| late.value == Assigned::DeltaPackage) {
            library::named("delta").into_iter().for_each(|delta| path.assume(delta));
        }
        path.has_unknown |= late().any(|late| late.value == Assigned::Computed)
            || self.unsettled.may_override.iter().any(|setting| is_list(&setting.key));
        look(&path)
    }

    /// As `ClassPath::would_show`, for what the application asks for while it runs.
    pub fn would_show(&self, path: &ClassPath, library: Option<&Library>) -> bool {
        path.would_show(library) && !self.adds_jars()
    }

    /// Whether each jar that the application will have was read, or is a well-known library.
    pub fn sees_class_path(&self, path: &ClassPath) -> bool {
        path.shows_system() && path.has_read_all_brought() && !self.adds_jars()
    }

    fn adds_jars(&self) -> bool {
        ADDS_JARS.iter().any(|call| self.mentions_in_code(call))
    }

    /// `lib.jar (--jars)`.
    pub fn cite_entry(&self, entry: &ClassPathItem) -> String {
        let name = excerpt(&self.redactor.text(&entry.name));
        match (entry.role, entry.path.as_ref().and_then(|path| path.parent())) {
            (Role::Named(setting), _) => format!("{name} ({})", setting.origin.brief()),
            (Role::Installed, Some(folder)) if !entry.is_package() => format!("{name} (in {})", folder.display()),
            _ => name,
        }
    }

    pub fn package_of(&self, library: &Library) -> Option<String> {
        let build = self.install.build()?;
        let has_java_8 = || self.runtime.filter(Runtime::is_known).and_then(|it| it.java()?.version()) == Some(8);
        match library.package_for_java_8(&build) {
            Some(package) if has_java_8() => Some(package),
            _ => library.package(&build),
        }
    }

    fn no_release(&self, Library { title, .. }: &Library) -> String {
        format!("sparkrig knows no release of {title} for Spark {}; use a Spark that it has one for", self.version())
    }

    /// `--packages` with the packages that the launch has, and more.
    fn packages_with(&self, package: &str) -> String {
        let given = self.submitted(&key::PACKAGES);
        let all = join(&key::PACKAGES, given.iter().flat_map(|given| items(&given.value)).chain([package]));
        match given {
            Some(given) if given.source.is_typed() => self.revalued(given, &all),
            _ => format!("--packages {}", quote(&self.redactor.value(&key::PACKAGES, &all))),
        }
    }

    /// How to add a library, with the settings that it will need.
    pub fn add_library(&self, path: &ClassPath, library: &Library) -> String {
        let Some(package) = self.package_of(library) else { return self.no_release(library) };
        if let Some(classifier) = &library.classifier {
            return format!("download the {classifier} jar of {package}, and add it to --jars");
        }
        // Spark keeps only the last `--packages`, so each fix names all that are missing.
        let mut packages = self.missing_packages(path);
        if !packages.contains(&package) {
            packages.push(package);
        }
        let packages = self.packages_with(&packages.join(","));
        let settings = self.set_all(self.unset_settings(library)).text;
        match settings.as_str() {
            "" => packages,
            _ if settings.starts_with("--") => format!("{packages} {settings}"),
            _ => format!("{packages}, and {settings}"),
        }
    }

    fn missing_packages(&self, path: &ClassPath) -> Vec<String> {
        let mut packages = Vec::new();
        for demand in self.demands().iter().filter(|demand| !demand.is_for_fetching) {
            let is_provided = |service| path.providers_of(service, &demand.name).next().is_some();
            if let Some(library) = demand.library().filter(|library| library.classifier.is_none())
                && !(path.brings(library) || path.has(&library.class) || path.has(&demand.name))
                && !demand.service.is_some_and(is_provided)
            {
                packages.extend(self.package_of(library).filter(|package| !packages.contains(package)));
            }
        }
        packages
    }

    /// How to put a package in the place of an entry.
    pub fn replace_entry(&self, entry: &ClassPathItem, package: &str) -> String {
        match entry.role {
            Role::Named(setting) if entry.is_package() => {
                let name = |package| Artifact::of_package(package).map(|artifact| (artifact.group, artifact.name));
                let kept = items(&setting.value).filter(|&item| item == entry.name || name(item) != name(package));
                let packages = kept.map(|item| if item == entry.name { package } else { item });
                self.revalued(setting, &join(&key::PACKAGES, packages))
            }
            Role::Named(_) if !entry.is_system => {
                format!("replace {} with {}", self.cite_entry(entry), self.packages_with(package))
            }
            _ => format!("replace {} with the jars of {package}", self.cite_entry(entry)),
        }
    }

    /// How to put the right release of a library in the place of an entry.
    pub fn replace_library(&self, entry: &ClassPathItem, library: &Library) -> String {
        self.package_of(library).map_or_else(|| self.no_release(library), |package| self.replace_entry(entry, &package))
    }

    /// The settings that this launch's use of a library needs and does not have, with the values to give them.
    pub fn unset_settings(&self, library: &Library) -> Vec<(Key, String)> {
        let needed = library.settings.iter().filter(|needed| self.needs(library, needed));
        let unset = needed.filter_map(|needed| {
            let key = Key::from(needed.key.as_str());
            let value = match self.job.conf.get(&key) {
                _ if self.may_get_unseen(&key) => return None,
                None => needed.value.clone(),
                Some(list) if needed.is_list_item() && !items(list).any(|item| item == needed.value) => {
                    let is_slip = |item: &&str| strsim::osa_distance(&excerpt(item), &excerpt(&needed.value)) <= 2;
                    join(&key, items(list).filter(|item| !is_slip(item)).chain([&*needed.value]))
                }
                // A catalog of another library may wrap this one.
                Some(other) if other == needed.value || needed.is_list_item() || catalog_name(&key).is_some() => {
                    return None;
                }
                Some(_) => needed.value.clone(),
            };
            Some((key, value))
        });
        unset.collect()
    }

    fn needs(&self, library: &Library, needed: &NeededSetting) -> bool {
        let mut written = self.code.iter().flat_map(|code| &code.uses).filter(|it| it.kind == UseKind::WrittenFormat);
        needed.is_needed_by(self.sql(), self.version())
            && (!needed.only_to_write || written.any(|used| library.names(Service::Format).contains(&used.name)))
    }

    /// Whether the application may give a key a value that we do not see.
    pub fn may_get_unseen(&self, key: &Key) -> bool {
        let is_hidden_in_code = match self.code {
            Some(code) => !code.is_complete() || code.key_starts.keys().any(|start| key.starts_with(start)),
            None => !self.line.kind.is_shell(),
        };
        is_hidden_in_code || self.code_may_set(key)
    }
}
