use flate2::Compression;
use flate2::write::GzEncoder;
use snapbox::{assert_data_eq, str};

use super::incompatible::POD;
use super::jars::{jar, text};
use super::{SESSION, assert_finds, assert_sound, machine};

const WARNING: &str = "warning python-environment";
const ERROR: &str = "warning python-environment";
const CLUSTER_MODE: &str = "--master yarn --deploy-mode cluster";

fn zip(names: &[&str]) -> Vec<u8> {
    jar(&names.iter().map(|name| text(name, "")).collect::<Vec<_>>())
}

/// Its last file has `bytes` bytes.
fn tar(names: &[&str], bytes: usize) -> Vec<u8> {
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::none()));
    for name in names {
        let mut header = tar::Header::new_gnu();
        let content = vec![0; if Some(name) == names.last() { bytes } else { 0 }];
        header.set_size(content.len() as u64);
        tar.append_data(&mut header, name, &content[..]).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}

#[test]
fn the_interpreter_must_be_there_and_new_enough() {
    let with =
        |name, value| machine("4.3.0").script("venv/bin/jupyter", "").script("old/python3.8", "").env(name, value);
    assert_finds(&with("PYSPARK_PYTHON", "/none/python"), "app.py", ERROR, &["export PYSPARK_PYTHON=python3"]);
    assert_finds(&with("PYSPARK_PYTHON", "old/python3.8"), "app.py", WARNING, &["needs 3.11"]);
    assert_finds(&with("PYSPARK_DRIVER_PYTHON", "jupyter"), "app.py", WARNING, &["pyspark shell"]);
    let own_driver = "--conf spark.pyspark.driver.python=python3";
    assert_finds(&with("PYSPARK_PYTHON", "/none/python"), &format!("{own_driver} app.py"), WARNING, &["workers"]);
    assert_sound(&with("PYSPARK_PYTHON", "/none/python"), &format!("--master yarn {own_driver} app.py"));
    assert_sound(&with("PYSPARK_PYTHON", "/none/python"), &format!("{CLUSTER_MODE} app.py"));
    assert_sound(&with("PYSPARK_PYTHON", "/none/python"), "--conf spark.pyspark.python=python3 app.py");
}

#[test]
fn the_driver_and_the_workers_need_one_minor_version() {
    let machine = machine("4.3.0").script("new/python3.12", "").env("PYSPARK_DRIVER_PYTHON", "new/python3.12");
    assert_finds(&machine, "app.py", WARNING, &["3.12", "3.11", "export PYSPARK_PYTHON=new/python3.12"]);
    assert_sound(&machine, "--master yarn app.py");
    let machine = machine.file("env.tgz", tar(&["bin/python", "lib/python3.1", "lib/python3.13/os.py"], 0));
    let machine = machine.env("PYSPARK_PYTHON", "./env/bin/python");
    assert_finds(&machine, "--master yarn --archives env.tgz#env app.py", WARNING, &["the workers have 3.13"]);
    let code = format!("import os, sys\nos.environ['PYSPARK_PYTHON'] = sys.executable\n{SESSION}");
    assert_sound(&machine.unset("PYSPARK_PYTHON").file("app.py", code), "app.py");
}

#[test]
fn a_shipped_python_must_be_where_its_path_says() {
    let machine = machine("4.3.0")
        .file("env.tar.gz", tar(&["bin/python", "lib/python3.11/os.py"], 0))
        .file("nested.zip", zip(&["venv/bin/python"]))
        .file("large.tgz", tar(&["lib/large"], 9 << 20))
        .env("PYSPARK_PYTHON", "./env/bin/python");
    let line = |archive: &str| format!("{CLUSTER_MODE} --archives {archive} app.py");
    assert_finds(&machine, &line("env.tar.gz"), WARNING, &["PYSPARK_PYTHON=./env.tar.gz/bin/python"]);
    assert_finds(&machine, &line("hdfs:///a.zip#environment"), WARNING, &["./environment/bin/python"]);
    assert_finds(&machine, &line("nested.zip#env"), WARNING, &["./env/venv/bin/python"]);
    assert_finds(&machine, &format!("{CLUSTER_MODE} app.py"), WARNING, &["--archives"]);
    for archive in ["env.tar.gz#env", "large.tgz#env", "hdfs:///a.zip#env"] {
        assert_sound(&machine, &line(archive));
    }
    let client = "--master yarn --archives env.tar.gz#env app.py";
    assert_finds(&machine, client, ERROR, &["export PYSPARK_DRIVER_PYTHON=python3"]);
    let machine = machine.env("PYSPARK_DRIVER_PYTHON", "python3");
    assert_sound(&machine, client);
    assert_finds(&machine, &line("env.tar.gz#env"), WARNING, &["unset PYSPARK_DRIVER_PYTHON"]);
    assert_finds(&machine.unset("PYSPARK_PYTHON"), client, WARNING, &["export PYSPARK_PYTHON=./env/bin/python"]);
}

#[test]
fn a_python_that_this_mode_ignores() {
    let machine = machine("4.3.0");
    let [executors, master] =
        ["executorEnv", "yarn.appMasterEnv"].map(|it| format!("--conf spark.{it}.PYSPARK_PYTHON=/a/py"));
    for option in [&executors, &master] {
        let fix = assert_finds(&machine, &format!("--master yarn {option} app.py"), WARNING, &["is ignored"]);
        assert_sound(&machine, &format!("--master yarn {} app.py", fix.trim_start_matches("replace it with ")));
    }
    assert_finds(&machine, &format!("{CLUSTER_MODE} {executors} app.py"), WARNING, &["is ignored"]);
    assert_sound(&machine, &format!("{CLUSTER_MODE} {executors} {master} app.py"));
    let late = SESSION.replace("builder", "builder.config('spark.pyspark.python', '/a/py')");
    assert_finds(&machine.file("app.py", late), "app.py", WARNING, &["app.py:2"]);
}

#[test]
fn a_zip_needs_its_packages_at_its_root() {
    let with = |names: &[&str]| {
        machine("4.3.0").file("app.py", format!("from helpers import clean\n{SESSION}")).file("lib.zip", zip(names))
    };
    let line = "--py-files lib.zip app.py";
    assert_finds(&with(&["__init__.py", "clean.py"]), line, WARNING, &["zip -r lib.zip helpers"]);
    assert_finds(&with(&["project/src/helpers/clean.py"]), line, WARNING, &["from inside project/src"]);
    assert_sound(&with(&["helpers/__init__.py", "helpers/clean.py"]), line);
    // The interpreter may have a package of that name.
    assert_sound(&with(&["other/__init__.py", "other/helpers.py"]), line);
    let vendored = with(&["helpers/clean.py", "third/_vendor/yaml/__init__.py"]);
    assert_sound(&vendored.file("app.py", format!("import yaml, helpers.clean\n{SESSION}")), line);
    assert_finds(&with(&[]), "--py-files hdfs:///lib.tar.gz app.py", WARNING, &["as a zip"]);
}

#[test]
fn cluster_mode_ships_only_what_it_is_told_to() {
    let machine = machine("4.3.0").file("util.py", "").file("acme/__init__.py", "");
    let line = format!("{CLUSTER_MODE} app.py");
    let machine = machine.file("app.py", "import numpy, elsewhere\nimport util\n");
    assert_finds(&machine, &line, WARNING, &["app.py:2", "--py-files util.py"]);
    for options in ["--py-files util.py", "--files util.py", "--py-files hdfs:///lib.zip"] {
        assert_sound(&machine, &format!("{options} {line}"));
    }
    assert_sound(&machine, "--master yarn app.py");
    let machine = machine.file("app.py", format!("{SESSION}from acme import jobs\n"));
    assert_finds(&machine, &line, WARNING, &["zip -r acme.zip acme"]);
    let machine = machine.file("app.py", format!("{SESSION}import acme, util\n"));
    assert_finds(&machine, &line, WARNING, &["zip -r acme.zip acme", "--py-files acme.zip,util.py"]);
    assert_sound(
        &machine.file("app.py", format!("{SESSION}try:\n  import util\nexcept ImportError:\n  pass\n")),
        &line,
    );
}

#[test]
fn a_python_may_lie_behind_a_link_or_in_the_image() {
    let machine = machine("4.3.0")
        .file("linked.tgz", tar(&["bin", "usr/bin/python"], 0))
        .file("data.zip", zip(&["rates.csv"]))
        .env("PYSPARK_PYTHON", "./env/bin/python");
    assert_sound(&machine, &format!("{CLUSTER_MODE} --archives linked.tgz#env app.py"));
    assert_sound(&machine, &format!("{POD} --archives data.zip#data app.py"));
    assert_finds(&machine, &format!("{POD} --archives linked.tgz#other app.py"), WARNING, &["./other/usr/bin/python"]);
}

#[test]
fn a_session_that_python_starts_has_a_driver_of_its_own() {
    let machine = machine("4.3.0").script("new/python3.12", "").env("PYSPARK_DRIVER_PYTHON", "new/python3.12");
    assert_sound(&machine, "pyspark-shell");
    assert_sound(&machine, "--conf spark.pyspark.python=/none/python pyspark-shell");
    let machine = machine.file("env.tgz", tar(&["bin/python", "lib/python3.13/os.py"], 0));
    let machine = machine.env("PYSPARK_PYTHON", "./env/bin/python");
    assert_sound(&machine, "--master yarn --archives env.tgz#env pyspark-shell");
    let line = "--master yarn --archives env.tgz#other pyspark-shell";
    assert_finds(&machine, line, WARNING, &["export PYSPARK_PYTHON=./other/bin/python"]);
}

#[test]
fn a_python_on_this_machine_is_not_on_yarns_nodes() {
    let machine = machine("4.3.0").file("env.tar.gz", tar(&["bin/python"], 0));
    let here = machine.path("venv/bin/python3").display().to_string();
    let line = |options: &str| format!("{CLUSTER_MODE} {options} app.py");
    let by_key = assert_finds(&machine, &line(&format!("--conf spark.pyspark.python={here}")), WARNING, &["nodes"]);
    let machine = machine.env("PYSPARK_PYTHON", &here);
    let by_variable = assert_finds(&machine, &line(""), WARNING, &["is a path on this machine"]);
    assert_data_eq!(
        format!("{by_key}\n{by_variable}"),
        str![[r#"
pack the environment with conda-pack or venv-pack, add --archives 'env.tar.gz#env', and --conf spark.pyspark.python=./env/bin/python; if every node has this path, give it only as --conf spark.yarn.appMasterEnv.PYSPARK_PYTHON=[ROOT]/venv/bin/python3
pack the environment with conda-pack or venv-pack, add --archives 'env.tar.gz#env', and export PYSPARK_PYTHON=./env/bin/python; if every node has this path, give it only as --conf spark.yarn.appMasterEnv.PYSPARK_PYTHON=[ROOT]/venv/bin/python3
"#]]
    );

    assert_sound(&machine, &line(&format!("--conf spark.yarn.appMasterEnv.PYSPARK_PYTHON={here}")));
    assert_sound(&machine, &line("--archives env.tar.gz#env --conf spark.pyspark.python=./env/bin/python"));
    let machine = machine.env("PYSPARK_PYTHON", "./env/bin/python");
    assert_sound(&machine, &line("--archives env.tar.gz#env"));
    let machine = machine.env("PYSPARK_PYTHON", "/bin/sh");
    assert_sound(&machine, &line(""));
    assert_finds(&machine.env("PYSPARK_DRIVER_PYTHON", &here), &line(""), WARNING, &["unset PYSPARK_DRIVER_PYTHON"]);
}

#[test]
fn an_import_in_a_docstring_is_no_import() {
    let source = "\"\"\"Use it so:\n\nimport util\nfrom util import clean\n\"\"\"\nprint('hello')\n";
    assert_sound(&machine("4.3.0").file("util.py", "").file("app.py", source), &format!("{CLUSTER_MODE} app.py"));
}
