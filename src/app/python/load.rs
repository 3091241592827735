//! Parses the application, and every module that an `import` in it or in another such module can name.

use std::path::Path;
use std::rc::Rc;

use ruff_python_ast::PySourceType;
use ruff_python_ast::token::{TokenKind, Tokens};
use ruff_text_size::Ranged;

use super::finder::Finder;
use super::program::{Module, Program, Scope};
use super::syntax::{last_name, words};
use super::{compile_errors, index};
use crate::app::unread::{Cause, SyntaxError};
use crate::base::document::Document;

/// Of a module, with its packages.
const MAX_NAME_LENGTH: usize = 200;

pub fn load(application: &Path, finder: &mut Finder) -> Result<Program, Cause> {
    let mut program = Program::default();
    add(&mut program, finder.read(application)?, "__main__", "")?;
    let mut next = 0;
    while let Some(&import) = program.imports.get(next) {
        next += 1;
        let name = import.member.map_or(import.module.to_owned(), |member| format!("{}.{member}", import.module));
        if name.len() > MAX_NAME_LENGTH {
            program.by_name.insert(import.module.to_owned(), Err(Cause::Limit));
            continue;
        }
        for end in name.match_indices('.').map(|(dot, _)| dot).chain([name.len()]) {
            add_by_name(&mut program, finder, &name[..end]);
        }
        if let Some(package) = name.strip_suffix(".*") {
            add_listed(&mut program, finder, package);
        }
    }
    Ok(program)
}

/// `from package import *` imports the modules that `__all__` lists.
fn add_listed(program: &mut Program, finder: &mut Finder, package: &str) {
    let Some(module) = program.module(package) else { return };
    let Module { document, body, .. } = program.modules[module];
    let assignments = body.iter().filter_map(|statement| statement.as_assign_stmt());
    for list in assignments.filter(|it| it.targets.iter().any(|target| last_name(target) == "__all__")) {
        for name in words(&document.text[list.value.range()]) {
            add_by_name(program, finder, &format!("{package}.{name}"));
        }
    }
}

fn add_by_name(program: &mut Program, finder: &mut Finder, name: &str) {
    if program.by_name.contains_key(name) {
        return;
    }
    let added = finder.find(name).and_then(|location| {
        // A plain folder gives way to an installed package of its name.
        let file = location.file.as_ref().ok_or_else(|| finder.not_found())?;
        let module = add(program, finder.read(file)?, name.to_owned().leak(), location.package(name))?;
        let Module { document, is_project, is_ambiguous, .. } = &mut program.modules[module];
        *is_project = location.is_own || ["spark", "Spark"].iter().any(|word| document.text.contains(word));
        *is_ambiguous = finder.is_ambiguous(name, &location);
        Ok(module)
    });
    program.by_name.insert(name.to_owned(), added);
}

/// The tree is never freed: that takes a tenth of the time, and would overflow the stack for a very deep one.
fn add(program: &mut Program, document: Rc<Document>, name: &'static str, package: &str) -> Result<usize, Cause> {
    let document = &*Box::leak(Box::new(document));
    let parsed = ruff_python_parser::parse_unchecked_source(&document.text, PySourceType::Python);
    let parsed = &*Box::leak(Box::new(parsed));
    if let Some(error) = parsed.errors().first() {
        // An error at the end of the file is shown on its last line.
        let offset = error.location.start().to_usize().min(document.text.trim_end().len());
        let place = document.at(offset..offset);
        return Err(Cause::Syntax(SyntaxError { place, message: error.error.to_string() }));
    }
    let code = without_prose(&document.text, parsed.tokens()).leak();
    let module = program.modules.len();
    let scope = program.scopes.len();
    program.scopes.push(Scope { module, ..Scope::default() });
    program.modules.push(Module { document, code, body: parsed.suite(), scope, is_project: true, is_ambiguous: false });
    if !index::add(program, module, name, package) {
        return Err(Cause::TooDeep(document.path.clone()));
    }
    if let Some(error) = compile_errors::first(&document.text, parsed.suite()) {
        let place = program.place_at(scope, error.range.start());
        return Err(Cause::Syntax(SyntaxError { place, message: error.to_string() }));
    }
    Ok(module)
}

fn without_prose(text: &str, tokens: &Tokens) -> String {
    let mut code = text.to_owned();
    for token in tokens.iter() {
        if matches!(token.kind(), TokenKind::Comment | TokenKind::String | TokenKind::FStringMiddle) {
            code.replace_range(token.range().to_std_range(), &" ".repeat(token.range().len().to_usize()));
        }
    }
    code
}
