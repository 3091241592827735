//! Whether a JVM application names sizing keys. Its classes' string constants tell that it may set them, not to what.

use std::collections::BTreeSet;
use std::io::{Read, Seek};

use rawzip::{ReaderAt, ZipArchive};

use crate::base::error::{Error, Result};
use crate::base::zip::Zip;
use crate::runtime::class_file::ClassFile;
use crate::runtime::contents;
use crate::spark::key::Key;
use crate::spark::resources::executor_key;

/// Past these limits a jar is refused, since a launch is waiting.
const MAX_CLASSES: usize = 20_000;
const MAX_BYTES: u64 = 64 << 20;

/// Classes that come with Java or Spark, and set no size by themselves.
const PLATFORM: [&str; 7] = ["java/", "javax/", "jdk/", "sun/", "scala/", "org/apache/spark/", "org/apache/hadoop/"];

/// The keys that size executors, by `named_keys`.
pub fn sizing_keys(jar: impl Read + Seek, main_class: Option<&str>) -> Result<Vec<Key>> {
    named_keys(jar, main_class, executor_key)
}

/// The keys that `as_key` finds among the string constants of the main class's package, the packages below it, and the
/// classes elsewhere in the jar that lead from those to Spark. It is an error if the session may be built in any other.
///
/// The manifest names the main class when `main_class` does not.
pub fn named_keys(
    jar: impl Read + Seek,
    main_class: Option<&str>,
    as_key: fn(&[u8]) -> Option<&'static Key>,
) -> Result<Vec<Key>> {
    let zip = Zip::new(|buffer| ZipArchive::from_seekable(jar, buffer)).map_err(unreadable)?;
    let mut jar = Jar { zip, bytes_left: MAX_BYTES };
    let main_class = match main_class {
        Some(name) => name.to_owned(),
        None => jar.main_class()?,
    };
    let path = main_class.replace('.', "/");
    if !jar.zip.has(&format!("{path}.class")) {
        return Err(Error::new(format!("the jar does not hold the class {main_class}")));
    }
    let package = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
    // Below no package, or below `com`, lies every library of a fat jar.
    let is_own = |rest: &str| !rest.contains('/') || package.matches('/').count() > 1 || !is_domain(package);
    let mut waiting: Vec<String> = (jar.zip.names_under(package))
        .filter(|name| name.strip_prefix(package).is_some_and(is_own))
        .filter_map(|name| name.strip_suffix(".class").map(String::from))
        .take(MAX_CLASSES + 1)
        .collect();
    let mut seen: BTreeSet<String> = waiting.iter().cloned().collect();
    let mut keys = BTreeSet::new();
    let mut builds_session = false;
    let mut unread = None;
    while let Some(name) = waiting.pop() {
        if seen.len() > MAX_CLASSES {
            return Err(Error::new(format!("the application of {main_class} has over {MAX_CLASSES} classes")));
        }
        let file = format!("{name}.class");
        let bytes = jar.read(&file)?;
        let class =
            ClassFile::parse(&bytes).ok_or_else(|| Error::new(format!("{file} in the jar is not a class file")))?;
        keys.extend(class.texts().filter_map(as_key));
        builds_session |= self::builds_session(&class);
        // A library that knows nothing of Spark would lead on through most of a fat jar.
        let leads_on = name.strip_prefix(package).is_some_and(is_own) || class.mentions("org/apache/spark/");
        for used in class.uses().filter(|used| !PLATFORM.iter().any(|start| used.starts_with(start))) {
            if seen.contains(used) {
                continue;
            }
            if leads_on && jar.zip.has(&format!("{used}.class")) {
                seen.insert(used.to_owned());
                waiting.push(used.to_owned());
            } else {
                unread.get_or_insert_with(|| used.replace('/', "."));
            }
        }
    }
    match unread {
        Some(class) if !builds_session && keys.is_empty() => {
            Err(Error::new(format!("the session may be built in {class}, which was not read")))
        }
        _ => Ok(keys.into_iter().cloned().collect()),
    }
}

fn is_domain(package: &str) -> bool {
    matches!(package, "" | "com/" | "io/" | "net/" | "org/")
}

struct Jar<R> {
    zip: Zip<R>,
    bytes_left: u64,
}

impl<R: ReaderAt> Jar<R> {
    fn read(&mut self, name: &str) -> Result<Vec<u8>> {
        let bytes = self.zip.read(name, self.bytes_left + 1).map_err(unreadable)?;
        let too_large = || Error::new(format!("the application's classes are over {} MiB", MAX_BYTES >> 20));
        self.bytes_left = self.bytes_left.checked_sub(bytes.len() as u64).ok_or_else(too_large)?;
        Ok(bytes)
    }

    fn main_class(&mut self) -> Result<String> {
        let manifest = if self.zip.has(contents::MANIFEST) { self.read(contents::MANIFEST)? } else { vec![] };
        match contents::attribute(&contents::unwrapped(&manifest), "Main-Class") {
            Some(class) => Ok(class.to_owned()),
            None => Err(Error::new("the jar's manifest names no main class").fix("name it with --class")),
        }
    }
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("the jar cannot be read: {cause}"))
}

fn builds_session(class: &ClassFile) -> bool {
    let uses = |end| class.uses().any(|name| name.starts_with("org/apache/spark/") && name.ends_with(end));
    uses("SparkSession$Builder") || uses("SparkConf") && (uses("SparkContext") || uses("StreamingContext"))
}
