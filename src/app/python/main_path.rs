//! Follows the statements that every run executes, in their order. Only a setting on this path can win.
//!
//! The path leads into imports, and once into each plain function that it calls. It passes over all else: branches,
//! loops, methods and callbacks.

use std::collections::{HashMap, HashSet};

use ruff_python_ast::{self as ast, ExceptHandler, Expr, Stmt};
use ruff_text_size::Ranged;

use super::builders::{Builders, Value};
use super::origins::{Origin, Origins};
use super::program::{Call, ImportedName, Node, NodeId, ScopeId};
use super::syntax::{is_main_guard, is_undecorated, last_name, literal, with_stack};

const EXITS: [&str; 4] = ["exit", "_exit", "quit", "SystemExit"];

pub struct MainPath<'p> {
    origins: &'p Origins<'p>,
    pub builders: Builders<'p>,
    pub calls: Vec<Call>,
    pub imports: Vec<ImportedName>,
    /// The modules that are imported before a session runs.
    pub early_modules: HashSet<usize>,
    imports_by_statement: HashMap<(ScopeId, u32), Vec<ImportedName>>,
    values: HashMap<NodeId, Value>,
    followed: HashSet<ScopeId>,
}

impl<'p> MainPath<'p> {
    pub fn follow(origins: &'p Origins<'p>) -> Self {
        let mut path = Self {
            origins,
            builders: Builders::new(origins),
            calls: Vec::new(),
            imports: Vec::new(),
            early_modules: HashSet::new(),
            imports_by_statement: HashMap::new(),
            values: HashMap::new(),
            followed: HashSet::new(),
        };
        for &import in &origins.program.imports {
            path.imports_by_statement.entry((import.scope, import.offset.into())).or_default().push(import);
        }
        path.module(0);
        path
    }

    fn module(&mut self, index: usize) {
        let module = &self.origins.program.modules[index];
        if self.followed.insert(module.scope) {
            if self.builders.is_before_session() {
                self.early_modules.insert(index);
            }
            self.block(module.scope, module.body);
        }
    }

    /// Gives false if the function may have returned.
    fn block(&mut self, scope: ScopeId, body: &'static [Stmt]) -> bool {
        let mut statements = body.iter();
        let goes_on = statements.all(|statement| with_stack(|| self.statement(scope, statement)));
        statements.for_each(|rest| _ = self.pass_over(scope, rest));
        goes_on
    }

    fn statement(&mut self, scope: ScopeId, statement: &'static Stmt) -> bool {
        let node = |expr| Node { scope, expr };
        match statement {
            Stmt::Import(_) | Stmt::ImportFrom(_) => self.import(scope, statement),
            Stmt::Expr(ast::StmtExpr { value, .. })
            | Stmt::Assign(ast::StmtAssign { value, .. })
            | Stmt::AnnAssign(ast::StmtAnnAssign { value: Some(value), .. })
            | Stmt::Raise(ast::StmtRaise { exc: Some(value), .. }) => _ = self.evaluate(node(value)),
            Stmt::Return(ast::StmtReturn { value: Some(value), .. }) => {
                self.evaluate(node(value));
                return false;
            }
            Stmt::FunctionDef(function) => {
                function.decorator_list.iter().for_each(|decorator| _ = self.pass_over(scope, decorator));
                let defaults = function.parameters.iter().filter_map(|parameter| parameter.default());
                defaults.for_each(|default| _ = self.evaluate(node(default)));
            }
            Stmt::ClassDef(class) => {
                class.decorator_list.iter().for_each(|decorator| _ = self.pass_over(scope, decorator));
                class.body.iter().filter(|it| !it.is_function_def_stmt()).for_each(|it| _ = self.pass_over(scope, it));
            }
            Stmt::If(guard) if is_main_guard(statement) => {
                if self.origins.program.scopes[scope].module == 0 {
                    return self.block(scope, &guard.body);
                }
                guard.elif_else_clauses.iter().for_each(|clause| _ = self.pass_over(scope, clause));
            }
            Stmt::Try(attempt) if attempt.handlers.iter().all(fails) => {
                let goes_on = self.block(scope, &attempt.body);
                if goes_on {
                    return self.block(scope, &attempt.orelse) & self.block(scope, &attempt.finalbody);
                }
                attempt.orelse.iter().chain(&attempt.finalbody).for_each(|rest| _ = self.pass_over(scope, rest));
                return false;
            }
            Stmt::With(with)
                if !with.items.iter().any(|item| self.origins.program.source(scope, item).contains("suppress")) =>
            {
                let values: Vec<Value> = with.items.iter().map(|it| self.evaluate(node(&it.context_expr))).collect();
                let goes_on = self.block(scope, &with.body);
                if values.contains(&Value::Session) {
                    self.builders.session.may_stop();
                }
                return goes_on;
            }
            _ => return self.pass_over(scope, statement),
        }
        true
    }

    /// Gives false if the code may return.
    fn pass_over(&mut self, scope: ScopeId, syntax: &impl Ranged) -> bool {
        let source = self.origins.program.source(scope, syntax);
        self.builders.session.pass_over(source);
        self.builders.may_have_finished |= ["exit(0)", "exit()", "quit()"].iter().any(|exit| source.contains(exit));
        let returns = &self.origins.program.scopes[scope].returns;
        returns.partition_point(|&at| at < syntax.start()) == returns.partition_point(|&at| at < syntax.end())
    }

    fn import(&mut self, scope: ScopeId, statement: &Stmt) {
        let program = self.origins.program;
        for import in self.imports_by_statement.remove(&(scope, statement.start().into())).unwrap_or_default() {
            let name = format!("{}.{}", import.module, import.member.unwrap_or_default());
            for end in name.match_indices('.').map(|(dot, _)| dot).chain([name.len()]) {
                match program.by_name.get(&name[..end]) {
                    Some(Ok(module)) => self.module(*module),
                    Some(Err(cause)) if cause.is_failure() => self.builders.session.may_start(),
                    _ => {}
                }
            }
            self.builders.session.import(import);
            if !self.builders.may_have_finished && program.module_of(scope).is_project {
                self.imports.push(import);
            }
        }
    }

    fn evaluate(&mut self, node: Node) -> Value {
        let value = with_stack(|| match node.expr {
            Expr::Call(syntax) => self.call(Call { node, syntax }),
            Expr::Attribute(attribute) => {
                let owner = self.evaluate(node.with(&attribute.value));
                self.builders.attribute(owner, &attribute.attr).unwrap_or_else(|| self.named(node))
            }
            Expr::Name(_) => self.named(node),
            expr => {
                if !expr.is_literal_expr() {
                    self.pass_over(node.scope, expr);
                }
                Value::Unknown
            }
        });
        if value != Value::Unknown {
            self.values.insert(node.id(), value);
        }
        value
    }

    /// A name has a value only if all that it can stand for has that value.
    fn named(&mut self, node: Node) -> Value {
        let program = self.origins.program;
        if program.name(node.expr) == "SparkSession" {
            return Value::SessionClass;
        }
        let origins = self.origins.of(node);
        // A module of the project's has run when it was imported.
        if !origins.iter().all(|it| matches!(it, Origin::Module(module) if program.module(module).is_some())) {
            self.builders.session.pass_over(last_name(node.expr));
        }
        self.common_value(&origins)
    }

    fn common_value(&self, origins: &[Origin]) -> Value {
        let mut values = origins.iter().filter_map(|origin| match origin.node().map(|node| (node.id(), node.expr)) {
            // Code that used it as a session would fail.
            Some((_, Expr::NoneLiteral(_))) => None,
            Some((_, Expr::Call(call))) if last_name(&call.func) == "getOrCreate" => Some(Value::Session),
            Some((id, _)) => Some(self.values.get(&id).copied().unwrap_or(Value::Unknown)),
            None => Some(Value::Unknown),
        });
        values.next().filter(|&first| values.all(|value| value == first)).unwrap_or(Value::Unknown)
    }

    fn call(&mut self, call: Call) -> Value {
        let program = self.origins.program;
        let name = program.name(&call.syntax.func);
        let owner = match call.receiver() {
            Some(owner) if name == "getOrCreate" && program.name(owner.expr) == "SparkContext" => Value::ContextClass,
            Some(owner) => self.evaluate(owner),
            None if name.is_empty() => self.evaluate(call.callee()),
            None => Value::Unknown,
        };
        call.arguments().for_each(|argument| _ = self.evaluate(argument));
        if !self.builders.may_have_finished {
            self.calls.push(call);
        }
        let callees = if owner == Value::Unknown { self.origins.of(call.callee()) } else { Vec::new() };
        match callees[..] {
            [Origin::Function(scope)] if self.function(scope) => return self.common_value(&self.origins.of(call.node)),
            [Origin::Module(ref name)] if program.is_unread(name) => self.builders.session.call(name),
            _ => {}
        }
        let value_of = |node: Node| self.values.get(&node.id()).copied().unwrap_or(Value::Unknown);
        self.builders.call(owner, name, call, &value_of).unwrap_or_else(|| {
            self.builders.session.pass_over(last_name(&call.syntax.func));
            self.builders.may_have_finished |= EXITS.contains(&name);
            Value::Unknown
        })
    }

    /// Gives false if the call is not followed.
    fn function(&mut self, scope: ScopeId) -> bool {
        let program = self.origins.program;
        let is_plain = |function: &&ast::StmtFunctionDef| {
            is_undecorated(function) && !function.is_async && !program.scopes[scope].is_generator
        };
        if self.followed.contains(&scope) || program.scopes[scope].is_method {
            return false;
        }
        let Some(function) = program.scopes[scope].function.filter(is_plain) else { return false };
        self.followed.insert(scope);
        let outer = self.builders.enter_function(program.call_count(function) != Some(1));
        self.block(scope, &function.body);
        self.builders.leave_function(outer);
        true
    }
}

/// Whether a handler ends the job with a failure, so that a run that goes on has run all of the `try`.
fn fails(ExceptHandler::ExceptHandler(handler): &ExceptHandler) -> bool {
    match handler.body.last() {
        Some(Stmt::Raise(_)) => true,
        Some(Stmt::Expr(last)) => last.value.as_call_expr().is_some_and(|call| {
            let status = call.arguments.args.first();
            EXITS.contains(&last_name(&call.func)) && status.is_some_and(|it| literal(it).as_deref() != Some("0"))
        }),
        _ => false,
    }
}
