//! The class that `spark-submit` starts.

use crate::base::prose::{excerpt, listed, nearest, quote};
use crate::check::draft::Draft;
use crate::check::launch::Launch;
use crate::runtime::class_file::ClassFile;
use crate::runtime::class_path::{ClassPath, file_of};
use crate::runtime::{Jar, contents};

/// Each is unpacked to see whether it has a `main`.
const MAX_CANDIDATES: usize = 300;
const MAX_NAMED: usize = 5;

pub fn draft(launch: &Launch, path: &ClassPath) -> Option<Draft> {
    let entry = path.application()?;
    let jar = path.jar(entry)?;
    let file = launch.cite_entry(entry);
    let class = launch.main_class(path).unwrap_or_default();
    let shown = excerpt(&launch.redactor.text(&class));
    let is_in_jar = jar.has(&file_of(&class)) && !class.contains('/');
    let message = if class.is_empty() {
        format!("the line has no --class, and the manifest of {file} names no class")
    } else if is_in_jar {
        format!("the main class {shown} {}", why_unstartable(jar, &class).filter(|_| !path.is_hidden(&class, entry))?)
    } else if is_nowhere(path, &class) {
        format!("the main class {shown} is not in {file}")
    } else {
        return None;
    };
    let fix = match &meant(jar, &class)[..] {
        _ if jar.has(&format!("BOOT-INF/classes/{}", file_of(&class))) => {
            "build a plain or shaded jar; Spring Boot's has the class under BOOT-INF, where Spark does not look".into()
        }
        [meant] => format!("--class {}", quote(meant)),
        [] if is_in_jar => "give it a public static main(String[]); in Scala, make it an object".into(),
        [] => "name the class with its package, and check that the build puts it in this jar".into(),
        several => {
            let names = listed(several.iter().take(MAX_NAMED).map(|class| excerpt(class)));
            format!("give --class a class that has a main method, such as {names}")
        }
    };
    Some(Draft::breaks(message, fix).in_words())
}

/// Of a class that is not in the application's jar.
fn is_nowhere(path: &ClassPath, class: &str) -> bool {
    let is_elsewhere = path.has(class) && !class.contains('/');
    // The cluster's own class path is not ours to see. It holds Spark and its libraries, and seldom a job.
    let may_be_unseen = !path.would_show(None) && (class.starts_with("org.apache.") || class.starts_with("io.delta."));
    !is_elsewhere && !may_be_unseen && path.has_read_all_brought()
}

/// A class may inherit its `main`, and Spark starts its own kind of application in another way.
fn why_unstartable(jar: &dyn Jar, class: &str) -> Option<&'static str> {
    let bytes = jar.read(&file_of(class))?;
    let class = ClassFile::parse(&bytes).filter(|class| class.methods().is_some())?;
    let is_sparks = |name: &&str| name.starts_with("org/apache/spark/deploy/");
    match (class.main(), &class.supertypes()[..]) {
        (Some(main), _) => (!main.is_static()).then_some("has a main method that is not static"),
        (None, ["java/lang/Object", interfaces @ ..]) if !interfaces.iter().any(is_sparks) => {
            Some("has no main method")
        }
        (None, _) => None,
    }
}

/// The class with a `main` that was most likely meant, or else all that a small jar has.
fn meant(jar: &dyn Jar, typed: &str) -> Vec<String> {
    let simple =
        |name: &str| name.trim_end_matches('$').rsplit(['.', '/', '$']).next().unwrap_or_default().to_lowercase();
    let wanted = simple([".class", ".java", ".scala"].iter().find_map(|end| typed.strip_suffix(end)).unwrap_or(typed));
    let mut alike = Vec::new();
    let mut first = Vec::new();
    jar.each_name(&mut |name| {
        // Java does not look under folders such as `META-INF` and `BOOT-INF`.
        let Some(class) = name.strip_suffix(".class").filter(|class| !class.contains('-')) else { return };
        if alike.len() < MAX_CANDIDATES && !class.ends_with('$') && nearest(&wanted, [&*simple(class)]).is_some() {
            alike.push(class.replace('/', "."));
        }
        if first.len() <= MAX_CANDIDATES && !class.contains('$') {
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
        None if first.len() > MAX_CANDIDATES => Vec::new(),
        None => first.into_iter().filter(has_main).collect(),
    }
}
