//! The state of a reading. The files beside this one give it its methods, one kind of construct each.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use ruff_python_ast::StmtFunctionDef;
use ruff_text_size::Ranged;

use super::finder::Finder;
use super::imports::Module;
use super::memory::{Branch, Memory};
use super::outside::Outside;
use super::value::{CollectionId, ModuleId, Position, ScopeId, Value};
use crate::core::code::{Assigned, Import, Setter, UseKind};
use crate::core::common::document::Place;
use crate::core::spark::key::Key;

/// Bounds a reading, since calls and loops can multiply the work. A step is about one statement or expression.
const STEPS_PER_MODULE: usize = 250_000;
const MOST_STEPS: usize = 1_000_000;

pub struct Reader<'a> {
    pub finder: Finder<'a>,
    pub modules: Vec<Module<'a>>,
    /// The local modules that have been imported, by name.
    pub imported: HashMap<String, ModuleId>,
    pub import_depth: usize,
    /// The size of the modules that were parsed only because they are small.
    pub small_bytes: usize,
    pub outside: Outside,
    pub paths: Vec<PathBuf>,

    pub memory: Memory<'a>,
    pub frame: Frame<'a>,
    pub functions: Vec<Function<'a>>,
    /// The methods by name, for calls on an object that is not known.
    pub methods: HashMap<&'a str, Vec<usize>>,
    pub dataclasses: HashSet<ScopeId>,
    /// The modules, classes and instances that code which is not followed can reach.
    pub escaped: HashSet<ScopeId>,
    /// The attributes that were set on an object that is not known.
    pub set_on_unknown: HashSet<&'a str>,
    /// Counts the conditions that were decided.
    pub decisions: usize,
    /// Counts the changes that can outlive a call.
    pub effects: usize,
    /// Counts the uses of PySpark's objects and of Spark's keys.
    pub spark_uses: usize,

    /// The branches in which code that was read started a `SparkContext`.
    pub started: Vec<Branch>,
    /// The branches in which one may be running.
    pub contexts: Vec<Branch>,
    pub session_may_exist: bool,
    /// Whether the application may have reached the JVM before it has a context.
    pub jvm_may_be_up: bool,
    pub system_properties: CollectionId,

    pub found: Vec<Found>,
    pub unread: Vec<Position>,
    /// The starts of computed keys that cannot bear on sizing.
    pub key_starts: Vec<(&'a str, Position)>,
    /// Where the reading ran out of steps.
    pub gave_up: Option<Position>,

    pub uses: HashMap<(UseKind, &'a str), Position>,
    pub may_name_driver: bool,
    /// An `exit` without an error may have run.
    pub may_have_finished: bool,
    pub imports: Vec<Import>,
}

/// The module, class body or call that is being followed.
pub struct Frame<'a> {
    pub module: ModuleId,
    pub scope: ScopeId,
    /// What a function that is defined here sees, which is never a class's names.
    pub closure: ScopeId,
    /// Where `global` and `nonlocal` send names.
    pub outer_names: Vec<(&'a str, ScopeId)>,
    pub returned: Vec<Value<'a>>,
    /// These count `break` and `continue` in the innermost loop.
    pub breaks: usize,
    pub continues: usize,
    /// In a method: its class, and its `self` or `cls`.
    pub method: Option<(ScopeId, ScopeId)>,
    /// Whether this code may run again with other values, so that no condition in it can be decided.
    pub is_repeated: bool,
    pub returns_at_yield: bool,
}

impl Frame<'_> {
    pub fn new(module: ModuleId, scope: ScopeId, closure: ScopeId) -> Self {
        Self {
            module,
            scope,
            closure,
            outer_names: vec![],
            returned: vec![],
            breaks: 0,
            continues: 0,
            method: None,
            is_repeated: false,
            returns_at_yield: false,
        }
    }
}

pub struct Function<'a> {
    pub definition: &'a StmtFunctionDef,
    pub module: ModuleId,
    pub closure: ScopeId,
    /// The class in whose body it stands.
    pub class: Option<ScopeId>,
    /// One for each parameter that is not `*` or `**`.
    pub defaults: Vec<Value<'a>>,
    pub has_unknown_decorator: bool,
    pub running: bool,
    pub runs: usize,
    pub had_effect: bool,
    pub used_spark: bool,
    pub skipped_branches: bool,
    pub ran_with_unknowns: bool,
}

impl<'a> Function<'a> {
    pub fn new(
        definition: &'a StmtFunctionDef,
        module: ModuleId,
        closure: ScopeId,
        class: Option<ScopeId>,
        defaults: Vec<Value<'a>>,
    ) -> Self {
        Self {
            definition,
            module,
            closure,
            class,
            defaults,
            has_unknown_decorator: false,
            running: false,
            runs: 0,
            had_effect: false,
            used_spark: false,
            skipped_branches: false,
            ran_with_unknowns: false,
        }
    }
}

/// A setting on its way to Spark.
#[derive(PartialEq, Eq, Hash)]
pub struct Found {
    pub key: Key,
    pub value: Assigned,
    pub certain: bool,
    pub setter: Setter,
    pub at: Position,
}

impl Found {
    /// Whether a later one only repeats this, and so tells nothing new.
    pub fn covers(&self, later: &Self) -> bool {
        let is_as_strong =
            (self.certain || !later.certain) && (self.setter == Setter::Builder || later.setter == Setter::ConfSet);
        self.at == later.at && self.value == later.value && is_as_strong
    }
}

impl<'a> Reader<'a> {
    pub fn new(finder: Finder<'a>) -> Self {
        let mut memory = Memory::default();
        let scope = memory.new_scope(None);
        Self {
            finder,
            modules: vec![],
            imported: HashMap::new(),
            import_depth: 0,
            small_bytes: 0,
            outside: Outside::default(),
            paths: vec![],
            system_properties: memory.new_collection(),
            memory,
            frame: Frame::new(ModuleId::default(), scope, scope),
            functions: vec![],
            methods: HashMap::new(),
            dataclasses: HashSet::new(),
            escaped: HashSet::new(),
            set_on_unknown: HashSet::new(),
            decisions: 0,
            effects: 0,
            spark_uses: 0,
            started: vec![],
            contexts: vec![],
            session_may_exist: false,
            jvm_may_be_up: false,
            found: vec![],
            unread: vec![],
            key_starts: vec![],
            gave_up: None,
            uses: HashMap::new(),
            may_name_driver: false,
            may_have_finished: false,
            imports: vec![],
        }
    }

    pub fn is_out_of_steps(&self) -> bool {
        self.gave_up.is_some() || self.memory.steps > MOST_STEPS.min(STEPS_PER_MODULE * self.modules.len())
    }

    /// The module whose code is being followed.
    pub fn module(&self) -> &Module<'a> {
        &self.modules[self.frame.module.0]
    }

    pub fn position(&self, node: &impl Ranged) -> Position {
        Position { module: self.frame.module, offset: node.start() }
    }

    pub fn place(&self, at: Position) -> Place {
        let source = self.modules[at.module.0].source.as_ref().expect("a position is in a module with source");
        source.document.at(at.offset.to_usize()..at.offset.to_usize())
    }

    /// The value of a name in one of a module's scopes.
    pub fn look_up(&mut self, module: ModuleId, scope: ScopeId, name: &'a str) -> Option<Value<'a>> {
        let value = self.memory.look_up(scope, name)?;
        // `None` is how a session that is built on first use starts, and the code that replaces it is followed.
        let may_change =
            value.is_data() && value != Value::None && self.modules[module.0].outline.shared_names.contains(name);
        Some(if may_change { self.memory.either([value, Value::Unknown]) } else { value })
    }

    /// Follows something that may not happen.
    pub fn perhaps<T>(&mut self, follow: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.memory.depth();
        self.memory.enter_branch();
        let result = follow(self);
        self.memory.return_to(depth);
        result
    }

    /// Does something to a value, or perhaps to each value that it may be.
    pub fn with_each(&mut self, value: Value<'a>, mut act: impl FnMut(&mut Self, Value<'a>) -> Value<'a>) -> Value<'a> {
        if !matches!(value, Value::OneOf(_)) {
            return act(self, value);
        }
        let alternatives = self.memory.alternatives(value).into_iter();
        let results: Vec<_> = alternatives.map(|one| self.perhaps(|reader| act(reader, one))).collect();
        self.memory.either(results)
    }

    pub fn in_frame<T>(&mut self, frame: Frame<'a>, follow: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame, frame);
        let depth = self.memory.depth();
        let result = follow(self);
        self.memory.return_to(depth);
        self.frame = outer;
        result
    }
}
