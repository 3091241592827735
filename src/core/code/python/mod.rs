//! Reads a Python application by following its statements in order, as Python would, with most values unknown.
//!
//! Only literals, lists, dicts, local modules with their functions and classes, and PySpark's objects are followed.
//! Where a condition is not known, every branch is taken, and what happens in one is never certain.

mod calls;
mod classes;
mod collections;
mod conditions;
mod dependencies;
mod expressions;
mod finder;
mod functions;
mod imports;
mod loops;
mod memory;
mod outline;
mod outside;
mod packages;
mod pyspark;
mod reader;
mod scan;
mod search_path;
mod statements;
mod sys_path;
mod text;
mod uses;
mod value;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

pub use self::finder::{FileKind, FileSystem};
use self::finder::{Finder, Source};
pub use self::packages::Package;
use self::reader::{Found, Reader};
pub use self::search_path::{SearchPath, file_name, path_here};
use super::{Assignment, Code, Import, UnreadCode, Use};

/// A larger file is not read.
pub const MOST_BYTES: usize = 2 << 20;

/// Reads an application and the local modules that can lead to its session. Nothing is run.
pub fn read(application: &Path, path: SearchPath, files: &mut dyn FileSystem) -> Code {
    let mut finder = Finder::new(path, files);
    let source = match finder.source(application) {
        Ok(source) => source,
        Err(cause) => return UnreadCode::Application(cause).into(),
    };
    let documents = vec![Rc::clone(&source.document)];
    if let Some(code) = without_parsing(&source, &mut finder) {
        return Code { documents, ..code };
    }
    let mut reader = Reader::new(finder);
    if let Err(cause) = reader.follow_application(source) {
        return Code { documents, ..UnreadCode::Application(cause).into() };
    }
    reader.follow_uncalled_functions();
    reader.report_unfinished_builders();
    into_code(&reader)
}

/// Python reads every kind of line end as `\n`, inside strings too.
fn decode(source: &[u8]) -> String {
    let text = encoding_rs::UTF_8.decode_with_bom_removal(source).0;
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into_owned() }
}

/// The answer for a file with no sign of settings and no local import, which needs no parsing.
fn without_parsing(source: &Source, finder: &mut Finder) -> Option<Code> {
    let text = &source.document.text;
    if source.has_settings || text.contains("SparkSession") || scan::loads_code(text) {
        return None;
    }
    let (mut unread, mut imports) = (vec![], vec![]);
    for import in scan::imports(text).into_iter().filter(|import| import.level == 0) {
        let cause = finder.find(import.module.split('.').next()?).err()?;
        if packages::loads_objects(import.module) {
            return None;
        }
        let place = source.document.line(import.line);
        // An import that is not indented stands under no condition.
        if text[place.span.start..].starts_with(['i', 'f'])
            && let Some(found) = uses::whereabouts(finder, import.module)
        {
            let module = [import.module].into_iter().chain(import.names.first().copied()).collect::<Vec<_>>().join(".");
            imports.push(Import { module, found, place: place.clone() });
        }
        if Package::of(import.module).may_build_session() {
            unread.push(UnreadCode::Import { module: import.module.to_owned(), place, cause });
        }
    }
    Some(Code { unread_code: outside::most_likely(&unread).cloned(), imports, ..Code::default() })
}

fn into_code(reader: &Reader) -> Code {
    let settings = without_repeats(&reader.found).into_iter().map(|found| Assignment {
        key: found.key.clone(),
        value: found.value.clone(),
        certain: found.certain,
        setter: found.setter,
        place: reader.place(found.at),
    });
    let mut unread = reader.unread.clone();
    unread.sort_unstable();
    unread.dedup_by_key(|at| (at.module, reader.place(*at).line()));
    let key_starts: BTreeMap<_, _> = reader.key_starts.iter().copied().collect();
    let sources = reader.modules.iter().filter_map(|module| module.source.as_ref());
    let mut uses: Vec<_> = reader.uses.iter().collect();
    uses.sort_unstable_by_key(|&(&(_, name), &at)| (at, name));
    let uses =
        uses.into_iter().map(|(&(kind, name), &at)| Use { kind, name: name.to_owned(), place: reader.place(at) });
    Code {
        documents: sources.map(|source| Rc::clone(&source.document)).collect(),
        settings: settings.collect(),
        unread_settings: unread.into_iter().map(|at| reader.place(at)).collect(),
        key_starts: key_starts.into_iter().map(|(start, at)| (start.to_owned(), reader.place(at))).collect(),
        unread_code: reader.unread_code(),
        uses: uses.collect(),
        may_name_driver: reader.may_name_driver,
        imports: reader.imports.clone(),
    }
}

/// A function that runs twice makes its settings twice.
fn without_repeats(all: &[Found]) -> Vec<&Found> {
    let mut latest: HashMap<&str, &Found> = HashMap::new();
    let mut kept: Vec<_> = all
        .iter()
        .filter(|found| {
            let is_repeat = latest.get(&*found.key).is_some_and(|last| last.covers(found));
            if !is_repeat {
                latest.insert(&found.key, found);
            }
            !is_repeat
        })
        .collect();
    let mut seen = HashSet::new();
    kept.reverse();
    kept.retain(|&found| seen.insert(found));
    kept.reverse();
    kept
}
