//! The syntax errors that Python finds after it has parsed a file, such as a `return` outside a function.

use std::cell::OnceCell;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, PythonVersion, Stmt};
use ruff_python_parser::semantic_errors::{
    LazyImportContext, SemanticSyntaxChecker, SemanticSyntaxContext, SemanticSyntaxError,
};
use ruff_text_size::TextRange;

use super::syntax::with_stack;

pub fn first(source: &str, body: &[Stmt]) -> Option<SemanticSyntaxError> {
    let context = Context { source, around: Around::default(), error: OnceCell::new() };
    let mut walk = Walk { checker: SemanticSyntaxChecker::new(), context };
    walk.visit_body(body);
    walk.context.error.into_inner()
}

struct Walk<'a> {
    checker: SemanticSyntaxChecker,
    context: Context<'a>,
}

struct Context<'a> {
    source: &'a str,
    around: Around,
    error: OnceCell<SemanticSyntaxError>,
}

#[derive(Clone, Copy, Default)]
struct Around {
    function: bool,
    async_function: bool,
    class: bool,
    a_loop: bool,
    generator: bool,
}

impl Walk<'_> {
    fn inside(&mut self, around: Around, walk: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.context.around, around);
        with_stack(|| walk(self));
        self.context.around = outer;
    }
}

impl<'a> Visitor<'a> for Walk<'_> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        self.checker.visit_stmt(statement, &self.context);
        let outer = self.context.around;
        let around = match statement {
            Stmt::FunctionDef(it) => Around { function: true, async_function: it.is_async, ..Around::default() },
            Stmt::ClassDef(_) => Around { class: true, ..Around::default() },
            Stmt::For(_) | Stmt::While(_) => Around { a_loop: true, ..outer },
            _ => outer,
        };
        self.inside(around, |this| visitor::walk_stmt(this, statement));
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        self.checker.visit_expr(expr, &self.context);
        let outer = self.context.around;
        let around = match expr {
            Expr::Lambda(_) => Around { function: true, ..outer },
            Expr::Generator(_) => Around { function: true, generator: true, ..outer },
            _ => outer,
        };
        self.inside(around, |this| visitor::walk_expr(this, expr));
    }
}

/// What is not tracked gets the answer that raises no error. So does the version: the job's Python is not known.
impl SemanticSyntaxContext for Context<'_> {
    fn source(&self) -> &str {
        self.source
    }
    fn report_semantic_error(&self, error: SemanticSyntaxError) {
        _ = self.error.set(error)
    }
    fn in_module_scope(&self) -> bool {
        !self.around.function && !self.around.class
    }
    fn in_function_scope(&self) -> bool {
        self.around.function
    }
    fn in_await_allowed_context(&self) -> bool {
        self.around.function
    }
    fn in_yield_allowed_context(&self) -> bool {
        self.around.function
    }
    fn in_async_context(&self) -> bool {
        self.around.async_function
    }
    fn in_generator_context(&self) -> bool {
        self.around.generator
    }
    fn in_loop_context(&self) -> bool {
        self.around.a_loop
    }
    fn python_version(&self) -> PythonVersion {
        PythonVersion::latest()
    }
    fn future_annotations_or_stub(&self) -> bool {
        false
    }
    fn lazy_import_context(&self) -> Option<LazyImportContext> {
        None
    }
    fn global(&self, _: &str) -> Option<TextRange> {
        None
    }
    fn has_nonlocal_binding(&self, _: &str) -> bool {
        true
    }
    fn is_bound_parameter(&self, _: &str) -> bool {
        false
    }
    fn in_sync_comprehension(&self) -> bool {
        false
    }
    fn in_class_body_comprehension(&self) -> bool {
        false
    }
    fn in_notebook(&self) -> bool {
        false
    }
}
