//! All that a launch would run on, for `sparkrig doctor`.

use crate::base::error::Error;
use crate::runtime::class_path::ClassPath;
use crate::runtime::java::Java;
use crate::runtime::library::{self, Library};
use crate::runtime::python::Python;
use crate::runtime::{Runtime, Service};

pub struct Report {
    pub java: Option<Java>,
    /// The driver's interpreter and the workers', each by its name and as this machine has it.
    pub pythons: [(String, Option<Python>); 2],
    /// `None` where Spark's jars cannot be seen.
    pub provided: Option<Provided>,
    /// Why Spark could not start.
    pub errors: Vec<Error>,
    /// What would stop only some launches, or was not seen.
    pub notes: Vec<String>,
}

pub struct Provided {
    pub file_systems: Vec<String>,
    pub formats: Vec<String>,
    pub drivers: Vec<String>,
    pub absent: Vec<&'static Library>,
}

impl Report {
    pub fn of(runtime: Runtime) -> Self {
        let install = runtime.install;
        let java = runtime.java();
        let names = [runtime.driver_python().name, runtime.worker_python().name];
        let pythons = names.map(|name| (name.to_owned(), runtime.python(name)));
        let mut errors = Vec::new();
        let mut notes = Vec::new();
        if install.launcher.is_none() {
            errors
                .push(Error::new("no spark-submit was found").fix("put Spark's bin folder on PATH, or set SPARK_HOME"));
        } else if !install.shows_runtime() {
            notes.push("a script in front of Spark may choose other jars, Java or Python".to_owned());
        } else {
            errors.extend(spark_error(runtime));
            errors.extend(runtime.java_error(java.as_ref()));
            notes.extend(python_note(runtime, &pythons[0]));
        }
        let path = ClassPath::new(runtime, None);
        let provided = path.shows_system().then(|| Provided {
            file_systems: path.provided(Service::FileSystem),
            formats: path.provided(Service::Format),
            drivers: path.provided(Service::Driver),
            absent: library::all().iter().filter(|it| !path.brings(it) && !path.has(&it.class)).collect(),
        });
        Self { java, pythons, provided, errors, notes }
    }
}

fn spark_error(runtime: Runtime) -> Option<Error> {
    let install = runtime.install;
    let home = install.home.as_ref()?;
    // A Spark that was built from its source keeps its jars in `assembly`.
    if !install.reaches_sparks_script || !runtime.machine.list(&home.join("assembly")).is_empty() {
        None
    } else if install.scala().is_none() {
        let error = Error::new(format!("{} has no jars of Spark's", home.display()));
        Some(error.fix("set SPARK_HOME to the folder that holds Spark's bin and jars, or unset it"))
    } else if install.hadoop().is_none() && !ClassPath::new(runtime, None).has("org.apache.hadoop.fs.FileSystem") {
        let error = Error::new("this Spark was built without Hadoop, and the class path has none");
        Some(error.fix("export SPARK_DIST_CLASSPATH=$(hadoop classpath)"))
    } else {
        None
    }
}

fn python_note(runtime: Runtime, (name, python): &(String, Option<Python>)) -> Option<String> {
    let Some(python) = python else {
        return Some(format!("PySpark cannot start, since {name} is not on this machine"));
    };
    Some(format!("PySpark needs Python {} or newer", runtime.needed_python(python.version?)?))
}
