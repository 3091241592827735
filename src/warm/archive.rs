//! Java's archive of Spark's classes (class data sharing), and the options with which a driver uses it.
//!
//! Java uses an archive only if the class path starts with the archive's jars. Spark puts the user's entries and the
//! conf folder first, and they must stay first. So they are named once more, as `/dev/null/../../etc/spark/conf`.
//! Java's check finds no such file and skips the entry. Its class loader removes the `..`, and searches the folder.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use crate::install::Install;
use crate::profile::Lock;
use crate::runtime::class_path::expand;
use crate::runtime::{Runtime, Unopened, contents};
use crate::settings::{Origin, Setting, Source};
use crate::spark::catalog;
use crate::spark::java::{LATER_OPTIMISING, heap_bytes, quoted, tunes_compiler};
use crate::spark::key::{self, Key};
use crate::spark::line::Program;
use crate::spark::resources::MAX_COMPACT_HEAP;
use crate::spark::size::Mib;
use crate::spark::version::Version;

pub const OLDEST_JAVA: u16 = 17;
pub const CLASSES: &str = "classes.jsa";
/// It leads the class path. If the first entry is not the archive's, Java 25 takes all of the jars to have moved.
pub const EMPTY_JAR: &str = "empty.jar";

pub const SLF4J_JAR: &str = "slf4j-api-";

const UNCHECKED_ROOT: &str = "/dev/null/../..";
/// A launch opens each entry that stands in front of Spark's jars.
const MAX_IN_FRONT: usize = 200;

/// Without these a damaged archive crashes Java, and one that it refuses earns a warning on standard output.
/// One that is cut off crashes it all the same, so its length is checked before each launch.
const GUARDS: &str = "-XX:+VerifySharedSpaces -Xlog:cds*=off";
/// The starts of options that change how classes are found, loaded or laid out, or that may bring such options.
const CONFLICTING_OPTIONS: &str = "@ -XX:Flags -XX:VMOptionsFile -cp -classpath --class-path -Djava.class.path \
    -Xbootclasspath -Djava.system.class.loader -Djdk.util.jar. -p --module-path --patch-module --upgrade-module-path \
    --limit-modules -javaagent -agentlib -agentpath -Xverify -Xshare -XX:SharedArchiveFile -XX:ArchiveClassesAtExit \
    -XX:+AutoCreateSharedArchive -XX:+RecordDynamicDumpInfo -XX:AOT -XX:+UseZGC -XX:-UseCompressed -XX:-CompactStrings \
    -XX:ObjectAlignmentInBytes -XX:+UseCompactObjectHeaders";
/// With one of these, Spark's launcher builds another class path.
const CONFLICTING_VARIABLES: [&str; 4] =
    ["SPARK_PREPEND_CLASSES", "SPARK_TESTING", "SPARK_SQL_TESTING", "SPARK_LOCAL_CONNECT"];

/// One that is whole, and that fits the Spark and the Java of a launch.
#[derive(Clone, Debug)]
pub struct ClassArchive {
    pub folder: PathBuf,
    /// Spark's `jars` folder.
    pub jars: PathBuf,
    /// Those of all classes in Spark's jars, such as `org/apache/spark`.
    pub packages: BTreeSet<String>,
}

/// Why a launch goes without an archive that was built for its Spark.
#[derive(Clone, Debug, PartialEq)]
pub enum Unused {
    OtherJava,
    JavaChanged,
    JarsChanged,
    Damaged,
    WritableByOthers(PathBuf),
    NeedsUtf8Locale,
    UnknownLauncher,
    JavaOption(&'static str),
    /// A variable, a key or a file.
    SetBy(String),
    LargeHeap,
    Locked(Key),
    NotebookServer,
    /// An entry in front of Spark's jars, and a package that both have.
    SharedPackage(PathBuf, String),
    UnreadEntry(PathBuf),
    LongClassPath,
}

impl fmt::Display for Unused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let again = "run `sparkrig warm` again";
        match self {
            Self::OtherJava => write!(f, "it is for another Java; {again}"),
            Self::JavaChanged => write!(f, "Java has changed since it was built; {again}"),
            Self::JarsChanged => write!(f, "Spark's jars have changed since it was built; {again}"),
            Self::Damaged => write!(f, "it is damaged; {again}"),
            Self::WritableByOthers(path) => write!(f, "another user may write to {}", path.display()),
            Self::NeedsUtf8Locale => f.write_str("its path needs a UTF-8 locale, such as LANG=C.UTF-8"),
            Self::UnknownLauncher => f.write_str("a script in front of Spark may choose other jars or another Java"),
            Self::JavaOption(start) => write!(f, "one of the driver's Java options starts with {start}"),
            Self::SetBy(name) => write!(f, "{name} may change the driver's class path or Java options"),
            Self::LargeHeap => write!(f, "the driver's heap is over {MAX_COMPACT_HEAP}"),
            Self::Locked(key) => write!(f, "{key} is locked"),
            Self::NotebookServer => f.write_str("the driver's Python may be a server; start it with `sparkrig exec`"),
            Self::SharedPackage(entry, package) => write!(
                f,
                "{} stands in front of Spark's jars, and both have classes in {}",
                entry.display(),
                if package.is_empty() { "the unnamed package".to_owned() } else { package.replace('/', ".") }
            ),
            Self::UnreadEntry(entry) => write!(f, "it is not known which classes {} brings", entry.display()),
            Self::LongClassPath => write!(f, "over {MAX_IN_FRONT} entries stand in front of Spark's jars"),
        }
    }
}

/// The package of a file in a jar, if the file is a class.
pub fn package_of(file: &str) -> Option<&str> {
    let file = file.strip_prefix("META-INF/versions/").and_then(|rest| rest.split_once('/')).map_or(file, |it| it.1);
    let (package, name) = file.rsplit_once('/').unwrap_or(("", file));
    (name.ends_with(".class") && name != "module-info.class").then_some(package)
}

/// Whether a path reaches Java as it is, on a class path and in an option.
pub fn can_be_named(path: &Path) -> bool {
    path.to_str().is_some_and(|text| !text.contains(|c: char| c == ':' || c == '*' || c.is_control()))
}

impl ClassArchive {
    /// Spark's jars in Spark's own order, behind the real paths in `front`.
    pub fn class_path(&self, front: &[PathBuf], install: &Install) -> String {
        let mut entries = vec![self.folder.join(EMPTY_JAR).display().to_string()];
        entries.extend(front.iter().map(|entry| format!("{UNCHECKED_ROOT}{}", entry.display())));
        // Spark 4 names this jar before the others. Java 21 refuses an archive if its check sees a jar twice.
        if install.version() >= Version(4, 0) {
            let first = install.jars.names().iter().filter(|name| name.starts_with(SLF4J_JAR));
            entries.extend(first.map(|name| format!("{UNCHECKED_ROOT}{}", self.jars.join(name).display())));
        }
        entries.push(self.jars.join("*").display().to_string());
        entries.join(":")
    }

    /// What Java's check sees of `class_path`. Java writes no archive for a class path with other entries.
    pub fn checked_class_path(&self) -> String {
        format!("{}:{}", self.folder.join(EMPTY_JAR).display(), self.jars.join("*").display())
    }

    /// `others` are the options that the driver has anyway.
    pub fn java_options(&self, others: &[String]) -> String {
        let archive = quoted(&format!("-XX:SharedArchiveFile={}", self.folder.join(CLASSES).display()));
        if tunes_compiler(others) {
            format!("{archive} {GUARDS}")
        } else {
            format!("{archive} {GUARDS} {LATER_OPTIMISING}")
        }
    }

    /// What goes in front of the values of two keys, so that the driver uses the archive and does all else as before.
    pub fn settings(&self, runtime: Runtime, program: Program, locks: &[Lock]) -> Result<[Setting; 2], Unused> {
        // `pyspark` leaves its line in a variable, where it would beat the builder of each session that a server starts.
        let python = Path::new(runtime.driver_python().name).file_name().unwrap_or_default();
        if program == Program::PySpark && !python.to_string_lossy().contains("python") {
            return Err(Unused::NotebookServer);
        }
        let options = runtime.java_options();
        refuse_unseen(runtime)?;
        refuse_options(runtime, &options)?;
        let front = entries_in_front(runtime)?;
        front.iter().try_for_each(|entry| self.refuse_shared_package(runtime, entry))?;
        let values = [
            (&key::DRIVER_CLASS_PATH, self.class_path(&front, runtime.install)),
            (&key::DRIVER_DEFAULT_JAVA_OPTIONS, self.java_options(&options)),
        ];
        if let Some(lock) = locks.iter().find(|lock| values.iter().any(|(key, _)| lock.key == **key)) {
            return Err(Unused::Locked(lock.key.clone()));
        }
        Ok(values.map(|(key, value)| Setting::new(key, value, Source::Sparkrig, Origin::ClassArchive)))
    }

    /// Java takes a class from the archive without a look at the entries in front.
    fn refuse_shared_package(&self, runtime: Runtime, entry: &Path) -> Result<(), Unused> {
        let machine = runtime.machine;
        let unread = || Unused::UnreadEntry(entry.to_owned());
        let mut shared = None;
        if machine.is_file(entry) {
            let jar = machine.jar(entry).map_err(|_| unread())?;
            if contents::names_other_jars(&*jar) {
                return Err(unread());
            }
            jar.each_name(&mut |name| {
                shared = shared.or(package_of(name).and_then(|package| self.packages.get(package)));
            });
        } else {
            let names = machine.list(entry);
            let may_have = |package: &str| {
                package.split('/').next().is_some_and(|top| top.is_empty() || names.iter().any(|it| it == top))
            };
            let has_class =
                |package: &str| machine.list(&entry.join(package)).iter().any(|it| package_of(it).is_some());
            shared = self.packages.iter().find(|package| may_have(package) && has_class(package));
        }
        shared.map_or(Ok(()), |package| Err(Unused::SharedPackage(entry.to_owned(), package.clone())))
    }
}

/// Fails unless we see the class path and the options that Spark's launcher will give the driver.
fn refuse_unseen(runtime: Runtime) -> Result<(), Unused> {
    let Runtime { install, env, settings, machine, .. } = runtime;
    if !install.shows_runtime() {
        return Err(Unused::UnknownLauncher);
    }
    if let Some(name) = CONFLICTING_VARIABLES.into_iter().find(|name| env.raw(name).is_some()) {
        return Err(Unused::SetBy(name.to_owned()));
    }
    let mode = runtime.submitted("spark.api.mode").map(|mode| mode.value.to_lowercase());
    if mode.map_or(env.text("SPARK_CONNECT_MODE") == Some("1"), |mode| mode.trim() == "connect") {
        return Err(Unused::SetBy("Spark Connect".to_owned()));
    }
    if let Some(file) =
        install.conf_dir.as_ref().map(|folder| folder.join("java-opts")).filter(|it| machine.is_file(it))
    {
        return Err(Unused::SetBy(file.display().to_string()));
    }
    for key in [
        &key::DRIVER_CLASS_PATH,
        &key::DRIVER_DEFAULT_CLASS_PATH,
        &key::DRIVER_DEFAULT_JAVA_OPTIONS,
        &key::DRIVER_JAVA_OPTIONS,
    ] {
        // The launcher does not read a `-D`, but it would read the value once we had joined ours to it.
        if settings.submitted(key).is_some_and(|it| it.secret().is_some() || matches!(it.origin, Origin::Through(..))) {
            return Err(Unused::SetBy(key.to_string()));
        }
    }
    Ok(())
}

fn refuse_options(runtime: Runtime, options: &[String]) -> Result<(), Unused> {
    if let Some(start) = CONFLICTING_OPTIONS.split(' ').find(|start| options.iter().any(|it| it.starts_with(start))) {
        return Err(Unused::JavaOption(start));
    }
    // The archive is for compressed pointers.
    let memory = runtime.submitted(&key::DRIVER_MEMORY).map(|setting| setting.value.trim());
    let heaps = options.iter().filter_map(|option| option.strip_prefix("-Xmx")).chain(memory);
    let mut heaps = heaps.chain(runtime.env.text("SPARK_DAEMON_MEMORY")).filter_map(heap_bytes);
    if heaps.any(|bytes| Mib::ceil(bytes) > MAX_COMPACT_HEAP) { Err(Unused::LargeHeap) } else { Ok(()) }
}

/// The real paths of what Spark puts in front of its jars. A class loader searches a path only once, however often it
/// is named, so Spark's own mention of them adds nothing.
fn entries_in_front(runtime: Runtime) -> Result<Vec<PathBuf>, Unused> {
    let Runtime { install, machine, .. } = runtime;
    let value = |key: &Key| match runtime.settings.submitted(key) {
        Some(setting) => catalog::entry(key, install.version()).map(|_| setting.value.as_str()),
        None => catalog::entry(key, install.version())?.default,
    };
    let lists = [&key::DRIVER_CLASS_PATH, &key::DRIVER_DEFAULT_CLASS_PATH].into_iter().filter_map(value);
    let mut entries: Vec<_> = lists.flat_map(|list| expand(machine, list)).collect();
    entries.extend(install.conf_dir.iter().flat_map(|folder| expand(machine, &folder.to_string_lossy())));
    if entries.len() > MAX_IN_FRONT {
        return Err(Unused::LongClassPath);
    }
    let is_there = |entry: &PathBuf| machine.is_file(entry) || !matches!(machine.jar(entry), Err(Unopened::Missing));
    let entries: Vec<_> = entries.into_iter().filter(is_there).map(|entry| machine.real_path(&entry)).collect();
    match entries.iter().find(|entry| entry.is_relative() || !can_be_named(entry)) {
        Some(entry) => Err(Unused::UnreadEntry(entry.clone())),
        None => Ok(entries),
    }
}
