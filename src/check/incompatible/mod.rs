mod java;
mod subject;
mod versions;

use subject::Subject;

use super::draft::{Check, Draft, Severity};
use super::launch::Launch;
use crate::base::prose::{excerpt, quote};
use crate::runtime::Service;
use crate::runtime::class_file::ClassFile;
use crate::runtime::class_path::{ClassPath, ClassPathItem, Role, file_of};
use crate::runtime::contents::Contents;
use crate::runtime::library::{self, Library};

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
        let mut drafts = Vec::from_iter(java::unsuitable(launch, &path.runtime));
        let java = if drafts.is_empty() { java::version(&path.runtime) } else { None };
        let demands = launch.demands(path);
        let main_class = launch.main_class(path);
        let used: Vec<&Library> = demands.iter().filter_map(|demand| demand.library()).collect();
        let mut entries: Vec<&ClassPathItem> = path.brought.iter().filter(|entry| entry.is_users()).collect();
        entries.extend(path.libraries(&used).map(|(entry, _)| entry).filter(|entry| !entry.is_users()));

        let classes = demands.iter().filter(|demand| demand.service.is_none()).map(|demand| &demand.name);
        let classes: Vec<&String> = main_class.iter().chain(classes).collect();
        let mut sound = Vec::new();
        for entry in entries {
            let jar = path.jar(entry);
            let held = classes.iter().filter(|class| jar.is_some_and(|jar| jar.has(&file_of(class))));
            let formats = path.providers_in(entry, Service::Format).into_iter().map(|provider| provider.class);
            let subject = Subject {
                entry,
                contents: jar.map(Contents::of),
                main_class: if matches!(entry.role, Role::Application) { main_class.as_deref() } else { None },
                loaded: held.map(|class| class.to_string()).chain(formats).collect(),
            };
            // The first fault of a jar is often the cause of the others.
            let draft = versions::mismatch(launch, path, &subject)
                .or_else(|| stale_signature(launch, &subject))
                .or_else(|| java::newer_classes(launch, path, &subject, java?))
                .or_else(|| missing_supertype(launch, path, &subject));
            match draft {
                Some(draft) => drafts.push(draft.about_entry(entry)),
                None => sound.push(entry),
            }
        }
        drafts.extend(versions::duplicates(launch, path, &sound));
        drafts
    })
}

fn stale_signature(launch: &Launch, subject: &Subject) -> Option<Draft> {
    let signature = subject.contents.as_ref()?.stale_signature()?;
    let message = format!(
        "{} holds {}, the signature of another jar, so Java refuses its classes",
        launch.cite_entry(subject.entry),
        excerpt(signature)
    );
    let file = quote(&subject.entry.path.as_ref()?.to_string_lossy());
    let fix = format!(
        "zip -d {file} 'META-INF/*.SF' 'META-INF/*.RSA' 'META-INF/*.DSA' 'META-INF/*.EC', or leave these out in its build"
    );
    Some(Draft::new(Severity::Breaks, message, fix))
}

/// This finds a jar for another Spark by its contents, also that of a library which we have never heard of.
fn missing_supertype(launch: &Launch, path: &ClassPath, subject: &Subject) -> Option<Draft> {
    if subject.loaded.is_empty() || !path.would_show(None) {
        return None;
    }
    let is_missing =
        |name: &String| name.starts_with("org.apache.spark.") && library::of_class(name).is_none() && !path.has(name);
    let (class, missing) = subject.loaded.iter().find_map(|class| {
        let found = path.find(class)?;
        Some((
            class,
            ClassFile::parse(&found)?.supertypes().iter().map(|name| name.replace('/', ".")).find(is_missing)?,
        ))
    })?;
    let version = launch.version();
    let message = format!(
        "{} was built for another Spark: its class {} needs {}, which Spark {version} lacks",
        launch.cite_entry(subject.entry),
        excerpt(class),
        excerpt(&missing)
    );
    let fix = match subject.entry.artifact.library() {
        Some(library) => launch.replace_library(subject.entry, library),
        None => format!("use a build of it for Spark {version}"),
    };
    Some(Draft::new(Severity::Breaks, message, fix))
}
