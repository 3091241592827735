//! What a jar's own files say about it: its manifest, its signatures, and the Scala and Java that it was built for.

use super::class_file::ClassFile;
use super::machine::Jar;
use super::samples::Samples;

pub const MANIFEST: &str = "META-INF/MANIFEST.MF";

/// Classes that only these versions of Scala have, and that its compiler puts into most code.
const SCALA_MARKS: [(&str, &[&str]); 3] = [
    ("2.11", &["scala/Product$class", "scala/Function0$class", "scala/Function1$class"]),
    (
        "2.12",
        &[
            "scala/Serializable",
            "scala/collection/TraversableLike",
            "scala/collection/TraversableOnce",
            "scala/collection/mutable/ArrayOps",
            "scala/collection/mutable/WrappedArray",
            "scala/collection/immutable/StringOps",
        ],
    ),
    (
        "2.13",
        &[
            "scala/runtime/ModuleSerializationProxy",
            "scala/collection/IterableOnce",
            "scala/collection/IterableOnceOps",
            "scala/collection/IterableOps",
            "scala/collection/ArrayOps$",
            "scala/collection/StringOps$",
            "scala/collection/immutable/ArraySeq",
        ],
    ),
];

/// A manifest's or a signature file's lines wrap at 72 bytes, and go on after one space.
pub fn unwrapped(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace("\r\n", "\n").replace("\n ", "")
}

/// An attribute of a manifest's first section.
pub fn attribute<'a>(manifest: &'a str, name: &str) -> Option<&'a str> {
    let mut attributes = manifest.lines().map_while(|line| line.split_once(':'));
    attributes.find(|(found, _)| found.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
}

/// Empty if the jar has none.
pub fn manifest(jar: &dyn Jar) -> String {
    unwrapped(&jar.read(MANIFEST).unwrap_or_default())
}

/// Whether its manifest puts more jars on the class path.
pub fn names_other_jars(jar: &dyn Jar) -> bool {
    attribute(&manifest(jar), "Class-Path").is_some_and(|urls| !urls.is_empty())
}

/// What a jar's samples say about all of it.
pub struct Contents<'a> {
    jar: &'a dyn Jar,
    samples: Samples,
}

impl<'a> Contents<'a> {
    pub fn of(jar: &'a dyn Jar) -> Self {
        Self { jar, samples: jar.samples() }
    }

    /// A signature file that signs a file for which the manifest has no section. Java loads nothing from such a jar.
    pub fn stale_signature(&self) -> Option<&str> {
        let is_stale = |file: &&String| {
            let stem = file.trim_end_matches("SF");
            let is_signed = ["RSA", "DSA", "EC"].iter().any(|block| self.jar.has(&format!("{stem}{block}")));
            let signature = unwrapped(&self.jar.read(file).unwrap_or_default());
            let section = signature.lines().find(|line| line.starts_with("Name: "));
            is_signed && section.is_some_and(|section| !manifest(self.jar).lines().any(|line| line == section))
        };
        self.samples.signatures.iter().find(is_stale).map(String::as_str)
    }

    /// The Java that all of its first classes need, if that is newer than `java`.
    pub fn java_above(&self, java: u16) -> Option<u16> {
        let needed = self.samples.classes.iter().map(|name| {
            let needed = ClassFile::parse(&self.jar.read(name)?)?.java;
            (needed > java).then_some(needed)
        });
        needed.collect::<Option<Vec<_>>>()?.into_iter().min()
    }

    /// The Scala that its main class shows, or else its other classes, or else the Scala library inside it.
    pub fn scala(&self, main_class: Option<&str>) -> Option<&'static str> {
        let main = main_class.map(|name| name.replace('.', "/"));
        let main = main.map(|path| [format!("{path}$.class"), format!("{path}.class")]);
        let Samples { classes, objects, .. } = &self.samples;
        let others = if objects.is_empty() { &classes[..classes.len().min(1)] } else { objects };
        self.scala_of(main.as_ref().map_or(&[], |main| main)).or_else(|| self.scala_of(others)).or_else(|| {
            let properties = unwrapped(&self.jar.read("library.properties")?);
            let version = properties.lines().find_map(|line| line.strip_prefix("version.number="))?;
            let scala = SCALA_MARKS.iter().map(|(scala, _)| *scala).find(|scala| version.starts_with(scala));
            if self.samples.has_relocated_scala { None } else { scala }
        })
    }

    /// `None` unless the classes agree.
    fn scala_of(&self, classes: &[String]) -> Option<&'static str> {
        let mut found = Vec::new();
        for bytes in classes.iter().filter_map(|name| self.jar.read(name)) {
            let Some(class) = ClassFile::parse(&bytes) else { continue };
            let shown = SCALA_MARKS.iter().filter(|(_, marks)| class.uses().any(|used| marks.contains(&used)));
            found.extend(shown.map(|(scala, _)| *scala));
        }
        found.sort_unstable();
        found.dedup();
        match found[..] {
            // Scala 2.11 has the marks of 2.12 too.
            [scala] | [scala @ "2.11", "2.12"] => Some(scala),
            _ => None,
        }
    }
}
