//! Works out a launcher's home, version and conf folder, without running anything.

use std::fs;
use std::path::{Path, PathBuf};

use super::launcher::{script, sourced_file};
use super::spark_env;
use crate::core::common::env::Env;
use crate::core::spark::install::{Detachment, Install, Jars};
use crate::core::spark::wrapper::Wrapper;

const MOST_SCRIPTS_IN_FRONT: usize = 4;

pub fn locate(launcher: Option<PathBuf>, env: &Env) -> Install {
    let names_conf_dir = env.path("SPARK_CONF_DIR").is_some();
    let (mut env, mut is_opaque) = (env.clone(), false);
    // `spark-env.sh` was given the scripts' variables, and what it made of them stands.
    let has_exports = spark_env::has_run(&env);
    let mut install = Install { launcher, ..Install::default() };
    let mut last = install.launcher.clone();
    for scripts_read in 0.. {
        let Some(path) = last.clone() else { break };
        let mut text = script(&path).unwrap_or_default();
        let is_sparks = text.contains("/find-spark-home");
        if is_sparks {
            let is_unchanged = only_calls_spark_class(&text);
            install.is_stock = !install.is_wrapped;
            install.reaches_sparks_script = !is_opaque;
            install.is_plain_submit_script = last == install.launcher && is_unchanged;
            if is_unchanged || !path.ends_with("spark-submit") {
                break;
            }
            // A site may have edited Spark's own script.
            text = text.lines().filter(|line| !line.contains("/find-spark-home")).collect::<Vec<_>>().join("\n");
        }
        if scripts_read > MOST_SCRIPTS_IN_FRONT {
            is_opaque = true;
            break;
        }
        let mut wrapper = Wrapper::read(&text, &env, &sourced_file);
        if has_exports {
            wrapper.exports.retain(|name, _| env.raw(name).is_none());
        }
        wrapper.exports.iter().for_each(|(name, value)| env.set(name, value));
        if text.contains("pyenv") && text.contains("exec \"$program\"") {
            last = env.path("PYENV_ROOT").and_then(|root| pyenv_target(&path, root, &env));
            install.is_wrapped |= last.is_none();
            continue;
        }
        is_opaque |= wrapper.is_opaque;
        let target = wrapper.target.take();
        let is_relative = target.as_ref().is_some_and(|target| target.is_relative() && target.iter().count() > 1);
        let has_unknown_target = wrapper.has_unknown_target || is_relative;
        let target = target.filter(|target| target.is_absolute() && !is_sparks);
        if !is_sparks {
            // Whatever stands in a Spark home's own `bin`, and leads nowhere else, is that Spark's launcher.
            let stands_apart = target.is_some() || home_of(&path).is_none();
            install.is_wrapped |= stands_apart || wrapper.is_opaque;
            is_opaque |= stands_apart && has_unknown_target;
        }
        add_script(&mut install, wrapper, &text);
        match target {
            Some(target) => last = Some(target),
            None => break,
        }
    }
    install.home = env.path("SPARK_HOME").map(Path::to_owned).or_else(|| home_of(&last?));
    if let Some(home) = &install.home {
        install.jars = Jars::new(home.join("jars"), file_names);
        install.release = release(home, &install.jars);
    }
    // Behind a script that was not understood, only the user can say where the site's files are.
    if names_conf_dir || !is_opaque {
        let usual_conf = install.home.as_ref().map(|home| home.join("conf"));
        install.conf_dir = env.path("SPARK_CONF_DIR").map(Path::to_owned).or(usual_conf);
    }
    install
}

fn add_script(install: &mut Install, wrapper: Wrapper, text: &str) {
    install.detachment = install.detachment.max(Detachment::of(text));
    install.adds_options |= wrapper.adds_options;
    install.adds_master |= wrapper.adds_master;
    install.adds_properties_file |= wrapper.adds_properties_file;
    // A variable that cannot be read hides as much as an option does. Those of `spark-env.sh` are seen when it runs.
    if !text.contains("spark-env.sh") {
        install.adds_options |= wrapper.computes_master() || wrapper.computes_size();
        install.adds_master |= wrapper.computes_master();
    }
    install.exports.extend(wrapper.exports);
    // A script that loads `spark-env.sh` as Spark does will skip it, and so computes nothing from it.
    if !text.contains("SPARK_ENV_LOADED") && !text.contains("load-spark-env.sh") {
        install.computed_exports.extend(wrapper.computed_exports);
        install.setup_files.extend(wrapper.setup_files);
        install.has_unknown_environment |= wrapper.is_opaque || wrapper.computes_inline;
    }
}

/// Whether a script does no more than find Spark's home, fix Python's hash seed and call `spark-class`.
fn only_calls_spark_class(script: &str) -> bool {
    let mut lines = script.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let is_known = |line: &str| {
        line == "fi"
            || ["-z \"${SPARK_HOME}\"", "/find-spark-home", "PYTHONHASHSEED=0"].iter().any(|part| line.contains(part))
    };
    lines.next_back().is_some_and(|last| last.ends_with(".SparkSubmit \"$@\"")) && lines.all(is_known)
}

pub fn home_of(launcher: &Path) -> Option<PathBuf> {
    let launcher = launcher.canonicalize().ok()?;
    let (bin, above) = (launcher.parent()?, launcher.parent()?.parent()?);
    let is_home = |home: &Path| ["jars", "RELEASE", "assembly"].iter().any(|part| home.join(part).exists());
    if !bin.join("find_spark_home.py").exists() {
        return is_home(above).then(|| above.to_owned());
    }
    // pip puts the scripts in the environment's `bin`, away from the package.
    let pythons = ["lib", "lib64"].into_iter().flat_map(|lib| fs::read_dir(above.join(lib))).flatten().flatten();
    let pythons =
        pythons.filter(|entry| entry.file_name().to_string_lossy().starts_with("python")).map(|entry| entry.path());
    let packages = pythons
        .flat_map(|python| ["site-packages", "dist-packages"].map(|packages| python.join(packages)))
        .chain([above.to_owned()]);
    let mut homes: Vec<PathBuf> =
        packages.filter_map(|packages| packages.join("pyspark").canonicalize().ok()).collect();
    homes.sort();
    homes.dedup();
    // Of several Pythons' packages, which one is meant only Python could say.
    let [package] = <[PathBuf; 1]>::try_from(homes).ok()?;
    [package.join("spark-distribution"), package].into_iter().find(|home| is_home(home))
}

/// `None` for a program that is not in a `shims` folder of pyenv's.
pub fn behind_pyenv_shim(program: &Path, env: &Env) -> Option<PathBuf> {
    let root = program.parent().filter(|folder| folder.ends_with("shims"))?.parent()?;
    pyenv_target(program, root, env)
}

/// The program behind a pyenv shim, in the first of the selected versions that has it.
fn pyenv_target(shim: &Path, root: &Path, env: &Env) -> Option<PathBuf> {
    let folder = std::env::current_dir().ok()?;
    let files = folder.ancestors().map(|folder| folder.join(".python-version")).chain([root.join("version")]);
    let selected = env
        .text("PYENV_VERSION")
        .map(str::to_owned)
        .or_else(|| files.into_iter().find_map(|file| fs::read_to_string(file).ok()))?;
    let versions = selected.split([':', '\n', '\r', ' ']).filter(|version| !version.is_empty());
    versions
        .filter_map(|version| Some(root.join("versions").join(version).join("bin").join(shim.file_name()?)))
        .find(|program| program.exists())
}

/// In order, and none for a folder that cannot be listed.
pub fn file_names(folder: &Path) -> Vec<String> {
    let mut names = stored_names(folder);
    names.sort_unstable();
    names
}

/// In the file system's own order.
pub fn stored_names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
}

fn release(home: &Path, jars: &Jars) -> Option<String> {
    let word_after = |file: &str, lead: &str| {
        let text = fs::read_to_string(home.join(file)).ok()?;
        let word = text
            .split_once(lead)?
            .1
            .split([' ', '"', '\'', '\n'])
            .find(|word| word.starts_with(|c: char| c.is_ascii_digit()))?;
        Some(word.to_owned())
    };
    let from_jar = || Some(jars.version_after("spark-core_")?.split_once('-')?.1.to_owned());
    word_after("RELEASE", "Spark").or_else(|| word_after("version.py", "__version__")).or_else(from_jar)
}
