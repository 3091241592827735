//! Fills a program's tables from one module's syntax tree. The order of its statements plays no part.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, InterpolatedStringElement, Pattern, Stmt};
use ruff_text_size::Ranged;

use super::program::{Binding, Call, ImportedName, Node, Program, Scope, ScopeId};
use super::pyspark::CHAINED_METHODS;
use super::syntax::{chain_start, is_main_guard, last_name, receiver, string, with_stack};

/// Both are beyond what Python's own compiler takes.
const MAX_DEPTH: usize = 3000;
const MAX_SCOPE_DEPTH: usize = 100;

const ADDING_METHODS: [&str; 6] = ["add", "append", "extend", "insert", "setdefault", "update"];

/// Gives false if the tree is too deep. Relative imports start at `package`.
pub fn add(program: &mut Program, module: usize, name: &'static str, package: &str) -> bool {
    let scope = program.modules[module].scope;
    let body = program.modules[module].body;
    let runs_at_import = |it: &&Stmt| !it.is_function_def_stmt() && !it.is_class_def_stmt() && !is_main_guard(it);
    for statement in body.iter().filter(runs_at_import).filter(|_| module > 0) {
        program.definitions.push((name.rsplit('.').next().unwrap_or(name), program.source(scope, statement)));
    }
    let mut indexer = Indexer { program, package, scope, depth: 0, scope_depth: 0, is_too_deep: false };
    indexer.visit_body(body);
    !indexer.is_too_deep
}

struct Indexer<'p> {
    program: &'p mut Program,
    package: &'p str,
    scope: ScopeId,
    depth: usize,
    scope_depth: usize,
    is_too_deep: bool,
}

impl Indexer<'_> {
    fn node(&self, expr: &'static Expr) -> Node {
        Node { scope: self.scope, expr }
    }

    fn descend(&mut self, walk: impl FnOnce(&mut Self)) {
        self.is_too_deep |= self.depth > MAX_DEPTH || self.scope_depth > MAX_SCOPE_DEPTH;
        if !self.is_too_deep {
            self.depth += 1;
            with_stack(|| walk(self));
            self.depth -= 1;
        }
    }

    fn bind(&mut self, name: &'static str, binding: Binding) {
        let scope = &self.program.scopes[self.scope];
        if scope.is_class {
            self.program.attributes.entry(name).or_default().push(binding);
        }
        let owner = scope.outer_names.get(name).copied().unwrap_or(self.scope);
        let owner = &mut self.program.scopes[owner];
        owner.stars_before.entry(name).or_insert(owner.stars.len());
        owner.names.entry(name).or_default().push(binding);
    }

    fn assign(&mut self, target: &'static Expr, binding: Binding) {
        match (target, binding) {
            (Expr::Name(name), _) => self.bind(&name.id, binding),
            (Expr::Attribute(attribute), _) => {
                self.program.attributes.entry(&attribute.attr).or_default().push(binding);
                if !["self", "cls"].contains(&last_name(&attribute.value)) {
                    self.program.assigned_from_outside.insert(&attribute.attr);
                }
                self.visit_expr(target);
            }
            (Expr::Tuple(parts), Binding::Item(items, None)) if !parts.iter().any(Expr::is_starred_expr) => {
                for (index, part) in parts.iter().enumerate() {
                    self.assign(part, Binding::Item(items, Some(index)));
                }
            }
            _ => self.visit_expr(target),
        }
    }

    fn assign_value(&mut self, target: &'static Expr, value: &'static Expr) {
        let start = chain_start(value, &CHAINED_METHODS);
        // `builder = builder.config(...)` leaves the name as it was.
        if target.is_name_expr() && start.is_name_expr() && last_name(start) == last_name(target) {
            return;
        }
        if !value.is_call_expr() && !value.is_literal_expr() {
            self.define(last_name(target), value);
        }
        if let Expr::Attribute(ast::ExprAttribute { value: owner, .. })
        | Expr::Subscript(ast::ExprSubscript { value: owner, .. }) = target
        {
            self.program.stores.push((self.node(owner), self.node(value)));
        }
        self.assign(target, Binding::Value(self.node(value)));
    }

    fn define(&mut self, name: &'static str, syntax: &impl Ranged) {
        let source = self.program.source(self.scope, syntax);
        self.program.definitions.push((name, source));
    }

    fn new_scope(&mut self, function: Option<&'static ast::StmtFunctionDef>) -> ScopeId {
        let outer = &self.program.scopes[self.scope];
        self.program.scopes.push(Scope {
            module: outer.module,
            // A class's names are not seen from its methods.
            parent: if outer.is_class { outer.parent } else { Some(self.scope) },
            function,
            is_class: function.is_none(),
            is_method: outer.is_class,
            ..Scope::default()
        });
        self.program.scopes.len() - 1
    }

    fn inside(&mut self, scope: ScopeId, walk: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.scope, scope);
        self.scope_depth += 1;
        walk(self);
        self.scope_depth -= 1;
        self.scope = outer;
    }

    fn function(&mut self, function: &'static ast::StmtFunctionDef) {
        let scope = self.new_scope(Some(function));
        self.bind(&function.name, Binding::Function(scope));
        self.define(&function.name, function);
        function.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
        function.parameters.iter().filter_map(|it| it.default()).for_each(|default| self.visit_expr(default));
        self.inside(scope, |this| {
            function.parameters.iter().for_each(|parameter| this.bind(parameter.name(), Binding::Parameter));
            this.visit_body(&function.body);
        });
    }

    fn class(&mut self, class: &'static ast::StmtClassDef) {
        self.bind(&class.name, Binding::Class(self.scope, class));
        self.define(&class.name, class);
        class.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
        class.bases().iter().for_each(|base| self.visit_expr(base));
        let scope = self.new_scope(None);
        self.inside(scope, |this| this.visit_body(&class.body));
    }

    fn import(&mut self, statement: &Stmt, from: Option<&'static str>, alias: &'static ast::Alias) {
        let name = alias.name.as_str();
        let top = name.split('.').next().unwrap_or(name);
        let bound = alias.asname.as_deref().unwrap_or(top);
        let module = from.unwrap_or(name);
        let member = from.and(Some(name));
        self.program.imports.push(ImportedName { module, member, bound, scope: self.scope, offset: statement.start() });
        if alias.asname.is_some() {
            self.program.aliases.insert(bound, name);
            self.program.passed_names.insert(name);
            self.program.definitions.push((bound, name));
        }
        match member {
            Some("*") => self.program.scopes[self.scope].stars.push(module),
            Some(member) => self.bind(bound, Binding::Member(module, member)),
            None => self.bind(bound, Binding::Module(if alias.asname.is_some() { name } else { top })),
        }
    }

    fn absolute_name(&self, import: &'static ast::StmtImportFrom) -> &'static str {
        let module = import.module.as_deref();
        let level = import.level as usize;
        if level == 0 {
            return module.unwrap_or_default();
        }
        let base = self.package.rsplitn(level, '.').nth(level - 1).unwrap_or_default();
        Vec::from_iter([base].into_iter().chain(module)).join(".").leak()
    }

    fn share(&mut self, names: &'static [ast::Identifier], owner: ScopeId) {
        self.program.scopes[self.scope].outer_names.extend(names.iter().map(|name| (name.as_str(), owner)));
    }

    fn statement(&mut self, statement: &'static Stmt) {
        let Scope { module, parent, is_class, .. } = self.program.scopes[self.scope];
        match statement {
            Stmt::FunctionDef(function) => self.function(function),
            Stmt::ClassDef(class) => self.class(class),
            Stmt::Import(import) => import.names.iter().for_each(|alias| self.import(statement, None, alias)),
            Stmt::ImportFrom(import) => {
                let from = self.absolute_name(import);
                import.names.iter().for_each(|alias| self.import(statement, Some(from), alias));
            }
            Stmt::Global(global) => self.share(&global.names, self.program.modules[module].scope),
            Stmt::Nonlocal(nonlocal) => self.share(&nonlocal.names, parent.unwrap_or(self.scope)),
            Stmt::Assign(assign) => {
                self.visit_expr(&assign.value);
                assign.targets.iter().for_each(|target| self.assign_value(target, &assign.value));
            }
            Stmt::AnnAssign(assign) => {
                if let Some(value) = &assign.value {
                    self.visit_expr(value);
                    self.assign_value(&assign.target, value);
                }
                // The field of a dataclass takes any value.
                if is_class {
                    self.assign(&assign.target, Binding::Other);
                }
            }
            Stmt::AugAssign(assign) => {
                self.visit_expr(&assign.value);
                self.assign(&assign.target, Binding::Appended);
            }
            Stmt::For(each) => {
                self.visit_expr(&each.iter);
                self.assign(&each.target, Binding::Item(self.node(&each.iter), None));
                self.visit_body(&each.body);
                self.visit_body(&each.orelse);
            }
            Stmt::Return(ast::StmtReturn { value, .. }) => {
                self.program.scopes[self.scope].returns.push(statement.start());
                if let Some(value) = value {
                    self.visit_expr(value);
                    self.bind("return", Binding::Value(self.node(value)));
                }
            }
            Stmt::If(branch)
                if module > 0 && is_main_guard(statement) || last_name(&branch.test) == "TYPE_CHECKING" =>
            {
                branch.elif_else_clauses.iter().for_each(|clause| self.visit_elif_else_clause(clause));
            }
            Stmt::Expr(docstring) if docstring.value.is_string_literal_expr() => {}
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn call(&mut self, call: Call) {
        let name = last_name(&call.syntax.func);
        match receiver(call.syntax) {
            Some(receiver) => self.visit_expr(receiver),
            None if name.is_empty() => self.visit_expr(&call.syntax.func),
            None => {}
        }
        self.visit_arguments(&call.syntax.arguments);
        self.program.calls.push(call);
        self.program.calls_by_name.entry(name).or_default().push(call);
        if ADDING_METHODS.contains(&name) {
            self.program.changed.extend(call.receiver());
        }
    }

    /// A string that is only compared or looked up sets nothing.
    fn operand(&mut self, expr: &'static Expr) {
        if !expr.is_string_literal_expr() {
            self.visit_expr(expr);
        }
    }

    fn expression(&mut self, expr: &'static Expr) {
        let node = self.node(expr);
        match expr {
            Expr::Call(syntax) => return self.call(Call { node, syntax }),
            Expr::Compare(compare) => {
                return [&*compare.left].into_iter().chain(&compare.comparators).for_each(|it| self.operand(it));
            }
            Expr::Subscript(entry) if entry.ctx.is_load() => {
                self.visit_expr(&entry.value);
                return self.operand(&entry.slice);
            }
            // A key of Spark's counts where it is written, so that the dict hides nothing.
            Expr::Subscript(entry) if string(&entry.slice).is_some_and(|key| key.starts_with("spark.")) => {
                self.program.stored_keys.push(node.with(&entry.slice));
                return self.visit_expr(&entry.value);
            }
            Expr::Subscript(entry) => self.program.changed.push(node.with(&entry.value)),
            Expr::Name(name) if name.ctx.is_load() => _ = self.program.passed_names.insert(&name.id),
            Expr::Name(name) => self.bind(&name.id, Binding::Other),
            Expr::Attribute(attribute) if attribute.attr.as_str() == "path" && last_name(&attribute.value) == "sys" => {
                self.program.path_uses.push(node);
            }
            Expr::Attribute(attribute) => {
                self.program.passed_names.insert(&attribute.attr);
                self.program.passed_attributes.push(node);
            }
            Expr::Yield(_) | Expr::YieldFrom(_) => self.program.scopes[self.scope].is_generator = true,
            Expr::StringLiteral(_) | Expr::FString(_) => self.program.strings.push(node),
            _ => {}
        }
        visitor::walk_expr(self, expr);
    }
}

impl Visitor<'static> for Indexer<'_> {
    fn visit_stmt(&mut self, statement: &'static Stmt) {
        self.descend(|this| this.statement(statement));
    }

    fn visit_expr(&mut self, expr: &'static Expr) {
        self.descend(|this| this.expression(expr));
    }

    fn visit_comprehension(&mut self, each: &'static ast::Comprehension) {
        self.visit_expr(&each.iter);
        self.assign(&each.target, Binding::Item(self.node(&each.iter), None));
        each.ifs.iter().for_each(|condition| self.visit_expr(condition));
    }

    fn visit_with_item(&mut self, item: &'static ast::WithItem) {
        self.visit_expr(&item.context_expr);
        if let Some(target) = &item.optional_vars {
            self.assign(target, Binding::Value(self.node(&item.context_expr)));
        }
    }

    /// Only a lambda's parameters come here.
    fn visit_parameter(&mut self, parameter: &'static ast::Parameter) {
        self.bind(&parameter.name, Binding::Other);
    }

    fn visit_pattern(&mut self, pattern: &'static Pattern) {
        if let Pattern::MatchAs(ast::PatternMatchAs { name: Some(name), .. }) = pattern {
            self.bind(name, Binding::Other);
        }
        self.descend(|this| visitor::walk_pattern(this, pattern));
    }

    fn visit_interpolated_string_element(&mut self, element: &'static InterpolatedStringElement) {
        self.descend(|this| visitor::walk_interpolated_string_element(this, element));
    }
}
