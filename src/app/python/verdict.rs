//! Weighs the main path against the mentions, and says what was not read.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use super::builders::Builders;
use super::finder::{FileSystem, Finder};
use super::main_path::MainPath;
use super::mentions::{self, Mentions};
use super::origins::Origins;
use super::packages::Package;
use super::program::{ImportedName, Program};
use super::pyspark::HIVE;
use super::search_path::SearchPath;
use super::{escapes, load, uses};
use crate::app::assignment::{Assigned, Assignment, Code, Setter};
use crate::app::unread::{Cause, Reason, SyntaxError, UnreadCode};
use crate::app::uses::{Import, Whereabouts};
use crate::spark::key::APP_NAME;

/// Reads an application and the local modules that it can reach.
pub fn read(application: &Path, path: &SearchPath, files: &mut dyn FileSystem) -> Code {
    let mut finder = Finder::new(path, files);
    let program = match load::load(application, &mut finder) {
        Ok(program) => program,
        Err(cause) => {
            let syntax_error = syntax_error(&cause);
            let documents = syntax_error.iter().map(|error| Rc::clone(&error.place.document)).collect();
            return Code { documents, syntax_error, ..UnreadCode::Application(cause).into() };
        }
    };
    let origins = Origins::new(&program);
    let main_path = MainPath::follow(&origins);
    let mut mentions = mentions::find(&origins);
    let mut settings = settings(&program, &main_path.builders, &mentions);

    let mut lines = escapes::find(&origins);
    lines.append(&mut mentions.unread);
    lines.retain(|(node, _)| !program.is_unused(node.scope));
    // The note gives the first reason, and sizing repeats it as its own.
    lines.sort_by_key(|(_, reason)| matches!(reason, Reason::Sql | Reason::SessionKeys | Reason::HandsOverSession));
    let is_for_builder =
        |reason| matches!(reason, Reason::BuilderKeys | Reason::HandsOverBuilder | Reason::DropsDefaults);
    let for_builder = lines.iter().filter(|&&(_, reason)| is_for_builder(reason));
    let unread_settings: Vec<_> = for_builder.map(|&(node, _)| program.place(node)).collect();
    let changes_path = lines.iter().any(|&(_, reason)| reason == Reason::ChangesPath);
    let loads_code = lines.iter().any(|&(_, reason)| reason == Reason::LoadsCode);
    if changes_path {
        // Another file may run in a module's place.
        let in_modules = settings.iter_mut().filter(|setting| setting.place.path() != application);
        in_modules.for_each(|setting| setting.certain = false);
    }

    let session = &main_path.builders.session;
    let package = session.unread_builder(has_builder(&program), settings.iter().any(is_more_than_name));
    let module = unread_module(&program, &main_path.early_modules);
    let may_be_built_elsewhere = (loads_code || module.is_some()) && !session.is_first || changes_path;
    Code {
        may_hide_sizes: package.is_some() || may_be_built_elsewhere || !unread_settings.is_empty(),
        unread_code: (module.or(package).map(|(import, cause)| program.unread_code(import, cause)))
            .or(lines.first().map(|&(node, reason)| UnreadCode::Line(program.place(node), reason))),
        documents: program.modules.iter().map(|module| Rc::clone(module.document)).collect(),
        settings,
        unread_settings,
        key_starts: mentions.key_starts,
        syntax_error: main_path.imports.iter().find_map(|&import| syntax_error_in(&program, import)),
        uses: uses::find(&origins, &main_path.calls),
        may_name_driver: program.calls.iter().any(|&call| uses::may_name_driver(call)),
        imports: if changes_path { Vec::new() } else { imports(&program, &main_path.imports, &mut finder) },
    }
}

/// The main path's settings, then the other mentions.
fn settings(program: &Program, builders: &Builders, mentions: &Mentions) -> Vec<Assignment> {
    let applied = &builders.applied;
    let followed: HashSet<_> = applied.iter().map(|it| it.node.id()).chain(builders.ignored.iter().copied()).collect();
    let others: Vec<_> = mentions.keys.iter().filter(|mention| !followed.contains(&mention.node.id())).collect();

    let last: HashMap<_, _> = applied.iter().map(|it| (&it.assignment.key, &it.assignment)).collect();
    let mut in_doubt: HashSet<_> = others.iter().map(|mention| &mention.key).collect();
    for plain in applied {
        let Assignment { key, value, .. } = &plain.assignment;
        if !last[key].certain
            || plain.may_repeat && *value != last[key].value
            || key.char_indices().any(|(end, _)| mentions.key_starts.contains_key(&key[..end]))
        {
            in_doubt.insert(key);
        }
    }
    let plain = applied.iter().map(|plain| {
        let is_in_doubt = in_doubt.contains(&plain.assignment.key) || builders.session.may_have_restarted;
        Assignment { certain: plain.assignment.certain && !is_in_doubt, ..plain.assignment.clone() }
    });
    let mut seen = HashSet::new();
    let others = others.iter().filter(|it| seen.insert((it.node.id(), &it.key))).map(|mention| Assignment {
        key: mention.key.clone(),
        value: mention.value.clone().map_or(Assigned::Computed, Assigned::Literal),
        certain: false,
        setter: Setter::Mention,
        place: program.place(mention.node),
    });
    plain.chain(others).collect()
}

fn has_builder(program: &Program) -> bool {
    program.calls.iter().any(|call| {
        ["getOrCreate", "SparkContext"].contains(&program.name(&call.syntax.func))
            && !program.is_unused(call.node.scope)
    })
}

fn is_more_than_name(setting: &Assignment) -> bool {
    setting.setter != Setter::ConfSet && setting.key != APP_NAME && &*setting.key != HIVE
}

/// A module of the project's that could not be read, or of which another file may be the one that runs.
fn unread_module(program: &Program, early_modules: &HashSet<usize>) -> Option<(ImportedName, Cause)> {
    let failed = program.unread_imports().find(|(_, cause)| cause.is_failure());
    let is_ambiguous = |import: &&ImportedName| {
        let top = program.module(import.module.split('.').next().unwrap_or_default());
        top.is_some_and(|module| program.modules[module].is_ambiguous && !early_modules.contains(&module))
    };
    failed.or_else(|| Some((*program.imports.iter().find(is_ambiguous)?, Cause::Ambiguous)))
}

/// A file in another encoding may be sound for Python.
fn syntax_error(cause: &Cause) -> Option<SyntaxError> {
    match cause {
        Cause::Syntax(error) if !error.place.document.text.contains('\u{fffd}') => Some(error.clone()),
        _ => None,
    }
}

fn syntax_error_in(program: &Program, import: ImportedName) -> Option<SyntaxError> {
    let names = [import.module.to_owned(), format!("{}.{}", import.module, import.member.unwrap_or_default())];
    names.iter().find_map(|name| syntax_error(program.by_name.get(name)?.as_ref().err()?))
}

fn imports(program: &Program, names: &[ImportedName], finder: &mut Finder) -> Vec<Import> {
    let imports = names.iter().filter_map(|import| {
        let top = import.module.split('.').next().filter(|top| !top.is_empty())?;
        let package = Package::of(top);
        let found = match finder.find(top) {
            Ok(location) if location.is_own => Whereabouts::BesideApplication,
            Ok(_) => Whereabouts::OnPath,
            Err(cause) if !cause.is_failure() => Whereabouts::NotOnPath,
            Err(_) => return None,
        };
        let module = import.member.map_or(import.module.to_owned(), |member| format!("{}.{member}", import.module));
        let place = program.place_at(import.scope, import.offset);
        let is_pythons = matches!(package, Package::BuiltIn | Package::Standard | Package::Pickler);
        (!is_pythons).then(|| Import { module, found, place, is_well_known: !package.may_build_session() })
    });
    imports.collect()
}
