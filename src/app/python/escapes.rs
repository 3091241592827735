//! The places where a program leaves the code that was read, and could set any key there.

use ruff_python_ast::Expr;
use ruff_text_size::Ranged;

use super::origins::{Origin, Origins};
use super::packages::Package;
use super::program::{Call, Node, Program};
use super::pyspark::{self, Object};
use super::syntax::{last_name, string};
use crate::app::unread::Reason;

/// The functions that run code, given its name, its path or its text.
pub const LOADERS: [&str; 14] = [
    "__import__",
    "entry_points",
    "eval",
    "exec",
    "exec_module",
    "import_module",
    "iter_entry_points",
    "load_entry_point",
    "load_module",
    "load_source",
    "locate",
    "resolve_name",
    "run_module",
    "run_path",
];

pub fn find(origins: &Origins) -> Vec<(Node, Reason)> {
    let program = origins.program;
    let has_unread_import = program.unread_imports().next().is_some();
    let stores = program.stores.iter().filter(|_| has_unread_import);
    let stores: Vec<_> = stores.filter_map(|&(owner, value)| Some((owner, pyspark::may_be(origins, value)?))).collect();
    let in_calls = program.calls.iter().filter_map(|&call| {
        let name = program.name(&call.syntax.func);
        let reason = if loads_code(program, name, call) {
            Reason::LoadsCode
        } else if name == "SparkConf" && drops_defaults(call) {
            Reason::DropsDefaults
        } else if call.arguments().any(|argument| last_name(argument.expr) == "_jsparkSession")
            || name == "getattr" && may_fetch_setter(origins, call)
        {
            Reason::HandsOverSession
        } else if has_unread_import {
            hands_over(origins, call, &stores)?
        } else {
            return None;
        };
        Some((call.node, reason))
    });
    let methods = program.passed_attributes.iter().filter_map(|&node| Some((node, passed_method(origins, node)?)));
    let in_modules =
        stores.iter().filter(|&&(owner, _)| origins.of(owner).iter().any(|it| it.is_unread_module(program)));
    let in_modules = in_modules.map(|&(owner, object)| (owner, handing_over(object)));
    let path_change = path_change(program).map(|node| (node, Reason::ChangesPath));
    in_calls.chain(methods).chain(in_modules).chain(path_change).collect()
}

fn loads_code(program: &Program, name: &str, call: Call) -> bool {
    let is_loader = match name {
        // `model.eval()` and SQL's `locate(text, column)` are other functions.
        "eval" | "exec" => call.receiver().is_none_or(|owner| last_name(owner.expr) == "builtins"),
        "locate" => call.syntax.arguments.len() == 1,
        _ => LOADERS.contains(&name),
    };
    is_loader && program.module_of(call.node.scope).is_project
}

fn may_fetch_setter(origins: &Origins, getattr: Call) -> bool {
    let [object, name, ..] = &*getattr.syntax.arguments.args else { return false };
    string(name).is_none_or(|name| ["sql", "conf", "set", "config"].contains(&name))
        && pyspark::may_be(origins, getattr.node.with(object)).is_some()
}

fn drops_defaults(call: Call) -> bool {
    call.argument("loadDefaults", 0).is_some_and(|given| !matches!(given.expr, Expr::BooleanLiteral(it) if it.value))
}

/// A call that gives one of PySpark's objects to what may be part of a module that was not read.
fn hands_over(origins: &Origins, call: Call, stores: &[(Node, Object)]) -> Option<Reason> {
    let program = origins.program;
    let object = call.arguments().find_map(|argument| may_hold(origins, argument, stores))?;
    let is_unread = |callee: &Origin| match callee {
        Origin::Module(module) => program.is_unread(module),
        Origin::Function(_) | Origin::Class | Origin::Chosen => false,
        // Such as `args.func`, unless it is a method of the project's or of PySpark's.
        Origin::Expr(node) => {
            let name = last_name(node.expr);
            node.expr.is_attribute_expr()
                && !program.attributes.contains_key(name)
                && pyspark::given(name, call).is_empty()
                && !call.receiver().is_some_and(|owner| is_well_known(origins, owner))
        }
        Origin::Appended | Origin::Unknown => true,
    };
    origins.of(call.callee()).iter().any(is_unread).then_some(handing_over(object))
}

fn handing_over(object: Object) -> Reason {
    if object == Object::Builder { Reason::HandsOverBuilder } else { Reason::HandsOverSession }
}

/// The object itself, or a dict, a list or another object that it was put into.
fn may_hold(origins: &Origins, node: Node, stores: &[(Node, Object)]) -> Option<Object> {
    let node = node.expr.as_starred_expr().map_or(node, |starred| node.with(&starred.value));
    let name = last_name(node.expr);
    let stored = || stores.iter().find(|(owner, _)| !name.is_empty() && last_name(owner.expr) == name);
    let inside = || {
        let mut parts = origins.of(node).into_iter().filter_map(|origin| origin.node()).flat_map(parts);
        parts.find_map(|part| pyspark::may_be(origins, part))
    };
    pyspark::may_be(origins, node).or_else(|| Some(stored()?.1)).or_else(inside)
}

fn parts(node: Node) -> Vec<Node> {
    match node.expr {
        Expr::Dict(dict) => dict.iter_values().map(|expr| node.with(expr)).collect(),
        Expr::List(list) => list.iter().map(|expr| node.with(expr)).collect(),
        Expr::Tuple(tuple) => tuple.iter().map(|expr| node.with(expr)).collect(),
        Expr::Call(syntax) => Call { node, syntax }.arguments().collect(),
        _ => Vec::new(),
    }
}

fn is_well_known(origins: &Origins, node: Node) -> bool {
    let is_known = |origin: &Origin| matches!(origin, Origin::Module(module) if !origins.program.is_unread(module));
    origins.of(node).iter().all(is_known)
}

/// `map(spark.sql, statements)`, where the method's arguments are not to be seen.
fn passed_method(origins: &Origins, node: Node) -> Option<Reason> {
    let method = node.expr.as_attribute_expr().filter(|it| ["sql", "set", "config"].contains(&it.attr.as_str()))?;
    match (method.attr.as_str(), pyspark::may_be(origins, node.with(&method.value))?) {
        ("sql", Object::Session) => Some(Reason::Sql),
        ("set", Object::SessionConf) => Some(Reason::SessionKeys),
        ("set" | "config", Object::Builder) => Some(Reason::BuilderKeys),
        _ => None,
    }
}

/// A change to Python's path that may bring in a module that was not found, or replace one that was.
fn path_change(program: &Program) -> Option<Node> {
    let calls = |name| program.calls_by_name.get(name).into_iter().flatten();
    if program.unread_imports().any(|(import, _)| Package::of(import.module) == Package::Other) {
        let added = calls("addPyFile").chain(calls("addsitedir")).map(|call| call.node);
        let mut changes = program.path_uses.iter().copied().chain(added);
        return changes.find(|node| program.module_of(node.scope).is_project);
    }
    let is_path = |node: &Node| program.path_uses.iter().any(|path| path.id() == node.id());
    calls("insert").filter_map(|call| call.receiver()).filter(is_path).find(|change| {
        let module = program.scopes[change.scope].module;
        program.imports.iter().any(|import| {
            let is_later = program.scopes[import.scope].module == module && import.offset > change.expr.start();
            is_later && Package::of(import.module) == Package::Other
        })
    })
}
