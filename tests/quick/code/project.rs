//! A Python project in memory, for tests of the reader alone.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use sparkrig::testing::master::{DeployMode, Master, Target};
use sparkrig::testing::python::{self, FileKind, FileSystem, SearchPath};
use sparkrig::testing::{Cause, Code, Place, Setter, UnreadCode};

struct Files<'a>(BTreeMap<PathBuf, &'a [u8]>);

impl FileSystem for Files<'_> {
    fn kind(&mut self, path: &Path) -> Result<Option<FileKind>, Cause> {
        let first = self.0.range(path.to_owned()..).next().map(|(file, _)| file).filter(|file| file.starts_with(path));
        Ok(first.map(|file| if file == path { FileKind::File } else { FileKind::Folder }))
    }

    fn read(&mut self, path: &Path, max_bytes: usize) -> io::Result<Vec<u8>> {
        Ok(self.0[path].iter().copied().take(max_bytes).collect())
    }
}

/// Reads `/srv/job.py` in client mode. The names of the other files start at `/srv`.
pub fn read(application: impl AsRef<[u8]>, others: &[(&str, &str)]) -> Code {
    let folder = Path::new("/srv");
    let job = Path::new("/srv/job.py");
    let files = others.iter().map(|(name, text)| (folder.join(name), text.as_bytes()));
    let target = Target { master: Master::Local, mode: DeployMode::Client, is_remote: false };
    let path = SearchPath::new(folder, folder, &target, &Default::default(), &Default::default());
    python::read(job, &path, &mut Files(files.chain([(job.into(), application.as_ref())]).collect()))
}

/// Each setting as `PLACE key=value`, less `spark.`, then what was not read. A place in the application is its line.
///
/// `?` marks what may be set, and `@` what the main path gives to a running session.
pub fn summary(code: &Code) -> String {
    let place = |place: &Place| place.to_string().replace("/srv/job.py:", "").replace("/srv/", "");
    let settings = code.settings.iter().map(|setting| {
        let doubt = if setting.certain { "" } else { "?" };
        let setter = if setting.setter == Setter::ConfSet { "@" } else { "" };
        let value = setting.value.literal().map(|value| format!("={value}")).unwrap_or_default();
        format!("{} {setter}{}{value}{doubt}", place(&setting.place), &setting.key["spark.".len()..])
    });
    let starts = code.key_starts.iter().map(|(start, at)| format!("{} {}*?", place(at), &start["spark.".len()..]));
    let unread = code.unread_code.iter().map(|unread| match unread {
        UnreadCode::Line(at, reason) => format!("{} {reason:?}", place(at)),
        UnreadCode::Import { module, .. } => format!("unread {module}"),
        UnreadCode::Application(cause) => cause.to_string(),
    });
    settings.chain(starts).chain(unread).collect::<Vec<_>>().join(", ")
}

/// Each case is the end of an application, and its summary. Every case that differs is shown.
#[track_caller]
pub fn assert_reads(start: &str, others: &[(&str, &str)], cases: &[(&str, &str)]) {
    let wrong = cases.iter().filter_map(|(end, expected)| {
        let found = summary(&read(format!("{start}{end}"), others));
        (found != *expected).then(|| format!("\n{start}{end}\n  expected: {expected}\n     found: {found}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}
