//! Settings in other modules, and modules that were not read.

use super::project::{assert_reads, read};

const SESSION: &str = "def get_spark(name='x'): return SparkSession.builder.config('spark.a', 1).getOrCreate()";

#[test]
fn every_form_of_import() {
    let applications = [
        "from acme.session import get_spark\nget_spark()",
        "from acme.session import (\n  get_spark as make,  # ours\n)\nmake()",
        "import acme.session\nacme.session.get_spark()",
        "import os, acme.session as s\ns.get_spark()",
        "from acme import session\nsession.get_spark()",
        "from acme.session import *\nget_spark()",
        "def main():\n from acme.session import get_spark\n get_spark()\nif __name__ == '__main__': main()",
    ];
    // With `__init__.py`, and as a namespace package.
    for marker in ["acme/__init__.py", "acme/README"] {
        let cases = applications.map(|application| (application, "acme/session.py:1 a=1"));
        assert_reads("", &[(marker, ""), ("acme/session.py", SESSION)], &cases);
    }
}

#[test]
fn packages_pass_names_on() {
    for (init, application) in [
        ("from .core.session import get_spark\n__all__ = ['get_spark']", "from acme import get_spark\nget_spark()"),
        ("from acme.core.session import *", "import acme\nacme.get_spark()"),
        ("from .core import session", "from acme import *\nsession.get_spark()"),
        ("from . import jobs", "import acme\nacme.jobs.run()"),
        ("", "from acme.jobs import run\nrun()"),
    ] {
        let project = [
            ("acme/__init__.py", init),
            ("acme/core/session.py", SESSION),
            ("acme/jobs/__init__.py", "from ..core import session\ndef run(): session.get_spark()"),
        ];
        assert_reads("", &project, &[(application, "acme/core/session.py:1 a=1")]);
    }
    let listed = [("acme/__init__.py", "__all__ = ['session']"), ("acme/session.py", SESSION)];
    assert_reads("", &listed, &[("from acme import *\nsession.get_spark()", "acme/session.py:1 a=1?")]);
}

#[test]
fn a_package_beats_a_module_and_a_module_beats_a_plain_folder() {
    let module = ("s.py", "SparkContext('module')");
    let package = ("s/__init__.py", "SparkContext('package')");
    assert_reads("", &[package, module], &[("import s", "s/__init__.py:1 master=package")]);
    assert_reads("", &[("s/data.csv", ""), module], &[("import s", "s.py:1 master=module")]);
}

#[test]
fn modules_run_as_they_are_imported() {
    let project = [
        ("clean.py", "from shared import spark"),
        ("shared.py", "spark = SparkSession.builder.master('a').getOrCreate()"),
        ("demo.py", "if __name__ == '__main__': SparkContext('demo')\nif TYPE_CHECKING: import shared"),
        ("a.py", "import b\nM = 'x'\ndef run(): b.start()"),
        ("b.py", "import a\ndef start(): SparkContext(a.M)"),
    ];
    assert_reads(
        "",
        &project,
        &[
            ("import clean\nSparkSession.builder.master('b').getOrCreate()", "shared.py:1 master=a, 2 @master=b"),
            ("from clean import spark\nspark.conf.set('spark.sql.a', 1)", "shared.py:1 master=a, 2 @sql.a=1"),
            ("if ready: import clean\nSparkContext(appName='n')", "2 app.name=n?, shared.py:1 master=a?"),
            ("import demo\nSparkContext('own')", "2 master=own"),
            ("'''\nimport shared\n'''", ""),
            ("import a\na.run()", "b.py:2 master=x"),
            ("import a\nif big: a.M = 'y'\na.run()", "b.py:2 master?"),
            ("M = 'own'\nfrom a import *\nSparkContext(M)", "3 master?, b.py:2 master?"),
            ("from a import *\nM = 'own'\nSparkContext(M)", "3 master=own?, b.py:2 master?"),
            ("import job\nif __name__ == '__main__': SparkContext('a')", "2 master=a"),
        ],
    );
}

#[test]
fn a_session_that_is_built_on_first_use_may_get_its_settings() {
    let module = "_spark = None\ndef get():\n global _spark\n if _spark is None:\n  \
                  _spark = SparkSession.builder.master('a').getOrCreate()\n return _spark";
    let application = "from lib import get\nget().conf.set('spark.sql.a', 1)";
    assert_reads("", &[("lib.py", module)], &[(application, "2 @sql.a=1, lib.py:5 master=a?")]);
}

#[test]
fn keys_that_a_caller_gives_to_a_factory_are_traced() {
    let factory = "def get(extra=None):\n b = SparkSession.builder\n \
                   for k, v in (extra or {}).items(): b = b.config(k, v)\n return b.getOrCreate()";
    assert_reads(
        "from lib import get\n",
        &[("lib.py", factory)],
        &[("get()", ""), ("get(extra={'spark.b': 2})", "lib.py:3 b?"), ("get(load())", "lib.py:3 BuilderKeys")],
    );
}

#[test]
fn a_module_that_may_build_the_session_and_was_not_read_is_reported() {
    let project = [
        ("data/a.csv", ""),
        ("broken.py", "SparkContext('a'"),
        ("wrap.py", "from corp import start"),
        ("lib.py", SESSION),
    ];
    let cases = [
        ("import pandas, tidy\nfrom corp.session import get\nget()", "unread corp.session"),
        ("import data\ndata.run()", "unread data"),
        ("import wrap\nwrap.start()", "unread corp"),
        ("import lib, corp\ncorp.run()", "lib.py:1 a=1?, unread corp"),
        ("import pickle\npickle.load(file).run()", "unread pickle"),
        ("from corp import spark\nSparkContext('a')", "2 master=a?, unread corp"),
        ("import corp\ncorp.init_spark()\nSparkContext('a')", "3 master=a?, unread corp"),
        ("import corp\ncorp.setup()\nSparkSession.builder.appName('n').getOrCreate()", "3 app.name=n, unread corp"),
        ("import corp\nclass Mine(corp.Job):\n def run(self): SparkContext()\nMine().run()", "unread corp"),
        ("import broken\nSparkContext('a')", "2 master=a?, unread broken"),
        ("from corp import conf\nSparkContext('a', conf=conf)", "2 master=a, 2 BuilderKeys"),
        ("import corp\nc = SparkConf()\ncorp.tune(c)\nSparkContext('a', conf=c)", "4 master=a, 3 HandsOverBuilder"),
        ("sys.path.append(folder)\nimport lib, corp\nlib.get_spark()", "lib.py:1 a=1?, 1 ChangesPath"),
        ("sys.path.insert(0, folder)\nimport lib\nlib.get_spark()", "lib.py:1 a=1?, 1 ChangesPath"),
        ("SparkContext().addPyFile(path)\nimport corp", "1 ChangesPath"),
    ];
    assert_reads("", &project, &cases);
    for (application, _) in cases {
        assert!(read(application, &project).may_hide_sizes, "{application}");
    }
}

#[test]
fn other_packages_beside_a_session_that_was_read_are_no_reason_for_doubt() {
    let library = format!("{SESSION}\nimport boto3, corp_logging");
    let cases = [
        "import pandas as pd, tidy\nlog = tidy.logger()\nspark = lib.get_spark()",
        "import boto3, orm\nsession = boto3.Session()\norm.connect(session)\nlib.get_spark()",
        "from corp_spark.transforms import clean\nclean(lib.get_spark().range(1))",
        "import pickle\nnames = pickle.load(file)\nlib.get_spark()",
    ];
    assert_reads("import lib\n", &[("lib.py", &library)], &cases.map(|case| (case, "lib.py:1 a=1")));
}

#[test]
fn a_package_that_runs_only_after_a_bare_builder_is_no_reason_either() {
    assert_reads(
        "try: import tidy\nexcept ImportError: pass\ndef main():\n SparkSession.builder.getOrCreate()\n tidy.run()\n",
        &[],
        &[("main()", ""), ("try: main()\nexcept Exception: log()", ""), ("typer.run(main)", "")],
    );
}

#[test]
fn limits_are_reported() {
    let chain = |length: usize, expected| {
        let text = |n| if n == length { "SparkContext('a')".to_owned() } else { format!("import m{}", n + 1) };
        let files: Vec<_> = (0..=length).map(|n| (format!("m{n}.py"), text(n))).collect();
        let files: Vec<_> = files.iter().map(|(name, text)| (&**name, &**text)).collect();
        assert_reads("", &files, &[("import m0", expected)]);
    };
    chain(900, "m900.py:1 master=a");
    chain(1100, "unread m999");
    assert_reads("", &[("huge.py", &" ".repeat(3 << 20))], &[("import huge", "unread huge")]);
}

#[test]
fn a_constant_that_another_module_assigns_is_not_certain() {
    let project = [("m.py", "ZONE = 'a'\ndef run(): SparkContext(ZONE)")];
    let cases = [
        ("import m\nm.run()", "m.py:2 master=a"),
        ("import m\nm.ZONE = argv[1]\nm.run()", "m.py:2 master?"),
        ("import m\nclass Job:\n def __init__(self): self.ZONE = 1\nm.run()", "m.py:2 master=a"),
    ];
    assert_reads("", &project, &cases);
}
