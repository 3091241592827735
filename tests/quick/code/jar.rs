use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::DeflateEncoder;
use rawzip::{CompressionMethod, ZipArchiveWriter};
use sparkrig::testing::jar::sizing_keys;

/// A class file up to the end of its constants: a long, which takes two places, and then a text.
pub fn class(text: &str) -> Vec<u8> {
    let start = b"\xCA\xFE\xBA\xBE\0\0\0\x3d\0\x04\x05\0\0\0\0\0\0\0\0\x01";
    [start, &(text.len() as u16).to_be_bytes()[..], text.as_bytes()].concat()
}

/// The same, naming these classes after its text.
fn class_using(text: &str, names: &[&str]) -> Vec<u8> {
    let mut bytes = class(text);
    for name in names {
        // The count of constants is one more than the last index, so it is the index of the next.
        let index = bytes[9];
        bytes.extend([&[1, 0, name.len() as u8], name.as_bytes(), &[7, 0, index]].concat());
        bytes[9] += 2;
    }
    bytes
}

pub fn jar(files: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut zip = ZipArchiveWriter::new(Vec::new());
    for (name, bytes) in files {
        let (mut entry, config) = zip.new_file(*name).compression_method(CompressionMethod::DEFLATE).start().unwrap();
        let mut writer = config.wrap(DeflateEncoder::new(&mut entry, Compression::fast()));
        writer.write_all(bytes).unwrap();
        let (encoder, descriptor) = writer.finish().unwrap();
        encoder.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    zip.finish().unwrap()
}

fn keys(jar: &[u8], main_class: Option<&str>) -> String {
    match sizing_keys(Cursor::new(jar), main_class) {
        Ok(keys) => keys.iter().map(|key| key.to_string()).collect::<Vec<_>>().join(" "),
        Err(error) => error.message,
    }
}

#[test]
fn only_the_main_classs_package_counts() {
    let jar = jar(&[
        ("META-INF/MANIFEST.MF", b"Manifest-Version: 1.0\r\nMain-Class: com.acme.e\r\n tl.Main\r\n\r\n".to_vec()),
        ("com/acme/etl/Main.class", class("spark.executor.memory")),
        ("com/acme/etl/util/Session$.class", class("spark.cores.max")),
        ("com/acme/etl/Help.class", class("set spark.executor.instances first")),
        ("com/acme/etl2/Main.class", class("spark.executor.cores")),
        ("Loose.class", class("spark.yarn.executor.memoryOverhead")),
    ]);
    assert_eq!(keys(&jar, None), "spark.cores.max spark.executor.memory");
    assert_eq!(keys(&jar, Some("com.acme.etl2.Main")), "spark.executor.cores");
    assert_eq!(keys(&jar, Some("Loose")), "spark.executor.memoryOverhead");
    assert_eq!(keys(&jar, Some("com.acme.Other")), "the jar does not hold the class com.acme.Other");
}

#[test]
fn a_session_that_another_package_builds_is_followed_or_counts_as_unread() {
    const BUILDER: &str = "org/apache/spark/sql/SparkSession$Builder";
    let jar = jar(&[
        ("a/Main.class", class_using("", &["java/lang/Object", "lib/Sessions"])),
        ("lib/Sessions.class", class_using("", &[BUILDER, "lib/Sizes", "org/slf4j/Logger"])),
        ("lib/Sizes.class", class("spark.executor.cores")),
        ("lib/Unused.class", class("spark.cores.max")),
        ("b/Main.class", class_using("", &["org/apache/spark/sql/SparkSession", "provided/Sessions"])),
        ("c/Main.class", class_using("", &[BUILDER, "org/slf4j/Logger"])),
    ]);
    assert_eq!(keys(&jar, Some("a.Main")), "spark.executor.cores");
    assert_eq!(keys(&jar, Some("b.Main")), "the session may be built in provided.Sessions, which was not read");
    assert_eq!(keys(&jar, Some("c.Main")), "");
}

#[test]
fn a_jar_that_cannot_be_read_says_why() {
    assert!(keys(b"not a jar", None).starts_with("the jar cannot be read"));
    let cut = jar(&[("A.class", class("spark.cores.max")[..25].to_vec())]);
    assert_eq!(keys(&cut, None), "the jar's manifest names no main class");
    assert_eq!(keys(&cut, Some("A")), "A.class in the jar is not a class file");
}
