mod archives;
mod modules;

use std::path::Path;

use super::demand::is_users;
use super::launch::{Launch, conf};
use super::mistake::{Check, Mistake, Severity};
use crate::core::common::prose::{excerpt, quote};
use crate::core::runtime::Runtime;
use crate::core::runtime::python::{self, Choice, ChosenBy, PythonVersion};
use crate::core::settings::{Setting, Source};
use crate::core::spark::key;
use crate::core::spark::line::Kind;
use crate::core::spark::master::{DeployMode, Master};

pub static CHECK: Check = Check {
    name: "python-environment",
    finds: "A Python, or a Python module, that will not be where PySpark looks for it:\n\n\
            - an interpreter that is not there, or is too old for this Spark;\n\
            - a driver and workers on different minor versions;\n\
            - a `PYSPARK_PYTHON` that does not match a shipped archive's `#name` or its contents;\n\
            - a `PYSPARK_PYTHON` that is set in a way that this mode ignores;\n\
            - a zip in `--py-files` whose packages are not at its root, or a tar file there;\n\
            - a local module that the application imports and cluster mode does not ship.\n\n\
            [The runtime](runtime.md) says when it stays silent.",
    wrong: "--master yarn --conf spark.executorEnv.PYSPARK_PYTHON=/opt/etl/bin/python app.py",
    right: "--master yarn --conf spark.pyspark.python=/opt/etl/bin/python \
            --conf spark.pyspark.driver.python=python3 app.py",
    with: None,
    find,
};

/// Chooses the Python of SQL's functions.
const SQL_KEY: &str = "spark.sql.execution.pyspark.python";

fn find(launch: &Launch) -> Vec<Mistake> {
    let Some(runtime) = launch.runtime() else { return Vec::new() };
    if !launch.line().kind.is_python() || !launch.is_certain(&key::MASTER) {
        return Vec::new();
    }
    let mut mistakes = modules::mistakes(launch, &runtime);
    mistakes.extend(modules::tar_file(launch));
    if runtime.install.launcher.is_none() {
        return mistakes;
    }
    if launch.line().kind == Kind::PythonShell && launch.line().application().is_some() {
        mistakes.extend(workers_of_session(launch, &runtime));
    } else {
        mistakes.extend(driver(launch, &runtime).or_else(|| workers(launch, &runtime)));
    }
    mistakes
}

/// `PYSPARK_PYTHON=python3.9`.
fn cite(launch: &Launch, choice: Choice) -> String {
    match choice.by {
        ChosenBy::Setting(setting) => launch.cite(setting),
        ChosenBy::Variable(name) => format!("{name}={}", excerpt(&launch.redactor.value(name, choice.name))),
        ChosenBy::Default => format!("{} (Spark's default)", choice.name),
    }
}

/// How to choose another interpreter in the way that this one was chosen.
fn choose(launch: &Launch, choice: Choice, name: &str) -> String {
    match choice.by {
        ChosenBy::Setting(setting) => launch.revalued(setting, name),
        ChosenBy::Variable(variable) => format!("export {variable}={}", quote(name)),
        ChosenBy::Default => format!("export {}={}", python::VARIABLE, quote(name)),
    }
}

fn mistake(severity: Severity, choice: Choice, message: String, fix: String) -> Mistake {
    let mistake = Mistake::new(severity, message, fix);
    if let ChosenBy::Setting(setting) = choice.by { mistake.keyed(&setting.key) } else { mistake }
}

/// An interpreter on `PATH` that suits this Spark, by the name that finds it.
fn suitable(runtime: &Runtime) -> String {
    let oldest = runtime.stock().map_or(8, |stock| stock.oldest_python);
    let names = ["python3".to_owned()].into_iter().chain((oldest..oldest + 5).map(|minor| format!("python3.{minor}")));
    let suits = |name: &String| runtime.python(name).is_some_and(|it| it.version >= Some(PythonVersion(3, oldest)));
    names.into_iter().find(suits).unwrap_or_else(|| format!("/PATH/TO/python3.{oldest}"))
}

fn driver(launch: &Launch, runtime: &Runtime) -> Option<Mistake> {
    let (choice, is_shell) = (runtime.driver_python(), launch.line().kind == Kind::PythonShell);
    // A shell splits the name into words.
    let is_started = !is_shell || !choice.name.contains(' ');
    // Spark fills in `${...}` in a setting.
    if !runtime.is_known() || choice.name.contains("${") || !is_started || !runtime.install.reaches_sparks_script {
        return None;
    }
    let cited = cite(launch, choice);
    let Some(python) = runtime.python(choice.name) else {
        let (message, fix) = if archives::leads_into_one(launch, choice.name) {
            let fix = match choice.by {
                ChosenBy::Setting(_) => conf(python::DRIVER_KEY, &suitable(runtime)),
                _ => format!("export {}={}", python::DRIVER_VARIABLE, suitable(runtime)),
            };
            (format!("the driver starts on this machine, where {cited} is not unpacked"), fix)
        } else {
            (
                format!("the driver's Python, {cited}, is not on this machine"),
                choose(launch, choice, &suitable(runtime)),
            )
        };
        return Some(mistake(Severity::Breaks, choice, message, fix));
    };
    if !is_shell && python.program.file_name().is_some_and(|name| name.to_string_lossy().starts_with("jupyter")) {
        let message = format!("{cited} is for the pyspark shell, and cannot run an application");
        return Some(mistake(Severity::Breaks, choice, message, choose(launch, choice, &suitable(runtime))));
    }
    too_old(launch, runtime, choice, python.version?)
}

fn workers(launch: &Launch, runtime: &Runtime) -> Option<Mistake> {
    // The application can choose them through `os.environ` or its context.
    let is_chosen_in_code =
        ["\"PYSPARK_PYTHON\"", "'PYSPARK_PYTHON'", "pythonExec"].iter().any(|it| launch.mentions_in_code(it));
    if is_chosen_in_code || launch.winner(SQL_KEY).is_some() {
        return None;
    }
    let choice = runtime.worker_python();
    if let Some(mistake) = ignored_choice(launch, runtime, choice) {
        return Some(mistake);
    }
    let version = if launch.has_executors() {
        match archives::version(launch, runtime, choice) {
            Ok(version) => version.or_else(|| PythonVersion::in_name(Path::new(choice.name))),
            Err(mistake) => return Some(*mistake),
        }
    } else if choice.name == runtime.driver_python().name || archives::leads_into_one(launch, choice.name) {
        None
    } else if let Some(python) = runtime.python(choice.name) {
        python.version
    } else if runtime.install.reaches_sparks_script {
        let message = format!("the workers' Python, {}, is not on this machine", cite(launch, choice));
        return Some(mistake(Severity::Breaks, choice, message, choose(launch, choice, runtime.driver_python().name)));
    } else {
        None
    };
    other_version(launch, runtime, choice, version?).or_else(|| too_old(launch, runtime, choice, version?))
}

/// A session that plain Python starts has a driver that we do not know, and only the variable chooses its workers.
fn workers_of_session(launch: &Launch, runtime: &Runtime) -> Option<Mistake> {
    let choice = runtime.python_by_variable(python::VARIABLE)?;
    if !launch.has_executors() || launch.winner(SQL_KEY).is_some() {
        return None;
    }
    match archives::version(launch, runtime, choice) {
        Ok(version) => too_old(launch, runtime, choice, version?),
        Err(mistake) => Some(*mistake),
    }
}

fn too_old(launch: &Launch, runtime: &Runtime, choice: Choice, version: PythonVersion) -> Option<Mistake> {
    let oldest = runtime.needed_python(version)?;
    let (cited, spark) = (cite(launch, choice), launch.version());
    let message = format!("{cited} is Python {version}, and Spark {spark} needs {oldest} or newer");
    let fix = if archives::leads_into_one(launch, choice.name) {
        format!("pack an environment with Python {oldest} or newer")
    } else {
        choose(launch, choice, &suitable(runtime))
    };
    runtime.runs_this_spark().then(|| mistake(Severity::Breaks, choice, message, fix))
}

fn other_version(launch: &Launch, runtime: &Runtime, workers: Choice, version: PythonVersion) -> Option<Mistake> {
    let driver = runtime.driver_python();
    let drivers = if runtime.is_known() {
        runtime.python(driver.name)?.version?
    } else {
        PythonVersion::in_name(Path::new(driver.name))?
    };
    if drivers == version {
        return None;
    }
    let message = format!(
        "the driver has Python {drivers}, from {}, and the workers have {version}, from {}; PySpark refuses that",
        cite(launch, driver),
        cite(launch, workers)
    );
    let fix = if launch.has_executors() {
        format!("give the driver Python {version} too, with {}", conf(python::DRIVER_KEY, &format!("python{version}")))
    } else {
        choose(launch, workers, driver.name)
    };
    Some(mistake(Severity::Breaks, workers, message, fix))
}

/// A setting that names another Python than the one that the workers get.
fn ignored_choice(launch: &Launch, runtime: &Runtime, choice: Choice) -> Option<Mistake> {
    let is_same = |name: &str| {
        let real = |name| runtime.python(name).map(|python| runtime.machine.real_path(&python.program));
        let is_same_file = || runtime.is_known() && real(name).is_some_and(|path| Some(path) == real(choice.name));
        name.trim_start_matches("./") == choice.name.trim_start_matches("./") || is_same_file()
    };
    let is_client = runtime.target.mode == DeployMode::Client;
    let reason = |setting: &Setting| match &*setting.key {
        "spark.executorEnv.PYSPARK_PYTHON" => Some("the driver chooses the workers' Python"),
        "spark.yarn.appMasterEnv.PYSPARK_PYTHON" if is_client && runtime.target.master == Master::Yarn => {
            Some("in client mode the driver does not get that variable")
        }
        python::KEY if setting.source == Source::Code => Some("spark-submit has read that key already"),
        _ => None,
    };
    let (setting, reason) = launch
        .written()
        .filter(|it| is_users(it))
        .find_map(|it| Some((it, reason(it)?)).filter(|(it, _)| !is_same(&it.value)))?;
    // A cluster's image or its nodes may give the driver the same variable.
    if !is_client && matches!(choice.by, ChosenBy::Default) && runtime.target.master != Master::Yarn {
        return None;
    }
    let message =
        format!("{} is ignored, since {reason}; the workers run {}", launch.cite(setting), cite(launch, choice));
    let mut fix = conf(python::KEY, &launch.redactor.value(&setting.key, &setting.value));
    // That key is the driver's too, unless the driver has its own.
    if is_client && runtime.submitted(python::DRIVER_KEY).is_none() && runtime.python(&setting.value).is_none() {
        fix = format!("{fix} {}", conf(python::DRIVER_KEY, runtime.driver_python().name));
    }
    Some(Mistake::new(Severity::Doubtful, message, format!("replace it with {fix}")).about(setting))
}
