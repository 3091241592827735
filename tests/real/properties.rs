//! Our reader of `.properties` against Java's.

use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::sample::select;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use sparkrig::testing::properties::Properties;

use crate::probe_jar::{JAR, machine};
use crate::support::SPARK_4;

const FILES: usize = 5000;
#[rustfmt::skip]
const PIECES: [&[u8]; 30] = [
    b"a", b"b", b"spark.k", b" ", b" ", b"\t", b"\x0c", b"=", b":", b"#", b"!", b"\\", b"\\", b"\\\\", b"\n", b"\n", b"\r", b"\r\n",
    b"\\\n", b"\\\r\n", b"\\u00e9", b"\\ud83d\\ude42", b"n", b"t", b"u", b"00", b"\"", "é🙂".as_bytes(), "\u{feff}".as_bytes(), b"\xff",
];

type Read = Option<BTreeMap<String, String>>;

#[test]
fn random_text_reads_as_java_reads_it() {
    let machine = machine(SPARK_4);
    let mut seeded = TestRunner::deterministic();
    let texts: Vec<Vec<u8>> =
        (0..FILES).map(|_| vec(select(&PIECES[..]), 0..30).new_tree(&mut seeded).unwrap().current().concat()).collect();
    texts.iter().enumerate().for_each(|(name, text)| _ = machine.write(&name.to_string(), text));
    let javas = machine
        .finish(machine.command("java").arg("-cp").arg(&*JAR).args(["ReadProperties", &FILES.to_string()]))
        .succeeds()
        .stdout;
    assert_eq!(javas.lines().count(), FILES);
    // Java makes an entry with no key of a lone backslash at the end, which Spark drops like any key without `spark.`.
    let keyed =
        |read: Read| read.map(|entries| entries.into_iter().filter(|(key, _)| !key.is_empty()).collect::<Vec<_>>());
    for (text, java) in texts.iter().zip(javas.lines()) {
        let ours = Properties::parse("f", text)
            .ok()
            .map(|file| file.entries.into_iter().map(|entry| (entry.key.to_string(), entry.value)).collect());
        assert_eq!(keyed(ours), keyed(serde_json::from_str(java).unwrap()), "{}", text.escape_ascii());
    }
}
