//! Applies profiles and jobs in turn.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::layer::{Lock, Selection, Use, position};
use super::part::Part;
use super::{conditions, env, values, warnings};
use crate::base::error::Result;
use crate::install::Install;
use crate::profile::connectors;
use crate::profile::context::Context;
use crate::profile::error::FileError;
use crate::profile::format::deferred::Deferred;
use crate::profile::format::field::{Text, Texts};
use crate::profile::format::file::{SizingOptions, Tables};
use crate::profile::format::properties::WrittenSetting;
use crate::profile::format::table::Field;
use crate::profile::job::{self, JobOption, Written};
use crate::profile::library::{Library, shape_of};
use crate::profile::name::{DEFAULT, Name};
use crate::profile::variables::{Cause, Expanded, Expander, Replacement, Unresolved, Vars};
use crate::settings::{Form, ProjectPath, Secret, Setting, Shipping};
use crate::spark::catalog;
use crate::spark::key::Key;
use crate::spark::version::Version;

pub struct Builder<'a> {
    library: &'a Library,
    names: &'a [Name<'a>],
    /// The profiles that only `default` extends.
    unasked: HashSet<Name<'a>>,
    context: &'a Context<'a>,
    /// All of this profile's settings count, and only this part of the others'.
    part: Option<(Name<'a>, &'a Part<'a>)>,
    expander: Expander<'a>,
    selection: Selection,
    sizing: Deferred<SizingOptions>,
    /// Those of the jobs' `options` that set no property.
    keyless: Vec<JobOption>,
    /// The `cluster` that wins, unless the command line names one.
    cluster: Option<&'a Text>,
    env: BTreeMap<&'a str, Vec<env::Offer<'a>>>,
    /// Those of the tables that have been applied.
    vars: Vec<&'a Vars>,
    /// The values so far that may hold variables, by their key and whether they are appended.
    written: HashMap<(Key, bool), Texts>,
}

impl<'a> Builder<'a> {
    pub fn new(library: &'a Library, names: &'a [Name], context: &'a Context) -> Self {
        let mut expander = library.expander(names, context);
        let entries = names.iter().flat_map(|&name| library.get(name).all_tables()).flat_map(|tables| &tables.conf.0);
        for entry in entries {
            if let Form::Secret(Secret::Variable(name)) = &entry.setting.form {
                expander.secret_env.insert(format!("env.{name}"));
            }
        }
        Self {
            library,
            names,
            unasked: HashSet::new(),
            env: BTreeMap::new(),
            context,
            part: None,
            expander,
            selection: Selection::default(),
            sizing: Deferred::default(),
            keyless: Vec::new(),
            cluster: None,
            vars: Vec::new(),
            written: HashMap::new(),
        }
    }

    pub fn with_unasked(self, unasked: HashSet<Name<'a>>) -> Self {
        Self { unasked, ..self }
    }

    pub fn with_part(self, own: Name<'a>, of_others: &'a Part) -> Self {
        Self { part: Some((own, of_others)), ..self }
    }

    pub fn build(mut self, cluster: Option<&str>) -> Result<Selection> {
        self.selection.obstacles = conditions::unmet(self.library, self.names, self.context, &mut self.expander);
        if cluster.is_none() {
            self.cluster = self.tables_of(self.names).filter_map(|tables| tables.cluster.as_ref()).last();
        }
        self.names.iter().for_each(|&name| self.apply(name));
        if let Some(&job) = self.names.iter().rfind(|name| name.is_job()) {
            self.make_line(job);
        }
        if let Some(text) = cluster {
            self.choose_cluster(text)?;
        }
        for (&name, offers) in &self.env {
            if let Some((variable, used)) =
                env::variable(name, offers, &mut self.expander, &mut self.selection.warnings)
            {
                self.selection.fields.env.insert(name.to_owned(), variable);
                self.selection.uses.extend(used);
            }
        }
        let (sizing, unresolved) = self.sizing.resolve(&mut self.expander);
        self.selection.fields.sizing = sizing;
        self.selection.obstacles.extend(unresolved);
        self.selection.uses.sort_by(|one, other| position(&one.origin).cmp(&position(&other.origin)));
        // Without an environment this is no launch, and a variable may be meant for another profile.
        if self.context.env.is_some() {
            self.selection.warnings.extend(warnings::unused_variables(self.context.vars, self.library, &self.expander));
        }
        self.selection.warnings.extend(warnings::in_variables(&self.expander));
        self.selection.variables = self.expander.into_replacements();
        let is_of_spark = |name: &str| ["spark", "spark_minor", "scala", "hadoop"].contains(&name);
        self.selection.depends_on_spark |= self.selection.variables.iter().any(|used| is_of_spark(&used.name));
        Ok(self.selection)
    }

    fn tables_of(&self, names: &[Name]) -> impl Iterator<Item = &'a Tables> {
        names.iter().flat_map(|&name| self.library.get(name).tables_by_file(self.context)).flatten()
    }

    fn apply(&mut self, name: Name<'a>) {
        let profile = self.library.get(name);
        let rank = self.selection.settings.len();
        if !name.is_job() {
            self.selection.names.push(name.text().to_owned());
        }
        self.selection.applied.push(name.owner());
        // A variable that chooses a base is used too.
        for base in profile.bases() {
            self.expander.expand(base);
        }
        self.selection.depends_on_spark |= profile.ranges().next().is_some();
        if let Some((settings, error)) = connectors::settings(name, self.library.place(name), self.context) {
            self.add_connector(settings, error);
        }
        let files = profile.tables_by_file(self.context);
        for (at, of_file) in files.iter().enumerate() {
            of_file.iter().for_each(|tables| self.apply_tables(name, tables));
            if name.is_job() && at + 1 == files.len() {
                self.apply_options(name, rank);
            }
            of_file.iter().flat_map(|tables| &tables.locked.0).for_each(|key| self.lock(name, key));
        }
    }

    /// The last of the settings is the package, and `error` says why that is not known.
    fn add_connector(&mut self, settings: Vec<Setting>, error: Option<FileError>) {
        if let (Some(package), Some(error)) = (settings.last(), error) {
            let unresolved = Unresolved::new(Cause::OtherSpark, error);
            let value = Expanded { unresolved: Some(unresolved), ..Expanded::default() };
            self.selection.uses.push(Use { name: package.key.to_string(), origin: package.origin.clone(), value });
        }
        self.selection.settings.extend(settings);
        self.selection.depends_on_spark = true;
    }

    /// Between files a stronger `append`, `allow` or `ship` replaces a weaker one, but between profiles they add up.
    fn apply_tables(&mut self, name: Name<'a>, tables: &'a Tables) {
        if let (Some(own), Some(winner)) = (&tables.cluster, self.cluster)
            && std::ptr::eq(own, winner)
        {
            self.choose_profiles_cluster(own);
        }
        match self.part.filter(|&(own, _)| own != name) {
            Some((_, part)) => part.settings(tables).iter().for_each(|entry| self.add(entry)),
            None => tables.settings().for_each(|entry| self.add(entry)),
        }
        for check in tables.allowed_checks() {
            let check = self.plain(check);
            self.selection.fields.allow.extend(check);
        }
        self.selection.fields.watch = tables.watch.or(self.selection.fields.watch);
        self.selection.fields.keep_warm = tables.keep_warm.or(self.selection.fields.keep_warm);
        self.apply_shipping(tables);
        self.vars.push(&tables.vars);
        let is_asked = name != Name::Profile(DEFAULT) && !self.unasked.contains(&name);
        for (variable, value) in &tables.env.0 {
            self.env.entry(variable).or_default().push(env::Offer { value, is_asked });
        }
        self.sizing.absorb(tables.sizing.clone());
    }

    fn apply_shipping(&mut self, tables: &Tables) {
        let dependencies = &tables.dependencies.0;
        let mut path = |text: &Text| Some(ProjectPath { written: self.plain(text)?, place: Some(text.place.clone()) });
        let shipping = Shipping {
            code: tables.ship.iter().flatten().filter_map(&mut path).collect(),
            dependencies: dependencies.file.as_ref().and_then(path),
            python: dependencies.python.as_ref().and_then(|text| self.plain(text)),
            platform: dependencies.platform.as_ref().and_then(|text| self.plain(text)),
            upload: tables.upload.as_ref().and_then(|text| self.plain(text)),
        };
        self.selection.fields.shipping.absorb(shipping);
    }

    /// `rank` is where the job's settings start.
    fn apply_options(&mut self, name: Name, rank: usize) {
        // An error in them is the job's own, and has been reported.
        let words = self.library.jobs[name.text()].value.options.as_ref();
        for option in words.and_then(|words| job::options(&words.0).ok()).unwrap_or_default() {
            if option.option.name.ends_with("properties-file") {
                self.selection.below_jobs_files = rank;
            }
            match option.setting(&name.owner()) {
                Some(entry) => self.add(&entry),
                None => self.keyless.push(option),
            }
        }
    }

    /// The options of all the jobs add up. Each other field is that of the strongest job that has it.
    fn make_line(&mut self, name: Name) {
        let jobs =
            self.names.iter().rev().filter(|name| name.is_job()).map(|name| &self.library.jobs[name.text()].value);
        let written = Written {
            application: jobs.clone().find_map(|job| job.application.as_ref()),
            class: jobs.clone().find_map(|job| job.class.as_ref()),
            arguments: jobs.clone().find_map(|job| job.arguments.as_ref()).map_or(&[], |words| &words.0),
            options: &self.keyless,
        };
        if written.application.is_none() {
            let message = "this job has no application";
            let fix = "add application = \"PATH\", or make it a profile";
            self.selection.obstacles.push(Unresolved::invalid(FileError::new(self.library.place(name), message, fix)));
        }
        self.selection.job = Some(name.text().to_owned());
        self.selection.line = Some(job::line(&written, &mut self.expander, &mut self.selection.obstacles));
        self.selection.in_arguments = written.arguments.iter().map(|text| self.expander.expand(text).names).collect();
        let values = written.options.iter().flat_map(|option| &option.value);
        for Text { value, place } in values.chain(written.application).chain(written.class).chain(written.arguments) {
            self.selection.warnings.extend(warnings::single_braces(value, place, None, &self.expander));
        }
    }

    fn add(&mut self, entry: &WrittenSetting) {
        let (setting, used) = values::expand(entry, &mut self.expander, &mut self.selection.warnings);
        if used.is_some() || !self.written.is_empty() {
            let is_appended = matches!(setting.form, Form::Append);
            let written = self.written.entry((setting.key.clone(), is_appended)).or_default();
            if !is_appended {
                written.clear();
            }
            written.extend(entry.written.iter().cloned());
        }
        self.selection.settings.push(setting);
        self.selection.uses.extend(used);
    }

    /// `None` for a value that cannot be used, which then stops a launch.
    fn plain(&mut self, text: &Text) -> Option<String> {
        self.expander.plain(text).map_err(|unresolved| self.selection.obstacles.push(unresolved)).ok()
    }

    fn lock(&mut self, name: Name, text: &Text) {
        let Some(key) = self.plain(text).map(Key::from) else { return };
        let changed_by = self.changed_variable(&key);
        let rank = self.selection.settings.len();
        self.selection.locks.push(Lock { key, owner: name.owner(), place: text.place.clone(), rank, changed_by });
    }

    /// A variable in the key's value that has one value at the lock, and gets another from a stronger source.
    fn changed_variable(&self, key: &Key) -> Option<Replacement> {
        let used_by = |mut expander: Expander| {
            let written =
                [false, true].into_iter().filter_map(|is_appended| self.written.get(&(key.clone(), is_appended)));
            written.flatten().for_each(|text| _ = expander.expand(text));
            expander.into_replacements()
        };
        let without_line = Context { vars: &[], ..self.context.clone() };
        let locked = used_by(Expander::new(&without_line, self.library.scope(), self.vars.iter().copied()));
        if locked.is_empty() {
            return None;
        }
        let version = self.context.install.map_or(Version::NEWEST, Install::version);
        used_by(self.library.expander(self.names, self.context)).into_iter().find(|used| {
            let Ok(at) = locked.binary_search_by_key(&&used.name, |locked| &locked.name) else { return false };
            !catalog::is_same_value(key, &locked[at].value.text, &used.value.text, version)
                && locked[at].origin.to_string() != used.origin.to_string()
        })
    }

    fn choose_profiles_cluster(&mut self, text: &Text) {
        let Some(name) = self.plain(text) else { return };
        if let Err(error) = self.choose_cluster(&name) {
            let own = self.library.clusters.get(&name).and_then(|cluster| cluster.errors.first().cloned());
            let error = own.unwrap_or_else(|| FileError::at(&text.place, error));
            self.selection.obstacles.push(Unresolved::invalid(error));
        }
    }

    /// Its master ranks where the cluster is named.
    fn choose_cluster(&mut self, text: &str) -> Result<()> {
        let Some(cluster) = self.library.clusters.get(text) else {
            self.selection.cluster = Some(self.library.cluster(text)?);
            return Ok(());
        };
        if let Some(error) = cluster.errors.first() {
            return Err(error.clone().into());
        }
        match shape_of(text, cluster, &mut self.expander) {
            Ok(shape) => self.selection.cluster = Some(shape),
            Err(unresolved) => self.selection.obstacles.push(unresolved),
        }
        if let Some(master) = self.library.master_of(text) {
            let written = master.origin.place().map(|place| Text { value: master.value.clone(), place: place.clone() });
            self.add(&WrittenSetting::new(master, Vec::from_iter(written)));
        }
        Ok(())
    }
}
