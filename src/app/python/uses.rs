//! The formats, paths and JDBC addresses in the calls of the main path.
//!
//! What stands under a condition is left out: one application often serves launches that need different connectors.

use std::collections::HashSet;

use ruff_python_ast::Expr;

use super::origins::{Origins, Text};
use super::program::{Call, Node};
use super::pyspark::{self, Object};
use super::syntax::{is_unpacked, last_name, string};
use crate::app::sql::sql_words;
use crate::app::uses::{PATH_METHODS, Use, UseKind, jdbc_name, scheme};

const MAX_USES: usize = 500;

pub fn find(origins: &Origins, calls: &[Call]) -> Vec<Use> {
    let mut uses = Uses { origins, found: Vec::new(), seen: HashSet::new() };
    calls.iter().for_each(|&call| uses.call(call));
    uses.found
}

/// Whether the name of an option is computed, so that it may be JDBC's `driver`.
pub fn may_name_driver(call: Call) -> bool {
    match last_name(&call.syntax.func) {
        "option" => call.argument("key", 0).and_then(|key| string(key.expr)).is_none_or(is_driver),
        "options" | "load" | "save" => is_unpacked(call.syntax),
        "jdbc" => {
            let is_computed = |properties: Node| !properties.expr.is_dict_expr();
            is_unpacked(call.syntax)
                || call.syntax.arguments.args.len() > 2
                || call.keyword("properties").is_some_and(is_computed)
        }
        _ => false,
    }
}

fn is_driver(option: &str) -> bool {
    option.eq_ignore_ascii_case("driver")
}

struct Uses<'p> {
    origins: &'p Origins<'p>,
    found: Vec<Use>,
    seen: HashSet<(UseKind, String)>,
}

impl Uses<'_> {
    fn call(&mut self, call: Call) {
        let Some(owner) = call.receiver() else { return };
        let name = last_name(&call.syntax.func);
        let first = call.arguments().next();
        let start = start_of(owner.expr);
        let is_session = || pyspark::may_be(self.origins, owner) == Some(Object::Session);
        match (name, start) {
            ("sql" | "table", None) if is_session() => self.sql(first),
            ("writeTo", _) | ("table" | "saveAsTable" | "toTable" | "insertInto", Some(_)) => self.sql(first),
            ("textFile" | "wholeTextFiles" | "binaryFiles" | "setCheckpointDir", _) if is_session() => self.path(first),
            ("saveAsTextFile", _) => self.path(first),
            ("forPath" | "forName", _) if last_name(owner.expr) == "DeltaTable" => {
                self.add(UseKind::Format, "delta", call.node);
            }
            ("format" | "using", Some(start)) => self.option(start, "format", first),
            ("option", Some(start)) => {
                if let Some((key, _)) = self.text(first) {
                    self.option(start, &key.start, call.argument("value", 1));
                }
            }
            ("jdbc", Some(start)) => {
                self.option(start, "url", call.argument("url", 0));
                let properties = call.keyword("properties").and_then(|it| it.expr.as_dict_expr());
                for item in properties.into_iter().flatten() {
                    let key = item.key.as_ref().and_then(string).unwrap_or_default();
                    self.option(start, key, Some(call.node.with(&item.value)));
                }
            }
            (_, Some(start)) if name == "options" || PATH_METHODS.contains(&name) => {
                self.path(call.argument("path", 0));
                for keyword in &call.syntax.arguments.keywords {
                    self.option(
                        start,
                        keyword.arg.as_deref().unwrap_or_default(),
                        Some(call.node.with(&keyword.value)),
                    );
                }
            }
            _ => {}
        }
    }

    /// `None` unless the value has one start, whatever runs.
    fn text(&self, node: Option<Node>) -> Option<(Text, Node)> {
        let [text] = self.origins.texts(node?).try_into().ok()?;
        Some((text, node?))
    }

    fn option(&mut self, start: &str, key: &str, value: Option<Node>) {
        let Some((text, node)) = self.text(value) else { return };
        match &*key.to_ascii_lowercase() {
            "path" | "checkpointlocation" => self.path(value),
            "driver" if text.is_whole => self.add(UseKind::Driver, &text.start, node),
            "url" => jdbc_name(&text.start).into_iter().for_each(|name| self.add(UseKind::Jdbc, name, node)),
            "format" if text.is_whole => {
                self.add(UseKind::Format, &text.start, node);
                if start.starts_with("write") {
                    self.add(UseKind::WrittenFormat, &text.start, node);
                }
            }
            _ => {}
        }
    }

    fn path(&mut self, path: Option<Node>) {
        if let Some((text, node)) = self.text(path)
            && let Some(scheme) = scheme(&text.start)
        {
            self.add(UseKind::Scheme, scheme, node);
        }
    }

    fn sql(&mut self, sql: Option<Node>) {
        let Some((text, node)) = self.text(sql).filter(|(text, _)| !text.start.is_empty()) else { return };
        self.add(UseKind::Sql, &text.start, node);
        let words = sql_words(&text.start);
        if words.windows(2).any(|pair| pair == ["delta.", "`"]) {
            self.add(UseKind::Format, "delta", node);
        }
        // In the query of `CREATE TABLE ... AS SELECT`, `USING` belongs to a join.
        let mut before_query = words.iter().take_while(|word| !word.eq_ignore_ascii_case("as"));
        let using = before_query.position(|word| word.eq_ignore_ascii_case("using"));
        if let Some(&format) = using.and_then(|at| words.get(at + 1))
            && words[0].eq_ignore_ascii_case("create")
            && words.iter().take(5).any(|word| word.eq_ignore_ascii_case("table"))
            && format.chars().all(|c| c.is_ascii_alphanumeric() || c == '.')
            && (text.is_whole || !text.start.ends_with(format))
        {
            self.add(UseKind::Format, format, node);
        }
    }

    fn add(&mut self, kind: UseKind, name: &str, node: Node) {
        if self.found.len() < MAX_USES && self.seen.insert((kind, name.to_owned())) {
            self.found.push(Use { kind, name: name.to_owned(), place: self.origins.program.place(node) });
        }
    }
}

/// The `read`, `write` or the like at which a chain of calls starts, unless the chain has given a data frame since.
fn start_of(mut chain: &Expr) -> Option<&str> {
    while let Some(method) = chain.as_call_expr().and_then(|call| call.func.as_attribute_expr()) {
        match method.attr.as_str() {
            "writeTo" => return Some("writeTo"),
            "table" | "jdbc" => return None,
            name if PATH_METHODS.contains(&name) => return None,
            _ => chain = &method.value,
        }
    }
    let start = chain.as_attribute_expr()?.attr.as_str();
    ["read", "readStream", "write", "writeStream"].contains(&start).then_some(start)
}
