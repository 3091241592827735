//! Builds an archive, and keeps it only if a job does the same with it as without it.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::archive::{CLASSES, ClassArchive, EMPTY_JAR, OLDEST_JAVA, SLF4J_JAR, can_be_named, package_of};
use super::manifest::{Gain, MANIFEST, Manifest, Stamps, archive_files, jar_files, java_files};
use super::store::{Scope, Store, jars_folder, make_folder};
use super::training::Training;
use crate::base::error::{Error, Result};
use crate::runtime::Runtime;
use crate::spark::size::Mib;
use crate::spark::version::Version;

/// Half as much again as the largest archive that was seen.
const ROOM: Mib = Mib(300);

pub struct Built {
    pub folder: PathBuf,
    pub size: Mib,
    pub gain: Gain,
    pub was_up_to_date: bool,
}

impl Built {
    pub fn summary(&self, runtime: Runtime) -> [String; 3] {
        let without = self.gain.without.as_secs_f64();
        let with = self.gain.with.as_secs_f64();
        let java = runtime.java().and_then(|java| java.release).unwrap_or_default();
        let spark = runtime.install.release.as_deref().unwrap_or("unknown");
        let state = if self.was_up_to_date { "is up to date" } else { "is ready" };
        [
            format!(
                "The class archive for Spark {spark} and Java {java} {state}. Launches with a local master use it."
            ),
            format!(
                "A small query took {with:.1} s with it and {without:.1} s without: {:.1} times as fast.",
                without / with
            ),
            format!("It takes {} MiB in {}", self.size.0, self.folder.display()),
        ]
    }
}

pub fn build(runtime: Runtime, scope: Scope, progress: &dyn Fn(&str)) -> Result<Built> {
    let jars = suitable_jars(runtime)?;
    let java_home = suitable_java(runtime)?;
    let store = Store::create(scope, runtime.env)?;
    let _lock = store.lock(progress)?;
    let folder = store.folder(&jars, &java_home);
    let built = |manifest: Manifest, was_up_to_date| Built {
        folder: folder.clone(),
        size: Mib::ceil(manifest.of_archive.bytes()),
        gain: manifest.gain,
        was_up_to_date,
    };
    if let Some(Ok(manifest)) = store.open(&jars, Some(&java_home)) {
        return Ok(built(manifest, true));
    }
    let _ = fs::remove_dir_all(&folder);
    store.remove_orphans();
    require_room(&store)?;
    let archive = ClassArchive { folder: folder.clone(), packages: packages(runtime, &jars), jars };
    match write(runtime, &store, archive, java_home, progress) {
        Ok(manifest) => Ok(built(manifest, false)),
        Err(error) => {
            let _ = fs::remove_dir_all(&folder);
            // Java does not say so when the disk has filled up meanwhile.
            require_room(&store).and(Err(error))
        }
    }
}

fn write(
    runtime: Runtime,
    store: &Store,
    archive: ClassArchive,
    java_home: PathBuf,
    progress: &dyn Fn(&str),
) -> Result<Manifest> {
    let unwritable = |cause: io::Error| store.unwritable(&cause);
    let training = Training::new(runtime, &java_home)?;
    let folder = &archive.folder;
    // Taken first, so that a change during the training makes the archive stale.
    let of_jars = Stamps::of(jar_files(&archive.jars))?;
    let of_java = Stamps::of(java_files(&java_home))?;
    make_folder(folder, store.scope).and_then(|()| write_empty_jar(folder)).map_err(unwritable)?;
    training.train(&archive, progress)?;
    for file in archive_files(folder) {
        File::open(file).and_then(|file| finish(&file)).map_err(unwritable)?;
    }
    let gain = training.compare(&archive, progress)?;
    let of_archive = Stamps::of(archive_files(folder))?;
    let jars = archive.jars;
    let packages = archive.packages;
    let manifest = Manifest { jars, java_home, of_jars, of_java, of_archive, packages, gain };
    write_manifest(&manifest, &archive.folder).map_err(unwritable)?;
    Ok(manifest)
}

fn write_empty_jar(folder: &Path) -> io::Result<()> {
    rawzip::ZipArchiveWriter::new(File::create(folder.join(EMPTY_JAR))?).finish().map_err(io::Error::other)?;
    Ok(())
}

fn write_manifest(manifest: &Manifest, folder: &Path) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&serde_json::to_vec(manifest)?)?;
    finish(file.as_file())?;
    file.persist(folder.join(MANIFEST))?;
    Ok(())
}

/// Lets only the owner write to a file, and makes sure that a crash of the machine leaves it whole.
fn finish(file: &File) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(0o644))?;
    file.sync_all()
}

fn packages(runtime: Runtime, jars: &Path) -> BTreeSet<String> {
    let mut packages = BTreeSet::new();
    for jar in jar_files(jars).iter().flat_map(|path| runtime.machine.jar(path)) {
        jar.each_name(&mut |name| packages.extend(package_of(name).map(str::to_owned)));
    }
    packages
}

fn require_room(store: &Store) -> Result<()> {
    let disk = rustix::fs::statvfs(store.root()).map_err(|cause| store.unwritable(&cause.into()))?;
    let free = Mib::floor(disk.f_bavail.saturating_mul(disk.f_frsize));
    if free >= ROOM {
        return Ok(());
    }
    let message = format!("an archive needs {} MiB, and {} has {} MiB free", ROOM.0, store.root().display(), free.0);
    Err(Error::new(message).fix(format!("free some space, or {}", store.scope.elsewhere())))
}

fn suitable_jars(runtime: Runtime) -> Result<PathBuf> {
    let install = runtime.install;
    let name_spark = "set SPARKRIG_SPARK_SUBMIT to Spark's own spark-submit";
    if !install.shows_runtime() {
        let error = Error::new("no launch would use an archive, since a script may choose other jars or another Java");
        return Err(error.fix(if install.java_finder.is_some() {
            "set JAVA_HOME, also for the launches"
        } else {
            name_spark
        }));
    }
    let jars = jars_folder(runtime)?;
    if install.hadoop().is_none() {
        let error =
            Error::new(format!("an archive needs Hadoop's jars in {}, and this Spark has none", jars.display()));
        return Err(error.fix("use a Spark that comes with Hadoop, such as pip's pyspark"));
    }
    // The training cannot put slf4j's own jar first, as Spark 4 does, so it might archive the other copy.
    let has_slf4j =
        |name: &&String| runtime.machine.jar(&jars.join(name)).is_ok_and(|jar| jar.has("org/slf4j/Logger.class"));
    let mut others = install.jars.names().iter().filter(|name| !name.starts_with(SLF4J_JAR));
    if install.version() >= Version(4, 0)
        && let Some(name) = others.find(has_slf4j)
    {
        let error = Error::new(format!("an archive could hold the wrong slf4j, since {name} has a second copy of it"));
        return Err(error.fix(format!("move that jar out of {}, and give it to --jars", jars.display())));
    }
    if !can_be_named(&jars) {
        let error = Error::new(format!("Java cannot take a path such as {} for an archive", jars.display()));
        return Err(error.fix("move Spark to a folder whose path has no : or *"));
    }
    Ok(jars)
}

/// Gives its home.
fn suitable_java(runtime: Runtime) -> Result<PathBuf> {
    let java = runtime.java();
    if let Some(error) = runtime.java_error(java.as_ref()) {
        return Err(error);
    }
    let fix = format!("set JAVA_HOME to the folder of a Java {OLDEST_JAVA} or later, also for the launches");
    let Some((version, home)) = java.and_then(|java| java.version().zip(java.home)) else {
        return Err(Error::new("Java's version is not known, since its folder has no file `release`").fix(fix));
    };
    if version < OLDEST_JAVA {
        return Err(
            Error::new(format!("an archive needs Java {OLDEST_JAVA} or later, and this is Java {version}")).fix(fix)
        );
    }
    if !home.join("lib/server").join(CLASSES).is_file() {
        let error = Error::new(format!("the Java in {} has no archive of its own classes to build on", home.display()));
        return Err(error.fix("run `java -Xshare:dump` as the owner of that folder"));
    }
    Ok(home)
}
