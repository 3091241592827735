//! The fields of `sparkrig.toml`. Each is defined here alone: the reader, the merging of files, the JSON Schema and
//! the listing all come from these tables. A field's comment is its description in the schema.

use std::collections::HashSet;

use serde_json::Value;

use super::fault::Fault;
use super::field::{Checks, Text, Texts};
use super::node::{Node, Placed};
use super::properties::{self, Appends, Conf, FromEnv, FromFile, Variables};
use super::table::{Definition, Field, Named, table};
use crate::core::spark::key::Key;
use crate::core::spark::size::Mib;

pub const FILE_NAME: &str = "sparkrig.toml";

table! {
    File, "a profiles file" {
        /// Other profile files, relative to this one and weaker than it
        include: Option<Texts>,
        /// Folders whose project files are trusted; only in your own file or the site's
        trust: Option<Texts>,
        /// Clusters that --cluster and profiles can name
        cluster: Named<Cluster>,
        /// Profiles; the one named default applies to every launch
        profile: Named<Profile>,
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
    Profile, "a profile" {
        /// One line for `sparkrig profiles`
        description: Option<Text>,
        /// Profiles that this one builds on and is stronger than
        extends: Option<Texts>,
        /// A cluster's name, a shape such as 10x16x64g, or auto
        cluster: Option<Text>,
        /// Checks to silence
        allow: Option<Checks>,
        /// Spark properties
        conf: Conf,
        /// Values to add to whatever wins each key
        append: Appends,
        /// Secrets: the variable that holds each key's value
        from_env: FromEnv,
        /// Secrets: the file that holds each key's value, relative to this one
        from_file: FromFile,
        /// Variables for the launcher, unless they are set
        env: Variables,
        /// How missing sizes are filled
        sizing: SizingOptions,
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
        /// last learns the sizes from the job's recent runs, as --size-from last; none does not
        from: Option<Text>,
        /// Keeps the runs of one script apart, where it does several kinds of work
        key: Option<Text>,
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

    pub fn defines(&self, profile: &str) -> bool {
        self.profile.0.contains_key(profile)
    }
}

impl Profile {
    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.conf.0.iter().map(|setting| &setting.key).chain(self.append.0.keys())
    }

    pub fn bases(&self) -> &[Placed<String>] {
        self.extends.as_deref().unwrap_or_default()
    }

    pub fn allowed_checks(&self) -> &[Placed<String>] {
        self.allow.as_ref().map_or(&[], |checks| &checks.0)
    }
}

impl SizingOptions {
    pub fn over(&self, weaker: &Self) -> Self {
        let mut options = weaker.clone();
        options.absorb(self.clone());
        options
    }
}

impl Definition for Cluster {}

impl Definition for Profile {
    /// Moves the secrets into `conf`, so that a stronger file's value beats a weaker one's of either kind.
    fn finish(&mut self, node: &Node, faults: &mut Vec<Fault>) {
        let settings = &mut self.conf.0;
        settings.extend(self.from_env.0.drain(..).chain(self.from_file.0.drain(..)));
        settings.sort_by_key(|setting| setting.origin.place().map(|place| place.span.start));
        let mut keys = HashSet::new();
        let repeats = settings.iter().filter(|setting| !keys.insert(&setting.key));
        faults.extend(repeats.filter_map(|setting| Some(properties::set_twice(&setting.key, setting.origin.place()?))));
        if node.name.is_empty() || node.name.contains(',') {
            faults.push(Fault::new(
                &node.place,
                "--profile could not name this profile",
                "give it a name without commas",
            ));
        }
    }
}
