//! The class that `spark-submit` starts.

use crate::core::check::launch::Launch;
use crate::core::check::libraries::application;
use crate::core::check::mistake::{Mistake, Severity};
use crate::core::common::prose::{excerpt, listed, nearest, quote};
use crate::core::runtime::class_file::ClassFile;
use crate::core::runtime::class_path::{ClassPath, file_of};
use crate::core::runtime::{Jar, contents};

const MOST_SUPERCLASSES: usize = 20;
/// Each is unpacked to see whether it has a `main`.
const MOST_CANDIDATES: usize = 300;
const MOST_NAMED: usize = 5;

pub fn mistake(launch: &Launch, path: &ClassPath) -> Option<Mistake> {
    let entry = application(path)?;
    let (jar, file) = (path.jar(entry)?, launch.cite_entry(entry));
    let certain = if path.runtime.is_known() { Severity::Refused } else { Severity::Breaks };
    let (class, severity, message) = match launch.main_class(path) {
        None => (String::new(), certain, format!("the line has no --class, and the manifest of {file} names no class")),
        Some(class) => {
            let shown = excerpt(&launch.redactor.text(&class));
            let (severity, message) = if jar.has(&file_of(&class)) && !class.contains('/') {
                let fault = if is_damaged(jar, &class) { "is damaged" } else { fault_of_main(path, jar, &class)? };
                if path.is_hidden(&class, entry) {
                    return None;
                }
                (certain, format!("the main class {shown} {fault}"))
            } else {
                (absence(path, &class)?, format!("the main class {shown} is not in {file}"))
            };
            (class, severity, message)
        }
    };
    let fix = match &meant(jar, &class)[..] {
        _ if jar.has(&file_of(&class)) && is_damaged(jar, &class) => "build or download the jar again".into(),
        _ if jar.has(&format!("BOOT-INF/classes/{}", file_of(&class))) => {
            "build a plain or shaded jar; Spring Boot's has the class under BOOT-INF, where Spark does not look".into()
        }
        [meant] => format!("--class {}", quote(meant)),
        [] if jar.has(&file_of(&class)) => "give it a public static main(String[]); in Scala, make it an object".into(),
        [] => "name the class with its package, and check that the build puts it in this jar".into(),
        several => {
            let names = listed(several.iter().take(MOST_NAMED).map(|class| excerpt(class)));
            format!("give --class a class that has a main method, such as {names}")
        }
    };
    Some(Mistake::new(severity, message, fix).in_words())
}

/// How sure we are that a class which is not in the application's jar is nowhere else.
fn absence(path: &ClassPath, class: &str) -> Option<Severity> {
    if path.has(class) && !class.contains('/') || !path.has_read_all_brought() {
        None
    } else if path.would_show(None) {
        Some(Severity::Refused)
    } else {
        // The cluster's own class path is not ours to see. It holds Spark and its libraries, and seldom a job.
        (!class.starts_with("org.apache.") && !class.starts_with("io.delta.")).then_some(Severity::Breaks)
    }
}

fn is_damaged(jar: &dyn Jar, class: &str) -> bool {
    jar.read(&file_of(class)).as_deref().and_then(ClassFile::parse).and_then(|class| class.methods()).is_none()
}

fn fault_of_main(path: &ClassPath, jar: &dyn Jar, class: &str) -> Option<&'static str> {
    let mut bytes = jar.read(&file_of(class));
    for _ in 0..MOST_SUPERCLASSES {
        let class = ClassFile::parse(bytes.as_deref()?)?;
        if let Some(main) = class.main() {
            return (!main.is_static()).then_some("has a main method that is not static");
        }
        match class.supertypes()[..] {
            // Spark starts its own kind of application in another way.
            ref all if all.iter().any(|name| name.starts_with("org/apache/spark/deploy/")) => return None,
            ["java/lang/Object", ..] => return Some("has no main method"),
            [parent, ..] => bytes = path.find(parent).map(|found| found.bytes),
            [] => return None,
        }
    }
    None
}

/// The class with a `main` that was most likely meant, or else all that a small jar has.
fn meant(jar: &dyn Jar, typed: &str) -> Vec<String> {
    let simple =
        |name: &str| name.trim_end_matches('$').rsplit(['.', '/', '$']).next().unwrap_or_default().to_lowercase();
    let wanted = simple([".class", ".java", ".scala"].iter().find_map(|end| typed.strip_suffix(end)).unwrap_or(typed));
    let (mut alike, mut first) = (Vec::new(), Vec::new());
    jar.each_name(&mut |name| {
        // Java does not look under folders such as `META-INF` and `BOOT-INF`.
        let Some(class) = name.strip_suffix(".class").filter(|class| !class.contains('-')) else { return };
        if alike.len() < MOST_CANDIDATES && !class.ends_with('$') && nearest(&wanted, [&*simple(class)]).is_some() {
            alike.push(class.replace('/', "."));
        }
        if first.len() <= MOST_CANDIDATES && !class.contains('$') {
            first.push(class.replace('/', "."));
        }
    });
    let has_main = |class: &String| {
        let bytes = jar.read(&file_of(class)).unwrap_or_default();
        class != typed && ClassFile::parse(&bytes).and_then(|class| class.main()).is_some_and(|main| main.is_static())
    };
    let in_manifest =
        || contents::attribute(&contents::manifest(jar), "Main-Class").map(str::to_owned).filter(has_main);
    let distance = |class: &String| (simple(class) != wanted, strsim::osa_distance(&excerpt(typed), &excerpt(class)));
    match alike.into_iter().filter(has_main).min_by_key(distance).or_else(in_manifest) {
        Some(class) => vec![class],
        None if first.len() > MOST_CANDIDATES => Vec::new(),
        None => first.into_iter().filter(has_main).collect(),
    }
}
