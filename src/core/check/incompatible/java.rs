//! Whether this machine's Java can run Spark and the launch's classes.

use super::Subject;
use crate::core::check::launch::Launch;
use crate::core::check::mistake::{Mistake, Severity};
use crate::core::common::prose::excerpt;
use crate::core::runtime::Runtime;
use crate::core::runtime::class_file::ClassFile;
use crate::core::runtime::class_path::{ClassPath, file_of};
use crate::core::spark::line::Kind;

/// The version of the driver's Java, where it is known. It is a mistake if Spark cannot run on it.
pub fn version(launch: &Launch, runtime: &Runtime) -> Result<Option<u16>, Box<Mistake>> {
    let has_home = runtime.env.path("JAVA_HOME").is_some();
    // Only Spark's own script is known to take the Java on `PATH`.
    if !runtime.is_known() || !has_home && !runtime.install.reaches_sparks_script {
        return Ok(None);
    }
    let java = runtime.java();
    // From Spark 4, `pyspark` offers to install a Java.
    if java.is_none() && !has_home && launch.line().kind == Kind::PythonShell {
        return Ok(None);
    }
    match runtime.java_fault(java.as_ref()) {
        Some(fault) => {
            let severity = if fault.stops_launcher { Severity::Refused } else { Severity::Breaks };
            Err(Box::new(Mistake::new(severity, fault.message, fault.fix)))
        }
        None => Ok(java.and_then(|java| java.version())),
    }
}

pub fn newer_classes(launch: &Launch, path: &ClassPath, subject: &Subject, java: u16) -> Option<Mistake> {
    let jar = path.jar(subject.entry)?;
    let needed_by = |class: &String| {
        let needed = ClassFile::parse(&jar.read(&file_of(class))?)?.java;
        (needed > java && !path.is_hidden(class, subject.entry)).then_some(needed)
    };
    let cited = launch.cite_entry(subject.entry);
    let (what, needed, severity) = match subject.loaded.iter().find_map(|class| Some((class, needed_by(class)?))) {
        Some((class, needed)) => {
            let severity = if subject.main_class == Some(class) { Severity::Refused } else { Severity::Breaks };
            (format!("{} in {cited}", excerpt(class)), needed, severity)
        }
        // A fat jar may hold classes that the application never loads.
        None if subject.main_class.is_some() => return None,
        None => (cited, subject.contents.as_ref()?.java_above(java)?, Severity::Breaks),
    };
    let message = format!("{what} was compiled for Java {needed}, and Spark will run on Java {java}");
    let mut fix = format!("use a build of it for Java {java}, as javac --release {java} makes");
    if path.runtime.stock().is_some_and(|stock| needed <= stock.newest_java) {
        fix += &format!(", or set JAVA_HOME to Java {needed}");
    }
    Some(Mistake::new(severity, message, fix))
}
