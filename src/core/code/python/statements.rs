//! Follows statements.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, ExceptHandler, Expr, Operator, Pattern, Stmt};

use super::expressions::is_sys_path;
use super::outline::with_stack;
use super::reader::Reader;
use super::value::{Arguments, Value, last_name};

#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    GoesOn,
    Leaves,
}

impl<'a> Reader<'a> {
    pub fn block(&mut self, statements: &'a [Stmt]) -> Flow {
        for statement in statements {
            if self.is_out_of_steps() {
                self.give_up(self.position(statement));
                return Flow::Leaves;
            }
            self.memory.steps += 1;
            let jumps = |reader: &Self| reader.frame.returned.len() + reader.frame.breaks + reader.frame.continues;
            let before = jumps(self);
            if with_stack(|| self.statement(statement)) == Flow::Leaves {
                return Flow::Leaves;
            }
            // One of its branches left, so the rest of the function or loop may be skipped.
            if jumps(self) > before {
                self.memory.enter_branch();
            }
        }
        Flow::GoesOn
    }

    fn statement(&mut self, statement: &'a Stmt) -> Flow {
        match statement {
            Stmt::Expr(ast::StmtExpr { value, .. })
                if self.frame.returns_at_yield
                    && let Expr::Yield(yielded) = &**value =>
            {
                let value = yielded.value.as_ref().map_or(Value::None, |value| self.evaluate(value));
                self.frame.returned.push(value);
                return Flow::Leaves;
            }
            Stmt::Expr(ast::StmtExpr { value, .. }) => {
                self.evaluate(value);
                if is_exit(value) {
                    self.may_have_finished |= has_status_zero(value);
                    return Flow::Leaves;
                }
            }
            Stmt::Assign(assign) => {
                let value = self.evaluate(&assign.value);
                assign.targets.iter().for_each(|target| self.assign(target, value));
            }
            Stmt::AnnAssign(ast::StmtAnnAssign { target, value: Some(value), .. }) => {
                let value = self.evaluate(value);
                self.assign(target, value);
            }
            Stmt::AugAssign(assign) if assign.target.as_attribute_expr().is_some_and(is_sys_path) => {
                let (folders, at) = (self.evaluate(&assign.value), self.position(assign));
                self.extend_path(folders, at);
            }
            Stmt::AugAssign(assign) => self.change_in_place(assign),
            Stmt::Delete(delete) => {
                for target in &delete.targets {
                    match target {
                        Expr::Subscript(item) => {
                            let (owner, key) = (self.evaluate(&item.value), self.evaluate(&item.slice));
                            self.delete_item(owner, key, self.position(item));
                        }
                        _ => self.assign(target, Value::Unknown),
                    }
                }
            }
            Stmt::Import(import) => self.import(import),
            Stmt::ImportFrom(import) => self.import_from(import),
            Stmt::Global(global) => {
                let module = self.module().scope;
                self.frame.outer_names.extend(global.names.iter().map(|name| (name.as_str(), module)));
            }
            Stmt::Nonlocal(nonlocal) => {
                for name in &nonlocal.names {
                    let owner = self.memory.owner_around(self.frame.scope, name);
                    self.frame.outer_names.extend(owner.map(|owner| (name.as_str(), owner)));
                }
            }
            Stmt::FunctionDef(function) => self.define_function(function),
            Stmt::ClassDef(class) => self.define_class(class),
            Stmt::Return(ast::StmtReturn { value, .. }) => {
                let value = value.as_ref().map_or(Value::None, |value| self.evaluate(value));
                self.frame.returned.push(value);
                return Flow::Leaves;
            }
            Stmt::Continue(_) => {
                self.frame.continues += 1;
                return Flow::Leaves;
            }
            Stmt::Break(_) => {
                self.frame.breaks += 1;
                return Flow::Leaves;
            }
            Stmt::Raise(_) => return Flow::Leaves,
            Stmt::If(choice) => return self.if_statement(choice),
            Stmt::Match(choice) => {
                self.evaluate(&choice.subject);
                choice.cases.iter().for_each(|case| self.perhaps(|reader| visitor::walk_match_case(reader, case)));
            }
            Stmt::For(each) => return self.for_loop(each),
            Stmt::While(repeat) => self.while_loop(repeat),
            Stmt::With(with) => return self.with_block(with),
            Stmt::Try(attempt) => return self.try_block(attempt),
            _ => {}
        }
        Flow::GoesOn
    }

    pub fn perhaps_block(&mut self, statements: &'a [Stmt]) {
        self.perhaps(|reader| reader.block(statements));
    }

    fn with_block(&mut self, with: &'a ast::StmtWith) -> Flow {
        let mut stops_spark = false;
        for item in &with.items {
            let value = self.evaluate(&item.context_expr);
            let is_spark = matches!(value, Value::Session | Value::Context);
            stops_spark |= is_spark;
            let entered = match value {
                Value::Instance(instance) => {
                    self.call_special(instance, "__enter__", &Arguments::none(self.position(item)))
                }
                Value::Outside(_) => {
                    self.outside.note_call(value);
                    value
                }
                _ if is_spark => value,
                _ => Value::Unknown,
            };
            item.optional_vars.iter().for_each(|target| self.assign(target, entered));
        }
        let flow = if with.items.iter().any(|item| last_name(&item.context_expr) == Some("suppress")) {
            self.perhaps_block(&with.body);
            Flow::GoesOn
        } else {
            self.block(&with.body)
        };
        if stops_spark {
            self.stop_spark();
        }
        flow
    }

    fn try_block(&mut self, attempt: &'a ast::StmtTry) -> Flow {
        let handlers = || attempt.handlers.iter().map(|ExceptHandler::ExceptHandler(handler)| handler);
        let cannot_fail = !attempt.handlers.is_empty()
            && handlers().all(catches_import_error)
            && attempt.body.iter().all(|statement| self.is_sure_import(statement));
        // If every handler ends the job, then a job that goes on has run the whole body.
        if cannot_fail || handlers().all(ends_job) {
            let has_left = self.block(&attempt.body) == Flow::Leaves || self.block(&attempt.orelse) == Flow::Leaves;
            if !cannot_fail {
                // A handler that stops the session does so only on its way out.
                let contexts = self.contexts.clone();
                handlers().for_each(|handler| self.handle(handler));
                self.contexts = contexts;
            }
            // What follows a context manager's `yield` runs only after the `with` block.
            let is_suspended = has_left && self.frame.returns_at_yield;
            let has_left = !is_suspended && self.block(&attempt.finalbody) == Flow::Leaves || has_left;
            return if has_left { Flow::Leaves } else { Flow::GoesOn };
        }
        self.perhaps(|reader| {
            reader.block(&attempt.body) == Flow::GoesOn && reader.block(&attempt.orelse) == Flow::GoesOn
        });
        handlers().for_each(|handler| self.handle(handler));
        self.block(&attempt.finalbody)
    }

    fn handle(&mut self, handler: &'a ast::ExceptHandlerExceptHandler) {
        self.perhaps(|reader| {
            handler.name.iter().for_each(|name| reader.bind(name, Value::Unknown));
            reader.block(&handler.body);
        });
    }

    pub fn bind(&mut self, name: &'a str, value: Value<'a>) {
        let value = self.received(name, value);
        self.bind_import(name, value);
    }

    /// Binds a name without taking it for a session: `from lib import get_spark` starts none.
    pub fn bind_import(&mut self, name: &'a str, value: Value<'a>) {
        let outer = self.frame.outer_names.iter().find(|(outer, _)| *outer == name).map(|&(_, scope)| scope);
        self.effects += usize::from(outer.is_some());
        self.memory.bind(outer.unwrap_or(self.frame.scope), name, value);
    }

    /// `+=`, `|=` and the like.
    fn change_in_place(&mut self, assign: &'a ast::StmtAugAssign) {
        let (target, value, at) = (self.evaluate(&assign.target), self.evaluate(&assign.value), self.position(assign));
        if let (Value::Dict(dict), Operator::BitOr) = (target, assign.op) {
            self.effects += 1;
            self.update(dict, value, at);
        } else {
            [target, value].into_iter().for_each(|escaped| self.escape(escaped, at));
            self.assign(&assign.target, Value::Unknown);
        }
    }

    pub fn assign(&mut self, target: &'a Expr, value: Value<'a>) {
        match target {
            Expr::Name(name) => self.bind(&name.id, value),
            Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
                let parts = match self.unpack(value) {
                    Some(parts) if parts.len() == elts.len() && !elts.iter().any(Expr::is_starred_expr) => parts,
                    _ => {
                        self.escape(value, self.position(target));
                        vec![Value::Unknown; elts.len()]
                    }
                };
                elts.iter().zip(parts).for_each(|(target, part)| with_stack(|| self.assign(target, part)));
            }
            Expr::Starred(rest) => self.assign(&rest.value, Value::Unknown),
            Expr::Attribute(attribute) if is_sys_path(attribute) => self.add_to_path(Some(0), Value::Unknown),
            Expr::Attribute(attribute) => {
                let owner = self.evaluate(&attribute.value);
                self.with_each(owner, |reader, owner| reader.set_attribute(owner, &attribute.attr, value));
            }
            Expr::Subscript(item) => {
                let (owner, key) = (self.evaluate(&item.value), self.evaluate(&item.slice));
                self.with_each(owner, |reader, owner| reader.set_item(owner, key, value, reader.position(item)));
            }
            _ => {}
        }
    }
}

/// Lets the parser's own walks reach the parts of constructs that need no more than that.
impl<'a> Visitor<'a> for Reader<'a> {
    fn visit_body(&mut self, statements: &'a [Stmt]) {
        self.block(statements);
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        self.evaluate(expression);
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        if let Pattern::MatchAs(ast::PatternMatchAs { name: Some(name), .. })
        | Pattern::MatchStar(ast::PatternMatchStar { name: Some(name), .. })
        | Pattern::MatchMapping(ast::PatternMatchMapping { rest: Some(name), .. }) = pattern
        {
            self.bind(name, Value::Unknown);
        }
        with_stack(|| visitor::walk_pattern(self, pattern));
    }
}

fn catches_import_error(handler: &ast::ExceptHandlerExceptHandler) -> bool {
    let is_import_error = |error: &Expr| matches!(last_name(error), Some("ImportError" | "ModuleNotFoundError"));
    handler.type_.as_deref().is_some_and(|errors| match errors {
        Expr::Tuple(errors) => errors.iter().all(is_import_error),
        error => is_import_error(error),
    })
}

/// Whether a handler always raises or exits. One with branches or loops might return first.
fn ends_job(handler: &ast::ExceptHandlerExceptHandler) -> bool {
    let Some((last, rest)) = handler.body.split_last() else { return false };
    let ends = last.is_raise_stmt() || last.as_expr_stmt().is_some_and(|last| is_exit(&last.value));
    ends && rest.iter().all(|statement| matches!(statement, Stmt::Expr(_) | Stmt::Assign(_) | Stmt::Import(_)))
}

fn has_status_zero(exit: &Expr) -> bool {
    let status = exit.as_call_expr().and_then(|call| call.arguments.args.first());
    status.is_none_or(|status| {
        status.as_number_literal_expr().is_some_and(|it| it.value.as_int().is_some_and(|it| *it == 0))
    })
}

fn is_exit(expression: &Expr) -> bool {
    let Expr::Call(call) = expression else { return false };
    let module = call.func.as_attribute_expr().map(|attribute| last_name(&attribute.value));
    matches!(module, None | Some(Some("sys" | "os")))
        && matches!(last_name(expression), Some("exit" | "_exit" | "quit"))
}
