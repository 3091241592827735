//! Follows `import` into local modules. A module's statements are followed once, where it is first imported.

use std::rc::Rc;

use ruff_python_ast::{self as ast, PySourceType, Stmt};

use super::finder::{LONGEST_NAME, Source};
use super::memory::Branch;
use super::outline::Outline;
use super::packages::{Package, loads_objects};
use super::reader::{Frame, Reader};
use super::scan::absolute_name;
use super::value::{Argument, Arguments, ModuleId, Position, ScopeId, Value};
use crate::core::code::{Cause, UnreadCode};

/// How many imports may be under way at once.
const DEEPEST: usize = 100;
/// A module with no sign of settings may still hold constants or a base class. It is parsed if that costs little:
/// with all that it imports it is this small, and such modules have not yet used up their share.
const SMALL: usize = 64 << 10;
const SHARE_OF_SMALL: usize = 512 << 10;

pub struct Module<'a> {
    pub name: &'a str,
    /// Where its relative imports start.
    package: &'a str,
    pub scope: ScopeId,
    /// `None` for a namespace package, and for a module that was not worth parsing.
    pub source: Option<Rc<Source>>,
    pub outline: Outline<'a>,
    /// Whether it is the project's own, rather than a library that was packed with it.
    pub is_project: bool,
    /// What each of its names is, if it was not worth parsing.
    unparsed: Option<Value<'a>>,
    /// The branch of its statements, if it was first imported under a condition.
    branch: Option<Branch>,
}

/// The tree is never freed: that takes a tenth of the time, and would overflow the stack for a very deep one.
fn parse(source: &Source) -> Result<(&'static [Stmt], Outline<'static>), Cause> {
    let parsed = ruff_python_parser::parse_unchecked_source(&source.document.text, PySourceType::Python);
    let parsed = &*Box::leak(Box::new(parsed));
    match Outline::of(parsed.suite()) {
        Some(outline) if parsed.has_valid_syntax() => Ok((parsed.suite(), outline)),
        _ => Err(Cause::Syntax(source.document.path.clone())),
    }
}

impl<'a> Reader<'a> {
    pub fn follow_application(&mut self, source: Rc<Source>) -> Result<(), Cause> {
        let (body, outline) = parse(&source)?;
        let (name, scope, source) = ("__main__", self.frame.scope, Some(source));
        self.modules.push(Module {
            name,
            package: "",
            scope,
            source,
            outline,
            is_project: true,
            unparsed: None,
            branch: None,
        });
        self.block(body);
        Ok(())
    }

    pub fn import(&mut self, import: &'a ast::StmtImport) {
        for alias in &import.names {
            let at = self.position(alias);
            self.note_import(&alias.name, None, at);
            let module = self.import_module(&alias.name, at);
            match (&alias.asname, alias.name.split_once('.')) {
                (Some(name), _) => self.bind_import(name, module),
                (None, None) => self.bind_import(&alias.name, module),
                (None, Some((top, _))) => {
                    let top_level = self.import_module(top, at);
                    self.bind_import(top, top_level);
                }
            }
        }
    }

    pub fn import_from(&mut self, import: &'a ast::StmtImportFrom) {
        let (at, name) = (self.position(import), self.imported_name(import).unwrap_or_default());
        self.note_import(&name, import.names.first().map(|alias| alias.name.as_str()), at);
        let module = self.import_module(&name, at);
        for alias in &import.names {
            let value = match (module, alias.name.as_str()) {
                (Value::Module(module), "*") if self.modules[module.0].unparsed.is_none() => {
                    return self.import_all(module, at);
                }
                (_, "*") if name.starts_with("pyspark") => return,
                (_, "*") => return self.memory.doubt_data(self.module().scope),
                (_, "path") if name == "sys" => Value::SysPath,
                (Value::Module(module), member) => self.import_member(module, member, at),
                (_, member) => Value::known(member).unwrap_or(module),
            };
            // `from platform_lib import spark` takes a session that exists already.
            let value = self.named_attribute(&alias.name, value);
            self.bind_import(alias.asname.as_ref().unwrap_or(&alias.name), value);
        }
    }

    fn imported_name(&self, import: &ast::StmtImportFrom) -> Option<String> {
        let module = import.module.as_ref().map_or("", |name| name.as_str());
        absolute_name(self.module().package, import.level as usize, module)
    }

    fn import_all(&mut self, module: ModuleId, at: Position) {
        let scope = self.modules[module.0].scope;
        let listed = self.memory.look_up(scope, "__all__");
        let names = listed.and_then(|list| self.unpack(list));
        let names = names.and_then(|names| names.into_iter().map(Value::as_text).collect::<Option<Vec<_>>>());
        if listed.is_some() && names.is_none() {
            // Any of its names may be among those that `__all__` lists.
            for name in self.memory.names_in(scope) {
                let value = self.import_member(module, name, at);
                self.perhaps(|reader| reader.bind_import(name, value));
            }
            return;
        }
        let public =
            |reader: &mut Self| reader.memory.names_in(scope).into_iter().filter(|name| !name.starts_with('_'));
        for name in names.unwrap_or_else(|| public(self).collect()) {
            let value = self.import_member(module, name, at);
            self.bind_import(name, value);
        }
    }

    /// What `from module import name` gives: the module's own name, or else a module inside it.
    fn import_member(&mut self, module: ModuleId, name: &'a str, at: Position) -> Value<'a> {
        let Module { scope, name: package, .. } = self.modules[module.0];
        if let Some(value) = self.look_up(module, scope, name) {
            return value;
        }
        let inner = format!("{package}.{name}");
        if self.finder.find(&inner).is_ok() {
            self.import_module(&inner, at)
        } else {
            self.module_attribute(module, name, at)
        }
    }

    pub fn module_attribute(&mut self, module: ModuleId, name: &'a str, at: Position) -> Value<'a> {
        let Module { scope, name: package, unparsed, .. } = self.modules[module.0];
        if let Some(value) = self.look_up(module, scope, name) {
            return value;
        }
        let inner = format!("{package}.{name}");
        if let Some(&inner) = self.imported.get(&inner) {
            return Value::Module(inner);
        }
        if let Some(fallback) = self.memory.look_up(scope, "__getattr__") {
            let positional = vec![Argument { value: Value::Text(name), at }];
            return self.call_value(fallback, &Arguments { positional, ..Arguments::none(at) });
        }
        let value = Value::known(name).or(unparsed).unwrap_or_else(|| {
            // A plain folder gives way to an installed package of its name.
            let cause = self.finder.find(&inner).err().unwrap_or(Cause::NotFound);
            self.not_read(&inner, cause, at)
        });
        self.named_attribute(name, value)
    }

    /// Imports a module and the packages above it. Gives the module, or a value from outside.
    pub fn import_module(&mut self, name: &str, at: Position) -> Value<'a> {
        if name.len() > LONGEST_NAME {
            return self.not_read(name, Cause::Limit, at);
        }
        let mut value = Value::Unknown;
        for end in name.match_indices('.').map(|(dot, _)| dot).chain([name.len()]) {
            let part = &name[..end];
            let module = match self.imported.get(part).copied().map_or_else(|| self.load(part, at), Ok) {
                Ok(module) => module,
                Err(cause) => return self.not_read(name, cause, at),
            };
            if let Some(branch) = self.modules[module.0].branch {
                self.memory.include(branch);
            }
            value = Value::Module(module);
        }
        value
    }

    fn not_read(&mut self, name: &str, cause: Cause, at: Position) -> Value<'a> {
        let may_hide_session = cause.may_hide_session();
        let cause = if may_hide_session || Package::of(name).may_build_session() {
            cause
        } else if loads_objects(name) {
            Cause::LoadsObjects
        } else {
            return Value::Unknown;
        };
        let unread = UnreadCode::Import { module: name.to_owned(), place: self.place(at), cause };
        self.load_outside(unread, may_hide_session)
    }

    fn load(&mut self, name: &str, at: Position) -> Result<ModuleId, Cause> {
        let location = self.finder.find(name)?;
        if self.import_depth >= DEEPEST || self.is_out_of_steps() {
            return Err(Cause::Limit);
        }
        let mut source = location.file.as_ref().map(|file| self.finder.source(file)).transpose()?;
        let dependencies = self.finder.dependencies(name, |all| all.may_have_settings);
        self.memory.steps += dependencies.names / 4;
        let unparsed = match &source {
            Some(_) if dependencies.may_have_settings => None,
            Some(small) if dependencies.bytes <= SMALL && self.small_bytes <= SHARE_OF_SMALL => {
                self.small_bytes += small.document.text.len();
                None
            }
            _ => source.take().map(|_| self.not_read(name, Cause::Unrelated, at)),
        };
        let (body, outline) = source.as_deref().map(parse).transpose()?.unwrap_or_default();
        let (id, scope, name) = (ModuleId(self.modules.len()), self.memory.new_scope(None), &*name.to_owned().leak());
        let is_project = location.is_own
            || dependencies.may_have_settings
            || source.as_ref().is_some_and(|source| source.mentions_spark);
        let package = location.package(name);
        self.modules.push(Module { name, package, scope, source, outline, is_project, unparsed, branch: None });
        // It is known before its statements run, so a cycle finds it half done, as in Python.
        self.imported.insert(name.to_owned(), id);
        self.finder.mark_loaded(name);

        self.import_depth += 1;
        let branch = self.in_frame(Frame::new(id, scope, scope), |reader| {
            let is_conditional = !reader.memory.is_unconditional();
            if is_conditional {
                reader.memory.enter_branch();
            }
            let branch = reader.memory.branch();
            reader.block(body);
            is_conditional.then_some(branch)
        });
        self.import_depth -= 1;
        self.modules[id.0].branch = branch;
        Ok(id)
    }

    /// Whether a statement is an import that will not raise `ImportError`.
    pub fn is_sure_import(&mut self, statement: &Stmt) -> bool {
        match statement {
            Stmt::Import(import) => import.names.iter().all(|alias| self.is_self_contained(&alias.name)),
            Stmt::ImportFrom(import) => self.imported_name(import).is_some_and(|name| {
                if name.starts_with("pyspark") {
                    return import.names.iter().all(|alias| Value::known(&alias.name).is_some());
                }
                let is_there = |reader: &mut Self, member: &str| {
                    let inner = format!("{name}.{member}");
                    reader.finder.find(&inner).is_err() || reader.is_self_contained(&inner)
                };
                self.is_self_contained(&name) && import.names.iter().all(|alias| is_there(self, &alias.name))
            }),
            _ => false,
        }
    }

    fn is_self_contained(&mut self, module: &str) -> bool {
        if self.is_out_of_steps() || !self.finder.find(module).is_ok_and(|location| location.file.is_some()) {
            return false;
        }
        let all = self.finder.dependencies(module, |all| all.may_fail);
        self.memory.steps += all.names / 4;
        !all.may_fail
    }
}
