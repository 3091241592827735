//! What a jar's own files say about it: its manifest, its signatures, and the Scala and Java that it was built for.

use super::class_file::ClassFile;
use super::machine::Jar;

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

/// A signature file that signs a file for which the manifest has no section. Java loads nothing from such a jar.
pub fn stale_signature(jar: &dyn Jar) -> Option<String> {
    jar.samples().signatures.into_iter().find(|file| {
        let stem = file.trim_end_matches("SF");
        let is_signed = ["RSA", "DSA", "EC"].iter().any(|block| jar.has(&format!("{stem}{block}")));
        let signature = unwrapped(&jar.read(file).unwrap_or_default());
        let section = signature.lines().find(|line| line.starts_with("Name: "));
        is_signed && section.is_some_and(|section| !manifest(jar).lines().any(|line| line == section))
    })
}

/// The Scala that its main class shows, or else its first classes, or else the Scala library inside it.
pub fn scala(jar: &dyn Jar, main_class: Option<&str>) -> Option<&'static str> {
    let of_main = main_class.map(|name| name.replace('.', "/"));
    let of_main = of_main.and_then(|path| scala_of(jar, &[format!("{path}$.class"), format!("{path}.class")]));
    let samples = jar.samples();
    let others =
        if samples.objects.is_empty() { samples.classes.get(..1).unwrap_or_default() } else { &samples.objects };
    of_main.or_else(|| scala_of(jar, others)).or_else(|| {
        // A Scala under another package does not meet Spark's.
        if samples.has_relocated_scala { None } else { scala_inside(jar) }
    })
}

fn scala_inside(jar: &dyn Jar) -> Option<&'static str> {
    let properties = unwrapped(&jar.read("library.properties")?);
    let version = properties.lines().find_map(|line| line.strip_prefix("version.number="))?;
    SCALA_MARKS.iter().map(|(scala, _)| *scala).find(|scala| version.starts_with(scala))
}

/// `None` unless the classes agree.
fn scala_of(jar: &dyn Jar, classes: &[String]) -> Option<&'static str> {
    let files: Vec<_> = classes.iter().filter_map(|name| jar.read(name)).collect();
    let classes: Vec<_> = files.iter().filter_map(|bytes| ClassFile::parse(bytes)).collect();
    let is_shown = |marks: &[&str]| classes.iter().flat_map(ClassFile::uses).any(|used| marks.contains(&used));
    let shown: Vec<_> = SCALA_MARKS.iter().filter(|(_, marks)| is_shown(marks)).map(|(scala, _)| *scala).collect();
    match shown[..] {
        // Scala 2.11 has the marks of 2.12 too.
        [scala] | [scala @ "2.11", "2.12"] => Some(scala),
        _ => None,
    }
}
