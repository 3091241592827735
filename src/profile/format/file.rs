//! The fields of `sparkrig.toml`. Each is defined here alone: the reader, the merging of files, the JSON Schema and
//! the listing all come from these tables. A field's comment is its description in the schema.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::deferred::Deferred;
use super::field::{Checks, Text, Texts, Words};
use super::node::{Node, Outcome, Placed};
use super::properties::{self, Appends, Conf, EnvTable, FromEnv, FromFile, Locked, WrittenSetting};
use super::table::{Definition, Field, Named, Reader, Table, table};
use crate::profile::error::FileError;
use crate::profile::job;
use crate::profile::name::Name;
use crate::profile::releases::Releases;
use crate::profile::variables::Vars;
use crate::spark::size::Mib;

pub const FILE_NAME: &str = "sparkrig.toml";

table! {
    File, "a profiles file" {
        /// Other profile files, relative to this one and weaker than it
        include: Option<Texts>,
        /// Folders whose project files are trusted; only in your own file or the site's
        trust: Option<Texts>,
        /// Defaults of the variables that values name as ${{ name }}
        vars: Vars,
        /// Clusters that --cluster and profiles can name
        cluster: Named<Deferred<Cluster>>,
        /// Profiles; the one named default applies to every launch
        profile: Named<Profile>,
        /// Jobs, which `sparkrig run NAME` launches
        job: Named<Job>,
    }
}

table! {
    Cluster, "a cluster" {
        /// The master URL; it counts as a profile value
        master: Option<Text>,
        /// How many worker nodes
        nodes: Option<u64>,
        /// The cores of one node
        cores: Option<u64>,
        /// The memory of one node, such as 64g
        memory: Option<Mib>,
    }
}

table! {
    Job, "a job", and profile: Profile {
        /// The .py file or jar to run: a URL, or a path relative to this file
        application: Option<Text>,
        /// The main class of a jar
        class: Option<Text>,
        /// The application's arguments; words after -- on the command line are added
        arguments: Option<Words>,
        /// Options of spark-submit that have no key, such as --proxy-user
        options: Option<Words>,
    }
}

table! {
    Profile, "a profile", and tables: Tables {
        /// One line for `sparkrig profiles`
        description: Option<Text>,
        /// Profiles that this one builds on and is stronger than
        extends: Option<Texts>,
        /// Two profiles of one group in a launch are an error
        group: Option<Text>,
        /// What a launch needs in order to use this
        requires: Deferred<Requires>,
        /// Tables that apply only to some Sparks
        when: Vec<When>,
    }
}

table! {
    Requires, "requires" {
        /// The versions of Spark, such as >=3.5
        spark: Option<Releases>,
    }
}

table! {
    When, "a when table", and tables: Tables {
        /// The versions of Spark that this table is for, such as >=4.0
        spark: Option<Releases>,
    }
}

table! {
    Tables, "a profile" {
        /// A cluster's name, a shape such as 10x16x64g, or auto
        cluster: Option<Text>,
        /// Record each run and say why it failed, as --watch
        watch: Option<bool>,
        /// Keep the local Spark of a session running, for the next command with the same settings
        keep_warm: Option<bool>,
        /// Python packages and modules to pack at each launch, relative to this file
        ship: Option<Texts>,
        /// The uv.lock, pyproject.toml, requirements.txt or script whose packages are shipped
        dependencies: FileOrTable,
        /// The folder in which a hosted platform finds what is shipped, such as s3://bucket/code
        upload: Option<Text>,
        /// Checks to silence
        allow: Option<Checks>,
        /// Keys that no stronger source may give another value
        locked: Locked,
        /// Variables, which beat those under [vars]
        vars: Vars,
        /// Spark properties
        conf: Conf,
        /// Values to add to whatever wins each key
        append: Appends,
        /// Secrets: the variable that holds each key's value
        from_env: FromEnv,
        /// Secrets: the file that holds each key's value, relative to this one
        from_file: FromFile,
        /// Environment variables. They beat the shell's, but those of default only fill; a list goes in front
        env: EnvTable,
        /// How missing sizes are filled
        sizing: Deferred<SizingOptions>,
    }
}

table! {
    SizingOptions, "sizing" {
        /// false fills nothing, as --no-sizing
        enabled: Option<bool>,
        /// Also replace the site's sizes, as --resize
        resize: Option<bool>,
        /// How much data the largest shuffle moves, such as 100g
        shuffle_size: Option<Mib>,
        /// The most executors to ask for
        max_executors: Option<u64>,
        /// Fill spark.default.parallelism with this many tasks for each core
        tasks_per_core: Option<u64>,
        /// Fill spark.sql.shuffle.partitions with this many for each core, where that gives under 200
        partitions_per_core: Option<u64>,
        /// Join by hashing wherever a partition is certain to fit in a task's memory
        hash_joins: Option<bool>,
        /// Give the JVM that runs tasks the parallel collector and a later optimising compiler
        tune_java: Option<bool>,
        /// Where off-heap memory is on and has no size, take it from the heap
        split_heap: Option<bool>,
        /// last learns the sizes from the job's recent runs, as --size-from last; none does not
        from: Option<Text>,
        /// Keeps the runs of one script apart, where it does several kinds of work
        key: Option<Text>,
    }
}

table! {
    Dependencies, "dependencies" {
        /// The file that lists them, relative to this one; an empty name means none
        file: Option<Text>,
        /// The cluster's version of Python, such as 3.11
        python: Option<Text>,
        /// The cluster's platform as uv names it, such as linux or aarch64-manylinux_2_28
        platform: Option<Text>,
    }
}

/// The name of a file stands for a table that has only that.
#[derive(Clone, Debug, Default)]
pub struct FileOrTable(pub Dependencies);

impl Field for FileOrTable {
    fn read(node: &Node, reader: &mut Reader) -> Outcome<Self> {
        if node.table().is_ok() {
            return Dependencies::read(node, reader).map(Self);
        }
        Ok(Self(Dependencies { file: Some(node.text()?), ..Dependencies::default() }))
    }

    fn absorb(&mut self, stronger: Self) {
        self.0.absorb(stronger.0);
    }

    fn schema(checks: &[&str]) -> Value {
        let mut schema = Dependencies::schema(checks);
        schema["type"] = json!(["string", "object"]);
        schema
    }
}

pub fn schema(checks: &[&str]) -> Value {
    let mut schema = File::schema(checks);
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "sparkrig.toml".into();
    schema["definitions"] = properties::definitions();
    schema
}

impl File {
    pub fn includes(&self) -> &[Placed<String>] {
        self.include.as_deref().unwrap_or_default()
    }

    pub fn defines(&self, name: Name) -> bool {
        if name.is_job() { self.job.0.contains_key(name.text()) } else { self.profile.0.contains_key(name.text()) }
    }

    /// Its profiles, and those that its jobs hold.
    pub fn all_profiles(&self) -> impl Iterator<Item = &Profile> {
        let jobs = self.job.0.values().map(|job| &job.value.profile);
        self.profile.0.values().map(|profile| &profile.value).chain(jobs)
    }

    /// The variables that it sets anywhere.
    pub fn variable_names(&self) -> impl Iterator<Item = &str> {
        let tables = self.all_profiles().flat_map(Profile::all_tables);
        tables.map(|tables| &tables.vars).chain([&self.vars]).flat_map(|vars| vars.0.keys()).map(String::as_str)
    }
}

impl Profile {
    pub fn bases(&self) -> &[Placed<String>] {
        self.extends.as_deref().unwrap_or_default()
    }

    /// For every Spark, weakest first.
    pub fn all_tables(&self) -> impl Iterator<Item = &Tables> {
        std::iter::once(&self.tables).chain(self.when.iter().map(|when| &when.tables))
    }

    /// The ranges of its `when` tables.
    pub fn ranges(&self) -> impl Iterator<Item = &Releases> {
        self.when.iter().filter_map(|when| when.spark.as_ref())
    }
}

impl Tables {
    pub fn settings(&self) -> impl Iterator<Item = &WrittenSetting> {
        self.conf.0.iter().chain(self.append.0.values())
    }

    pub fn allowed_checks(&self) -> &[Placed<String>] {
        self.allow.as_ref().map_or(&[], |checks| &checks.0)
    }

    /// Moves the secrets into `conf`, so that a stronger file's value beats a weaker one's of either kind.
    fn gather_secrets(&mut self, errors: &mut Vec<FileError>) {
        let entries = &mut self.conf.0;
        entries.extend(self.from_env.0.drain(..).chain(self.from_file.0.drain(..)));
        entries.sort_by_key(|entry| entry.setting.origin.place().map(|place| place.span.start));
        let mut keys = HashSet::new();
        let repeats = entries.iter().map(|entry| &entry.setting).filter(|setting| !keys.insert(&setting.key));
        errors.extend(repeats.filter_map(|setting| Some(properties::set_twice(&setting.key, setting.origin.place()?))));
    }
}

impl SizingOptions {
    pub fn over(&self, weaker: &Self) -> Self {
        let mut options = weaker.clone();
        options.absorb(self.clone());
        options
    }
}

impl Field for Vec<When> {
    fn read(node: &Node, reader: &mut Reader) -> Outcome<Self> {
        let read = |item: &Node| {
            let when = When::read(item, reader)?;
            if item.table()?.iter().all(|member| member.name != "spark") {
                let fix = "add a line such as spark = \">=4.0\"";
                return Err(FileError::new(
                    &item.value_place(),
                    "this `when` table does not say which Sparks it is for",
                    fix,
                ));
            }
            Ok(when)
        };
        node.items().iter().map(read).collect()
    }

    fn absorb(&mut self, stronger: Self) {
        self.extend(stronger);
    }

    fn schema(checks: &[&str]) -> Value {
        let mut table = When::schema(checks);
        table["required"] = json!(["spark"]);
        json!({"type": "array", "items": table})
    }
}

impl Definition for Profile {
    fn finish(&mut self, node: &Node, errors: &mut Vec<FileError>) {
        self.tables.gather_secrets(errors);
        self.when.iter_mut().for_each(|when| when.tables.gather_secrets(errors));
        if node.name.is_empty() || node.name.contains(',') {
            errors.push(FileError::new(
                &node.place,
                "a command line could not name this",
                "give it a name without commas",
            ));
        }
    }

    /// A stronger file must beat a weaker one's `when` tables, and must stay apart from what that one locks. So there
    /// its tables become one more `when` table, which has no range and always applies.
    fn absorb_file(&mut self, mut stronger: Self) {
        if !self.when.is_empty() || !self.tables.locked.0.is_empty() {
            let tables = std::mem::take(&mut stronger.tables);
            for weaker in std::iter::once(&mut self.tables).chain(self.when.iter_mut().map(|when| &mut when.tables)) {
                weaker.append.0.retain(|key, _| !tables.append.0.contains_key(key));
                weaker.env.0.retain(|name, _| !tables.env.0.contains_key(name));
                weaker.allow.take_if(|_| tables.allow.is_some());
                weaker.ship.take_if(|_| tables.ship.is_some());
            }
            self.when.push(When { spark: None, tables });
        }
        self.absorb(stronger);
    }
}

impl Definition for Job {
    const IS_JOB: bool = true;

    fn finish(&mut self, node: &Node, errors: &mut Vec<FileError>) {
        self.profile.finish(node, errors);
        errors.extend(self.options.as_ref().and_then(|words| job::options(&words.0).err()));
        if node.name.starts_with('-') {
            errors.push(FileError::new(
                &node.place,
                "`sparkrig run` would read this name as an option",
                "remove its `-`",
            ));
        }
    }

    fn absorb_file(&mut self, mut stronger: Self) {
        self.profile.absorb_file(std::mem::take(&mut stronger.profile));
        self.absorb(stronger);
    }
}
