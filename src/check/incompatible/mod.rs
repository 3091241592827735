mod versions;

use super::draft::{Check, Draft};
use super::launch::Launch;
use crate::base::prose::{excerpt, quote};
use crate::runtime::class_file::ClassFile;
use crate::runtime::class_path::{ClassPath, ClassPathItem, Role, file_of};
use crate::runtime::java::Java;
use crate::runtime::{Runtime, Service, contents, library};
use crate::spark::line::Kind;

pub static CHECK: Check = Check {
    name: "incompatible",
    finds: "Parts of the runtime that do not fit each other:\n\n\
            - a jar or a package for another Scala, or for another Spark;\n\
            - `hadoop-aws` or `hadoop-azure` in another version than Spark's Hadoop;\n\
            - two versions of one library;\n\
            - no Java, or a Java that this Spark cannot run on;\n\
            - classes that were compiled for a newer Java;\n\
            - a fat jar that kept the signature files of a jar inside it.\n\n\
            [The runtime](runtime.md) says when it stays silent.",
    wrong: "--packages org.apache.spark:spark-avro_2.12:3.5.10 app.py",
    right: "--packages org.apache.spark:spark-avro_2.13:4.3.0 app.py",
    with: None,
    find,
};

fn find(launch: &Launch) -> Vec<Draft> {
    launch.with_class_path(|path| {
        let runtime = &path.runtime;
        let is_seen = is_java_seen(runtime);
        let java = if is_seen { runtime.java() } else { None };
        let mut drafts = Vec::new();
        if is_seen {
            drafts.extend(unsuitable_java(launch.line.kind, runtime, java.as_ref()));
        }
        let named = launch.demands().into_iter().filter(|demand| demand.service.is_none());
        let named: Vec<String> = named.map(|demand| demand.name).collect();
        let mut sound = Vec::new();
        let entries = path.users_and(&launch.used_libraries());
        let java = if drafts.is_empty() { java.and_then(|java| java.version()) } else { None };
        for entry in entries {
            let main_class = if matches!(entry.role, Role::Application) { launch.main_class(path) } else { None };
            // What is wrong first with a jar is often the cause of the rest.
            let draft = versions::mismatch(launch, path, entry, main_class.as_deref())
                .or_else(|| stale_signature(launch, path, entry))
                .or_else(|| newer_classes(launch, path, entry, main_class.as_deref(), java?))
                .or_else(|| other_sparks_classes(launch, path, entry, main_class.iter().chain(&named)));
            match draft {
                Some(draft) => drafts.push(draft.about_entry(entry)),
                None => sound.push(entry),
            }
        }
        drafts.extend(versions::duplicates(launch, path, &sound));
        drafts
    })
}

/// Only Spark's own script is known to take the Java on `PATH`.
fn is_java_seen(runtime: &Runtime) -> bool {
    runtime.is_known() && (runtime.env.path("JAVA_HOME").is_some() || runtime.install.reaches_sparks_script)
}

fn unsuitable_java(kind: Kind, runtime: &Runtime, java: Option<&Java>) -> Option<Draft> {
    // From Spark 4, `pyspark` offers to install a Java.
    if java.is_none() && runtime.env.path("JAVA_HOME").is_none() && kind == Kind::PythonShell {
        return None;
    }
    let error = runtime.java_error(java)?;
    Some(Draft::breaks(error.to_string(), error.fix.unwrap_or_default()))
}

fn stale_signature(launch: &Launch, path: &ClassPath, entry: &ClassPathItem) -> Option<Draft> {
    let signature = excerpt(&contents::stale_signature(path.jar(entry)?)?);
    let cited = launch.cite_entry(entry);
    let message = format!("{cited} holds {signature}, the signature of another jar, so Java refuses its classes");
    let file = quote(&entry.path.as_ref()?.to_string_lossy());
    let signatures = "'META-INF/*.SF' 'META-INF/*.RSA' 'META-INF/*.DSA' 'META-INF/*.EC'";
    Some(Draft::breaks(message, format!("zip -d {file} {signatures}, or leave these out in its build")))
}

fn newer_classes(
    launch: &Launch,
    path: &ClassPath,
    entry: &ClassPathItem,
    main: Option<&str>,
    java: u16,
) -> Option<Draft> {
    let jar = path.jar(entry)?;
    // A fat jar may hold classes that the application never loads, so its main class stands for it.
    let classes = main.map_or_else(|| jar.samples().classes, |main| vec![file_of(main)]);
    let needed_by = |file: &String| Some(ClassFile::parse(&jar.read(file)?)?.java).filter(|&needed| needed > java);
    let needed = classes.iter().map(needed_by).collect::<Option<Vec<_>>>()?.into_iter().min()?;
    if main.is_some_and(|main| path.is_hidden(main, entry)) {
        return None;
    }
    let cited = launch.cite_entry(entry);
    let message = format!("{cited} was compiled for Java {needed}, and Spark will run on Java {java}");
    let mut fix = format!("use a build of it for Java {java}, as javac --release {java} makes");
    if path.runtime.stock().is_some_and(|stock| needed <= stock.newest_java) {
        fix += &format!(", or set JAVA_HOME to Java {needed}");
    }
    Some(Draft::breaks(message, fix))
}

/// Knows a jar for another Spark whatever its name is: a class that is certain to be loaded extends one that is gone.
fn other_sparks_classes<'a, 'c>(
    launch: &Launch,
    path: &ClassPath<'a>,
    entry: &ClassPathItem<'a>,
    named: impl Iterator<Item = &'c String>,
) -> Option<Draft> {
    let jar = path.jar(entry)?;
    // Spark loads all formats together.
    let formats = path.providers_in(entry, Service::Format).into_iter().map(|provider| provider.class);
    let is_missing =
        |name: &String| name.starts_with("org.apache.spark.") && library::of_class(name).is_none() && !path.has(name);
    let mut loaded = named.filter(|class| jar.has(&file_of(class))).cloned().chain(formats).peekable();
    if loaded.peek().is_none() || !path.would_show(None) {
        return None;
    }
    let (class, missing) = loaded.find_map(|class| {
        let bytes = path.find(&class)?;
        let supertypes = ClassFile::parse(&bytes)?.supertypes();
        let missing = supertypes.iter().map(|name| name.replace('/', ".")).find(is_missing)?;
        Some((excerpt(&class), excerpt(&missing)))
    })?;
    let cited = launch.cite_entry(entry);
    let version = launch.version();
    let message =
        format!("{cited} was built for another Spark: its class {class} needs {missing}, which Spark {version} lacks");
    let fix = match entry.artifact.library() {
        Some(library) => launch.replace_library(entry, library),
        None => format!("use a build of it for Spark {version}"),
    };
    Some(Draft::breaks(message, fix))
}
