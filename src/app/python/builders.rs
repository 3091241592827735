//! What the main path's builders, `SparkConf`s and session do with the settings that they are given.

use std::collections::HashSet;

use ruff_python_ast::Expr;

use super::origins::{Origin, Origins, Text};
use super::program::{Call, Node, NodeId};
use super::pyspark::{self, CHAINED_METHODS, Given, HIVE, WITH_DELTA};
use super::session::{Session, State};
use super::syntax::literal;
use crate::app::assignment::{Assigned, Assignment, Setter};
use crate::spark::catalog::{self, Read};
use crate::spark::key::{APP_NAME, Key, PACKAGES};
use crate::spark::version::Version;

#[derive(Clone, Copy, PartialEq)]
pub enum Value {
    Unknown,
    SessionClass,
    ContextClass,
    /// A builder or a `SparkConf`, by its index.
    Builder(usize),
    /// The session or its context. `newSession()` is not.
    Session,
    SessionConf,
}

/// A setting on the main path.
#[derive(Clone)]
pub struct Plain {
    pub assignment: Assignment,
    pub node: Node,
    /// Whether it is in a function that may be called again, after other settings.
    pub may_repeat: bool,
}

pub struct Builders<'p> {
    origins: &'p Origins<'p>,
    pub session: Session<'p>,
    /// What has reached Spark, in its order.
    pub applied: Vec<Plain>,
    /// What a second builder only repeats.
    pub ignored: Vec<NodeId>,
    /// Whether the job may have ended without an error.
    pub may_have_finished: bool,
    /// What each builder holds. `None` for one that can no longer be told from another.
    pending: Vec<Option<Vec<Plain>>>,
    may_repeat: bool,
    has_sql_session: bool,
}

pub struct Caller {
    builders: usize,
    may_repeat: bool,
}

type ValueOf<'a> = &'a dyn Fn(Node) -> Value;

impl<'p> Builders<'p> {
    pub fn new(origins: &'p Origins<'p>) -> Self {
        Self {
            origins,
            session: Session::new(origins.program),
            applied: Vec::new(),
            ignored: Vec::new(),
            may_have_finished: false,
            pending: Vec::new(),
            may_repeat: false,
            has_sql_session: false,
        }
    }

    pub fn is_before_session(&self) -> bool {
        self.session.state == State::NotStarted
    }

    pub fn enter_function(&mut self, may_repeat: bool) -> Caller {
        let caller = Caller { builders: self.pending.len(), may_repeat: self.may_repeat };
        self.may_repeat |= may_repeat;
        caller
    }

    /// Another call makes another builder at the same place in the source.
    pub fn leave_function(&mut self, caller: Caller) {
        if self.may_repeat && !caller.may_repeat {
            self.pending[caller.builders..].fill(None);
        }
        self.may_repeat = caller.may_repeat;
    }

    pub fn attribute(&mut self, owner: Value, name: &str) -> Option<Value> {
        match (owner, name) {
            (Value::SessionClass | Value::Session, "builder") => Some(self.new_builder()),
            (Value::Session, "conf") => Some(Value::SessionConf),
            (Value::Session, "sparkContext" | "sparkSession") => Some(Value::Session),
            _ => None,
        }
    }

    fn new_builder(&mut self) -> Value {
        self.pending.push(Some(Vec::new()));
        Value::Builder(self.pending.len() - 1)
    }

    /// `None` for a call that is not one of PySpark's.
    pub fn call(&mut self, owner: Value, name: &str, call: Call, value_of: ValueOf) -> Option<Value> {
        match (owner, name) {
            (Value::SessionClass, "Builder") | (_, "SparkConf") => Some(self.new_builder()),
            (Value::Builder(builder), "getOrCreate" | "create") => {
                let settings = self.pending[builder].clone().unwrap_or_default();
                self.start(settings);
                self.has_sql_session = true;
                Some(Value::Session)
            }
            // A context that exists takes nothing from this call.
            (Value::ContextClass, _) if !self.is_before_session() => {
                self.session.start();
                Some(Value::Session)
            }
            (Value::ContextClass, _) | (_, "SparkContext") => {
                let settings = self.settings(name, call, value_of);
                self.start(settings);
                Some(Value::Session)
            }
            (_, "SparkSession" | "SQLContext" | "HiveContext") => {
                self.has_sql_session = true;
                call.arguments().map(value_of).next().filter(|&context| context == Value::Session)
            }
            // Whether the key is missing depends on whether the JVM is up.
            (Value::Builder(_), "setIfMissing") => Some(owner),
            (Value::Builder(builder), _) if CHAINED_METHODS.contains(&name) => {
                let settings = self.settings(name, call, value_of);
                self.pending[builder].as_mut()?.extend(settings);
                Some(owner)
            }
            (_, WITH_DELTA) => {
                let Value::Builder(builder) = value_of(call.argument("spark_session_builder", 0)?) else { return None };
                let packages = self.delta_packages(call);
                self.pending[builder].as_mut()?.extend(packages);
                Some(Value::Builder(builder))
            }
            (Value::SessionConf, "set") | (Value::Session, "setConf") if !self.may_have_finished => {
                for setting in self.settings("setConf", call, value_of) {
                    self.apply(setting, Setter::ConfSet, true);
                }
                Some(Value::Unknown)
            }
            _ => None,
        }
    }

    fn settings(&self, name: &str, call: Call, value_of: ValueOf) -> Vec<Plain> {
        let settings = pyspark::given(name, call).into_iter().flat_map(|given| match given {
            Given::Named(key, node) if key == HIVE => vec![self.plain(HIVE, Assigned::Literal("hive".into()), node)],
            Given::Named(key, value) => vec![self.plain(&key, self.assigned(name, value), value)],
            Given::Pair { key, value: Some(value) } => match &self.origins.texts(key)[..] {
                [Text { start, is_whole: true, .. }] if start.starts_with("spark.") => {
                    vec![self.plain(start, self.assigned(name, value), key)]
                }
                _ => Vec::new(),
            },
            Given::Conf(conf) => match value_of(conf) {
                Value::Builder(conf) => self.pending[conf].clone().unwrap_or_default(),
                _ => Vec::new(),
            },
            _ => Vec::new(),
        });
        last_of_each(settings.collect())
    }

    fn plain(&self, key: &str, value: Assigned, node: Node) -> Plain {
        let place = self.origins.program.place(node);
        let assignment = Assignment { key: Key::from(key), value, certain: false, setter: Setter::Builder, place };
        Plain { assignment, node, may_repeat: self.may_repeat }
    }

    /// A literal, or a name that stands for nothing but one literal.
    fn assigned(&self, method: &str, value: Node) -> Assigned {
        let [Origin::Expr(Node { expr, .. })] = self.origins.of(value)[..] else { return Assigned::Computed };
        match (literal(expr), expr) {
            (Some(text), Expr::BooleanLiteral(_)) if ["config", "setConf"].contains(&method) => {
                Assigned::Literal(text.to_lowercase())
            }
            // Py4J finds no method that takes a float.
            (Some(text), Expr::NumberLiteral(_)) if method == "setConf" && text.contains('.') => Assigned::Computed,
            (Some(text), _) => Assigned::Literal(text),
            (None, _) => Assigned::Computed,
        }
    }

    fn delta_packages(&self, call: Call) -> Vec<Plain> {
        let mut values = vec![Assigned::DeltaPackage];
        if let Some(extra) = call.argument("extra_packages", 1) {
            let packages = self.origins.as_texts(self.origins.items(extra, "keys", None));
            let packages: Option<Vec<_>> = packages.into_iter().map(|it| it.is_whole.then_some(it.start)).collect();
            match packages.filter(|_| self.origins.of(extra).len() == 1) {
                Some(packages) if packages.is_empty() => {}
                Some(packages) => values.push(Assigned::Literal(packages.join(","))),
                None => values.push(Assigned::Computed),
            }
        }
        values.into_iter().map(|value| self.plain(&PACKAGES, value, call.node)).collect()
    }

    fn start(&mut self, settings: Vec<Plain>) {
        for setting in settings {
            let Assignment { key, value, .. } = &setting.assignment;
            let is_sql = key.starts_with("spark.sql.");
            let is_for_queries = is_sql && catalog::read(key, Version::NEWEST) != Read::Startup;
            let is_repeat = || self.applied.iter().any(|it| it.assignment.key == *key && it.assignment.value == *value);
            match self.session.state {
                State::NotStarted => self.apply(setting, Setter::Builder, true),
                // A session that exists takes these too, so it does not matter who was first.
                _ if is_for_queries => self.apply(setting, Setter::ConfSet, !self.may_have_finished),
                // The first session still takes SQL's static keys, though not all of them in every release.
                State::Running if is_sql && !self.has_sql_session => self.apply(setting, Setter::Builder, false),
                State::Running if *key == APP_NAME || is_repeat() => self.ignored.push(setting.node.id()),
                State::Running if !self.may_have_finished => self.apply(setting, Setter::ConfSet, true),
                _ => self.apply(setting, Setter::Builder, false),
            }
        }
        self.session.start();
    }

    fn apply(&mut self, mut setting: Plain, setter: Setter, is_sure: bool) {
        setting.assignment.certain = is_sure && setting.assignment.value.literal().is_some();
        setting.assignment.setter = setter;
        self.applied.push(setting);
    }
}

/// A conf that is given to itself again and again would double each time.
fn last_of_each(mut settings: Vec<Plain>) -> Vec<Plain> {
    let mut seen = HashSet::new();
    settings.reverse();
    settings.retain(|setting| seen.insert((setting.node.id(), setting.assignment.value.clone())));
    settings.reverse();
    settings
}
