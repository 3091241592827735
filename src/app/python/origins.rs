//! Where a value can come from: every binding of a name counts, whichever of them runs.
//!
//! The answer may hold too much, but it leaves nothing out. What is not understood stays in it as itself.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

use ruff_python_ast::{Expr, FStringPart, InterpolatedStringElement, Operator};

use super::program::{Binding, Call, Node, NodeId, Program, ScopeId};
use super::syntax::{is_undecorated, is_unpacked, last_name, receiver, string};

/// Past these limits a value is unknown.
const MAX_DEPTH: usize = 60;
const MAX_STEPS_FOR_VALUE: usize = 2000;
/// After so many in all, each value gets only enough steps for a plain name.
const MAX_STEPS: usize = 200_000;
const STEPS_FOR_NAME: usize = 30;

/// Stands for the scope of all attributes.
const ATTRIBUTES: ScopeId = ScopeId::MAX;

#[derive(Clone)]
pub enum Origin {
    Expr(Node),
    Function(ScopeId),
    Class,
    /// A module, or anything that comes out of one that was not read.
    Module(String),
    /// Marks that something is added to the end of the other origins.
    Appended,
    /// Marks that the other origins are entries of a list or a dict.
    Chosen,
    Unknown,
}

/// A string, as far as its start is fixed.
#[derive(Default)]
pub struct Text {
    pub start: String,
    pub is_whole: bool,
    pub literal: Option<NodeId>,
}

#[derive(PartialEq)]
enum Search {
    Name(ScopeId, &'static str),
    Text(NodeId),
}

pub struct Origins<'p> {
    pub program: &'p Program,
    changed: HashSet<NodeId>,
    /// Those that are under way, so that a cycle ends.
    searches: RefCell<Vec<Search>>,
    depth: Cell<usize>,
    steps: Cell<usize>,
    last_step: Cell<usize>,
}

impl<'p> Origins<'p> {
    pub fn new(program: &'p Program) -> Self {
        let mut origins = Self {
            program,
            changed: HashSet::new(),
            searches: RefCell::default(),
            depth: Cell::new(0),
            steps: Cell::new(0),
            last_step: Cell::new(0),
        };
        let changed = program.changed.iter().flat_map(|&node| origins.of(node));
        origins.changed = changed.filter_map(|origin| Some(origin.node()?.id())).collect();
        origins
    }

    pub fn of(&self, node: Node) -> Vec<Origin> {
        self.step(|| self.of_expression(node)).unwrap_or(vec![Origin::Unknown])
    }

    /// `None` past a limit.
    fn step<T>(&self, step: impl FnOnce() -> T) -> Option<T> {
        if self.depth.get() == 0 {
            let allowed = if self.steps.get() < MAX_STEPS { MAX_STEPS_FOR_VALUE } else { STEPS_FOR_NAME };
            self.last_step.set(self.steps.get() + allowed);
        }
        if self.depth.get() > MAX_DEPTH || self.steps.get() >= self.last_step.get() {
            return None;
        }
        self.steps.update(|steps| steps + 1);
        self.depth.update(|depth| depth + 1);
        let result = step();
        self.depth.update(|depth| depth - 1);
        Some(result)
    }

    /// Finds the origins of each, and stops at the limit.
    fn of_each<T>(&self, all: impl IntoIterator<Item = T>, find: impl Fn(T) -> Vec<Origin>) -> Vec<Origin> {
        let mut origins = Vec::new();
        for one in all {
            match self.step(|| find(one)) {
                Some(found) => origins.extend(found),
                None => return origins.into_iter().chain([Origin::Unknown]).collect(),
            }
        }
        origins
    }

    fn of_expression(&self, node: Node) -> Vec<Origin> {
        let of = |expr| self.of_expression(node.with(expr));
        match node.expr {
            Expr::Name(name) => self.of_name(node.scope, &name.id).unwrap_or(vec![Origin::Expr(node)]),
            Expr::Attribute(attribute) => self.of_attribute(node, node.with(&attribute.value), &attribute.attr),
            Expr::Call(syntax) => self.of_call(Call { node, syntax }),
            Expr::If(choice) => self.of_each([&*choice.body, &*choice.orelse], of),
            Expr::BoolOp(choice) => self.of_each(&choice.values, of),
            Expr::Subscript(entry) if !entry.slice.is_slice_expr() => {
                // Which entry it is makes no difference, so the value is never certain.
                [self.items(node.with(&entry.value), "values", None), vec![Origin::Chosen]].concat()
            }
            _ => vec![Origin::Expr(node)],
        }
    }

    /// `None` for a name that nothing binds, such as `print`.
    fn of_name(&self, scope: ScopeId, name: &'static str) -> Option<Vec<Origin>> {
        let own = &self.program.scopes[scope];
        let bindings = own.names.get(name);
        let mut found = bindings.map(|bindings| self.of_bindings(scope, name, bindings));
        for &module in &own.stars[own.stars_before.get(name).copied().unwrap_or(0)..] {
            let more = match self.program.module(module) {
                Some(module) => {
                    self.once(Search::Name(scope, name), || self.of_name(self.program.modules[module].scope, name))
                }
                None => self.program.is_unread(module).then(|| vec![Origin::Module(module.to_owned())]),
            };
            if let Some(more) = more {
                found.get_or_insert_default().extend(more);
            }
        }
        // Another module may assign to a module's name.
        if let Some(found) = found.as_mut().filter(|_| own.parent.is_none()) {
            found.extend(self.of_assigned_from_outside(name));
        }
        found.or_else(|| self.of_name(own.parent?, name))
    }

    fn once<T: Default>(&self, search: Search, find: impl FnOnce() -> T) -> T {
        if self.searches.borrow().contains(&search) {
            return T::default();
        }
        self.searches.borrow_mut().push(search);
        let found = find();
        self.searches.borrow_mut().pop();
        found
    }

    fn of_bindings(&self, scope: ScopeId, name: &'static str, bindings: &[Binding]) -> Vec<Origin> {
        let of_binding = |binding: &Binding| match *binding {
            Binding::Value(node) => self.of_expression(node),
            Binding::Item(items, part) => [self.items(items, "keys", part), vec![Origin::Chosen]].concat(),
            Binding::Parameter => self.of_parameter(scope, name),
            Binding::Function(function) => vec![Origin::Function(function)],
            Binding::Class(scope, class) => {
                let mut origins = self.of_each(class.bases(), |expr| self.of_expression(Node { scope, expr }));
                origins.retain(|base| base.is_unread_module(self.program));
                origins.push(Origin::Class);
                origins
            }
            Binding::Module(module) => vec![Origin::Module(module.to_owned())],
            Binding::Member(module, member) => self.of_member(module, member),
            Binding::Appended => vec![Origin::Appended],
            Binding::Other => vec![Origin::Unknown],
        };
        self.once(Search::Name(scope, name), || self.of_each(bindings, of_binding))
    }

    fn of_member(&self, module: &str, member: &'static str) -> Vec<Origin> {
        let inner = format!("{module}.{member}");
        let scope = self.program.module(module).map(|module| self.program.modules[module].scope);
        let found = scope.and_then(|scope| self.of_name(scope, member));
        let found = found.filter(|found| !found.is_empty() || self.program.module(&inner).is_none());
        found.unwrap_or(vec![Origin::Module(inner)])
    }

    /// `config.NAME = value`, on anything but `self`.
    fn of_assigned_from_outside(&self, name: &'static str) -> Vec<Origin> {
        if self.program.assigned_from_outside.contains(name) { self.of_stored(name) } else { Vec::new() }
    }

    fn of_stored(&self, attribute: &'static str) -> Vec<Origin> {
        let bindings = self.program.attributes.get(attribute);
        bindings.map(|bindings| self.of_bindings(ATTRIBUTES, attribute, bindings)).unwrap_or_default()
    }

    fn of_attribute(&self, node: Node, owner: Node, name: &'static str) -> Vec<Origin> {
        let is_stored = self.program.attributes.contains_key(name);
        if is_stored && ["self", "cls"].contains(&last_name(owner.expr)) {
            return self.of_stored(name);
        }
        let mut origins = Vec::new();
        let owners = self.of(owner);
        // In `a = a.b`, the search for `a` is under way and gives nothing.
        let mut is_opaque = owners.is_empty();
        for origin in owners {
            match origin {
                Origin::Module(module) if self.program.module(&module).is_some() || self.program.is_unread(&module) => {
                    origins.extend(self.of_member(&module, name));
                }
                Origin::Class if is_stored => origins.extend(self.of_stored(name)),
                _ => is_opaque = true,
            }
        }
        if is_opaque {
            origins.push(Origin::Expr(node));
            origins.extend(self.of_stored(name));
        }
        origins
    }

    fn of_call(&self, call: Call) -> Vec<Origin> {
        let callees = self.of(call.callee());
        if callees.is_empty() {
            return vec![Origin::Expr(call.node)];
        }
        self.of_each(callees, |callee| match callee {
            Origin::Module(module) if self.program.is_unread(&module) => vec![Origin::Module(module)],
            Origin::Function(function) => {
                let scope = &self.program.scopes[function];
                match scope.names.get("return").filter(|_| scope.function.is_some_and(is_undecorated)) {
                    Some(returned) => self.of_bindings(function, "return", returned),
                    None => vec![Origin::Expr(call.node)],
                }
            }
            _ => vec![Origin::Expr(call.node)],
        })
    }

    /// What each call of a function of this name gives it.
    fn of_parameter(&self, scope: ScopeId, name: &str) -> Vec<Origin> {
        let own = &self.program.scopes[scope];
        let function = own.function.filter(|function| self.program.call_count(function).is_some_and(|count| count > 0));
        let Some((function, parameter)) = function.and_then(|it| Some((it, it.parameters.find(name)?))) else {
            return vec![Origin::Unknown];
        };
        let is_static = function.decorator_list.iter().any(|it| last_name(&it.expression) == "staticmethod");
        let index = function.parameters.index(name).unwrap_or(usize::MAX);
        let Some(position) = index.checked_sub(usize::from(own.is_method && !is_static)) else {
            return vec![Origin::Unknown];
        };
        self.of_each(&self.program.calls_by_name[function.name.as_str()], |call| {
            let given = call.syntax.arguments.find_argument_value(name, position).map(|expr| call.node.with(expr));
            let default = parameter.default.as_deref().filter(|_| !is_unpacked(call.syntax));
            let default = default.map(|expr| Node { scope: own.parent.unwrap_or(scope), expr });
            given.or(default).map_or(vec![Origin::Unknown], |node| self.of_expression(node))
        })
    }

    /// What a loop over a value gives, or one part of it. `view` is `keys`, `values` or `items`, for a dict.
    pub fn items(&self, node: Node, view: &str, part: Option<usize>) -> Vec<Origin> {
        let of_element = |element: Node| match (part, element.expr) {
            (_, Expr::Starred(_)) => vec![Origin::Unknown],
            (None, _) => self.of(element),
            (Some(part), Expr::Tuple(pair)) if part < pair.len() => self.of(element.with(&pair.elts[part])),
            (Some(_), _) => vec![Origin::Unknown],
        };
        self.of_each(self.of(node), |origin| {
            let node = match origin {
                Origin::Expr(node) if !self.changed.contains(&node.id()) => node,
                Origin::Module(_) | Origin::Chosen => return vec![origin],
                _ => return vec![Origin::Unknown],
            };
            match node.expr {
                Expr::NoneLiteral(_) => Vec::new(),
                Expr::List(list) => self.of_each(list, |expr| of_element(node.with(expr))),
                Expr::Tuple(tuple) => self.of_each(tuple, |expr| of_element(node.with(expr))),
                Expr::Dict(dict) => self.of_each(dict, |item| match (&item.key, view, part) {
                    (None, ..) => self.items(node.with(&item.value), view, part),
                    (Some(key), "keys", None) | (Some(key), "items", Some(0)) => self.of(node.with(key)),
                    (_, "values", None) | (_, "items", Some(1)) => self.of(node.with(&item.value)),
                    _ => vec![Origin::Unknown],
                }),
                Expr::Call(call) => match (last_name(&call.func), receiver(call), &*call.arguments.args) {
                    (view @ ("keys" | "values" | "items"), Some(dict), []) => self.items(node.with(dict), view, part),
                    ("copy", Some(same), []) | ("list" | "sorted" | "tuple", None, [same]) => {
                        self.items(node.with(same), view, part)
                    }
                    _ => vec![Origin::Unknown],
                },
                _ => vec![Origin::Unknown],
            }
        })
    }

    pub fn texts(&self, node: Node) -> Vec<Text> {
        self.step(|| self.as_texts(self.of(node))).unwrap_or(vec![Text::default()])
    }

    pub fn as_texts(&self, origins: Vec<Origin>) -> Vec<Text> {
        let is_appended = origins.iter().any(|origin| matches!(origin, Origin::Appended));
        let texts = origins.into_iter().flat_map(|origin| match origin {
            Origin::Expr(node) => self.once(Search::Text(node.id()), || self.texts_of_expression(node)),
            Origin::Appended | Origin::Chosen => Vec::new(),
            _ => vec![Text::default()],
        });
        texts.map(|text| Text { is_whole: text.is_whole && !is_appended, ..text }).collect()
    }

    fn texts_of_expression(&self, node: Node) -> Vec<Text> {
        let starts = |expr, end: &[char]| -> Vec<Text> {
            let cut = |text: Text| {
                let start = text.start.split(end).next().unwrap_or_default().to_owned();
                Text { start, is_whole: false, ..text }
            };
            self.texts(node.with(expr)).into_iter().map(cut).collect()
        };
        let own = |start, is_whole| vec![Text { start, is_whole, literal: Some(node.id()) }];
        match node.expr {
            Expr::NoneLiteral(_) => Vec::new(),
            Expr::StringLiteral(text) => own(text.value.to_string(), true),
            Expr::FString(text) => match fixed_start(text.value.as_slice()) {
                (start, Some(first)) if start.trim().is_empty() => starts(first, &[]),
                (start, rest) => own(start, rest.is_none()),
            },
            Expr::BinOp(sum) if sum.op == Operator::Add => starts(&sum.left, &[]),
            Expr::BinOp(template) if template.op == Operator::Mod => starts(&template.left, &['%']),
            Expr::Call(call) => match (last_name(&call.func), receiver(call), &*call.arguments.args) {
                ("strip" | "lstrip" | "rstrip", Some(text), _) | ("dedent", _, [text]) => self.texts(node.with(text)),
                ("join", Some(_), [Expr::List(lines)]) if !lines.is_empty() => starts(&lines.elts[0], &[]),
                ("format", Some(template), _) => starts(template, &['{']),
                ("replace", Some(template), [old, _]) => match string(old).and_then(|old| old.chars().next()) {
                    Some(first) => starts(template, &[first]),
                    None => vec![Text::default()],
                },
                _ => vec![Text::default()],
            },
            _ => vec![Text::default()],
        }
    }
}

impl Origin {
    pub fn is_unread_module(&self, program: &Program) -> bool {
        matches!(self, Self::Module(module) if program.is_unread(module))
    }

    pub fn node(&self) -> Option<Node> {
        if let Self::Expr(node) = self { Some(*node) } else { None }
    }
}

/// The text of an f-string up to its first expression, and that expression.
pub fn fixed_start(parts: &[FStringPart]) -> (String, Option<&Expr>) {
    let mut start = String::new();
    for part in parts {
        match part {
            FStringPart::Literal(text) => start += text,
            FStringPart::FString(text) => {
                for element in &text.elements {
                    match element {
                        InterpolatedStringElement::Literal(text) => start += text,
                        InterpolatedStringElement::Interpolation(value) => return (start, Some(&value.expression)),
                    }
                }
            }
        }
    }
    (start, None)
}
