//! What a launch prints about the application's code.

use snapbox::{assert_data_eq, str};

use crate::support::Sandbox;

const SESSION: &str = "from pyspark.sql import SparkSession\nspark = SparkSession.builder.getOrCreate()\n";

fn trace(source: &str, line: &str) -> String {
    let machine = Sandbox::with_fake_spark("4.3.0").file("job.py", source).file("job.jar", "").file("job.R", "");
    machine.run(line).succeeds().stderr
}

#[test]
fn a_value_wins_or_may_be_set_or_is_not_read() {
    let source = format!(
        "{SESSION}spark.conf.set('spark.sql.shuffle.partitions', 8)\n\
         spark.sql('/* local time */ SET TIME ZONE \"Asia/Tokyo\"')\n\
         if strict: spark.conf.set('spark.sql.ansi.enabled', 'true')\n\
         spark.sql(open('job.sql').read())\n"
    );
    let line = "--no-sizing -c spark.sql.session.timeZone=UTC -c spark.sql.shuffle.partitions=400 job.py";
    assert_data_eq!(
        trace(&source, line),
        str![[r#"
sparkrig: Spark 4.3.0 on local[*] (client)
  spark.sql.session.timeZone    UTC   --conf, unless job.py:4 sets it
  spark.sql.shuffle.partitions  8     job.py:3, over 400 from --conf
  spark.sql.ansi.enabled        true  job.py:5 may set it
note: the application's code was not fully read: job.py:6 runs SQL that is not a literal
application: job.py
warning[set-in-code]: spark.sql.shuffle.partitions=8 (job.py:3) beats spark.sql.shuffle.partitions=400 (--conf)
  fix: remove the setting from job.py:3

"#]]
    );
}

#[test]
fn a_jar_and_an_r_application_get_one_note() {
    assert_data_eq!(
        trace("", "--no-sizing --class a.Main local:///job.jar"),
        str![[r#"
sparkrig: Spark 4.3.0 on local[*] (client)
note: the application's code was not fully read: it is a jar
application: local:///job.jar

"#]]
    );
    assert_data_eq!(
        trace("", "--no-sizing job.R"),
        str![[r#"
sparkrig: Spark 4.3.0 on local[*] (client)
note: the application's code was not fully read: it is in R
application: job.R

"#]]
    );
}

#[test]
fn sizing_adds_its_advice_to_that_note_only_where_sizes_can_hide() {
    let notes = |source: &str| {
        let machine = Sandbox::with_fake_spark("4.3.0").file("job.py", source);
        let plan = machine.plan("--master yarn --cluster 10x16x64g job.py");
        let notes = plan["notes"].as_array().unwrap().iter().map(|note| note.as_str().unwrap());
        notes.filter(|note| note.contains("application")).collect::<Vec<_>>().join("\n")
    };
    assert_data_eq!(
        notes(&format!("exec(setup)\n{SESSION}")),
        str![
            "the application's code was not fully read: job.py:1 loads code at run time; if it sets sizes itself, pass --no-sizing"
        ]
    );
    assert_data_eq!(
        notes(&format!("{SESSION}exec(job)")),
        str!["the application's code was not fully read: job.py:3 loads code at run time"]
    );
}

#[test]
fn a_syntax_error_is_a_warning_with_its_place() {
    assert_data_eq!(
        trace(&format!("{SESSION}if spark\n    spark.stop()\n"), "--no-sizing job.py"),
        str![[r#"
sparkrig: Spark 4.3.0 on local[*] (client)
note: the application's code was not fully read: job.py does not parse as Python 3
application: job.py
warning[python-syntax]: job.py:3 has a syntax error: Expected `:`, found newline
  fix: correct job.py:3, or pass --allow python-syntax if your Python accepts it

"#]]
    );
}

#[test]
fn only_a_certain_syntax_error_is_reported() {
    let findings = |source: &[u8]| {
        let machine = Sandbox::with_fake_spark("4.3.0").file("job.py", source).file("old.py", "\nprint 'two'");
        let plan = machine.plan("--no-sizing job.py");
        plan["findings"][0]["message"].as_str().unwrap_or_default().to_owned()
    };
    assert_data_eq!(
        findings(b"import old"),
        str!["old.py:2 has a syntax error: Simple statements must be separated by newlines or semicolons"]
    );
    assert_data_eq!(findings(b"print(1\n\n"), str!["job.py:1 has a syntax error: unexpected EOF while parsing"]);
    assert_data_eq!(
        findings(b"if done:\n return"),
        str!["job.py:2 has a syntax error: `return` statement outside of a function"]
    );
    assert_data_eq!(findings(b"f(a=1, a=2)"), str!["job.py:1 has a syntax error: Duplicate keyword argument `a`"]);
    assert_data_eq!(
        findings(b"import os\nfrom __future__ import annotations"),
        str!["job.py:2 has a syntax error: __future__ imports must be at the top of the file"]
    );
    assert_data_eq!(
        findings(b"for a in b:\n def f(): break"),
        str!["job.py:2 has a syntax error: `break` outside loop"]
    );
    assert_data_eq!(
        findings(b"def f(): await a"),
        str!["job.py:1 has a syntax error: `await` outside of an asynchronous function"]
    );
    for sound in [
        &b"if two: import old"[..],
        b"async def f():\n async for a in b:\n  if [await c for c in a]: break\ng = lambda: (yield)",
        b"# coding: latin-1\ncaf\xe9 = 1",
        b"type Rows[T] = list[T]\nname = t'{a}' if f'{b['c']}' else 1\ntry: pass\nexcept A, B: pass\nlazy import json",
    ] {
        assert_eq!(findings(sound), "");
    }
}
