//! The fields that hold Spark properties or variables, which files merge key by key.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use super::field::{Scalar, Text, Texts};
use super::node::{Node, Outcome};
use super::table::{Field, Reader};
use crate::base::document::Place;
use crate::base::env::is_variable_name;
use crate::profile::error::FileError;
use crate::profile::template::OPEN;
use crate::profile::variables::{Var, Vars, check_name};
use crate::settings::{Form, Origin, Secret, Setting, Source, join};
use crate::spark::key::Key;

/// These are read before any profile is.
const LOCATING_VARIABLES: [&str; 4] = ["SPARK_HOME", "SPARK_CONF_DIR", "SPARK_ENV_LOADED", "PATH"];

/// A setting as a file gives it.
#[derive(Clone, Debug)]
pub struct WrittenSetting {
    pub setting: Setting,
    /// The value, the items of its list, or the name of a secret's variable or file. Empty unless one holds `${`.
    pub written: Texts,
}

/// Weakest first. The losers are kept for the trace.
#[derive(Clone, Debug, Default)]
pub struct Conf(pub Vec<WrittenSetting>);

#[derive(Clone, Debug, Default)]
pub struct Appends(pub BTreeMap<Key, WrittenSetting>);

#[derive(Clone, Debug, Default)]
pub struct FromEnv(pub Vec<WrittenSetting>);

#[derive(Clone, Debug, Default)]
pub struct FromFile(pub Vec<WrittenSetting>);

/// The launcher's environment.
#[derive(Clone, Debug, Default)]
pub struct EnvTable(pub BTreeMap<String, EnvValue>);

#[derive(Clone, Debug)]
pub struct EnvValue {
    pub items: Texts,
    /// A list goes in front of what is weaker, even a list of one item.
    pub is_list: bool,
    pub origin: Origin,
}

impl EnvValue {
    pub fn written(&self) -> String {
        values(&self.items).collect::<Vec<_>>().join(":")
    }
}

/// A stronger file adds keys, and unlocks none.
#[derive(Clone, Debug, Default)]
pub struct Locked(pub Texts);

/// A table whose keys the user chooses, bare or quoted.
trait Keyed: Default {
    fn add(&mut self, leaf: &Node, origin: Origin) -> Outcome<()>;
    fn extend(&mut self, stronger: Self);

    fn schema() -> Value {
        json!({"allOf": [{"$ref": "#/definitions/properties"}]})
    }
}

impl<T: Keyed> Field for T {
    fn read(node: &Node, reader: &mut Reader) -> Outcome<Self> {
        let mut table = Self::default();
        for leaf in node.leaves()? {
            let origin = match &reader.owner {
                Some(owner) => Origin::Profile(owner.clone(), leaf.place.clone()),
                None => Origin::File(leaf.place.clone()),
            };
            reader.errors.extend(table.add(&leaf, origin).err());
        }
        Ok(table)
    }

    fn absorb(&mut self, stronger: Self) {
        self.extend(stronger);
    }

    fn schema(_: &[&str]) -> Value {
        <Self as Keyed>::schema()
    }
}

impl Field for Locked {
    fn read(node: &Node, _: &mut Reader) -> Outcome<Self> {
        node.texts().map(Self)
    }

    fn absorb(&mut self, stronger: Self) {
        self.0.extend(stronger.0);
    }

    fn schema(checks: &[&str]) -> Value {
        <Texts as Scalar>::schema(checks)
    }
}

/// The part of the schema that these tables refer to.
pub fn definitions() -> Value {
    let scalar = json!({"type": ["string", "number", "boolean"]});
    let property = json!({"anyOf": [scalar, {"type": "array", "items": scalar}, {"$ref": "#/definitions/properties"}]});
    json!({"properties": {"type": "object", "additionalProperties": property}})
}

impl Keyed for Conf {
    fn add(&mut self, leaf: &Node, origin: Origin) -> Outcome<()> {
        self.0.push(with_value(leaf, origin)?);
        Ok(())
    }

    fn extend(&mut self, stronger: Self) {
        self.0.extend(stronger.0);
    }
}

impl Keyed for Appends {
    fn add(&mut self, leaf: &Node, origin: Origin) -> Outcome<()> {
        let mut entry = with_value(leaf, origin)?;
        entry.setting.form = Form::Append;
        match self.0.insert(entry.setting.key.clone(), entry) {
            Some(earlier) => Err(set_twice(&earlier.setting.key, &leaf.place)),
            None => Ok(()),
        }
    }

    fn extend(&mut self, stronger: Self) {
        self.0.extend(stronger.0);
    }
}

impl Keyed for FromEnv {
    fn add(&mut self, leaf: &Node, origin: Origin) -> Outcome<()> {
        let key = key(leaf)?;
        let name = leaf.text()?;
        if !is_variable_name(&name.value) && !name.value.contains(OPEN) {
            return Err(not_a_variable(&key, &leaf.place));
        }
        self.0.push(with_secret(&key, Secret::Variable(name.value.clone()), name, origin));
        Ok(())
    }

    fn extend(&mut self, stronger: Self) {
        self.0.extend(stronger.0);
    }
}

impl Keyed for FromFile {
    fn add(&mut self, leaf: &Node, origin: Origin) -> Outcome<()> {
        let folder = leaf.place.path().parent().unwrap_or(Path::new("")).to_owned();
        let key = key(leaf)?;
        let name = leaf.text()?;
        self.0.push(with_secret(&key, Secret::File { folder, name: name.value.clone() }, name, origin));
        Ok(())
    }

    fn extend(&mut self, stronger: Self) {
        self.0.extend(stronger.0);
    }
}

impl Keyed for EnvTable {
    fn add(&mut self, leaf: &Node, origin: Origin) -> Outcome<()> {
        let name = leaf.name.clone();
        let items = leaf.scalars()?;
        if !is_variable_name(&name) || values(&items).any(|item| item.contains('\0')) {
            let fix = "name it with letters, digits and `_`";
            return Err(FileError::new(&leaf.place, "this cannot be an environment variable", fix));
        }
        if LOCATING_VARIABLES.contains(&&*name) || name.starts_with("SPARKRIG_") {
            let message = format!("a profile cannot set {name}, which is read before profiles are");
            return Err(FileError::new(&leaf.place, message, "export it before the launch"));
        }
        self.0.insert(name, EnvValue { items, is_list: leaf.is_list(), origin });
        Ok(())
    }

    fn extend(&mut self, stronger: Self) {
        self.0.extend(stronger.0);
    }
}

impl Keyed for Vars {
    fn add(&mut self, leaf: &Node, origin: Origin) -> Outcome<()> {
        check_name(&leaf.name).map_err(|error| FileError::at(&leaf.place, error))?;
        self.0.insert(leaf.name.clone(), Var { name: leaf.name.clone(), value: leaf.scalar()?.value, origin });
        Ok(())
    }

    fn extend(&mut self, stronger: Self) {
        self.0.extend(stronger.0);
    }

    fn schema() -> Value {
        json!({"type": "object", "additionalProperties": {"type": ["string", "number", "boolean"]}})
    }
}

pub fn not_a_variable(key: &Key, place: &Place) -> FileError {
    let message = format!("from_env takes the name of a variable, and {key} has something else");
    FileError::new(place, message, "write the name alone, with no `$`")
}

pub fn set_twice(key: &Key, place: &Place) -> FileError {
    FileError::new(place, format!("this profile sets {key} twice"), "keep one of the two")
}

fn key(leaf: &Node) -> Outcome<Key> {
    if leaf.name.contains(|c: char| c == '=' || c.is_control()) {
        return Err(FileError::new(
            &leaf.place,
            "a key cannot hold `=` or a control character",
            "write \"key\" = \"value\"",
        ));
    }
    refuse_variable_key(&leaf.name, &leaf.place)?;
    Ok(leaf.name.as_str().into())
}

pub fn refuse_variable_key(key: &str, place: &Place) -> Outcome<()> {
    if !key.starts_with("spark.sparkrig.var.") {
        return Ok(());
    }
    let message = "spark.sparkrig.var.NAME sets a variable only on the command line";
    Err(FileError::new(place, message, "set it under `vars`, as in vars = { NAME = \"VALUE\" }"))
}

fn values(items: &Texts) -> impl Iterator<Item = &str> {
    items.iter().map(|item| item.value.as_str())
}

fn with_value(leaf: &Node, origin: Origin) -> Outcome<WrittenSetting> {
    let key = key(leaf)?;
    let items = leaf.scalars()?;
    Ok(WrittenSetting::new(Setting::new(&key, join(&key, values(&items)), Source::Profile, origin), items))
}

fn with_secret(key: &Key, secret: Secret, name: Text, origin: Origin) -> WrittenSetting {
    WrittenSetting::new(
        Setting { form: Form::Secret(secret), ..Setting::new(key, "", Source::Profile, origin) },
        vec![name],
    )
}

impl WrittenSetting {
    pub fn new(setting: Setting, items: Texts) -> Self {
        let written = if values(&items).any(|item| item.contains("${")) { items } else { Vec::new() };
        Self { setting, written }
    }
}
