//! Small questions about Python's syntax tree.

use ruff_python_ast::{self as ast, CmpOp, Expr, Number, Stmt, UnaryOp};

/// Runs one step of a recursion, on a new stack if this one is nearly used up.
pub fn with_stack<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 2 << 20, step)
}

/// `c` of `c` and of `a.b.c`. Empty for anything else.
pub fn last_name(expr: &Expr) -> &str {
    match expr {
        Expr::Name(name) => &name.id,
        Expr::Attribute(attribute) => &attribute.attr,
        _ => "",
    }
}

/// `a.b` of `a.b.c(...)`.
pub fn receiver(call: &ast::ExprCall) -> Option<&Expr> {
    Some(&call.func.as_attribute_expr()?.value)
}

/// What is left of a chain of calls without the given methods at its end.
pub fn chain_start<'e>(mut expr: &'e Expr, methods: &[&str]) -> &'e Expr {
    while let Expr::Call(call) = expr
        && methods.contains(&last_name(&call.func))
        && let Some(before) = receiver(call)
    {
        expr = before;
    }
    expr
}

/// Whether a call has `*arguments` or `**options`.
pub fn is_unpacked(call: &ast::ExprCall) -> bool {
    call.arguments.args.iter().any(Expr::is_starred_expr) || call.arguments.keywords.iter().any(|it| it.arg.is_none())
}

pub fn string(expr: &Expr) -> Option<&str> {
    Some(expr.as_string_literal_expr()?.value.to_str())
}

/// What Python's `str` makes of a literal.
pub fn literal(expr: &Expr) -> Option<String> {
    match expr {
        // The mark stands for bytes of another encoding.
        Expr::StringLiteral(text) => Some(text.value.to_string()).filter(|text| !text.contains('\u{fffd}')),
        Expr::BooleanLiteral(boolean) => Some(if boolean.value { "True" } else { "False" }.to_owned()),
        Expr::NumberLiteral(number) => match &number.value {
            Number::Int(int) => Some(int.as_u64()?.to_string()),
            Number::Float(float) => Some(format!("{float:?}")).filter(|text| !text.contains('e')),
            Number::Complex { .. } => None,
        },
        Expr::UnaryOp(negative) if negative.op == UnaryOp::USub && negative.operand.is_number_literal_expr() => {
            Some(format!("-{}", literal(&negative.operand)?))
        }
        _ => None,
    }
}

/// `if __name__ == "__main__"`.
pub fn is_main_guard(statement: &Stmt) -> bool {
    let Some(test) = statement.as_if_stmt().and_then(|branch| branch.test.as_compare_expr()) else { return false };
    let ([CmpOp::Eq], [right]) = (&*test.ops, &*test.comparators) else { return false };
    let is_guard = |name, text| last_name(name) == "__name__" && string(text) == Some("__main__");
    is_guard(&test.left, right) || is_guard(right, &test.left)
}

/// Whether a call of the function's name runs its body, with the call's own arguments.
pub fn is_undecorated(function: &ast::StmtFunctionDef) -> bool {
    function.decorator_list.iter().all(|decorator| {
        let expr = &decorator.expression;
        let name = last_name(expr.as_call_expr().map_or(expr, |call| &call.func));
        ["cache", "lru_cache", "staticmethod", "classmethod"].contains(&name)
    })
}

/// The names and keywords in a piece of source.
pub fn words(source: &str) -> impl Iterator<Item = &str> {
    source.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
