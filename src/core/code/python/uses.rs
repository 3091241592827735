//! Notes the formats, paths, JDBC addresses and modules that the application uses whenever it runs.
//!
//! What stands under a condition is left out: one application often serves launches that need different connectors.

use ruff_python_ast::{self as ast, Expr};

use super::finder::Finder;
use super::packages::Package;
use super::reader::Reader;
use super::value::{Argument, Arguments, Position, Value, last_name};
use crate::core::code::uses::{PATH_METHODS, jdbc_name};
use crate::core::code::{Cause, Import, UseKind, Whereabouts, scheme, sql_words};

const MOST_USES: usize = 500;

impl<'a> Reader<'a> {
    pub fn note_uses(&mut self, method: &ast::ExprAttribute, owner: Value<'a>, arguments: &Arguments<'a>) {
        let (name, first) = (method.attr.as_str(), arguments.required(0, "path"));
        match name {
            // These also count on a reader that was kept in a variable, since they may name a driver.
            "option" => self.note_option(method, first.value.as_text(), arguments.required(1, "value")),
            "options" => {
                self.may_name_driver |= arguments.open;
                arguments.named.iter().for_each(|&(key, value)| self.note_option(method, Some(key), value));
            }
            "sql" | "table" if owner == Value::Session => self.note_sql(first),
            "writeTo" => self.note_sql(first),
            "textFile" | "wholeTextFiles" | "binaryFiles" | "setCheckpointDir" if owner == Value::Context => {
                self.note_path(first)
            }
            "saveAsTextFile" => self.note_path(first),
            "forPath" | "forName" if last_name(&method.value) == Some("DeltaTable") => {
                self.note_use(UseKind::Format, "delta", arguments.at)
            }
            "format" | "using" if is_reader_or_writer(&method.value) => {
                self.note_format(method, arguments.required(0, "source"))
            }
            "table" | "saveAsTable" | "toTable" | "insertInto" if is_reader_or_writer(&method.value) => {
                self.note_sql(first)
            }
            "jdbc" if is_reader_or_writer(&method.value) => {
                self.note_option(method, Some("url"), arguments.required(0, "url"));
                self.may_name_driver |= arguments.open || arguments.positional.len() > 2;
                if let Some(properties) = arguments.optional(usize::MAX, "properties") {
                    for item in self.pairs(properties.value, properties.at) {
                        self.note_option(method, item.key.as_deref(), Argument { value: item.value, at: item.at });
                    }
                }
            }
            _ if PATH_METHODS.contains(&name) && is_reader_or_writer(&method.value) => {
                self.note_path(first);
                self.may_name_driver |= arguments.open;
                for &(key, value) in &arguments.named {
                    if key == "format" {
                        self.note_format(method, value)
                    } else {
                        self.note_option(method, Some(key), value)
                    }
                }
            }
            _ => {}
        }
    }

    fn note_option(&mut self, method: &ast::ExprAttribute, key: Option<&str>, value: Argument<'a>) {
        let key = key.map(str::to_ascii_lowercase);
        self.may_name_driver |= key.as_ref().is_none_or(|key| key == "driver");
        if !is_reader_or_writer(&method.value) {
            return;
        }
        match (key.as_deref(), value.value) {
            (Some("path" | "checkpointlocation"), _) => self.note_path(value),
            (Some("driver"), Value::Text(class)) => self.note_use(UseKind::Driver, class, value.at),
            (Some("url"), Value::Text(address) | Value::TextStart(address)) => {
                if let Some(name) = jdbc_name(address) {
                    self.note_use(UseKind::Jdbc, name, value.at);
                }
            }
            _ => {}
        }
    }

    fn note_format(&mut self, method: &ast::ExprAttribute, format: Argument<'a>) {
        let Value::Text(name) = format.value else { return };
        self.note_use(UseKind::Format, name, format.at);
        if start_of(&method.value).is_some_and(|start| start.starts_with("write")) {
            self.note_use(UseKind::WrittenFormat, name, format.at);
        }
    }

    fn note_path(&mut self, path: Argument<'a>) {
        if let Value::Text(text) | Value::TextStart(text) = path.value
            && let Some(scheme) = scheme(text)
        {
            self.note_use(UseKind::Scheme, scheme, path.at);
        }
    }

    fn note_sql(&mut self, sql: Argument<'a>) {
        let (Value::Text(text) | Value::TextStart(text)) = sql.value else { return };
        self.note_use(UseKind::Sql, text, sql.at);
        let words = sql_words(text);
        if words.windows(2).any(|pair| pair == ["delta.", "`"]) {
            self.note_use(UseKind::Format, "delta", sql.at);
        }
        // In the query of `CREATE TABLE ... AS SELECT`, `USING` belongs to a join.
        let mut before_query = words.iter().take_while(|word| !word.eq_ignore_ascii_case("as"));
        let using = before_query.position(|word| word.eq_ignore_ascii_case("using"));
        if let Some(&format) = using.and_then(|at| words.get(at + 1))
            && words[0].eq_ignore_ascii_case("create")
            && words.iter().take(5).any(|word| word.eq_ignore_ascii_case("table"))
            && format.chars().all(|c| c.is_ascii_alphanumeric() || c == '.')
            && (matches!(sql.value, Value::Text(_)) || !text.ends_with(format))
        {
            self.note_use(UseKind::Format, format, sql.at);
        }
    }

    /// Whether each run that does not fail comes here.
    fn is_always_reached(&self) -> bool {
        self.memory.is_unconditional() && !self.may_have_finished
    }

    fn note_use(&mut self, kind: UseKind, name: &'a str, at: Position) {
        if self.is_always_reached() && self.uses.len() < MOST_USES {
            self.uses.entry((kind, name)).or_insert(at);
        }
    }

    pub fn note_import(&mut self, module: &str, member: Option<&str>, at: Position) {
        if self.is_always_reached()
            && self.module().is_project
            && self.imports.len() < MOST_USES
            && let Some(found) = whereabouts(&mut self.finder, module)
        {
            let module = member.map_or(module.to_owned(), |member| format!("{module}.{member}"));
            self.imports.push(Import { module, found, place: self.place(at) });
        }
    }
}

pub fn whereabouts(finder: &mut Finder, module: &str) -> Option<Whereabouts> {
    let top = module.split('.').next()?;
    if top.is_empty() || matches!(Package::of(top), Package::BuiltIn | Package::Standard) {
        return None;
    }
    match finder.find(top) {
        Ok(location) if location.is_own => Some(Whereabouts::BesideApplication),
        Ok(_) => Some(Whereabouts::OnPath),
        Err(Cause::NotFound | Cause::NotShipped) => Some(Whereabouts::NotOnPath),
        Err(_) => None,
    }
}

fn is_reader_or_writer(chain: &Expr) -> bool {
    start_of(chain).is_some()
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
