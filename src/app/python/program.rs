//! The application and the modules that it can reach, as tables of what their source holds.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::{Ranged, TextSize};

use super::packages::Package;
use super::syntax::{self, is_undecorated, last_name};
use crate::app::unread::{Cause, UnreadCode};
use crate::base::document::{Document, Place};

pub type ScopeId = usize;

#[derive(Default)]
pub struct Program {
    /// The application is the first.
    pub modules: Vec<Module>,
    /// Each module that an import may name: its index, or why it was not read.
    pub by_name: HashMap<String, Result<usize, Cause>>,
    pub scopes: Vec<Scope>,
    /// What is assigned to an attribute of this name, on any object.
    pub attributes: HashMap<&'static str, Vec<Binding>>,
    /// The attributes that are assigned on another object than `self`, which may be a module.
    pub assigned_from_outside: HashSet<&'static str>,
    /// Each `owner.name = value` and `owner[key] = value`, as the owner and the value.
    pub stores: Vec<(Node, Node)>,
    pub imports: Vec<ImportedName>,
    /// The name that stands before each `as` of an import, by the name after it.
    pub aliases: HashMap<&'static str, &'static str>,
    /// In the order of the source.
    pub calls: Vec<Call>,
    pub calls_by_name: HashMap<&'static str, Vec<Call>>,
    /// The names that are used in another way than by a call, as a callback is.
    pub passed_names: HashSet<&'static str>,
    /// Attributes that are used in such a way.
    pub passed_attributes: Vec<Node>,
    /// Without docstrings, and without those that are only compared or looked up.
    pub strings: Vec<Node>,
    /// `"spark.x"` of `settings["spark.x"] = ...`.
    pub stored_keys: Vec<Node>,
    /// The lists and dicts that are added to.
    pub changed: Vec<Node>,
    /// Where `sys.path` is used.
    pub path_uses: Vec<Node>,
    /// Each name of a function, class or module, with the source that may run where that name is used.
    pub definitions: Vec<(&'static str, &'static str)>,
}

pub struct Module {
    pub document: &'static Rc<Document>,
    /// Its text, with blanks in place of comments and strings.
    pub code: &'static str,
    pub body: &'static [Stmt],
    pub scope: ScopeId,
    /// False for a library that was packed with the project.
    pub is_project: bool,
    /// Whether Python takes another file for it once Spark has started.
    pub is_ambiguous: bool,
}

#[derive(Default)]
pub struct Scope {
    pub module: usize,
    pub parent: Option<ScopeId>,
    pub function: Option<&'static ast::StmtFunctionDef>,
    pub is_class: bool,
    pub is_method: bool,
    pub is_generator: bool,
    /// Where its `return` statements start, in order.
    pub returns: Vec<TextSize>,
    /// What a function returns is under `return`.
    pub names: HashMap<&'static str, Vec<Binding>>,
    /// Where `global` and `nonlocal` send a name.
    pub outer_names: HashMap<&'static str, ScopeId>,
    /// The modules of `from ... import *`.
    pub stars: Vec<&'static str>,
    /// How many of those stand before a name's first binding, and so cannot replace it.
    pub stars_before: HashMap<&'static str, usize>,
}

/// One of the ways in which a name gets a value.
#[derive(Clone, Copy)]
pub enum Binding {
    Value(Node),
    /// By `for`, from an item of this value, or from one part of the item.
    Item(Node, Option<usize>),
    Parameter,
    Function(ScopeId),
    Class(ScopeId, &'static ast::StmtClassDef),
    Module(&'static str),
    Member(&'static str, &'static str),
    /// By `+=` or the like.
    Appended,
    Other,
}

#[derive(Clone, Copy)]
pub struct ImportedName {
    pub module: &'static str,
    /// What `from` takes out of the module. It may be a module too.
    pub member: Option<&'static str>,
    pub bound: &'static str,
    pub scope: ScopeId,
    pub offset: TextSize,
}

/// An expression, with the scope that gives its names their meaning.
#[derive(Clone, Copy)]
pub struct Node {
    pub scope: ScopeId,
    pub expr: &'static Expr,
}

pub type NodeId = *const Expr;

impl Node {
    pub fn with(self, expr: &'static Expr) -> Self {
        Self { expr, ..self }
    }

    pub fn id(self) -> NodeId {
        self.expr
    }
}

#[derive(Clone, Copy)]
pub struct Call {
    pub node: Node,
    pub syntax: &'static ast::ExprCall,
}

impl Call {
    pub fn argument(self, name: &str, position: usize) -> Option<Node> {
        let given = self.syntax.arguments.find_argument_value(name, position);
        given.filter(|expr| !expr.is_none_literal_expr()).map(|expr| self.node.with(expr))
    }

    pub fn keyword(self, name: &str) -> Option<Node> {
        self.argument(name, usize::MAX)
    }

    pub fn arguments(self) -> impl Iterator<Item = Node> {
        let arguments = &self.syntax.arguments;
        let values = arguments.args.iter().chain(arguments.keywords.iter().map(|keyword| &keyword.value));
        values.map(move |expr| self.node.with(expr))
    }

    pub fn callee(self) -> Node {
        self.node.with(&self.syntax.func)
    }

    pub fn receiver(self) -> Option<Node> {
        syntax::receiver(self.syntax).map(|expr| self.node.with(expr))
    }
}

impl Program {
    pub fn module_of(&self, scope: ScopeId) -> &Module {
        &self.modules[self.scopes[scope].module]
    }

    pub fn source(&self, scope: ScopeId, syntax: &impl Ranged) -> &'static str {
        &self.module_of(scope).code[syntax.range()]
    }

    pub fn place_at(&self, scope: ScopeId, offset: TextSize) -> Place {
        self.module_of(scope).document.at(offset.to_usize()..offset.to_usize())
    }

    /// A method's call is placed at the method's name, since its chain may start many lines above.
    pub fn place(&self, node: Node) -> Place {
        let method = node.expr.as_call_expr().and_then(|call| call.func.as_attribute_expr());
        self.place_at(node.scope, method.map_or(node.expr.start(), |method| method.attr.start()))
    }

    /// The last name of an expression, as its own module spells it.
    pub fn name(&self, expr: &'static Expr) -> &'static str {
        let name = last_name(expr);
        if expr.is_name_expr() { self.aliases.get(name).copied().unwrap_or(name) } else { name }
    }

    pub fn module(&self, name: &str) -> Option<usize> {
        self.by_name.get(name)?.as_ref().ok().copied()
    }

    /// Whether a module is neither read nor known to leave Spark alone.
    pub fn is_unread(&self, module: &str) -> bool {
        self.module(module).is_none() && Package::of(module).may_run_any_code()
    }

    /// The imports of which no code was read, each with the reason.
    pub fn unread_imports(&self) -> impl Iterator<Item = (ImportedName, Cause)> {
        self.imports.iter().filter_map(|&import| {
            let inner = import.member.and_then(|member| self.by_name.get(&format!("{}.{member}", import.module)));
            let cause = match (self.by_name.get(import.module), inner) {
                (_, Some(Err(cause))) if cause.is_failure() => cause,
                (Some(Err(cause)), _) if cause.is_failure() => cause,
                (_, Some(Ok(_))) => return None,
                (Some(Err(cause)), _) if Package::of(import.module).may_run_any_code() => cause,
                _ => return None,
            };
            Some((import, cause.clone()))
        })
    }

    pub fn unread_code(&self, import: ImportedName, cause: Cause) -> UnreadCode {
        let place = self.place_at(import.scope, import.offset);
        UnreadCode::Import { module: import.module.to_owned(), place, cause }
    }

    /// How many calls name this function. `None` if it may also be called without its name.
    pub fn call_count(&self, function: &ast::StmtFunctionDef) -> Option<usize> {
        let name = function.name.as_str();
        let is_hidden = self.passed_names.contains(name) || name.starts_with("__") || !is_undecorated(function);
        (!is_hidden).then(|| self.calls_by_name.get(name).map_or(0, Vec::len))
    }

    /// Whether this is a function that nothing can call, as a shared module has many.
    pub fn is_unused(&self, scope: ScopeId) -> bool {
        let looks_up_names = ["getattr", "globals", "vars", "getmembers", "Fire"];
        let Scope { function: Some(function), is_method: false, .. } = self.scopes[scope] else { return false };
        self.call_count(function) == Some(0) && !looks_up_names.iter().any(|name| self.calls_by_name.contains_key(name))
    }
}
