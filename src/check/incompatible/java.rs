//! Whether this machine's Java can run Spark and the launch's classes.

use super::subject::Subject;
use crate::base::prose::excerpt;
use crate::check::draft::{Draft, Severity};
use crate::check::launch::Launch;
use crate::runtime::Runtime;
use crate::runtime::class_file::ClassFile;
use crate::runtime::class_path::{ClassPath, file_of};
use crate::spark::line::Kind;

/// Only Spark's own script is known to take the Java on `PATH`.
fn is_seen(runtime: &Runtime) -> bool {
    runtime.is_known() && (runtime.env.path("JAVA_HOME").is_some() || runtime.install.reaches_sparks_script)
}

/// Of the driver's Java, where it is known.
pub fn version(runtime: &Runtime) -> Option<u16> {
    if is_seen(runtime) { runtime.java()?.version() } else { None }
}

pub fn unsuitable(launch: &Launch, runtime: &Runtime) -> Option<Draft> {
    let java = is_seen(runtime).then(|| runtime.java())?;
    // From Spark 4, `pyspark` offers to install a Java.
    if java.is_none() && runtime.env.path("JAVA_HOME").is_none() && launch.line().kind == Kind::PythonShell {
        return None;
    }
    let error = runtime.java_fault(java.as_ref())?;
    Some(Draft::new(Severity::Breaks, error.to_string(), error.fix.unwrap_or_default()))
}

pub fn newer_classes(launch: &Launch, path: &ClassPath, subject: &Subject, java: u16) -> Option<Draft> {
    let jar = path.jar(subject.entry)?;
    let needed_by = |class: &String| {
        let needed = ClassFile::parse(&jar.read(&file_of(class))?)?.java;
        (needed > java && !path.is_hidden(class, subject.entry)).then_some(needed)
    };
    let cited = launch.cite_entry(subject.entry);
    let (what, needed) = match subject.loaded.iter().find_map(|class| Some((class, needed_by(class)?))) {
        Some((class, needed)) => (format!("{} in {cited}", excerpt(class)), needed),
        // A fat jar may hold classes that the application never loads.
        None if subject.main_class.is_some() => return None,
        None => (cited, subject.contents.as_ref()?.java_above(java)?),
    };
    let message = format!("{what} was compiled for Java {needed}, and Spark will run on Java {java}");
    let mut fix = format!("use a build of it for Java {java}, as javac --release {java} makes");
    if path.runtime.stock().is_some_and(|stock| needed <= stock.newest_java) {
        fix += &format!(", or set JAVA_HOME to Java {needed}");
    }
    Some(Draft::new(Severity::Breaks, message, fix))
}
