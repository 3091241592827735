//! The profiles, jobs and clusters of all files, merged by name.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};
use std::fmt;

use super::connectors;
use super::context::Context;
use super::error::FileError;
use super::format::deferred::Deferred;
use super::format::file::{Cluster, File, Job, Profile, Tables};
use super::format::node::Placed;
use super::format::table::{Defined, Field};
use super::name::Name;
use super::repository::Repository;
use super::template::OPEN;
use super::variables::{Expander, SECRET, Scope, SecretVariables, Unresolved, Vars};
use crate::base::document::Place;
use crate::base::error::{Error, Result};
use crate::base::prose::{excerpt, instead};
use crate::cluster::declared::Declared;
use crate::settings::{Origin, Owner, Setting, Source};
use crate::spark::key;

/// Seeking the nearest name for every unknown one would take quadratic time.
const MAX_SUGGESTIONS: usize = 20;

#[derive(Debug, Default)]
pub struct Library {
    pub profiles: BTreeMap<String, Defined<Profile>>,
    pub jobs: BTreeMap<String, Defined<Job>>,
    pub clusters: BTreeMap<String, Defined<Deferred<Cluster>>>,
    pub vars: Vars,
    /// Only the commands that show all the files seek these. From then on, they are secrets in every value.
    pub(super) secret_variables: OnceCell<SecretVariables>,
    /// Set for `sparkrig diff`.
    pub(super) repository: Option<Repository>,
}

/// What `--cluster` or a profile's `cluster` asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum ClusterChoice {
    Auto,
    Declared { name: Option<String>, shape: Declared },
}

impl fmt::Display for ClusterChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Declared { shape, .. } => shape.fmt(f),
        }
    }
}

const REPLACED_WHOLE: [&str; 4] = ["fast-sql", "fast-start", "keep-warm", "with-comet"];

impl Library {
    /// `files` are weakest first; `checks` are the names that `allow` may hold.
    pub fn new(files: impl IntoIterator<Item = File>, checks: &[&str]) -> Self {
        let mut all = File::default();
        let mut replaceable = BTreeMap::new();
        for mut file in files {
            // The first of each name is the shipped one.
            for name in REPLACED_WHOLE {
                if !replaceable.contains_key(name) {
                    replaceable.extend(file.profile.0.remove(name).map(|profile| (name, profile)));
                }
            }
            all.absorb(file);
        }
        let mut library = Self {
            profiles: all.profile.0,
            jobs: all.job.0,
            clusters: all.cluster.0,
            vars: all.vars,
            ..Self::default()
        };
        // A file's own profile of such a name may be older than the shipped one, so the two are not merged.
        for (name, profile) in connectors::profiles().chain(replaceable) {
            library.profiles.entry(name.to_owned()).or_insert(profile);
        }
        for (name, Defined { value: cluster, place, errors }) in &mut library.clusters {
            if errors.is_empty() && cluster.waiting.keys().all(|field| field == "master") {
                errors.extend(declared(name, &cluster.known).err().map(|error| FileError::at(place, error)));
            }
        }
        for (Owner { name, is_job, .. }, error) in library.broken_references(checks) {
            if is_job {
                library.jobs.entry(name).and_modify(|job| job.errors.push(error));
            } else {
                library.profiles.entry(name).and_modify(|profile| profile.errors.push(error));
            }
        }
        library
    }

    pub(super) fn find_secret_variables(&self) -> &SecretVariables {
        self.secret_variables.get_or_init(|| secret_variables(&[self], &HashSet::new()))
    }

    pub(super) fn scope(&self) -> Scope<'_> {
        Scope { vars: &self.vars, secrets: self.secret_variables.get(), repository: self.repository.as_ref() }
    }

    pub fn profile_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.profiles.keys().map(String::as_str)
    }

    pub fn job_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.jobs.keys().map(String::as_str)
    }

    pub fn cluster_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.clusters.keys().map(String::as_str).chain(["auto"])
    }

    /// Every profile, then every job.
    pub fn names(&self) -> impl Iterator<Item = Name<'_>> {
        self.profile_names().map(Name::Profile).chain(self.job_names().map(Name::Job))
    }

    pub(super) fn all_tables(&self) -> impl Iterator<Item = &Tables> {
        self.names().flat_map(|name| self.get(name).all_tables())
    }

    pub fn has(&self, name: Name) -> bool {
        if name.is_job() { self.jobs.contains_key(name.text()) } else { self.profiles.contains_key(name.text()) }
    }

    /// A profile, or the part of a job that is one.
    pub fn get(&self, name: Name) -> &Profile {
        if name.is_job() { &self.jobs[name.text()].value.profile } else { &self.profiles[name.text()].value }
    }

    pub fn place(&self, name: Name) -> &Place {
        if name.is_job() { &self.jobs[name.text()].place } else { &self.profiles[name.text()].place }
    }

    pub fn errors_in(&self, name: Name) -> &[FileError] {
        if name.is_job() { &self.jobs[name.text()].errors } else { &self.profiles[name.text()].errors }
    }

    /// With the variables that are the same for every launch of it.
    pub fn description(&self, name: Name) -> Option<String> {
        let text = self.get(name).description.as_ref()?;
        Some(self.expander(&[name], &Context::default()).expand(text).shown())
    }

    /// Every error, whether or not a launch uses its profile.
    pub fn errors(&self) -> impl Iterator<Item = FileError> {
        let in_profiles = self.names().flat_map(|name| self.errors_in(name));
        let in_clusters = self.clusters.values().flat_map(|cluster| &cluster.errors);
        let cycle = self.lineage(self.names()).cycle.map(|cycle| self.cycle_error(&cycle));
        in_profiles.chain(in_clusters).cloned().chain(cycle)
    }

    /// Reads a cluster's name, a shape or `auto`. Only the variables under `[vars]` are known.
    pub fn cluster(&self, text: &str) -> Result<ClusterChoice> {
        if let Some(cluster) = self.clusters.get(text) {
            let context = Context::default();
            let shape = shape_of(text, cluster, &mut Expander::new(&context, self.scope(), []));
            shape.map_err(|unresolved| unresolved.error.into())
        } else if text == "auto" {
            Ok(ClusterChoice::Auto)
        } else if text.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
            Ok(ClusterChoice::Declared { name: None, shape: text.parse()? })
        } else {
            let fix = instead(text, self.cluster_names().chain(["shapes such as 10x16x64g"]));
            Err(Error::new(format!("there is no cluster `{}`", excerpt(text))).fix(fix))
        }
    }

    /// The master that a named cluster brings with it, as it is written.
    pub fn master_of(&self, cluster: &str) -> Option<Setting> {
        let table = &self.clusters.get(cluster)?.value;
        let Placed { value, place } = table.waiting.get("master").or(table.known.master.as_ref())?;
        Some(Setting::new(&key::MASTER, value, Source::Profile, Origin::Cluster(cluster.to_owned(), place.clone())))
    }

    /// A name that holds a variable is judged later.
    fn broken_references(&self, checks: &[&str]) -> Vec<(Owner, FileError)> {
        let mut errors = Vec::new();
        for name in self.names() {
            let profile = self.get(name);
            let mut report = |text: &Placed<String>, message: String, fix: &dyn Fn() -> String| {
                if text.value.contains(OPEN) {
                    return;
                }
                let fix = if errors.len() < MAX_SUGGESTIONS {
                    fix()
                } else {
                    "`sparkrig profiles` lists the names".to_owned()
                };
                errors.push((name.owner(), FileError::new(&text.place, message, fix)));
            };
            for base in profile.bases().iter().filter(|base| self.base(name, &base.value).is_none()) {
                report(base, format!("there is no profile `{}` to extend", excerpt(&base.value)), &|| {
                    self.instead_of_profile(&base.value)
                });
            }
            for tables in profile.all_tables() {
                for check in tables.allowed_checks().iter().filter(|check| !checks.contains(&&*check.value)) {
                    report(check, format!("there is no check `{}`", excerpt(&check.value)), &|| {
                        instead(&check.value, checks.iter().copied())
                    });
                }
                if let Some(cluster @ Placed { value: text, .. }) = &tables.cluster
                    && !(self.clusters.contains_key(text) || text == "auto" || text.parse::<Declared>().is_ok())
                {
                    let fix = || self.cluster(text).err().and_then(|error| error.fix).unwrap_or_default();
                    report(cluster, format!("`{}` is not a cluster's name or a valid shape", excerpt(text)), &fix);
                }
            }
        }
        errors
    }

    /// Advice for a name that is no profile's.
    pub fn instead_of_profile(&self, name: &str) -> String {
        if self.jobs.contains_key(name) {
            return format!(
                "that is a job: `sparkrig run {}` launches it, and only a job can extend it",
                excerpt(name)
            );
        }
        instead(name, self.profile_names())
    }
}

/// Every value of the `secret_keys` is a secret, whatever their names say.
pub(super) fn secret_variables(libraries: &[&Library], secret_keys: &HashSet<&str>) -> SecretVariables {
    let mut variables = Vec::new();
    let mut settings = Vec::new();
    for library in libraries {
        let vars = library.all_tables().flat_map(|tables| &tables.vars.0).chain(&library.vars.0);
        variables.extend(vars.map(|(name, variable)| (name.as_str(), variable.value.clone())));
        for tables in library.all_tables() {
            for Setting { key, value, .. } in tables.settings().map(|written| &written.setting) {
                settings.push((if secret_keys.contains(&**key) { SECRET } else { key }, value.clone()));
            }
            settings.extend(tables.env.0.iter().map(|(name, value)| (name.as_str(), value.written())));
        }
        for words in library.jobs.values().flat_map(|job| [&job.value.arguments, &job.value.options]).flatten() {
            settings.push(("", words.0.iter().map(|word| word.value.as_str()).collect::<Vec<_>>().join(" ")));
        }
        settings.extend(library.clusters.keys().filter_map(|name| Some(("", library.master_of(name)?.value))));
    }
    SecretVariables::of(&variables, &settings)
}

/// A named cluster's shape, with its variables replaced.
pub fn shape_of(
    name: &str,
    cluster: &Defined<Deferred<Cluster>>,
    expander: &mut Expander,
) -> std::result::Result<ClusterChoice, Unresolved> {
    // The master is a setting, and so stops only a launch in which it wins.
    let mut sizes = cluster.value.clone();
    sizes.waiting.remove("master");
    let (sizes, unresolved) = sizes.resolve(expander);
    unresolved.map_or(Ok(()), Err)?;
    let shape = declared(name, &sizes).map_err(|error| Unresolved::invalid(FileError::at(&cluster.place, error)))?;
    Ok(ClusterChoice::Declared { name: Some(name.to_owned()), shape })
}

fn declared(name: &str, cluster: &Cluster) -> Result<Declared> {
    let (Some(nodes), Some(cores), Some(memory)) = (cluster.nodes, cluster.cores, cluster.memory) else {
        let fix = "give all three, as in nodes = 10, cores = 16 and memory = \"64g\"";
        return Err(Error::new(format!("cluster `{name}` lacks its nodes, cores or memory")).fix(fix));
    };
    if name == "auto" {
        return Err(Error::new("`auto` means a detected cluster").fix("give this one another name"));
    }
    Declared::new(nodes, cores, memory)
        .map_err(|error| Error { message: format!("cluster `{name}`: {error}"), ..error })
}
