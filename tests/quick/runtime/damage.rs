//! A damaged jar gets a message, never a panic.

use snapbox::str;

use super::jars::{Class, jar, text};
use super::{FORMATS, assert_sound, machine, plan};
use crate::checks::transcript::Transcript;

#[test]
fn a_file_that_is_no_jar_is_reported() {
    let mut shown = Transcript::default();
    let whole = jar(&[Class::named("Main").with_main().file()]);
    for bytes in [&whole[..whole.len() / 2], b"<html>404</html>", b""] {
        let machine = machine("4.3.0").file("a.jar", bytes);
        shown.add(&machine, "--class Main a.jar");
        shown.add(&machine, "--jars a.jar --conf spark.plugins=a.B app.py");
    }
    shown.assert_is(str![[r#"
$ --class Main a.jar
warning[class-not-found]: a.jar is damaged, or is not a jar, so no class can be loaded from it
  fix: build or download it again
$ --jars a.jar --conf spark.plugins=a.B app.py
warning[class-not-found]: a.jar (--jars) is damaged, or is not a jar, so no class can be loaded from it
  fix: build or download it again
$ --class Main a.jar
warning[class-not-found]: a.jar is damaged, or is not a jar, so no class can be loaded from it
  fix: build or download it again
$ --jars a.jar --conf spark.plugins=a.B app.py
warning[class-not-found]: a.jar (--jars) is damaged, or is not a jar, so no class can be loaded from it
  fix: build or download it again
$ --class Main a.jar
warning[class-not-found]: a.jar is empty, so no class can be loaded from it
  fix: build or download it again
$ --jars a.jar --conf spark.plugins=a.B app.py
warning[class-not-found]: a.jar (--jars) is empty, so no class can be loaded from it
  fix: build or download it again

"#]]);
}

#[test]
fn a_pipe_is_not_opened() {
    let machine = machine("4.3.0");
    assert!(std::process::Command::new("mkfifo").arg(machine.path("a.jar")).status().unwrap().success());
    assert_sound(&machine, "--master yarn --jars a.jar --archives a.jar --py-files a.jar app.py");
}

#[test]
fn no_changed_byte_of_a_jar_or_a_class_stops_the_plan() {
    let (name, class) = Class::named("Main").with_main().returning("shortName", "a").file();
    let with_class = |class: &[u8]| jar(&[(name.clone(), class.to_vec()), text(FORMATS, "Main")]);
    let changed = |bytes: &[u8], at: usize| [&bytes[..at], &[0xff], &bytes[at + 1..]].concat();
    let whole = with_class(&class);
    let in_class = (0..class.len()).flat_map(|at| [with_class(&changed(&class, at)), with_class(&class[..at])]);
    let jars: Vec<Vec<u8>> = in_class.chain((0..whole.len()).map(|at| changed(&whole, at))).collect();
    let machine = machine("4.3.0");
    for (number, bytes) in jars.iter().enumerate() {
        machine.write(&format!("lib/{number}.jar"), bytes);
    }
    assert!(!plan(&machine, "--jars 'lib/*.jar' app.py")["findings"].as_array().unwrap().is_empty());
    for number in (0..jars.len()).step_by(37) {
        assert!(plan(&machine, &format!("--class Main lib/{number}.jar"))["findings"].is_array());
    }
}
